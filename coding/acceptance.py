"""Which suggestions to review a screenful at a time, and which to accept without review."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from coding.suggestion import Suggestion

SCREEN = 20
CONFIDENT = 0.5
# Down to here, correcting rows of a screen takes fewer decisions than a phrase at a time.
WORTH_A_GLANCE = 0.1
# One-sided 95%.
_Z = 1.645


class Threshold(NamedTuple):
    """The lowest probability to accept, and the precision measured on the decisions above it."""

    p: float
    precision: float
    decisions: int


def acceptable(suggestion: Suggestion, threshold: float) -> bool:
    """Whether the top code is likely enough, with no difference in a negation or a number."""
    return any(top.p >= threshold and not top.difference for top in suggestion.candidates[:1])


def screenful(
    suggestions: Sequence[Suggestion], size: int = SCREEN, floor: float = WORTH_A_GLANCE
) -> list[int]:
    """The positions of the most confident suggestions, with those for one code side by side.

    None has a top probability below `floor`, or more likely than not needs a new code.
    """
    tops = {
        at: one.candidates[0]
        for at, one in enumerate(suggestions)
        if acceptable(one, floor) and one.p_new < CONFIDENT
    }
    chosen = sorted(tops, key=lambda at: -tops[at].p)[:size]
    codes = [tops[at].code for at in chosen]
    return sorted(chosen, key=lambda at: codes.index(tops[at].code))


def choose_threshold(
    outcomes: Iterable[tuple[float, bool]], precision: float = 0.95
) -> Threshold | None:
    """The lowest threshold at which the study's own record shows the wanted precision.

    An outcome is the top probability of an unguarded suggestion made before a person decided,
    and whether they chose that code. The lower end of the one-sided 95% Wilson interval must reach
    `precision`, so a short or poor record gives None: accept nothing yet.
    """
    if not 0 < precision < 1:
        raise ValueError(f"The precision must lie between 0 and 1, not {precision}.")
    ranked, right, chosen = sorted(outcomes, reverse=True), 0, None
    for decisions, (p, was_right) in enumerate(ranked, 1):
        right += was_right
        tied = decisions < len(ranked) and ranked[decisions][0] == p
        if not tied and p >= CONFIDENT and _lower_bound(right, decisions) >= precision:
            chosen = Threshold(p, right / decisions, decisions)
    return chosen


def _lower_bound(right: int, total: int) -> float:
    spread = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    return (right + _Z**2 / 2 - spread) / (total + _Z**2)


def audited(key: str, share: float, seed: int = 0) -> bool:
    """Whether an acceptable phrase goes to a person all the same. The same key draws the same."""
    digest = hashlib.sha256(f"{seed}:{key}".encode()).digest()
    return int.from_bytes(digest[:6]) < share * 2**48
