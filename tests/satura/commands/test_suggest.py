import csv
import io

import pytest
from click.testing import CliRunner

from app.cli import main
from tests.coding.studies import coded

CODED = "concept,response,code\n" + "".join(",".join(row) + "\n" for row in coded())


@pytest.fixture
def suggest(tmp_path):
    def run(uncoded, *options, known=CODED, encoding="utf-8"):
        (tmp_path / "coded.csv").write_text(known, encoding)
        (tmp_path / "new.csv").write_text(uncoded, encoding)
        files = [str(tmp_path / name) for name in ("coded.csv", "new.csv")]
        return CliRunner().invoke(main, ["suggest", *files, *options])

    return run


def rows(result):
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_rows_keep_their_order_and_columns(suggest):
    result = suggest("id,concept,response,wave\n007,Apple ,so sweet,1\n8,dog,,2\n8,DOG,Barks,3\n")
    first, blank, last = rows(result)
    assert list(first.items())[:5] == [
        ("id", "007"),
        ("concept", "Apple "),
        ("response", "so sweet"),
        ("wave", "1"),
        ("code_1", "sweet"),
    ]
    assert (blank["wave"], blank["code_1"], blank["p_new"]) == ("2", "", "")
    assert (last["code_1"], last["rests_on"]) == ("barks", "barks")
    assert 0.9 < sum(float(last[f"p_{rank}"]) for rank in (1, 2, 3, 4, 5, "new")) <= 1
    assert "no code column" not in result.stderr


def test_missing_ranks_are_empty(suggest):
    known = "concept,response,code\ndog,barks,noise\ndog,howls,\n"
    (row,) = rows(suggest("concept,response\ndog,barks\n", known=known))
    assert (row["code_1"], row["code_2"], row["p_5"]) == ("noise", "", "")


def test_with_nothing_coded_every_row_needs_a_new_code(suggest):
    (row,) = rows(suggest("concept,response\ndog,barks\n", known="concept,response,code\ndog,x,\n"))
    assert (row["code_1"], row["p_new"]) == ("", "1.0")


def test_codes_in_the_uncoded_file_are_kept_but_not_used(suggest):
    (row,) = rows(suggest("concept,response,code\ndog,barks,sweet\n"))
    assert (row["code"], row["code_1"]) == ("sweet", "barks")


def test_a_difference_is_shown(suggest):
    (row,) = rows(suggest("concept,response\ndog,is not dangerous\n"))
    assert row["difference"] == "Differs in a negation: “not”."


def test_its_own_output_gets_fresh_suggestions(suggest):
    first = suggest("concept,response\ndog,barks\n")
    assert suggest(first.stdout).stdout == first.stdout


def test_a_file_with_a_row_for_each_list_gives_a_row_for_each_response(suggest):
    found = rows(suggest("participant,concept,response 1,response 2\n1,dog,furry,barking\n"))
    assert [(row["response"], row["code_1"]) for row in found] == [
        ("furry", "has fur"),
        ("barking", "barks"),
    ]


def test_a_file_as_excel_saves_it_gives_the_same(suggest):
    uncoded = "concept,response\napple,très sweet\n"
    saved = suggest(uncoded.replace(",", "\t"), known=CODED.replace(",", "\t"), encoding="utf-16")
    assert rows(saved) == rows(suggest(uncoded))


def test_a_file_without_responses_is_refused(suggest):
    result = suggest("concept,colour\ndog,brown\n")
    assert result.exit_code == 1
    assert "response" in result.stderr


def test_a_folder_without_a_model_is_named(suggest, tmp_path):
    result = suggest("concept,response\ndog,barks\n", "--embeddings", str(tmp_path))
    assert result.exit_code == 1
    assert "could not be loaded" in result.stderr


def test_embeddings_find_a_synonym(suggest, hub):
    model = "sentence-transformers/all-MiniLM-L6-v2"
    result = suggest("concept,response\napple,sugary\n", "--embeddings", model)
    assert result.stdout.splitlines()[1].startswith("apple,sugary,sweet,")


def test_a_row_stays_a_row_whatever_its_response_holds(suggest):
    uncoded = 'participant,concept,response,fold\n1,x,"big, brown",1\n2,x,"a\nb",2\n3,x,pet,3\n'
    assert [row["fold"] for row in rows(suggest(uncoded))] == ["1", "2", "3"]
    assert "new.csv: The file holds no responses." in suggest("concept,response\n").stderr


def test_neither_file_needs_every_participant_or_group(suggest):
    gaps = "participant,group,concept,response,code\n1,a,dog,barks,noise\n,,dog,furry,fur\n"
    found = rows(suggest(gaps, known=gaps))
    assert [(row["participant"], row["code_1"]) for row in found] == [("1", "noise"), ("", "fur")]
    assert "no concept" in suggest("participant,concept,response\n1,,barks\n").stderr
