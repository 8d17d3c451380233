"""What the coder's endpoints accept."""

import unicodedata
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictInt,
    ValidationError,
    field_validator,
    model_validator,
)

from coding.normalise import fold, tidy
from coding.screening import Reason
from satura.errors import InputError

MAX_LABEL_LENGTH = 500
MAX_DECISIONS = 2000
MAX_PARTS = 20
MAX_SKIPPED = 2000


def clean_label(text: str) -> str:
    label = tidy("".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text))
    if not fold(label):
        raise InputError("A code needs a label.")
    if len(fold(label)) > MAX_LABEL_LENGTH:
        raise InputError(f"A label may have at most {MAX_LABEL_LENGTH} characters.")
    return label


Id = Annotated[int, Field(gt=0, lt=2**31)]
Label = Annotated[str, AfterValidator(clean_label)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Choice(Message):
    """A code, by id or by label, and for a split the piece of the text that it is for."""

    code: Annotated[StrictInt, Field(gt=0, lt=2**31)] | str
    text: Label | None = None

    @field_validator("code")
    @classmethod
    def _clean(cls, code: int | str) -> int | str:
        return clean_label(code) if isinstance(code, str) else code


class Ruling(Message):
    """Codes, a reason why it is invalid, or `reopen`, for a phrase or one of its responses.

    `seen` is the decision that the coder saw in force, so that nobody else's is overwritten.
    """

    phrase: Id
    response: Id | None = None
    seen: Id | None = None
    codes: list[Choice] = Field(default=[], max_length=MAX_PARTS)
    invalid: Reason | None = None
    reopen: bool = False

    @field_validator("codes", mode="before")
    @classmethod
    def _spell_out(cls, codes: Any) -> Any:
        if not isinstance(codes, list):
            return codes
        return [code if isinstance(code, dict) else {"code": code} for code in codes]

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if bool(self.codes) + (self.invalid is not None) + self.reopen != 1:
            raise ValueError("Give exactly one of codes, invalid and reopen.")
        return self


class Wish(Message):
    """What the coder wants to see next."""

    phrase: Id | None = None
    # With `phrase`: one of its responses alone, or the step whose cluster is to be revised.
    response: Id | None = None
    step: Id | None = None
    concept: Id | None = None
    # Keep to `concept` even if other concepts are more urgent.
    stay: bool = False
    skip: list[Id] = Field(default=[], max_length=MAX_SKIPPED)
    screenful: bool = False
    # A screenful may also have rows that propose a new code.
    new_codes: bool = False
    # Phrases that were unticked in an earlier screenful, and so are shown one at a time.
    left_out: list[Id] = Field(default=[], max_length=MAX_SKIPPED)
    recoding: bool = False


class Rulings(Message):
    decisions: list[Ruling] = Field(min_length=1, max_length=MAX_DECISIONS)
    bulk: bool = False
    recoding: bool = False
    next: Wish | None = None


class Undoing(Message):
    action: Id | None = None
    next: Wish = Wish()


class Texts(Message):
    phrase: Id
    texts: list[Label] = Field(min_length=1, max_length=MAX_PARTS)


Parsed = TypeVar("Parsed", bound=Message)


def parse(kind: type[Parsed], body: bytes) -> Parsed:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "value_error":
            raise InputError(str(first["ctx"]["error"])) from error
        where = ".".join(map(str, first["loc"])) or "The request"
        raise InputError(f"{where}: {first['msg']}.") from error
