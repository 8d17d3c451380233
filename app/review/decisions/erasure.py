"""Erases what a withdrawn participant wrote, from everywhere that coding has carried it."""

import unicodedata
from collections.abc import Collection
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import select

from app.db.transactions import Session, db, in_batches
from app.exchange.models import additions, imported_participants, imports
from app.review.decisions.current import GOVERNS, IDS, rows_by_ids
from app.review.decisions.log import set_code
from app.review.decisions.quotations import ERASED, Quotations, erase_from_definitions
from app.review.models import (
    Code,
    CodeChange,
    Method,
    actions,
    code_changes,
    codes,
    decision_parts,
    decisions,
    phrases,
    primers,
    recoding_parts,
    recodings,
)
from app.studies.models import concepts, studies
from app.survey.models import listings, participants, responses
from coding.normalise import fold


def erase_responses(
    session: Session, study_id: int, participant_id: int, only_id: int | None = None
) -> None:
    """Delete a participant's responses, and the phrases, decisions and labels that only they gave.

    `only_id` limits it to that response. The caller recounts their samples and marks them stale.
    """
    own_listings = sa.select(listings.c.id).filter_by(participant_id=participant_id)
    theirs = responses.c.id == only_id if only_id else responses.c.listing_id.in_(own_listings)
    written = session.run(sa.select(*phrases.c["id", "text"]).join(responses).where(theirs)).all()
    phrase_ids = [phrase.id for phrase in written]
    given = _codes_given(session, phrase_ids)
    session.run(responses.delete().where(theirs))
    still_written = sa.exists().where(responses.c.phrase_id == phrases.c.id)
    for ids in in_batches(phrase_ids):
        session.run(phrases.delete().where(phrases.c.id.in_(ids), ~still_written))
    texts = {fold(each.text) for each in written} | {fold(part.text) for part in given if part.text}
    texts |= set(map(_unpunctuated, texts))
    texts -= _still_written(session, study_id, texts)
    began = session.run(
        sa.select(participants.c.started_at).filter_by(id=participant_id)
    ).scalar_one()
    given_ids = {part.code_id for part in given}
    suspects = _not_older(
        session, given_ids | _named(session, study_id, texts), participant_id, began
    )
    quotations = Quotations(session, study_id, texts)
    erase_from_definitions(session, quotations, codes.c.study_id == study_id, given_ids, began)
    from_words = {part.code_id for part in given if part.method == Method.BAG_OF_WORDS}
    _erase_labels(session, suspects, texts, from_words, quotations)
    _relearn(session, study_id)
    _erase_primers(session, study_id, texts, quotations)


def _unpunctuated(text: str) -> str:
    """As a coder may tidy a phrase into a label."""
    return fold("".join(" " if unicodedata.category(c)[0] == "P" else c for c in text)) or text


def _relearn(session: Session, study_id: int) -> None:
    study = studies.update().where(studies.c.id == study_id)
    session.run(study.values(coding_epoch=studies.c.coding_epoch + 1))
    session.after_commit(lambda: db.cache.forget(study_id))


def _erase_primers(
    session: Session, source_id: int, texts: set[str], quotations: Quotations
) -> None:
    """From the studies on this server that learnt their suggestions from this one."""
    primed = sa.select(*imports.c["id", "study_id"]).filter_by(source_study_id=source_id)
    for import_id, study_id in session.run(primed).all():
        copies = primers.delete().filter_by(data_import_id=import_id)
        for batch in in_batches(texts):
            session.run(copies.where(primers.c.phrase.in_(batch)))
        unwritten = texts - _still_written(session, study_id, texts)
        brought = sa.select(additions.c.code_id).filter_by(data_import_id=import_id)
        created = codes.c.id.in_(brought.filter_by(filled_in=None))
        copied = session.run(sa.select(*codes.c["id", "label"]).where(created)).all()
        quoting = {code.id for code in copied if quotations.removed_from(code.label) != code.label}
        named = _named(session, study_id, unwritten) & {code.id for code in copied}
        erase_from_definitions(session, quotations, codes.c.id.in_(brought), named)
        _erase_labels(session, named | quoting, unwritten, set(), quotations)
        _relearn(session, study_id)


