"""The commands that index and search an OUT."""

from collections.abc import Sequence
from typing import Any

import click
import msgspec

from pagemill.cli.filters import filter_options
from pagemill.cli.hits import evaluation_lines, hit_lines
from pagemill.cli.options import config_options, index_option, settings_from
from pagemill.cli.summary import index_line, plain
from pagemill.config import build_config
from pagemill.errors import PagemillError, UsageError

NO_DOCUMENT = (
    "nothing found: no document passes the filter. A range is written 'year>=2020', a --path is "
    "relative to SOURCE, and a --format is an extension such as txt"
)
MODES = ("keyword", "vector", "both", "reranked")


@click.command()
@click.argument("out")
@index_option
@click.option("--forget", is_flag=True, help="Stop keeping it in sync; lancedb is deleted.")
@config_options
def index(out: str, forget: bool, **options: Any) -> None:
    """Sync a vector database with OUT's chunks."""
    target = build_config(settings_from(**options)).index
    from pagemill.retrieval.databases.registry import without_secrets
    from pagemill.retrieval.sync import sync_index
    from pagemill.store import indexes
    from pagemill.store.tables import Store

    if forget and not target:
        raise UsageError("--forget needs --index TARGET; `pagemill status` lists them")
    if forget and target:
        indexes.unregister_index(Store.existing(out), without_secrets(target))
        click.echo("index      forgotten: runs no longer keep it in sync", err=True)
    else:
        click.echo(index_line(sync_index(out, target or "lancedb")), err=True)


@click.command()
@click.argument("out")
@click.argument("keys", nargs=-1, metavar="[KEY]...")
@click.option("--remove", is_flag=True, help="Stop requiring these keys.")
@config_options
def require(out: str, keys: Sequence[str], remove: bool, **options: Any) -> None:
    """Make every search of OUT filter on these metadata keys, or list them."""
    settings_from(**options)
    from pagemill.retrieval.required_keys import release_keys, require_keys
    from pagemill.store.indexes import required_keys
    from pagemill.store.tables import Store

    if remove and not keys:
        raise UsageError("--remove needs a KEY")
    change = release_keys if remove else require_keys
    required = change(out, keys) if keys else required_keys(Store.existing(out))
    click.echo(plain(f"required   {', '.join(required) or 'no key'}"))


@click.command()
@click.argument("out")
@click.argument("query")
@click.option("-k", type=click.IntRange(min=1), default=5, metavar="N", help="Hits to show [5].")
@filter_options
@click.option("--mode", type=click.Choice(MODES), help="How to rank [the last that OUT allows].")
@click.option(
    "--min-score", type=click.FloatRange(0, 1), default=0.0, help="Leave out weaker hits [0]."
)
@click.option(
    "--context",
    type=click.Choice(("neighbours", "section", "document", "following")),
    help="Add the text around each hit.",
)
@click.option("--fold/--no-fold", default=True, help="Show copies and editions as one hit [fold].")
@index_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of chunks.")
@config_options
def search(
    out: str, query: str, k: int, filters: dict[str, Any], as_json: bool, **options: Any
) -> None:
    """Find the passages of OUT that answer QUERY."""
    how = {name: options.pop(name) for name in ("mode", "min_score", "context", "fold")}
    settings = settings_from(**options)
    from pagemill.retrieval.corpus import Corpus
    from pagemill.retrieval.filters import Filter
    from pagemill.retrieval.search import Searcher

    with Searcher.over(Corpus(out, settings)) as searcher:
        hits, filter = searcher.search(query, k, **filters, **how), Filter.of(**filters)
        passes_none = filter and not (hits or any(searcher.narrowed(filter).documents()))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(hits)))
    elif hits:
        click.echo("\n\n".join("\n".join(hit_lines(n, hit)) for n, hit in enumerate(hits, 1)))
    else:
        click.echo(NO_DOCUMENT if passes_none else "nothing found", err=True)


@click.command("eval")
@click.argument("out")
@click.argument("questions")
@click.option("-k", type=click.IntRange(min=1), default=5, metavar="N", help="Hits to judge [5].")
@click.option("--within-file", is_flag=True, help="Search only the file that answers a question.")
@filter_options
@click.option("--mode", type=click.Choice(MODES), multiple=True, help="Only these ways to rank.")
@index_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@config_options
def evaluate(
    out: str,
    questions: str,
    k: int,
    within_file: bool,
    filters: dict[str, Any],
    mode: Sequence[Any],
    as_json: bool,
    **options: Any,
) -> None:
    """Measure how well search answers QUESTIONS.

    QUESTIONS is CSV or JSON Lines with `question`, `file` and, if you like, `pages` and `quote`.
    """
    settings = settings_from(**options)
    from pagemill.retrieval import evaluation
    from pagemill.retrieval.corpus import Corpus
    from pagemill.retrieval.filters import Filter
    from pagemill.retrieval.questions import read_questions
    from pagemill.retrieval.search import Searcher

    asked, problems = read_questions(questions)
    # It prints no text, so it may see all of an OUT that requires a filter.
    with Searcher.over(Corpus(out, settings), Filter.owner() & Filter.of(**filters)) as searcher:
        modes = mode or searcher.modes()
        found = evaluation.evaluate(searcher, asked, k, modes, within_file=within_file)
    found.problems[:0] = problems
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(found)))
    else:
        click.echo("\n".join(evaluation_lines(found)))
    if found.problems:
        raise PagemillError(f"{len(found.problems)} of the lines in {questions} were left out")


COMMANDS = (index, require, search, evaluate)
