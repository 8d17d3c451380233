import pytest
from hypothesis import given
from hypothesis import strategies as st

from coding.normalise import tidy
from coding.splitting import split


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Red AND round", ["Red", "round"]),
        ("red, sweet, and round, etc.", ["red", "sweet", "round"]),
        ("red/green", ["red", "green"]),
        ("big but not heavy", ["big", "not heavy"]),
        ("tart (green, unripe) and hard", ["tart (green, unripe)", "hard"]),
        ("not a fruit, is green, has seeds", ["not a fruit", "is green", "has seeds"]),
        ("has a head and tail", ["has a head", "has a tail"]),
        ("has a head, arm and feathers", ["has a head", "has an arm", "has feathers"]),
        ("made of wood or metal", ["made of wood", "made of metal"]),
        ("has fur and barks", ["has fur", "barks"]),
        ("has seeds, red", ["has seeds", "red"]),
        ("not dry  water  grows on trees ", ["not dry", "water", "grows on trees"]),
        ("red. keeps well.\nround", ["red", "keeps well", "round"]),
        ("lives in Africa has a mane is big", ["lives in Africa", "has a mane", "is big"]),
        ("is an animal eats meat.", ["is an animal", "eats meat"]),
        ("tiene cabeza y cola", ["tiene cabeza", "tiene cola"]),
        ("roja y redonda", ["roja", "redonda"]),
        ("rot und rund", ["rot", "rund"]),
        ("è rossa e rotonda", ["è rossa", "rotonda"]),
        ("红色和圆形", ["红色", "圆形"]),
    ],
)
def test_a_compound_is_divided(text, parts):
    assert split(text) == parts


@pytest.mark.parametrize(
    "text",
    [
        "made of wood",
        "weighs 1,5 kg",
        "100 km/h",
        "not red or round",
        "ripe or not",
        "barks when hungry or cold",
        "between red and green",
        "black and white stripes",
        "has red, green and blue stripes",
        "not red, green or blue",
        "has a  tail",
        "has fur that is soft",
        "its fur is soft",
        "makes loud sounds at night",
        "does not have wings",
        "has a long neck",
        "sandy",
        "and red",
        "la mela è rossa",
    ],
)
def test_one_property_stays_whole(text):
    assert split(text) == []


def test_a_named_language_brings_its_conjunctions():
    assert split("rood of groen", ["nl"]) == ["rood", "groen"]


@pytest.mark.parametrize(
    ("text", "implied"),
    [
        ("has a long neck", ["has a neck"]),
        ("has an orange beak", ["has a beak"]),
        ("has four legs", ["has legs"]),
        ("tiene un cuello largo", ["tiene un cuello"]),
        ("hat einen langen Hals", ["hat einen Hals"]),
        ("has a steering wheel", []),
        ("has no long neck", []),
        ("is a big animal", []),
    ],
)
def test_a_described_part_can_also_be_the_plain_part(text, implied):
    assert split(text, implied_parts=True) == ([text, *implied] if implied else [])


@given(st.text(alphabet="ab y,;/()1\u0301和"))
def test_parts_hold_only_words_of_the_text(text):
    assert all(part and all(word in tidy(text) for word in part.split()) for part in split(text))
