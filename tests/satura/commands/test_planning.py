import csv
import io
from pathlib import Path

import pytest
from click.testing import CliRunner

import satura
from app.cli import main

PILOT = Path(__file__).parents[1] / "reading" / "samples" / "clean.csv"
PROBABILITIES = "concept,probability\n" + "".join(
    f"{concept},{top / rank}\n"
    for concept, top in (("dog", 0.9), ("007", 0.5))
    for rank in range(1, 200)
)


def run(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


def table(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture
def write(tmp_path):
    def written(text, encoding="utf-8"):
        (tmp_path / "file.csv").write_text(text, encoding)
        return tmp_path / "file.csv"

    return written


def test_simulate_gives_a_row_for_each_run_and_concept(write):
    rows = table("simulate", write(PROBABILITIES), "--rule", "estimate", "--runs", 2)
    assert list(rows[0]) == ["run", "concept", "lists", "state", "coverage", "true_coverage"]
    assert [row["run"] + row["concept"] for row in rows] == ["1dog", "1007", "2dog", "2007"]
    assert all(row["state"] == "complete" and float(row["coverage"]) >= 0.75 for row in rows)


def test_the_fixed_rule_takes_the_maximum_even_below_the_default_minimum(write):
    rows = table("simulate", write(PROBABILITIES), "--rule", "fixed", "--max-lists", 8)
    assert {row["lists"] for row in rows} == {"8"}


def test_probabilities_saved_by_a_spanish_excel_give_the_same_table(write):
    clean = table("simulate", write(PROBABILITIES))
    saved = PROBABILITIES.replace(",", ";").replace(".", ",").replace("dog;0,3", " DOG;0,3")
    assert table("simulate", write(saved, "utf-8-sig")) == clean
    assert table("simulate", write(PROBABILITIES), "--seed", 1) != clean


def test_groups_keep_their_own_populations(write):
    rows = table("simulate", write("group,concept,p\na,dog,1\nb,dog,1\nb,dog,1\n"), "--runs", 1)
    assert [(row["group"], row["concept"]) for row in rows] == [("a", "dog"), ("b", "dog")]


def test_a_pilot_is_simulated_with_properties_that_it_never_saw(write):
    lines = [
        f"{n},dog,{code}\n" for n in range(6) for code in ("barks", f"own {n}", f"two {n // 2}")
    ]
    file = write("participant,concept,code\n" + "".join(lines) + "1,cat,purrs\n")
    result = run("simulate", file, "--rule", "fixed", "--max-lists", 40)
    assert "Left out 1 sample" in result.stderr
    assert all(
        float(row["true_coverage"]) < 1 for row in csv.DictReader(io.StringIO(result.stdout))
    )


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("concept,probability\ndog,1.5\n", [], "Row 2: a probability lies from 0 to 1"),
        ("concept,probability\ndog,often\n", [], "“often” is not a number"),
        ("concept,probability\ndog,0\n", [], "“dog”"),
        ("concept,probability\ndog,0.5\n,0.5\n", [], "Row 3: it names no concept"),
        ("concept,probability\n", [], "no probabilities"),
        ("participant,concept,code\n1,dog,barks\n", [], "at least two lists"),
        (PROBABILITIES, ["--min-lists", 50, "--max-lists", 20], "cannot be above"),
        (PROBABILITIES, ["--target", "nan"], "--target"),
        (PROBABILITIES, ["--runs", 10**7], "at most"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_input_is_refused_with_its_cause(write, text, options, cause):
    result = run("simulate", write(text), *options)
    assert result.exit_code != 0
    assert cause in result.stderr


def test_a_plan_prices_each_rule_and_target():
    rows = table("plan", "--concepts", 60, "--target", 0.7, "--target", 0.8, "--fee", 4)
    people = {(row["rule"], row["target"]): int(row["participants"]) for row in rows}
    assert len(people) == 8
    assert people["estimate", "0.7"] < people["assured", "0.7"] < people["assured", "0.8"]
    for row in rows:
        assert float(row["cost_high"]) == 4 * int(row["participants_high"])
        assert 0 < float(row["coder_hours_low"]) <= float(row["coder_hours"])


def test_a_plan_from_a_pilot_is_drawn(tmp_path):
    figure = tmp_path / "plan.svg"
    assert len(table("plan", PILOT, "--target", 0.75, "--figure", figure)) == 4
    assert "Coder-hours" in figure.read_text("utf-8")


def test_a_plan_needs_a_pilot_or_a_size():
    assert "--concepts" in run("plan").stderr


def test_the_assured_rule_takes_half_the_lists_of_a_fixed_design(shared):
    options = "--rule", "assured", "--min-lists", 10, "--max-lists", 300
    rows = table("simulate", shared / "data" / "populations.csv", *options)
    assert sum(int(row["lists"]) for row in rows) <= 46 * len(rows)
    assert sum(float(row["true_coverage"]) >= 0.75 for row in rows) >= 0.94 * len(rows)


def test_rehearse_gives_a_row_for_each_round_and_python_gives_the_same(write):
    file = write(PROBABILITIES)
    rows = table("rehearse", file, "--runs", 2, "--rule", "assured", "--seed", 3)
    figures = ["participants", "concepts_each", "lists", "total_minutes_low", "total_minutes_high"]
    assert list(rows[0]) == ["run", "round", *figures]
    rows = [{name: int(value) for name, value in row.items()} for row in rows]
    assert [row["run"] for row in rows if row["round"] == 1] == [1, 2]
    assert all(0 < row["lists"] <= row["participants"] * row["concepts_each"] for row in rows)
    assert list(satura.rehearse(file, runs=2, rule="assured", seed=3).records()) == rows


def test_a_fixed_design_is_rehearsed_in_one_round_whose_cost_is_certain(write):
    options = "--rule", "fixed", "--max-lists", 30, "--concepts", 20, "--runs", 1
    result = run("rehearse", write(PROBABILITIES), *options)
    assert result.stdout.splitlines()[1:] == ["1,1,60,10,600,720,720"]
    assert "only 2 concepts" in result.stderr


def test_a_pilots_groups_are_rehearsed_side_by_side(write):
    lines = "".join(f"{group}{n},{group},dog,barks\n" for group in "ab" for n in range(3))
    rows = table("rehearse", write("participant,group,concept,code\n" + lines), "--runs", 1)
    assert [(row["round"], row["group"]) for row in rows] == [("1", "a"), ("1", "b")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"concepts": 0}, "concepts is a whole number"),
        ({"concepts": 10**6}, "at most"),
        ({"runs": 10**6}, "at most"),
        ({"rule": "best"}, "no rule"),
        ({"target": 75}, "between 0 and 1"),
        ({"leaning": "quick"}, "no leaning"),
        ({"max_lists": 1}, "from 2 to"),
        ({"rounds": 3}, "no option"),
    ],
)
def test_a_rehearsal_from_python_names_a_bad_option(write, options, cause):
    with pytest.raises(satura.InputError, match=cause):
        satura.rehearse(write(PROBABILITIES), **options)


def test_a_plan_by_rounds_counts_them_and_keeps_a_budget():
    options = "--concepts", 30, "--target", 0.75, "--by-rounds", "--budget", 90
    rows = {row["rule"]: row for row in table("plan", *options)}
    assert [rows[rule]["rounds"] for rule in ("fixed", "two-stage")] == ["1", "2"]
    assert max(int(row["participants_high"]) for row in rows.values()) == 90
