"""An uploaded file with the user's answers about it, and the preview that the page shows."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from app.db.transactions import db
from app.exchange.imports.corrections import Correction
from app.exchange.imports.plan import Choices, plan_import
from app.exchange.imports.responses import doubt, withdrawn_warning
from app.jobs.services import read_file
from satura.dataset import Dataset
from satura.errors import InputError
from satura.progress import Progress
from satura.reading.codebooks import Codebook, find_codebook, read_codebook
from satura.reading.layout import Layout
from satura.reading.options import ReadOptions
from satura.reading.proposal import find_layout
from satura.reading.responses import TEXT_IS_CODE, read_layout
from satura.reading.sheets import Sheet

FILE = "upload"
SHOWN_ROWS = 8
SHOWN_COLUMNS = 300
SHOWN_CORRECTIONS = 50


@dataclass
class Upload:
    """The file is kept by the held job `holder_id`. `reading` has the fields of ReadOptions."""

    holder_id: int
    name: str
    is_codebook: bool = False
    reading: dict[str, Any] = field(default_factory=dict)
    answers: dict[str, Any] = field(default_factory=dict)

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**self.reading)

    @property
    def choices(self) -> Choices:
        return Choices(**self.answers)

    def content(self) -> bytes:
        if not (content := b"".join(read_file(self.holder_id, FILE))):
            raise InputError(
                "The file is empty or no longer here. Uploads are kept for a day, or until a "
                "participant’s data is erased. Upload it again."
            )
        return content

    def layout(self) -> Layout:
        return find_layout(self.content(), self.options)

    def dataset(self, layout: Layout, progress: Progress) -> Dataset:
        return read_layout(layout, self.options, PurePath(self.name).stem, progress=progress)

    def codebook(self) -> Codebook:
        return read_codebook(self.content(), self.options)


def preview(study_id: int, upload: Upload, progress: Progress) -> dict[str, Any]:
    """As much as can be shown. `problem` says what stopped it."""
    shown: dict[str, Any] = {}
    try:
        if upload.is_codebook:
            _preview_codebook(upload, shown)
        else:
            _preview_responses(study_id, upload, shown, progress)
    except InputError as error:
        shown["problem"] = error.cause
        shown["open_question"] = bool(error.remedy)
    return shown


def _preview_codebook(upload: Upload, shown: dict[str, Any]) -> None:
    shown |= _columns(find_codebook(upload.content(), upload.options))
    book = upload.codebook()
    shown["counts"] = [["Codes", len(book.definitions)], ["Coded phrases", len(book.examples)]]
    shown["headings"] = ["Code", "Definition"]
    shown["rows"] = list(book.definitions.items())[:SHOWN_ROWS]


def _preview_responses(
    study_id: int, upload: Upload, shown: dict[str, Any], progress: Progress
) -> None:
    layout = upload.layout()
    shown |= _columns(layout.sheet)
    dataset = upload.dataset(layout, progress)
    shown |= _columns(layout.sheet) | _contents(dataset, "code" in layout.sheet.roles)
    shown["shape"] = "a table"
    with db.read() as session:
        # Whatever is answered, the page shows what the answer "the same people" would change.
        plan = plan_import(session, study_id, dataset, upload.choices._replace(same_people=None))
    shown |= {
        "new_concepts": [entry.label for entry in plan.new_concepts],
        "new_groups": [*filter(None, [plan.first_group]), *plan.new_groups],
        "known_lists": plan.known_lists,
        "categories": len(plan.categories),
        "other_categories": plan.other_categories,
        "corrected_lists": len(plan.corrections),
        "corrections": list(map(_correction, plan.corrections[:SHOWN_CORRECTIONS])),
        "nothing_new": plan.is_empty and not plan.doubtful_ids,
        "withdrawn": withdrawn_warning(plan) if plan.withdrawn else "",
        "doubt": doubt(plan) if plan.doubtful_ids else "",
    }


def _correction(correction: Correction) -> list[str]:
    changes = correction.removed.values(), [each.text for each in correction.added.values()]
    texts = ("; ".join(each)[:300] for each in changes)
    return [correction.person.name, correction.concept, *texts]


def _columns(sheet: Sheet) -> dict[str, Any]:
    names = [name[:60] or f"column {n}" for n, name in enumerate(sheet.columns, 1)]
    detected = {role: [names[index] for index in indexes] for role, indexes in sheet.roles.items()}
    return {"columns": names[:SHOWN_COLUMNS], "detected": detected}


def _contents(dataset: Dataset, has_codes: bool) -> dict[str, Any]:
    fields = {"Participant": "participant", "Group": "group", "Concept": "concept"}
    fields |= {"Response": "text", "Code": "code"}
    for heading, present in (("Group", dataset.groups), ("Code", has_codes)):
        if not present:
            del fields[heading]
    return {
        "counts": [
            ["Participants", len(dataset.participants)],
            ["Concepts", len(dataset.concepts)],
            ["Lists", sum(map(len, dataset.listings.values()))],
            ["Responses", len(dataset.responses)],
        ],
        "headings": list(fields),
        "rows": [
            [(getattr(response, name) or "")[:120] for name in fields.values()]
            for response in dataset.responses[:SHOWN_ROWS]
        ],
        "notes": [note for note in dataset.notes if note != TEXT_IS_CODE],
        "has_codes": has_codes,
        "has_groups": bool(dataset.groups),
    }
