"""The base of every staff form."""

from typing import Any

from flask_wtf import FlaskForm
from wtforms import Field, PasswordField

from satura.errors import InputError


def _clean(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # PostgreSQL cannot store NUL, and browsers send a line break as CRLF.
    return value.replace("\0", "").replace("\r\n", "\n").strip()


class Form(FlaskForm):
    class Meta:
        def bind_field(self, form: FlaskForm, unbound_field: Any, options: Any) -> Field:
            own = unbound_field.kwargs.get("filters", [])
            if not issubclass(unbound_field.field_class, PasswordField):
                options = options | {"filters": [_clean, *own]}
            return unbound_field.bind(form=form, **options)

        def render_field(self, field: Field, render_kw: dict[str, Any]) -> Any:
            if field.errors:
                render_kw = render_kw | {"aria-invalid": "true"}
            return super().render_field(field, render_kw)  # type: ignore[misc]


def reject(field: Field, problem: InputError | str) -> None:
    """Show a problem that a service found beside the field that caused it."""
    field.errors = [*field.errors, problem if isinstance(problem, str) else problem.cause]
