import numpy as np
import pytest

from estimators.counts import Counts
from estimators.coverage import t_star
from estimators.model.future_counts import simulate_counts
from estimators.model.learning import learn
from estimators.model.posterior import sample_posterior
from estimators.ranges import Range
from estimators.simulation import Course
from estimators.stopping import Rule, RuleKind, judged_coverage

RANKS = np.arange(1, 601)
READINGS = [Counts(15, 40, 105, 20, 8), Counts(15, 70, 90, 55, 12), Counts(15, 9, 60, 0, 0)]


@pytest.mark.parametrize("truth", [np.full(150, 0.04), 0.5 / RANKS**0.85, 0.2 * 0.97**RANKS])
def test_the_model_learns_how_coverage_goes_on_beyond_the_samples_size(truth):
    rng = np.random.default_rng(0)
    courses = [Course(truth, 45, rng) for _ in range(100)]
    readings = [course.counts(15) for course in courses]
    future = simulate_counts(learn(readings), readings, 45, rng)
    ends = [course.stopped(45, "complete") for course in courses]
    foreseen = future.judged_coverage([Rule()] * 100)[-1].mean()
    assert foreseen == pytest.approx(np.mean([end.coverage for end in ends]), abs=0.03)
    truly = 1 - future.true_uncovered(rng)[-1].mean()
    assert truly == pytest.approx(np.mean([end.true_coverage for end in ends]), abs=0.03)


@pytest.mark.parametrize("kind", [RuleKind.ESTIMATE, RuleKind.ASSURED])
def test_simulated_counts_are_judged_as_real_ones_are(kind):
    rule = Rule(kind)
    future = simulate_counts(learn(), READINGS, 20, np.random.default_rng(0))
    expected = [judged_coverage(rule, each) for each in READINGS]
    assert future.judged_coverage([rule] * 3)[0, :, 0] == pytest.approx(expected, abs=1e-5)
    assert future.t_star([rule] * 3)[:, 0].tolist() == [t_star(c, rule.target) for c in READINGS]


def test_posterior_draws_have_the_mean_and_spread_that_a_sharp_likelihood_gives():
    def log_likelihood(values):
        return -(((values - [3, -1]) / [0.05, 0.1]) ** 2).sum(axis=1) / 2

    draws = sample_posterior(
        np.zeros(2), np.ones(2), log_likelihood, 1000, np.random.default_rng(0)
    )
    assert draws.mean(axis=0) == pytest.approx([3, -1], abs=0.025)
    assert draws.std(axis=0) == pytest.approx([0.05, 0.1], rel=0.15)


@pytest.mark.parametrize(
    "draws", [np.arange(1000), np.arange(1000).clip(400), np.arange(1000).clip(max=600)]
)
def test_a_range_holds_four_draws_in_five_even_where_many_are_at_one_end(draws):
    low, _, high = Range.of(draws)
    assert np.mean((low <= draws) & (draws <= high)) == pytest.approx(0.8, abs=0.003)
