"""Turns the suggestion of synonyms on for a study, which first needs a model."""

import logging
from typing import Any

from app.db.transactions import Session, db
from app.jobs.kinds import performs
from app.jobs.models import JobKind
from app.jobs.runner import RunningJob
from app.review.settings import change_settings, languages_of, settings_of
from app.studies.services import log_change
from satura.errors import InputError

logger = logging.getLogger(__name__)


@performs(JobKind.SUGGEST_SYNONYMS)
def suggest_synonyms(job: RunningJob, study_id: int) -> dict[str, Any]:
    from coding.embeddings import load_encoder
    from coding.language_models import model_for

    with db.read() as session:
        model = model_for(languages_of(session, study_id)).name
    try:
        load_encoder(model, job.report)
    except ValueError as error:
        # Cancelling the job interrupts the download too. This raises that again.
        job.report(job.progress)
        logger.warning("%s", error)
        raise InputError(
            "The language model could not be downloaded, so nothing has changed. Check that the "
            "server can reach huggingface.co and has 1 GB of free disk space, and try again."
        ) from error
    with db.write(study_id) as session:
        use_model(session, study_id, model, job.account_id)
    return {"message": "Suggestions now include synonyms."}


def use_model(session: Session, study_id: int, model: str | None, account_id: int | None) -> None:
    """A new model changes the probabilities, so automatic acceptance is measured again."""
    if settings_of(session, study_id).embedding_model != model:
        change_settings(session, study_id, embedding_model=model, threshold=None, measured_at=None)
        change = f"on, with the model {model}" if model else "off"
        log_change(session, study_id, f"Turned the suggestion of synonyms {change}.", account_id)
