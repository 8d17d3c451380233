"""What the suggester answers for one phrase."""

from collections.abc import Hashable
from typing import NamedTuple

from coding.guards import Difference


class Candidate(NamedTuple):
    """A code and its probability.

    `rests_on` is the code's earlier phrase that is most like this one, or its label where that is
    closer. `difference` is any negation or number in which this phrase differs from it.
    """

    code: Hashable
    p: float
    rests_on: str
    rests_on_label: bool
    difference: Difference | None


class Suggestion(NamedTuple):
    """The likeliest codes, best first, and the probability that the phrase needs a new code.

    What is left of 1 belongs to the existing codes that are not listed. `runners_up` are the
    likeliest of those, in order.
    """

    phrase: str
    candidates: tuple[Candidate, ...]
    p_new: float
    runners_up: tuple[Hashable, ...] = ()
