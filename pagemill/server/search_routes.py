"""The routes that search and read an OUT."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from starlette.requests import ClientDisconnect

from pagemill.errors import Code
from pagemill.retrieval.filters import parse_condition
from pagemill.retrieval.search import NotFoundError, Searcher
from pagemill.retrieval.sections import MOST_CHARACTERS, Context
from pagemill.server.errors import HttpError, Problem
from pagemill.server.facets import facets
from pagemill.server.queries import BODY_BYTES, Filtered, MaxCharacters, SearchQuery, SectionQuery
from pagemill.server.served_out import ServedOut

_MEANINGS = {
    400: "A field, a value or a metadata key is wrong.",
    401: "The server has keys, and this is none of them.",
    404: "There is no such document or chunk within the filter.",
    413: "The request is too large.",
    503: "OUT, its index or a model is unavailable.",
}
# Declared apart, since FastAPI would take a body of any size before it looked at the key.
_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": SearchQuery.model_json_schema()}},
    }
}
Conditions = Annotated[list[str] | None, Query(description="KEY=VALUE, or as in year>=2020.")]
Names = Annotated[list[str] | None, Query()]


def search_routes(out: ServedOut) -> APIRouter:
    problems: Any = {
        code: {"model": Problem, "description": own} for code, own in _MEANINGS.items()
    }
    router = APIRouter(prefix="/v1", responses=problems)

    async def searcher_of(caller: Annotated[str, Depends(out.keys.dependency())]) -> Searcher:
        return out.searchers[caller]

    by_key = Depends(searcher_of)

    @router.post("/search", openapi_extra=_BODY, response_model=list[dict[str, Any]])
    def search(
        searcher: Annotated[Searcher, by_key], query: Annotated[SearchQuery, Depends(_search_query)]
    ) -> Response:
        """The hits, best first, as `pagemill search --json` prints them."""
        return _json(query.answer(searcher))

    @router.get("/documents/{doc_id}/section", response_model=dict[str, Any])
    def section(
        searcher: Annotated[Searcher, by_key],
        given: Annotated[dict[str, Any], Depends(_parameters)],
        doc_id: str,
        position: int = 0,
        context: Context = "section",
        max_characters: MaxCharacters = MOST_CHARACTERS,
    ) -> Response:
        """The text around a hit's `position`. If it is cut, `next` and `previous` say where."""
        try:
            return _json(SectionQuery.parsed(given | {"doc_id": doc_id}).answer(searcher))
        except NotFoundError as error:
            raise HttpError(404, "not_found", str(error)) from None

    @router.get("/filters", response_model=dict[str, Any])
    def filters(
        searcher: Annotated[Searcher, by_key],
        given: Annotated[dict[str, Any], Depends(_parameters)],
    ) -> Response:
        """The commonest formats, folders and metadata values of the documents that you may see."""
        return _json(facets(Filtered.parsed(given).narrowing(searcher)))

    return router


async def _search_query(request: Request) -> SearchQuery:
    if request.query_params:  # or a filter there would be ignored
        raise HttpError(400, "bad_request", "put the query and its options in a JSON body")
    body = bytearray()
    try:
        async for block in request.stream():
            body += block
            if len(body) > BODY_BYTES:
                raise HttpError(413, Code.TOO_LARGE, f"the request has over {BODY_BYTES:,} bytes")
    except ClientDisconnect:
        raise HttpError(400, "bad_request", "the request was broken off") from None
    return SearchQuery.parsed(bytes(body))


async def _parameters(
    request: Request,
    where: Conditions = None,
    any: Conditions = None,
    path: Names = None,
    format: Names = None,
) -> dict[str, Any]:
    """All that the URL gives, so that a mistyped filter is refused."""
    pairs = {"where": where, "any": any}
    given = {name: [parse_condition(text) for text in own] for name, own in pairs.items() if own}
    return {**request.query_params, **given, "path": path, "format": format}


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")
