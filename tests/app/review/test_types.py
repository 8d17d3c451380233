import html

import pytest
from playwright.sync_api import expect

from app.accounts.models import Role
from app.db.transactions import db
from app.review.codebook.changes import merge
from app.review.decisions.undo import undo
from app.review.models import Action, Code
from app.review.types.models import CodeType
from app.review.types.services import SCHEMES, choose_scheme
from tests.app.accessibility import assert_accessible
from tests.app.exchange.studies import table
from tests.app.factories import add_list, code_phrases, make_account, make_study, rows

LABELS = ["a bird", "a pet", "has fur", "has legs", "has paws", "has teeth", "used for hunting"]


@pytest.fixture
def study(owner):
    add_list(study := make_study(owner), "dog", LABELS)
    code_phrases(study)
    with db.write(study.id) as session:
        choose_scheme(session, study.id, SCHEMES["CSLB"])
    return study


def type_id(name):
    return rows(CodeType, name=name)[0].id if name else ""


def save(client, study, chosen, query="", **more):
    """`chosen` has, for each label, the type that the page showed and the one that is sent."""
    ids = {label: rows(Code, label=label)[0].id for label in chosen}
    data = {"code": list(ids.values()), **more}
    for label, (shown, sent) in chosen.items():
        data |= {f"shown-{ids[label]}": type_id(shown), f"type-{ids[label]}": type_id(sent)}
    page = client.post(
        f"/studies/{study.id}/codebook/types{query}", data=data, follow_redirects=True
    )
    return html.unescape(page.text)


def types(study):
    return {code: kind for code, kind in table(study, "codebook", "code", "type") if kind}


def test_an_old_page_does_not_undo_a_colleagues_types(client, study):
    save(client, study, {"a pet": ("", "taxonomic"), "a bird": ("", "taxonomic")})
    old_page = {"a pet": ("", "functional"), "a bird": ("", ""), "has fur": ("", "functional")}
    assert "Someone changed the type of “a pet”" in save(client, study, old_page)
    assert types(study) == {"a bird": "taxonomic", "a pet": "taxonomic", "has fur": "functional"}


def test_a_search_types_all_that_it_finds_and_have_no_type(client, study):
    save(client, study, {"has fur": ("", "other perceptual")})
    page = save(client, study, {}, "?q=has", do="matching", bulk=type_id("visual perceptual"))
    assert "Saved the type of 3 codes" in page
    assert types(study)["has fur"] == "other perceptual"


def test_another_studys_codes_and_types_cannot_be_used(client, owner, study):
    other = make_study(owner)
    save(client, other, {"a pet": ("", "taxonomic")})
    client.post(f"/studies/{other.id}/codebook/types/scheme", data={"added": "foreign"})
    assert "no longer in the scheme" in save(client, study, {"a pet": ("", "foreign")})
    assert types(study) == {}


def test_a_scheme_is_changed_without_losing_types_unasked(client, client_for, study):
    url = f"/studies/{study.id}/codebook/types/scheme"
    save(client, study, {"a pet": ("", "functional"), "has fur": ("", "visual perceptual")})
    page = client.post(f"{url}/published", data={"name": "Wu and Barsalou"}, follow_redirects=True)
    assert "These stay, because codes have them: visual perceptual, functional." in page.text
    visual, functional = (f"type-{type_id(name)}" for name in ("visual perceptual", "functional"))
    assert "is the type of 1 code" in client.post(url, data={visual: "", functional: "use"}).text
    assert types(study) == {"a pet": "functional", "has fur": "visual perceptual"}
    client.post(
        url, data={visual: "entity", functional: "", "may_untype": "y", "added": "own\n\nOwn"}
    )
    assert types(study) == {"has fur": "entity"}
    names = ["entity", "introspective", "miscellaneous", "own", "situation", "taxonomic"]
    assert sorted(each.name for each in rows(CodeType)) == names
    assert client_for(make_account("coder", study, Role.CODER)).post(url).status_code == 403


def test_a_coder_types_by_keyboard_and_takes_the_suggestions(new_page, study):
    page = new_page(make_account("coder", study, Role.CODER))
    page.goto(f"/studies/{study.id}/codebook")
    page.get_by_role("link", name="Types").click()
    expect(page.get_by_label("Type of a bird")).to_be_focused()
    for key in ("5", "5", "1", "1", "1", "Enter", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Saved the type of 5 codes")).to_be_visible()
    expect(page.get_by_label("Type of has teeth")).to_be_focused()
    assert_accessible(page)
    page.keyboard.press("Enter")
    page.get_by_role("checkbox", name="used for hunting").check()
    page.get_by_label("Type to give").select_option(label="functional")
    page.get_by_role("button", name="Give it to the ticked codes").click()
    expect(page.get_by_text("Every code has a type")).to_be_visible()
    kinds = ["taxonomic"] * 2 + ["visual perceptual"] * 4 + ["functional"]
    assert types(study) == dict(zip(LABELS, kinds, strict=True))


def test_ticking_a_code_brings_the_button_for_ticked_codes_on_screen(new_page, study, owner):
    page = new_page(owner, viewport={"width": 360, "height": 640})
    page.goto(f"/studies/{study.id}/codebook/types")
    page.get_by_role("checkbox", name="a pet").check()
    expect(page.get_by_role("button", name="Give it to the ticked codes")).to_be_in_viewport()


@pytest.mark.parametrize("own", ["", "functional", "taxonomic"])
def test_a_merge_gives_its_type_to_a_survivor_that_has_none(client, owner, study, own):
    save(client, study, {"a bird": ("", "taxonomic"), "a pet": ("", own)})
    before, merged = types(study), {"a pet": own or "taxonomic"}
    ids = [rows(Code, label=label)[0].id for label in ("a bird", "a pet")]
    with db.write(study.id) as session:
        step = merge(session, *(session.get_one(Code, id_) for id_ in ids), owner.id).id
    assert types(study) == merged
    for after_undo in (before, merged, before):
        with db.write(study.id) as session:
            step = undo(session, session.get_one(Action, step), owner.id).undo.id
        assert types(study) == after_undo
