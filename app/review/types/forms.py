from wtforms import BooleanField, Field, StringField, TextAreaField
from wtforms.validators import Length

from app.web.forms import Form
from satura.formats import counted
from satura.reading.code_types import LONGEST_TYPE

_NAME = "type-"


class SchemeForm(Form):
    added = TextAreaField("New types", [Length(max=5000)], description="One to a line.")
    may_untype = BooleanField("Remove a type even if codes have it. They are left with no type.")

    @property
    def name_fields(self) -> dict[int, Field]:
        """By the type's id."""
        return {int(f.name.removeprefix(_NAME)): f for f in self if f.name.startswith(_NAME)}


def scheme_form(scheme: dict[int, str], counts: dict[int | None, int]) -> SchemeForm:
    """With a box for each type's name."""
    names = {f"{_NAME}{id_}": name for id_, name in scheme.items()}
    fields = {
        f"{_NAME}{id_}": StringField(
            f"Type {number} ({counted(counts.get(id_, 0), 'code')})", [Length(max=LONGEST_TYPE)]
        )
        for number, id_ in enumerate(scheme, 1)
    }
    return type("OwnSchemeForm", (SchemeForm,), fields)(data=names)
