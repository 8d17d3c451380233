import pytest

from satura.reading.codebooks import read_codebook


@pytest.mark.parametrize("header", ["code,definition", "Código,Descripción", "property,meaning"])
def test_a_codebook_gives_codes_and_definitions(header):
    book = read_codebook(f"{header}\nsweet,Tastes of sugar\nred,".encode())
    assert book == ({"sweet": "Tastes of sugar", "red": ""}, {}, {})


def test_a_bare_list_gives_codes():
    assert list(read_codebook(b"sweet\nred").definitions) == ["sweet", "red"]


def test_coded_responses_give_examples_with_their_counts():
    book = read_codebook(b"concept,response,code\nfig,Sugary,sweet\nfig,sugary,sweet\nfig,odd,")
    assert book.examples == {("fig", "sugary", "sweet"): 2}
