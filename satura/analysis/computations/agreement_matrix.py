"""Agreement probability between every two concepts."""

from functools import partial

from estimators.agreement import agreement_matrix
from estimators.incidence import Array
from satura.analysis.matrices import concept_matrix
from satura.analysis.results import Result
from satura.analysis.samples import Samples
from satura.analysis.unequal_lists import (
    common_lists_unless_observed,
    comparable,
    profile_of,
    subsampling,
)
from satura.dataset import SampleKey


def run(samples: Samples) -> Result:
    result = Result()
    keys = comparable(samples, result)
    lists = common_lists_unless_observed(samples, keys, result)
    if lists:
        result.caveats.append(subsampling(samples, lists))
    profiles = {key: profile_of(samples, key, lists) for key in samples.track(keys)}

    def block(measure: int, members: list[SampleKey]) -> Array:
        return agreement_matrix([profiles[key] for key in members])[measure]

    for measure, (name, symbol) in enumerate({"p_a": "p(a)", "p_a_eq": "p(a)^eq"}.items()):
        title = f"{symbol} {result.basis}, with the reference concept as the row"
        result.tables[name] = concept_matrix(title, samples, keys, partial(block, measure))
    return result
