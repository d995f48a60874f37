"""Decides how long to wait for an HTTP server that is busy or away."""

import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 10  # seconds


def backoff(failures: int) -> float:
    """Returns the seconds to wait before a retry, which double with each earlier failure."""
    return min(FIRST_PAUSE * (1 << min(failures, 10)), LONGEST_PAUSE)


def asked_pause(response: httpx.Response) -> float:
    """Returns the seconds that `Retry-After` asks for, as a number or a date, or else 0."""
    header = response.headers.get("Retry-After", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return 0
    # One of HTTP's three date formats names no zone, and all are in UTC.
    return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
