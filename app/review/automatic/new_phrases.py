"""Codes new phrases without a coder, in the two modes that allow it."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import NamedTuple, cast

import sqlalchemy as sa

from app.db.transactions import Session, db, in_batches
from app.review.automatic.modes import mode_of
from app.review.automatic.threshold import fit_to_accept, measure_if_due
from app.review.decisions.current import INCLUDED_RESPONSES
from app.review.decisions.deciding import usable_code
from app.review.decisions.log import NewDecision, Part, begin, codes_for, record
from app.review.models import (
    BY_PEOPLE,
    CodingSettings,
    DecisionOutcome,
    Kind,
    Method,
    audits,
    decisions,
    phrases,
)
from app.review.settings import change_settings, languages_of, settings_of
from app.review.suggestions.suggesters import learner_of, suggest
from app.review.workbench.queue import claimed_by_others
from app.studies.models import CodingMode, concepts
from app.survey.models import responses
from coding.acceptance import audited
from coding.bag_of_words import bag_of_words
from coding.normalise import fold
from coding.screening import Reason, screen
from coding.spelling import Speller

_AT_ONCE = 200
_SPELT_FROM = 5000
_TOUCHED_BY_A_PERSON = sa.exists().where(
    decisions.c.phrase_id == phrases.c.id,
    decisions.c.response_id.is_(None),
    decisions.c.method.in_(BY_PEOPLE),
)
# What a person has sent back to the queue stays there.
_UNDECIDED = (
    sa.select(
        *phrases.c["id", "text", "concept_id"], concepts.c.name, sa.func.min(responses.c.text)
    )
    .select_from(INCLUDED_RESPONSES.join(phrases).join(concepts))
    .where(responses.c.decision_id.is_(None), concepts.c.study_id == sa.bindparam("study_id"))
    .where(~_TOUCHED_BY_A_PERSON)
    .group_by(phrases.c.id, concepts.c.id)
    .order_by(phrases.c.concept_id, phrases.c.id)
)


class UndecidedPhrase(NamedTuple):
    id: int
    text: str
    concept_id: int
    concept_name: str
    # As a participant typed it. Two spaces, which the text loses, may divide two properties.
    typed: str


def code_new_phrases(study_id: int) -> None:
    """Code what the study's mode allows of its new phrases. Safe to repeat or to overlap."""
    measure_if_due(study_id)
    with db.read() as session:
        mode, settings = mode_of(session, study_id), settings_of(session, study_id)
        if mode == CodingMode.AUTOMATIC and settings.threshold is not None:
            new = phrases.c.id > (settings.examined_phrase_id or 0)
            query = _UNDECIDED.where(new, ~sa.exists().where(audits.c.phrase_id == phrases.c.id))
        elif mode == CodingMode.BAG_OF_WORDS:
            query = _UNDECIDED
        else:
            return
        waiting = list(map(UndecidedPhrase._make, session.run(query, {"study_id": study_id})))
    work = _accept if mode == CodingMode.AUTOMATIC else _bag
    for batch in in_batches(waiting, _AT_ONCE):
        if not work(settings, batch):
            return
    if waiting and mode == CodingMode.AUTOMATIC:
        with db.write(study_id) as session:
            if _unchanged(session, settings, mode):
                change_settings(session, study_id, examined_phrase_id=max(p.id for p in waiting))


def _unchanged(session: Session, settings: CodingSettings, mode: CodingMode) -> bool:
    current = settings_of(session, settings.study_id)
    return mode_of(session, settings.study_id) == mode and current.threshold == settings.threshold


def _still_free(session: Session, study_id: int, ids: Sequence[int]) -> set[int]:
    undecided = sa.select(phrases.c.id).where(phrases.c.id.in_(ids), ~_TOUCHED_BY_A_PERSON)
    found = session.run(undecided.where(phrases.c.decision_id.is_(None))).scalars()
    return set(found) - claimed_by_others(session, study_id, None).keys()


def _accept(settings: CodingSettings, batch: list[UndecidedPhrase]) -> bool:
    """Accept likely suggestions, except those drawn for audit. False if the settings changed."""
    study_id = settings.study_id
    with learner_of(study_id) as learner:
        languages = learner.languages
    likely: dict[int, int] = {}
    for concept_id, group in groupby(batch, lambda phrase: phrase.concept_id):
        own = list(group)
        found = suggest(study_id, concept_id, [phrase.typed for phrase in own], limit=1)
        likely |= {
            phrase.id: cast(int, suggestion.candidates[0].code)
            for phrase, suggestion in zip(own, found, strict=True)
            if fit_to_accept(
                suggestion,
                phrase.concept_name,
                languages,
                settings.threshold or 1,
                settings.implied_parts,
            )
        }
    with db.write(study_id) as session:
        if not _unchanged(session, settings, CodingMode.AUTOMATIC):
            return False
        ids, accepted = list(likely), {}
        drawn_before = sa.select(audits.c.phrase_id).where(audits.c.phrase_id.in_(ids))
        free = _still_free(session, study_id, ids) - set(session.run(drawn_before).scalars())
        for phrase_id in sorted(free):
            code_id = likely[phrase_id]
            if audited(str(phrase_id), settings.audit_share, seed=study_id):
                drawn = {"study_id": study_id, "phrase_id": phrase_id, "code_id": code_id}
                session.run(audits.insert(), drawn)
            else:
                accepted[phrase_id] = code_id
        if accepted:
            action = begin(session, study_id, Kind.AUTOMATIC, None)
            action.details = {"threshold": settings.threshold, "precision": settings.precision}
            new = [
                NewDecision(
                    id_,
                    DecisionOutcome.CODED,
                    [Part(usable_code(session, action, code))],
                    Method.AUTOMATIC,
                )
                for id_, code in accepted.items()
            ]
            record(session, action, new)
    return True


def _bag(settings: CodingSettings, batch: list[UndecidedPhrase]) -> bool:
    """Give each phrase its content words. One with none, or that is no property, is invalid."""
    study_id = settings.study_id
    with db.read() as session:
        languages = languages_of(session, study_id)
        earlier = sa.select(phrases.c.text).where(
            phrases.c.concept_id.in_({each.concept_id for each in batch})
        )
        speller = Speller(languages, session.run(earlier.limit(_SPELT_FROM)).scalars())
    speller.read(each.concept_name for each in batch)
    words = {
        phrase.id: bag_of_words(phrase.text, phrase.concept_name, languages, speller)
        for phrase in batch
    }
    reasons = {phrase.id: screen(phrase.concept_name, phrase.text, languages) for phrase in batch}
    with db.write(study_id) as session:
        if not _unchanged(session, settings, CodingMode.BAG_OF_WORDS):
            return False
        if free := sorted(_still_free(session, study_id, list(words))):
            action = begin(session, study_id, Kind.AUTOMATIC, None)
            valid = {id_: words[id_] for id_ in free if not reasons[id_] and words[id_]}
            codes = codes_for(session, study_id, chain(*valid.values()), action)
            new = [
                NewDecision(
                    id_, DecisionOutcome.CODED, [Part(codes[fold(word)].id) for word in valid[id_]]
                )
                if id_ in valid
                else NewDecision(
                    id_, DecisionOutcome.INVALID, invalid_reason=reasons[id_] or Reason.OFF_TASK
                )
                for id_ in free
            ]
            record(session, action, [each._replace(method=Method.BAG_OF_WORDS) for each in new])
    return True
