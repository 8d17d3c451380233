import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators.counts import count
from estimators.coverage import coverage
from estimators.populations import as_population, estimated_population, typical_populations


def expected_coverage(population, lists):
    return 1 - population @ (1 - population) ** lists / population.sum()


def test_abstract_concepts_are_covered_more_slowly_than_concrete_ones():
    concrete, abstract = (
        np.mean([expected_coverage(each, 30) for each in typical_populations(kind, 100)])
        for kind in ("concrete", "abstract")
    )
    assert 0.63 < abstract < 0.74 < 0.78 < concrete < 0.86


def test_the_unseen_properties_of_a_pilot_hold_its_uncovered_share():
    frequencies = [1] * 34 + [2] * 14 + [4] * 10 + [12] * 4
    population = estimated_population(frequencies, 33)
    assert population.sum() == pytest.approx(sum(frequencies) / 33)
    seen = population[: len(frequencies)].sum() / population.sum()
    assert seen == pytest.approx(coverage(count(frequencies, 33)))


@given(st.integers(2, 30), st.data())
def test_any_sample_of_two_lists_gives_a_population(lists, data):
    frequencies = data.draw(st.lists(st.integers(1, lists), min_size=1, max_size=50))
    assert as_population(estimated_population(frequencies, lists)).size >= len(frequencies)


@pytest.mark.parametrize("bad", [[], [0, 0], [1.2], [-0.1, 0.5], [float("nan")], [1] * 300])
def test_what_is_no_population_is_refused(bad):
    with pytest.raises(ValueError, match="probabilit"):
        as_population(bad)
