import numpy as np
import pytest

from coding import descent
from coding.ranker import NEW, forward, ruling_out


def chances(weights, rows):
    return forward(weights, rows, rows.max(axis=1), 0).probabilities


def test_the_gradient_matches_finite_differences():
    chance = np.random.default_rng(0)
    start = descent._random_weights(4, chance)
    weights = type(start)(*(values.astype(float) for values in start))
    present, outcomes = np.array([[1, 1, 0], [1, 1, 1], [1, 0, 0]], bool), np.array([1, -2, -1])
    rows = chance.random((3, 3, 4)) * present[:, :, None]
    sample = descent._Sample(rows, rows.max(axis=1), ruling_out(present), outcomes)

    def loss():
        return -np.log(forward(weights, *sample[:3]).probabilities[range(3), outcomes]).mean()

    for values, slope in zip(weights, descent._gradient(weights, sample), strict=True):
        nudge, before = 1e-7 * chance.normal(size=values.shape), loss()
        values += nudge
        assert loss() - before == pytest.approx((slope * nudge).sum(), rel=1e-3)


def test_merged_networks_score_raw_features_as_their_mean_scores_scaled_ones():
    chance = np.random.default_rng(0)
    networks = [descent._random_weights(4, chance) for _ in range(3)]
    scale, rows = descent._Scale(chance.random(4), chance.random(4) + 0.1), chance.random((2, 3, 4))
    scaled = (rows - scale.mean) / scale.spread
    odds = np.exp(np.mean([np.log(chances(n, scaled)) for n in networks], 0))
    merged = descent._for_unscaled(descent._averaged(networks), scale)
    expected = odds / odds.sum(axis=1, keepdims=True)
    assert chances(merged, rows) == pytest.approx(expected, abs=1e-5)


def test_a_fresh_fit_finds_the_rule_behind_its_cases():
    chance, names = np.random.default_rng(0), ("telling", "noise")

    def cases(count):
        rows = (chance.random((count, 20, 2)) ** 9 * [0.1, 5]).astype(np.float32)
        outcomes = np.where(rows[:, :, 0].max(axis=1) > 0.06, rows[:, :, 0].argmax(axis=1), NEW)
        return descent.TrainingCases(
            names, rows, np.ones((count, 20), bool), outcomes, np.ones(count)
        )

    ranker, unseen = descent.fit([cases(1000)], 0, lambda share: None), cases(300)
    assert np.mean(ranker.probabilities(*unseen[:3]).argmax(axis=1) == unseen.outcomes % 22) > 0.85
