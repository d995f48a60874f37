"""The commands `index` and `search`."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click
import msgspec

from pagemill.cli.app import config_options, settings_from
from pagemill.cli.summary import plain
from pagemill.config import build_config
from pagemill.errors import UsageError

if TYPE_CHECKING:
    from pagemill.retrieval.sync import IndexReport

SHOWN_CHARACTERS = 400  # of a hit's text

index_option = click.option(
    "--index", metavar="TARGET", help="lancedb (in OUT), qdrant://… or postgresql://… [lancedb]."
)


@click.command()
@click.argument("out")
@index_option
@click.option("--forget", is_flag=True, help="Stop keeping it in sync; lancedb is deleted.")
@config_options
def index(out: str, forget: bool, **options: Any) -> None:
    """Bring a vector database level with OUT's chunks."""
    target = build_config(settings_from(**options)).index
    from pagemill.retrieval.databases.registry import without_secrets
    from pagemill.retrieval.sync import sync_index
    from pagemill.store import indexes
    from pagemill.store.tables import Store

    if forget and not target:
        raise UsageError("--forget needs --index TARGET; `pagemill status` lists them")
    if forget and target:
        indexes.forget(Store.existing(out), without_secrets(target))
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
        click.echo("\n\n".join("\n".join(_hit_lines(n, hit)) for n, hit in enumerate(hits, 1)))
    else:
        click.echo("nothing found", err=True)


def index_line(report: "IndexReport") -> str:
    return (
        f"index      {report.chunks:,} chunks ({report.written:,} written); "
        f"documents: {report.documents_written:,} written, {report.documents_removed:,} removed"
    )


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise UsageError(f"--where takes KEY=VALUE, not `{text}`")
    return key.strip(), value.strip()


def _hit_lines(rank: int, hit: dict[str, Any]) -> Iterator[str]:
    first, last = hit["page_start"], hit["page_end"]
    pages = f"page {first}" if first == last else f"pages {first}-{last}"
    yield plain(f"{rank}. {hit['source_uri'].removeprefix('file://')}, {pages}")
    if hit["headings"]:
        yield plain(f"   {' > '.join(hit['headings'])}")
    text = " ".join(hit["text"].split())
    text = plain(text[:SHOWN_CHARACTERS] + "…" * (len(text) > SHOWN_CHARACTERS))
    yield textwrap.fill(text, 100, initial_indent="   ", subsequent_indent="   ")
