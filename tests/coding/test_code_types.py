import random

from coding.code_types import suggest_types
from satura import read_dataset

TYPED = {"used for cutting": "use", "used for eating": "use", "used to write": "use"}
TYPED |= {"has legs": "part", "has wings": "part", "a bird": "kind", "a tool": "kind"}


def test_a_label_gets_the_type_of_those_that_are_worded_like_it():
    labels = ["Used for digging", "has_fins", "a fish", "甘い"]
    assert suggest_types(TYPED, labels) == ["use", "part", "kind", None]


def test_too_few_examples_give_no_suggestion():
    assert suggest_types({"has legs": "part", "a bird": "kind"}, ["has fins"]) == [None]


def test_300_of_mcraes_labels_type_four_in_five_of_the_rest(shared):
    typed = list(read_dataset(shared / "data/mcrae_frequencies.csv").code_types.items())
    random.Random(7).shuffle(typed)
    labels, truths = zip(*typed[300:], strict=True)
    guesses = suggest_types(dict(typed[:300]), labels)
    assert sum(map(str.__eq__, truths, map(str, guesses))) / len(truths) > 0.8
