"""The functions of `import satura`. They take files or pandas frames, and show their progress."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from warnings import warn

import click

from satura.analysis.catalogue import ANALYSES
from satura.analysis.options import DEFAULT_REPLICATES, FILTERS, SETTINGS, Options, as_typed
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, shares_of, with_types
from satura.dataset import Dataset
from satura.errors import InputError
from satura.output.progress_bar import progress_bar
from satura.output.tables import Table, csv_file
from satura.progress import Progress
from satura.reading import responses
from satura.reading.concepts import read_concepts, read_ratings
from satura.reading.frequencies import read_lists_or_frequencies
from satura.reading.grids import Source
from satura.reading.options import ReadOptions
from satura.report.methods import caveat_sentences

if TYPE_CHECKING:
    from pandas import DataFrame

    from coding.embeddings import Encoder

Data: TypeAlias = "Source | DataFrame"


def read_dataset(
    source: Data,
    options: ReadOptions | None = None,
    *,
    need_participants: bool = True,
    progress: Progress | None = None,
    **reading: Any,
) -> Dataset:
    """The responses, or the published frequencies, in a file or a pandas frame.

    Further keywords are fields of `ReadOptions`.
    Raises InputError, naming rows and causes, if the data is faulty or ambiguous.
    """
    options = replace(options or ReadOptions(), **reading)
    with progress_bar("Reading") as shown:
        if need_participants:
            return read_lists_or_frequencies(_as_file(source), options, progress or shown)
        return responses.read_dataset(
            _as_file(source),
            options,
            need_participants=False,
            progress=progress or shown,
        )


def analyse(name: str, data: "Dataset | Data", **options: Any) -> Result:
    """Run the analysis that the command `name` runs. The keywords are the command's options."""
    if (analysis := ANALYSES.get(name.replace("_", "-"))) is None:
        raise InputError(f"There is no analysis “{name}”. Choose from: {', '.join(ANALYSES)}.")
    dataset, checked = _inputs(data, **options)
    with progress_bar(analysis.title) as progress:
        result = analysis.run(Samples(dataset, checked, progress))
    result.methods += caveat_sentences({analysis.subject: result})
    return result


def write_report(
    data: "Dataset | Data", out: Path | str = "report.html", title: str = "", **options: Any
) -> Path:
    """Save every analysis that the data allows, with a methods paragraph, as one HTML page."""
    from satura.report import document

    path = Path(out)
    dataset, checked = _inputs(data, **{"bootstrap": DEFAULT_REPLICATES} | options)
    with progress_bar("Report") as progress:
        page = document.write_report(title or path.stem, dataset, checked, progress=progress)
    path.write_text(page, "utf-8")
    return path


def publish(
    data: "Dataset | Data",
    out: Path | str = "norms",
    *,
    title: str,
    licence: str,
    citation: str,
    authors: str = "",
    description: str = "",
    redact: Sequence[str] = (),
    personal: str | None = None,
    **options: Any,
) -> Path:
    """Save the norms as the folder that `satura publish` writes."""
    from satura.report import publication

    dataset, checked = _inputs(data, **options)
    hidden = [redact] if isinstance(redact, str) else redact
    dataset = publication.checked_for_people(dataset, hidden, personal)
    details = publication.Details(title, licence, citation, authors, description)
    with progress_bar("Publishing") as progress:
        files = publication.published_files(dataset, checked, details, progress=progress)
        publication.write_folder(Path(out), files)
    return Path(out)


def suggest(
    coded: "Dataset | Data",
    uncoded: Data,
    languages: Sequence[str] = (),
    encoder: "Encoder | None" = None,
    seed: int = 0,
) -> Output:
    """The uncoded rows with five suggested codes each, as `satura suggest` prints them."""
    from satura.suggestions import read_uncoded, suggestion_table

    if not isinstance(coded, Dataset):
        coded = read_dataset(coded, need_participants=False)
    rows = read_uncoded(_as_file(uncoded), ReadOptions())
    with progress_bar("Suggesting") as progress:
        return Output(
            "Suggestions", *suggestion_table(coded, rows, languages, encoder, seed, progress)
        )


def rehearse(
    populations: "Dataset | Data", reading: ReadOptions | None = None, **options: Any
) -> Output:
    """The rounds of simulated studies, as `satura rehearse` prints them. It takes its options."""
    from satura.planning import rehearsals
    from satura.reading import populations as sources

    rule, checked = rehearsals.checked_options(**options)
    reading = reading or ReadOptions()
    if isinstance(populations, Dataset):
        known = sources.pilot_populations(populations, warn, checked.seed)
    elif sheet := sources.probability_sheet(_as_file(populations), reading):
        known = sources.read_populations(sheet, reading)
    else:
        return rehearse(read_dataset(populations, reading), **options)
    with progress_bar("Rehearsing") as progress:
        studies = list(rehearsals.rehearse(known, rule, checked, progress))
    return Output("Rounds", *rehearsals.rounds_table(studies, known))


def _inputs(
    data: "Dataset | Data",
    types: Any = None,
    ratings: Any = None,
    earlier: Any = None,
    **given: Any,
) -> tuple[Dataset, Options]:
    """`types`, `ratings` and `earlier` are mappings, files or frames."""
    options = {name: _checked(name, value) for name, value in given.items() if value is not None}
    dataset = data if isinstance(data, Dataset) else read_dataset(data)
    if types is not None:
        if not isinstance(types, Mapping):
            types = {each.label: each.category for each in read_concepts(_as_file(types))}
        dataset = with_types(dataset, types)
    if ratings is not None:
        is_read = isinstance(ratings, Mapping)
        options["ratings"] = ratings if is_read else read_ratings(_as_file(ratings))
    if earlier is not None:
        if not isinstance(earlier, Mapping):
            earlier = shares_of(earlier if isinstance(earlier, Dataset) else read_dataset(earlier))
        options["earlier"] = earlier
    return dataset, Options(**options)


def _checked(name: str, value: Any) -> Any:
    """An option's value, held to the same limits as on the command line."""
    if name not in (known := [field.name for field in fields(Options)]):
        raise InputError(f"There is no option “{name}”. Choose from: {', '.join(known)}.")
    if name in FILTERS:
        return (value,) if isinstance(value, str) else tuple(value)
    if name not in SETTINGS:
        return value
    is_several = hasattr(value, "__iter__") and not isinstance(value, str)
    try:
        return SETTINGS[name].kind(as_typed(tuple(value) if is_several else value))
    except click.BadParameter as error:
        raise InputError(f"{name}: {error.message}") from None


def _as_file(data: Data) -> Source:
    """A frame becomes a CSV file's bytes, so that it passes through the same reader and checks."""
    if isinstance(data, Path | str | bytes):
        return data
    # Without convert_dtypes, a column of whole numbers with a gap would be written 1.0, 2.0.
    frame = (data.reset_index() if any(data.index.names) else data).convert_dtypes()
    cells = frame.astype(object).where(frame.notna(), None)
    return b"".join(csv_file(Table(list(frame.columns), cells.itertuples(index=False))))
