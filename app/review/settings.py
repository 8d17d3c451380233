"""A study's coding settings, and the languages that its responses are read in."""

import sqlalchemy as sa
from sqlmodel import select

from app.db.transactions import Session
from app.review.models import CodingSettings, phrases
from app.studies.models import concepts, groups, studies

_ENOUGH_TO_GUESS = 100
_GUESSED_FROM = 5000


def settings_of(session: Session, study_id: int) -> CodingSettings:
    """The stored settings, or else the defaults."""
    stored = session.exec(select(CodingSettings).filter_by(study_id=study_id)).first()
    return stored or CodingSettings(study_id=study_id)


def change_settings(session: Session, study_id: int, **values: object) -> None:
    session.add(settings_of(session, study_id).sqlmodel_update(values))


def languages_of(session: Session, study_id: int) -> tuple[str, ...]:
    """The researcher's choice, or else what the phrases look like, or else the pages' languages."""
    if chosen := settings_of(session, study_id).languages:
        return tuple(chosen.split())
    return _guessed(session, study_id) or _declared(session, study_id)


def _guessed(session: Session, study_id: int) -> tuple[str, ...]:
    from coding.lexicon import guess_languages

    first = sa.select(phrases.c.text).join(concepts).filter_by(study_id=study_id)
    texts = session.run(first.limit(_GUESSED_FROM)).scalars().all()
    return tuple(sorted(guess_languages(texts))) if len(texts) >= _ENOUGH_TO_GUESS else ()


def _declared(session: Session, study_id: int) -> tuple[str, ...]:
    spoken = sa.select(sa.func.coalesce(groups.c.language, studies.c.language))
    spoken = spoken.select_from(groups.join(studies)).where(studies.c.id == study_id)
    return tuple(sorted(set(session.run(spoken).scalars())))
