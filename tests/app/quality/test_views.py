import re

import pytest

from app.db.columns import now
from app.db.transactions import db
from app.protocol.answers import store_answers
from app.protocol.models import Question
from app.quality import tasks
from app.quality.models import Flag, Screening
from app.quality.screening import claim_due_studies, screen
from app.studies.models import StudyChange
from app.survey.models import Participant
from tests.app.factories import add_list, code_phrases, make_study, rows, sample_of, wait_until
from tests.app.html_forms import open_form

COPIED = ["barks", "furry", "loyal", "wags", "fetches", "four legs", "bites"]


@pytest.fixture
def copied(owner):
    """A concept that is complete only thanks to a copied list, and the one who copied."""
    study = make_study(owner, min_lists=3)
    add_list(study, "dog", ["barks", "pet", "big"])
    add_list(study, "dog", ["furry", "pet"])
    add_list(study, "dog", COPIED)
    copier = add_list(study, "dog", COPIED, pasted_characters=40)
    code_phrases(study)
    assert sample_of(study, "dog").state == "complete"
    return study, copier


def test_flags_show_their_evidence_and_impact_but_exclude_nobody(client, copied):
    study, copier = copied
    tasks.sweep()
    wait_until(lambda: rows(Flag))
    assert [flag.kind for flag in rows(Flag, participant_id=copier.id)] == ["pasted", "near copy"]
    assert claim_due_studies() == []
    assert sample_of(study, "dog").T == 4
    base = f"/studies/{study.id}"
    assert "2 participants are flagged" in client.get(f"{base}/participants?show=flagged").text
    assert "Pasted 40 characters" in client.get(f"{base}/participants/{copier.id}").text
    concept_page = client.get(f"{base}/progress/{sample_of(study, 'dog').id}").text
    assert "Without 2 flagged participants: 0.64" in concept_page


def test_a_near_copy_is_shown_beside_the_list_that_it_matches(client, owner):
    study = make_study(owner)
    original = add_list(study, "dog", [*COPIED, "<b>sniffs</b>"])
    stranger = add_list(study, "dog", COPIED[:4])
    copier = add_list(study, "dog", COPIED)
    screen(study.id)
    page = client.get(f"/studies/{study.id}/participants/{copier.id}").text
    assert f'participants/{original.id}">{original.pseudonym}</a>' in page
    assert stranger.pseudonym not in page
    assert re.findall(r"<mark><bdi>(.*?)</bdi>", page) == COPIED * 2
    assert "<bdi>&lt;b&gt;sniffs&lt;/b&gt;</bdi>" in page


def test_an_old_restore_button_does_not_undo_a_newer_exclusion(client, copied):
    study, copier = copied

    def form(verb):
        url = f"/studies/{study.id}/participants/{copier.id}"
        return open_form(client, url, f"{verb} this participant")

    form("Exclude").send(reason="too fast")
    old = form("Restore")
    form("Restore").send(reason="not so fast")
    form("Exclude").send(reason="copied")
    assert "someone excluded or restored them" in old.send(reason="a fast typist").text
    assert rows(Participant, id=copier.id)[0].exclusion_reason == "copied"


def test_excluding_reopens_a_sample_and_restoring_completes_it_again(client, copied):
    study, copier = copied
    url = f"/studies/{study.id}/participants/{copier.id}"
    assert "Give a reason." in client.post(url, data={"action": "exclude"}).text
    for action, expected in [("exclude", ("collecting", 3, 3)), ("restore", ("complete", 4, 4))]:
        client.post(url, data={"action": action, "reason": "checked by eye"})
        sample = sample_of(study, "dog")
        assert (sample.state, sample.T, sample.used) == expected
    assert [change.description.split()[0] for change in rows(StudyChange)] == [
        "Excluded",
        "Restored",
    ]


def test_a_failed_attention_check_is_flagged(client, owner):
    study = make_study(owner)
    participant = add_list(study, "dog", ["barks"])
    screen(study.id)
    with db.write(study.id) as session:
        check = Question(
            study_id=study.id,
            prompt="Type blue",
            kind="text",
            purpose="attention",
            accepted=["blue"],
        )
        session.add(check)
        session.flush()
        store_answers(session, participant.id, [check], {check.id: "green"})
        session.get(Screening, study.id).not_again_before = now()
    assert claim_due_studies() == [study.id]
    screen(study.id)
    page = client.get(f"/studies/{study.id}/participants/{participant.id}").text
    assert "Failed the check “Type blue”" in page
    assert "green" in page


def test_the_flagged_are_found_by_kind_and_an_exclusion_settles_them(client, copied):
    study, copier = copied
    screen(study.id)
    url = f"/studies/{study.id}/participants"
    assert client.get(f"{url}?show=pasted").text.count(">P-") == 1
    assert "Near copy 2" in client.get(url).text
    assert "Look at 2 flagged" in client.get(f"/studies/{study.id}/progress").text
    client.post(f"{url}/{copier.id}", data={"action": "exclude", "reason": "copied"})
    page = client.get(f"{url}?show=flagged").text
    assert "1 participant is flagged" in page
    assert f"{url}/{copier.id}" not in page
    assert "1 excluded" in client.get(f"/studies/{study.id}/progress").text


def test_a_study_that_has_stopped_points_to_the_flagged_before_recruiting_ends(client, owner):
    study = make_study(owner, ["dog"], min_lists=2)
    for _ in range(2):
        add_list(study, "dog", COPIED)
    code_phrases(study)
    assert sample_of(study, "dog").state == "complete"
    url = f"/studies/{study.id}/progress"
    screen(study.id)
    assert "an exclusion can reopen a concept" in client.get(url).text
