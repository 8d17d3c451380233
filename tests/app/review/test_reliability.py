import html
import json
import re

import pytest

from app.accounts.models import Account
from app.db.transactions import db
from app.review.models import Recoding
from app.review.reliability.comparison import by_response, pairs_of, reliability_sentence
from tests.app.factories import add_list, rows, sample_of
from tests.app.review.coder import coding

FIRST = {"barks": "LOUD", "yaps": "LOUD", "fur": "COAT", "hair": "COAT"}


@pytest.fixture
def coded(study, ana, ben):
    add_list(study, "dog", ["barks", "fur"])
    add_list(study, "dog", ["yaps", "hair"])
    add_list(study, "dog", ["barks"])
    for text, label in FIRST.items():
        ana.decide(text, label)


def draw(researcher, name, share=1, **more):
    [account] = rows(Account, name=name)
    return researcher.submit("/reliability", coder=account.id, share=share, **more)


def recode(coder, **changes):
    while (screen := coder.next(recoding=True))["kind"] == "phrase":
        ruling = {
            "phrase": screen["phrase"]["id"],
            "codes": [(FIRST | changes)[screen["phrase"]["text"]]],
        }
        coder.post("decisions", decisions=[ruling], recoding=True)


def figures(study):
    with db.read() as session:
        pairs = pairs_of(session, study.id)
    return by_response(pairs) if pairs else None


def test_the_draw_is_a_share_and_never_of_the_coders_own_phrases(researcher, coded):
    assert "Choose someone else" in draw(researcher, "Ana")
    draw(researcher, "Ben", "50%")
    assert len(rows(Recoding)) == 2
    assert "drawn already" in draw(researcher, "Ben", 0.5)
    draw(researcher, "Ben")
    assert len(rows(Recoding)) == 4


def test_the_second_coder_finds_the_first_coding_nowhere(researcher, ben, coded):
    draw(researcher, "Ben")
    screen = ben.next(recoding=True)
    phrase_id, text = screen["phrase"]["id"], screen["phrase"]["text"]
    replies = [
        screen,
        ben.next(phrase=phrase_id),
        ben.get("responses", phrase=phrase_id),
        ben.post("suggestions", phrase=phrase_id, texts=[text]).json,
        ben.phrase(text),
    ]
    assert not re.search("LOUD|COAT", json.dumps(replies))
    code_page = f"/codebook/{ben.code(FIRST[text].lower()).id}"
    for path in ("/codebook", code_page, "/coding/decisions", "/coding/history"):
        assert not re.search(rf"\b{text}\b", ben.page(path))
    add_list(ben.study, "dog", [f"{text} a lot"])
    assert {top["rests_on"] for top in ben.next()["suggestions"]} == {None}
    recode(ben)
    assert text in ben.page("/coding/decisions")


def test_suggestions_to_the_second_coder_do_not_rest_on_the_phrase_itself(
    study, researcher, ben, coded
):
    draw(researcher, "Ben", recoding_suggestions="y")
    screen = ben.next(recoding=True)
    assert screen["suggestions"]
    assert screen["phrase"]["text"] not in [top["rests_on"] for top in screen["suggestions"]]
    recode(ben)
    with db.read() as session:
        assert "and with suggestions" in reliability_sentence(session, study.id)


def test_adjudication_changes_the_data_and_not_the_figures(study, researcher, ben, coded):
    draw(researcher, "Ben")
    before = coding(study)
    recode(ben, hair="SHAGGY")
    assert coding(study) == before
    # Four of five responses agree, and chance gives (3 * 3 + 2 * 1) / 25.
    found = figures(study)
    assert found[:3] == (5, 0.8, pytest.approx((0.8 - 0.44) / 0.56))
    # Under the second coding U = 5 and Q1 = 2, with no doubleton.
    assert re.findall(r'"num">(\d\.\d+)', researcher.page("/reliability/effects"))[:2] == [
        "1.000",
        "0.600",
    ]

    [url] = re.findall(r'action="([^"]+/second)[^"]*"', researcher.page("/reliability"))
    page = researcher.client.post(html.unescape(url), follow_redirects=True).text
    assert "settle (0)" in page and "hair: SHAGGY" in coding(study)
    assert (figures(study), sample_of(study, "dog").Q1) == (found, 2)
    researcher.post("undo")
    assert "settle (1)" in researcher.page("/reliability") and coding(study) == before


def test_a_response_with_its_own_first_decision_is_compared_on_that(
    study, researcher, ana, ben, coded
):
    ana.decide("barks", "LOUD", "ALERT", response=1)
    ana.decide("fur", invalid="off task")
    draw(researcher, "Ben")
    recode(ben)
    assert figures(study)[:2] == (5, 0.6)
    page = researcher.page("/reliability")
    assert "settle (2)" in page and "ALERT + LOUD" in page


def test_merged_codes_agree_and_a_second_coding_can_be_undone(study, researcher, ana, ben, coded):
    draw(researcher, "Ben")
    recode(ben, hair="SHAGGY")
    ana.change("shaggy", "merge", into="coat")
    assert figures(study).agreement == 1
    again = ben.post("undo", next={"recoding": True}).json["next"]
    assert figures(study).units == 5 - again["phrase"]["responses"]


def test_those_who_coded_least_are_offered_first_as_second_coder(researcher, coded):
    offered = re.findall(r"<option[^>]*>(\w+)</option>", researcher.page("/reliability"))
    assert offered == ["Ben", "Owner", "Ana"]


def test_the_history_shows_a_second_codings_code_only_to_its_coder(researcher, ana, ben, coded):
    draw(researcher, "Ben")
    recode(ben, hair="SHAGGY")
    assert "Second coding of “hair” → SHAGGY" in ben.page("/coding/history")
    for other in (ana, researcher):
        page = other.page("/coding/history")
        assert "Second coding of “hair”" in page
        assert "SHAGGY" not in page


def test_the_methods_give_the_share_that_was_coded_twice(study, researcher, ben, coded):
    draw(researcher, "Ben", 0.5)
    recode(ben)
    with db.read() as session:
        assert "50.0% of the coded phrases (2 phrases, " in reliability_sentence(session, study.id)
