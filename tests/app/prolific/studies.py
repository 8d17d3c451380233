"""Studies on Prolific, their people, and the worker's visits, at moments that a test picks."""

import re
from datetime import timedelta
from urllib.parse import urlsplit

from app.db.columns import now
from app.db.transactions import db
from app.prolific.models import autopilots, postings
from app.prolific.polling import catch_up
from app.quality.screening import screen
from app.recruiters.models import Connection, Recruit, Recruiter, connections
from app.recruiters.setup import connect_to
from app.rounds import tasks as round_tasks
from app.studies.models import Study
from app.survey.models import Participant, listings
from tests.app.factories import make_study, rows, settle
from tests.app.html_forms import HtmlPage, open_form
from tests.app.prolific.mock import ENGLISH_SPEAKERS, PROJECT, TOKEN
from tests.app.rounds.studies import open_by_hand

NEVER = timedelta(days=1)


def keep_worker_away(study, rest=NEVER):
    """As if another worker held the lease."""
    with db.write(study.id) as session:
        own = connections.update().filter_by(study_id=study.id)
        session.run(own.values(next_call_at=now() + rest))


def let_time_pass(study, **length):
    with db.write(study.id) as session:
        earlier = now() - timedelta(**length)
        looked_at = postings.update().where(postings.c.checked_at.is_not(None))
        session.run(looked_at.filter_by(study_id=study.id).values(checked_at=earlier))
        session.run(autopilots.update().filter_by(study_id=study.id).values(tried_at=earlier))


def visit(study):
    """What the worker does an hour later."""
    round_tasks.sweep()
    let_time_pass(study, hours=1)
    catch_up(rows(Study, id=study.id)[0], rows(Connection, study_id=study.id)[0])


def connect(study):
    with db.write(study.id) as session:
        connect_to(session, study.id, Recruiter.PROLIFIC, token=TOKEN, next_call_at=now() + NEVER)


def set_up(client, prolific, study, **typed):
    form = open_form(client, f"/studies/{study.id}/prolific/settings", "Check and save")
    pattern = next(iter(prolific.studies))
    menus = {name: pattern for name in form.values if re.fullmatch(r"pattern_\d+", name)}
    return form.send(**{"project": PROJECT, "hourly_rate": "9"} | menus | typed)


def on_autopilot(owner, client, prolific, groups=("a", "b"), **settings):
    limits = {"min_lists": 2, "max_lists": 6}
    study = make_study(owner, ["dog", "cat"], groups, **limits | settings)
    prolific.add_study(filters=[ENGLISH_SPEAKERS], device_compatibility=["desktop"])
    connect(study)
    assert "checked and saved" in set_up(client, prolific, study).text
    return rows(Study, id=study.id)[0]


def button(client, url, label):
    """The first form with a button whose label starts so, or None."""
    forms = HtmlPage(client, client.get(url, follow_redirects=True)).forms
    return next((f for f in forms for each in f.buttons if each.label.startswith(label)), None)


def publish_form(client, study):
    settle()
    return button(client, f"/studies/{study.id}/prolific/publish", "Publish for")


def run_round(client, prolific, study, people=2):
    """Publish a round of that size for each group, and return its studies on Prolific."""
    before = len(prolific.published())
    open_by_hand(study, people, 2)
    publish_form(client, study).send()
    visit(study)
    return prolific.published()[before:]


def arrive(prolific, walker, remote, person=None):
    """The submission, and the first page that it leads to."""
    submission = prolific.reserve(remote, person)
    url = urlsplit(prolific.start(submission))
    return submission, walker.visit(f"{url.path}?{url.query}")


def begin(prolific, walker, remote, person=None):
    submission, consent = arrive(prolific, walker, remote, person)
    assert consent.ending is None
    return submission, walker.send(walker.send(consent))


def take_part(prolific, walker, remote, code=True, person=None):
    """`code` is True for the right one, False for none yet, or what they type."""
    submission, page = begin(prolific, walker, remote, person)
    while not page.ending:
        page = walker.send(page, *(f"{word} {submission['id'][:6]}" for word in "abcd"))
    if code:
        prolific.submit(submission, page.exit.rpartition("=")[2] if code is True else code)
    return submission


def work_out_flags(study, hasty=()):
    """As if everybody had taken their time, apart from those with these submissions."""
    ids = [participant_of(each).id for each in hasty]
    with db.write(study.id) as session:
        careful = listings.update().where(listings.c.participant_id.not_in(ids))
        session.run(careful.where(listings.c.ended_at.is_not(None)).values(shown_at=now() - NEVER))
    settle()
    screen(study.id)


def participant_of(submission):
    return rows(Participant, id=rows(Recruit, submission_id=submission["id"])[0].participant_id)[0]


def set_status(client, study, status):
    url = f"/studies/{study.id}/status"
    return client.post(url, data={"status": status}, follow_redirects=True).text
