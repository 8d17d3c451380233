"""Every analysis that the data allows, as one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from datetime import date
from importlib.metadata import version
from importlib.resources import files
from statistics import mean
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader

from satura.analysis.catalogue import ANALYSES, Analysis
from satura.analysis.options import Options
from satura.analysis.samples import Samples
from satura.dataset import Dataset
from satura.errors import InputError
from satura.formats import counted
from satura.output.charts import MEDIA_TYPES
from satura.progress import Progress, no_progress, part_of
from satura.report.presentation import present

# A larger table is shown in part, but not attached.
MOST_CSV_BYTES = 1_000_000


class Protocol(NamedTuple):
    """What a stored study knows of itself and a file does not."""

    sentences: Sequence[str] = ()
    # (day, description)
    changes: Sequence[tuple[str, str]] = ()


def write_report(
    title: str,
    dataset: Dataset,
    options: Options,
    protocol: Protocol | None = None,
    progress: Progress = no_progress,
) -> str:
    samples, protocol = Samples(dataset, options), protocol or Protocol()
    methods = [_describe(samples), *protocol.sentences]
    has = {"": True, "groups": samples.groups[1:], "types": samples.types}
    chosen = [each for each in ANALYSES.values() if has.get(each.needs, options.ratings)]
    sections = []
    for done, analysis in enumerate(chosen):
        part = part_of(progress, done / len(chosen), (done + 1) / len(chosen))
        sections.append(_section(analysis, samples, methods, part))
    methods.append(f"Analyses were run in Satura {version('satura')}.")
    templates = Environment(loader=PackageLoader("satura.report"), autoescape=True)
    return templates.get_template("report/report.html").render(
        title=title,
        stylesheet=files("satura.report").joinpath("static/results.css").read_text("utf-8"),
        day=date.today(),
        notes=dataset.notes,
        methods=" ".join(dict.fromkeys(methods)),
        changes=protocol.changes,
        sections=sections,
    )


def _section(
    analysis: Analysis, samples: Samples, methods: list[str], progress: Progress
) -> dict[str, Any]:
    links: dict[str, str] = {}

    def embed(name: str, content: Iterable[bytes]) -> None:
        whole = b"".join(content)
        if name.endswith(".svg") or (name.endswith(".csv") and len(whole) <= MOST_CSV_BYTES):
            kind = MEDIA_TYPES.get(name[-3:], "text/csv")
            links[name] = f"data:{kind};base64,{b64encode(whole).decode()}"

    samples.progress = part_of(progress, 0, 0.6)
    try:
        result = analysis.run(samples)
    except InputError as error:
        return {"analysis": analysis, "problem": error.cause}
    methods += result.methods
    samples.progress = no_progress
    shown = present(analysis, result, embed, part_of(progress, 0.6, 1))
    return {"analysis": analysis, "shown": shown, "link": links.get}


def _describe(samples: Samples) -> str:
    people = {(key.group, name) for key, lists in samples.lists.items() for name in lists}
    sizes = [counts.T for counts in samples.counts.values()]
    concepts = {key.concept for key in samples.keys}
    lists = [codes for lists in samples.lists.values() for codes in lists.values()]
    codes = {code for codes in lists for code in codes} - {None}
    groups = f" in {len(samples.groups)} groups ({', '.join(samples.groups)})"
    each = "for each concept and group" if samples.groups[1:] else "for each"
    spread = f"{min(sizes)} to {max(sizes)} lists {each}, M = {mean(sizes):.1f}"
    if min(sizes) == max(sizes):
        spread = f"{sizes[0]} {each}"
    waiting = f", and {samples.unreviewed:,} were not yet coded" if samples.unreviewed else ""
    return (
        f"In a Property Listing Task, {counted(len(people), 'participant')}"
        f"{groups if samples.groups[1:] else ''} produced {counted(len(lists), 'list')} for "
        f"{counted(len(concepts), 'concept')} ({spread}). Their "
        f"{counted(sum(map(len, lists)), 'valid response')} fell under "
        f"{counted(len(codes), 'property code')}{waiting}."
    )
