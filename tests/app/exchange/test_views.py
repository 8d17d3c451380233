import html
import io
import re

import pytest

from app.accounts.models import Role
from app.survey.models import Participant
from tests.app.exchange.studies import load, table
from tests.app.factories import make_account, make_study, rows, settle
from tests.satura.reading.examples import CLEAN, SAMPLE_FILES, SAMPLES, expected_counts

COUNTS = ("T", "S_obs", "U", "Q1", "Q2")


def follow(client, response):
    """The page that a job ends on."""
    settle()
    return client.get(response.location, follow_redirects=True)


def upload(client, study, name, data, holds="responses"):
    form = {"holds": holds, f"{holds}-file": (io.BytesIO(data), name)}
    return follow(client, client.post(f"/studies/{study.id}/data/imports", data=form))


def submit(client, preview, **form):
    response = client.post(preview.request.path, data=form)
    return follow(client, response) if response.location else response


def confirm(client, preview, **form):
    return submit(client, preview, **form, **{"import": "yes"})


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page.text)).split())


@pytest.mark.parametrize("name", SAMPLE_FILES)
def test_every_sample_marked_as_coded_gives_the_same_counts(client, owner, name):
    study = make_study(owner, [])
    preview = upload(
        client, study, "piña.txt" if "anthropac" in name else name, (SAMPLES / name).read_bytes()
    )
    assert "Participants 5 Concepts" in words(preview)
    assert rows(Participant) == []
    assert "Imported" in confirm(client, preview, coded="yes").text
    found = table(study, "estimates", "concept", *COUNTS)
    assert {concept: tuple(map(int, counts)) for concept, *counts in found} == expected_counts(name)


def test_the_page_insists_on_knowing_whether_text_is_coded(client, owner):
    study = make_study(owner)
    preview = upload(client, study, "pilot.csv", CLEAN.encode())
    assert "Choose one before you import" in confirm(client, preview).text
    confirm(client, preview, coded="no")
    assert set(table(study, "responses", "status")) == {("unreviewed",)}


def test_changed_columns_are_previewed_before_they_are_imported(client, owner):
    study = make_study(owner)
    preview = upload(client, study, "a.csv", b"id,concept,response,property\n1,dog,<b>woof,barks")
    assert "could each be the response" in words(preview)
    assert "--column" not in preview.text
    preview = confirm(client, preview, **{"column-3": "code"})
    assert "&lt;b&gt;woof" in preview.text
    assert rows(Participant) == []
    confirm(client, preview)
    assert table(study, "responses", "response", "code") == [("<b>woof", "barks")]


def test_the_page_names_faulty_rows_and_imports_nothing(client, owner):
    preview = upload(client, make_study(owner), "a.csv", b"id,concept,code\n1,dog,a\n,dog,b")
    assert "Row 3: it has a response but no participant." in words(confirm(client, preview))
    assert rows(Participant) == []


def test_the_page_asks_for_the_group_and_about_known_ids(client, owner):
    study = make_study(owner, groups=("a", "b"))
    load(study, "id,concept,code\n1,dog,x", group="b")
    preview = upload(client, study, "a.csv", b"id,concept,code\n1,cat,y")
    assert "Choose a group" in preview.text
    preview = submit(client, preview, into_group="b")
    assert "Choose one before" in confirm(client, preview, into_group="b").text
    confirm(client, preview, into_group="b", same_people="yes")
    assert table(study, "participants", "group", "lists_submitted") == [("b", "2")]


def test_a_codebook_is_previewed_and_primed(client, owner):
    study = make_study(owner)
    preview = upload(client, study, "codes.csv", b"code;definition\nsweet;Of sugar", "codebook")
    assert "Added 1 new code" in confirm(client, preview).text


def test_only_a_researcher_of_the_other_study_can_learn_from_it(client, client_for, owner):
    study, other = make_study(owner), make_study(owner)
    load(other, CLEAN)
    url, form = f"/studies/{study.id}/data/imports/from-study", {"other_id": other.id}
    stranger = client_for(make_account("stranger", study, Role.RESEARCHER))
    assert stranger.post(url, data=form).status_code == 404
    assert "15 new codes" in follow(client, client.post(url, data=form)).text
