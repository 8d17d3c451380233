"""Files in the shapes that labs and survey tools write, and the choices that settle them."""

import csv
import io
import json
import shlex
from collections import Counter

import pytest
from click.testing import CliRunner

from app.cli import main
from satura.reading.options import FileError, ReadOptions
from satura.reading.responses import read_dataset
from tests.satura.reading.examples import AWKWARD, CHOICES, awkward_counts, counts_of

PETS = {
    "dog": [["barks", "has fur"], ["loyal", "barks"]],
    "cat": [["purrs", "claws"], ["purrs"]],
}


def table(*rows):
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


def read(text, **options):
    return read_dataset(text.encode(), ReadOptions(**options))


def lists_of(dataset):
    return {key.concept: list(lists.values()) for key, lists in dataset.samples.items()}


def frequencies(dataset):
    return {
        concept: (len(lists), dict(Counter(code for codes in lists for code in set(codes))))
        for concept, lists in lists_of(dataset).items()
    }


@pytest.mark.parametrize("name", awkward_counts())
def test_a_file_that_needs_no_choice_gives_its_counts(name):
    counts = counts_of(read_dataset(AWKWARD / name))
    assert {concept: found[:3] for concept, found in counts.items()} == awkward_counts()[name]


@pytest.mark.parametrize(("name", "labels", "expected"), CHOICES)
def test_an_ambiguous_file_gives_its_result_by_the_advice_of_its_message(name, labels, expected):
    options, flags = {}, []
    for label in labels:
        with pytest.raises(FileError) as refusal:
            read_dataset(AWKWARD / name, ReadOptions(**options))
        [choice] = [each for each in refusal.value.choices if each.label.startswith(label)]
        options |= choice.options
        flags += shlex.split(str(choice).split(": ")[-1])
    assert frequencies(read_dataset(AWKWARD / name, ReadOptions(**options))) == expected
    result = CliRunner().invoke(main, ["estimate", str(AWKWARD / name), *flags])
    rows = csv.DictReader(io.StringIO(result.stdout))
    assert {row["concept"]: (int(row["T"]), int(row["S_obs"])) for row in rows} == {
        concept: (lists, len(codes)) for concept, (lists, codes) in expected.items()
    }


def form(*texts):
    return json.dumps({f"Q{number}": text for number, text in enumerate(texts)})


def qualtrics(names, labels, *rows):
    people = [[f"R_{number}", *row] for number, row in enumerate(rows)]
    return table(["ResponseId", *names], ["ID de respuesta", *labels], *people)


