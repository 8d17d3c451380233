"""What the workbench shows of a phrase: suggestions, warnings, its cluster and its lists."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import chain
from typing import Any, NamedTuple, cast

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import INCLUDED_RESPONSES, read_codes, read_decisions
from app.review.models import decisions, phrases
from app.review.outside.proposals import proposed_for
from app.review.suggestions.suggesters import learner_of
from app.review.workbench.context import described, responses_in_context
from app.review.workbench.queue import PendingPhrase
from app.studies.models import concepts
from app.survey.models import responses
from coding.clusters import similar
from coding.normalise import fold, tidy
from coding.screening import screen
from coding.splitting import split
from coding.suggester import Candidate, Suggestion

_LISTS_SHOWN = 3
_FOLLOWERS = (
    sa.select(sa.func.count())
    .select_from(INCLUDED_RESPONSES)
    .where(responses.c.phrase_id == phrases.c.id)
)
_PHRASE = (
    sa.select(*phrases.c["id", "text", "decision_id", "concept_id"])
    .add_columns(*concepts.c["study_id", "name", "label"])
    .add_columns(
        _FOLLOWERS.scalar_subquery().label("responses"),
        _FOLLOWERS.where(responses.c.pinned).scalar_subquery().label("pinned"),
    )
    .select_from(phrases.join(concepts))
    .where(phrases.c.id == sa.bindparam("phrase_id"))
)


class ShownPhrase(NamedTuple):
    """`pinned` counts its responses that have a decision of their own."""

    id: int
    text: str
    decision_id: int | None
    concept_id: int
    study_id: int
    concept_name: str
    concept_label: str
    responses: int
    pinned: int


def find_phrase(session: Session, study_id: int, phrase_id: int) -> ShownPhrase | None:
    """None unless an included participant of the study wrote it."""
    row = session.run(_PHRASE, {"phrase_id": phrase_id}).first()
    return ShownPhrase(*row) if row and row.study_id == study_id and row.responses else None


def first_coding(
    session: Session, phrase: ShownPhrase, pending: Sequence[PendingPhrase] = ()
) -> dict[str, Any]:
    """`pending` are the concept's other undecided phrases, from which the cluster is drawn."""
    card, languages = _card(session, phrase, suggesting=True, blind=False)
    members = similar(phrase.text, [other.text for other in pending], languages)
    proposed = proposed_for(
        session, phrase.study_id, [phrase.id, *(pending[at].id for at in members)]
    )
    own = proposed.get(phrase.id)
    # One keystroke must not overrule a proposal that the coder has not seen.
    card["cluster"] = [
        pending[at]._asdict() for at in members if proposed.get(pending[at].id, own) == own
    ]
    card["proposal"] = own._asdict() if own and not phrase.decision_id else None
    card["phrase"]["decision"] = described(session, [phrase.decision_id]).get(phrase.decision_id)
    card["phrase"]["pinned"] = phrase.pinned
    return card


def decided_with(
    session: Session, phrase: ShownPhrase, action_id: int, visible: sa.ColumnElement[bool]
) -> list[dict[str, Any]]:
    """The other phrases of an earlier step that still have the same code as this one."""
    in_step = sa.select(decisions.c.phrase_id).filter_by(action_id=action_id, response_id=None)
    count = _FOLLOWERS.scalar_subquery().label("responses")
    members = sa.select(*phrases.c["id", "text"], count, phrases.c.decision_id.label("seen"))
    members = members.where(phrases.c.id.in_(in_step), phrases.c.id != phrase.id, visible)
    rows = session.run(
        members.where(phrases.c.concept_id == phrase.concept_id).order_by(phrases.c.id)
    ).all()
    found = read_decisions(session, [phrase.decision_id, *(row.seen for row in rows)])
    own = found[phrase.decision_id or 0].meaning
    return [
        row._asdict()
        for row in rows
        if row.responses and row.seen and found[row.seen].meaning == own
    ]


def second_coding(session: Session, phrase: ShownPhrase, suggesting: bool) -> dict[str, Any]:
    """The card for a second coder, which shows nothing of the first coding."""
    card, _ = _card(session, phrase, suggesting, blind=True)
    card["responses"] = [without_decision(response) for response in card["responses"]]
    return card


def without_decision(response: dict[str, Any]) -> dict[str, Any]:
    return response | {"decision": None, "pinned": False}


def options(
    session: Session, phrase: ShownPhrase, texts: Sequence[str], blind: bool
) -> list[dict[str, Any]]:
    """Suggestions for a phrase's text or its parts."""
    with (
        learner_of(phrase.study_id) as learner,
        learner.blind_to(phrase.id) if blind else nullcontext(),
    ):
        found = learner.suggester.suggest(phrase.concept_id, texts)
    return offered(session, found)


def offered(session: Session, suggestions: Sequence[Suggestion]) -> list[dict[str, Any]]:
    ids = [[cast(int, top.code) for top in each.candidates] for each in suggestions]
    codes = read_codes(session, chain(*ids))
    return [
        {
            "p_new": suggestion.p_new,
            "suggestions": [
                codes[code_id]._asdict()
                | {
                    "p": candidate.p,
                    "rests_on": _example(candidate, codes[code_id].label),
                    "difference": candidate.difference and candidate.difference.message,
                }
                # A code made after this snapshot began is left for the next phrase.
                for code_id, candidate in zip(own, suggestion.candidates, strict=True)
                if code_id in codes
            ],
        }
        for own, suggestion in zip(ids, suggestions, strict=True)
    ]


def _example(candidate: Candidate, label: str) -> str | None:
    """The earlier phrase that a suggestion rests on, unless it would only repeat the label."""
    repeats = candidate.rests_on_label or fold(candidate.rests_on) == fold(label)
    return None if repeats else candidate.rests_on


def _card(
    session: Session, phrase: ShownPhrase, suggesting: bool, blind: bool
) -> tuple[dict[str, Any], Sequence[str]]:
    with learner_of(phrase.study_id) as learner:
        languages = learner.languages
    shown = responses_in_context(session, responses.c.phrase_id == phrase.id, _LISTS_SHOWN)
    text = tidy(shown[0]["text"])
    card: dict[str, Any] = {
        "kind": "phrase",
        "concept": {"id": phrase.concept_id, "label": phrase.concept_label},
        "phrase": {"id": phrase.id, "text": text, "responses": phrase.responses, "decision": None},
        "responses": shown,
        "cluster": [],
        "suggestions": [],
        "p_new": None,
        "invalid": None,
        "parts": [],
    }
    if suggesting:
        reason = screen(phrase.concept_name, phrase.text, languages)
        card |= options(session, phrase, [phrase.text], blind)[0] | {
            "invalid": reason and {"reason": reason, "message": reason.message},
            "parts": split(text, languages),
        }
    return card, languages
