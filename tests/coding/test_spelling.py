import pytest

from coding.spelling import Speller


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("Is annnoying", "Is annoying"), ("a Vegtable!", "a Vegetable!"), ("wiht fur", "with fur")],
)
def test_a_slip_is_corrected(typed, meant):
    assert Speller(["en"]).corrected(typed) == meant


@pytest.mark.parametrize("text", ["nasa", "pixar", "an ipod", "isnt red", "horse", "unsweet"])
def test_names_words_and_negations_stay(text):
    assert Speller(["en"], ["nasal", "house", "house", "sweet"]).corrected(text) == text


def test_the_study_s_own_words_settle_a_doubt():
    assert Speller(["en"]).corrected("animel") == "animel"
    assert Speller(["en"], ["an animal"]).corrected("animel") == "animal"


def test_a_word_that_many_spell_alike_is_meant():
    assert Speller(["en"], ["yelow pages", "the yelow", "yelow"]).corrected("yelow") == "yelow"


def test_a_language_without_a_dictionary_is_left_alone():
    assert Speller(["zz"], ["mrefu"] * 9).corrected("mreffu") == "mreffu"
