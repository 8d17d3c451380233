import pytest

from coding.bag_of_words import bag_of_words


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("It has long ears", ["long", "ear"]),
        ("dogs chase cats, a cat", ["chase", "cat"]),
        ("is not dangerous", ["not dangerous"]),
        ("isn't dangerous", ["not dangerous"]),
        ("has four legs", ["4 leg"]),
        ("has 4 legs", ["4 leg"]),
        ("it is", []),
        ("has leaves", ["leaf"]),
        ("leaves a trail", ["leave", "trail"]),
        ("it lives underground", ["live", "underground"]),
        ("has yelow fethers", ["yellow", "feather"]),
    ],
)
def test_each_content_word_is_a_code(text, codes):
    assert bag_of_words(text, "dog", ["en"]) == codes


def test_a_negation_after_its_word_stays_with_it():
    assert bag_of_words("fliegt nicht") == ["nicht fliegt"]


def test_words_of_other_languages_are_not_read_as_negations_or_numbers():
    assert bag_of_words("a sin due once", "", ["en"]) == ["sin", "due", "once"]


def test_a_language_without_word_lists_keeps_every_word():
    assert bag_of_words("ina mkia mrefu", "mbwa", ["zz"]) == ["ina", "mkia", "mrefu"]
