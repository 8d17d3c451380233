"""Telling concept types apart from s and k, p(a)^eq and p(a)."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from coding.normalise import fold
from estimators.agreement import Profile, profile
from estimators.classification import FOLDS, f1_scores, positive_type
from estimators.incidence import Incidence
from estimators.significance import independent_t
from satura.analysis.concept_types import typed_samples
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, by_group
from satura.analysis.unequal_lists import common_lists, profile_of, subsampling
from satura.dataset import SampleKey
from satura.errors import InputError
from satura.formats import named

POOLED = "all groups pooled"
COLUMNS = ["classifier", "input", "lists", "F1", "F1_sd", "p_against_s_k", "p_against_p_a_eq"]


def run(samples: Samples) -> Result:
    result = Result()
    positive, types = _types(samples)
    keys = typed_samples(samples, types, FOLDS, result)
    lists = common_lists(samples, keys, result)
    groups = by_group(keys)
    concepts = list(dict.fromkeys(key.concept for key in keys))
    labels = [types[concept] for concept in concepts]
    rows: list[list[Any]] = []
    for group in samples.track([*groups, None] if len(groups) > 1 else [*groups]):
        if group is None:
            profiles = [_pooled(samples, concept, list(groups), lists) for concept in concepts]
        else:
            profiles = [profile_of(samples, key, lists) for key in groups[group]]
        name = [POOLED if group is None else group][: len(samples.key_columns) - 1]
        for classifier, measure, *figures in _scores(profiles, labels, positive, samples):
            rows.append([*name, classifier, measure, lists, *figures])
    columns = [*samples.key_columns[1:], *COLUMNS]
    result.tables["scores"] = Output(f"F1 of each classifier {result.basis}", columns, rows)
    positive = positive or positive_type(labels)
    scored = f"for “{positive}”" if positive else f"averaged over {len(set(labels))} types"
    result.notes.append(f"F1 is {scored}.")
    result.caveats.append(subsampling(samples, lists))
    result.methods += [
        f"Concept type was classified from s and k, p(a)^eq and p(a) by five classifiers, scored "
        f"by F1 {scored} under stratified five-fold cross-validation. Folds share training data, "
        "so t tests between their scores are only a rough guide.",
    ]
    return result


def _types(samples: Samples) -> tuple[str | None, dict[str, str]]:
    """The type that was chosen for detection, and the concepts' types with all others as one."""
    wanted, types = samples.options.positive, samples.types
    if not wanted or not types:
        return None, types
    known = {fold(kind): kind for kind in sorted(types.values()) if kind}
    if (positive := known.get(fold(wanted))) is None:
        raise InputError(f"There is no type “{wanted}”. The types are: {named(known.values())}.")
    rest = f"not {positive}"
    return positive, {c: kind if kind in (positive, "") else rest for c, kind in types.items()}


def _pooled(samples: Samples, concept: str, groups: list[str], lists: int) -> Profile:
    keys = [SampleKey(group, concept) for group in groups]
    incidence = Incidence(codes for key in keys for codes in samples.lists[key].values())
    seed = [number for key in keys for number in samples.seed(key)]
    return profile(incidence, lists, samples.options.subsamples, seed)


def _scores(
    profiles: list[Profile], labels: list[str], positive: str | None, samples: Samples
) -> Iterator[list[Any]]:
    inputs = {
        "s and k": [[each.s, each.k] for each in profiles],
        "p(a)^eq": [[each.within.p_a_eq] for each in profiles],
        "p(a)": [[each.within.p_a] for each in profiles],
    }
    scores = [
        f1_scores(np.array(features), labels, positive, samples.options.seed)
        for features in inputs.values()
    ]
    for classifier in scores[0]:
        folds = [score[classifier] for score in scores]
        for index, (measure, own) in enumerate(zip(inputs, folds, strict=True)):
            tests = [independent_t(own, simpler, pooled=True).p for simpler in folds[:index]]
            tests += [None] * (2 - index)
            yield [classifier, measure, float(own.mean()), float(own.std(ddof=1)), *tests]
