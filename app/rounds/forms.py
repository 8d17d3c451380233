from typing import Any

from wtforms import Field, RadioField, SelectChoice, StringField
from wtforms.validators import InputRequired, Regexp, ValidationError

from app.web.fields import NumberField, between
from app.web.forms import Form


def _is_true(value: object) -> bool:
    return str(value) == "True"


class RoundsForm(Form):
    in_rounds = RadioField(
        "How are participants admitted?",
        choices=[
            SelectChoice("True", "In rounds: you open a number of places, and code between rounds"),
            SelectChoice("False", "Rolling: whoever comes is admitted while a concept needs lists"),
        ],
        coerce=_is_true,
        description="Rounds suit paid recruiters, where all places fill in minutes. Rolling "
        "admission suits SONA, lab computers and open links, where people come a few at a time.",
    )
    hourly_rate = NumberField(
        "Pay for an hour",
        [InputRequired(), between(0, 1_000_000)],
        description="Each round’s fee is worked out from this. Check your recruiter’s minimum.",
    )
    currency = StringField(
        "Currency",
        [Regexp(r"[A-Z]{3}\Z", message="Enter its three letters, such as USD, GBP or EUR.")],
        filters=[lambda text: (text or "").upper()],
    )
    fixed_minutes = NumberField(
        "Minutes for consent, instructions and questions", [InputRequired(), between(0, 120)]
    )
    minutes_per_concept = NumberField(
        "Minutes for each concept",
        [InputRequired(), between(0.1, 60)],
        description="Time a preview to check both. The standard consent text tells participants "
        "how long a concept takes.",
    )

    def __init__(self, round_is_open: bool, on_autopilot: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.round_is_open, self.on_autopilot = round_is_open, on_autopilot

    def validate_in_rounds(self, field: Field) -> None:
        if self.round_is_open and not field.data:
            raise ValidationError("A round is open. End it first, under Progress.")
        if self.on_autopilot and not field.data:
            raise ValidationError("Prolific’s autopilot needs rounds. Turn it off first.")

    def validate_currency(self, field: Field) -> None:
        if self.on_autopilot and field.data != field.object_data:
            raise ValidationError(f"Your project on Prolific pays in {field.object_data}.")
