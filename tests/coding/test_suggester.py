import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding.suggester import Suggester
from tests.coding.studies import coded

PROBES = ["barks a lot", "is not dangerous", "furry", "sweat", "flies south"]


@pytest.fixture
def suggester():
    return Suggester.from_coded(coded())


def top(suggester, concept, phrase):
    return suggester.suggest(concept, [phrase])[0].candidates[0]


def chances(suggester):
    return {
        (concept, one.phrase, code): p
        for concept in ("dog", "apple")
        for one in suggester.suggest(concept, PROBES, limit=60)
        for code, p in [("new", one.p_new), *(candidate[:2] for candidate in one.candidates)]
    }


def test_an_empty_codebook_needs_a_new_code():
    assert Suggester().suggest("dog", ["barks"]) == [("barks", (), 1.0, ())]


def test_a_reworded_phrase_gets_its_code_and_the_phrase_that_this_rests_on(suggester):
    best = top(suggester, "dog", "It BARKS  loudly!")
    assert (best.code, best.rests_on, best.rests_on_label) == ("barks", "barks loudly", False)
    assert best.p > 0.7


def test_an_unrelated_phrase_is_likelier_to_need_a_new_code(suggester):
    unrelated, familiar = suggester.suggest("dog", ["chases the postman", "furry"])
    assert unrelated.p_new > unrelated.candidates[0].p
    assert familiar.p_new < 0.05


def test_a_decision_informs_the_very_next_suggestion_without_a_refit(suggester):
    ranker = suggester.ranker
    suggester.set_label(7, "loyalty")
    suggester.learn("dog", "man's best friend", 7)
    assert top(suggester, "dog", "a best friend").code == 7
    assert top(suggester, "cat", "man's best friend").code == 7
    assert suggester.ranker is ranker


def test_the_concept_decides_between_two_codes_of_one_phrase():
    rows = [("feather", "light", "weight"), ("lamp", "light", "brightness")] * 3
    suggester = Suggester.from_coded(rows)
    assert top(suggester, "feather", "very light").code == "weight"
    assert top(suggester, "lamp", "very light").code == "brightness"


def test_an_unused_code_is_found_by_its_label_and_follows_a_rename(suggester):
    suggester.set_label(1, "Wags_Tail")
    assert top(suggester, "dog", "wags its tail")[::2] == (1, "Wags_Tail", None)
    suggester.set_label(1, "digs holes")
    assert top(suggester, "dog", "digs a hole").code == 1
    assert suggester.suggest("dog", ["wags its tail"])[0].p_new > 0.5


def test_a_code_needs_no_label():
    suggester = Suggester()
    suggester.learn(1, "barks", 2)
    assert top(suggester, 1, "barks").code == 2


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from(PROBES), st.sampled_from(["pet", "red"]), st.integers(1, 3)))
)
def test_forgetting_leaves_no_trace(decisions):
    suggester = Suggester.from_coded(coded(30))
    before = chances(suggester)
    for decision in decisions:
        suggester.learn("dog", *decision)
    for decision in decisions:
        suggester.forget("dog", *decision)
    assert chances(suggester) == pytest.approx(before, abs=1e-5)


def test_no_more_is_forgotten_than_was_learnt(suggester):
    suggester.learn("dog", "howls", "barks", 2)
    suggester.forget("dog", "howls", "barks", 5)
    suggester.forget("cat", "never written", "barks")
    assert suggester.responses == 90


def test_removing_a_code_is_like_never_having_had_it(suggester):
    suggester.remove_code("barks")
    without = Suggester.from_coded(row for row in coded() if row[2] != "barks")
    assert chances(suggester) == pytest.approx(chances(without), abs=1e-5)


@pytest.mark.parametrize(
    ("phrase", "code", "kind"),
    [
        ("is not dangerous", "dangerous", "negation"),
        ("inedible", "edible", "negation"),
        ("has 2 legs", "has 4 legs", "number"),
    ],
)
def test_an_opposite_is_shown_as_such(suggester, phrase, code, kind):
    candidates = suggester.suggest("dog", [phrase])[0].candidates
    assert next(one for one in candidates if one.code == code).difference.kind == kind


@pytest.mark.parametrize(
    ("known", "asked"),
    [
        ("is not dangerous", "isn't dangerous"),
        ("has two legs", "has 2 legs"),
        ("inedible", "is inedible"),
    ],
)
def test_an_opposite_with_a_code_of_its_own_gets_that_code(suggester, known, asked):
    suggester.set_label(1, "its own")
    suggester.learn("rock", known, 1)
    assert top(suggester, "pebble", asked).code == 1


@pytest.mark.parametrize("word", ["dangerous", "edible", "heavy"])
@pytest.mark.parametrize("asked", ["not {}", "it is not {}", "isn't {}"])
def test_a_negation_with_its_own_code_outranks_the_commoner_opposite(word, asked):
    rows = [("dog", f"is {word}", word)] * 4 + [("dog", f"is not {word}", "the opposite")]
    suggester = Suggester.from_coded([*rows, ("dog", "has fur", "fur")], ["en"])
    assert top(suggester, "dog", asked.format(word)).code == "the opposite"


@pytest.mark.parametrize(
    ("known", "other", "asked"),
    [
        ("громко лает", "пушистая шерсть", "лает"),
        ("会大声叫", "有很多毛", "大声叫"),
        ("ينبح بصوت عال", "له فرو", "ينبح كثيرا"),
        ("ज़ोर से भौंकता है", "रोएँदार", "भौंकता"),
        ("เห่าเสียงดัง", "มีขนยาว", "ชอบเห่าเสียงดังมาก"),
        ("よく吠える", "毛がある", "吠える"),
    ],
)
def test_any_script_is_matched(known, other, asked):
    suggester = Suggester.from_coded([("dog", other, "B"), ("dog", known, "A")])
    first, second = suggester.suggest("dog", [asked])[0].candidates
    assert first.code == "A"
    assert first.p > 3 * second.p


def test_lemmas_join_forms_that_share_few_letters():
    rows = [("cat", "mouse", "A"), ("cat", "sleeps", "B")]
    with_lemmas, without = (
        top(Suggester.from_coded(rows, [tag]), "cat", "mice") for tag in ("en-GB", "xx")
    )
    assert with_lemmas.code == "A"
    assert with_lemmas.p > 3 * without.p


def test_spellings_of_a_code_are_one_code():
    suggester = Suggester.from_coded([("dog", "barks", "Noise"), ("dog", "howls", "noise ")])
    assert [one.code for one in suggester.suggest("dog", ["howls"])[0].candidates] == ["Noise"]


@given(st.lists(st.tuples(st.text(), st.text()), min_size=1, max_size=4), st.text())
def test_any_text_gives_ordered_probabilities_that_sum_to_at_most_one(rows, phrase):
    suggester = Suggester.from_coded(("c", text, code) for text, code in rows)
    (suggestion,) = suggester.suggest("c", [phrase])
    p = [candidate.p for candidate in suggestion.candidates]
    assert p == sorted(p, reverse=True)
    assert min(*p, suggestion.p_new) >= 0
    assert sum(p) + suggestion.p_new <= 1


def test_a_rare_phrase_is_found_in_a_large_concept():
    rows = [("dog", f"trait {number}", f"code {number % 90}") for number in range(600)]
    suggester = Suggester.from_coded([*rows, ("dog", "fetches sticks", "play")])
    assert top(suggester, "dog", "fetching a stick").code == "play"
