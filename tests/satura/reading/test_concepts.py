import pytest

from satura.errors import InputError
from satura.reading.concepts import read_concepts, read_ratings
from satura.reading.options import ReadOptions
from tests.satura.reading.examples import workbook

CONCEPTS = [("bat", "animal, flying", "animals"), ("piña", "", "")]


@pytest.mark.parametrize(
    "data",
    [
        "bat (animal, flying), animals\n\n piña ".encode(),
        "bat (animal, flying)\tanimals\r\npiña\t".encode("utf-16"),
        "Lista\nCategoría;Concepto;Pista\nanimals;bat;animal, flying\n;piña;".encode("cp1252"),
        workbook(a=[["bat (animal, flying)", "animals"], ["piña"]]),
    ],
    ids=["typed", "pasted from Excel", "with a header", "workbook"],
)
def test_a_concept_list_gives_names_hints_and_categories(data):
    assert read_concepts(data) == CONCEPTS


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("dog\nword\nconcept\nNA", ["dog", "word", "concept", "NA"]),
        ("dog\n\nconcept\ncat", ["dog", "concept", "cat"]),
        ("target\ndog", ["target", "dog"]),
        ("Concept\ndog", ["dog"]),
        ("bat (animal)\nbat (sport)", ["bat (animal)", "bat (sport)"]),
    ],
)
def test_only_a_real_header_is_left_out(text, labels):
    assert [concept.label for concept in read_concepts(text.encode())] == labels


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dog\tpet\ncat\tpet\n Dog\ttool", "Row 3: “Dog” has another category in row 1"),
        ("dog, cat, cow", "one concept to a line"),
        (" \n", "empty"),
        ("dog\tanimal\n\tfruit", "Row 2: it names no concept"),
        ("Name,Category\ndog,animal", "could be headings.* head the columns “concept”"),
        ("Name,Kind\ndog,a\ncat,a\nfig,b\npea,b", "could be headings"),
        ("1,dog\n2,cat", "has numbers where concepts are expected"),
        ("item,English\n1,dog", "“item” and “English” could each be the concept"),
        ("concept,cue\ndog,perro", "could each be the concept."),
    ],
)
def test_a_faulty_concept_list_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_concepts(text.encode())


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Thing\ndog", "its first concept is “Thing”"),
        ("Palabra\nperro", "“Palabra” is read as the list’s heading"),
        ("cue\ndog", "“cue” is read as the list’s heading"),
        ("stimulus\ndog", "“stimulus” is read as the list’s heading"),
        ("dog,cat", "“cat” is read as the category of “dog”"),
        ("word,frequency,kind,\ndog,3,animal,pet", "Not read: “kind”, “column 4”."),
        ("dog,animal\nfig,fruit\npear,fruit", "its first concept is “dog”"),
    ],
)
def test_the_user_is_told_how_a_list_was_read(text, note):
    read_concepts(text.encode(), notes := [])
    assert note in " ".join(notes)


@pytest.mark.parametrize(
    "text",
    [
        "1. dog\n2. cat",
        "1.dog\n2.cat",
        "1)\tdog\n2)\tcat",
        "1.- dog\n2.- cat",
        "(a) dog\n(b) cat",
        "• dog\n•\n• cat",
        "\uf0b7\tdog\n\uf0b7\tcat",
        " - dog\n * cat",
        "Concepts\n1. dog\n2. cat",
    ],
)
def test_bullets_and_numbering_are_no_part_of_a_concept(text):
    assert read_concepts(text.encode(), notes := []) == [("dog", "", ""), ("cat", "", "")]
    assert "The list’s bullets or numbers are left out." in notes


@pytest.mark.parametrize("text", ["1. FC Köln\ndog\n-ing", "3.5 inch disk\n2.0", "E. coli"])
def test_what_only_looks_like_numbering_is_kept(text):
    assert [concept.name for concept in read_concepts(text.encode())] == text.split("\n")


@pytest.mark.parametrize("text", ["dog, cat", "dog; cat", "dog, cat\nfig, pear\nowl"])
def test_a_typed_comma_that_may_part_two_concepts_is_refused(text):
    with pytest.raises(InputError, match="could be two concepts, or a concept and its category"):
        read_concepts(text.encode(), typed=True)


@pytest.mark.parametrize(
    "text",
    ["dog, pet\ncat, pet", "concept, category\ndog, pet", "dog\tpet", "1. dog, pet\n2. cat, pet"],
)
def test_typed_categories_are_taken_where_they_are_plain(text):
    assert read_concepts(text.encode(), typed=True)[0] == ("dog", "", "pet")


def test_ratings_are_the_numeric_columns_with_either_decimal_mark():
    text = "Palabra;tipo;concreción\nPiña ;fruta;4,5\namor;emoción;NA\nsol;astro;4,125"
    assert read_ratings(text.encode()) == {"concreción": {"piña": 4.5, "sol": 4.125}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("concept,r\na,1\nb,2\nc,high", "Row 4: “high” is not a number"),
        ('concept,r\na,"1,200"\nb,35', "decimals or thousands"),
        ("concept;r;n\na;4,5;1.200", "decimals or thousands"),
        ("Name,r\ndog,1", "(?s)no concept column.*--column concept=Name"),
        ("item,English,r\n1,dog,3", "“item” and “English” could each"),
        ("concept,r,r\ndog,1,2", "Two columns are headed “r”"),
    ],
)
def test_faulty_ratings_are_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_ratings(text.encode())


def test_a_repeated_word_loses_only_the_ratings_that_disagree():
    text = b"concept,r,s\nbat,1,3\ndog,2,2\nBat,5,3\ndog,2,NA"
    assert read_ratings(text, notes := []) == {"r": {"dog": 2}, "s": {"bat": 3, "dog": 2}}
    assert notes == ["Ratings that differ for one word are not used: “Bat” (rows 2 and 4)."]


def test_concept_lists_and_ratings_take_reading_options():
    data = b"Name,Kind,size\ndog,animal,3\nfig,fruit,-99"
    options = ReadOptions({"concept": "Name", "category": "Kind"}, missing="-99")
    assert read_concepts(data, options=options) == [("dog", "", "animal"), ("fig", "", "fruit")]
    assert read_ratings(data, options=options) == {"size": {"dog": 3}}


def test_a_repeated_concept_is_taken_once_with_its_category():
    found = read_concepts(b"dog\ncat\tpet\n Dog\tpet\ndog", notes := [])
    assert [(each.label, each.category) for each in found] == [("dog", "pet"), ("cat", "pet")]
    assert "Listed more than once, and taken once: “dog”." in notes


def test_a_repeated_line_does_not_make_its_second_word_a_category():
    with pytest.raises(InputError, match="could be two concepts"):
        read_concepts(b"dog, cat\ncow\ndog, cat", typed=True)
