"""Fields for numbers, which take them as people in any country write them.

They are text boxes, since a browser's own number box silently turns "2,50" into 250.
"""

import re
from decimal import Decimal
from typing import Any

from wtforms import Field
from wtforms.validators import NumberRange, StopValidation
from wtforms.widgets import TextInput

from satura.errors import InputError
from satura.formats import plain

_LONGEST = 50
_SPACING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_DECIMAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*(?P<decimals>(?!\1)[.,]\d+)?")
# A separator before exactly three digits marks thousands in some countries, decimals in others.
AMBIGUOUS_NUMBER = re.compile(r"([-+]?(?!0)\d{1,3})([.,])(\d{3})")


def read_number(typed: str) -> Decimal | None:
    """Reads 2.5, 2,5, 1,000 and 1.000,50. None if the text is not a number."""
    text = _SPACING.sub("", typed.strip()).replace("−", "-")
    if len(text) > _LONGEST:
        return None
    if grouped := _THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    return Decimal(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None


def between(low: float, high: float) -> NumberRange:
    return NumberRange(low, high, f"Enter a number from {plain(low)} to {plain(high)}.")


class NumberField(Field):
    widget = TextInput()
    # The keyboard that a phone offers.
    input_mode = "decimal"

    def read(self, typed: str) -> float:
        if AMBIGUOUS_NUMBER.fullmatch(typed):
            whole, decimals = re.split("[.,]", typed)
            raise InputError(
                f"“{typed}” could have thousands or decimals. "
                f"Write {whole}{decimals}, or {whole}.{decimals}0."
            )
        if (number := read_number(typed)) is None:
            raise InputError("Enter a number such as 2.5.")
        return float(number)

    def process_formdata(self, valuelist: list[str]) -> None:
        if valuelist:
            self.data: Any = None
            if typed := valuelist[0].strip():
                self.data = self.read(typed)

    def pre_validate(self, form: Any) -> None:
        # One message is enough: what is not a number is not also out of range.
        if self.process_errors:
            raise StopValidation

    def _value(self) -> str:
        if self.raw_data:
            return self.raw_data[0]
        text = "" if self.data is None else plain(self.data).replace(",", "")
        return f"{text}0" if AMBIGUOUS_NUMBER.fullmatch(text) else text

    def __call__(self, **attributes: Any) -> Any:
        # A phone's number pad has no minus sign.
        mode = "text" if (self.flags.min or 0) < 0 else self.input_mode
        return super().__call__(**{"inputmode": mode, "autocomplete": "off"} | attributes)


class WholeNumberField(NumberField):
    input_mode = "numeric"

    def read(self, typed: str) -> int:
        number = read_number(typed)
        if number is None or number != int(number):
            raise InputError("Enter a whole number.")
        return int(number)


class ShareField(NumberField):
    """A share between 0 and 1, typed as 0.75, 0,75 or 75%."""

    # A phone's number pad has no percent sign.
    input_mode = "text"

    def read(self, typed: str) -> float:
        if (number := read_number(typed.removesuffix("%"))) is None:
            raise InputError("Enter a number such as 0.75, or a percentage such as 75%.")
        return float(number / 100 if typed.endswith("%") else number)
