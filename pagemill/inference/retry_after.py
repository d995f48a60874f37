"""The pause that a busy HTTP server asks for."""

import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx


def asked_pause(response: httpx.Response) -> float:
    """In seconds, or 0. `Retry-After` holds a number of seconds or a date."""
    header = response.headers.get("Retry-After", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return 0
    # One of HTTP's three date formats names no zone, and all are in UTC.
    return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
