"""What the Analysis pages read and store besides responses: ratings, targets and other studies."""

from collections.abc import Mapping

import sqlalchemy as sa
from sqlmodel import col, select

from app.accounts.models import Membership, Role
from app.analysis.models import Rating
from app.db.columns import table_of
from app.db.transactions import Session
from app.studies.models import Concept, Study
from satura.analysis.lookup import look_up
from satura.errors import InputError
from satura.ordering import alphabetical

MOST_SCALES = 50


def concepts_of(session: Session, study_id: int) -> list[Concept]:
    return list(session.exec(select(Concept).filter_by(study_id=study_id)))


def comparable_studies(session: Session, study_id: int, account_id: int | None) -> dict[int, str]:
    """The other studies whose data the account may see."""
    found = session.exec(
        select(Study.id, Study.name, Membership.role)
        .join(Membership)
        .where(Membership.account_id == account_id, Study.id != study_id)
    )
    in_order = sorted(found, key=lambda row: alphabetical(row[1]))
    return {other: name for other, name, role in in_order if Role(role).includes(Role.RESEARCHER)}


def ratings_of(session: Session, study_id: int) -> dict[str, dict[str, float]]:
    """{scale: {concept: rating}}, for the concepts that the study has now."""
    stored: dict[str, dict[str, float]] = {}
    for rating in session.exec(
        select(Rating).filter_by(study_id=study_id).order_by(col(Rating.id))
    ):
        stored.setdefault(rating.scale, {})[rating.concept] = rating.value
    labels = [concept.label for concept in concepts_of(session, study_id)] if stored else []
    return {scale: found for scale, each in stored.items() if (found := look_up(labels, each))}


def replace_ratings(
    session: Session, study_id: int, scales: Mapping[str, Mapping[str, float]]
) -> None:
    """Keep the ratings of this study's concepts."""
    if len(scales) > MOST_SCALES:
        raise InputError(
            f"The file has {len(scales)} columns of numbers; the limit is {MOST_SCALES}."
        )
    labels = [concept.label for concept in concepts_of(session, study_id)]
    rows = [
        {"study_id": study_id, "concept": label, "scale": scale.replace("\0", ""), "value": value}
        for scale, values in scales.items()
        for label, value in look_up(labels, values).items()
    ]
    if not rows:
        raise InputError("The file rates none of this study’s concepts. Check their spelling.")
    session.run(sa.delete(Rating).filter_by(study_id=study_id))
    session.run(table_of(Rating).insert(), rows)
