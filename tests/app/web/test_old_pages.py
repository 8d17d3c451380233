"""Buttons and addresses of pages that were opened before the study changed."""

import pytest

from app.studies.models import Sample
from app.survey.models import Participant, Response
from tests.app.exchange.studies import load, remove_latest
from tests.app.factories import add_list, code_phrases, make_study, rows, sample_of
from tests.app.html_forms import open_form


def test_close_does_not_reach_a_concept_that_was_added_since(client, owner):
    study = make_study(owner, ["dog", "cat"])
    cat, pages = sample_of(study, "cat"), f"/studies/{study.id}"
    close = open_form(client, f"{pages}/progress/{cat.id}", "Close this concept")
    client.post(f"{pages}/concepts/{cat.concept_id}/remove")
    open_form(client, f"{pages}/concepts", "Add").send(concepts="fish")

    assert close.send().status_code == 404
    assert [sample.closed for sample in rows(Sample)] == [False, False]


def test_erase_does_not_reach_a_participant_who_came_since(client, owner):
    study = make_study(owner)
    load(study, "participant,concept,response\n1,dog,barks\n")
    [imported] = rows(Participant)
    page = f"/studies/{study.id}/participants/{imported.id}"
    erase = open_form(client, page, "Erase this participant")
    remove_latest(study)
    add_list(study, "dog", ["wags"])

    assert erase.send().status_code == 404
    assert [response.text for response in rows(Response)] == ["wags"]


def test_restore_says_that_the_participant_was_erased_meanwhile(client, owner):
    study = make_study(owner)
    page = f"/studies/{study.id}/participants/{add_list(study, 'dog', ['barks']).id}"
    open_form(client, page, "Exclude this participant").send(reason="careless")
    restore = open_form(client, page, "Restore this participant")
    open_form(client, page, "Erase this participant").send()

    shown = restore.send(reason="a mistake").text
    assert "since they have withdrawn" in shown
    assert "<h2>Flags</h2>" not in shown


@pytest.mark.parametrize(
    "table",
    ["progress", "concepts", "codebook", "participants", "coding/decisions", "coding/history"],
)
def test_a_page_past_the_end_of_a_table_shows_its_last_rows(client, owner, table):
    study = make_study(owner, ["zebra"])
    person = add_list(study, "zebra", ["zebra stripes"])
    code_phrases(study)
    shown = client.get(f"/studies/{study.id}/{table}?page=3").text
    assert (person.pseudonym if table == "participants" else "zebra") in shown
