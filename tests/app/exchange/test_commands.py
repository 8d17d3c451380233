import csv
import io
from pathlib import Path

import pytest
from click.testing import CliRunner

from app.cli import main
from tests.satura.reading.examples import SAMPLES

REAL = ["climate_responses", "cpn27_coded", "cpn27_responses", "cpn120_responses"]
FIGURES = ("concept", "group", "T", "S_obs", "U", "Q1", "Q2", "S_hat", "coverage", "t_star")


@pytest.fixture
def satura(database, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("data", "database_url", "broker_url", "queue"):
        monkeypatch.setenv(f"SATURA_{name.upper()}", str(getattr(database, name) or ""))
    return lambda *arguments: CliRunner().invoke(
        main, list(map(str, arguments)), catch_exceptions=False
    )


def figures(result):
    assert result.exit_code == 0, result.stderr
    found = csv.DictReader(io.StringIO(result.stdout))
    return sorted(tuple(row.get(name) for name in FIGURES) for row in found if row["T"] != "0")


@pytest.mark.parametrize("name", [*REAL, "kremer_baroni_responses"])
def test_a_real_study_imports_exports_and_imports_again_to_the_same_estimates(satura, shared, name):
    expected = figures(satura("estimate", path := shared / "data" / f"{name}.csv"))
    satura("import", path, "--new-study", "first")
    satura("export", "responses", "--out", "out.csv")
    satura("import", "out.csv", "--new-study", "second")
    for study in ("first", "second"):
        assert figures(satura("export", "estimates", "--study", study)) == expected


def test_a_study_leaves_and_returns_as_an_archive_and_a_workbook(satura):
    expected = figures(satura("estimate", SAMPLES / "clean.csv"))
    satura("import", SAMPLES / "clean.csv", "--new-study", "Pilot")
    Path("codes.txt").write_text("dulce\nsalado")
    assert "Added 1 new code" in satura("prime", "codes.txt").stderr
    satura("export", "workbook")
    assert figures(satura("estimate", "study.xlsx")) == expected
    assert "exists" in satura("export", "workbook").stderr
    satura("archive")
    number = satura("unarchive", "study-archive.zip").stderr.split("as study ")[1].split(",")[0]
    assert "Several studies match" in satura("export", "estimates", "--study", "pilot").stderr
    assert figures(satura("export", "estimates", "--study", number)) == expected


def test_a_failed_import_leaves_no_new_study(satura, tmp_path):
    (tmp_path / "long.csv").write_text(f"id,concept,code\n1,{'x' * 300},a")
    assert "longer than" in satura("import", "long.csv", "--new-study", "Pilot").stderr
    assert "no study yet" in satura("export", "responses").stderr


def test_codes_made_elsewhere_are_imported_with_their_maker(satura):
    Path("raw.csv").write_text("id,concept,response\n1,dog,barks\n1,dog,yaps")
    Path("codes.csv").write_text("phrase,code\nbarks,loud\nyaps,loud")
    satura("import", "raw.csv", "--new-study", "first", "--uncoded")
    assert "--person or --model" in satura("import-codes", "codes.csv").stderr
    assert "Coded 2 phrases" in satura("import-codes", "codes.csv", "--model", "Tiny").stderr
    assert satura("export", "responses").stdout.count("loud,coded,,model-labelled") == 2
    assert "Nothing changed" in satura("import-codes", "codes.csv", "--model", "Tiny").stderr
