"""Invented studies, drawn from populations whose properties are known."""

import numpy as np

from satura.dataset import Dataset, Response

CONCRETE = ("apple", "bus", "cat", "door", "egg")
ABSTRACT = ("faith", "grace", "hope", "irony", "joy")


def draw_lists(rng, lists, *, steepness=1.0, shift=0):
    """Property i is listed with chance 0.8 / (i + 1)^steepness. `shift` renames the properties."""
    chances = 0.8 / np.arange(1, 61) ** steepness
    drawn = []
    while len(drawn) < lists:
        if len(listed := np.flatnonzero(rng.random(len(chances)) < chances)):
            drawn.append([f"p{(number + shift) % len(chances)}" for number in listed])
    return drawn


def dataset_of(samples, categories=None):
    """`samples` maps a concept, or (group, concept), to its lists of codes."""
    responses = [
        Response(f"s{person}", *(("", key) if isinstance(key, str) else key), code or "?", code, at)
        for key, lists in samples.items()
        for person, codes in enumerate(lists)
        for at, code in enumerate(codes, 1)
    ]
    return Dataset(responses, categories or {})


def two_groups(lists=12):
    """People agree more about the concrete concepts, and the groups differ in what they list."""
    rng = np.random.default_rng(0)
    samples = {
        (group, concept): draw_lists(
            rng, lists + at % 3, steepness=1.4 if concept in CONCRETE else 0.7, shift=at + shift
        )
        for group, shift in (("blind", 0), ("sighted", 2))
        for at, concept in enumerate(CONCRETE + ABSTRACT)
    }
    types = dict.fromkeys(CONCRETE, "concrete") | dict.fromkeys(ABSTRACT, "abstract")
    return dataset_of(samples, types)


def as_csv(dataset):
    lines = [
        f"{r.participant},{r.group},{r.concept},{dataset.categories.get(r.concept, '')},{r.code}\n"
        for r in dataset.responses
    ]
    return "participant,group,concept,category,code\n" + "".join(lines)
