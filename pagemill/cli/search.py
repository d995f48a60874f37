"""The commands that index and search an OUT."""

from collections.abc import Sequence
from typing import Any

import click
import msgspec

from pagemill.cli.options import config_options, index_option, settings_from
from pagemill.cli.summary import (
    hit_lines,
    index_line,
)
from pagemill.config import build_config
from pagemill.errors import UsageError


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
@click.argument("query")
@click.option("-k", type=click.IntRange(min=1), default=5, metavar="N", help="Hits to show [5].")
@click.option("--where", multiple=True, metavar="KEY=VALUE", help="Only chunks with this metadata.")
@index_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list of chunks.")
@config_options
def search(
    out: str, query: str, k: int, where: Sequence[str], as_json: bool, **options: Any
) -> None:
    """Find the passages of OUT that answer QUERY."""
    settings, pairs = settings_from(**options), [_pair(text) for text in where]
    from pagemill.retrieval.search import Searcher

    hits = Searcher(out, settings).search(query, k, pairs)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(hits)))
    elif hits:
        click.echo("\n\n".join("\n".join(hit_lines(n, hit)) for n, hit in enumerate(hits, 1)))
    else:
        click.echo("nothing found", err=True)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise UsageError(f"--where takes KEY=VALUE, not `{text}`")
    return key.strip(), value.strip()


COMMANDS = (index, search)
