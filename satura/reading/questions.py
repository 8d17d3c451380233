"""A survey has columns for each question: which questions hold lists, and for which concepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from coding.normalise import fold
from satura.formats import named
from satura.reading.headings import MEANINGS, numbers_in, stem
from satura.reading.options import Choice, FileError, ReadOptions
from satura.reading.sheets import Sheet

# Qualtrics' ids. Loop & Merge puts the loop's number first, and a form's boxes are numbered.
QUESTION_ID = re.compile(r"((?:\w+_)?QID\d+)(?:_\d+)?(?:_TEXT)?")
PIPED_TEXT = re.compile(r"\[Field-([^]]+)\]|\$\{\w+://Field/([^}]+)\}")
DASH = re.compile(" [-–—] ")
WORDS = re.compile(r"[\u3040-\u9fff]|[^\W_]+")
FIRST_WORD = re.compile(r"\W*(\d+\W+)?[^\W\d_]++(?![\w-]*\d)")
LINE_BREAK = re.compile(r"[\r\n]")
LIST_MARK = re.compile(r"\S\s*[\n\r,;|，、；]\s*\S|\S  +\S")
ARTICLES = set(
    "a an the el la los las un una il lo uno l le les une der die das ein eine".split()  # noqa: SIM905
)
# Words of an instruction that stand next to a concept's name without being part of it.
LINKS = set(
    """of for about to with in on as that what describe you like has have is are means below here
    de del para sobre en que tiene es di della dello per von für eines einer des zu hat ist du pour
    sur""".split()  # noqa: SIM905
) | {name for name, heading in MEANINGS.items() if heading.role in ("concept", "response")}


@dataclass
class Question:
    """The columns that hold one list in each row, and whatever their headings say about it."""

    name: str
    boxes: list[int]
    label: str = ""
    codes: list[int] = field(default_factory=list)
    concept: str = ""
    concept_column: int | None = None
    participant: str = ""


def has_words(texts: Sequence[str]) -> bool:
    """Whether most of the texts start with a word, unlike numbers, dates and ids."""
    return 2 * sum(bool(FIRST_WORD.match(text)) for text in texts) > len(texts)


def share_with(mark: re.Pattern[str], texts: Sequence[str]) -> float:
    return sum(bool(mark.search(text)) for text in texts) / max(len(texts), 1)


def group_boxes(sheet: Sheet, indexes: Iterable[int], texts: list[list[str]]) -> list[Question]:
    """`texts` are each column's filled cells. A column with no heading goes on from the last."""
    boxes: dict[str, list[int]] = defaultdict(list)
    names: dict[str, str] = {}
    key = ""
    for at in indexes:
        name = heading = sheet.columns[at]
        if sheet.labels:
            name = re.sub(r"_\d+(_TEXT)?$", "", heading)
        elif share_with(LINE_BREAK, texts[at]) <= 0.5:
            name = stem(heading)
        known = QUESTION_ID.fullmatch(sheet.ids[at]) if sheet.ids else None
        key = known[1] if known else fold(name) if heading else key
        names.setdefault(key, name)
        boxes[key].append(at)
    questions = [Question(names[key], found) for key, found in boxes.items()]
    for question in questions:
        if all(sheet.columns[at] for at in question.boxes):
            question.boxes = sheet.in_order(question.boxes)
        question.label = _label(sheet, question)
    return questions


def _label(sheet: Sheet, question: Question) -> str:
    """The question's text, less its box's label and the placeholders of piped text."""
    if not sheet.labels:
        return re.sub(r"^\d+[.)] ", "", question.name)
    parts = DASH.split(label := sheet.labels[question.boxes[0]])
    if len({sheet.labels[at] for at in question.boxes}) > 1 and len(parts) > 1:
        parts.pop()
    for piped in PIPED_TEXT.finditer(label):
        if (name := piped[1] or piped[2]) in sheet.columns:
            question.concept_column = sheet.columns.index(name)
    return " - ".join(part for part in parts if not PIPED_TEXT.search(part)) or question.name


def holding_lists(
    sheet: Sheet, questions: list[Question], texts: list[list[str]]
) -> list[Question]:
    """Those with a series of text boxes, or with lists in one box, and those worded like them."""
    answers = {q.boxes[0]: [text for at in q.boxes for text in texts[at]] for q in questions}
    written = [q for q in questions if _is_free_text(answers[q.boxes[0]])]
    box_labels = Counter(_box_labels(sheet, question) for question in written)

    def is_series(question: Question) -> bool:
        labels = _box_labels(sheet, question)
        alike = len(set(labels)) == 1 or all(map(numbers_in, labels)) or box_labels[labels] > 1
        return len(labels) > 1 and (alike or (not sheet.labels and "[" not in "".join(labels)))

    def share(mark: re.Pattern[str], question: Question) -> float:
        return share_with(mark, answers[question.boxes[0]])

    found = [q for q in written if is_series(q) or share(LINE_BREAK, q) > 0.3]
    found = found or [q for q in written if share(LIST_MARK, q) > 0.5]
    models = [_words(question.label) for question in found[:20]]

    def is_worded_alike(question: Question) -> bool:
        return any(_overlap(_words(question.label), m) >= max(3, len(m) - 2) for m in models)

    return [question for question in written if question in found or is_worded_alike(question)]


