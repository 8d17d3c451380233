"""The signs of careless, copied or machine-written lists, each with its evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from satura.formats import counted

NEAR_COPY = "near copy"

_MIN_INSERTED_CHARACTERS = 30
# Both are beyond fast typing and dictation, even with no time left for thinking.
_MIN_MS_PER_PROPERTY = 1000
_MAX_CHARACTERS_PER_SECOND = 20
_LONG_ABSENCE_MS = 15_000
_TWIN_SIMILARITY = 0.8
# Short lists of obvious properties coincide by chance.
_MIN_TWIN_PHRASES = 5
_MIN_INVALID = 4


@dataclass
class ListFacts:
    """One submitted list. The page's measurements are None where it ran no script."""

    participant_id: int
    duration_ms: int | None = None
    away_ms: int | None = None
    pasted_characters: int | None = None
    untyped_characters: int | None = None
    responses: int = 0
    characters: int = 0
    invalid: int = 0
    phrase_ids: set[int] = field(default_factory=set)
    has_twin: bool = False


class Finding(NamedTuple):
    kind: str
    evidence: str


def mark_twins(lists: Sequence[ListFacts]) -> None:
    """Among one concept's lists, mark those worded nearly as another is (Jaccard index)."""
    long_lists = [each for each in lists if len(each.phrase_ids) >= _MIN_TWIN_PHRASES]
    uses = Counter(phrase for each in long_lists for phrase in each.phrase_ids)
    holders: dict[int, list[ListFacts]] = defaultdict(list)
    for each in long_lists:
        # Twins must share one of their few rarest phrases, so no other pair is compared.
        rarest = sorted(each.phrase_ids, key=lambda phrase: (uses[phrase], phrase))
        for phrase in rarest[: round(len(rarest) * (1 - _TWIN_SIMILARITY)) + 1]:
            for other in holders[phrase]:
                if not (each.has_twin and other.has_twin) and are_twins(
                    each.phrase_ids, other.phrase_ids
                ):
                    each.has_twin = other.has_twin = True
            holders[phrase].append(each)


def are_twins(phrases: Set[int], others: Set[int]) -> bool:
    shared = len(phrases & others)
    return shared >= max(_MIN_TWIN_PHRASES, _TWIN_SIMILARITY * len(phrases | others))


def findings(lists: Sequence[ListFacts]) -> Iterator[Finding]:
    """What stands out in one participant's lists."""
    characters, of_lists = sum(each.characters for each in lists), counted(len(lists), "list")
    pasted = sum(each.pasted_characters or 0 for each in lists)
    if pasted >= _MIN_INSERTED_CHARACTERS:
        yield Finding("pasted", f"Pasted {pasted:,} characters; their lists hold {characters:,}.")
    untyped = sum(each.untyped_characters or 0 for each in lists)
    if untyped >= max(_MIN_INSERTED_CHARACTERS, characters / 2):
        how = "without typing, dictation or an input method"
        yield Finding("not typed", f"{untyped:,} of {characters:,} characters arrived {how}.")
    fast = sum(map(_is_too_fast, lists))
    if 2 * fast >= len(lists):
        limit = f"over {_MAX_CHARACTERS_PER_SECOND} characters a second"
        yield Finding(
            "too fast", f"{fast} of {of_lists} took under a second a property, or {limit}."
        )
    absences = [each.away_ms for each in lists if (each.away_ms or 0) >= _LONG_ABSENCE_MS]
    if len(absences) >= max(2, len(lists) / 3):
        seconds = sum(filter(None, absences)) // 1000
        yield Finding("away", f"Left the page in {len(absences)} of {of_lists}, for {seconds:,} s.")
    if twins := sum(each.has_twin for each in lists):
        yield Finding(NEAR_COPY, f"{twins} of {of_lists} nearly match another participant’s.")
    invalid, responses = sum(each.invalid for each in lists), sum(each.responses for each in lists)
    if invalid >= _MIN_INVALID and 2 * invalid > responses:
        yield Finding("mostly invalid", f"{invalid} of {responses} responses were marked invalid.")


def _is_too_fast(facts: ListFacts) -> bool:
    if facts.duration_ms is None:
        return False
    typing_ms = 1000 * facts.characters / _MAX_CHARACTERS_PER_SECOND
    return facts.duration_ms < max(typing_ms, _MIN_MS_PER_PROPERTY * facts.responses)
