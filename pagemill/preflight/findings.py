"""The outcome of one check, and the remedy for a failure."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Literal, TypeVar

from msgspec import Struct
from ray.exceptions import RayTaskError

from pagemill.errors import PagemillError, UsageError, describe

QUICK_SECONDS = 60.0  # for storage or a database; a run would wait out a longer outage
DOWNLOAD_SECONDS = 900.0  # for a check that may fetch a model
DRIVER = "driver"
T = TypeVar("T")

_KEYS = "(?i)access ?key ?id|signature|ExpiredToken|token (has expired|is malformed)"
_DENIED = r"PermissionError|Access ?Denied|Forbidden|\b403\b|[Pp]ermission denied"
_SILENT = "EndpointConnectionError|ConnectTimeout|no answer in|error sending request"
_OR_KEYS = "see that the credentials there are valid, and that their role or user may"
_STORAGE = [
    (_KEYS, "correct or renew the AWS credentials there"),
    ("NoSuchBucket|bucket does not exist", "make the bucket, or correct its name"),
    (_SILENT, "correct AWS_ENDPOINT_URL, or open a route from there to the storage"),
    ("No space left|Read-only file system", "choose a disk that is writable and has room"),
]
# By subject, the first that matches the cause.
_REMEDIES = {
    "SOURCE": [
        *_STORAGE,
        (_DENIED, f"{_OR_KEYS} list and read it (s3:ListBucket, s3:GetObject)"),
        ("", "correct SOURCE, or the files that are named"),
    ],
    "OUT": [
        *_STORAGE,
        (
            _DENIED,
            f"{_OR_KEYS} list, read, write and delete in it "
            "(s3:ListBucket, s3:GetObject, s3:PutObject, s3:DeleteObject)",
        ),
        ("", "correct OUT, or choose another"),
    ],
    "index": [
        (_DENIED + "|must be owner", "give its user the right to make, fill and empty it"),
        ('extension "vector"', "install pgvector, and run CREATE EXTENSION vector as a superuser"),
        ("password|authentication", "put the right password in PGPASSWORD"),
        ("", "see that the database runs, and that --index names it"),
    ],
    "model": [("", "see that this node can fetch the weights and has room for them")],
    "layout": [("", "see that this node can fetch the layout model")],
    "embedder": [("", "correct --embed-model, and see that the hub or endpoint can be reached")],
    "cluster": [("", "`ray status` and Ray's logs tell more")],
    "versions": [("", "install pagemill there as on the driver, or use one image for all")],
    "GPU": [("", "`nvidia-smi` on that node tells more")],
}
_REMEDIES["scratch"] = _REMEDIES["OUT"]


class CheckError(PagemillError):
    """A failure that knows its own remedy."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy = problem, remedy


class Finding(Struct, frozen=True):
    outcome: Literal["ok", "FAIL", "skip"]
    subject: str
    place: str
    text: str  # what was seen, the cause of the failure, or why it was not tried
    remedy: str | None = None

    @property
    def passed(self) -> bool:
        return self.outcome == "ok"


def attempt(
    subject: str, place: str, check: Callable[[], str], seconds: float = QUICK_SECONDS
) -> Finding:
    """Runs `check`, which returns what it saw or raises. A hung one is left in its thread."""
    future = in_background(check)
    if not wait([future], seconds).done:
        return failure(subject, place, PagemillError(f"no answer in {seconds:g} s"))
    if error := future.exception():
        return failure(subject, place, error)
    return Finding("ok", subject, place, future.result())


def in_background(work: Callable[[], T]) -> Future[T]:
    """Runs `work` in a daemon thread, for which neither Ctrl-C nor the program's end waits."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def failure(subject: str, place: str, error: BaseException) -> Finding:
    if isinstance(error, RayTaskError):  # it would print the node's whole traceback
        error = error.cause
    if isinstance(error, CheckError):
        return Finding("FAIL", subject, place, error.problem, error.remedy)
    cause = str(error) if isinstance(error, PagemillError) else describe(error)
    # A usage error says what to do, but for "nothing found".
    advised = isinstance(error, UsageError) and subject != "SOURCE"
    return Finding("FAIL", subject, place, cause, None if advised else _remedy(subject, cause))


def _remedy(subject: str, cause: str) -> str:
    return next(remedy for pattern, remedy in _REMEDIES[subject] if re.search(pattern, cause))
