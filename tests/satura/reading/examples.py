"""The sample study, and small files made on the spot."""

import csv
import io
from pathlib import Path

from xlsxwriter import Workbook

from estimators.counts import count, tally

SAMPLES = Path(__file__).parent / "samples"
AWKWARD = Path(__file__).parent / "awkward"
SAMPLE_FILES = sorted(path.name for path in SAMPLES.glob("[a-z]*"))
CLEAN = (SAMPLES / "clean.csv").read_text(encoding="utf-8")
# T, S_obs, U, Q1, Q2
COUNTS = {"piña": (5, 8, 15, 4, 3), "corazón": (5, 7, 13, 4, 1)}


def expected_counts(name):
    return {"piña": COUNTS["piña"]} if name.startswith("anthropac") else COUNTS


def counts_of(dataset):
    return {key.concept: count(*tally(lists.values())) for key, lists in dataset.samples.items()}


def workbook(origin=(0, 0), **sheets):
    file = io.BytesIO()
    with Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows, origin[0]):
                sheet.write_row(line, origin[1], row)
    return file.getvalue()


def awkward_counts():
    """For each awkward file that needs no choice, its concepts' T, S_obs and U."""
    counts = {}
    for row in csv.DictReader((AWKWARD / "expected.csv").read_text(encoding="utf-8").splitlines()):
        found = tuple(int(row[name]) for name in ("T", "S_obs", "U"))
        counts.setdefault(row["file"], {})[row["concept"]] = found
    return counts


# The other awkward files: the choices to make, and each concept's T and frequencies.
CHOICES = [
    ("padded_with_NA.csv", ["Read"], {"fasting": (2, {"health": 1, "marriage": 1})}),
    ("padded_with_fillers.csv", ["Read"], {"dog": (3, {"cat": 2, "bark": 1, "bone": 1})}),
    ("wide_with_NA.csv", ["Read"], {"swan": (3, {"white": 2, "graceful": 1, "loud": 1})}),
    (
        "repeated_lists.csv",
        ["Keep each person’s first"],
        {"animals": (2, {"dog": 2, "cat": 1, "pig": 1})},
    ),
    (
        "repeated_lists.csv",
        ["Count every"],
        {"animals": (3, {"dog": 3, "cat": 1, "pig": 1, "cow": 1})},
    ),
    (
        "run_together.csv",
        ["Split at two spaces and commas"],
        {"zebra": (5, {"has stripes": 5, "four legs": 3, "lives in Africa": 2, "eats grass": 1})},
    ),
    (
        "no_participant.csv",
        ["Each row", "Split at commas"],
        {"zebra": (3, {"stripes": 3, "mane": 2, "four legs": 1, "hooves": 1})},
    ),
    (
        "column_per_person.csv",
        ["Each column"],
        {"column_per_person": (3, {"threshold": 3, "knife": 2, "whistle": 1, "milk": 1})},
    ),
    (
        "column_per_domain.csv",
        ["“BGD”, “LGD” are concepts"],
        {
            "BGD": (2, {"Virtue": 1, "Morality": 2, "Ritual": 1}),
            "LGD": (2, {"Ecology": 2, "Ritual": 1, "Virtue": 1}),
        },
    ),
    (
        "qualtrics_practice_question.csv",
        ["Leave out"],
        {
            "polar bear": (3, {"white": 3, "swims": 3}),
            "brown bear": (3, {"brown": 3, "eats fish": 3}),
        },
    ),
]
