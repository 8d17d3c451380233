"""Random sequences of import, remove, archive and restore, checked against a plain recount."""

from collections import Counter, defaultdict
from copy import deepcopy
from dataclasses import dataclass, field

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from app.exchange.archive.restoring import restore_archive
from app.exchange.models import Import
from app.studies.models import Concept, Group, Sample
from tests.app.exchange.studies import archive_of, load, remove_latest, table
from tests.app.factories import add_list, make_study, rows

CATEGORIES = {"dog": "animal", "cat": "animal", "piña": "fruit"}
# The words that people share, with their codes. Any other word is its own code.
CODES = {"big": "size", "huge": "size", "Soft": "touch", "=1+1": "sum", "no idea": None}
MIN_LISTS, TARGET = 2, 0.05

shared_words = st.lists(st.sampled_from(list(CODES)), max_size=2, unique=True)
# A list that is added to a lab's file, or corrected in it: participant, concept and shared words.
edits = st.lists(
    st.tuples(st.integers(0, 3), st.sampled_from(list(CATEGORIES)), shared_words), max_size=4
)


@dataclass
class Imported:
    """All that the imports so far have brought."""

    lists: dict = field(default_factory=dict)  # (group, id, concept): words
    coded: set = field(default_factory=set)  # (concept, word)
    categories: dict = field(default_factory=lambda: {"dog": ""})
    later_groups: list = field(default_factory=list)
    came_in: dict = field(default_factory=dict)  # id: the number of their import
    builds_on: int = 0


@dataclass
class Expected:
    steps: list = field(default_factory=lambda: [Imported()])
    first_group: str = "all"
    typed: list = field(default_factory=list)

    @property
    def groups(self):
        return [self.first_group, *self.steps[-1].later_groups]

    def add_import(self, file, coded):
        now = deepcopy(self.steps[-1])
        now.builds_on = number = len(self.steps)
        for (group, person, concept), words in file.items():
            if self.first_group == "all" and not self.typed:
                self.first_group = group
            if group not in (self.first_group, *now.later_groups):
                now.later_groups.append(group)
            now.categories[concept] = CATEGORIES[concept]
            old = set(now.lists.get((group, person, concept), ()))
            if new := set(words) - old:
                now.coded -= {(concept, w) for w in old - set(words)}
                now.lists[group, person, concept] = list(words)
                now.builds_on = min(now.builds_on, now.came_in.setdefault(person, number))
                # A file marks a response invalid even when it gives no codes.
                now.coded |= {(concept, w) for w in new if coded or not CODES.get(w, w)}
        if now.lists != self.steps[-1].lists:
            self.steps.append(now)

    def remove_import(self):
        earliest = len(self.steps) - 1
        while len(self.steps) > earliest:
            earliest = min(earliest, self.steps.pop().builds_on)
        if len(self.steps) == 1 and not self.typed:
            self.first_group = "all"

    def responses(self):
        """(group, participant, concept, position, word, code or status)."""
        now = self.steps[-1]
        typed = {(self.first_group, n, "dog"): words for n, words in enumerate(self.typed)}
        return [
            (*key, position, w, (CODES.get(w, w) or "invalid") if known else "unreviewed")
            for key, words in (now.lists | typed).items()
            for position, w in enumerate(words, 1)
            for known in [(key[2], w) in now.coded]
        ]


def as_csv(file):
    lines = [
        f"{person},{group},{concept},{CATEGORIES[concept]},{word},{code or ''},"
        f"{'' if code else 'invalid'}\n"
        for (group, person, concept), words in file.items()
        for word in words
        for code in [CODES.get(word, word)]
    ]
    return "participant,group,concept,category,response,code,status\n" + "".join(lines)


def by_participant(responses):
    """Without their names, which the study replaces."""
    own = defaultdict(list)
    for group, person, *rest in responses:
        own[person].append((group, *rest))
    return sorted(map(sorted, own.values()))


def recount(responses):
    """Each sample's lists, and the lists that hold each property."""
    lists, holders = defaultdict(set), defaultdict(lambda: defaultdict(set))
    for group, person, concept, position, _, code in responses:
        lists[concept, group].add(person)
        if code != "invalid":
            holders[concept, group][(person, position) if code == "unreviewed" else code].add(
                person
            )
    return lists, holders