def _is_free_text(answers: list[str]) -> bool:
    """A rating scale has few answers, however many people give them."""
    real = [text for text in answers if text not in ("-99", "NA")]
    return has_words(real) and (len(real) < 40 or len(set(real)) > 7)


def _box_labels(sheet: Sheet, question: Question) -> tuple[str, ...]:
    headings = [(sheet.labels or sheet.columns)[at] for at in question.boxes]
    return tuple(re.split(r" [-–—] |(?=\[)", heading)[-1] for heading in headings)


def name_concepts(sheet: Sheet, questions: list[Question], options: ReadOptions) -> None:
    """Name each concept without the instruction that its question shares with others.

    Stops at a question that lacks the others' instruction, unless the user has said what it is.
    """
    rest = questions = [question for question in questions if question.concept_column is None]
    alike = len(questions) > 1 and len({question.label for question in questions}) == 1
    for question in questions:
        question.concept = question.name if alike else question.label
    while family := _worded_alike(rest):
        _drop_shared_wording(family)
        rest = [question for question in rest if question not in family]
        label, name = family[0].label, family[0].concept
        sheet.notes.append(f"Concepts are named from the questions: “{label}” is “{name}”.")
    for question in questions:
        if fold(question.name) in map(fold, (*options.leave_out, *options.rename)):
            question.concept = question.name
    settled = {fold(name) for name in (*options.leave_out, *options.keep, *options.rename)}
    odd = [q for q in rest if settled.isdisjoint([fold(q.concept), fold(q.name)])]
    names = [question.name for question in odd]
    if odd and len(rest) < len(questions):
        raise FileError(
            "Worded unlike the other questions, and so perhaps for practice: "
            f"{named(f'“{question.label[:80]}”' for question in odd)}",
            choices=[Choice("Leave out", {"leave_out": names}), Choice("Keep", {"keep": names})],
        )
    if alike and odd == questions and re.fullmatch(r"[\d_]*Q[\d.]+", names[0]):
        raise FileError(
            f"Every question reads “{odd[0].label[:80]}”, so the concepts cannot be told apart.",
            f"Or name each, as in --rename {names[0]}=dog.",
            [Choice("Name the concepts after their columns", {"keep": names[:1]})],
        )


def _words(label: str) -> list[str]:
    return [word for word in WORDS.findall(label.lower()) if word not in ARTICLES]


def _shared(labels: list[list[str]]) -> tuple[int, int]:
    """How many words all the labels start with, and end with."""

    def length(rows: list[list[str]]) -> int:
        return len([*takewhile(lambda words: len(set(words)) == 1, zip(*rows, strict=False))])

    return (start := length(labels)), length([words[start:][::-1] for words in labels])


def _overlap(one: list[str], other: list[str]) -> int:
    return sum(_shared([one, other]))


def _worded_alike(questions: list[Question]) -> list[Question]:
    labels = [_words(question.label) for question in questions]
    if len(set(map(tuple, labels))) < 2:
        return []
    model = max(labels[:20], key=lambda one: sum(_overlap(one, x) for x in labels if x != one))
    overlaps = sorted(_overlap(model, other) for other in labels if other != model)
    usual = overlaps[len(overlaps) // 2]
    alike = [at for at, words in enumerate(labels) if 2 * _overlap(model, words) > usual]
    start, end = _shared([labels[at] for at in alike] or [[]])
    shared = model[:start] + model[len(model) - end :]
    is_instruction = len(shared) > 2 or not LINKS.isdisjoint(shared)
    return [questions[at] for at in alike] if is_instruction and len(alike) > 1 else []


def _drop_shared_wording(family: list[Question]) -> None:
    start, end = _shared([_words(question.label) for question in family])
    for question in family:
        label = question.label
        words = [word for word in WORDS.finditer(label) if word[0].lower() not in ARTICLES]
        first, last = start, len(words) - end - 1
        if first > last:  # "bear" beside "polar bear" has no word of its own.
            first = last = max(0, min(first, len(words) - 1) - (not end))
        if first and _joins(label, words, first - 1, -1):
            first -= 1
        if last < len(words) - 1 and _joins(label, words, last + 1, 1):
            last += 1
        name = label[words[first].start() : words[last].end()]
        name += ")" * (name.count("(") > name.count(")"))
        question.concept = name.lower() if name.isupper() and not label.isupper() else name


def _joins(label: str, words: list[re.Match[str]], at: int, outward: int) -> bool:
    """Whether a shared word is part of the name beside it, as "bear" is of "a polar bear"."""

    def gap(other: int) -> str:
        return label[words[min(at, other)].end() : words[max(at, other)].start()]

    if gap(at - outward) != " " or words[at][0].lower() in LINKS:
        return False
    if words[at - outward][0].isupper() and not words[at][0].isupper():
        return False
    if not 0 <= at + outward < len(words):
        return outward > 0
    return gap(at + outward) != " " or words[at + outward][0].lower() in LINKS
