import csv
import io

import pytest
from click.testing import CliRunner

from app.cli import main
from tests.satura.reading.examples import AWKWARD


def run(path, *options):
    result = CliRunner().invoke(main, ["reliability", str(path), *options])
    return {row["unit"]: row for row in csv.DictReader(io.StringIO(result.stdout))}, result.stderr


def test_two_coders_columns_give_agreement_and_kappa():
    found, _ = run(AWKWARD / "two_coders.csv")
    assert float(found["response"]["agreement"]) == 0.5
    # Chance agreement is (2 × 1 + 1 × 2) / 16.
    assert float(found["response"]["kappa"]) == pytest.approx((0.5 - 0.25) / 0.75)


def test_a_phrase_counts_once_and_rows_that_one_coder_skipped_not_at_all(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "response,Ana,Ben\nbarks,loud,Loud\nBarks.,loud,loud\nbig dog,a;b,b;a\nfur,x,y\nodd,x,NA"
    )
    assert "--column code=FIRST,SECOND" in run(path)[1]
    assert "--missing NA" in run(path, "--column", "code=Ana,Ben")[1]
    found, notes = run(path, "--column", "code=Ana,Ben", "--missing", "NA")
    assert [(row["units"], row["agreement"][:4]) for row in found.values()] == [
        ("4", "0.75"),
        ("3", "0.66"),
    ]
    assert "Left out 1 row" in notes