def check(study, expected):
    def read(name, *columns):
        found = ({"group": expected.first_group} | row for row in table(study, name))
        return [tuple(row[column] for column in columns) for row in found]

    responses, now = expected.responses(), expected.steps[-1]
    columns = "group", "participant", "concept", "position", "response", "code", "status"
    assert by_participant(responses) == by_participant(
        (*names, int(position), text.removeprefix("'"), code or status)
        for *names, position, text, code, status in read("responses", *columns)
    )
    assert sorted(read("participants", "group", "lists_submitted")) == sorted(
        (own[0][0], str(len({each[1] for each in own}))) for own in by_participant(responses)
    )
    groups = {group.id: group.name for group in rows(Group, study_id=study.id)}
    concepts = {concept.id: concept for concept in rows(Concept, study_id=study.id)}
    assert sorted(groups.values()) == sorted(expected.groups)
    assert {each.label: each.category for each in concepts.values()} == now.categories
    assert len(rows(Import, study_id=study.id)) == len(expected.steps) - 1

    lists, holders = recount(responses)
    figures = read("estimates", "concept", "group", "T", "S_obs", "U", "Q1", "Q2", "state")
    figures = {(concept, group): rest for concept, group, *rest in figures}
    assert len(figures) == len(groups) * len(concepts)
    for sample in rows(Sample, study_id=study.id):
        key = concepts[sample.concept_id].label, groups[sample.group_id]
        y = list(map(len, holders[key].values()))
        T, U, Q1, Q2 = len(set().union(*holders[key].values())), sum(y), y.count(1), y.count(2)
        *counts, state = figures[key]
        assert [*map(int, counts), sample.used] == [T, len(y), U, Q1, Q2, len(lists[key])]
        missing = Q1 / U * Q1 * (T - 1) / (Q1 * (T - 1) + 2 * Q2) if MIN_LISTS <= T and Q1 else 0
        assert (state == "complete") == (MIN_LISTS <= T and 1 - missing >= TARGET)

    assert sorted(read("norms", "concept", "group", "property", "frequency")) == sorted(
        (*key, code, str(len(people)))
        for key, own in holders.items()
        for code, people in own.items()
        if isinstance(code, str)
    )
    mentions = sum(len(people) for own in holders.values() for people in own.values())
    assert len(table(study, "wordlistsanalytics")) == mentions
    assert sum(int(n) for row in table(study, "inext")[1:] for n in row.values()) == mentions
    uses = Counter(code for *_, code in responses if code not in ("invalid", "unreviewed"))
    codebook = {code: int(count) for code, count in read("codebook", "code", "response_count")}
    assert {code: count for code, count in codebook.items() if count} == uses
    assert codebook.keys() == {CODES.get(word, word) for _, word in now.coded} - {None}


class Exchange(RuleBasedStateMachine):
    def __init__(self, owner):
        super().__init__()
        self.owner, self.expected = owner, Expected()
        self.study = make_study(owner, ["dog"], min_lists=MIN_LISTS, target=TARGET)
        self.files, self.archives, self.earlier = {"a": {}, "b": {}}, [], []

    @initialize(edits=edits, coded=st.booleans())
    def first_import(self, edits, coded):
        self.import_file("a", edits, coded)

    @rule(lab=st.sampled_from("ab"), edits=edits, coded=st.booleans())
    def import_file(self, lab, edits, coded):
        """A lab's whole file, after it has grown or been corrected."""
        file = self.files[lab]
        for number, concept, words in edits if file else [(0, "cat", ["big"]), *edits]:
            key = "IT" if number == 3 else "DE", f"{lab}{number}", concept
            if key in file:
                file[key][0] += "x"
            else:
                file[key] = [f"{lab}{number} {own}" for own in ("one", "two", "six")] + words
        load(self.study, as_csv(file), coded=coded, same_people=True, corrects=True)
        self.expected.add_import(file, coded)

    @precondition(lambda self: self.expected.steps[1:])
    @rule()
    def remove(self):
        remove_latest(self.study)
        self.expected.remove_import()

    @rule(words=st.lists(st.sampled_from(list(CODES)), min_size=1, max_size=3, unique=True))
    def take_part(self, words):
        add_list(self.study, "dog", words, self.expected.first_group)
        self.expected.typed.append(words)

    @rule()
    def archive(self):
        self.archives.append((archive_of(self.study), deepcopy(self.expected)))

    @rule(data=st.data())
    def restore(self, data):
        if not self.archives:
            self.archive()
        archive, expected = self.archives[data.draw(st.integers(0, len(self.archives) - 1))]
        self.earlier.append((self.study, self.expected))
        self.study, self.expected = restore_archive(archive, self.owner.id), deepcopy(expected)

    @invariant()
    def agrees_with_a_recount(self):
        check(self.study, self.expected)

    def teardown(self):
        for study, expected in self.earlier:
            check(study, expected)


def test_every_count_export_and_state_agrees_with_a_recount(owner):
    run_state_machine_as_test(
        lambda: Exchange(owner), settings=settings(max_examples=6, stateful_step_count=12)
    )
