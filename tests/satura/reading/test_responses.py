import csv
import io
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satura.errors import InputError
from satura.reading.options import ReadOptions
from satura.reading.responses import read_dataset
from tests.satura.reading.examples import (
    CLEAN,
    COUNTS,
    SAMPLE_FILES,
    SAMPLES,
    counts_of,
    expected_counts,
    workbook,
)

HEADER, *ROWS = csv.reader(io.StringIO(CLEAN))
BODY = CLEAN.split("\n", 1)[1]


def read(text, **options):
    return read_dataset(text.encode(), ReadOptions(**options))


def lists(text, **options):
    return [codes for sample in read(text, **options).samples.values() for codes in sample.values()]


@pytest.mark.parametrize("name", SAMPLE_FILES)
def test_every_sample_gives_the_same_counts(name):
    dataset = read_dataset(SAMPLES / name, ReadOptions(concept="piña"))
    assert counts_of(dataset) == expected_counts(name)


@given(
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.permutations([0, 1, 2, 3]),
    st.sampled_from([[], [["Pilot; concept, response"], []], [["sep=;"]], [["# exported"]]]),
    st.sampled_from(["{}", " {} ", "{}\u00a0"]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_a_file_reads_alike_however_it_was_saved(mark, encoding, ending, order, title, pad, quotes):
    rows = [[pad.format([*row, ""][at]) for at in order] for row in [HEADER, *ROWS, [""] * 3]]
    file = io.StringIO()
    csv.writer(file, delimiter=mark, lineterminator=ending, quoting=quotes).writerows(title + rows)
    assert counts_of(read_dataset(file.getvalue().encode(encoding))) == COUNTS


@pytest.mark.parametrize(
    "header",
    [
        "Participant ID,Concept name,Response text",
        "SubjectID,CUE,Features",
        "participant_code,stimulus,property_code",
        "Código del participante,Estímulo,Característica",
        "Soggetto,Concetto,Proprietà",
        "VP-Nr.,Begriff,Merkmal",
        "Versuchspersonennummer,Konzept,Antwort",
        "Sujet,Mot,Réponse",
        "ID,Word,Property (coded)",
    ],
)
def test_columns_are_known_by_their_usual_names(header):
    assert counts_of(read(f"{header}\n{BODY}")) == COUNTS


def test_a_sure_name_wins_over_a_vague_one():
    assert lists("id,subject,item,concept,feature number,feature\n1,a,9,x,1,p\n2,a,8,x,2,q") == [
        ["p", "q"]
    ]


def test_two_columns_for_one_role_are_refused_until_one_is_chosen():
    text = "participant,concept,response,property\n1,x,barks loudly,barks"
    with pytest.raises(InputError, match=r"(?s)“response” and “property”.*--column response="):
        read(text)
    assert lists(text, columns={"code": "property"}) == [["barks"]]


def test_a_file_without_a_header_is_read_by_column_numbers():
    with pytest.raises(InputError, match="--header-row 0"):
        read(BODY)
    columns = {"participant": "1", "concept": "2", "response": "3"}
    assert counts_of(read(BODY, header_row=0, columns=columns)) == COUNTS


def test_unknown_headings_can_be_named():
    columns = {"participant": "kto", "concept": "co", "response": "cecha"}
    assert counts_of(read(f"Badanie,,\nkto,co,cecha\n{BODY}", columns=columns)) == COUNTS


def test_a_code_column_wins_and_its_blanks_are_unreviewed():
    text = "id,concept,response,code\n1,x,barks,Sound\n1,x,big,\n2,x,barks,dog\n2,x,,sound "
    assert lists(text) == [["Sound", None], ["dog", "Sound"]]


def test_invalid_responses_and_lists_of_nothing_else_do_not_count():
    assert lists("id,concept,response,code,status\n1,x,a,a,coded\n2,x,b,,invalid") == [["a"]]


def test_names_compare_without_case_or_spaces_but_with_accents():
    dataset = read("id,concept,code\n1,Año ,a\n2,año,a\n3,an\u0303o,a\n4,ano,a\n5,ano\u200b,a")
    assert dataset.concepts == ["año", "ano"]


def test_groups_may_number_their_participants_alike():
    dataset = read("id,group,concept,category,code\n1,DE,x,tool,a\n1,IT,x,tool,a")
    assert dataset.participants == [("DE", "1"), ("IT", "1")]
    assert dataset.categories == {"x": "tool"}


def test_a_position_column_orders_each_list():
    assert lists("id,concept,position,code\n1,x,10,c\n1,x,2,b\n1,x,1,a") == [["a", "b", "c"]]


def test_wide_columns_pair_with_their_codes_in_order_of_number():
    text = "id,concept,response10,response2,code2,code10\n1,x,last,first,A,"
    assert lists(text) == [["A", None]]


def test_commas_in_one_cell_for_each_list_need_the_split_option():
    text = 'id,concept,response\n1,x,"a, b"\n2,x,"b,c"'
    with pytest.raises(InputError, match=r"(?s)--split comma.*--split none"):
        read(text)
    assert lists(text, split="comma") == [["a", "b"], ["b", "c"]]
    assert lists(text, split="none") == [["a, b"], ["b,c"]]


def test_a_line_break_in_one_of_many_rows_stays_one_response():
    assert lists('id,concept,response\n1,x,"a\nb"\n1,x,c\n1,x,d') == [["a b", "c", "d"]]


def test_every_faulty_row_is_named_with_its_cause():
    text = "title\n\nid,concept,code\n1,x,a\n,x,b\n1,,c"
    with pytest.raises(InputError, match=r"(?s)Row 5: .*no participant.*Row 6: .*no concept"):
        read(text)
    assert lists(text, fill_down=True) == [["a", "b", "c"]]


def test_a_response_with_an_unquoted_comma_is_refused():
    with pytest.raises(InputError, match="Row 3: it has more cells than the header"):
        read("id,concept,code\n1,x,a\n1,x,red, round")


def test_responses_under_no_heading_are_not_dropped():
    with pytest.raises(InputError, match="“b” is beside a response"):
        read("id,concept,responses,\n1,x,a,b")
    assert lists("id,concept,responses,response2\n1,x,a,b") == [["a", "b"]]


def test_na_is_a_code_unless_it_looks_like_a_missing_one():
    assert lists("id,concept,response,code\n1,x,NA,NA\n2,x,n/a,NA") == [["NA"], ["NA"]]
    with pytest.raises(InputError, match="“NA” is the code of 1 phrase"):
        read("id,concept,response,code\n1,x,a,A\n1,x,b,NA\n2,x,b,NA")


def test_a_name_wins_over_its_id():
    assert read("id,concept_id,concept,code_id,code\n1,9,x,8,a").samples == {
        ("", "x"): {"1": ["a"]}
    }


def test_a_quote_that_never_closes_does_not_swallow_rows():
    with pytest.raises(InputError, match="Row 2: a cell opens with a quotation mark"):
        read('id,concept,code\n1,x,"a\n1,x,b\n2,x,c')


def test_a_header_repeated_by_joining_files_is_no_response():
    assert counts_of(read(CLEAN + CLEAN + "\ufeff" + CLEAN)) == COUNTS


def test_a_file_without_participants_serves_suggestions_but_not_estimates():
    data = "Concepto,Descripción,Codificación\nsol,da calor,calor\n".encode()
    with pytest.raises(InputError, match="no participant column"):
        read_dataset(data)
    [response] = read_dataset(data, need_participants=False).responses
    assert (response.text, response.code) == ("da calor", "calor")


def test_responses_that_excel_destroyed_are_not_one_property():
    assert lists("id,concept,response\n1,x,#NAME?\n2,x,#NAME?") == [[None], [None]]


def test_a_free_list_keeps_commas_and_is_named_after_its_file(tmp_path):
    path = tmp_path / "dog.txt"
    path.write_text("# 1\nbig, brown\nword\n# 2\nbarks")
    assert read_dataset(path).samples == {
        ("", "dog"): {"1": ["big, brown", "word"], "2": ["barks"]}
    }


def test_several_sheets_of_responses_need_the_sheet_option():
    data = workbook(notes=[["concept", "rating"]], a=[HEADER, *ROWS], b=[HEADER, ROWS[0]])
    with pytest.raises(InputError, match=r"(?s)“a” and “b”.*--sheet"):
        read_dataset(data)
    assert counts_of(read_dataset(data, ReadOptions(sheet="A"))) == COUNTS


def test_a_workbook_gives_numbers_as_typed_and_rows_as_excel_numbers_them():
    [response] = read_dataset(workbook(empty=[], a=[HEADER, [7, "x", 0.5]])).responses
    assert (response.participant, response.text) == ("7", "0.5")
    with pytest.raises(InputError, match="Row 6:"):
        read_dataset(workbook(origin=(4, 2), a=[HEADER, ["", "x", "a"]]))


@given(st.text(',;\t"\n\r #1aé', max_size=40) | st.text(max_size=20), st.booleans())
def test_any_text_is_read_or_refused_with_a_message(text, with_header):
    try:
        assert read("id,concept,response\n" * with_header + text).responses
    except InputError as error:
        assert str(error)


def test_the_reader_loads_no_server_or_numerical_library():
    code = "import sys, satura.commands.arguments;"
    code += "print({'flask','sqlalchemy','numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('id,order,concept,response\n1,1,x,"a\nb"\n2,2,x,"b\nc"', [["a", "b"], ["b", "c"]]),
        ("id,concept,code\n1,כלב,נובח\n2,כלב\u200f,\u200fנובח", [["נובח"], ["נובח"]]),
        ("id,concept,response,code\n1,x,a,#N/A\n2,x,b,#N/A", [[None], [None]]),
        ("id,concept,response\n1,x,a\nID,Concept,RESPONSE\n2,x,a", [["a"], ["a"]]),
        ("id,concept,r1,r2\n1,x,a,NA\n2,x,b,NA\n3,x,c,", [["a", "NA"], ["b", "NA"], ["c"]]),
    ],
)
def test_what_could_be_misread_is_read_rightly(text, expected):
    assert lists(text) == expected
    assert len(read(text).concepts) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,concept,r1,r2,r3\n1,x,a,NA,NA\n2,x,b,c,NA\n3,x,a,b,c", "2 lists end in “NA”"),
        ("id,concept,r1,r2\n1,x,a,-99\n2,x,b,-99", "2 lists end in “-99”"),
        ("id,concept,responses,Unnamed: 3\n1,x,a,b", "under no heading"),
        ("id,concept,response\n1,狗,忠诚，可爱\n2,狗,毛、忠诚", "--split comma"),
        ('id,concept,response\n1,x,"a, b"\n2,x,"b, c"\n3,x,"a\nc"', "--split newline"),
        (
            "id,concept,response\n1,x,a\nconcept,id,response\nx,2,a",
            "Row 3: it repeats the headings",
        ),
    ],
)
def test_what_could_be_misread_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(content.encode())


def test_lists_split_at_the_commas_of_any_script():
    assert lists("id,concept,response\n1,狗,忠诚，可爱、毛", split="comma") == [
        ["忠诚", "可爱", "毛"]
    ]


def test_a_doubtful_reading_is_named():
    assert "“ID” never repeats" in str(read("ID,Concept,Response\n1,x,a\n2,x,b\n3,x,c").notes)
    assert "“Respnse 3”" in str(read("id,concept,Response 1,Response 2,Respnse 3\n1,x,a,b,c").notes)
