"""Everything that a study can be taken out as, written to a file."""

from itertools import chain
from typing import IO

from app.db.transactions import db
from app.exchange.archive.writing import write_archive
from app.exchange.exports.catalogue import EXPORTS, export_csv, tidy_tables
from app.review.outside.coding_sheet import coding_sheet
from app.studies.models import Study
from satura.progress import Progress

WORKBOOK, CODING_SHEET, ARCHIVE = "workbook", "coding-sheet", "archive"
FILE_NAMES = {name: f"{name}.csv" for name in EXPORTS} | {
    WORKBOOK: "study.xlsx",
    CODING_SHEET: "coding-sheet.xlsx",
    ARCHIVE: "study-archive.zip",
}


def write_file(study: Study, name: str, target: IO[bytes], progress: Progress) -> None:
    if name == ARCHIVE:
        write_archive(study.id, target, progress)
    elif name == WORKBOOK:
        _write_workbook(study, target, progress)
    elif name == CODING_SHEET:
        from satura.output.workbook import write_workbook

        write_workbook(coding_sheet(study.id, progress), target)
    else:
        target.writelines(export_csv(study, name, progress))


def _write_workbook(study: Study, target: IO[bytes], progress: Progress) -> None:
    from satura.output.workbook import write_workbook

    with db.read() as session:
        sheets = tidy_tables(session, study, progress)
        last = [("dictionary", EXPORTS["dictionary"].build(session, study, progress))]
        write_workbook(chain(sheets, last), target)
