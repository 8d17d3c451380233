"""An analysis's form, built from the same settings as its command."""

from collections.abc import Iterable
from typing import Any

import click
from flask_wtf.file import FileField
from wtforms import BooleanField, Field, SelectChoice, SelectField, StringField, TextAreaField
from wtforms.validators import Length, ValidationError

from app.web.forms import Form
from satura.analysis.catalogue import Analysis
from satura.analysis.options import DEFAULT_REPLICATES, SETTINGS, Options, as_typed

# Pages always show intervals, where a command is quick unless asked.
PAGE_DEFAULTS = {"bootstrap": DEFAULT_REPLICATES}
_WITHOUT = "without-type-"
_PLACEHOLDERS = {"target": "The study's own", "min_share": "None"}


class AnalysisForm(Form):
    only = TextAreaField(
        SETTINGS["only"].label, description="One to a line. Leave it empty to analyse them all."
    )

    @property
    def type_boxes(self) -> list[Field]:
        return [field for field in self if field.name.startswith(_WITHOUT)]

    def settings(self) -> dict[str, Any]:
        """The fields of `Options` that were filled in, or that pages have a default for."""
        given = {
            field.name: SETTINGS[field.name].kind.convert(field.data, None, None)
            for field in self
            if field.name in SETTINGS and field.data
        }
        given["only"] = [line for line in (self.only.data or "").splitlines() if line.strip()]
        given["without_type"] = [box.label.text for box in self.type_boxes if box.data]
        return {name: value for name, value in PAGE_DEFAULTS.items() if name in self} | given

    def fill(self, settings: dict[str, Any], versus: int | None) -> None:
        """Show the settings that a result was made with."""
        for name, value in settings.items():
            if name in self:
                self[name].data = value if value is True else as_typed(value)
        for box in self.type_boxes:
            box.data = box.label.text in settings.get("without_type", ())
        self.only.data, self["versus"].data = "\n".join(settings["only"]), str(versus or "")


def analysis_form(analysis: Analysis, others: dict[int, str], types: dict[int, str]) -> Any:
    """`others` are the studies that may be compared with, and `types` those of the codes."""
    fields = setting_fields(analysis.settings, types)
    fields["versus"] = SelectField(
        "Compare with another study",
        choices=[SelectChoice("", "None"), *(SelectChoice(str(n), t) for n, t in others.items())],
        default="",
        description="The two studies are treated as groups. Concepts and codes match by name.",
    )
    if analysis.needs == "earlier":
        fields["earlier"] = FileField(
            "Earlier norms",
            description="A CSV or Excel table with the columns “concept”, “property”, “frequency” "
            "and “lists”, or a file of coded lists. It replaces any norms uploaded before.",
        )
    if analysis.needs == "ratings" or analysis.name == "norms":
        fields["ratings"] = FileField(
            "Ratings",
            description="A CSV or Excel table with a column headed “concept” and a column of "
            "numbers for each scale. It replaces any ratings uploaded before.",
        )
    return type("SettingsForm", (AnalysisForm,), fields)()


def setting_fields(names: Iterable[str], types: dict[int, str]) -> dict[str, Any]:
    boxes = {f"{_WITHOUT}{id_}": BooleanField(name) for id_, name in types.items()}
    return {name: _field(name) for name in names} | boxes


def _field(name: str) -> Any:
    setting = SETTINGS[name]
    if setting.kind is click.BOOL:
        return BooleanField(setting.label, description=setting.help)
    default = PAGE_DEFAULTS.get(name, getattr(Options(), name))
    hint = _PLACEHOLDERS.get(name, "Automatic" if default is None else as_typed(default))
    return StringField(
        setting.label,
        [Length(max=10_000), _converts],
        description=setting.help,
        render_kw={"placeholder": hint},
    )


def _converts(_form: Form, field: Field) -> None:
    try:
        if field.data:
            SETTINGS[field.name].kind.convert(field.data, None, None)
    except click.BadParameter as error:
        raise ValidationError(error.message) from error
