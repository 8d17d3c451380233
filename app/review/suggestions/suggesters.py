"""Each study's suggester in this process, brought up to date whenever it is used."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from app.db.transactions import Session, db, in_batches
from app.jobs.queue import send
from app.review.codebook.labels import Labels, current_labels
from satura.errors import InputError

if TYPE_CHECKING:
    from app.review.suggestions.learner import Learner
    from coding.suggester import Suggestion

REFIT_TASK = "refit_ranker"
# The lock is given up this often, so that a long request never holds up a coder.
_PHRASES_AT_ONCE = 75
_ASK_AGAIN_SECONDS = 60
_PATIENCE_SECONDS = 0.7


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    learner: "Learner | None" = None
    loaded: float = 0
    labels: Labels | None = None
    refit_asked: tuple[int, float] = (-1, 0)


def _slot(study_id: int) -> _Slot:
    return db.cache.get(_Slot, study_id, _Slot)


@contextmanager
def learner_of(study_id: int) -> Iterator["Learner"]:
    """The study's learner, which knows every committed decision. Never call it while writing."""
    slot = _slot(study_id)
    with slot.lock:
        learner = _caught_up(slot, study_id)
        _ask_for_refit(slot, learner)
        yield learner


def suggest(
    study_id: int,
    concept_id: int,
    texts: Sequence[str],
    limit: int = 5,
    waiting: Sequence[str] = (),
) -> list["Suggestion"]:
    """A suggestion for each text, in order. Its candidates' codes are ids.

    The texts, and the concept's other `waiting` ones, hint at the codes that it will need.
    """
    found, waiting = [], [*waiting, *texts]
    for batch in in_batches(texts, _PHRASES_AT_ONCE):
        with learner_of(study_id) as learner:
            found += learner.suggester.suggest(concept_id, batch, limit, waiting)
    return found


def labels_of(session: Session, study_id: int) -> Mapping[int, str]:
    """The label of each code in the codebook. It does not wait for the suggester to load."""
    slot = _slot(study_id)
    slot.labels = labels = current_labels(session, study_id, slot.labels)
    return labels.by_id


def still_loading(study_id: int) -> float | None:
    """The share of the suggester that has loaded in the background, or None once it is ready."""
    slot = _slot(study_id)
    if _is_ready(slot.learner):
        return None
    if not slot.lock.locked():
        loader = threading.Thread(target=_load, args=(study_id,), daemon=True)
        loader.start()
        loader.join(_PATIENCE_SECONDS)
    elif slot.lock.acquire(timeout=_PATIENCE_SECONDS):
        slot.lock.release()
    return None if _is_ready(slot.learner) else slot.loaded


def _is_ready(learner: "Learner | None") -> bool:
    from app.review.suggestions.learner import position

    if learner is None:
        return False
    with db.read() as session:
        now = position(session, learner.study_id)
    return now is None or not learner.must_start_afresh(now)


def _load(study_id: int) -> None:
    with learner_of(study_id):
        pass


def _caught_up(slot: _Slot, study_id: int) -> "Learner":
    from app.review.suggestions.learner import Learner, position

    with db.read() as session:
        now = position(session, study_id)
        if now is None or (slot.learner and slot.learner.must_start_afresh(now)):
            slot.learner = None
        if now is None:
            raise InputError("This study has been deleted.")
        learner = slot.learner or Learner(session, study_id)
        try:
            learner.catch_up(session, now, lambda share: setattr(slot, "loaded", share))
        except BaseException:
            slot.learner = None
            raise
    slot.learner = learner
    return learner


def _ask_for_refit(slot: _Slot, learner: "Learner") -> None:
    from coding.training import refit_due

    replacing, at = slot.refit_asked
    asked = replacing == learner.fitted_on and time.monotonic() < at + _ASK_AGAIN_SECONDS
    if not asked and refit_due(learner.fitted_on, learner.suggester.responses):
        slot.refit_asked = learner.fitted_on, time.monotonic()
        send(REFIT_TASK, learner.study_id)
