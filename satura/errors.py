"""The error that is the user's to fix."""


class InputError(ValueError):
    """Bad input. Pages show the `cause`; commands add the `remedy`, which names their options."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause, self.remedy = cause, remedy
