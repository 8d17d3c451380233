"""Fits a study's ranker to its decisions. It uses its own learner, so no coder has to wait."""

import sqlalchemy as sa

from app.db.transactions import db
from app.review.models import actions, decisions, fitted_rankers
from app.review.settings import change_settings
from app.review.suggestions.learner import Learner, position
from coding.training import LARGEST_TRIAL, refit_due


def refit(study_id: int) -> None:
    """Fit and store a ranker, unless the stored one is recent enough."""
    with db.read() as session:
        if (now := position(session, study_id)) is None:
            return
        learner = Learner(session, study_id)
        learner.catch_up(session, now)
        decided = (
            sa.select(decisions.c.phrase_id).join(actions).where(actions.c.study_id == study_id)
        )
        latest_first = decided.order_by(decisions.c.id.desc()).limit(2 * LARGEST_TRIAL)
        learner.learn_last(session.run(latest_first).scalars().all()[::-1])
    responses = learner.suggester.responses
    if not refit_due(learner.fitted_on, responses):
        return
    fitted = {
        "study_id": study_id,
        "responses": responses,
        "embedding_model": learner.embedding_model,
        "ranker": learner.suggester.fit().to_dict(),
    }
    with db.write(study_id) as session:
        latest = position(session, study_id)
        if latest is not None and latest.ranker == now.ranker:
            session.run(fitted_rankers.delete().filter_by(study_id=study_id))
            session.run(fitted_rankers.insert(), fitted)
            change_settings(session, study_id, guessed_languages=" ".join(learner.languages))
