import json
import math
import random
from xml.etree import ElementTree
from zlib import crc32

import numpy as np
import pytest

from satura import ANALYSES, analyse
from satura.analysis.samples import side_by_side
from satura.dataset import Dataset
from satura.errors import InputError
from satura.output.charts import render
from tests.satura.analysis.invented import ABSTRACT, CONCRETE, dataset_of, draw_lists, two_groups

RATINGS = {"concreteness": dict.fromkeys(CONCRETE, 5.0) | dict.fromkeys(ABSTRACT, 2.0)}
QUICK = {"subsamples": 10, "permutations": 39, "replicates": 10, "ratings": RATINGS}
QUICK["earlier"] = {c: {"a": 1, "p1": n / 9, "p2": 0.3} for n, c in enumerate(CONCRETE + ABSTRACT)}
AWKWARD = {
    "one list": [["a", "b"]],
    "only singletons": [["a"], ["b"], ["c"]],
    "no singletons": [["a", "b"]] * 3,
    "no doubletons": [["a", "b"], ["a"], ["a"]],
    "uncoded": [[None, "a"], [None], ["a"]],
}


def records(result, table):
    return list(result.tables[table].records())


def cells(result):
    rows = (row for table in result.tables.values() for row in table.records())
    return [cell for row in rows for column, cell in row.items() if column != "participant"]


@pytest.mark.parametrize("name", ANALYSES)
def test_every_analysis_gives_its_tables_and_draws_its_figures(name):
    result = analyse(name, two_groups(), **QUICK)
    assert tuple(result.tables) == ANALYSES[name].tables
    figures = list(ANALYSES[name].figures(result))
    assert len({figure.name for figure in figures}) == len(figures)
    drawing = ElementTree.fromstring(render(figures[0].chart))
    assert float(drawing.get("height")) > 100


@pytest.mark.parametrize("name", [name for name in ANALYSES if name != "classify"])
def test_the_order_of_rows_and_the_participants_ids_are_irrelevant(name):
    dataset = two_groups()
    shuffled = random.Random(1).sample(dataset.responses, len(dataset.responses))
    shuffled = [r._replace(participant=str(crc32(r.participant.encode()))) for r in shuffled]
    again = analyse(name, Dataset(shuffled, dataset.categories), **QUICK)
    assert cells(again) == pytest.approx(cells(analyse(name, dataset, **QUICK)))


@pytest.mark.parametrize("name", ANALYSES)
def test_degenerate_samples_give_numbers_or_a_reason_but_never_nan(name):
    concepts, types = CONCRETE + ABSTRACT, two_groups().categories
    studies = [{(g, c): lists for g in "xy" for c in concepts} for lists in AWKWARD.values()]
    if name == "split-half":
        studies = [{key: lists * 4 for key, lists in each.items()} for each in studies]
    studies.append(dict(zip(concepts, [*AWKWARD.values()] * 2, strict=True)))
    answered = 0
    for samples in studies:
        try:
            result = analyse(name, dataset_of(samples, types), bootstrap=5, **QUICK)
        except InputError:
            continue
        answered += 1
        assert all(math.isfinite(cell) for cell in cells(result) if isinstance(cell, float))
        last = result
    assert answered >= (2 if name == "split-half" else 3)
    for figure in ANALYSES[name].figures(last):
        assert "NaN" not in json.dumps(figure.chart.to_dict(validate=False))


def test_no_data_is_said_plainly():
    with pytest.raises(InputError, match="no lists"):
        analyse("estimate", Dataset([]))


def test_estimates_carry_the_reason_and_the_uncapped_t_star():
    slow = [[f"own{n}", f"more{n}"] for n in range(10)] + [["own0"]]
    rows = records(analyse("estimate", dataset_of(AWKWARD | {"slow": slow})), "estimates")
    rows = {row["concept"]: row for row in rows}
    assert rows["one list"]["coverage"] is None
    assert "only one list" in rows["one list"]["note"]
    assert (rows["no singletons"]["coverage"], rows["no singletons"]["t_star"]) == (1, 0)
    assert (rows["only singletons"]["coverage"], rows["only singletons"]["t_star"]) == (0, 6)
    assert rows["slow"]["t_star"] == 22 < rows["slow"]["t_star_uncapped"]
    assert "capped" in rows["slow"]["note"]


@pytest.fixture(scope="module")
def one_population():
    """Forty concepts with the same population: half have 15 lists and half have 60."""
    rng = np.random.default_rng(3)
    sizes = {f"c{number}": 15 if number % 2 else 60 for number in range(40)}
    samples = {name: draw_lists(rng, size, steepness=0.8) for name, size in sizes.items()}
    return dataset_of(samples, {name: f"{size} lists" for name, size in sizes.items()})


def ratio_of_few_to_many(dataset, rows, column):
    few, many = (
        np.mean([row[column] for row in rows if dataset.categories[row["concept"]] == size])
        for size in ("15 lists", "60 lists")
    )
    return few / many


