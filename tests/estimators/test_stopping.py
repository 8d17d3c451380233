from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators.counts import Counts
from estimators.reasons import Reason
from estimators.stopping import (
    Evidence,
    Rule,
    RuleKind,
    State,
    judge,
    worth_projecting,
)

ASSURED, TWO_STAGE = Rule(RuleKind.ASSURED), Rule(RuleKind.TWO_STAGE)


def frequencies(Q1, Q2=10, U=120):
    rest = U - Q1 - 2 * Q2
    return [1] * Q1 + [2] * Q2 + [5] * (rest // 5 - 1) + [5 + rest % 5]


def evidence(Q1, lists=20, **more):
    return Evidence(frequencies(Q1), lists, **{"used": lists, "responses": 120} | more)


def test_the_estimate_rule_completes_at_the_target_and_otherwise_needs_t_star():
    assert judge(Rule(), evidence(30)).state == State.COMPLETE
    # Eq. 9: ln(120/40 * 0.25) / ln(760/780) - 1 = 10.08
    assert judge(Rule(), evidence(40))[::2] == (State.COLLECTING, 11)


def test_below_the_minimum_the_need_is_what_is_missing_whatever_the_coverage():
    assert judge(Rule(), evidence(0, lists=11))[::2] == (State.COLLECTING, 4)


def test_the_assured_rule_asks_more_than_the_estimate_and_more_with_more_assurance():
    assert judge(ASSURED, evidence(28)).state == State.COLLECTING
    assert judge(ASSURED, evidence(18)).state == State.COMPLETE
    assert judge(replace(ASSURED, assurance=0.999), evidence(18)).state == State.COLLECTING


def test_a_few_responses_with_no_singleton_assure_nothing():
    rule = replace(ASSURED, min_lists=2)
    assert judge(rule, Evidence([3], 3, 3)).state == State.COLLECTING


def test_two_stages_take_t_star_once_whatever_coverage_does_afterwards():
    first = Counts(T=15, S_obs=55, U=100, Q1=30, Q2=10)
    # ln(100/30 * 0.25) / ln(420/440) - 1 = 2.92
    assert judge(TWO_STAGE, evidence(5, lists=16, first_stage=first))[::2] == (State.COLLECTING, 2)
    assert judge(TWO_STAGE, evidence(60, lists=18, first_stage=first)).state == State.COMPLETE


def test_the_second_stage_waits_for_the_first_to_be_coded():
    uncoded = evidence(40, lists=15, unreviewed=2, first_stage_unreviewed=2)
    assert judge(TWO_STAGE, uncoded).state == State.WAITING


def test_the_fixed_rule_takes_the_maximum_whatever_the_coverage_or_backlog():
    rule = Rule(RuleKind.FIXED, max_lists=30)
    assert judge(rule, evidence(0))[::2] == (State.COLLECTING, 10)
    assert judge(rule, evidence(90, unreviewed=90)).need == 10
    assert judge(rule, evidence(90, lists=30)).state == State.COMPLETE


def test_a_projection_makes_a_sample_wait_but_never_completes_it():
    behind = evidence(60, unreviewed=40)
    assert worth_projecting(Rule(), behind)
    assert judge(Rule(), replace(behind, projected=frequencies(25))).state == State.WAITING
    assert judge(Rule(), replace(behind, projected=frequencies(40))).need == 11


def test_a_projection_just_short_waits_only_if_the_backlog_leaves_room_for_doubt():
    nearly = evidence(60, projected=frequencies(32))
    assert judge(Rule(), replace(nearly, unreviewed=40)).state == State.WAITING
    assert judge(Rule(), replace(nearly, unreviewed=1)).state == State.COLLECTING


def test_more_than_half_unreviewed_waits_only_past_the_minimum():
    assert judge(Rule(), evidence(80, unreviewed=60)).state == State.COLLECTING
    assert judge(Rule(), evidence(80, unreviewed=61)).state == State.WAITING
    assert not worth_projecting(Rule(), evidence(80, unreviewed=61))
    assert judge(Rule(), evidence(80, lists=14, unreviewed=61)).state == State.COLLECTING


def test_a_complete_sample_waits_if_only_unreviewed_responses_pull_it_down():
    late = evidence(35, unreviewed=8)
    assert judge(Rule(), late).state == State.COLLECTING
    assert judge(Rule(), replace(late, was_complete=True)).state == State.WAITING
    assert judge(Rule(target=0.85), replace(late, was_complete=True)).state == State.COLLECTING


def test_at_the_maximum_a_sample_waits_only_if_its_backlog_could_complete_it():
    rule = Rule(max_lists=20)
    assert judge(rule, evidence(50, unreviewed=12)).state == State.WAITING
    assert judge(rule, evidence(50, unreviewed=3)).state == State.CAPPED


def test_six_early_skips_hold_a_sample_for_the_researcher():
    assert judge(Rule(), Evidence([], 0, 5, early_skips=5)).state == State.COLLECTING
    assert judge(Rule(), Evidence([], 0, 6, early_skips=6)) == (
        State.WAITING,
        Reason.MOSTLY_SKIPPED,
        0,
    )


@pytest.mark.parametrize("values", [{"target": 1}, {"target": float("nan")}, {"assurance": 0}])
def test_an_impossible_rule_is_refused(values):
    with pytest.raises(ValueError, match="between 0 and 1"):
        Rule(**values)


@given(st.sampled_from(RuleKind), st.integers(0, 40), st.integers(0, 8), st.data())
def test_every_verdict_keeps_the_minimum_and_the_maximum(kind, lists, skips, data):
    found = st.lists(st.integers(1, lists), min_size=1, max_size=60) if lists else st.just([])
    confirmed, rule = data.draw(found), Rule(kind, max_lists=35)
    unreviewed = data.draw(st.integers(0, confirmed.count(1)))
    known = Evidence(confirmed, lists, lists + skips, sum(confirmed), unreviewed)
    verdict = judge(rule, replace(known, projected=data.draw(found)))
    if verdict.state == State.COLLECTING:
        assert 1 <= verdict.need <= rule.max_lists - known.used
    else:
        assert verdict.need == 0
    if verdict.state == State.COMPLETE:
        assert lists >= rule.min_lists
        assert judge(rule, known).state == State.COMPLETE
