"""The sample study, and small files made on the spot."""

import io
from pathlib import Path

from xlsxwriter import Workbook

from estimators.counts import count, tally

SAMPLES = Path(__file__).parent / "samples"
SAMPLE_FILES = sorted(path.name for path in SAMPLES.glob("[a-z]*"))
CLEAN = (SAMPLES / "clean.csv").read_text(encoding="utf-8")
# T, S_obs, U, Q1, Q2
COUNTS = {"piña": (5, 8, 15, 4, 3), "corazón": (5, 7, 13, 4, 1)}


def expected_counts(name):
    return {"piña": COUNTS["piña"]} if name.startswith("anthropac") else COUNTS


def counts_of(dataset):
    return {key.concept: count(*tally(lists.values())) for key, lists in dataset.samples.items()}


def workbook(origin=(0, 0), **sheets):
    file = io.BytesIO()
    with Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows, origin[0]):
                sheet.write_row(line, origin[1], row)
    return file.getvalue()
