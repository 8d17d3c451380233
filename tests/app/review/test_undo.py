from app.review.models import Action
from tests.app.factories import add_list, rows
from tests.app.review.coder import coding, labels


def test_a_bulk_decision_undoes_in_one_step_with_the_codes_it_made(study, ana):
    add_list(study, "dog", ["barks", "bites", "digs"])
    ana.decide("digs", "digs")
    bulk = [ana.ruling("barks", "loud"), ana.ruling("bites", "digs"), ana.ruling("digs", "loud")]
    ana.post("decisions", decisions=bulk, bulk=True)
    ana.post("undo")
    assert (coding(study), labels(study)) == (["barks: ?", "bites: ?", "digs: digs"], ["digs"])
    ana.post("undo")
    assert "nothing to undo" in ana.post("undo").json["error"]


def test_an_undo_keeps_what_others_have_done_since(study, ana, ben):
    add_list(study, "dog", ["barks", "bites", "yaps"])
    ana.post("decisions", decisions=[ana.ruling("barks", "loud"), ana.ruling("bites", "loud")])
    ben.decide("bites", "bites")
    ben.decide("yaps", "loud")
    assert ana.post("undo").json["kept"] == 1
    assert coding(study) == ["barks: ?", "bites: bites", "yaps: loud"]


def test_a_rename_is_not_undone_over_a_later_one(study, ana, ben):
    ben.submit("/codebook", label="a")
    ana.change("a", "edit", label="b")
    ben.change("b", "edit", label="c")
    assert "changed since" in ana.post("undo").json["error"]
    ben.post("undo")
    ana.post("undo")
    assert labels(study) == ["a"]


def test_only_a_researcher_undoes_anothers_step_and_only_once(study, ana, ben, researcher):
    add_list(study, "dog", ["barks"])
    action = ana.decide("barks", "barks")
    assert ben.post("undo", action=action).status_code == 403
    assert "Undid: “barks”" in researcher.submit(f"/coding/history/{action}/undo")
    assert "undone already" in ana.submit(f"/coding/history/{action}/undo")
    researcher.submit(f"/coding/history/{rows(Action)[-1].id}/undo")
    assert (coding(study), labels(study)) == (["barks: barks"], ["barks"])


def test_an_undo_that_would_change_nothing_is_refused_and_not_logged(study, ana, ben):
    add_list(study, "dog", ["barks"])
    action = ana.decide("barks", "loud")
    ben.decide("barks", "noisy")
    assert "changed since" in ana.post("undo").json["error"]
    page = ana.submit(f"/coding/history/{action}/undo")
    assert "changed since" in page and "Undid" not in page and ">undone<" not in page
    assert (len(rows(Action)), labels(study)) == (2, ["loud", "noisy"])


def test_undo_goes_on_past_a_code_that_a_colleague_now_uses(study, ana, ben, restart):
    add_list(study, "dog", ["barks", "bites"])
    ana.decide("bites", "bites")
    ana.submit("/codebook", label="loud")
    ben.decide("barks", "loud")
    assert "Undo again for the step before" in ana.post("undo").json["error"]
    assert coding(study) == ["barks: loud", "bites: bites"]
    restart()
    assert ana.post("undo").json["step"]["summary"] == "Undid: “bites” → bites"
    assert coding(study) == ["barks: loud", "bites: ?"]


def test_a_decision_can_be_undone_after_a_colleague_merged_its_code(study, ana, ben):
    add_list(study, "dog", ["barks", "yaps"])
    ana.decide("barks", "loud")
    ben.decide("yaps", "noisy")
    ben.change("loud", "merge", into="noisy")
    ana.post("undo")
    assert coding(study) == ["barks: ?", "yaps: noisy"]


def test_an_undo_spares_a_new_code_that_a_colleague_has_defined(study, ana, ben):
    add_list(study, "dog", ["barks"])
    ana.decide("barks", "loud")
    ben.change("loud", "edit", label="loud", definition="Any noise.")
    ana.post("undo")
    assert (coding(study), ana.code("loud").definition) == (["barks: ?"], "Any noise.")


def test_undoing_a_step_on_one_response_shows_that_response(study, ana):
    for _ in range(2):
        add_list(study, "dog", ["bark"])
    ana.decide("bark", "barks")
    ana.decide("bark", "of a tree", response=1)
    ana.next()
    assert (
        ana.post("undo").json["next"]["response"]["id"] == ana.phrase("bark")["responses"][1]["id"]
    )


def test_the_history_offers_to_redo_what_was_undone(study, ana):
    add_list(study, "dog", ["barks"])
    ana.decide("barks", "loud")
    assert "Redo" not in ana.page("/coding/history")
    ana.post("undo")
    assert "Redo" in ana.page("/coding/history")
