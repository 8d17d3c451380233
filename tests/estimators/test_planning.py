import numpy as np
import pytest

from estimators.model.learning import learn
from estimators.planning import Design, plan
from estimators.populations import typical_populations
from estimators.rehearsal import Rehearsal, Role
from estimators.rounds.lookahead import Leaning
from estimators.simulation import Course
from estimators.stopping import Rule, RuleKind

POPULATIONS = typical_populations("mixed", 200)


@pytest.mark.parametrize(
    ("design", "participants"), [(Design(45), 135), (Design(4), 30), (Design(5000, 2), 30_000)]
)
def test_a_fixed_design_is_plain_arithmetic(design, participants):
    [found] = plan(POPULATIONS, [Rule(RuleKind.FIXED, max_lists=30)], design)
    assert found.participants == (participants,) * 3


@pytest.mark.parametrize("concepts", [123, 997, 10**6])
def test_a_fixed_design_of_any_size_is_one_round(concepts):
    design = Design(concepts, leaning=Leaning.BALANCED)
    [found] = plan(learn(), [Rule(RuleKind.FIXED, max_lists=30)], design)
    assert (found.rounds, found.participants) == ((1, 1, 1), (3 * concepts,) * 3)


def test_the_fixed_rule_can_be_sized_to_match_the_assured_one():
    rules = [Rule(kind, max_lists=300) for kind in (RuleKind.FIXED, RuleKind.ASSURED)]
    fixed, assured = plan(POPULATIONS, rules, Design(100), size_fixed=True)
    assert fixed.at_target == pytest.approx(0.95, abs=0.011)
    assert assured.participants.high < fixed.participants.middle


def test_a_smaller_pilot_gives_a_wider_range():
    rng = np.random.default_rng(0)
    pilot = [Course(each, 15, rng).counts(15) for each in POPULATIONS]
    small, large = (next(plan(learn(pilot[:n]), [Rule()], Design(100))).lists for n in (3, 200))
    assert small.high - small.low > 1.5 * (large.high - large.low)


@pytest.mark.parametrize("leaning", [None, Leaning.BALANCED])
@pytest.mark.parametrize("groups", [1, 3])
def test_a_plan_stays_within_the_budget_and_shows_what_that_loses(leaning, groups):
    design = Design(30, groups, leaning=leaning)
    [free], [bound] = (plan(learn(), [Rule()], design._replace(budget=b)) for b in (None, 20))
    assert (bound.participants, bound.out_of_budget) == ((20, 20, 20), 1)
    assert bound.minutes.high == pytest.approx(240)
    assert bound.lists.high <= 200
    assert bound.at_target < free.at_target / 2


def test_a_plan_by_rounds_foresees_rehearsed_rounds():
    played = []
    for first in range(0, 200, 40):
        roles = [Role(each, Rule()) for each in POPULATIONS[first : first + 40]]
        played.append([each.minutes for each in Rehearsal(roles, seed=first).play_rounds()])
    [found] = plan(POPULATIONS, [Rule()], Design(40, leaning=Leaning.BALANCED))
    assert found.minutes.middle == pytest.approx(np.mean([sum(each) for each in played]), rel=0.1)
    assert found.rounds.middle == pytest.approx(np.mean([len(each) for each in played]), abs=1)


def test_the_saving_is_beside_a_fixed_design_that_does_as_well_and_is_small_for_like_concepts():
    rule, alike = Rule(RuleKind.ASSURED, max_lists=300), [POPULATIONS[0]] * 100
    [varied], [same] = (plan(each, [rule], Design(100)) for each in (POPULATIONS, alike))
    assert varied.saving > 0.2 > 0.05 > same.saving
    equal = Rule(RuleKind.FIXED, max_lists=varied.fixed.lists_each)
    [fixed] = plan(POPULATIONS, [equal], Design(100))
    assert fixed.at_target == pytest.approx(varied.at_target, abs=0.015)
    assert fixed.participants.middle == varied.fixed.participants


@pytest.mark.parametrize(("concepts", "concurrency"), [(20, 10), (50, 1)])
def test_a_plan_counts_the_participants_that_rehearsals_take(concepts, concurrency):
    taken = []
    for first in range(0, 200, concepts):
        roles = [Role(each, Rule()) for each in POPULATIONS[first : first + concepts]]
        for seed in range(first, first + 3):
            taken.append(max(Rehearsal(roles, concurrency=concurrency, seed=seed).play()))
    [found] = plan(POPULATIONS, [Rule()], Design(concepts, concurrency=concurrency))
    assert found.participants.middle == pytest.approx(np.mean(taken), rel=0.12)
