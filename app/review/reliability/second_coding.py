"""A second coder's work: the drawn phrases, which they recode blind to the first coding."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session, in_batches
from app.review.decisions.current import INCLUDED_RESPONSES, Target
from app.review.decisions.deciding import Decided, final_code
from app.review.decisions.log import Part, begin
from app.review.models import (
    BY_CODERS,
    RECODABLE,
    Code,
    Kind,
    code_changes,
    codes,
    decision_parts,
    decisions,
    phrases,
    primers,
    recoding_parts,
    recodings,
)
from app.review.settings import settings_of
from app.review.workbench.request_bodies import Ruling
from app.survey.models import responses
from coding.normalise import fold
from satura.errors import InputError


def is_listed(phrase_id: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    """Whether an included participant wrote the phrase."""
    written = sa.select(responses.c.id).select_from(INCLUDED_RESPONSES)
    return written.where(responses.c.phrase_id == phrase_id).exists()


_phrase, _decision = phrases.alias(), decisions.alias()
# A drawn phrase can be recoded while a person's or a model's decision on it is in force.
HAS_FIRST_CODING = is_listed(recodings.c.phrase_id) & sa.exists().where(
    _phrase.c.id == recodings.c.phrase_id,
    _decision.c.id == _phrase.c.decision_id,
    _decision.c.method.in_(RECODABLE),
)
# Its second coder has had a hand in the first coding, and so cannot recode it. Here and below,
# "+ 0" keeps SQLite from using the account's index, which would walk through all their rows.
IS_OWN_PHRASE = sa.exists().where(
    _decision.c.phrase_id == recodings.c.phrase_id,
    _decision.c.account_id + 0 == recodings.c.account_id,
    _decision.c.method.in_(BY_CODERS),
)


def _to_do(study_id: int, account_id: int) -> sa.Select[Any]:
    own = sa.select(*recodings.c["id", "phrase_id"])
    own = own.filter_by(study_id=study_id, account_id=account_id, action_id=None)
    return own.where(HAS_FIRST_CODING, ~IS_OWN_PHRASE)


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
    """Selects the phrases whose first coding someone may see.

    Their whole draw is hidden while they work on it, and each phrase until its pair is final.
    """
    own = sa.select(recodings.c.id).filter_by(study_id=study_id, account_id=account_id)
    if not session.run(own.limit(1)).first():
        return sa.true()
    drawn = sa.select(recodings.c.id).where(recodings.c.phrase_id == phrases.c.id)
    hidden = drawn.where(recodings.c.account_id + 0 == account_id, ~IS_OWN_PHRASE)
    if not is_recoding(session, study_id, account_id):
        hidden = hidden.where(recodings.c.action_id.is_(None) | recodings.c.provisional)
    return ~hidden.correlate(phrases).exists()


def is_hidden(session: Session, study_id: int, account_id: int, phrase_id: int) -> bool:
    visible = visible_to(session, study_id, account_id)
    return not session.run(sa.select(phrases.c.id).filter_by(id=phrase_id).where(visible)).first()


def recode(session: Session, study_id: int, account_id: int, rulings: Sequence[Ruling]) -> Decided:
    """Store second codings. Neither the study's decisions nor its codebook change."""
    if any(ruling.response or ruling.reopen for ruling in rulings):
        raise InputError("A second coding gives a whole phrase codes, or marks it invalid.")
    by_phrase = {ruling.phrase: ruling for ruling in rulings}
    asked = _to_do(study_id, account_id).where(recodings.c.phrase_id.in_(by_phrase))
    accepted = {row.id: by_phrase.pop(row.phrase_id) for row in session.run(asked).all()}
    conflicts = list(map(Target, by_phrase))
    if not accepted:
        return Decided(None, conflicts)
    action = begin(session, study_id, Kind.RECODE, account_id)
    action.details = {"suggestions": settings_of(session, study_id).recoding_suggestions}
    named = {choice.code for ruling in accepted.values() for choice in ruling.codes}
    code_ids = _code_ids(session, study_id, account_id, named)
    parts = [
        {"recoding_id": recoding_id, "code_id": code_ids[choice.code], "text": choice.text}
        for recoding_id, ruling in accepted.items()
        for choice in ruling.codes
    ]
    session.run(recoding_parts.insert(), parts)
    done = recodings.update().where(recodings.c.id == sa.bindparam("recoding"))
    session.run(
        done.values(action_id=action.id, provisional=True, awaits_turn=False),
        [{"recoding": id_, "invalid_reason": ruling.invalid} for id_, ruling in accepted.items()],
    )
    own = recodings.update().filter_by(study_id=study_id, account_id=account_id)
    skipped = own.filter_by(action_id=None).where(recodings.c.id < max(accepted))
    session.run(skipped.values(awaits_turn=False))
    if not is_recoding(session, study_id, account_id):
        session.run(own.where(recodings.c.provisional).values(provisional=False))
    return Decided(action.id, conflicts)


