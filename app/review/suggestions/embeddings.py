"""The language model that a study's suggestions use, if any."""

import logging
from functools import cache
from typing import NamedTuple

from app.db.transactions import Session
from app.review.settings import settings_of
from app.settings import Settings
from coding.embeddings import Encoder, load_encoder
from coding.language_models import ENGLISH, MULTILINGUAL

logger = logging.getLogger(__name__)

_loaded = cache(load_encoder)


class Embeddings(NamedTuple):
    model: str | None = None
    encoder: Encoder | None = None


def embeddings(session: Session, study_id: int) -> Embeddings:
    """The server's model, or else the study's. If it fails to load, suggestions go on without."""
    chosen = settings_of(session, study_id).embedding_model
    # A study may come from another server's archive, which must not name just any model or folder.
    own = chosen if chosen in (ENGLISH.name, MULTILINGUAL.name) else None
    if model := Settings().embedding_model or own:
        try:
            return Embeddings(model, _loaded(model))
        except ValueError as error:
            logger.error("%s Suggestions go on without embeddings.", error)
    return Embeddings()
