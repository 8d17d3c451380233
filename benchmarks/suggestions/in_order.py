"""A simulated coder, who knows the right codes, codes a study in order from an empty codebook."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from benchmarks.common.coded_studies import Coded, load, print_table
from coding.acceptance import SCREEN, WORTH_A_GLANCE, screenful
from coding.clusters import similar
from coding.lexicon import guess_languages
from coding.normalise import fold
from coding.suggester import Suggester, Suggestion
from coding.training import refit_due

Phrase = tuple[str, str]

# The coder works each time that this many more lists have arrived.
LISTS_A_SITTING = 10


class Coder:
    """The coder's work. Each response that ends with another code than its own costs a decision."""

    def __init__(self, languages: Sequence[str], floor: float) -> None:
        self.floor = floor
        self.languages = languages
        self.suggester = Suggester(languages)
        self.codebook: set[str] = set()
        self.decided: dict[Phrase, str] = {}
        self.pending: dict[Phrase, list[str]] = {}
        self.tally: Counter[str] = Counter()
        self.fitted_at = 0

    def receive(self, row: Coded) -> None:
        """A phrase already decided takes that code, and the coder corrects it if need be."""
        phrase = row.concept, fold(row.response)
        if phrase in self.decided:
            self.record(phrase, [row.code], self.decided[phrase], [self.decided[phrase]])
        else:
            self.pending.setdefault(phrase, []).append(row.code)

    def work(self, finishing: bool = False) -> None:
        """Review full screens, then decide what no screen will take, each with its cluster.

        Less than a screenful waits for more lists, unless the study is over.
        """
        waiting = {phrase: self.suggest(phrase) for phrase in self.pending}
        while True:
            phrases, chosen = list(waiting), screenful(list(waiting.values()), floor=self.floor)
            screen = [(phrases[at], waiting.pop(phrases[at])) for at in chosen]
            if len(screen) < (1 if finishing else SCREEN):
                break
            self.review(screen)
        for phrase in waiting:
            if phrase in self.pending:
                self.decide(phrase)
        if refit_due(self.fitted_at, self.suggester.responses):
            self.fitted_at = self.suggester.responses
            self.suggester.fit()

    def suggest(self, phrase: Phrase) -> Suggestion:
        return self.suggester.suggest(phrase[0], [phrase[1]])[0]

    def review(self, screen: list[tuple[Phrase, Suggestion]]) -> None:
        self.tally["screens"] += 1
        for phrase, suggestion in screen:
            self.tally["corrections"] += suggestion.candidates[0].code != self.pending[phrase][0]
            self.settle(phrase, suggestion)

    def decide(self, phrase: Phrase) -> None:
        others = [other for other in self.pending if other[0] == phrase[0] and other != phrase]
        near = similar(phrase[1], [text for _, text in others], self.languages)
        members = {
            member: self.suggest(member) for member in (phrase, *(others[at] for at in near))
        }
        code = self.pending[phrase][0]
        self.tally["single"] += 1
        for member, suggestion in members.items():
            if self.pending[member][0] == code:
                self.settle(member, suggestion)
            else:
                self.tally.update(["corrections", "shown"])

    def settle(self, phrase: Phrase, suggestion: Suggestion) -> None:
        codes, offered = self.pending.pop(phrase), [one.code for one in suggestion.candidates]
        self.decided[phrase] = codes[0]
        self.tally.update(shown=1, phrases=1, phrases_right=offered[:1] == codes[:1])
        self.record(phrase, codes, codes[0], offered)

    def record(self, phrase: Phrase, codes: list[str], given: str, offered: list[object]) -> None:
        for code in codes:
            self.tally.update(
                recodes=code != given, top1=offered[:1] == [code], top5=code in offered
            )
            if code not in self.codebook:
                self.codebook.add(code)
                self.suggester.set_label(code, code)
            self.suggester.learn(*phrase, code)


def sittings(rows: list[Coded]) -> Iterator[list[Coded]]:
    lists = (list(listed) for _, listed in groupby(rows, lambda row: row[:2]))
    while arrived := list(islice(lists, LISTS_A_SITTING)):
        yield [row for listed in arrived for row in listed]


def code_in_order(rows: list[Coded], floor: float = WORTH_A_GLANCE) -> Counter[str]:
    coder = Coder(guess_languages(row.response for row in rows), floor)
    for arrived in sittings(rows):
        for row in arrived:
            coder.receive(row)
        coder.work()
    coder.work(finishing=True)
    return coder.tally


def in_order(studies: Sequence[str], floor: float) -> None:
    def line(study: str) -> Sequence[object]:
        rows = load(study)
        tally, total = code_in_order(rows, floor), len(rows)
        parts = [tally[kind] for kind in ("screens", "single", "corrections", "recodes")]
        shares = f"{tally['top1'] / total:.3f} / {tally['top5'] / total:.3f}"
        first_time = tally["phrases_right"] / tally["phrases"]
        return (
            study,
            total,
            sum(parts),
            sum(parts) / total,
            *parts,
            tally["shown"],
            shares,
            first_time,
        )

    columns = ["study", "responses", "decisions", "per response", "screens", "single decisions"]
    columns += ["left out or corrected", "repeats recoded", "phrases shown", "top-1 / top-5"]
    print_table("Coding in order", [*columns, "top-1 on new phrases"], map(line, studies))
