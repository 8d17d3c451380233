"""How pages write numbers and times."""

import math
from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal

MISSING = "–"


def number(value: float | None, decimals: int = 0) -> str:
    return MISSING if value is None else f"{value:,.{decimals}f}"


def plain(value: float) -> str:
    """With all of its digits and never an exponent, as in 0.001 and 10,000,000."""
    return f"{Decimal(str(value)).normalize():,f}"


def coverage(value: float | None) -> str:
    """Rounded down, so that a sample just short of its target never seems to have reached it."""
    return MISSING if value is None else number(math.floor(value * 100 + 1e-9) / 100, 2)


def money(cents: float, currency: str) -> str:
    return f"{cents / 100:,.2f} {currency}"


def counted(amount: int, noun: str, plural: str | None = None) -> str:
    """As in "1 list" and "1,200 lists"."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def named(names: Iterable[str], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def listed(parts: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *first, last = list(parts) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def moment(value: datetime | None) -> str:
    return MISSING if value is None else f"{value.day} {value:%b %Y, %H:%M} UTC"


FILTERS: dict[str, Callable[..., str]] = {
    "number": number,
    "plain": plain,
    "coverage": coverage,
    "counted": counted,
    "money": money,
    "moment": moment,
}
