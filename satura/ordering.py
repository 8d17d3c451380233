"""Alphabetical order, in which "cáscara" comes before "crucero"."""

from coding.normalise import fold
from coding.words import unaccented


def alphabetical(name: str) -> tuple[str, str]:
    """A sort key. Accents only settle ties. In SQL, use `app.database.alphabetically`."""
    return unaccented(key := fold(name)), key
