"""`Searcher` and `search`: the passages of an OUT that answer a query (docs/search.md)."""

import copy
import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self, TypeVar, get_args

import pyarrow.compute as pc

from pagemill.config import StrPath, given_settings
from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.citations import cite
from pagemill.retrieval.corpus import Corpus, Row, View
from pagemill.retrieval.duplicates import Passage
from pagemill.retrieval.filters import Filter, Names, Pairs
from pagemill.retrieval.models import LocalModels, SearchModels
from pagemill.retrieval.ranking import Mode, Ranked, Ranking
from pagemill.retrieval.sections import MOST_CHARACTERS, REACH, Context, passage_around

log = logging.getLogger(__name__)

T = TypeVar("T")
ATTEMPTS = 4  # at one answer, while runs keep replacing its documents
_SOURCE = ("doc_id", "source_uri", "relative_path")
_PLACE = (*_SOURCE, "chunk_id", "position", "page_start", "page_end", "location", "citation")


class NotFoundError(PagemillError):
    """There is no such document or chunk, or it is outside the filter."""


class Searcher:
    """Stays warm and follows OUT. Threads may share it.

    A filter given here is fixed: a call can only narrow it.
    """

    def __init__(
        self,
        out: StrPath,
        *,
        where: Pairs = (),
        any: Pairs = (),
        path: Names = (),
        format: Names = (),
        index: str | None = None,
        config: StrPath | None = None,
        **settings: Any,
    ) -> None:
        given = given_settings(config, settings | ({"index": index} if index else {}), "search")
        self._open(Corpus(out, given), Filter.of(where, any, path, format), None)

    @classmethod
    def over(
        cls, corpus: Corpus, filter: Filter | None = None, models: SearchModels | None = None
    ) -> Self:
        searcher = cls.__new__(cls)
        searcher._open(corpus, filter or Filter(), models)
        return searcher

    def _open(self, corpus: Corpus, filter: Filter, models: SearchModels | None) -> None:
        self.corpus, self.filter = corpus, filter
        self._models = models or LocalModels(corpus.config)
        self._unavailable: list[str] = []  # why the default reranker did not load; shared by copies

    def narrowed(self, filter: Filter) -> Self:
        """A searcher that shares this one's models and index, and sees less."""
        other = copy.copy(self)
        other.filter &= filter
        return other

    def search(
        self,
        query: str,
        k: int = 5,
        where: Pairs = (),
        *,
        any: Pairs = (),
        path: Names = (),
        format: Names = (),
        mode: Mode | None = None,
        min_score: float = 0,
        context: Context | None = None,
        fold: bool = True,
    ) -> list[Row]:
        """Returns rows of `chunks` with a `score` and a `citation`, best first."""
        query = query.encode(errors="replace").decode().strip()
        if not query:
            raise UsageError("the query is empty")
        if k < 1:
            raise UsageError(f"-k must be 1 or more, not {k}")
        if not 0 <= min_score <= 1:
            raise UsageError(f"the least score must be from 0 to 1, not {min_score}")
        _check_choice("mode", mode, Mode)
        _check_choice("context", context, Context)

        def answer(view: View, filter: Filter) -> list[Row]:
            if mode == "vector" and not view.embedding:
                raise UsageError("OUT has no vectors; add them with `pagemill ingest --embed`")
            chosen = mode or self.modes(view, may_fall_back=not min_score)[-1]
            found = Ranking(view, self._models, filter, query, folds=fold).best(k, chosen)
            hits = [_hit(own, query) for own in found if own.score >= min_score]
            return [_with_context(h, context, view, filter) for h in hits] if context else hits

        return self._consistently(Filter.of(where, any, path, format), answer)

    def read(
        self,
        doc_id: str,
        position: int = 0,
        where: Pairs = (),
        *,
        any: Pairs = (),
        context: Context = "section",
        max_characters: int = MOST_CHARACTERS,
    ) -> Row:
        """Returns the text around the chunk at `position`, such as its whole section."""
        _check_choice("context", context, Context)
        around = partial(_chunks_around, doc_id=doc_id, position=position)
        rows = self._consistently(Filter.of(where, any), around)
        if not rows:
            raise NotFoundError(f"there is no chunk {position} of a document {doc_id}")
        own = cite(rows[position - rows[0]["position"]], "")
        about = {name: own[name] for name in (*_SOURCE, "citation")}
        return about | passage_around(rows, position, context, max_characters)

    def modes(self, view: View | None = None, *, may_fall_back: bool = True) -> list[Mode]:
        """The ways to rank OUT, with the default last. It loads the reranker, if that is one."""
        has_vectors = bool((view or self.corpus.current()).embedding)
        modes: list[Mode] = ["keyword", "vector", "both"] if has_vectors else ["keyword"]
        config = self.corpus.config
        if config.rerank is False:
            return modes
        is_asked = config.rerank or config.reranking != type(config.reranking)()
        if is_asked or (has_vectors and (not may_fall_back or self._has_default_reranker())):
            modes.append("reranked")
        return modes

    def warm(self) -> None:
        """Loads the models, which the first search would otherwise wait for."""
        view = self.corpus.current()
        if view.embedding:
            self._models.query_vector(view.embedding, ".")
        if "reranked" in self.modes(view):
            self._models.relevance(".", ["."])

    def documents(self) -> Iterator[Row]:
        """Yields the id, URI and path of each document that can be found."""
        view, filter = self._view(Filter())
        documents = view.documents(filter).filter(pc.field("chunk_count") > 0)
        for batch in documents.select(_SOURCE).to_batches(1000):
            yield from batch.to_pylist()

    def close(self) -> None:
        self.corpus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _view(self, own: Filter) -> tuple[View, Filter]:
        view = self.corpus.current()
        view.check(own, self.filter)
        return view, self.filter & own

    def _consistently(self, own: Filter, answer: Callable[[View, Filter], T]) -> T:
        """Answers again if a run replaced a document meanwhile, which would else be left out."""
        for _ in range(ATTEMPTS):
            view, filter = self._view(own)
            result = answer(view, filter)
            if not view.has_missed or view is self.corpus.current():
                break
        return result

    def _has_default_reranker(self) -> bool:
        """A machine with no way to the hub still searches, as it has the embedding model."""
        if not self._unavailable:
            try:
                self._models.relevance(".", ["."])
                self._unavailable.append("")
            except PagemillError as error:
                self._unavailable.append(str(error))
                log.warning("the hits are not reranked: %s", error)
        return not self._unavailable[0]


