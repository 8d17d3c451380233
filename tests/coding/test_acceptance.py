import random

import pytest

from coding.acceptance import acceptable, audited, choose_threshold, screenful
from coding.guards import difference
from coding.suggestion import Candidate, Suggestion


def suggested(p, code="a", phrase="red", p_new=0.0):
    return Suggestion(phrase, (Candidate(code, p, "red", False, difference(phrase, "red")),), p_new)


def test_a_guarded_suggestion_is_never_acceptable():
    assert acceptable(suggested(0.9), 0.9)
    assert not acceptable(suggested(0.89), 0.9)
    assert not acceptable(suggested(0.99, phrase="not red"), 0.5)
    assert not acceptable(Suggestion("red", (), 1.0), 0)


def test_a_screenful_takes_the_most_confident_and_keeps_a_code_together():
    waiting = [suggested(0.6, "a"), suggested(0.8, "b"), suggested(0.9, "a"), suggested(0.55, "c")]
    assert screenful(waiting, size=3) == [2, 0, 1]


def test_a_screenful_leaves_out_the_guarded_the_unlikely_and_the_probably_new():
    waiting = [suggested(0.9, phrase="not red"), suggested(0.05), suggested(0.4, p_new=0.5)]
    assert screenful([*waiting, suggested(0.3, p_new=0.4)]) == [3]
    assert screenful([suggested(0.4)], floor=0.5) == []


def test_a_short_or_poor_record_accepts_nothing():
    assert choose_threshold([]) is None
    assert choose_threshold([(0.99, True)] * 51) is None
    assert choose_threshold([(0.99, True)] * 52) == (0.99, 1, 52)
    assert choose_threshold([(0.99, True)] * 900 + [(0.99, False)] * 100) is None


def test_the_threshold_holds_on_new_decisions_even_if_the_ranker_is_overconfident():
    chance = random.Random(0)
    outcomes = [(p := chance.random() ** 0.1, chance.random() < p**2) for _ in range(8000)]
    threshold = choose_threshold(outcomes[:4000], 0.9)
    later = [right for p, right in outcomes[4000:] if p >= threshold.p]
    assert 0.9 <= sum(later) / len(later) < 0.93


def test_an_impossible_precision_is_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        choose_threshold([], 95)


def test_the_audit_draws_its_share_and_always_the_same():
    drawn = [key for key in map(str, range(5000)) if audited(key, 0.1)]
    assert 450 < len(drawn) < 550
    assert all(audited(key, 0.1) for key in drawn)
    assert not all(audited(key, 0.1, seed=1) for key in drawn)
