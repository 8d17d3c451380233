"""Which phrases wait for a coder, in which order, and who has them on screen."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session
from app.review.decisions.current import IDS, INCLUDED_RESPONSES, rows_by_ids
from app.review.models import claims, phrases
from app.rounds.coding import IS_UNREADABLE
from app.studies.models import concepts, samples, studies
from app.survey.models import listings, responses
from estimators.stopping import State

CLAIM_TIME = timedelta(minutes=10)
# In order of urgency: a waiting sample cannot stop until it is coded, and a stopped one can wait.
_STATES = (State.WAITING, State.COLLECTING, State.CAPPED, State.CLOSED, State.COMPLETE)
_SAMPLES_AT_ONCE = 10
_MOST_PENDING = 2000
# The backlog is recounted for this many changed samples. After an import there may be thousands.
_MOST_RECOUNTED = 30

_STUDY = sa.bindparam("study_id", type_=sa.Integer)
# A literal, so that SQLite sees that the partial index applies.
_BEHIND = (samples.c.study_id == _STUDY) & (samples.c.backlog > sa.literal_column("0"))
_IN_STATE = (
    sa.select(samples.c.concept_id)
    .where(_BEHIND, samples.c.state == sa.bindparam("state"))
    .order_by(samples.c.need, samples.c.backlog)
    .limit(sa.bindparam("limit"))
    .offset(sa.bindparam("offset"))
)
# In a study that runs in rounds, these hold up the next round as the waiting ones do.
_UNREADABLE = _IN_STATE.where(IS_UNREADABLE)
_IN_ROUNDS = sa.select(studies.c.in_rounds).where(studies.c.id == _STUDY)
_IS_WAITING = sa.select(samples.c.id).where(
    samples.c.concept_id == sa.bindparam("concept_id"), samples.c.state == State.WAITING
)
_BACKLOG = sa.select(sa.func.coalesce(sa.func.sum(samples.c.backlog), 0)).where(_BEHIND)
_JUST_CHANGED = (
    sa.select(samples.c.backlog)
    .add_columns(
        sa.select(sa.func.count())
        .select_from(INCLUDED_RESPONSES)
        .where(listings.c.sample_id == samples.c.id, responses.c.decision_id.is_(None))
        .scalar_subquery()
    )
    .where(samples.c.study_id == _STUDY, samples.c.stale_since.is_not(None))
    .order_by(samples.c.stale_since.desc())
    .limit(_MOST_RECOUNTED)
)
_UNREVIEWED = sa.func.count().label("responses")
_PENDING = (
    sa.select(*phrases.c["id", "text", "concept_id"], _UNREVIEWED, sa.func.min(responses.c.text))
    .select_from(INCLUDED_RESPONSES.join(phrases))
    .where(phrases.c.concept_id == sa.bindparam("concept_id"), responses.c.decision_id.is_(None))
    .group_by(phrases.c.id)
    .order_by(_UNREVIEWED.desc(), phrases.c.id)
    .limit(_MOST_PENDING)
)
_SAME_TEXT = (
    sa.select(*phrases.c["id", "text", "concept_id"], *concepts.c["name", "label"], _UNREVIEWED)
    .select_from(INCLUDED_RESPONSES.join(phrases).join(concepts))
    .where(phrases.c.id.in_(IDS), responses.c.decision_id.is_(None))
    .group_by(phrases.c.id, concepts.c.id)
)
_WITH_TEXTS = sa.select(
    phrases.c.id,
    sa.select(concepts.c.study_id).where(concepts.c.id == phrases.c.concept_id).scalar_subquery(),
).where(phrases.c.text.in_(sa.bindparam("texts", expanding=True)), phrases.c.decision_id.is_(None))
_CLAIMED = (
    sa.select(*claims.c["phrase_id", "account_id"], phrases.c.concept_id)
    .join(phrases)
    .where(claims.c.study_id == _STUDY, claims.c.until > sa.bindparam("now"))
)
_RELEASE = claims.delete().where(
    claims.c.study_id == _STUDY, claims.c.account_id == sa.bindparam("account_id")
)


class PendingPhrase(NamedTuple):
    """`typed` is one participant's own spelling and spacing of the text."""

    id: int
    text: str
    concept_id: int
    responses: int
    typed: str

    def shown(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("id", "text", "concept_id", "responses")}


class SameText(NamedTuple):
    id: int
    text: str
    concept_id: int
    concept_name: str
    concept_label: str
    responses: int


