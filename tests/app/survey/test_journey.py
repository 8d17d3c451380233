from datetime import timedelta

import pytest

from app.db.columns import now
from app.protocol.models import TextVersion
from app.studies.models import Sample, Study
from app.survey.models import Listing, Participant, Response
from app.survey.tasks import sweep
from tests.app.factories import add_list, code_phrases, make_study, rows, settle
from tests.app.survey.protocols import change, set_task, set_texts
from tests.app.survey.walker import Screen


def texts():
    return [response.text for response in rows(Response)]


def test_a_participant_goes_from_the_link_to_a_completion_code(study, walker):
    ending = walker.finish(walker.start(study))
    [participant] = rows(Participant)
    assert ending.ending == "finished" and participant.pseudonym in ending.html
    assert ending.url.endswith(f"/p/{participant.token}")
    assert sorted(texts()) == ["about cat", "about dog", "about freedom"]
    assert sorted(listing.position for listing in rows(Listing)) == [1, 2, 3]


def test_following_the_link_or_declining_stores_nothing_and_sets_no_cookie(study, walker):
    response = walker.client.get(f"/s/{study.link_token}", follow_redirects=True)
    assert not any("Set-Cookie" in each.headers for each in (*response.history, response))
    assert walker.send(Screen(response), action="decline").ending == "declined"
    assert not rows(Participant) and not any(sample.reserved for sample in rows(Sample))


def test_an_unknown_address_says_that_it_does_not_work(walker):
    for url in ("/p/chosen?t=forged", "/p/unknown", "/s/unknown", "/s/%00", "/p/%00"):
        screen = walker.open(url)
        assert (screen.status, screen.ending) == (404, "invalid-link")
        assert "follow the link that first brought you" in screen.html
        assert "write to the researchers" in screen.html


@pytest.mark.parametrize(
    ("status", "ending"), [("draft", "not-open"), ("paused", "not-open"), ("closed", "full")]
)
def test_a_study_that_is_not_live_says_so_before_consent(study, walker, status, ending):
    consent = walker.enter(study)
    change(Study, study.id, status=status)
    assert walker.enter(study).ending == walker.send(consent).ending == ending
    assert not rows(Participant)


def test_held_places_mean_waiting_and_stopped_samples_mean_full(owner, walker):
    study = make_study(owner, ["dog"], min_lists=2, max_lists=2)
    first, second = walker.start(study), walker.start(study)
    assert walker.enter(study).ending == "waiting"
    walker.finish(first), walker.finish(second)
    code_phrases(study)
    settle()
    assert walker.enter(study).ending == "full"


def test_a_listing_of_someone_else_cannot_be_answered(study, walker):
    mine, theirs = walker.start(study), walker.start(study)
    for listing in (theirs.hidden["listing"], "9" * 40, "-1", "²", ""):
        assert walker.send(mine, "barks", listing=listing).status == 409
    assert not texts()


def test_a_skip_is_replaced_and_not_counted_in_the_progress(owner, walker):
    screen = walker.start(make_study(owner, concepts_per_participant=2))
    screen = walker.send(screen, action="skip")
    assert "Concept 1 of 2" in screen.html
    assert "Concept 2 of 2" in walker.send(screen, "something").html


@pytest.mark.parametrize(
    ("responses", "fields", "message"),
    [
        ([], {}, "at least 2 of the boxes"),
        (["one", " "], {}, "at least 2 of the boxes"),
        (["x", "X", "x "], {}, "at least 2 different things"),
        (["a", "b", "c", "d"], {}, "at most 3"),
        (["a", "x" * 501], {}, "at most 500 characters"),
        (["a", "b"], {"action": "skip"}, "You have written something"),
    ],
)
def test_a_refused_list_says_why_and_keeps_what_was_typed(
    study, walker, responses, fields, message
):
    set_task(study, min_properties=2, max_properties=3)
    screen = walker.send(walker.start(study), *responses, **fields)
    assert screen.status == 422 and message in screen.html and not texts()
    assert screen.typed == [text.strip() for text in responses if text.strip()]


def test_the_minimum_is_waived_when_the_time_is_up(study, walker):
    set_task(study, min_properties=3, time_limit_seconds=60)
    screen = walker.start(study)
    assert walker.send(screen, "barks").status == 422
    change(Listing, int(screen.hidden["listing"]), shown_at=now() - timedelta(seconds=61))
    assert 'data-seconds="0"' in walker.open(screen.url).html
    assert walker.send(screen, "barks").status == 200 and texts() == ["barks"]


