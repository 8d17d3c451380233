"""Finds a participant by whatever they can give when they write to the researcher."""

import re
from urllib.parse import unquote

import sqlalchemy as sa

from app.db.transactions import Session
from app.exchange.models import imported_participants
from app.protocol.models import answers
from app.recruiters.models import recruits
from app.review.models import phrases
from app.studies.models import concepts
from app.survey.models import listings, participants, responses
from coding.normalise import fold

MAX_SEARCH_LENGTH = 500


def matching(session: Session, study_id: int, search: str) -> sa.ColumnElement[bool]:
    """A condition on participants: those whom `search` identifies, or else those who wrote it."""
    search = search.replace("\0", "\ufffd")[:MAX_SEARCH_LENGTH]
    identified = _identified_by(study_id, search)
    anyone = sa.select(participants.c.id).filter_by(study_id=study_id).where(identified).limit(1)
    return identified if session.run(anyone).first() else _wrote(study_id, search)


def _identified_by(study_id: int, search: str) -> sa.ColumnElement[bool]:
    """A pseudonym or its part, a recruiter's id, an imported name, or a link that holds an id."""
    # A link's path may end in a personal token, and its parameters may hold ids.
    path, _, query = search.strip("<>").partition("?")
    ids = {search, *map(unquote, re.findall(r"=([^&#]+)", query))}
    # Prolific's messages come from "id@email.prolific.com".
    ids |= set(re.findall(r"^(\w+)@email\.prolific\.com?$", search, re.IGNORECASE))
    lowered = [sa.func.lower(each) for each in ids]
    recruited = sa.select(recruits.c.participant_id).where(
        recruits.c.study_id == study_id,
        sa.func.lower(recruits.c.external_id).in_(lowered)
        | sa.func.lower(recruits.c.submission_id).in_(lowered),
    )
    imported = sa.select(imported_participants.c.participant_id).where(
        sa.func.lower(imported_participants.c.name).in_(lowered)
    )
    return (
        participants.c.pseudonym.icontains(search, autoescape=True)
        | participants.c.token.in_(path.split("/"))
        | participants.c.id.in_(recruited)
        | participants.c.id.in_(imported)
    )


def _wrote(study_id: int, search: str) -> sa.ColumnElement[bool]:
    written = (
        sa.select(phrases.c.id)
        .join(concepts)
        .where(concepts.c.study_id == study_id)
        .where(phrases.c.text.contains(fold(search), autoescape=True))
    )
    listed = sa.select(listings.c.participant_id).join(responses)
    answered = sa.select(answers.c.participant_id).where(
        answers.c.text.icontains(search, autoescape=True)
    )
    return participants.c.id.in_(
        listed.where(responses.c.phrase_id.in_(written))
    ) | participants.c.id.in_(answered)
