from wtforms import EmailField, PasswordField, SelectChoice, SelectField, StringField
from wtforms.validators import DataRequired, EqualTo, InputRequired, Length, Regexp

from app.accounts.models import Role
from app.web.forms import Form

MIN_PASSWORD_LENGTH = 10
ROLE_CHOICES = [
    SelectChoice(Role.CODER, "Coder: codes responses, and sees nothing else"),
    SelectChoice(Role.RESEARCHER, "Researcher: also runs the study and sees its data"),
    SelectChoice(Role.OWNER, "Owner: also manages the team and can delete the study"),
]


def _email() -> EmailField:
    shape = Regexp(r"^[^@\s]+@[^@\s]+$", message="Enter an address such as name@university.edu.")
    return EmailField(
        "Email address",
        [DataRequired(), Length(max=254), shape],
        render_kw={"autocomplete": "username"},
    )


def _current_password(label: str) -> PasswordField:
    return PasswordField(label, [InputRequired()], render_kw={"autocomplete": "current-password"})


class SignInForm(Form):
    email = _email()
    password = _current_password("Password")


class NewPasswordForm(Form):
    password = PasswordField(
        "New password",
        [InputRequired(), Length(MIN_PASSWORD_LENGTH, 200)],
        description=f"At least {MIN_PASSWORD_LENGTH} characters.",
        render_kw={"autocomplete": "new-password"},
    )
    repeated = PasswordField(
        "New password again",
        [InputRequired(), EqualTo("password", "The two passwords differ.")],
        render_kw={"autocomplete": "new-password"},
    )


class JoinForm(NewPasswordForm):
    name = StringField(
        "Your name", [DataRequired(), Length(max=100)], render_kw={"autocomplete": "name"}
    )
    email = _email()


class ChangePasswordForm(NewPasswordForm):
    current = _current_password("Current password")


class RoleForm(Form):
    role = SelectField("Role", choices=ROLE_CHOICES, coerce=Role, default=Role.CODER)
