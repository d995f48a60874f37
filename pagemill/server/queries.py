"""What a caller may ask of a searcher, over HTTP or MCP. An unknown field is an error."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pagemill.errors import UsageError
from pagemill.retrieval.corpus import Row
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.ranking import Mode
from pagemill.retrieval.search import Searcher
from pagemill.retrieval.sections import MOST_CHARACTERS, Context

MOST_HITS = 100
QUERY_CHARACTERS = 4000
BODY_BYTES = 1 << 20  # room for a user in thousands of groups

Conditions = dict[str, Any] | list[tuple[str, Any]]
Name = Annotated[str, Field(max_length=1024)]
Names = Name | Annotated[list[Name], Field(max_length=1000)]
MaxCharacters = Annotated[int, Field(ge=1, le=10 * MOST_CHARACTERS)]


class Filtered(BaseModel):
    model_config = ConfigDict(extra="forbid")

    where: Conditions | None = Field(
        None,
        description='Metadata, all of which must hold: {"team": "legal", "year": {"gte": 2020}}. '
        "A range takes gte, gt, lte and lt, with numbers or ISO dates.",
    )
    any: Conditions | None = Field(
        None, description='Metadata, of which at least one must hold: {"groups": ["hr", "all"]}.'
    )
    path: Names | None = Field(None, description="Folders or globs; one must match.")
    format: Names | None = Field(None, description="File formats, such as pdf; one must match.")

    @classmethod
    def parsed(cls, given: bytes | Mapping[str, Any]) -> Self:
        try:
            if isinstance(given, bytes):
                return cls.model_validate_json(given)
            return cls.model_validate(given)
        except ValidationError as error:
            raise UsageError(_in_words(error.errors(), cls.model_fields)) from None

    def filters(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in Filtered.model_fields}
        return {name: value for name, value in given.items() if value is not None}

    def narrowing(self, searcher: Searcher) -> Searcher:
        own = Filter.of(**self.filters())
        searcher.corpus.current().check(own, searcher.filter)
        return searcher.narrowed(own)


class SearchQuery(Filtered):
    query: str = Field(max_length=QUERY_CHARACTERS, description="A question, or keywords.")
    k: int = Field(5, ge=1, le=MOST_HITS, description="The most hits to return.")
    mode: Mode | None = Field(None, description="How to rank; by default, the best way there is.")
    min_score: float = Field(0, ge=0, le=1, description="Leaves out hits with a lower score.")
    context: Context | None = Field(None, description="Adds the text around each hit.")
    fold: bool = Field(True, description="Shows copies and editions as one hit.")

    def answer(self, searcher: Searcher) -> list[Row]:
        how = self.model_dump(include={"mode", "min_score", "context", "fold"})
        return searcher.search(self.query, self.k, **self.filters(), **how)


class SectionQuery(Filtered):
    doc_id: str = Field(max_length=1024, description="A hit's `doc_id`.")
    position: int = Field(
        0, ge=0, lt=1 << 30, description="A hit's `position`, or a result's `next` or `previous`."
    )
    context: Context = Field("section", description="How much around that chunk to read.")
    max_characters: MaxCharacters = MOST_CHARACTERS

    def answer(self, searcher: Searcher) -> Row:
        how = self.model_dump(include={"context", "max_characters"})
        return self.narrowing(searcher).read(self.doc_id, self.position, **how)


def _in_words(faults: Iterable[Any], fields: Iterable[str]) -> str:
    said: dict[str, str] = {}  # a field of several types has a fault for each
    for fault in faults:
        name = str(fault["loc"][0]) if fault["loc"] else ""
        if not name:
            said[name] = f'send a JSON object, as in {{"query": "ferry"}}. {fault["msg"]}'
        elif fault["type"] == "extra_forbidden":
            said[name] = f"`{name}` is unknown; the fields are {', '.join(fields)}"
        elif name in ("where", "any"):
            said[name] = f'`{name}` takes an object, as in {{"team": "legal"}}'
        else:
            said.setdefault(name, f"`{name}`: {fault['msg']}")
    return "; ".join(list(said.values())[:5])
