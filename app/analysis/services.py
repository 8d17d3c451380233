"""What the Analysis pages read and store besides responses, such as ratings and earlier norms."""

from collections.abc import Mapping

import sqlalchemy as sa
from sqlmodel import col, select

from app.accounts.models import Membership, Role
from app.analysis.models import EarlierShare, Rating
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
    names = {other: name for other, name, role in found if Role(role).includes(Role.RESEARCHER)}
    return {
        other: names[other] for other in sorted(names, key=lambda id_: alphabetical(names[id_]))
    }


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


def earlier_norms_of(session: Session, study_id: int) -> dict[str, dict[str, float]]:
    """{concept: {property: share of lists}}."""
    stored = table_of(EarlierShare)
    own = sa.select(*stored.c["concept", "property", "share"]).filter_by(study_id=study_id)
    norms: dict[str, dict[str, float]] = {}
    for concept, code, share in session.run(own.order_by(stored.c.id)):
        norms.setdefault(concept, {})[code] = share
    return norms


def concepts_with_earlier_norms(session: Session, study_id: int) -> int:
    concepts = sa.select(sa.func.count(col(EarlierShare.concept).distinct()))
    return session.run(concepts.filter_by(study_id=study_id)).scalar_one()


def replace_earlier_norms(
    session: Session, study_id: int, norms: Mapping[str, Mapping[str, float]]
) -> None:
    """Keep the norms of this study's concepts."""
    labels = [concept.label for concept in concepts_of(session, study_id)]
    rows = [
        {"study_id": study_id, "concept": label, "property": code, "share": share}
        for label, shares in look_up(labels, norms).items()
        for code, share in shares.items()
    ]
    if not rows:
        raise InputError("The file has none of this study’s concepts. Check their spelling.")
    session.run(sa.delete(EarlierShare).filter_by(study_id=study_id))
    session.run(table_of(EarlierShare).insert(), rows)
