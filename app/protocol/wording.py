"""The texts of the catalogue as one group reads them."""

import hashlib
from collections.abc import Mapping
from functools import lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from app.protocol.catalogue import PRESETS, TEXTS
from app.protocol.languages import direction, translations
from app.protocol.models import Preset


def default_texts(language: str, preset: Preset) -> dict[str, str]:
    english = {key: text.english for key, text in TEXTS.items()} | PRESETS[preset]
    translate = translations(language).gettext
    return {key: text and translate(text) for key, text in english.items()}


class Wording:
    def __init__(
        self,
        language: str,
        preset: Preset,
        own: Mapping[str, str],
        concepts: int = 0,
        minutes: float = 1,
    ) -> None:
        defaults = default_texts(language, preset)
        self.language, self.direction = language, direction(language)
        self.machine_translated = defaults != default_texts("en", preset)
        # Every language that has a translation writes a decimal comma.
        time = f"{minutes:g}".replace(".", "," if self.machine_translated else ".")
        self._texts = {
            key: text.replace("{concepts}", str(concepts)).replace("{minutes}", time)
            for key, text in (defaults | dict(own)).items()
        }

    def __call__(self, key: str, **values: object) -> str:
        text = self._texts[key]
        # Not str.format, which would run whatever else a researcher put in braces.
        for name, value in values.items():
            text = text.replace(f"{{{name}}}", str(value))
        return text

    def html(self, key: str) -> Markup:
        return _rendered(self._texts[key])

    def version(self, key: str) -> str:
        """Names a text by its content, so that equal texts have one version."""
        return hashlib.sha256(f"{key}\n{self._texts[key]}".encode()).hexdigest()[:10]


@lru_cache(maxsize=256)
def _rendered(markdown: str) -> Markup:
    # A parser of its own: one that threads share can drop or garble its first text.
    # No HTML, and no images: either could make a participant's browser call another host.
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image")
    return Markup(parser.render(markdown))
