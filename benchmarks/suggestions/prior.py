"""Fit the built-in ranker: `python -m benchmarks.suggestions.prior MODEL > ranker.json`.

Run it, with the embeddings extra, whenever the features change, and move the result to coding/.
CPN-120 and the climate study are kept out, so that they can measure it.
"""

import json
import sys
from collections.abc import Iterator

from benchmarks.common.coded_studies import Coded, load
from coding import descent
from coding.embeddings import Encoder, load_encoder
from coding.lexicon import guess_languages
from coding.ranker import Ranker
from coding.suggester import Suggester
from satura.progress import no_progress

FITTED_ON = ("CPN-27", "German", "Italian")
CASES_EACH = 800


def stages(rows: list[Coded]) -> Iterator[list[Coded]]:
    """The study as it grows: with all its concepts at once, and with few."""
    few = list(dict.fromkeys(row.concept for row in rows))[:4]
    narrow = [row for row in rows if row.concept in few]
    yield from (rows[start : start + 20] for start in range(0, 200, 20))
    yield from (rows[:size] for size in (100, 400, 1500, len(rows)))
    yield from (narrow[:size] for size in (30, 100, len(narrow)))


def fit_prior(encoder: Encoder) -> Ranker:
    taught = []
    for rows in map(load, FITTED_ON):
        languages = guess_languages(row.response for row in rows)
        for stage in stages(rows):
            for seed, used in enumerate((None, encoder)):
                suggester = Suggester.from_coded((row[1:4] for row in stage), languages, used)
                taught += suggester.training_cases(seed, most=CASES_EACH)
    return descent.fit(taught, networks=1, seed=0, progress=no_progress)


if __name__ == "__main__":
    print(json.dumps(fit_prior(load_encoder(sys.argv[1])).to_dict(), separators=(",", ":")))
