import io

import pytest

from app.studies.models import Concept, StudyChange
from tests.app.factories import add_list, make_study, rows


def send(client, study, text="", **more):
    url = f"/studies/{study.id}/concepts"
    return client.post(url, data={"concepts": text, **more}, follow_redirects=True).text


def stored():
    return [(concept.label, concept.category) for concept in rows(Concept)]


def test_a_list_sent_again_fills_in_categories_and_hints(client, owner):
    had = ["dog", "bat", ("bank", "river", "thing"), ("fig", "", "fruit")]
    study = make_study(owner, had)
    add_list(study, "dog", ["barks"])
    page = send(client, study, "DOG\tanimal\nbat (animal)\nbank\tplace\nfig\ncow\tanimal")
    assert stored() == [
        ("dog", "animal"),
        ("bat (animal)", ""),
        ("bank (river)", "place"),
        ("fig", "fruit"),
        ("cow", "animal"),
    ]
    changes = (
        "Hints added: 1 (“bat (animal)”). "
        "Categories set: 2 (“dog: animal”, “bank (river): place, was thing”)."
    )
    assert f"Concepts added: 1 (“cow”). {changes} The study already had 1," in page
    assert [change.description for change in rows(StudyChange)] == [
        f"Concepts added: 1 (“cow”). {changes}"
    ]


def test_a_concept_that_was_shown_gets_no_hint_and_the_list_changes_nothing(client, owner):
    study = make_study(owner, ["bat", "dog"])
    add_list(study, "bat", ["flies"])
    assert "Participants have been given “bat”" in send(
        client, study, "dog\tpet\nbat (animal)\ncow"
    )
    assert stored() == [("bat", ""), ("dog", "")]
    send(client, study, "bat\nbat (sport)")
    assert stored() == [("bat", ""), ("dog", ""), ("bat (sport)", "")]


@pytest.mark.parametrize(
    ("had", "text"),
    [(["bat"], "bat (a)\nbat (b)"), ([("bat", "a", ""), ("bat", "b", "")], "bat\tanimal")],
)
def test_a_word_that_could_mean_several_concepts_is_refused(client, owner, had, text):
    study = make_study(owner, had)
    before = stored()
    assert "It is unclear whether" in send(client, study, text)
    assert stored() == before


def test_another_hint_makes_another_concept(client, owner):
    send(client, make_study(owner, [("bat", "animal", "")]), "bat (sport)")
    assert stored() == [("bat (animal)", ""), ("bat (sport)", "")]


def test_the_page_says_how_an_upload_was_read(client, owner):
    study = make_study(owner)
    file = io.BytesIO(b"Thing\ncow"), "list.csv"
    assert "its first concept is “Thing”" in send(client, study, file=file)
    assert "its first concept" not in send(client, study, "pig")
