"""The samples whose concepts have a type that is common enough to analyse."""

from collections import Counter

from satura.analysis.results import Result
from satura.analysis.samples import Samples, keep
from satura.analysis.unequal_lists import comparable
from satura.dataset import SampleKey
from satura.errors import InputError


def typed_samples(
    samples: Samples, types: dict[str, str], least: int, result: Result
) -> list[SampleKey]:
    """Samples of concepts that are in every group, and of a type with `least` such concepts."""
    if not any(types.values()):
        raise InputError(
            "This analysis needs each concept’s type, such as concrete or abstract. Give the "
            "concepts a category: in a study’s concept list, or in a file’s category column.",
            "Or name a list of types with --types.",
        )
    keys = comparable(samples, result)
    keys = keep(keys, lambda key: types.get(key.concept), "no type", result)
    groups, present = len({key.group for key in keys}), Counter(key.concept for key in keys)
    keys = keep(keys, lambda key: present[key.concept] == groups, "a group missing", result)
    sizes = Counter(types[concept] for concept in {key.concept for key in keys})
    if sum(size >= least for size in sizes.values()) < 2:
        raise InputError(
            f"This analysis needs two types with at least {least} concepts each. A concept’s "
            "type is its category."
        )
    rare = f"a type of fewer than {least} concepts"
    return keep(keys, lambda key: sizes[types[key.concept]] >= least, rare, result)
