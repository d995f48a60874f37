"""Every reply that is not a success: `{"code", "message"}` under a fitting status."""

from http import HTTPStatus
from typing import Self

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from pagemill.errors import Code, Failure, PagemillError, UsageError

RETRY_SECONDS = 2
_STATUSES = {Code.TOO_LARGE: 413, Code.WRONG_FORMAT: 415, Code.UNSUPPORTED: 415}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(RETRY_SECONDS)},
    503: {"Retry-After": str(RETRY_SECONDS)},
}


class Problem(BaseModel):
    code: str = Field(description="For a file, the code that a batch would store.")
    message: str


class HttpError(Exception):
    def __init__(
        self, status: int, code: str, message: str, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self._headers = status, headers or _HEADERS.get(status)
        self.problem = Problem(code=code, message=message)

    @classmethod
    def of_file(cls, failure: Failure) -> Self:
        """The reply to a document that failed. A transient failure is the server's: a 503."""
        status = 503 if failure.code.retryable else _STATUSES.get(failure.code, 422)
        return cls(status, failure.code, failure.message)

    @classmethod
    def of_disk(cls, error: OSError) -> Self:
        return cls(503, "unavailable", f"the server cannot keep the file: {error.strerror}")

    def reply(self) -> JSONResponse:
        return JSONResponse(self.problem.model_dump(), self.status, self._headers)


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(HttpError)
    async def refused(request: Request, error: HttpError) -> JSONResponse:
        return error.reply()

    @app.exception_handler(PagemillError)
    async def stopped(request: Request, error: PagemillError) -> JSONResponse:
        if isinstance(error, UsageError):
            return HttpError(400, "bad_request", str(error)).reply()
        return HttpError(503, "unavailable", str(error)).reply()

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"`{fault['loc'][-1]}`: {fault['msg']}" for fault in error.errors())
        return HttpError(400, "bad_request", "; ".join(faults)).reply()

    @app.exception_handler(HTTPException)
    async def not_ours(request: Request, error: HTTPException) -> JSONResponse:
        code = HTTPStatus(error.status_code).name.lower()
        reply = HttpError(error.status_code, code, error.detail).reply()
        reply.headers.update(error.headers or {})
        return reply
