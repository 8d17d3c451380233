"""Name each concept after its question, without the instruction that questions share."""

import re

from coding.normalise import fold
from satura.formats import named
from satura.reading.header import Sheet
from satura.reading.headings import MEANINGS
from satura.reading.options import Choice, FileError, ReadOptions
from satura.reading.questions import ARTICLES, WORDS, Question, overlap, shared_words, words_of

# Words of an instruction that stand next to a concept's name without being part of it.
LINKS = set(
    """of for about to with in on as that what describe you like has have is are means below here
    de del para sobre en que tiene es di della dello per von für eines einer des zu hat ist du pour
    sur""".split()  # noqa: SIM905
) | {name for name, heading in MEANINGS.items() if heading.role in ("concept", "response")}


def name_concepts(sheet: Sheet, questions: list[Question], options: ReadOptions) -> None:
    """Stops at a question that lacks the others' instruction, unless the user has settled it."""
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
    # Beside bare names, it is a whole sentence that stands out.
    usual = sorted(len(words_of(question.label)) for question in rest)[(len(rest) - 1) // 2 :][:1]
    if rest == questions and not alike:
        rest = [question for question in rest if len(words_of(question.label)) > usual[0] + 3]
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


def _worded_alike(questions: list[Question]) -> list[Question]:
    labels = [words_of(question.label) for question in questions]
    if len(set(map(tuple, labels))) < 2:
        return []
    model = max(labels[:20], key=lambda one: sum(overlap(one, x) for x in labels if x != one))
    overlaps = sorted(overlap(model, other) for other in labels if other != model)
    usual = overlaps[len(overlaps) // 2]
    alike = [at for at, words in enumerate(labels) if 2 * overlap(model, words) > usual]
    start, end = shared_words([labels[at] for at in alike] or [[]])
    shared = model[:start] + model[len(model) - end :]
    is_instruction = len(shared) > 2 or not LINKS.isdisjoint(shared)
    return [questions[at] for at in alike] if is_instruction and len(alike) > 1 else []


def _drop_shared_wording(family: list[Question]) -> None:
    start, end = shared_words([words_of(question.label) for question in family])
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
