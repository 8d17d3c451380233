import re

import pytest

from app.db.transactions import db
from app.protocol.languages import TRANSLATED, translations
from app.protocol.models import OwnText, Preset
from app.protocol.wording import Wording, default_texts
from app.studies.models import Study, StudyChange
from tests.app.factories import rows

DEFAULTS = default_texts("en", Preset.PROPERTIES)


@pytest.mark.parametrize("language", ["de", "es", "fr", "it", "pt"])
def test_every_text_is_translated_with_its_placeholders(language):
    assert language in TRANSLATED
    english = {text for preset in Preset for text in default_texts("en", preset).values()}
    assert set(translations(language)._catalog) == english
    for text in english - {""}:
        translated = translations(language).gettext(text)
        assert translated != text
        assert re.findall(r"\{\w+\}|\*\*", translated) == re.findall(r"\{\w+\}|\*\*", text)


def test_markdown_runs_no_script_and_loads_nothing():
    text = "**a** <script>x</script> ![p](https://example.org/p.png) [l](javascript:x) {a.b}"
    html = Wording("en", Preset.PROPERTIES, {"consent": text}).html("consent")
    assert "<strong>a</strong>" in html and "{a.b}" in html
    assert not re.search(r'<script|<img|href="javascript', html)


def test_only_what_differs_from_the_default_is_stored(study, client, walker):
    typed = {key: text.replace("\n", "\r\n") for key, text in DEFAULTS.items()}
    client.post(f"/studies/{study.id}/texts", data=typed | {"agree": "<Yes>", "consent": ""})
    assert [(each.key, each.text) for each in rows(OwnText)] == [("agree", "<Yes>")]
    assert "&lt;Yes&gt;" in walker.enter(study).html
    assert rows(StudyChange)[-1].description == "Changed the texts."


def test_a_lost_placeholder_is_refused(study, client):
    page = client.post(f"/studies/{study.id}/texts", data=DEFAULTS | {"progress": "No. {number}"})
    assert "Keep {total}" in page.text and "No. {number}" in page.text and not rows(OwnText)


def test_a_page_declares_its_language_direction_and_machine_translation(study, client, walker):
    def page_in(language):
        client.post(f"/studies/{study.id}/texts", data={"language": language})
        return walker.enter(study).html

    assert 'lang="ar" dir="rtl"' in page_in("ar")
    assert "maschinell übersetzt" in page_in("de")
    assert "machine-translated" not in page_in("en")


def test_the_task_page_sets_the_preset_and_the_limits(study, client, walker):
    url, task = f"/studies/{study.id}/task", {"preset": "clues", "min_properties": 8}
    assert "cannot be below" in client.post(url, data=task | {"max_properties": 4}).text
    client.post(url, data=task | {"max_properties": 9})
    screen = walker.start(study)
    assert "Clue 8" in screen.html and len(screen.boxes) == 8
    assert len(walker.send(screen, *"abcdefgh", action="more").boxes) == 9


def test_the_consent_follows_the_length_of_a_sitting(study, client, walker):
    assert "about 1 min." in walker.enter(study).html
    for change in ({"concepts_per_participant": 1}, {"minutes_per_concept": 2.5}):
        with db.write(study.id) as session:
            session.get_one(Study, study.id).sqlmodel_update(change)
        page = walker.enter(study).html
    assert "at most 1 in all" in page and "about 2.5 min." in page
    client.post(f"/studies/{study.id}/texts", data={"language": "de"})
    assert "etwa 2,5 Min." in walker.enter(study).html


def test_a_studys_own_consent_keeps_its_words():
    say = Wording("en", Preset.PROPERTIES, {"consent": "Up to {concepts} words, a minute each."}, 4)
    assert say("consent") == "Up to 4 words, a minute each."
