from typing import Any

from wtforms import BooleanField, StringField, TextAreaField
from wtforms.validators import DataRequired, Length

from app.analysis.forms import AnalysisForm, setting_fields
from app.web.forms import Form
from satura.analysis.catalogue import PUBLISHED

LICENCES = (
    "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)",
    "CC BY-NC 4.0 (https://creativecommons.org/licenses/by-nc/4.0/)",
    "CC0 1.0 (https://creativecommons.org/publicdomain/zero/1.0/)",
)


class DetailsForm(Form):
    title = StringField("Title", [DataRequired("Give the norms a title."), Length(max=200)])
    authors = StringField("Authors", [Length(max=1000)])
    description = TextAreaField(
        "Description", [Length(max=3000)], description="A few lines for the top of the page."
    )
    licence = StringField(
        "Licence",
        [DataRequired("Say on what terms others may use the norms."), Length(max=1000)],
        description="Choose a common one from the list, or write your own terms.",
    )
    citation = TextAreaField(
        "How to cite them", [DataRequired("Say how to cite the norms."), Length(max=2000)]
    )


def choices_form(types: dict[int, str]) -> Any:
    """What is not stored: the settings of the norms, and the researcher's word on the wordings."""
    checked = BooleanField("I have read the wordings above, and those that remain may be public")
    fields = setting_fields(PUBLISHED, types) | {"checked": checked}
    return type("ChoicesForm", (AnalysisForm,), fields)()
