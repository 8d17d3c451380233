import csv

import pytest
from werkzeug.datastructures import MultiDict

from app.db.transactions import db
from app.exchange.models import Import, ImportedParticipant
from app.recruiters.links import address_problem
from app.recruiters.models import Recruit, Recruiting
from app.recruiters.platforms import ids_in
from app.studies.models import Study
from tests.app.factories import add_list, rows
from tests.app.survey.protocols import add_question, change, set_recruiter

NOT_IDS = [
    *("", " ", "undefined", "NULL", "None", "PROLIFIC_PID", "{{%PROLIFIC_PID%}}", "%SURVEY_CODE%"),
    *("${e://Field/id}", "[%RID%]", "<id>", "__ID__", "XXXX", "a\0b", "a" * 201, "--"),
]


def download(client, study, name):
    content = client.get(f"/studies/{study.id}/recruiting/{name}.csv").data
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))


def test_blanks_and_placeholders_are_no_ids():
    prolific = Recruiting(recruiter="prolific")
    for value in NOT_IDS:
        assert ids_in(prolific, MultiDict({"PROLIFIC_PID": value})) == (None, None), value
    twice = MultiDict([("PROLIFIC_PID", "{{%PROLIFIC_PID%}}"), ("prolific_pid", " 007 ")])
    assert ids_in(prolific, twice) == ("007", None)
    assert ids_in(Recruiting(recruiter="sona"), twice) == (None, None)


def test_people_without_an_id_are_never_joined(study, walker):
    set_recruiter(study, "prolific", completion_code="DONE")
    for _ in range(2):
        assert walker.start(study, "PROLIFIC_PID=undefined").concept
    assert [recruit.external_id for recruit in rows(Recruit)] == [None, None]


def test_each_ending_has_its_own_way_back(study, walker):
    endings = ("completion", "declined", "screened_out", "full")
    urls = {f"{name}_url": f"https://panel.example/{name}?id={{id}}" for name in endings}
    set_recruiter(study, "panel", id_parameter="rid", **urls)
    question = add_question(study, purpose="screening", accepted=["yes"])

    def answering(rid, text):
        return walker.answer(walker.send(walker.enter(study, f"rid={rid}")), {question.id: text})

    finished = walker.finish(walker.send(answering("a%2Fb", "yes")))
    assert finished.exit == "https://panel.example/completion?id=a%2Fb"
    screened = answering("c", "no")
    assert screened.exit.endswith("screened_out?id=c") and 'id="code"' not in screened.html
    assert walker.enter(study, "rid=c").ending == "screened-out"
    assert walker.send(walker.enter(study, "rid=d"), action="decline").exit.endswith(
        "declined?id=d"
    )
    change(Study, study.id, status="closed")
    assert walker.enter(study, "rid=e").exit.endswith("full?id=e")


def test_only_a_finisher_s_code_is_called_a_completion_code(study, walker):
    set_recruiter(study, "prolific", completion_code="DONE", declined_code="NOPE")
    declined = walker.send(walker.enter(study, "PROLIFIC_PID=a"), action="decline").html
    assert "NOPE" in declined and "Your code" in declined and "completion code" not in declined
    assert "Your completion code" in walker.finish(walker.start(study, "PROLIFIC_PID=a")).html


def test_a_personal_link_admits_one_person_even_after_ids_are_erased(study, client, walker):
    set_recruiter(study, "personal")
    url = f"/studies/{study.id}/recruiting"
    client.post(f"{url}/personal-links", data={"count": 2, "link": study.link_token})
    link = download(client, study, "personal-links")[0]["link"]
    assert walker.enter(study).ending == walker.open(link + "0").ending == "invalid-link"
    walker.finish(walker.send(walker.send(walker.open(link))))
    assert walker.open(link).ending == "finished"
    assert [row["used"] for row in download(client, study, "personal-links")] == ["yes", "no"]
    client.post(f"{url}/erase-ids")
    assert walker.open(link).ending == "invalid-link"


def test_ids_are_listed_for_payment_and_then_erased(study, client, walker):
    set_recruiter(study, "connect", completion_code="DONE")
    walker.finish(walker.start(study, "participantId=paid&assignmentId=a1"))
    walker.start(study, "participantId=working")

    def listed():
        names = ("recruiter_id", "submission_id", "progress", "lists")
        return [tuple(map(row.get, names)) for row in download(client, study, "payments")]

    assert listed() == [("paid", "a1", "finished", "3"), ("working", "", "active", "0")]
    page = client.post(f"/studies/{study.id}/recruiting/erase-ids", follow_redirects=True)
    assert "Kept 1" in page.text
    assert listed() == [("", "", "finished", "3"), ("working", "", "active", "0")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"recruiter": "prolific"}, "Copy the completion code"),
        ({"recruiter": "prolific", "completion_code": "A", "auto_pause": "y"}, "needs a token"),
        (
            {"recruiter": "connect", "completion_code": "A", "screened_out_code": "A"},
            "paid in full",
        ),
        ({"recruiter": "panel", "id_parameter": "a", "full_url": "javascript:x"}, "whole address"),
        ({"recruiter": "panel"}, "Enter the name under which"),
        ({"recruiter": "sona", "sona_url": "https://example.org/?credit_token=1"}, "whole address"),
    ],
)
def test_settings_that_could_not_work_are_refused(study, client, fields, message):
    assert message in client.post(f"/studies/{study.id}/recruiting", data=fields).text
    assert not rows(Recruiting)


def test_the_page_shows_the_exact_url_at_the_public_address(app, database, study, client):
    set_recruiter(study, "sona")
    url = f"/studies/{study.id}/recruiting"
    assert "works only on this computer" in client.get(url).text
    app.config["SETTINGS"] = database.model_copy(update={"public_url": "https://norms.example.org"})
    page = client.get(url).text
    assert f'"https://norms.example.org/s/{study.link_token}?survey_code=%SURVEY_CODE%"' in page
    assert "works only on this computer" not in page


def test_loopback_and_plain_http_addresses_are_told_apart():
    urls = ("http://[::1]:80", "https://localhost", "http://lab.example", "https://lab.example")
    assert [*map(address_problem, urls)] == ["loopback", "loopback", "insecure", None]


def test_erasing_ids_covers_the_names_in_imported_files(study, client):
    participant = add_list(study, "dog", ["barks"])
    with db.write(study.id) as session:
        session.add(file := Import(study_id=study.id, kind="responses", source="old.csv"))
        session.flush()
        session.add(
            ImportedParticipant(data_import_id=file.id, participant_id=participant.id, name="A1")
        )
    client.post(f"/studies/{study.id}/recruiting/erase-ids")
    assert rows(ImportedParticipant)[0].name is None
