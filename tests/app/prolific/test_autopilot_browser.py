"""A study of two groups, from the token to payment, with the real worker and double clicks."""

import re

from playwright.sync_api import expect

from app.db.transactions import db
from app.prolific.models import Posting
from app.prolific.polling import poll_due_studies
from app.prolific.records import look_again
from app.rounds import tasks as round_tasks
from app.rounds.models import Round
from app.studies.models import Group
from app.survey.models import Participant
from tests.app.accessibility import assert_accessible
from tests.app.factories import make_study, rows, wait_until
from tests.app.prolific.mock import PROJECT, TOKEN
from tests.app.prolific.studies import begin, take_part, work_out_flags
from tests.app.survey.browsing import PHONE, go_on, slow, start


def until(study, condition):
    """Stands in for the worker's timer, and cuts its waits short."""

    def holds():
        round_tasks.sweep()
        with db.write(study.id) as session:
            look_again(session, study.id)
        poll_due_studies()
        return condition()

    wait_until(holds)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).dblclick()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).click()


def check_looks(page):
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_two_groups_run_from_the_first_round_to_payment(owner, new_page, prolific, walker):
    study = make_study(owner, ["dog"], ["blind", "sighted"], min_lists=2, max_lists=2)
    pattern = prolific.add_study()
    staff = slow(new_page(owner, **PHONE))
    staff.on("dialog", lambda dialog: dialog.accept())
    staff.goto(f"/studies/{study.id}/recruiting")
    staff.get_by_role("radio", name="Prolific", exact=True).check()
    follow(staff, "put Prolific on autopilot")
    staff.get_by_label("Prolific API token").fill(TOKEN)
    press(staff, "Check and save the token")
    staff.get_by_label("Project").select_option(PROJECT)
    for group in rows(Group):
        staff.get_by_label(f"Pattern for {group.name}").select_option(pattern["id"])
    check_looks(staff)
    press(staff, "Check and save")

    staff.goto(f"/studies/{study.id}")
    follow(staff, "See the cost and publish round 1")
    expect(staff.locator("#total")).to_have_text("3.36 GBP")
    check_looks(staff)
    prolific.fail_once("PUBLISH", "lost reply")
    press(staff, "Publish for 3.36 GBP")
    until(study, lambda: [each.status for each in rows(Posting)] == ["ACTIVE"] * 2)
    blind, sighted = prolific.published()

    prolific.fail_once("GET submissions", 429)
    for status in ("RETURNED", "TIMED-OUT"):
        prolific.set_status(begin(prolific, walker, blind)[0], status)
    until(study, lambda: not any(each.holds_until for each in rows(Participant)))
    in_browser = prolific.reserve(blind)
    page = start(new_page(), prolific.start(in_browser))
    page.keyboard.type("barks")
    go_on(page)
    prolific.submit(in_browser, page.locator("#code").inner_text())
    others = [take_part(prolific, walker, each) for each in (blind, sighted)]
    others.append(take_part(prolific, walker, sighted, code="NOCODE"))
    until(study, lambda: sum(each.count("AWAITING REVIEW") for each in rows(Posting)) == 4)
    assert rows(Round)[0].ended_at
    work_out_flags(study)

    follow(staff, "Settle payment")
    check_looks(staff)
    prolific.fail_once("APPROVE", "lost reply")
    press(staff, "Approve 3 submissions")
    expect(staff.locator("#doubtful")).to_contain_text("did not enter the completion code")
    press(staff, re.compile("^Approve$"))
    press(staff, "Erase what 1 participant wrote")
    press(staff, "Fetch from Prolific")
    expect(staff.get_by_text("Prolific had demographics for 5 participants")).to_be_visible()
    until(study, lambda: [each.status for each in rows(Posting)] == ["COMPLETED"] * 2)
    expect(staff.locator("#summary .panel").last).to_have_text(re.compile(r"Approved\s*4"))
    assert sorted(prolific.payments) == sorted(e["participant"] for e in (in_browser, *others))
    assert prolific.transitions.count("PUBLISH") == 2 == len(prolific.studies) - 1
    staff.goto(f"/studies/{study.id}/prolific")
    check_looks(staff)
