"""Alphabetical order, in which "cáscara" comes before "crucero"."""

from functools import lru_cache

from coding.normalise import fold
from coding.words import unaccented


@lru_cache(maxsize=1 << 15)
def alphabetical(name: str) -> tuple[str, str]:
    """A sort key. Accents only settle ties. In SQL, use `app.db.sorting.alphabetically`."""
    return unaccented(key := fold(name)), key
