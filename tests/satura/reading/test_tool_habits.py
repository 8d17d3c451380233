"""What R, Mechanical Turk, jsPsych and survey tools write besides the responses themselves."""

import json

import pytest

from satura.reading.codebooks import find_coded_table, read_codebook, read_coded_rows
from satura.reading.options import FileError, ReadOptions
from tests.satura.reading.test_layouts import lists_of, read, table

DOG = {"dog": [["barks", "fur"], ["barks"]]}


def choices(text, cause):
    with pytest.raises(FileError, match=cause) as refusal:
        read(text)
    return [choice.options for choice in refusal.value.choices]


@pytest.mark.parametrize(
    ("role", "row"), [("participant", "NA,a,dog"), ("group", "2,NA,dog"), ("concept", "2,a,NA")]
)
def test_a_name_that_r_wrote_as_missing_is_asked_about(role, row):
    text = f"id,group,cue,response\n1,a,dog,barks\n1,a,dog,fur\n2,a,dog,barks\n{row},tail"
    skip, keep = choices(text, f"Row 5: the {role} is “NA”")
    assert lists_of(read(text, **skip)) == DOG
    assert getattr(read(text, **keep).responses[-1], role) == "NA"


@pytest.mark.parametrize("mark", ["NA", "N/A", "-", "?"])
def test_a_mark_for_no_code_does_not_become_a_code_unasked(mark):
    text = f"id,concept,response,code\n1,dog,barks,bark\n1,dog,fur,{mark}\n2,dog,pet,{mark}"
    empty, keep = choices(text, "is the code of 2 phrases")
    assert lists_of(read(text, **empty)) == {"dog": [["bark", None], [None]]}

    def in_sheet(options):
        rows = read_coded_rows(find_coded_table(text.encode(), options), options)
        return {code for row in rows for code in row.codes if code}

    def in_codebook(options):
        return set(read_codebook(text.encode(), options).definitions)

    for codes in (in_sheet, in_codebook):
        with pytest.raises(FileError, match="is the code of 2 phrases"):
            codes(ReadOptions())
        assert codes(ReadOptions(**empty)) == {"bark"}
        assert codes(ReadOptions(**keep)) == {"bark", mark}


def test_mechanical_turks_empty_boxes_are_no_responses():
    text = (
        "WorkerId,Input.word,Answer.f1,Answer.f2,Answer.f3\nA,dog,barks,{},fur\nB,dog,barks,{},{}"
    )
    assert lists_of(read(text)) == DOG


@pytest.mark.parametrize(
    "stored",
    [
        lambda boxes: [boxes],
        lambda boxes: [{"name": name, "value": text} for name, text in boxes.items()],
    ],
    ids=["Mechanical Turk", "jsPsych"],
)
def test_a_form_stored_in_a_list_gives_its_boxes(stored):
    forms = {"A": {"f1": "barks", "f2": "fur", "comments": "fun"}, "B": {"f1": "barks"}}
    rows = [(who, "dog", json.dumps(stored(boxes))) for who, boxes in forms.items()]
    assert lists_of(read(table(("WorkerId", "Input.word", "Answer.taskAnswers"), *rows))) == DOG


def test_a_stimulus_is_named_without_its_html():
    shown = ['<p style="font-size:30px">salt &amp; pepper</p>', '<img src="dog.png">']
    rows = [("s1", stimulus, '{"Q0":"a"}') for stimulus in shown]
    dataset = read(table(("subject", "stimulus", "response"), *rows))
    assert list(lists_of(dataset)) == ["salt & pepper", shown[1]]


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_quotation_marks_that_r_escaped_are_read(gap):
    text = '"id"|"cue"|"response"\n"1"|1|"dog"|"says \\"woof\\" or \\"yap\\""\n"2"|1|"dog"|"a\\b"\n'
    assert lists_of(read(text.replace("|", gap))) == {"dog": [['says "woof" or "yap"', "a\\b"]]}


def test_a_multiple_choice_question_is_no_concept():
    text = "id,dog[1],dog[2],cat[1],cat[2],os[1],os[2]\n1,barks,fur,a,b,Y,\n2,barks,,,,Y,Y"
    assert lists_of(read(text)) == DOG | {"cat": [["a", "b"]]}


def test_one_list_with_commas_among_lists_in_lines_is_asked_about():
    text = table(
        ("id", "cue", "response"), *((n, "dog", "a\nb") for n in range(9)), (9, "dog", "a, b")
    )
    commas, _ = choices(text, "“a, b” could be one response, or several")
    assert lists_of(read(text, **commas)) == {"dog": [["a", "b"]] * 10}


def test_a_list_of_nothing_but_na_is_asked_about():
    text = "id,cue,response\n1,dog,barks\n1,dog,fur\n2,dog,NA\n3,dog,barks"
    empty, _ = choices(text, "nothing but “NA”")
    assert lists_of(read(text, **empty)) == DOG


def test_a_concept_named_like_a_column_of_remarks_does_not_vanish():
    text = table(("id", "dog", "cat", "note"), (1, "a\nb", "c\nd", "e\nf"), (2, "a", "c", "e\ng"))
    concepts, remarks = choices(text, "“note” could hold a concept’s lists")
    assert list(lists_of(read(text, **concepts))) == ["dog", "cat", "note"]
    assert list(lists_of(read(text, **remarks))) == ["dog", "cat"]


def test_feedback_is_a_concept_where_it_is_asked_for_like_the_others():
    asked = [f"List the properties of {name}" for name in ("dog", "cat", "feedback")]
    text = table(("id", *asked, "Any feedback?"), (1, *["a\nb"] * 4))
    assert list(lists_of(read(text))) == ["dog", "cat", "feedback"]


@pytest.mark.parametrize("question", ["Your ID", "What is your Prolific ID?"])
def test_a_form_sent_twice_is_known_by_the_id_that_it_asks_for(question):
    rows = [("1/1/24", "ab", "a\nb", "c\nd"), ("2/1/24", "ab", "a\ne", "c\nd")]
    choices(table(("Timestamp", question, "dog", "cat"), *rows), "“ab” has 2 lists for “dog”")


def test_a_json_file_is_refused_as_such():
    assert choices('[{"trial_type": "survey-text"}]', "is JSON. Save the data as CSV") == []


def test_unfinished_surveys_are_mentioned_only_while_some_are_kept():
    text = table(
        ("ResponseId", "Finished", "Q1", "Q2"),
        ("Response ID", "Finished", "dog", "cat"),
        ("R_1", "True", "a\nb", "c\nd"),
        ("R_2", "False", "a\nb", ""),
    )
    assert "Unfinished" in str(read(text).notes)
    assert "Unfinished" not in str(read(text, skip_rows={"Finished": "False"}).notes)
