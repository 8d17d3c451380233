"""Finds the concepts of a study in a table of ratings or types."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeVar

from coding.normalise import fold
from satura.reading.concepts import parse_concept

Value = TypeVar("Value")


def look_up(labels: Iterable[str], table: Mapping[str, Value]) -> dict[str, Value]:
    """The value of each concept that has one. "bat" is "bat (animal)", if that is the only bat."""
    values = {fold(concept): value for concept, value in table.items()}
    names = {label: fold(parse_concept(label).name) for label in labels}
    senses, found = Counter(names.values()), {}
    for label, name in names.items():
        if fold(label) in values:
            found[label] = values[fold(label)]
        elif senses[name] == 1 and name in values:
            found[label] = values[name]
    return found
