from xml.etree import ElementTree

import numpy as np
import pytest

from satura import ANALYSES, analyse
from satura.output.charts import LONGEST_LABEL, render
from tests.satura.analysis.invented import dataset_of, draw_lists

STEM = "a rather long description of the thing that differs at its very"
CONCEPTS = [f"{STEM} end {number}" for number in ("one", "two", "six", "ten")]


def texts(figure):
    drawing = ElementTree.fromstring(render(figure.chart))
    return {" ".join(each.itertext()) for each in drawing.iterfind(".//{*}text")}


@pytest.mark.parametrize("name", ["estimate", "curves", "norms", "similarity", "anova"])
def test_figures_show_long_names_whole(name):
    rng = np.random.default_rng(0)
    samples = {c: [[f"{STEM} {p}" for p in ps] for ps in draw_lists(rng, 5)] for c in CONCEPTS}
    types = dict(zip(CONCEPTS, CONCEPTS[:2] * 2, strict=True))
    result = analyse(name, dataset_of(samples, types), q=(0,), subsamples=2)
    for figure in ANALYSES[name].figures(result):
        shown = texts(figure)
        assert set(CONCEPTS[:2]) <= shown, figure.name
        assert [text for text in shown if "…" in text] == []


def test_names_too_long_to_print_are_shortened_and_stay_different():
    names = [f"{'start ' * 100}{middle}{' end' * 100}" for middle in "abc"]
    result = analyse("estimate", dataset_of({name: [["a"], ["a", "b"]] for name in names}))
    labels = [text for text in texts(next(ANALYSES["estimate"].figures(result))) if "…" in text]
    assert len(labels) == 3
    assert max(map(len, labels)) <= LONGEST_LABEL


def test_a_curve_passes_through_its_own_t_whichever_sizes_were_asked_for():
    dataset = dataset_of({"dog": draw_lists(np.random.default_rng(0), 8)})
    result = analyse("curves", dataset, sizes=(2, 4, 16), q=(0,))
    assert [row["lists"] for row in result.tables["curves"].records()] == [2, 4, 16]
    [points] = next(ANALYSES["curves"].figures(result)).chart.to_dict()["datasets"].values()
    assert {point["lists"]: point["method"] for point in points}[8] == "observed"
