"""`satura reliability`."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import combinations
from pathlib import Path

import click

from coding.normalise import fold
from estimators.reliability import Reliability, reliability
from satura.commands.arguments import FILE, reading_options
from satura.commands.console import print_table, say
from satura.formats import counted
from satura.output.tables import Table
from satura.reading.codebooks import find_coded_table, labels_in, read_coded_rows
from satura.reading.options import FileError, ReadOptions


@click.command("reliability")
@click.argument("file", type=FILE)
@reading_options
def compare_coders(file: Path, reading: ReadOptions) -> None:
    """Measure how well the two code columns of FILE agree, by response and by phrase."""
    sheet = find_coded_table(file, reading)
    if len(columns := sheet.roles.get("code", [])) != 2:
        pairs = list(combinations(columns if columns[2:] else [], 2))[:6]
        raise FileError(
            f"Reliability needs two code columns, one for each coder. {sheet.describe()}",
            "Name them with --column code=FIRST,SECOND.",
            [sheet.choice("code", pair, "Compare {}") for pair in pairs],
        )
    rows = read_coded_rows(sheet, reading)
    # As in the workbench, the responses that share a phrase were coded in one stroke.
    clusters = defaultdict[Hashable, Counter[tuple[Hashable, Hashable]]](Counter)
    for number, row in enumerate(rows):
        first, second = (frozenset(map(fold, labels_in(cell))) for cell in row.codes)
        if first and second:
            clusters[fold(row.concept), fold(row.phrase) or number][first, second] += 1
    if not clusters:
        raise FileError("No row has a code from both coders.")
    by_response = reliability(clusters.values())
    by_phrase = reliability({each.most_common(1)[0][0]: 1} for each in clusters.values())
    say(f"Comparing {sheet.quoted(columns)}.")
    if left_out := len(rows) - by_response.units:
        say(f"Left out {counted(left_out, 'row')} without a code from both coders.")
    figures = [["response", *by_response], ["phrase", *by_phrase]]
    print_table(Table(["unit", *Reliability._fields], figures))
