"""Picture cues."""

import re
from pathlib import PurePath

from sqlmodel import select

from app.db.transactions import Session
from app.protocol.models import Picture, pictures
from app.studies.models import Concept
from coding.normalise import fold
from satura.errors import InputError

MAX_PICTURE_BYTES = 2 << 20
MAX_ALT_LENGTH = 500
# Not SVG, which can hold scripts.
SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}


def add_picture(session: Session, study_id: int, filename: str, content: bytes) -> None:
    """Give the picture to the concept that the file is named after, in place of any it has."""
    if len(content) > MAX_PICTURE_BYTES:
        raise InputError(f"“{filename}” is larger than {MAX_PICTURE_BYTES >> 20} MB.")
    kinds = [kind for kind, start in SIGNATURES.items() if re.match(start, content, re.DOTALL)]
    if not kinds:
        raise InputError(f"“{filename}” is not a PNG, JPEG, GIF or WebP picture.")
    concept = _concept_named(session, study_id, filename)
    replaced = pictures.delete().filter_by(concept_id=concept.id).returning(pictures.c.alt)
    alt = session.run(replaced).scalar() or concept.label
    session.add(Picture(concept_id=concept.id, alt=alt, media_type=kinds[0], content=content))


def _concept_named(session: Session, study_id: int, filename: str) -> Concept:
    stem = PurePath(filename.replace("\0", "")).stem
    for name in (stem, re.sub("[_-]", " ", stem)):
        named = select(Concept).filter_by(study_id=study_id, key=fold(name))
        if concept := session.exec(named).first():
            return concept
    raise InputError(f"“{filename}” is not named after one of the study’s concepts.")
