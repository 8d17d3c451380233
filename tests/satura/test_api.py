import subprocess
import sys

import pandas
import pytest

import satura
from tests.satura.analysis.invented import two_groups
from tests.satura.reading.examples import SAMPLES

CLEAN = SAMPLES / "clean.csv"


def test_a_file_is_analysed_beside_an_app_py_without_loading_the_server(tmp_path):
    (tmp_path / "app.py").write_text("raise SystemExit('The folder’s own app.py was imported.')")
    program = f"""
import sys, satura
result = satura.analyse("estimate", {str(CLEAN)!r})
result._repr_html_()
[getattr(satura, name) for name in dir(satura)]
import satura.report.document, satura.suggestions
print(len(result.tables["estimates"].rows))
print(*sorted({{"app", "flask", "celery", "sqlalchemy"}} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().split() == [str(len(satura.read_dataset(CLEAN).samples))]


def test_a_dataset_comes_back_whole_from_its_frame():
    dataset = two_groups()
    first, second, third, *rest = dataset.responses
    odd = [first._replace(text="NA"), second._replace(text="=1+1", code=None)]
    dataset.responses[:] = [*odd, third._replace(code=None, invalid=True), *rest]
    again = satura.read_dataset(dataset.to_pandas())
    assert (again.responses, again.categories) == (dataset.responses, dataset.categories)


def test_a_frame_gives_what_its_file_gives():
    expected = satura.analyse("estimate", CLEAN).to_pandas()
    frame = pandas.read_csv(CLEAN, dtype=str, keep_default_na=False)
    for each in (frame, frame.set_index("participant")):
        pandas.testing.assert_frame_equal(satura.analyse("estimate", each).to_pandas(), expected)


def test_ratings_and_types_may_be_frames():
    dataset = two_groups()
    table = pandas.DataFrame({"concept": dataset.concepts})
    ratings = table.assign(size=[index / 2 for index in table.index])
    as_mapping = {"size": dict(zip(ratings["concept"], ratings["size"], strict=True))}
    found, expected = (
        satura.analyse("correlate", dataset, ratings=each, subsamples=3).to_pandas()
        for each in (ratings, as_mapping)
    )
    pandas.testing.assert_frame_equal(found, expected)
    types = table.assign(category=["even" if index % 2 else "odd" for index in table.index])
    result = satura.analyse("anova", dataset, types=types, subsamples=3, permutations=19)
    assert "even" in result.tables["means"].to_pandas().to_numpy()


def test_a_notebook_shows_figures_and_tables_and_text_stays_text():
    rows = [(person, "<b>dog</b>", text) for person in "ab" for text in ("barks", f"<i>{person}")]
    dataset = satura.read_dataset(
        pandas.DataFrame(rows, columns=["participant", "concept", "code"])
    )
    result = satura.analyse("norms", dataset)
    for shown in (dataset._repr_html_(), result._repr_html_()):
        assert "<td>&lt;b&gt;dog&lt;/b&gt;</td>" in shown
        assert "<i>" not in shown
    assert result._repr_html_().count("<img") == len(result.figures) > 0
    assert len(result.to_pandas()) == 3


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("coverage", {}, "Choose from: estimate, curves"),
        ("estimate", {"target": 80}, "target: 80 is not a number between 0 and 1"),
        ("estimate", {"taget": 0.8}, "no option “taget”"),
        ("curves", {"q": [0, 3]}, "q: “3” is not a whole number from 0 to 2"),
    ],
)
def test_a_mistaken_call_is_explained(name, options, message):
    with pytest.raises(satura.InputError, match=message):
        satura.analyse(name, CLEAN, **options)


def test_suggestions_are_made_from_frames():
    columns = ["concept", "response", "code"]
    coded = pandas.DataFrame(
        [("dog", "it barks", "barks"), ("dog", "furry", "fur")], columns=columns
    )
    uncoded = pandas.DataFrame({"concept": ["Dog"], "response": ["barks a lot"]})
    assert satura.suggest(coded, uncoded).to_pandas()["code_1"].tolist() == ["barks"]


def test_a_report_and_a_figure_are_saved(tmp_path):
    page = satura.write_report(CLEAN, tmp_path / "pets.html", bootstrap=0, subsamples=3)
    assert "<h1>pets</h1>" in page.read_text("utf-8")
    [figure, *_] = satura.analyse("estimate", CLEAN).figures.values()
    figure.save(tmp_path / "coverage.PNG")
    assert (tmp_path / "coverage.PNG").read_bytes().startswith(b"\x89PNG")
