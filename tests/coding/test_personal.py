import pytest

from coding.personal import personal_wordings


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("write to a.b@example.org", "an e-mail address"),
        ("me (at) example dot org", "an e-mail address"),
        ("follow @dogfan", "a web address or user name"),
        ("lives at 12 elm street", "a street address"),
        ("call +44 20 7946 0958", "a phone number, date or id"),
        ("12.345.678-9", "a phone number, date or id"),
        ("born 3/11/1987", "a phone number, date or id"),
        ("5f3a9c1e7b2d4f6a8c0e1d2b", "a phone number, date or id"),
        ("maría has one", "a name"),
        ("like my neighbour Okonkwo", "a name"),
        ("Ngozi Okonkwo", "a name"),
        ("my name is ngozi", "a name"),
    ],
)
def test_wordings_that_may_identify_someone_are_found(text, kind):
    assert personal_wordings({text: 1, "has fur": 1}) == {text: kind}


def test_plain_wordings_amounts_and_widely_known_names_pass():
    plain = ["Has four legs", "costs 1,000,000", "1939-1945", "H2O", "I like it", "may mark it"]
    assert personal_wordings(dict.fromkeys(plain, 1) | {"in Paris": 2, "from Paris": 1}) == {}


def test_one_capital_says_nothing_where_all_nouns_have_one():
    nouns = {f"hat Fell{a}{b}": 1 for a in "abcde" for b in "abcde"}
    assert list(personal_wordings(nouns | {"wie bei Ute Brenner": 1})) == ["wie bei Ute Brenner"]
