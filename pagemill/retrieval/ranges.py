"""Compares metadata with the bounds of a range: numbers, numbers given as text, and ISO dates."""

import operator
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

OPERATORS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_NUMBER = re.compile(r"[+-]?(\d{1,3}(,\d{3})+(\.\d*)?|\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.A)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?", re.A)

Ordered = Decimal | date | datetime


def ordered(value: Any) -> Ordered | None:
    """Returns the number, date or time that a value stands for, if it does."""
    text = str(value).strip()
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", ""))
    if found := _DATE.fullmatch(text):
        with suppress(ValueError):
            return _instant(datetime.fromisoformat(text)) if found[1] else date.fromisoformat(text)
    return None


def compares(value: Ordered | None, name: str, bound: Ordered) -> bool:
    """Compares as finely as the bound is given, so `lte` a day or a year holds until its end."""
    holds = OPERATORS[name]
    if not isinstance(value, date):
        return value is not None and isinstance(bound, Decimal) and bool(holds(value, bound))
    if isinstance(bound, Decimal):
        return 1000 <= bound <= 9999 and not bound % 1 and bool(holds(value.year, bound))
    if isinstance(bound, datetime):
        return bool(holds(_instant(value), bound))
    return bool(holds(value.toordinal(), bound.toordinal()))


def _instant(value: date) -> datetime:
    if not isinstance(value, datetime):
        value = datetime(value.year, value.month, value.day)
    return value if value.tzinfo else value.replace(tzinfo=UTC)
