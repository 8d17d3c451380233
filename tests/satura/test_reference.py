"""The estimators against results that R worked out for a small invented study."""

from pathlib import Path

import pandas
import pytest

import satura

REFERENCE = Path(__file__).with_name("reference")


@pytest.mark.parametrize(
    ("name", "table", "options", "keys", "tolerance"),
    [
        # iNEXT rounds richness to three decimals.
        ("estimate", "estimates", {"target": 0.9}, ["concept"], 5e-4),
        ("curves", "curves", {"sizes": [1, 5, 12, 24]}, ["concept", "lists", "q"], 1e-6),
        ("agreement", "agreement", {}, ["concept"], 1e-9),
    ],
)
def test_results_match_those_of_r(name, table, options, keys, tolerance):
    expected = pandas.read_csv(REFERENCE / f"{table}.csv", index_col=keys).sort_index()
    result = satura.analyse(name, REFERENCE / "responses.csv", **options)
    found = result.to_pandas().set_index(keys).sort_index()[expected.columns]
    pandas.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=0, atol=tolerance)
