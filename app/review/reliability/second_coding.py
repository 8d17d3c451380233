"""Double coding: a second coder recodes a random share of the phrases, blind to the first."""

import math
import random
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.review.decisions.current import INCLUDED_RESPONSES, Target
from app.review.decisions.deciding import Decided, parts_of
from app.review.decisions.log import Part, begin
from app.review.models import (
    BY_CODERS,
    Kind,
    actions,
    decisions,
    phrases,
    recoding_parts,
    recodings,
)
from app.review.settings import settings_of
from app.review.workbench.request_bodies import Ruling
from app.studies.models import samples
from app.survey.models import responses
from satura.errors import InputError

_LISTED = sa.exists(
    sa.select(responses.c.id)
    .select_from(INCLUDED_RESPONSES)
    .where(responses.c.phrase_id == recodings.c.phrase_id)
)


def _to_do(study_id: int, account_id: int) -> sa.Select[Any]:
    own = sa.select(*recodings.c["id", "phrase_id"])
    return own.filter_by(study_id=study_id, account_id=account_id, action_id=None).where(_LISTED)


def coded_phrases(study_id: int) -> sa.Select[Any]:
    """Those that a draw is a share of, each with its concept."""
    return (
        sa.select(responses.c.phrase_id, samples.c.concept_id)
        .select_from(INCLUDED_RESPONSES.join(samples))
        .where(samples.c.study_id == study_id, responses.c.decision_id.is_not(None))
        .distinct()
    )


def decisions_by_coder(session: Session, study_id: int) -> dict[int, int]:
    made = sa.select(actions.c.account_id, sa.func.count()).select_from(actions.join(decisions))
    made = made.where(actions.c.study_id == study_id, actions.c.kind == Kind.DECIDE)
    return dict(session.run(made.group_by(actions.c.account_id)).all())


def draw(session: Session, study_id: int, coder_id: int, share: float) -> list[int]:
    """The phrases, by concept, that top up those drawn to `share` of the decided ones.

    The coder gets none on which they ever decided. The same data gives the same draw, so neither
    a double click nor dropping a draw changes the sample.
    """
    theirs = sa.select(decisions.c.phrase_id).filter_by(account_id=coder_id)
    theirs = theirs.where(decisions.c.method.in_(BY_CODERS))
    earlier = sa.select(recodings.c.phrase_id).filter_by(study_id=study_id)
    concept_of = dict(session.run(coded_phrases(study_id)).all())
    drawn = concept_of.keys() & session.run(earlier).scalars().all()
    free = sorted(concept_of.keys() - drawn - set(session.run(theirs).scalars().all()))
    wanted = math.ceil(share * len(concept_of) - 1e-9) - len(drawn)
    if not concept_of:
        raise InputError("Nothing has been coded yet, so there is nothing to recode.")
    if wanted <= 0:
        raise InputError("That share of the phrases has been drawn already.")
    if not free:
        raise InputError("This person coded all the remaining phrases. Choose someone else.")
    chosen = random.Random(study_id).sample(free, min(wanted, len(free)))
    return sorted(chosen, key=concept_of.__getitem__)


def assign(session: Session, study_id: int, coder_id: int, phrase_ids: Sequence[int]) -> None:
    drawn = sa.exists().where(recodings.c.phrase_id == phrases.c.id)
    free = sa.select(sa.literal(study_id), sa.literal(coder_id), phrases.c.id).where(~drawn)
    for ids in in_batches(phrase_ids):
        rows = free.where(phrases.c.id.in_(ids)).order_by(phrases.c.concept_id, phrases.c.id)
        session.run(recodings.insert().from_select(["study_id", "account_id", "phrase_id"], rows))


def cancel(session: Session, study_id: int) -> None:
    """Drop the drawn phrases that have not been recoded."""
    session.run(recodings.delete().filter_by(study_id=study_id, action_id=None))


def left_for(session: Session, study_id: int, account_id: int) -> int:
    to_do = _to_do(study_id, account_id).subquery()
    return session.run(sa.select(sa.func.count()).select_from(to_do)).scalar_one()


def is_recoding(session: Session, study_id: int, account_id: int) -> bool:
    return next_for(session, study_id, account_id) is not None


def next_for(
    session: Session, study_id: int, account_id: int, skip: Collection[int] = ()
) -> int | None:
    to_do = _to_do(study_id, account_id).where(recodings.c.phrase_id.not_in(skip))
    found = session.run(to_do.order_by(recodings.c.id).limit(1)).first()
    return found.phrase_id if found else None


def visible_to(session: Session, study_id: int, account_id: int) -> sa.ColumnElement[bool]:
    """The phrases whose first coding someone may see: not their own draw until it is done."""
    if not is_recoding(session, study_id, account_id):
        return sa.true()
    drawn = (recodings.c.phrase_id == phrases.c.id) & (recodings.c.account_id == account_id)
    return ~sa.exists().where(drawn)


def is_hidden(session: Session, study_id: int, account_id: int, phrase_id: int) -> bool:
    visible = visible_to(session, study_id, account_id)
    return not session.run(sa.select(phrases.c.id).filter_by(id=phrase_id).where(visible)).first()


def recode(session: Session, study_id: int, account_id: int, rulings: Sequence[Ruling]) -> Decided:
    """Store second codings. Nothing that is in force changes."""
    if any(ruling.response or ruling.reopen for ruling in rulings):
        raise InputError("A second coding gives a whole phrase codes, or marks it invalid.")
    by_phrase = {ruling.phrase: ruling for ruling in rulings}
    asked = _to_do(study_id, account_id).where(recodings.c.phrase_id.in_(by_phrase))
    open_ = {row.phrase_id: row.id for row in session.run(asked)}
    conflicts = [Target(phrase_id) for phrase_id in by_phrase if phrase_id not in open_]
    if not open_:
        return Decided(None, conflicts)
    action = begin(session, study_id, Kind.RECODE, account_id)
    action.details = {"suggestions": settings_of(session, study_id).recoding_suggestions}
    chosen = parts_of(session, action, [by_phrase[phrase_id] for phrase_id in open_])
    rows = [
        part._asdict() | {"recoding_id": recoding_id}
        for recoding_id, parts in zip(open_.values(), chosen, strict=True)
        for part in parts
    ]
    session.run(recoding_parts.insert(), rows)
    session.run(
        recodings.update().where(recodings.c.id.in_(open_.values())).values(action_id=action.id)
    )
    return Decided(action.id, conflicts)


def parts_given(session: Session, phrase_id: int) -> list[Part]:
    given = sa.select(*recoding_parts.c["code_id", "text"]).join(recodings)
    given = given.where(recodings.c.phrase_id == phrase_id).order_by(recoding_parts.c.id)
    return [Part(*row) for row in session.run(given)]


def take_back(session: Session, action_id: int) -> None:
    done = sa.select(recodings.c.id).filter_by(action_id=action_id)
    session.run(recoding_parts.delete().where(recoding_parts.c.recoding_id.in_(done)))
    session.run(recodings.update().filter_by(action_id=action_id).values(action_id=None))