CELLS = [["barks\nhas fur", "purrs\nclaws"], ["loyal\nbarks", "purrs"]]
BOXES = [["barks", "has fur", "purrs", "claws"], ["loyal", "barks", "purrs", ""]]
SURVEYS = {
    "Microsoft Forms": table(
        ["ID", "Start time", "Email", "Name", "1. What is a dog like?", "2. What is a cat like?"],
        *([n, "5/1/26 10:00", "anonymous", "", *cells] for n, cells in enumerate(CELLS)),
    ),
    "Google Forms with other questions": table(
        ["Marca temporal", "Edad", "Propiedades de «dog»", "Propiedades de «cat»", "Comentarios"],
        *(["1/5/2026", 20, *cells, "fun,\nthanks"] for cells in CELLS),
    ),
    "numbered lines": table(
        ["id", "dog", "cat"],
        [1, "1. barks\n2. has fur", "1) purrs\n2) claws"],
        [2, "1. loyal\n2. barks", "purrs"],
    ),
    "boxes named for their concept": table(
        ["subject", "dog_feature1", "dog_feature2", "cat_feature1", "cat_feature2"],
        *([n, *boxes] for n, boxes in enumerate(BOXES)),
    ),
    "merged headings": table(
        ["subject", "dog", "", "cat", ""], *([n, *boxes] for n, boxes in enumerate(BOXES))
    ),
    "a concept beside each list": table(
        ["subject", "cue1", "response1", "cue2", "response2"],
        [1, "dog", CELLS[0][0], "cat", CELLS[0][1]],
        [2, "cat", CELLS[1][1], "dog", CELLS[1][0]],
    ),
    "Mechanical Turk": table(
        [
            *("HITId", "Title", "Description", "AssignmentId", "WorkerId", "AssignmentStatus"),
            *("Input.word", "Input.url", "Answer.comments", "Answer.f10", "Answer.f2"),
        ],
        ["h1", "List", "List them", "a1", "w1", "Approved", "dog", "u", "ok", "has fur", "barks"],
        ["h1", "List", "List them", "a2", "w2", "Approved", "dog", "u", "", "barks", "loyal"],
        ["h1", "List", "List them", "a3", "w3", "Rejected", "dog", "u", "", "x", "y"],
        ["h2", "List", "List them", "a4", "w1", "Approved", "cat", "u", "", "claws", "purrs"],
        ["h2", "List", "List them", "a5", "w2", "Approved", "cat", "u", "", "", "purrs"],
    ),
    "jsPsych with other trials": table(
        ["rt", "stimulus", "response", "trial_type", "trial_index", "run_id", "word"],
        [9, "<p>Welcome</p>", "j", "html-keyboard-response", 0, 1, ""],
        [9, "", '{"job": "cook"}', "survey-text", 1, 1, ""],
        [9, "", form("barks", "has fur"), "survey-text", 2, 1, "dog"],
        [9, "", form("often"), "survey-multi-choice", 3, 1, "dog"],
        [9, "", form("purrs\nclaws"), "survey-text", 4, 1, "cat"],
        [9, "", form("loyal", "barks"), "survey-text", 2, 2, "dog"],
        [9, "", form("purrs", ""), "survey-text", 4, 2, "cat"],
    ),
    "jsPsych with named boxes": table(
        ["subject", "trial_type", "responses"],
        *(
            [n, "survey-text", json.dumps({"dog_list": d, "cat_list": c})]
            for n, (d, c) in enumerate(CELLS)
        ),
    ).replace("_list", ""),
    "write.table with spaces": '"id" "cue" "r1" "r2"\n"1" "a" "dog" "barks" "has fur"\n'
    '"2" "b" "dog" "loyal" "barks"\n"3" "a" "cat" "purrs" "claws"\n"4" "b" "cat" "purrs" ""\n',
    "Qualtrics in Spanish": qualtrics(
        ["perro_1", "perro_2", "gato_1", "gato_2"],
        [f"Escriba propiedades de: {c} - {n}" for c in PETS for n in ("Primera", "Segunda")],
        *BOXES,
    ),
    "Qualtrics with piped words": qualtrics(
        ["Q1", "Q2", "w1", "w2"],
        ["Describe [Field-w1]", "Describe ${e://Field/w2}", "w1", "w2"],
        [*CELLS[0], "dog", "cat"],
        [*CELLS[1][::-1], "cat", "dog"],
    ),
    "Qualtrics with the concept as embedded data": qualtrics(
        ["Q1", "cue"],
        ["List the properties of the word above", "cue"],
        *([cells[at], cue] for cells in CELLS for at, cue in enumerate(PETS)),
    ),
    "details above the table, and an empty last column": "# Exported\n# By Ann\n"
    + table(
        ["id", "dog_1", "dog_2", "cat_1", "cat_2", ""],
        *([n, *boxes, ""] for n, boxes in enumerate(BOXES)),
    ),
    "Qualtrics with a consent question and comments": table(
        ["ResponseId", "Q1", "Q2", "Q3", "Q4"],
        ["Response ID", "Do you agree?", "dog", "cat", "Any comments?"],
        [
            json.dumps({"ImportId": id_})
            for id_ in ("_recordId", "QID1", "QID2_TEXT", "QID3_TEXT", "QID4_TEXT")
        ],
        *([f"R_{n}", "Yes, I do", *cells, "fun\nthanks"] for n, cells in enumerate(CELLS)),
    ),
    "lists as pandas writes them": table(
        ["subject", "word", "features"],
        *([n, word, str(own)] for word, lists in PETS.items() for n, own in enumerate(lists)),
    ),
    "Qualtrics with spam": qualtrics(
        ["Status", "Q1", "Q2"],
        ["Tipo de respuesta", "dog", "cat"],
        *([0, *cells] for cells in CELLS),
        *([status, "x\ny", "z"] for status in (9, 12, 17, "Vista previa de la encuesta")),
    ),
}


@pytest.mark.parametrize("name", SURVEYS)
def test_what_survey_tools_write_needs_no_option(name):
    assert lists_of(read(SURVEYS[name])) == PETS


@pytest.mark.parametrize(
    ("wording", "names", "concepts"),
    [
        (
            "List the properties of {}",
            ["a polar bear", "a brown bear"],
            ["polar bear", "brown bear"],
        ),
        ("List the properties of {}.", ["a sea lion", "a sea horse"], ["sea lion", "sea horse"]),
        ("List what {} has", ["a dog", "an apple", "water"], ["dog", "apple", "water"]),
        ("Think of the word {} and list 5 features", ["DOG", "CAT"], ["dog", "cat"]),
        ("Properties of {}", ["bear", "polar bear"], ["bear", "polar bear"]),
        ("Properties of {}:", ["bat (animal)", "cat"], ["bat (animal)", "cat"]),
        ("请列出{}的特征", ["狗", "熊猫"], ["狗", "熊猫"]),
        ("{}", ["red oak tree", "white oak tree"], ["red oak tree", "white oak tree"]),
    ],
)
def test_a_concept_keeps_its_whole_name_and_loses_the_instruction(wording, names, concepts):
    columns = [f"Q{number}" for number in range(len(names))]
    answers = ["soft\nbig"] * len(names)
    assert read(qualtrics(columns, map(wording.format, names), answers)).concepts == concepts


