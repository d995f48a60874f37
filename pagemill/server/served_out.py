"""An OUT as a server offers it: to each caller through a searcher with that caller's filter.

Routes and tools get their searcher here and nowhere else, so that none can see past a filter.
"""

import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from pagemill.config import Settings, StrPath
from pagemill.errors import UsageError
from pagemill.retrieval.corpus import Corpus
from pagemill.retrieval.filters import Filter
from pagemill.retrieval.search import Searcher
from pagemill.server.inspector.library import Library
from pagemill.server.inspector.out_library import OutLibrary
from pagemill.server.keys import MAIN, Keys, main_key
from pagemill.server.keys_file import read_keys


@dataclass(frozen=True)
class OutOptions:
    out: StrPath
    filter: Filter  # holds for every caller
    keys_file: str | None = None


class ServedOut:
    def __init__(self, searcher: Searcher, keys_file: str | None, stack: ExitStack) -> None:
        self._stack = stack
        bound = read_keys(keys_file) if keys_file is not None else {}
        self.keys = Keys(main_key() | {name: own.key for name, own in bound.items()})
        self.warm, view = searcher.warm, searcher.corpus.current()
        view.check_keys(searcher.filter)
        self.searchers = {MAIN: searcher}
        for name, own in bound.items():
            try:
                view.check_keys(own.filter)
            except UsageError as error:
                raise UsageError(f"cannot use the key `{name}` in {keys_file}: {error}") from None
            self.searchers[name] = searcher.narrowed(own.filter)

    def libraries(self) -> Callable[..., Awaitable[Library]]:
        """The dependency that gives the inspector its caller's documents."""
        whole = self._stack.enter_context(closing(OutLibrary(self.searchers[MAIN])))
        libraries = {name: whole.narrowed(own.filter) for name, own in self.searchers.items()}

        async def library_of(caller: Annotated[str, Depends(self.keys.dependency())]) -> Library:
            return libraries[caller]

        return library_of


@contextmanager
def served_out(options: OutOptions, settings: Settings) -> Iterator[ServedOut]:
    with ExitStack() as stack:
        corpus, models = stack.enter_context(closing(Corpus(options.out, settings))), None
        if corpus.config.embedding.is_served or corpus.config.reranking.is_served:
            from pagemill.server.served_models import search_models_on_ray  # late: it imports Ray

            name = f"pagemill-search-{os.uname().nodename}-{os.getpid()}"
            models = stack.enter_context(search_models_on_ray(corpus, name))
        yield ServedOut(Searcher.over(corpus, options.filter, models), options.keys_file, stack)
