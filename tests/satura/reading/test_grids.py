import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xlsxwriter import Workbook

from satura.errors import InputError
from satura.output import workbook
from satura.output.tables import Table, csv_file
from satura.output.workbook import write_workbook
from satura.reading import grids
from satura.reading.options import ReadOptions
from satura.reading.responses import read_dataset
from tests.satura.reading.examples import CLEAN, SAMPLES

AWKWARD = [
    *["=1+1", "+ calor", "-cold", "@home", "'=x", "''-", " =1", "-5", "'-5", "'tis", "NA", "007"],
    *["👩‍🔬🍍", "甘い果物", "حلو", "a\rb", 'a, "b"', " a ", "<r>&</r>", "_x000D_", "{=1}", "\x01a"],
]


def as_csv(table):
    return b"".join(csv_file(table))


def as_workbook(table):
    write_workbook([("responses", table)], file := io.BytesIO())
    return file.getvalue()


def read_back(write, texts):
    rows = [("1", "x", position, text) for position, text in enumerate(texts)]
    data = write(Table(["participant", "concept", "position", "response"], rows))
    return [response.text for response in read_dataset(data).responses]


@pytest.mark.parametrize("write", [as_csv, as_workbook])
def test_awkward_text_comes_back_unchanged(write):
    assert read_back(write, AWKWARD) == AWKWARD


@given(
    st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1)).filter(str.strip), min_size=1)
)
def test_any_text_comes_back_from_csv_unchanged(texts):
    assert read_back(as_csv, texts) == texts


def test_formulas_are_written_as_text_and_numbers_as_numbers():
    table = Table(["=a", "b"], [["=1+1", -1.5], ["-cold", "-2"]])
    assert as_csv(table).decode() == "\ufeff'=a,b\n'=1+1,-1.5\n'-cold,-2\n"
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(as_workbook(table))).read(
        "xl/worksheets/sheet1.xml"
    )


@given(st.text("áéñüß€’œ¿猫яab", min_size=1).filter(str.strip))
def test_short_utf8_text_is_decoded_rightly(text):
    [response] = read_dataset(f"id,concept,code\n1,x,a{text}a".encode()).responses
    assert response.text == f"a{text}a"


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1252", ["man’s best friend", "it’s loyal"]),
        ("cp1252", ["ist groß", "hat Füße", "schön"]),
        ("gbk", ["忠诚", "有四条腿", "人类的好朋友", "会看家"]),
        ("cp1254", ["süt verir", "dört ayaklı", "çiftlikte yaşar"]),
    ],
)
def test_the_encodings_that_excel_saves_are_found(encoding, texts):
    data = "id,concept,code\n" + "".join(f"1,x,{text}\n" for text in texts)
    assert [each.text for each in read_dataset(data.encode(encoding)).responses] == texts


def test_another_encoding_can_be_named():
    data = "id,concept,code\n1,кот,усы".encode("cp1251")
    assert read_dataset(data, ReadOptions(encoding="cp1251")).concepts == ["кот"]
    with pytest.raises(InputError, match="nonsense"):
        read_dataset(data, ReadOptions(encoding="nonsense"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"id,concept,code\n", "no responses"),
        (b"\x89PNG\0\0\x81", "not an Excel workbook"),
        ((SAMPLES / "workbook.xlsx").read_bytes()[:2000], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (b"id,concept,code\n1,x," + b"a" * 40_000, "Row 2: a cell is longer"),
        (b"id,concept,code\n1,x," + b"a" * 200_000, "Row 2: a cell is longer"),
        (b"," * 2_100_000, "line longer"),
        (b"a\n" * 3_000_001, "The limit is 3,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(data)


def test_a_file_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(grids, "MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read_dataset(CLEAN.encode())


def test_a_workbook_that_unpacks_to_something_enormous_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("xl/workbook.xml", bytes(25_000_000))
    with pytest.raises(InputError, match="unpacks to 25 MB"):
        read_dataset(file.getvalue())


def test_a_workbook_with_a_far_off_cell_is_refused_before_it_is_loaded():
    with Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "participant")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(InputError, match="spans more than"):
        read_dataset(file.getvalue())


def test_a_table_too_long_for_one_sheet_goes_on_and_is_not_read_by_half(monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 3)
    data = as_workbook(Table(["id", "concept", "code"], [("1", "x", code) for code in "abc"]))
    with pytest.raises(InputError, match="“responses” and “responses 2”"):
        read_dataset(data)
    assert read_dataset(data, ReadOptions(sheet="responses 2")).responses[0].code == "c"
