"""Picture cues."""

import re
import struct
from io import BytesIO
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
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
MEDIA_TYPES = [f"image/{name.lower()}" for name in _FORMATS]
# A small file can unpack to gigabytes. An animation's frames count together.
_MAX_MEGAPIXELS = 50


def media_type_of(filename: str, content: bytes) -> str:
    """Decodes all of the picture, since a browser shows a damaged one in part or not at all."""
    from PIL import Image, ImageSequence, UnidentifiedImageError

    if len(content) > MAX_PICTURE_BYTES:
        raise InputError(f"“{filename}” is larger than {MAX_PICTURE_BYTES >> 20} MB.")
    too_large = InputError(f"“{filename}” has over {_MAX_MEGAPIXELS} megapixels. Make it smaller.")
    try:
        with Image.open(BytesIO(content), formats=_FORMATS) as image:
            image.verify()
        with Image.open(BytesIO(content), formats=_FORMATS) as image:
            pixels = 0
            for frame in ImageSequence.Iterator(image):
                if (pixels := pixels + frame.width * frame.height) > _MAX_MEGAPIXELS * 10**6:
                    raise Image.DecompressionBombError
                frame.load()
            # Cameras save JPEG with a second picture inside, which Pillow calls MPO.
            return "image/jpeg" if image.format == "MPO" else f"image/{image.format}".lower()
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(f"“{filename}” is not a PNG, JPEG, GIF or WebP picture.") from None
    except (OSError, SyntaxError, ValueError, IndexError, EOFError, struct.error):
        raise InputError(f"“{filename}” is damaged or incomplete. Save it again.") from None


def add_picture(
    session: Session, study_id: int, filename: str, content: bytes, media_type: str
) -> None:
    """Give the picture to the concept that the file is named after, in place of any it has."""
    concept = _concept_named(session, study_id, filename)
    replaced = pictures.delete().filter_by(concept_id=concept.id).returning(pictures.c.alt)
    alt = session.run(replaced).scalar() or concept.label
    session.add(Picture(concept_id=concept.id, alt=alt, media_type=media_type, content=content))


def _concept_named(session: Session, study_id: int, filename: str) -> Concept:
    stem = PurePath(filename.replace("\0", "")).stem
    for name in (stem, re.sub("[_-]", " ", stem)):
        named = select(Concept).filter_by(study_id=study_id, key=fold(name))
        if concept := session.exec(named).first():
            return concept
    raise InputError(f"“{filename}” is not named after one of the study’s concepts.")
