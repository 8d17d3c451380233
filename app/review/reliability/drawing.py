"""Draws the phrases that are coded twice, and keeps track of how far the draw has come."""

import math
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.accounts.models import Membership
from app.db.columns import table_of
from app.db.transactions import Session, in_batches
from app.review.models import BY_CODERS, RECODABLE, Kind, actions, decisions, phrases, recodings
from app.review.reliability.second_coding import (
    HAS_FIRST_CODING,
    IS_OWN_PHRASE,
    is_listed,
)
from app.studies.models import concepts
from satura.errors import InputError

_memberships = table_of(Membership)
_OPEN = recodings.c.action_id.is_(None)
_IN_THE_TEAM = sa.exists().where(
    _memberships.c.study_id == recodings.c.study_id,
    _memberships.c.account_id == recodings.c.account_id,
)
_WITHOUT_A_CODER = _OPEN & (~_IN_THE_TEAM | IS_OWN_PHRASE)


class DrawProgress(NamedTuple):
    """Counts of drawn phrases. Those `passed_over` also count as to do or without a coder."""

    done: int
    to_do: int
    without_a_coder: int
    passed_over: int

    @property
    def drawn(self) -> int:
        return self.done + self.to_do + self.without_a_coder


def drawable_phrases(study_id: int) -> sa.Select[Any]:
    """Selects the ids of the phrases that people or a model have coded."""
    decided = phrases.join(concepts).join(decisions, decisions.c.id == phrases.c.decision_id)
    own = sa.select(phrases.c.id).select_from(decided).where(concepts.c.study_id == study_id)
    return own.where(decisions.c.method.in_(RECODABLE), is_listed(phrases.c.id))


def decisions_by_coder(session: Session, study_id: int) -> dict[int, int]:
    made = sa.select(actions.c.account_id, sa.func.count()).select_from(actions.join(decisions))
    made = made.where(actions.c.study_id == study_id, actions.c.kind == Kind.DECIDE)
    return dict(session.run(made.group_by(actions.c.account_id)).all())


def draw(session: Session, study_id: int, coder_id: int, share: float) -> list[int]:
    """Phrases for a second coder, in random order, so that any part of the draw is random too.

    They take over the drawn phrases that have lost their coder, and get new ones until `share` of
    the coded phrases are drawn. The same data gives the same draw, so it cannot be tried again.
    """
    if not (coded := set(session.run(drawable_phrases(study_id)).scalars())):
        raise InputError("Nobody has coded anything yet, so there is nothing to recode.")
    theirs = sa.select(decisions.c.phrase_id).filter_by(account_id=coder_id)
    allowed = coded - set(session.run(theirs.where(decisions.c.method.in_(BY_CODERS))).scalars())
    earlier = sa.select(recodings.c.phrase_id, _WITHOUT_A_CODER).filter_by(study_id=study_id)
    lost_its_coder = dict(session.run(earlier.order_by(recodings.c.id)).all())
    taken_over = [id_ for id_, lost in lost_its_coder.items() if lost and id_ in allowed]
    with_a_coder = sum(id_ in coded and not lost for id_, lost in lost_its_coder.items())
    wanted = math.ceil(share * len(coded) - 1e-9) - with_a_coder - len(taken_over)
    free = sorted(allowed - lost_its_coder.keys())
    chosen = taken_over + random.Random(study_id).sample(free, min(max(wanted, 0), len(free)))
    if chosen:
        return chosen
    if wanted <= 0:
        raise InputError("That share of the phrases has been drawn already.")
    raise InputError("This person coded all the remaining phrases. Choose someone else.")


def assign(session: Session, study_id: int, coder_id: int, phrase_ids: Sequence[int]) -> None:
    """The coder is served the phrases in this order."""
    own = {"study_id": study_id, "account_id": coder_id}
    for ids in in_batches(phrase_ids):
        handed_on = recodings.update().where(recodings.c.phrase_id.in_(ids), _WITHOUT_A_CODER)
        session.run(handed_on.values(own))
        # Some may have been erased, or drawn by a colleague, since the draw was read.
        drawn = sa.exists().where(recodings.c.phrase_id == phrases.c.id)
        free = sa.select(phrases.c.id).where(phrases.c.id.in_(ids), ~drawn)
        new = set(session.run(free).scalars())
        rows = [own | {"phrase_id": id_, "awaits_turn": True} for id_ in ids if id_ in new]
        session.run(recodings.insert(), rows)


def cancel(session: Session, study_id: int) -> None:
    """Drop the phrases that are not yet recoded. Those passed over stay on record."""
    open_ = _OPEN & (recodings.c.study_id == study_id)
    any_done = progress(session, study_id).done > 0
    session.run(recodings.delete().where(open_, recodings.c.awaits_turn if any_done else sa.true()))
    session.run(recodings.update().where(open_).values(account_id=None))


def progress(session: Session, study_id: int) -> DrawProgress:
    def count(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
        return sa.func.count().filter(*conditions)

    counts = sa.select(
        count(~_OPEN),
        count(_OPEN, ~_WITHOUT_A_CODER),
        count(_WITHOUT_A_CODER),
        count(_OPEN, ~recodings.c.awaits_turn),
    )
    counts = counts.select_from(recodings).where(recodings.c.study_id == study_id)
    return DrawProgress(*session.run(counts.where(~_OPEN | HAS_FIRST_CODING)).one())


def make_final(session: Session, study_id: int) -> None:
    """Call before showing the codings side by side: after that, neither may be changed."""
    provisional = recodings.update().filter_by(study_id=study_id, provisional=True)
    session.run(provisional.values(provisional=False))