def backlog(session: Session, study_id: int) -> int:
    """The number of unreviewed responses. Samples that have just changed are counted afresh."""
    study = {"study_id": study_id}
    change = sum(fresh - stored for stored, fresh in session.run(_JUST_CHANGED, study))
    return session.run(_BACKLOG, study).scalar_one() + change


def concepts_behind(session: Session, study_id: int) -> list[dict[str, Any]]:
    """The concepts with unreviewed responses, in the order of the queue."""
    holds_up_round = IS_UNREADABLE & _IN_ROUNDS.scalar_subquery()
    ranks = ((samples.c.state == state, 2 * at) for at, state in enumerate(_STATES))
    rank = sa.case((holds_up_round, 1), *ranks)
    query = (
        sa.select(*concepts.c["id", "label"], sa.func.sum(samples.c.backlog).label("backlog"))
        .select_from(samples.join(concepts))
        .where(_BEHIND)
        .group_by(concepts.c.id)
        .order_by(sa.func.min(rank), sa.func.min(samples.c.need), "backlog", concepts.c.id)
    )
    return [row._asdict() for row in session.run(query, {"study_id": study_id})]


def pending(
    session: Session, concept_id: int, without: Collection[int] = ()
) -> list[PendingPhrase]:
    """A concept's undecided phrases, those with the most responses first."""
    rows = session.run(_PENDING, {"concept_id": concept_id})
    return [PendingPhrase(*row) for row in rows if row.id not in without]


def with_texts(session: Session, study_id: int, texts: Collection[str]) -> list[SameText]:
    """The undecided phrases that have one of these texts, in any concept."""
    # In two steps, so that the planner starts from the texts and not from the study's responses.
    found = session.run(_WITH_TEXTS, {"texts": list(texts)})
    ids = [phrase_id for phrase_id, its_study in found if its_study == study_id]
    return [SameText(*row) for row in rows_by_ids(session, _SAME_TEXT, ids)]


def concept_order(
    session: Session, study_id: int, current: int | None, occupied: Collection[int]
) -> Iterator[int]:
    """Concepts in the order of the queue: those waiting for coders, then those nearly complete.

    A coder keeps to the `current` concept unless another is waiting. Among those in one state,
    concepts `occupied` by other coders come last.
    """
    if current and session.run(_IS_WAITING, {"concept_id": current}).first():
        yield current
    for state in _STATES:
        shared = []
        for concept_id in _in_state(session, study_id, state):
            if concept_id in occupied:
                shared.append(concept_id)
            else:
                yield concept_id
        yield from shared
        if state == State.WAITING:
            if session.run(_IN_ROUNDS, {"study_id": study_id}).scalar():
                unreadable = _in_state(session, study_id, State.COLLECTING, _UNREADABLE)
                yield from sorted(unreadable, key=lambda id_: (id_ != current, id_ in occupied))
            if current:
                yield current


def _in_state(
    session: Session, study_id: int, state: State, query: sa.Select[Any] = _IN_STATE
) -> Iterator[int]:
    page = {"study_id": study_id, "state": state, "limit": _SAMPLES_AT_ONCE}
    offset = 0
    while found := session.run(query, page | {"offset": offset}).scalars().all():
        yield from found
        offset += len(found)


def claimed_by_others(session: Session, study_id: int, account_id: int | None) -> dict[int, int]:
    """The concept of each phrase that is on another coder's screen."""
    rows = session.run(_CLAIMED, {"study_id": study_id, "now": now()})
    return {row.phrase_id: row.concept_id for row in rows if row.account_id != account_id}


def claim(session: Session, study_id: int, account_id: int, phrase_ids: Collection[int]) -> bool:
    """Exchange the coder's claims for these, unless someone has just claimed or decided one."""
    undecided = sa.select(sa.func.count()).where(
        phrases.c.id.in_(phrase_ids), phrases.c.decision_id.is_(None)
    )
    if phrase_ids and (
        session.run(undecided).scalar_one() < len(phrase_ids)
        or not claimed_by_others(session, study_id, account_id).keys().isdisjoint(phrase_ids)
    ):
        return False
    mine = {"study_id": study_id, "account_id": account_id}
    session.run(_RELEASE, mine)
    until = now() + CLAIM_TIME
    session.run(claims.insert(), [mine | {"phrase_id": id_, "until": until} for id_ in phrase_ids])
    return True
