import numpy as np
import pytest

from coding import descent
from coding.features import CandidateFeatures
from coding.ranker import NEW, forward


def test_the_gradient_matches_finite_differences():
    chance = np.random.default_rng(0)
    start = descent._random_weights(4, chance)
    weights = type(start)(*(values.astype(float) for values in start))
    present, outcomes = np.array([[1, 1, 0], [1, 1, 1], [1, 0, 0]], bool), np.array([1, -2, -1])
    rows = chance.random((3, 3, 4)) * present[:, :, None]

    def loss():
        return -np.log(forward(weights, rows, present).probabilities[range(3), outcomes]).mean()

    for values, slope in zip(
        weights, descent._gradient(weights, rows, present, outcomes), strict=True
    ):
        nudge, before = 1e-7 * chance.normal(size=values.shape), loss()
        values += nudge
        assert loss() - before == pytest.approx((slope * nudge).sum(), rel=1e-3)


def test_merged_networks_score_raw_features_as_their_mean_scores_scaled_ones():
    chance = np.random.default_rng(0)
    networks = [descent._random_weights(4, chance) for _ in range(3)]
    scale, rows = descent._Scale(chance.random(4), chance.random(4) + 0.1), chance.random((2, 3, 4))
    scaled = (rows - scale.mean) / scale.spread
    odds = np.exp(np.mean([np.log(forward(n, scaled, True).probabilities) for n in networks], 0))
    merged = descent._for_unscaled(descent._averaged(networks), scale)
    expected = odds / odds.sum(axis=1, keepdims=True)
    assert forward(merged, rows, True).probabilities == pytest.approx(expected, abs=1e-5)


def test_a_fresh_fit_finds_the_rule_behind_its_cases():
    chance, names = np.random.default_rng(0), ("telling", "noise")

    def case():
        rows = chance.random((3, 2)) * [0.1, 5]
        outcome = rows[:, 0].argmax() if rows[:, 0].max() > 0.06 else NEW
        return descent.TrainingCase(CandidateFeatures(None, None, names, rows), outcome, 1)

    ranker = descent.fit([case() for _ in range(1000)], 1, 0, lambda share: None)
    right = [
        ranker.probabilities(names, evidence.rows).argmax() == outcome % 5
        for evidence, outcome, _ in (case() for _ in range(200))
    ]
    assert np.mean(right) > 0.85
