import csv
import io
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from app.cli import main
from coding.normalise import fold
from tests.satura.analysis.invented import as_csv, two_groups


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def table(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.csv"
    path.write_text(as_csv(two_groups()))
    return path


@pytest.mark.parametrize(
    ("expected", "command", "keys"),
    [
        ("cpn27_estimates", "estimate cpn27_coded --target 0.78", "concept"),
        ("cpn120_estimates", "estimate cpn120_responses --target 0.78", "concept"),
        ("cpn27_curves", "curves cpn27_coded --lists 1,5,10,15,20,30,40", "concept lists method q"),
        ("cpn27_agreement", "agreement cpn27_coded", "concept"),
        (
            "kremer_baroni_agreement",
            "agreement kremer_baroni_responses --permutations 19 --subsamples 2",
            "concept reference comparison",
        ),
    ],
)
def test_results_match_the_reference_files(shared, expected, command, keys):
    name, data, *options = command.split()
    with (shared / "expected" / f"{expected}.csv").open(encoding="utf-8") as file:
        wanted = list(csv.DictReader(file))
    found = table(name, shared / "data" / f"{data}.csv", *options)
    found = {tuple(fold(row[key]) for key in keys.split()): row for row in found}
    assert len(found) == len(wanted)
    for row in wanted:
        ours = found[tuple(fold(row.pop(key)) for key in keys.split())]
        numbers = {column: float(value) for column, value in row.items()}
        assert {column: float(ours[column]) for column in row} == pytest.approx(numbers, abs=1e-6)


def test_curves_run_to_twice_the_lists_with_intervals(study):
    rows = table("curves", study, "--q", "0", "--bootstrap", "20", "--only", "APPLE")
    blind = [row for row in rows if row["group"] == "blind"]
    assert [int(row["lists"]) for row in blind] == list(range(1, 25))
    assert [row["method"] for row in blind[10:13]] == ["rarefaction", "observed", "extrapolation"]
    for name in ("diversity", "coverage"):
        low, value, high = (float(blind[5][name + end]) for end in ("_low", "", "_high"))
        assert low < value < high


def test_the_seed_decides_whatever_is_random(study):
    first, same, other = (table("estimate", study, "--bootstrap=9", "--seed", s) for s in (1, 1, 2))
    assert first == same != other


def test_agreement_between_groups_comes_with_the_test_and_the_simulator_agrees(study):
    result = run("agreement", study, "--only=apple", "--simulate", "--repetitions=10")
    assert "permutations of whole participants" in result.stderr
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert len(rows) == 4
    for row in rows:
        assert float(row["p_a_simulated"]) == pytest.approx(float(row["p_a"]), abs=0.01)


def test_types_ratings_and_a_second_study_come_from_files(study, tmp_path):
    (types := tmp_path / "types.csv").write_text("Apple,x\nbus,x\nhope,y\njoy,y\n")
    means = table("anova", study, "--types", types, "--permutations=19", "--table=means")
    assert {(row["type"], row["n"]) for row in means} == {("x", "2"), ("y", "2")}
    (ratings := tmp_path / "ratings.csv").write_text("concept;vision\nAPPLE;4,5\nbus;4\njoy;1\n")
    assert [row["n"] for row in table("correlate", study, "--ratings", ratings)] == ["3", "3"]
    groups = {row["group"] for row in table("estimate", study, "--versus", study)}
    assert groups == {f"study {n}: {group}" for n in (1, 2) for group in ("blind", "sighted")}


@pytest.mark.parametrize(("command", "option"), [("anova", "--types"), ("correlate", "--ratings")])
def test_a_fault_in_a_second_file_names_that_file(study, tmp_path, command, option):
    (second := tmp_path / "second.csv").write_text("concept\nzebra\n")
    assert "Error: second.csv: " in run(command, study, option, second).stderr


def test_figures_and_tables_are_saved(study, tmp_path):
    printed = table("dominance", study, "--out", tmp_path, "--figure", tmp_path / "main.PDF")
    assert (tmp_path / "main.PDF").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "dominance-dominance.png").read_bytes().startswith(b"\x89PNG")
    saved = (tmp_path / "dominance-fits.csv").read_text("utf-8-sig")
    assert list(csv.DictReader(io.StringIO(saved))) == printed


def test_the_report_stands_alone_and_keeps_names_as_text(tmp_path):
    path, out = tmp_path / "study.csv", tmp_path / "report.html"
    lists = "1,{0},a\n1,{0},b\n2,{0},a\n3,{0},c\n"
    path.write_text("participant,concept,code\n" + lists.format("<i>dog") + lists.format("cat"))
    assert run("report", path, "--out", out).exit_code == 0
    page = out.read_text("utf-8")
    assert "3 participants produced 6 lists for 2 concepts" in page
    assert "&lt;i&gt;dog" in page
    assert "<i>" not in page
    assert set(re.findall(r'(?:src|href)="(#|data:|.)', page)) == {"#", "data:"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("estimate --target 75", "between 0 and 1"),
        ("estimate --target nan", "between 0 and 1"),
        ("estimate --only unicorn", "no lists for “unicorn”"),
        ("estimate --figure figure.gif", ".svg, .png or .pdf"),
        ("curves --lists 5,x", "“x” is not a whole number"),
        ("curves --q 3", "from 0 to 2"),
        ("curves --bootstrap 1", "from 2 to 10,000"),
        ("agreement --simulate --max-iterations 10", "moving average"),
        ("agreement-matrix --lists 500", "fewer than 500 lists"),
        ("richness --as-observed --coverage 0.5", "Choose either"),
        ("classify --positive verb", "The types are: abstract, concrete"),
    ],
)
def test_bad_input_names_its_cause(study, arguments, cause):
    result = run(*arguments.split(), study)
    assert isinstance(result.exception, SystemExit)
    assert cause in result.stderr


def test_estimate_and_help_load_nothing_heavy(study):
    script = (
        "import sys; from app.cli import main\n"
        "for arguments in (['--help'], ['estimate', sys.argv[1]]):\n"
        "    main(arguments, standalone_mode=False)\n"
        "heavy = {'numpy', 'scipy', 'altair', 'flask', 'sqlalchemy', 'celery', 'jinja2', 'rich'}\n"
        "assert not heavy & set(sys.modules), heavy & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, study], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
