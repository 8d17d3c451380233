from wtforms import BooleanField

from app.web.forms import Form


class MailForm(Form):
    wants_mail = BooleanField(
        "E-mail me when a study needs me",
        description="Coders are told when responses wait for them. Researchers are also told when "
        "a round is ready to open, when a study has finished, and when something holds it up.",
    )
