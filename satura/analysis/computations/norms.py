"""The property norms, and the concept by property matrix."""

from collections.abc import Iterator
from typing import Any

from estimators.curves import presence_at_coverage
from estimators.norms import Production, cue_validity, distinctiveness, production
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, by_group, keep
from satura.analysis.unequal_lists import as_observed, common_coverage, with_lists
from satura.dataset import SampleKey
from satura.errors import InputError
from satura.ordering import alphabetical

Norms = dict[SampleKey, dict[str, Production]]

COLUMNS = ["property", "T", *Production._fields, "cue_validity"]
COLUMNS += ["distinctiveness", "distinctiveness_observed"]


def run(samples: Samples) -> Result:
    result = Result()
    norms = published(samples, with_lists(samples, samples.keys, result, least=1), result)
    rows = _rows(samples, norms, _rarefied(samples, norms, result))
    result.tables = {
        "norms": Output("Property norms", [*samples.key_columns, *COLUMNS], rows),
        "shares": _matrix("Concepts by properties: share of lists", samples, norms, "share"),
        "counts": _matrix("Concepts by properties: frequency", samples, norms, "frequency"),
    }
    result.methods.append(
        "In the norms, production frequency was expressed as a share of each sample’s lists, and "
        f"distinctiveness was computed {result.basis}."
    )
    return result


def published(samples: Samples, keys: list[SampleKey], result: Result) -> Norms:
    """The samples' coded properties that pass the cut-off. A sample with none is left out."""
    options = samples.options
    limits = [f"fewer than {options.min_frequency} lists"] if options.min_frequency > 1 else []
    limits += [f"less than {options.min_share * 100:g}% of lists"] if options.min_share else []
    norms = {key: _passing(samples, key) for key in samples.track(keys)}
    lack = "no coded property" + (" that passes the cut-off" if limits else "")
    kept = keep(keys, norms.get, lack, result)
    dropped = f"properties found in {' or '.join(limits)} were dropped"
    result.caveats.append(dropped if limits else "singletons were kept")
    return {key: norms[key] for key in kept}


def _passing(samples: Samples, key: SampleKey) -> dict[str, Production]:
    """The most frequent first."""
    least, share = samples.options.min_frequency, samples.options.min_share or 0
    found = production(samples.lists[key].values())
    order = sorted(
        found, key=lambda code: (-found[code].frequency, -found[code].salience, alphabetical(code))
    )
    return {c: found[c] for c in order if found[c].frequency >= least and found[c].share >= share}


def presence(samples: Samples, key: SampleKey, level: float | None) -> dict[Any, float]:
    """Each property's chance of being listed at a coverage level, or 1 as observed."""
    frequencies = samples.frequencies(key)
    if level is None:
        return dict.fromkeys(frequencies, 1.0)
    chances = presence_at_coverage(list(frequencies.values()), samples.counts[key].T, level)
    return dict(zip(frequencies, chances.tolist(), strict=True))


def _rarefied(samples: Samples, norms: Norms, result: Result) -> dict[SampleKey, dict[str, float]]:
    """The properties' presence in the samples that have a rarefied distinctiveness."""
    aside = Result()
    try:
        keys, level = common_coverage(samples, norms, aside)
    except InputError:
        result.notes.append("No sample has the coverage to give a rarefied distinctiveness.")
        as_observed(result)
        return {}
    result.basis = aside.basis
    result.notes += [f"For distinctiveness: {note[0].lower()}{note[1:]}" for note in aside.notes]
    result.caveats += [f"{each} of distinctiveness" for each in aside.caveats]
    chances = {key: presence(samples, key, level) for key in keys}
    return {key: {code: chances[key][code] for code in norms[key]} for key in keys}


def _rows(
    samples: Samples, norms: Norms, rarefied: dict[SampleKey, dict[str, float]]
) -> Iterator[list[Any]]:
    for keys in by_group(norms).values():
        validity = cue_validity([{c: p.share for c, p in norms[key].items()} for key in keys])
        observed = distinctiveness([dict.fromkeys(norms[key], 1.0) for key in keys])
        common = distinctiveness([rarefied.get(key, {}) for key in keys])
        for key, *measures in zip(keys, validity, common, observed, strict=True):
            for code, produced in norms[key].items():
                figures = [measure.get(code) for measure in measures]
                yield [*samples.cells(key), code, samples.counts[key].T, *produced, *figures]


def _matrix(title: str, samples: Samples, norms: Norms, measure: str) -> Output:
    codes = sorted({code for found in norms.values() for code in found}, key=alphabetical)
    places = {code: place for place, code in enumerate(codes)}

    def rows() -> Iterator[list[Any]]:
        for key, found in norms.items():
            cells = [0] * len(codes)
            for code, produced in found.items():
                cells[places[code]] = getattr(produced, measure)
            yield [*samples.cells(key), *cells]

    return Output(title, [*samples.key_columns, *codes], rows(), len(samples.key_columns))