def test_times_and_counts_are_stored_and_nonsense_is_dropped(study, walker):
    screen = walker.start(study)
    times = {"started_ms": ["5", "", "900"], "ended_ms": ["700", "", "9" * 12]}
    walker.send(screen, "a\0b", "", "<b>", **times, duration_ms="1200", away_ms="-4")
    [listing] = rows(Listing, state="submitted")
    assert (listing.duration_ms, listing.away_ms, listing.pasted_characters) == (1200, None, None)
    stored = [(r.position, r.text, r.started_ms, r.ended_ms) for r in rows(Response)]
    assert stored == [(1, "ab", 5, 700), (2, "<b>", 900, 2**31 - 1)]


def test_someone_who_comes_back_tomorrow_finds_their_draft_and_finishes(study, walker):
    screen = walker.send(walker.start(study), "barks", action="more")
    change(Participant, rows(Participant)[0].id, holds_until=now() - timedelta(hours=20))
    sweep()
    assert not any(sample.reserved for sample in rows(Sample))
    again = walker.open(screen.url)
    assert (again.concept, again.typed) == (screen.concept, ["barks"])
    assert walker.finish(walker.send(again, "barks")).ending == "finished" and len(texts()) == 3


def test_the_practice_list_is_not_kept(study, walker):
    set_texts(study, practice_concept="spoon")
    practice = walker.start(study)
    assert practice.step == "practice" and "spoon" in practice.html
    assert walker.send(practice).status == 422
    assert walker.send(practice, "is metal", action="more").typed == ["is metal"]
    assert walker.send(practice, "is metal").concept and not texts()
    assert rows(Participant)[0].draft == []

    walker.send(walker.start(study), "abandoned", action="more")
    change(Participant, rows(Participant)[1].id, holds_until=now() - timedelta(hours=1))
    sweep()
    assert rows(Participant)[1].draft == []


def test_a_browser_is_told_not_to_translate_the_concept(owner, walker):
    study = make_study(owner, [("<bat>", "animal", "")], language="es")
    set_texts(study, context="A {concept} flew by.", prompt="Describe <{concept}>.")
    set_task(study, min_properties=3, max_properties=5)
    html = walker.start(study).html
    assert 'id="cue" translate="no"' in html and 'id="context" translate="no"' in html
    assert 'Describe &lt;<bdi translate="no">&lt;bat&gt;</bdi>&gt;.' in html
    assert "al menos 3. Escriba como" in " ".join(html.split())


def test_the_versions_recorded_are_those_that_were_read(study, walker):
    walker.start(study)
    stale = walker.enter(study)
    set_texts(study, consent="New terms")
    again = walker.send(stale)
    assert again.step == "consent" and "New terms" in again.html
    walker.send(walker.send(again))
    first, second = rows(Participant)
    seen = {each.version: each.text for each in rows(TextVersion)}
    assert "never record keystrokes" in seen[first.consent_version]
    assert seen[second.consent_version] == "New terms"
    assert first.instructions_version == second.instructions_version in seen


def test_a_preview_of_a_draft_counts_for_nothing_and_is_swept_away(owner, client, walker):
    study = make_study(owner, status="draft")
    consent = walker.open(client.get(f"/studies/{study.id}/preview").location)
    assert walker.finish(walker.send(walker.send(consent))).ending == "finished"
    assert not texts() and not rows(TextVersion)
    assert not any(sample.used or sample.reserved for sample in rows(Sample))
    real = add_list(study, "dog", ["barks"])
    sweep()
    assert len(rows(Participant)) == 2
    for participant in rows(Participant):
        change(Participant, participant.id, started_at=now() - timedelta(days=2))
    sweep()
    assert [participant.id for participant in rows(Participant)] == [real.id]


def test_enrolment_past_the_rate_waits_and_others_go_on(app, database, study, walker):
    app.config["SETTINGS"] = database.model_copy(update={"enrolments_per_minute": 2})
    first, _ = walker.start(study), walker.start(study)
    refused = walker.send(walker.enter(study))
    assert (refused.status, refused.ending) == (429, "busy")
    assert walker.finish(first).ending == "finished"
    walker.client.environ_base["REMOTE_ADDR"] = "192.0.2.7"
    assert walker.start(study).concept


@pytest.mark.parametrize(
    ("limit", "ending"), [({"min_lists": 2}, "waiting"), ({"participant_budget": 2}, "full")]
)
def test_someone_whose_places_went_during_the_instructions_is_not_paid(
    owner, walker, limit, ending
):
    study = make_study(owner, **limit)
    instructions = walker.send(walker.enter(study))
    change(Participant, rows(Participant)[0].id, holds_until=now() - timedelta(hours=1))
    sweep()
    walker.start(study), walker.start(study)
    turned_away = walker.send(instructions)
    assert (turned_away.ending, rows(Participant)[0].progress) == (ending, "active")
    change(Participant, rows(Participant)[1].id, holds_until=now() - timedelta(hours=1))
    sweep()
    assert walker.finish(walker.open(turned_away.url)).ending == "finished"
    assert len(texts()) == 3
