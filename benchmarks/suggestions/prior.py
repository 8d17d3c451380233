"""Fit the built-in ranker, coding/ranker.json: `make ranker`. Run it whenever the features change.

CPN-120, CSLB and the climate study are kept out, so that they can measure it. So are the fifth
fold and the hidden concepts of the studies that it is fitted on.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from benchmarks.common.coded_studies import Coded, hidden_concepts, load
from coding import descent
from coding.embeddings import Encoder, load_encoder
from coding.language_models import MULTILINGUAL
from coding.lexicon import guess_languages
from coding.suggester import Suggester
from satura.progress import no_progress

FITTED_ON = ("CPN-27", "German", "Italian")
CASES_EACH = 800
SEED = 0


def allowed(study: str) -> list[Coded]:
    rows = load(study)
    hidden = hidden_concepts(rows)
    return [row for row in rows if row.fold != 5 and row.concept not in hidden]


def stages(rows: list[Coded]) -> Iterator[list[Coded]]:
    """The study as it grows: with all its concepts at once, with few, and as published norms."""
    few = list(dict.fromkeys(row.concept for row in rows))[:4]
    narrow = [row for row in rows if row.concept in few]
    yield from (rows[start : start + 20] for start in range(0, 200, 40))
    yield from (rows[:size] for size in (100, 400, 1500, len(rows)))
    yield from (narrow[:size] for size in (30, 100, len(narrow)))
    uses = Counter((row.concept, row.code) for row in rows)
    yield [row for row in rows if uses[row.concept, row.code] > 1]


def write_prior(encoder: Encoder) -> None:
    studies, cases = {study: allowed(study) for study in FITTED_ON}, []
    for rows in studies.values():
        languages = guess_languages(row.response for row in rows)
        for stage in stages(rows):
            for seed, used in enumerate((None, encoder), SEED):
                suggester = Suggester.from_coded((row[1:4] for row in stage), languages, used)
                cases += suggester.training_cases(seed, most=CASES_EACH)
    made = {
        "by": "make ranker",
        "from": {
            study: {
                "responses": len(rows),
                "sha256": hashlib.sha256(repr(rows).encode()).hexdigest(),
            }
            for study, rows in studies.items()
        },
        "without": "fold 5, and every fourth concept by name",
        "embedding_model": MULTILINGUAL.name,
        "cases": sum(len(each.rows) for each in cases),
        "seed": SEED,
    }
    ranker = descent.fit(cases, SEED, no_progress, networks=2).to_dict()
    text = json.dumps({"made": made} | ranker, separators=(",", ":"))
    Path(str(files("coding")), "ranker.json").write_text(text + "\n")


if __name__ == "__main__":
    write_prior(load_encoder(MULTILINGUAL.name))
