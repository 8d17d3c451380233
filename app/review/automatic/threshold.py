"""Measures, on a study's own decisions, how likely a suggestion must be to be accepted."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from app.db.transactions import Session, db
from app.review.automatic.modes import mode_of
from app.review.models import codes
from app.review.settings import change_settings, languages_of, settings_of
from app.review.suggestions.embeddings import embeddings
from app.review.suggestions.suggesters import learner_of
from app.review.suggestions.training_data import CodedExample, examples_of_study, primer_examples
from app.studies.models import CodingMode, concepts
from coding.acceptance import acceptable, choose_threshold
from coding.screening import screen
from coding.splitting import split
from coding.suggester import Suggester, Suggestion

_MOST_TRIALS = 4000
_FEWEST_NEW_RESPONSES = 50


def fit_to_accept(
    suggestion: Suggestion,
    concept: str,
    languages: Sequence[str],
    p: float,
    implied_parts: bool = False,
) -> bool:
    """Likely enough, and with no sign of a negation, a number, a second property or no property."""
    text = suggestion.phrase
    return (
        acceptable(suggestion, p)
        and not screen(concept, text, languages)
        and not split(text, languages, implied_parts)
    )


def measure_if_due(study_id: int) -> None:
    """Set the threshold anew once the responses that people have coded have grown by a fifth."""
    with db.read() as session:
        if mode_of(session, study_id) != CodingMode.AUTOMATIC:
            return
    with learner_of(study_id) as learner:
        decided = learner.suggester.responses
    with db.read() as session:
        last = settings_of(session, study_id).measured_at
        if last is not None and abs(decided - last) < max(_FEWEST_NEW_RESPONSES, last / 5):
            return
        trials = list(_trials(session, study_id))
    with db.write(study_id) as session:
        found = choose_threshold(trials, settings_of(session, study_id).precision)
        change_settings(
            session,
            study_id,
            threshold=found and found.p,
            threshold_precision=found and found.precision,
            threshold_decisions=found.decisions if found else 0,
            measured_at=decided,
            examined_phrase_id=None,
        )


def _trials(session: Session, study_id: int) -> Iterator[tuple[float, bool]]:
    """Replay the later phrases in order: suggest from the earlier ones alone, then learn.

    A code is unknown until its first use, and the ranker has seen none of the trials.
    """
    languages = languages_of(session, study_id)
    names = dict(
        session.run(sa.select(*concepts.c["id", "name"]).filter_by(study_id=study_id)).all()
    )
    unseen = dict(
        session.run(sa.select(*codes.c["id", "label"]).filter_by(study_id=study_id)).all()
    )
    suggester = Suggester(languages, embeddings(session, study_id).encoder)

    def learn(examples: list[CodedExample]) -> None:
        for example in examples:
            if example.code_id in unseen:
                suggester.set_label(example.code_id, unseen.pop(example.code_id))
            if example.code_id:
                suggester.learn(example.concept, example.text, example.code_id, example.responses)

    decided = [examples for _, examples in sorted(examples_of_study(session, study_id))]
    start = max(len(decided) // 3, len(decided) - _MOST_TRIALS)
    for examples in (primer_examples(session, study_id), *decided[:start]):
        learn(examples)
    suggester.fit()
    for examples in decided[start:]:
        usual = max(examples, key=lambda example: example.responses)
        [suggestion] = suggester.suggest(usual.concept, [usual.phrase], limit=1)
        if fit_to_accept(suggestion, names[usual.concept], languages, 0):
            top = suggestion.candidates[0]
            yield top.p, top.code == usual.code_id and usual.text == usual.phrase
        learn(examples)
