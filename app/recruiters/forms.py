import re
from typing import Any

from wtforms import (
    BooleanField,
    Field,
    PasswordField,
    RadioField,
    SelectChoice,
    SelectField,
    StringField,
    TextAreaField,
)
from wtforms.validators import InputRequired, Length, Regexp, StopValidation, ValidationError

from app.recruiters.models import Connection, Recruiter
from app.recruiters.platforms import PLATFORMS, PROLIFIC_COMPLETION
from app.recruiters.setup import SETTINGS_OF
from app.recruiters.sona import Access, read_completion_url
from app.web.fields import WholeNumberField, between
from app.web.forms import Form
from satura.errors import InputError

_STUDY_IN_ADDRESS = re.compile(r"/studies/([A-Za-z0-9]+)(?:[/?#]|$)")
_API_FIELDS = {
    Recruiter.PROLIFIC: ("auto_pause", "prolific_study", "prolific_token"),
    Recruiter.SONA: ("sona_url",),
}


def users_of(name: str) -> list[Recruiter]:
    """The recruiters that a field of the form is for."""
    return [r for r in Recruiter if name in (*SETTINGS_OF.get(r, ()), *_API_FIELDS.get(r, ()))]


def _if_used(form: "RecruitingForm", field: Field) -> None:
    if form.recruiter.data not in users_of(field.name) or form.leaves_all_to_autopilot:
        raise StopValidation


def _text(
    label: str, pattern: str, message: str, description: str = "", **more: Any
) -> StringField:
    checks = [_if_used, Length(max=1000), Regexp(f"({pattern})?$", message=message)]
    return StringField(label, checks, default="", description=description, **more)


def _study_ids(typed: str | None) -> str:
    """Of a pasted address only the id is kept, whichever of the study's pages it leads to."""
    parts = re.split(r"[\s,;]+", typed or "")
    ids = (found[1] if (found := _STUDY_IN_ADDRESS.search(part)) else part for part in parts)
    return "\n".join(dict.fromkeys(filter(None, ids)))


def _code(label: str, description: str = "") -> StringField:
    return _text(
        label,
        r"[^\s/]{1,100}",
        "Enter the code alone, without spaces.",
        description,
        filters=[lambda text: (text or "").removeprefix(PROLIFIC_COMPLETION)],
    )


def _url(label: str, description: str = "") -> StringField:
    return _text(label, r"https?://[^\s/]+\S*", "Enter a whole address: https://…", description)


class RecruitingForm(Form):
    recruiter = RadioField(
        "Where do participants come from?",
        choices=[SelectChoice(key, platform.name) for key, platform in PLATFORMS.items()],
        coerce=Recruiter,
    )
    id_parameter = _text(
        "Name of the id parameter",
        r"[\w.-]{1,50}",
        "Enter the name alone, such as workerId.",
        "The panel adds each person’s id to the link under this name, such as workerId.",
    )
    id_placeholder = _text(
        "The panel’s placeholder for the id",
        r"\S{1,100}",
        "A placeholder has no spaces.",
        "Such as [%RID%]. Leave it empty if the panel adds the parameter by itself.",
    )
    completion_code = _code("Completion code", "As your recruiter shows it for this study.")
    completion_url = _url(
        "Completion URL", "Where those who finish are sent. {id} becomes the person’s id."
    )
    screened_out_code = _code(
        "Code for those screened out",
        "On Prolific they must be paid, so make this a code that pays, such as a screen-out code.",
    )
    screened_out_url = _url("URL for those screened out")
    declined_code = _code("Code for those who do not consent")
    declined_url = _url("URL for those who do not consent")
    full_url = _url("URL for those who find the study full")

    auto_pause = BooleanField(
        "Let Satura follow and steer my studies on Prolific",
        description="It lets in only as many as it has room for, frees the places of those who "
        "leave, and stops the studies when you close this one. It never adds paid places.",
    )
    prolific_study = TextAreaField(
        "Addresses of your studies on Prolific",
        [
            _if_used,
            Length(max=1000),
            Regexp(
                r"[A-Za-z0-9\n]*$",
                message="Paste the address of a study’s page, or the study’s id.",
            ),
        ],
        default="",
        description="One on each line, and a study for each group’s link. Only their ids are kept.",
        filters=[_study_ids],
    )
    prolific_token = PasswordField(
        "Prolific API token",
        [_if_used, Regexp(r"\s*[!-~]{0,500}\s*$", message="Paste the token alone.")],
        default="",
        description="It covers your whole Prolific account. It is never shown again or exported.",
        render_kw={"autocomplete": "new-password"},
    )
    sona_url = PasswordField(
        "Completion URL from SONA",
        [_if_used, Length(max=1000)],
        default="",
        description="SONA shows it on the study’s page once you have saved the study URL there. "
        "It holds the credit token, so it is never shown again or exported.",
        render_kw={"autocomplete": "new-password"},
    )
    sona_access: Access | None = None

    def __init__(self, prolific: Connection | None, is_on_autopilot: bool, **kwargs: Any) -> None:
        if prolific:
            kwargs |= {"auto_pause": prolific.auto_pause, "prolific_study": prolific.remote_id}
        super().__init__(**kwargs)
        self.has_token = bool(prolific and prolific.token)
        self.is_on_autopilot = is_on_autopilot

    @property
    def leaves_all_to_autopilot(self) -> bool:
        """Its codes are in published studies, and must not change."""
        return self.is_on_autopilot and self.recruiter.data == Recruiter.PROLIFIC

    def validate_id_parameter(self, field: Field) -> None:
        if not field.data:
            raise ValidationError("Enter the name under which the panel sends its id.")

    def validate_completion_code(self, field: Field) -> None:
        if self.recruiter.data == Recruiter.PROLIFIC and not field.data:
            raise ValidationError("Copy the completion code from your study on Prolific.")
        if self.recruiter.data == Recruiter.CONNECT and not (
            field.data or self.completion_url.data
        ):
            raise ValidationError("Enter the project’s completion code, its redirect URL, or both.")

    def validate_screened_out_code(self, field: Field) -> None:
        _check_unlike(field, self.completion_code)

    def validate_screened_out_url(self, field: Field) -> None:
        _check_unlike(field, self.completion_url)

    validate_declined_code = validate_screened_out_code
    validate_declined_url = validate_full_url = validate_screened_out_url

    def validate_prolific_study(self, field: Field) -> None:
        if self.auto_pause.data and not field.data:
            raise ValidationError("Satura needs the address of your study on Prolific.")

    def validate_prolific_token(self, field: Field) -> None:
        if self.auto_pause.data and not (field.data.strip() or self.has_token):
            raise ValidationError("For this, Satura needs a token.")

    def validate_sona_url(self, field: Field) -> None:
        try:
            self.sona_access = read_completion_url(field.data.strip()) if field.data else None
        except InputError as error:
            raise ValidationError(str(error)) from error


def _check_unlike(field: Field, completion: Field) -> None:
    if field.data and field.data == completion.data:
        raise ValidationError(
            "This is the one for finishing, so these people would be paid in full."
        )


class PersonalLinksForm(Form):
    count = WholeNumberField("How many links", [InputRequired(), between(1, 5000)], default=30)
    link = SelectField("For the group")
