"""A study's coding in plain dictionaries: what the server's counts and exports are checked against.

A target is (concept, text, response id), with None in place of the id for the whole phrase.
"""

from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple


class RefusedError(Exception):
    pass


class Coding(NamedTuple):
    """`parts` are (code, text) pairs. Codes are numbered in the order of their creation."""

    parts: tuple
    reason: str | None
    coder: str

    @property
    def codes(self):
        return frozenset(code for code, _ in self.parts)

    def replacing(self, change):
        return self._replace(parts=tuple(dict.fromkeys(change(*part) for part in self.parts)))


class Code(NamedTuple):
    label: str
    listed: bool = True
    merged_into: int | None = None


class Response(NamedTuple):
    id: int
    participant: object
    concept: str
    text: str


@dataclass
class Step:
    """What a step changed, each as (before, after). `origin` is the kind that an undo undid."""

    coder: str
    kind: str
    origin: str
    id: int | None = None
    decisions: dict = field(default_factory=dict)
    codes: dict = field(default_factory=dict)
    undone: bool = False
    refused: bool = False


@dataclass
class SecondCoding:
    """`first` has the phrase's decisions as they were when it was recoded."""

    coder: str
    first: dict
    codes: frozenset
    reason: str | None
    final: bool = False


class Reference:
    def __init__(self):
        self.responses, self.steps = [], []
        self.decisions, self.codes, self.second = {}, {}, {}

    def coding_of(self, response, decisions=None):
        decisions = self.decisions if decisions is None else decisions
        phrase = response.concept, response.text
        return decisions.get((*phrase, response.id)) or decisions.get((*phrase, None))

    def labels_of(self, codes):
        return {self.codes[self.final(code)].label for code in codes}

    def listed(self):
        return {code.label: number for number, code in self.codes.items() if code.listed}

    def final(self, code):
        into = self.codes[code].merged_into
        return code if into is None else self.final(into)

    @contextmanager
    def step(self, coder, kind, origin=None):
        """Logs the changes made within it, or takes them back if the step is refused."""
        decisions, codes = dict(self.decisions), dict(self.codes)
        self._step = step = Step(coder, kind, origin or kind)
        try:
            yield
        except RefusedError:
            self.decisions, self.codes = decisions, codes
            raise
        step.codes = {
            number: (codes.get(number, code._replace(listed=False)), code)
            for number, code in self.codes.items()
            if codes.get(number) != code
        }
        self.steps.append(step)

    def _set(self, target, coding):
        before, _ = self._step.decisions.get(target, (self.decisions.get(target), None))
        self._step.decisions[target] = before, coding
        self.decisions = {k: v for k, v in (self.decisions | {target: coding}).items() if v}

    def _named(self, label):
        if label not in self.listed():
            self.codes[len(self.codes)] = Code(label)
        return self.listed()[label]

    def _usable(self, code, text=None):
        return self._named(self.codes[self.final(code)].label), text

    def decide(self, coder, target, parts=(), reason=None):
        """With neither parts nor a reason, the decision is taken back."""
        with self.step(coder, "decide"):
            coding = Coding(parts, reason, coder).replacing(lambda a, b: (self._named(a), b))
            self._set(target, coding if parts or reason else None)

    def rename(self, coder, label, new):
        with self.step(coder, "codebook"):
            if new in self.listed():
                raise RefusedError
            self.codes[self.listed()[label]] = Code(new)

    def merge(self, coder, label, into):
        with self.step(coder, "codebook"):
            if into not in self.listed():
                raise RefusedError
            self._merge(self.listed()[label], self.listed()[into])

    def _merge(self, source, into):
        if source == into:
            raise RefusedError
        for target, coding in self.decisions.items():
            if source in coding.codes:
                self._set(target, coding.replacing(lambda c, t: (into if c == source else c, t)))
        self.codes[source] = Code(self.codes[source].label, False, into)

    def split(self, coder, target, part, to):
        with self.step(coder, "split"):
            if (other := self._named(to)) == part[0]:
                raise RefusedError
            moved = self.decisions[target].replacing(lambda *p: (other, p[1]) if p == part else p)
            self._set(target, moved._replace(coder=coder))

    def adjudicate(self, coder, target, second):
        with self.step(coder, "adjudicate"):
            coding, own = self.decisions[target], self.second[target[:2]]
            if second:
                coding = Coding(tuple(map(self._usable, own.codes)), own.reason, coder)
            self._set(target, coding._replace(coder=coder))

    def undo(self, coder, step):
        with self.step(coder, "redo" if step.kind == "undo" else "undo", step.origin):
            if step.undone:
                raise RefusedError
            for number, (before, after) in step.codes.items():
                if before.listed:
                    taken = self.listed().get(before.label, number) != number
                    if taken or self.codes[number] != after:
                        raise RefusedError
                    self.codes[number] = before
            restored = [t for t, (_, after) in step.decisions.items() if self._still(t, after)]
            for target in restored:
                before, _ = step.decisions[target]
                self._set(target, before and before.replacing(self._usable))
            stayed = self._retire({n: both for n, both in step.codes.items() if not both[0].listed})
            if not restored and (stayed or step.origin != "codebook"):
                raise RefusedError
        step.undone = True

    def _still(self, target, coding):
        def merged(each):
            return each and each.replacing(lambda code, text: (self.final(code), text))

        return merged(self.decisions.get(target)) == merged(coding)

    def _retire(self, added):
        stayed = False
        for number, (before, after) in added.items():
            code = self.codes[number]
            if code.listed and before.merged_into is not None:
                self._merge(number, self._usable(before.merged_into)[0])
            elif code == after and not self._in_use(number):
                self.codes[number] = code._replace(listed=False)
            else:
                stayed = True
        return stayed

    def _in_use(self, code):
        given = (*self.decisions.values(), *self.second.values())
        merged = (each.merged_into for each in self.codes.values())
        return code in merged or any(code in each.codes for each in given)

    def undo_latest(self, coder):
        for step in self.steps[::-1]:
            if step.coder == coder and step.kind != "undo" and not step.undone:
                try:
                    return self.undo(coder, step)
                except RefusedError:
                    if not step.refused:
                        step.refused = True
                        raise
        raise RefusedError

    def recode(self, coder, phrase, label=None, reason=None):
        own = {c for each in self.second.values() if each.coder == coder for c in each.codes}
        known = {self.codes[c].label: c for c in own if self.codes[c][1:] == (False, None)}
        known |= self.listed()
        if label and label not in known:
            known[label] = len(self.codes)
            self.codes[known[label]] = Code(label, listed=False)
        first = {target: each for target, each in self.decisions.items() if target[:2] == phrase}
        codes = frozenset([known[label]] if label else [])
        self.second[phrase] = SecondCoding(coder, first, codes, reason)

    def withdraw(self, participant):
        self.responses = [each for each in self.responses if each.participant is not participant]
        left = {(r.concept, r.text, id_) for r in self.responses for id_ in (r.id, None)}
        for holder in (self, *self.steps):
            holder.decisions = {k: v for k, v in holder.decisions.items() if k in left}
        self.second = {k: v for k, v in self.second.items() if (*k, None) in left}

    def pairs(self):
        """Both coders' codes for each response that was coded twice."""
        return [
            (self.coding_of(response, own.first).codes, own.codes)
            for response in self.responses
            if (own := self.second.get((response.concept, response.text)))
        ]
