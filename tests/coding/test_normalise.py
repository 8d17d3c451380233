import pytest
from hypothesis import given
from hypothesis import strategies as st

from coding.normalise import fold


@pytest.mark.parametrize(
    "same",
    [
        ["man's best friend", "Man’s best friend", "man´s  best friend."],
        ['"loyal"', "“loyal”", "„loyal“", "«loyal»"],
        ["barks", "barks.", "barks .", "barks…", "bar\u200bks", "\ufeffbarks\u200d"],
        ["has fur", "- has fur", "-has fur", "•has fur", "– has fur", "* has fur", "• - has fur."],
        ["4 legs", "- 4 legs"],
        ["-5", "−5", "• -5"],
        ["inek", "İnek", "İNEK"],
        ["犬", "・犬。"],
    ],
)
def test_typography_makes_no_difference(same):
    assert {fold(text) for text in same} == {same[0]}


def test_signs_accents_and_marks_that_stand_alone_count():
    texts = ["5", "-5", "- 5", ".5", "-.5", "+5", "año", "ano", "big?", "big", ".", "-", "•", "..."]
    assert [fold(text) for text in texts] == texts


@given(st.text("-*•. '’aİ5\u200b\u0307…。") | st.text())
def test_a_key_is_its_own_key(text):
    assert fold(fold(text)) == fold(text)