def _codes_given(session: Session, phrase_ids: list[int]) -> list[Any]:
    first = sa.select(*decision_parts.c["code_id", "text"], decisions.c.method).join(decisions)
    second = sa.select(*recoding_parts.c["code_id", "text"], sa.null().label("method"))
    return [
        *rows_by_ids(session, first.where(decisions.c.phrase_id.in_(IDS)), phrase_ids),
        *rows_by_ids(
            session, second.join(recodings).where(recodings.c.phrase_id.in_(IDS)), phrase_ids
        ),
    ]


def _still_written(session: Session, study_id: int, texts: Collection[str]) -> set[str]:
    others = sa.select(phrases.c.text).join(concepts).where(concepts.c.study_id == study_id)
    batches = (others.where(phrases.c.text.in_(batch)) for batch in in_batches(texts))
    pieces = sa.select(decision_parts.c.text).join(codes).filter_by(study_id=study_id)
    split_off = session.run(pieces.where(decision_parts.c.text.is_not(None)).distinct()).scalars()
    whole = {text for query in batches for text in session.run(query).scalars()}
    return whole | set(map(fold, split_off))


def _named(session: Session, study_id: int, texts: set[str]) -> set[int]:
    own = sa.select(codes.c.id).filter_by(study_id=study_id)
    batches = (own.where(codes.c.key.in_(batch)) for batch in in_batches(texts))
    return {code_id for query in batches for code_id in session.run(query).scalars()}


def _not_older(
    session: Session, code_ids: set[int], participant_id: int, began: datetime
) -> set[int]:
    """A label did not come from them if it is from another file, or from before they began."""
    changed = sa.select(code_changes.c.code_id, sa.func.max(actions.c.at)).join(actions)
    changed = changed.where(code_changes.c.code_id.in_(IDS)).group_by(code_changes.c.code_id)
    last = dict(map(tuple, rows_by_ids(session, changed, code_ids)))
    own_file = sa.select(imported_participants.c.data_import_id).filter_by(
        participant_id=participant_id
    )
    brought = sa.select(additions.c.code_id).where(
        additions.c.code_id.in_(IDS), additions.c.data_import_id.not_in(own_file)
    )
    imported = {row.code_id for row in rows_by_ids(session, brought, code_ids)}
    return {id_ for id_ in code_ids if (last[id_] >= began if id_ in last else id_ not in imported)}


def _erase_labels(
    session: Session,
    code_ids: set[int],
    texts: set[str],
    from_words: set[int],
    quotations: Quotations,
) -> None:
    def is_theirs(label: str) -> bool:
        is_their_text = fold(label) in texts or _unpunctuated(label) in texts
        return is_their_text or quotations.removed_from(label) != label

    for code_id in sorted(code_ids):
        code = session.get_one(Code, code_id)
        key = fold(code.label)
        orphan = not any(
            _refers(session, each, code_id) for each in (decision_parts, recoding_parts, primers)
        )
        drawn_from_them = code_id in from_words or any(key in text for text in texts)
        for change in session.exec(select(CodeChange).filter_by(code_id=code_id)):
            if is_theirs(change.label) or (orphan and drawn_from_them):
                change.label = f"{ERASED} {code_id}"
        if is_theirs(code.label) or (orphan and drawn_from_them):
            _relabel(session, code)


def _refers(session: Session, table: sa.Table, code_id: int) -> bool:
    return bool(session.run(sa.select(table.c.id).filter_by(code_id=code_id).limit(1)).first())


def _relabel(session: Session, code: Code) -> None:
    """Name the code after what others wrote for it, or retire it if nobody did."""
    wording = sa.func.coalesce(decision_parts.c.text, phrases.c.text)
    commonest = (
        sa.select(wording)
        .select_from(decision_parts.join(decisions).join(responses, GOVERNS))
        .join(phrases, phrases.c.id == responses.c.phrase_id)
        .where(decision_parts.c.code_id == code.id)
        .group_by(wording)
        .order_by(sa.func.count().desc(), wording)
    )
    example = sa.select(primers.c.phrase).filter_by(code_id=code.id).order_by(primers.c.id)
    label = session.run(commonest.limit(1)).scalar() or session.run(example.limit(1)).scalar()
    if label and _named(session, code.study_id, {fold(label)}):
        label = f"{label} (code {code.id})"
    set_code(session, code, label=label or f"{ERASED} {code.id}", retired=not label)