def search(
    out: StrPath,
    query: str,
    k: int = 5,
    where: Pairs = (),
    index: str | None = None,
    *,
    any: Pairs = (),
    path: Names = (),
    format: Names = (),
    mode: Mode | None = None,
    min_score: float = 0,
    context: Context | None = None,
    fold: bool = True,
    config: StrPath | None = None,
    **settings: Any,
) -> list[Row]:
    """One search. For more, keep a `Searcher`."""
    with Searcher(out, index=index, config=config, **settings) as searcher:
        options: Row = {"mode": mode, "min_score": min_score, "context": context, "fold": fold}
        return searcher.search(query, k, where, any=any, path=path, format=format, **options)


def _hit(found: Ranked, query: str) -> Row:
    first, *others = found.copies
    duplicates = [_duplicate(other, first, query) for other in others]
    return cite(first.row, query) | {"score": found.score, "duplicates": duplicates}


def _duplicate(passage: Passage, shown: Passage, query: str) -> Row:
    """Another edition keeps its text, since a changed number may be what was sought."""
    row = cite(passage.row, query)
    return {name: row[name] for name in (*_PLACE, *["text"] * (passage.key != shown.key))}


def _with_context(hit: Row, context: Context, view: View, filter: Filter) -> Row:
    rows = _chunks_around(view, filter, hit["doc_id"], hit["position"]) or [hit]
    return hit | {"context": passage_around(rows, hit["position"], context, MOST_CHARACTERS)}


def _chunks_around(view: View, filter: Filter, doc_id: str, position: int) -> list[Row]:
    """Returns none if there is no such chunk."""
    rows = view.chunks(doc_id, filter, max(0, position - REACH), position + REACH)
    return rows if rows and rows[0]["position"] <= position <= rows[-1]["position"] else []


def _check_choice(name: str, value: object, choices: Any) -> None:
    if value is not None and value not in get_args(choices):
        raise UsageError(f"`{name}` is one of {', '.join(get_args(choices))}, not `{value}`")
