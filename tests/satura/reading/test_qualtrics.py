import pytest

from satura.errors import InputError
from satura.output.tables import Table, csv_file
from satura.reading.options import ReadOptions
from satura.reading.responses import read_dataset
from tests.satura.reading.examples import COUNTS, SAMPLES, counts_of

RESPONSE_ID = ("ResponseId", "Response ID", "_recordId", "R_1", "R_2")


def read(*columns, **options):
    """Each column is its name, label, id, and two participants' answers."""
    names, labels, ids, *rows = zip(RESPONSE_ID, *columns, strict=True)
    table = Table(names, [labels, [f'{{"ImportId":"{id_}"}}' for id_ in ids], *rows])
    return read_dataset(b"".join(csv_file(table)), ReadOptions(**options))


def boxes(question, label, *answers):
    return [
        (f"{question}_{n}", f"{label} - Property {n}", f"{question.replace('Q', 'QID')}_{n}", *pair)
        for n, pair in enumerate(answers, 1)
    ]


DOG = boxes("Q1", "dog", ("barks", "barks"), ("furry", ""))


def test_other_questions_are_left_out_and_named():
    dataset = read(
        *DOG,
        ("Age", "Your age", "QID2_TEXT", "20", "31"),
        *boxes("Q3", "Rate each", ("1", "5"), ("2", "4")),
        ("Q4_1", "About you - Town", "QID4_1", "Rome", "Lima"),
        ("Q4_2", "About you - Job", "QID4_2", "cook", "nurse"),
    )
    assert dataset.samples == {("", "dog"): {"R_1": ["barks", "furry"], "R_2": ["barks"]}}
    assert any("“Q3_1”, “Q4_1”" in note for note in dataset.notes)


def test_previews_are_left_out():
    dataset = read(("Status", "Response Type", "status", "Survey Preview", "IP Address"), *DOG)
    assert dataset.participants == [("", "R_2")]


@pytest.mark.parametrize("wording", ["List the properties of {}:", "{} - List what you know"])
def test_concepts_are_named_without_the_shared_instruction(wording):
    answers = ("a", "b"), ("c", "")
    columns = boxes("1_Q1", wording.format("dog"), *answers)
    columns += boxes("2_Q1", wording.format("sea lion"), *answers)
    assert read(*columns).concepts == ["dog", "sea lion"]


def test_questions_that_name_no_concept_are_not_merged_into_one():
    answers = ("a", "b"), ("c", "")
    with pytest.raises(InputError, match="cannot be told apart"):
        read(*boxes("Q1", "List them", *answers), *boxes("Q2", "List them", *answers))


def test_an_essay_box_holds_a_list_and_embedded_data_a_group():
    dataset = read(
        ("Q1", "dog", "QID1_TEXT", "barks\nfurry", "big\r\nbarks"),
        ("group", "group", "group", "blind", "sighted"),
    )
    assert dataset.samples["sighted", "dog"] == {"R_2": ["big", "barks"]}


def test_list_questions_can_be_named():
    column = ("Q1", "dog", "QID1_TEXT", "barks; furry", "big")
    with pytest.raises(InputError, match="--column response="):
        read(column)
    assert len(read(column, columns={"response": "Q1"}, split="semicolon").responses) == 3


def test_the_row_of_ids_may_have_been_deleted():
    lines = (SAMPLES / "qualtrics.csv").read_bytes().splitlines()
    assert counts_of(read_dataset(b"\n".join(lines[:2] + lines[3:]))) == COUNTS
