import json

from hypothesis import given, settings
from hypothesis import strategies as st

from app.survey.drafts import Sheet, reopen, with_draft
from app.survey.services import Entry

words = st.lists(st.text("abc", min_size=3, max_size=3), max_size=5, unique=True)


def saved(drafts, sheet, token="owner"):
    return json.loads(json.dumps(with_draft(drafts, sheet, token)))


def shown(drafts, token="owner"):
    return [entry.text for entry in reopen(drafts, "new", token, token == "owner").entries]


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("xyz"), words), max_size=8))
def test_a_new_page_shows_every_tab_s_latest_draft_once(saves):
    drafts = []
    for revision, (page, texts) in enumerate(saves):
        drafts = saved(drafts, Sheet(page, revision, entries=[*map(Entry, texts)]))
    assert sorted(shown(drafts)) == sorted({t for texts in dict(saves).values() for t in texts})


def test_a_save_that_arrives_late_does_not_undo_a_newer_one():
    drafts = saved([], Sheet("x", 2, entries=[Entry("new")]))
    assert shown(saved(drafts, Sheet("x", 1, entries=[Entry("old")]))) == ["new"]


def test_what_is_deleted_after_a_reload_stays_deleted():
    drafts = saved([], Sheet("x", 1, entries=[Entry("keep"), Entry("drop")]))
    reloaded = reopen(drafts, "y", "owner", is_owner=True)
    reloaded.entries.pop()
    assert shown(saved(drafts, reloaded)) == ["keep"]
