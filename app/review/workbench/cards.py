"""What the workbench shows of a phrase: suggestions, warnings, its cluster and its lists."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.decisions.current import INCLUDED_RESPONSES, read_codes
from app.review.models import phrases
from app.review.suggestions.suggesters import learner_of
from app.review.workbench.context import described, responses_in_context
from app.studies.models import concepts
from app.survey.models import responses
from coding.clusters import similar
from coding.normalise import fold, tidy
from coding.screening import screen
from coding.splitting import split

_LISTS_SHOWN = 3
_FOLLOWERS = (
    sa.select(sa.func.count())
    .select_from(INCLUDED_RESPONSES)
    .where(responses.c.phrase_id == phrases.c.id)
)
_PHRASE = (
    sa.select(phrases, concepts.c.study_id, concepts.c.name, concepts.c.label)
    .add_columns(
        _FOLLOWERS.scalar_subquery().label("responses"),
        _FOLLOWERS.where(responses.c.pinned).scalar_subquery().label("pinned"),
    )
    .select_from(phrases.join(concepts))
    .where(phrases.c.id == sa.bindparam("phrase_id"))
)


def find_phrase(session: Session, study_id: int, phrase_id: int) -> Any:
    """The phrase with its concept, or None unless an included participant of the study wrote it."""
    phrase = session.run(_PHRASE, {"phrase_id": phrase_id}).first()
    return phrase if phrase and phrase.study_id == study_id and phrase.responses else None


def first_coding(session: Session, phrase: Any, pending: Sequence[Any] = ()) -> dict[str, Any]:
    """`pending` are the concept's other undecided phrases, from which the cluster is drawn."""
    card, languages = _card(session, phrase, suggesting=True, blind=False)
    members = similar(phrase.text, [other.text for other in pending], languages)
    card["cluster"] = [pending[at]._asdict() for at in members]
    card["phrase"]["decision"] = described(session, [phrase.decision_id])[phrase.decision_id]
    card["phrase"]["pinned"] = phrase.pinned
    return card


def second_coding(session: Session, phrase: Any, suggesting: bool) -> dict[str, Any]:
    """Holds nothing of the first coding."""
    card, _ = _card(session, phrase, suggesting, blind=True)
    card["responses"] = [without_decision(response) for response in card["responses"]]
    return card


def without_decision(response: dict[str, Any]) -> dict[str, Any]:
    return response | {"decision": None, "pinned": False}


def options(
    session: Session, phrase: Any, texts: Sequence[str], blind: bool
) -> list[dict[str, Any]]:
    """Suggestions for a phrase's text or its parts."""
    with (
        learner_of(phrase.study_id) as learner,
        learner.blind_to(phrase.id) if blind else nullcontext(),
    ):
        found = learner.suggester.suggest(phrase.concept_id, texts)
    return offered(session, found)


def offered(session: Session, suggestions: Sequence[Any]) -> list[dict[str, Any]]:
    codes = read_codes(session, (top.code for each in suggestions for top in each.candidates))
    return [
        {
            "p_new": suggestion.p_new,
            "suggestions": [
                codes[candidate.code]._asdict()
                | {
                    "p": candidate.p,
                    "rests_on": _example(candidate, codes[candidate.code].label),
                    "difference": candidate.difference and candidate.difference.message,
                }
                # A code made after this snapshot began is left for the next phrase.
                for candidate in suggestion.candidates
                if candidate.code in codes
            ],
        }
        for suggestion in suggestions
    ]


def _example(candidate: Any, label: str) -> str | None:
    """The earlier phrase that a suggestion rests on, unless it would only repeat the label."""
    repeats = candidate.rests_on_label or fold(candidate.rests_on) == fold(label)
    return None if repeats else candidate.rests_on


def _card(
    session: Session, phrase: Any, suggesting: bool, blind: bool
) -> tuple[dict[str, Any], Sequence[str]]:
    with learner_of(phrase.study_id) as learner:
        languages = learner.languages
    shown = responses_in_context(session, responses.c.phrase_id == phrase.id, _LISTS_SHOWN)
    text = tidy(shown[0]["text"])
    card: dict[str, Any] = {
        "kind": "phrase",
        "concept": {"id": phrase.concept_id, "label": phrase.label},
        "phrase": {"id": phrase.id, "text": text, "responses": phrase.responses, "decision": None},
        "responses": shown,
        "cluster": [],
        "suggestions": [],
        "p_new": None,
        "invalid": None,
        "parts": [],
    }
    if suggesting:
        reason = screen(phrase.name, phrase.text, languages)
        card |= options(session, phrase, [phrase.text], blind)[0] | {
            "invalid": reason and {"reason": reason, "message": reason.message},
            "parts": split(text, languages),
        }
    return card, languages
