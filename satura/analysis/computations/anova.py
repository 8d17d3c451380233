"""Agreement probability by concept type and condition."""

from itertools import product

import numpy as np

from estimators.anova import Cells, Effect, anova, contrasts
from estimators.significance import TTest, holm_where_tested, mean_interval
from satura.analysis.computations.agreement import agreement_of
from satura.analysis.concept_types import typed_samples
from satura.analysis.group_test import add_group_test, in_several_groups
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, by_group
from satura.analysis.unequal_lists import common_lists, comparable, subsampling
from satura.dataset import SampleKey
from satura.ordering import alphabetical

BIAS = (
    "Within-group p(a) compares a sample with itself, so an effect of condition appears even "
    "where groups are alike. Only the permutation test shows whether they differ."
)


def run(samples: Samples) -> Result:
    result, repeated = Result(), not samples.options.independent
    keys = typed_samples(samples, samples.types, 2, result)
    lists = common_lists(samples, keys, result)
    pairs = list(product(by_group(keys), repeat=2))
    conditions = [f"{first} → {second}" if first else "within concept" for first, second in pairs]
    cells = _cells(samples, keys, pairs, lists)
    means = [
        [kind, condition, len(values), *mean_interval(values)]
        for kind, block in cells.items()
        for condition, values in zip(conditions, block.T, strict=True)
    ]
    result.tables = {
        "anova": Output(
            f"ANOVA of p(a) {result.basis}", Effect._fields, anova(cells, repeated=repeated)
        ),
        "means": Output(
            "Mean p(a)", ["type", "condition", "n", "p_a", "p_a_low", "p_a_high"], means
        ),
        "pairwise": _pairwise(cells, conditions, repeated),
    }
    result.caveats.append(subsampling(samples, lists))
    result.methods.append(_method(len(pairs), repeated))
    if len(pairs) > 1:
        result.notes.append(BIAS)
        result.methods.append(BIAS)
        verdicts = add_group_test(samples, keys, lists, result)
        # On all the concepts, it is the very test that the comparison of groups reports.
        everything = in_several_groups(comparable(samples, Result()))
        if len(keys) < len(everything):
            some, of = (len({key.concept for key in each}) for each in (keys, everything))
            repeat = f"The test was repeated on the subset in the ANOVA, {some} of {of} concepts."
            result.methods.append(" ".join([repeat, *verdicts]))
    return result


def _cells(
    samples: Samples, keys: list[SampleKey], pairs: list[tuple[str, ...]], lists: int
) -> Cells:
    rows: dict[str, list[list[float]]] = {}
    concepts = dict.fromkeys(key.concept for key in keys)
    for concept in samples.track(concepts, end=1 if len(pairs) == 1 else 0):
        conditions = [(SampleKey(a, concept), SampleKey(b, concept)) for a, b in pairs]
        row = [agreement_of(samples, pair, lists).p_a for pair in conditions]
        rows.setdefault(samples.types[concept], []).append(row)
    return {kind: np.array(rows[kind]) for kind in sorted(rows, key=alphabetical)}


def _pairwise(cells: Cells, conditions: list[str], repeated: bool) -> Output:
    found = contrasts(cells, conditions, repeated=repeated)
    adjusted = holm_where_tested([contrast.test.p for contrast in found])
    rows = [[*each[:-1], *each.test, p] for each, p in zip(found, adjusted, strict=True)]
    columns = ["factor", "at", "first", "second", *TTest._fields, "p_holm"]
    tests = "Welch’s t between types, which unlike the ANOVA allows unequal variances"
    if not repeated:
        tests = "Student’s t"
    elif len(conditions) > 1:
        tests += ", and paired t between conditions"
    return Output(f"Pairwise tests: {tests}", columns, rows)


def _method(conditions: int, repeated: bool) -> str:
    if conditions == 1:
        return "Concept types were compared on p(a) in a one-way ANOVA."
    design = (
        "condition repeated within concept and the Greenhouse-Geisser correction"
        if repeated
        else "conditions treated as independent"
    )
    return f"p(a) entered a Type III ANOVA of concept type by condition, with {design}."
