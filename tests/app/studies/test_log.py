import html
import re

import pytest

from app.studies.models import Concept, Group, StudyChange
from tests.app.factories import add_list, make_account, make_study, rows, sample_of
from tests.app.html_forms import open_form

CHANGES = [
    ("concepts", "Add", {"concepts": "owl"}, "Concepts added: 1 (“owl”)."),
    ("concepts/{concept}", "Remove this concept", {}, "Removed the concept “dog”."),
    (
        "settings",
        "Save",
        {"concepts_per_participant": 5},
        "Changed the concepts for each participant from 10 to 5.",
    ),
    ("groups/{group}", "Save", {"name": "early"}, "Renamed the group “blind” to “early”."),
    ("groups/{group}", "Remove", {}, "Removed the group “blind”."),
    (
        "groups/{group}",
        "Save",
        {"language": "en"},
        "Changed the language of the group “blind” from “The study’s language” to “English”.",
    ),
    (
        "groups",
        "Save",
        {"allocation": "random"},
        "Changed “How does a participant get their group?” from “Each group has its own link” "
        "to “At random, keeping the groups equal in size”.",
    ),
    ("task", "Save", {"max_properties": 9}, "Changed “Maximum properties” from none to 9."),
    ("texts", "Save", {"language": "es"}, "Changed the language from English to Spanish."),
    ("questions/new", "Save", {"prompt": "Age?", "kind": "number"}, "Added the question “Age?”."),
    (
        "recruiting",
        "Save",
        {"recruiter": "prolific", "completion_code": "SECRET"},
        "Changed the recruiting from “An open link” to “Prolific”.",
    ),
]


def logged(client, study):
    page = client.get(f"/studies/{study.id}/log").text
    entries = re.findall(r'text-break">\s*(.*?)\s*<div.*?<bdi>(.*?)</bdi>', page, re.DOTALL)
    return [(html.unescape(description), who) for description, who in entries]


def open_page(client, study, path, button):
    path = path.format(concept=rows(Concept)[0].id, group=rows(Group)[0].id)
    return open_form(client, f"/studies/{study.id}/{path}", button)


@pytest.mark.parametrize(("path", "button", "typed", "entry"), CHANGES)
def test_a_change_after_launch_is_logged_with_who_made_it(
    client, client_for, owner, path, button, typed, entry
):
    study = make_study(owner, groups=["blind", "sighted"])
    ann = client_for(make_account("ann", study, "researcher"))
    open_page(ann, study, path, button).send(button, **typed)
    assert logged(client, study) == [(entry, "Ann")]


@pytest.mark.parametrize("status", ["draft", "live"])
def test_neither_a_drafts_changes_nor_saving_unchanged_is_logged(client, owner, status):
    study = make_study(owner, groups=["blind", "sighted"], status=status)
    for path, button, typed, _ in CHANGES:
        if button == "Save":
            open_page(client, study, path, button).send(**typed if status == "draft" else {})
    assert not rows(StudyChange)


def test_closing_a_concept_and_letting_a_skipped_one_go_on_name_the_group(client, owner):
    study = make_study(owner, ["dog"], ["blind", "sighted"])
    for _ in range(6):
        add_list(study, "dog", [], "sighted")
    url = f"/studies/{study.id}/progress/{sample_of(study, 'dog', 'sighted').id}"
    for button in ("Go on collecting", "Close this concept"):
        open_form(client, url, button).send()
    assert logged(client, study) == [
        ("Closed “dog” in the group “sighted”.", "Owner"),
        ("Went on collecting “dog” in the group “sighted”, which most had skipped.", "Owner"),
    ]