def private_labels(session: Session, study_id: int, account_id: int) -> dict[int, str]:
    """The codes that a second coder made up. They stay out of the codebook until adjudication."""
    given = sa.exists().where(
        recoding_parts.c.code_id == codes.c.id,
        recodings.c.id == recoding_parts.c.recoding_id,
        recodings.c.account_id + 0 == account_id,
    )
    own = sa.select(*codes.c["id", "label"]).filter_by(study_id=study_id, key=None)
    return dict(session.run(own.where(codes.c.merged_into_id.is_(None), given)).all())


def listed_as(session: Session, study_id: int, labels: Mapping[int, str]) -> dict[int, int]:
    """For each private code whose label the codebook has too, the id of the codebook's code."""
    listed = sa.select(*codes.c["key", "id"]).filter_by(study_id=study_id)
    by_key: dict[str, int] = {}
    for keys in in_batches(map(fold, labels.values())):
        by_key |= dict(session.run(listed.where(codes.c.key.in_(keys))).all())
    return {id_: by_key[fold(label)] for id_, label in labels.items() if fold(label) in by_key}


def _code_ids(
    session: Session, study_id: int, account_id: int, named: Collection[int | str]
) -> dict[int | str, int]:
    """For each id or label: the codebook's code if it has one, and otherwise a private one."""
    private = {
        fold(text): id_ for id_, text in private_labels(session, study_id, account_id).items()
    }
    found = {}
    for name in sorted(named, key=str):
        label = name if isinstance(name, str) else final_code(session, study_id, name).label
        listed = sa.select(codes.c.id).filter_by(study_id=study_id, key=fold(label))
        if not (code_id := session.run(listed).scalar() or private.get(fold(label))):
            session.add(code := Code(study_id=study_id, label=label, key=None, retired=True))
            session.flush()
            code_id = private[fold(label)] = code.id
        found[name] = code_id
    return found


def parts_given(session: Session, phrase_id: int) -> list[Part]:
    given = sa.select(*recoding_parts.c["code_id", "text"]).join(recodings)
    given = given.where(recodings.c.phrase_id == phrase_id).order_by(recoding_parts.c.id)
    return [Part(*row) for row in session.run(given)]


def take_back(session: Session, action_id: int, account_id: int) -> None:
    """Let a second coder correct a slip, as long as nobody can have compared the two codings."""
    done = sa.select(recodings.c.id).filter_by(action_id=action_id)
    if not session.run(done.filter_by(account_id=account_id, provisional=True)).first():
        raise InputError(
            "This second coding is final. Only its coder can undo one, and only until they have "
            "finished or a researcher has looked at the results."
        )
    parts = recoding_parts.delete().where(recoding_parts.c.recoding_id.in_(done))
    given = session.run(parts.returning(recoding_parts.c.code_id)).scalars().all()
    reopened = {"action_id": None, "invalid_reason": None, "provisional": False}
    session.run(recodings.update().filter_by(action_id=action_id).values(reopened))
    # A private label that nothing refers to would be out of a withdrawal's reach.
    tables = (recoding_parts, decision_parts, code_changes, primers)
    orphan = (~sa.exists().where(table.c.code_id == codes.c.id) for table in tables)
    session.run(codes.delete().where(codes.c.id.in_(given), codes.c.retired, *orphan))
