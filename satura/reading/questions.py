"""A survey has columns for each question: which questions hold lists, and for which concepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from coding.normalise import fold
from satura.reading.header import Sheet
from satura.reading.headings import numbers_in, stem

# Qualtrics' ids. Loop & Merge puts the loop's number first, and a form's boxes are numbered.
QUESTION_ID = re.compile(r"((?:\w+_)?QID\d+)(?:_\d+)?(?:_TEXT)?")
PIPED_TEXT = re.compile(r"\[Field-([^]]+)\]|\$\{\w+://Field/([^}]+)\}")
DASH = re.compile(" [-–—] ")
WORDS = re.compile(r"[\u3040-\u9fff]|[^\W_]+")
FIRST_WORD = re.compile(r"\W*(\d+\W+)?[^\W\d_]++(?![\w-]*\d)")
ASIDE = re.compile(r"(?i)\b(comments|feedback|comentarios|commenti|commentaires|anmerkungen)\b")
# How LimeSurvey and REDCap write the boxes of a multiple-choice question.
TICKS = {"Y", "N", "Yes", "No", "N/A", "Checked", "Unchecked"}
LINE_BREAK = re.compile(r"[\r\n]")
LIST_MARK = re.compile(r"\S\s*[\n\r,;|，、；]\s*\S|\S  +\S")
ARTICLES = set(
    "a an the el la los las un una il lo uno l le les une der die das ein eine".split()  # noqa: SIM905
)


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


def share_with(texts: Sequence[str], mark: re.Pattern[str] = LINE_BREAK) -> float:
    return sum(bool(mark.search(text)) for text in texts) / max(len(texts), 1)


def group_boxes(sheet: Sheet, indexes: Iterable[int], texts: list[list[str]]) -> list[Question]:
    """`texts` are each column's filled cells. A column with no heading goes on from the last."""
    boxes: dict[str, list[int]] = defaultdict(list)
    names: dict[str, str] = {}
    key = ""
    for at in indexes:
        if not (name := (heading := sheet.columns[at])) and not texts[at]:
            continue
        if sheet.labels:
            name = re.sub(r"_\d+(_TEXT)?$", "", heading)
        elif share_with(texts[at]) <= 0.5:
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


def holding_lists(sheet: Sheet, asked: list[Question], texts: list[list[str]]) -> list[Question]:
    """Those with a series of text boxes, or with lists in one box, and those worded like them."""

    def answers(question: Question) -> list[str]:
        return [text for at in question.boxes for text in texts[at] if text not in ("-99", "NA")]

    typed = [question for question in asked if _is_open(sheet, question, answers(question))]
    written = [question for question in typed if not ASIDE.search(question.label)]
    box_labels = Counter(_box_labels(sheet, question) for question in written)

    def is_series(question: Question) -> bool:
        labels = _box_labels(sheet, question)
        alike = len(set(labels)) == 1 or all(map(numbers_in, labels)) or box_labels[labels] > 1
        return len(labels) > 1 and (alike or (not sheet.labels and "[" not in "".join(labels)))

    found = [q for q in written if is_series(q) or share_with(answers(q)) > 0.3]
    found = found or [q for q in written if share_with(answers(q), LIST_MARK) > 0.5]
    # Where some lists are typed in one box, participants may have cut others in any way.
    if any(len(question.boxes) == 1 for question in found):
        found += [q for q in written if q not in found and share_with(answers(q), LIST_MARK) > 0.3]
    models = [words_of(question.label) for question in found[:20]]

    def is_worded_alike(question: Question) -> bool:
        return any(overlap(words_of(question.label), m) >= max(3, len(m) - 2) for m in models)

    return [question for question in typed if question in found or is_worded_alike(question)]


def _is_open(sheet: Sheet, question: Question, answers: list[str]) -> bool:
    """A closed question has few answers, however many give them. Qualtrics marks text boxes."""
    is_choice = sheet.ids and re.fullmatch(r"(\w+_)?QID\d+", sheet.ids[question.boxes[0]])
    varied = (len(answers) < 40 or len(set(answers)) > 7) and not TICKS.issuperset(answers)
    return has_words(answers) and varied and not is_choice


def _box_labels(sheet: Sheet, question: Question) -> tuple[str, ...]:
    headings = [(sheet.labels or sheet.columns)[at] for at in question.boxes]
    return tuple(re.split(r" [-–—] |(?=\[)", heading)[-1] for heading in headings)


def words_of(label: str) -> list[str]:
    return [word for word in WORDS.findall(label.lower()) if word not in ARTICLES]


def shared_words(labels: list[list[str]]) -> tuple[int, int]:
    """How many words all the labels start with, and end with."""

    def length(rows: list[list[str]]) -> int:
        return len([*takewhile(lambda words: len(set(words)) == 1, zip(*rows, strict=False))])

    return (start := length(labels)), length([words[start:][::-1] for words in labels])


def overlap(one: list[str], other: list[str]) -> int:
    return sum(shared_words([one, other]))
