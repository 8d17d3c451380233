from itertools import combinations

import numpy as np
import pytest
from hypothesis import given

from estimators.bootstrap import curve_bands, diversity_at_coverage, richness_after_interval
from estimators.counts import count, tally
from estimators.coverage import coverage
from estimators.curves import curves, presence_at_coverage
from estimators.richness import richness_after
from tests.estimators.strategies import samples


@given(samples)
def test_rarefied_richness_is_the_mean_over_all_subsets(lists):
    sizes = range(1, len(lists) + 1)
    exact = [np.mean([len(tally(some)[0]) for some in combinations(lists, t)]) for t in sizes]
    assert curves(*tally(lists), sizes).diversity[0] == pytest.approx(exact)


@given(samples)
def test_curves_rise_within_bounds_and_pass_through_the_sample(lists):
    frequencies, T = tally(lists)
    found, counts = curves(frequencies, T), count(frequencies, T)
    assert 0 <= found.coverage[0] <= found.coverage[-1] <= 1
    for values in (found.coverage, *found.diversity.values()):
        assert np.diff(values).min() > -1e-9
    shares = np.array(frequencies) / counts.U
    observed = [counts.S_obs, np.exp(-shares @ np.log(shares)), 1 / (shares @ shares)]
    assert [found.diversity[q][T - 1] for q in (0, 1, 2)] == pytest.approx(observed)
    assert found.coverage[-1] == pytest.approx(coverage(counts, T))
    assert found.diversity[0][-1] == pytest.approx(richness_after(counts, T))


@given(samples)
def test_intervals_hold_their_estimates(lists):
    bands = curve_bands(*tally(lists), replicates=10)
    for band in (bands.coverage, *bands.diversity.values()):
        assert ((band.low <= band.value) & (band.value <= band.high)).all()
    assert bands.coverage.high.max() <= 1


def test_bootstrap_errors_match_the_spread_between_real_samples():
    rng, chances = np.random.default_rng(0), 0.7 / np.arange(1, 201)
    studies = [curve_bands(rng.binomial(30, chances), 30, [15, 30], [0], 50) for _ in range(100)]
    for bands in ([s.coverage for s in studies], [s.diversity[0] for s in studies]):
        spread = np.std([band.value for band in bands], axis=0)
        assert np.mean([band.se for band in bands], axis=0) == pytest.approx(spread, rel=0.25)


def test_presence_at_a_coverage_sums_to_the_richness_there():
    frequencies = [9, 6, 4, 2, 2, 1, 1, 1]
    lists, bands = diversity_at_coverage(frequencies, 10, 0.75)
    around = curves(frequencies, 10, [int(lists), int(lists) + 1]).coverage
    assert around[0] < 0.75 < around[1]
    assert presence_at_coverage(frequencies, 10, 0.75).sum() == pytest.approx(bands[0].value)


def test_a_coverage_beyond_twice_the_lists_is_refused():
    with pytest.raises(ValueError, match="within 2T"):
        diversity_at_coverage([2, 1, 1, 1, 1], 3, 0.99)


@given(samples)
def test_the_interval_for_later_richness_never_reaches_below_the_properties_seen(lists):
    frequencies, T = tally(lists)
    assert richness_after_interval(frequencies, T, 0, 10) == (len(frequencies),) * 2
    low, high = richness_after_interval(frequencies, T, 1, 10)
    assert len(frequencies) <= low <= richness_after(count(frequencies, T), 1) + 1e-9 <= high + 2e-9


def test_intervals_hold_the_truth_95_times_in_100():
    rng, chances, held = np.random.default_rng(0), 0.7 / np.arange(1, 151), []
    missed = (1 - chances) ** np.array([[15], [30]])
    truths = 1 - missed @ chances / chances.sum(), (1 - missed).sum(axis=1)
    for seed in range(400):
        _, covered, diversity = curve_bands(rng.binomial(15, chances), 15, [15, 30], [0], 60, seed)
        bands = zip((covered, diversity[0]), truths, strict=True)
        held.append([(band.low <= truth) & (truth <= band.high) for band, truth in bands])
    assert 0.93 <= np.mean(held) <= 0.975