def test_concepts_are_renamed_joined_and_left_out():
    text = "id,cue,response\n1,Perro,a\n1,Perro,b\n2,dog,a\n2,practice,c"
    dataset = read(text, rename={"perro": "dog"}, leave_out=["Practice"])
    assert lists_of(dataset) == {"dog": [["a", "b"], ["a"]]}


def test_rows_are_skipped_by_a_columns_text():
    text = "id,cue,phase,response\n1,dog,practice,a\n1,dog,main,b"
    assert lists_of(read(text, skip_rows={"phase": "practice"})) == {"dog": [["b"]]}


def test_age_and_gender_come_along_as_answers():
    text = "id,age,Gender,email,cue,response\n1,20,f,a@b.c,dog,a\n1,20,f,a@b.c,dog,b\n2,NA,m,,dog,a"
    assert read(text).answers == {
        ("", "1"): {"age": "20", "Gender": "f"},
        ("", "2"): {"Gender": "m"},
    }


@pytest.mark.parametrize(
    "text",
    [
        "id,cue,position,response\n1,x,1,a\n1,x,2,b\n1,x,1,c\n1,x,2,a",
        "id,cue,r1,r2\n1,x,a,b\n1,x,c,a",
        'id,cue1,response1,cue2,response2\n1,x,"a\nb",x,"c\na"',
        'id,cue,response\n1,x,"a\nb"\n1,x,"c\na"',
        "id,session,cue,response\n1,2,x,c\n1,2,x,a\n1,1,x,a\n1,1,x,b",
    ],
)
def test_one_persons_two_lists_are_never_fused_unasked(text):
    with pytest.raises(FileError, match="“1” has 2 lists for “x”"):
        read(text)
    assert lists_of(read(text, repeats="first")) == {"x": [["a", "b"]]}
    assert lists_of(read(text, repeats="last")) == {"x": [["c", "a"]]}
    assert sorted(lists_of(read(text, repeats="all"))["x"]) == [["a", "b"], ["c", "a"]]


def test_a_trial_number_for_each_response_starts_no_new_list():
    assert lists_of(read("id,trial,cue,response\n1,1,x,a\n1,2,x,b")) == {"x": [["a", "b"]]}


def test_a_doubted_text_can_be_kept_as_a_response():
    dataset = read_dataset(AWKWARD / "padded_with_NA.csv", ReadOptions(keep="NA"))
    assert frequencies(dataset)["fasting"] == (3, {"NA": 3, "health": 1, "marriage": 1})


def test_a_word_that_is_also_a_heading_does_not_move_the_header():
    text = "Ann,Bob\nred,blue\nlist,green\nword,red"
    assert lists_of(read(text, person_per="column", concept="x")) == {
        "x": [["red", "list", "word"], ["blue", "green", "red"]]
    }


def test_a_person_whose_rows_come_again_later_has_two_lists():
    runs = [("1", "abcd"), ("2", "abef"), ("1", "ghia")]
    text = table(["id", "cue", "response"], *([who, "x", t] for who, texts in runs for t in texts))
    with pytest.raises(FileError, match="“1” has 2 lists"):
        read(text)
    assert lists_of(read(text, repeats="first")) == {"x": [[*"abcd"], [*"abef"]]}


def test_a_damaged_form_is_not_passed_over():
    text = table(["id", "cue", "response"], [1, "x", form("a")], [2, "x", form("b")[:-1]])
    with pytest.raises(FileError, match=r"Row 3: .* is not whole JSON"):
        read(text)


def test_a_sentence_among_bare_names_is_doubted():
    text = qualtrics(
        ["Q1", "Q2", "Q3"], ["To warm up, name three animals", "dog", "cat"], ["a\nb"] * 3
    )
    with pytest.raises(FileError, match="--leave-out Q1"):
        read(text)


def test_a_commands_second_file_takes_its_own_options():
    files = [str(AWKWARD / "redcap.csv"), "--versus", str(AWKWARD / "wide_with_NA.csv")]
    assert "--versus-layout" in CliRunner().invoke(main, ["curves", *files]).stderr
    result = CliRunner().invoke(main, ["curves", *files, "--versus-layout", "--missing NA"])
    assert "swan" in result.stdout
    assert "florb" not in result.stdout