@pytest.mark.parametrize(
    ("name", "fair", "raw"),
    [
        ("agreement", ("common", "p_a"), ("agreement", "p_a")),
        ("dominance", ("dominance", "dominance"), ("dominance", "dominance")),
    ],
)
def test_one_population_at_15_and_60_lists_looks_alike_only_at_a_common_t(
    one_population, name, fair, raw
):
    equalised = records(analyse(name, one_population, subsamples=30), fair[0])
    observed = records(analyse(name, one_population, as_observed=True), raw[0])
    assert ratio_of_few_to_many(one_population, equalised, fair[1]) == pytest.approx(1, abs=0.06)
    assert abs(ratio_of_few_to_many(one_population, observed, raw[1]) - 1) > 0.15


def test_the_anova_finds_no_effect_of_the_number_of_lists_and_names_its_t(one_population):
    result = analyse("anova", one_population, subsamples=30)
    assert records(result, "anova")[0]["p"] > 0.05
    assert "T = 15 lists" in result.notes[0]


@pytest.mark.parametrize(("independent", "test"), [(False, "Welch’s t"), (True, "Student’s t")])
def test_pairwise_tests_are_named_since_their_p_can_differ_from_the_anovas(
    one_population, independent, test
):
    result = analyse("anova", one_population, subsamples=2, independent=independent)
    assert test in result.tables["pairwise"].title


def test_richness_is_alike_at_a_common_coverage(one_population):
    rows = records(analyse("richness", one_population, q=(0,), replicates=2), "richness")
    assert ratio_of_few_to_many(one_population, rows, "diversity") == pytest.approx(1, abs=0.12)


def test_real_differences_are_found():
    dataset = two_groups()
    effects = {row["effect"]: row for row in records(analyse("anova", dataset, **QUICK), "anova")}
    assert effects["type"]["p"] < 0.01
    assert records(analyse("compare", dataset, **QUICK), "overall")[0]["p"] == 1 / 40
    assert records(analyse("correlate", dataset, **QUICK), "correlations")[0]["r"] > 0.8


def test_pairs_differ_where_intervals_do_not_overlap():
    rng = np.random.default_rng(0)
    steepness = {"poor": 2, "rich": 0.5, "rich too": 0.5}
    dataset = dataset_of({c: draw_lists(rng, 40, steepness=s) for c, s in steepness.items()})
    assert analyse("richness", dataset).tables["pairs"].rows == [
        ["poor", 0, -1, -1],
        ["rich", 1, 0, 0],
        ["rich too", 1, 0, 0],
    ]


def test_a_cut_off_drops_properties_and_the_default_keeps_singletons():
    dataset = dataset_of({"dog": [["barks", "pet"], ["barks"]], "cat": [["pet"], ["pet", None]]})
    kept = analyse("norms", dataset)
    assert kept.tables["shares"].columns == ["concept", "barks", "pet"]
    assert kept.tables["shares"].rows == [["cat", 0, 1], ["dog", 1, 0.5]]
    assert "left out (1 response)" in kept.notes[-1]
    cut = analyse("norms", dataset, min_frequency=2)
    assert cut.tables["counts"].rows == [["cat", 0, 2], ["dog", 2, 0]]


def test_a_chosen_number_of_lists_leaves_out_and_names_smaller_samples():
    dataset = dataset_of({"big": [["a"], ["a", "b"], ["c"]], "small": [["a"], ["b"]]})
    result = analyse("agreement-matrix", dataset, lists=3)
    assert result.tables["p_a"].columns == ["concept", "big"]
    assert result.notes[0] == "Left out, with fewer than 3 lists: small."
    assert "1 concept with fewer than 3 lists (small) was left out." in result.methods[0]


def test_two_studies_match_by_folded_names_even_with_the_same_title():
    first, second = dataset_of({"Dog": [["Barks"]] * 3}), dataset_of({"dog ": [["barks"]] * 4})
    merged = side_by_side([("pilot", first), ("pilot", second)])
    assert merged.groups == ["pilot 1", "pilot 2"]
    [row] = records(analyse("compare", merged, **QUICK), "test")
    assert (row["between"], row["p"]) == pytest.approx((1, 1))


def test_a_concept_that_the_cut_off_empties_has_no_distances_and_is_named():
    shared, thin = [["a", "b"], ["a", "b"], ["a"]], [["a"], ["a", "b"], ["c"]]
    dataset = dataset_of({"cat": shared, "dog": shared, "fig": thin})
    result = analyse("similarity", dataset, min_frequency=3)
    assert result.tables["jaccard"].columns == ["concept", "cat", "dog"]
    assert "Left out, with no coded property that passes the cut-off: fig." in result.notes
    with pytest.raises(InputError, match="every sample has no coded property that passes"):
        analyse("similarity", dataset, min_frequency=4)
