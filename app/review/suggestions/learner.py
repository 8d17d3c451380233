"""A suggester that follows one study's log."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import sqlalchemy as sa

from app.db.transactions import Session
from app.review.codebook.labels import changed_codes
from app.review.models import (
    actions,
    codes,
    coding_settings,
    decisions,
    fitted_rankers,
    phrases,
    primers,
)
from app.review.settings import languages_of
from app.review.suggestions.training_data import (
    Lesson,
    lessons_of_phrases,
    lessons_of_study,
    primer_lessons,
)
from app.settings import Settings
from app.studies.models import concepts, studies
from app.survey.models import responses
from coding.embeddings import Encoder, load_encoder
from coding.ranker import Ranker
from coding.suggester import Suggester
from satura.progress import Progress, no_progress

logger = logging.getLogger(__name__)

# No phrase has this id.
_PRIMERS = 0
_STUDY, _AFTER = (sa.bindparam(name, type_=sa.Integer) for name in ("study_id", "after"))


def _latest(column: sa.Column[Any], name: str) -> sa.Label[int]:
    highest = sa.select(sa.func.coalesce(sa.func.max(column), 0))
    if "study_id" in column.table.c:
        highest = highest.where(column.table.c.study_id == _STUDY)
    return highest.scalar_subquery().label(name)


_POSITION = (
    sa.select(
        studies.c.coding_epoch,
        *coding_settings.c["languages", "guessed_languages"],
        _latest(actions.c.id, "action"),
        _latest(codes.c.revision, "revision"),
        _latest(primers.c.id, "primer"),
        _latest(responses.c.id, "response"),
        _latest(fitted_rankers.c.id, "ranker"),
    )
    .select_from(studies.outerjoin(coding_settings))
    .where(studies.c.id == _STUDY)
)
_DECIDED = (
    sa.select(decisions.c.phrase_id)
    .join(actions)
    .where(actions.c.study_id == _STUDY, actions.c.id > _AFTER)
)
# As a subquery, so that the planner starts from the few new responses and not from the study.
_ITS_STUDY = (
    sa.select(concepts.c.study_id)
    .select_from(concepts.join(phrases))
    .where(phrases.c.id == responses.c.phrase_id)
    .correlate(responses)
)
_REPEATED = sa.select(responses.c.phrase_id).where(
    responses.c.id > _AFTER,
    responses.c.decision_id.is_not(None),
    _ITS_STUDY.scalar_subquery() == _STUDY,
)


@cache
def embeddings() -> tuple[str | None, Encoder | None]:
    """The configured model's name and encoder. One that fails must not stop the estimates."""
    if model := Settings().embedding_model:
        try:
            return model, load_encoder(model)
        except ValueError as error:
            logger.error("%s Suggestions go on without embeddings.", error)
    return None, None


def position(session: Session, study_id: int) -> Any:
    """How far the study's log and codebook have come. None if the study is gone."""
    return session.run(_POSITION, {"study_id": study_id}).first()


class Learner:
    """Starts knowing nothing; `catch_up` teaches it all that happened since its last call."""

    def __init__(self, session: Session, study_id: int) -> None:
        self.study_id = study_id
        self.languages = languages_of(session, study_id)
        self.suggester = Suggester(self.languages, embeddings()[1])
        self.fitted_on = 0
        self._learnt: dict[int, list[Lesson]] = {}
        self._retired: set[int] = set()
        self._seen: Any = None

    def must_start_afresh(self, now: Any) -> bool:
        languages = tuple((now.languages or now.guessed_languages or "").split())
        return now.coding_epoch != self._seen.coding_epoch or (
            now[1:3] != self._seen[1:3] and languages != self.languages
        )

    def catch_up(self, session: Session, now: Any, progress: Progress = no_progress) -> None:
        seen = self._seen
        if now == seen:
            return
        retired, returned = self._read_codes(session, seen.revision if seen else -1)
        if seen:
            self._follow(session, seen)
        else:
            for phrase_id, lessons in lessons_of_study(session, self.study_id, progress):
                self._replace(phrase_id, lessons)
        if not seen or now.primer != seen.primer or retired or returned:
            self._replace(_PRIMERS, primer_lessons(session, self.study_id))
        for code_id in retired:
            self.suggester.remove_code(code_id)
        if not seen or now.ranker != seen.ranker:
            self._load_ranker(session)
        self._seen = now

    @contextmanager
    def blind_to(self, phrase_id: int) -> Iterator[None]:
        """Suggest, for a while, as if nobody had decided on this phrase."""
        lessons = self._learnt.get(phrase_id, [])
        self._replace(phrase_id, [])
        try:
            yield
        finally:
            self._replace(phrase_id, lessons)

    def _read_codes(self, session: Session, after: int) -> tuple[set[int], set[int]]:
        """Take in new labels. Returns the codes that were just retired, and those just restored."""
        before = set(self._retired)
        for code in changed_codes(session, self.study_id, after):
            if code.retired:
                self._retired.add(code.id)
            else:
                self._retired.discard(code.id)
                self.suggester.set_label(code.id, code.label)
        return self._retired - before, before - self._retired

    def _follow(self, session: Session, seen: Any) -> None:
        changed: set[int] = set()
        for query, after in ((_DECIDED, seen.action), (_REPEATED, seen.response)):
            changed.update(
                session.run(query, {"study_id": self.study_id, "after": after}).scalars()
            )
        lessons = lessons_of_phrases(session, changed)
        for phrase_id in sorted(changed):
            self._replace(phrase_id, lessons.get(phrase_id, []))

    def _replace(self, source: int, lessons: Iterable[Lesson]) -> None:
        coded = [lesson for lesson in lessons if lesson.code_id is not None]
        changes = Counter[tuple[int | str, str, int | None]]()
        for sign, some in ((1, coded), (-1, self._learnt.pop(source, []))):
            for lesson in some:
                changes[lesson[:3]] += sign * lesson.responses
        for example, change in changes.items():
            if change:
                teach = self.suggester.learn if change > 0 else self.suggester.forget
                teach(*example, abs(change))
        if coded:
            self._learnt[source] = coded

    def _load_ranker(self, session: Session) -> None:
        fitted = sa.select(fitted_rankers).filter_by(
            study_id=self.study_id, embedding_model=embeddings()[0]
        )
        if stored := session.run(fitted).first():
            # One stored by another release is passed over, and so is soon fitted again.
            with suppress(ValueError):
                self.suggester.ranker = Ranker.from_dict(stored.ranker)
                self.fitted_on = stored.responses
