"""The commands that listen on a port."""

import re
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from pagemill.cli.filters import filter_options
from pagemill.cli.options import (
    config_options,
    embedding_options,
    index_option,
    port_option,
    reading_options,
    say,
    settings_from,
)
from pagemill.errors import UsageError

if TYPE_CHECKING:
    from pagemill.server.served_out import OutOptions

LOOPBACK = "127.0.0.1"
VIEW_PORT = 8001
VIEW_URL = f"http://{LOOPBACK}:{VIEW_PORT}"

host_option = click.option(
    "--host", default=LOOPBACK, help=f"The address to listen on [{LOOPBACK}]."
)
keys_option = click.option(
    "--keys", metavar="FILE", help="A YAML file of keys, each with a filter."
)


@click.command()
@click.argument("out", required=False)
@reading_options
@host_option
@port_option(8000)
@embedding_options
@filter_options
@keys_option
@index_option
@config_options
def serve(
    out: str | None, host: str, port: int, filters: dict[str, Any], keys: str | None, **options: Any
) -> None:
    """Read uploaded documents over HTTP, and search OUT. The inspector is at the root.

    With PAGEMILL_SERVE_KEY set, requests must carry it as `Authorization: Bearer KEY`.
    A filter holds for every caller, who can only narrow it.
    """
    if out is None and (keys is not None or any(filters.values())):
        raise UsageError("--keys and filters need an OUT to search: pagemill serve OUT")
    with click.Context(click.Command("serve" if out is None else "serve OUT")):  # names the scope
        settings = settings_from(**options)
    with _listening(host, port) as listener:
        from pagemill.server.serve import run_service

        run_service(settings, listener, say, None if out is None else _served(out, filters, keys))


@click.command()
@click.argument("out")
@click.option("--http", is_flag=True, help="Listen at /mcp, with the inspector at the root.")
@host_option
@port_option(8002)
@filter_options
@keys_option
@click.option(
    "--base-url",
    metavar="URL",
    help=f"The inspector that opens citations [with --http its own, or else {VIEW_URL}].",
)
@index_option
@config_options
def mcp(
    out: str,
    http: bool,
    host: str,
    port: int,
    filters: dict[str, Any],
    keys: str | None,
    base_url: str | None,
    **options: Any,
) -> None:
    """Let an agent search and read OUT, by the Model Context Protocol.

    It speaks on standard input and output, or with --http or --port over HTTP, where keys work as
    in `serve`. A filter holds for every caller, who can only narrow it.
    """
    settings, source_of = settings_from(**options), click.get_current_context().get_parameter_source
    if base_url is not None and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[^\s?#]*)?", base_url):
        raise UsageError(f"--base-url takes a URL such as {VIEW_URL}")
    base_url = base_url and base_url.rstrip("/")
    if http or any(source_of(name) != ParameterSource.DEFAULT for name in ("host", "port")):
        with _listening(host, port) as listener:
            from pagemill.server.mcp_transports import run_http

            run_http(_served(out, filters, keys), settings, base_url, listener, say)
    elif keys is not None:
        raise UsageError(
            "--keys needs --http; on standard input, fix a filter with --where or --any"
        )
    else:
        with suppress(KeyboardInterrupt):
            from pagemill.server.mcp_transports import run_stdio

            run_stdio(_served(out, filters, None), settings, base_url or VIEW_URL)


@click.command()
@click.argument("out")
@port_option(VIEW_PORT)
@config_options
def view(out: str, port: int, **options: Any) -> None:
    """Look at what OUT holds in a browser, beside the pages that it came from."""
    settings = settings_from(**options)
    with _listening(LOOPBACK, port) as listener:
        from pagemill.server.view import run_viewer

        run_viewer(out, settings, listener, say)


@contextmanager
def _listening(host: str, port: int) -> Iterator[socket.socket]:
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # a closed terminal frees the model too
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with suppress(KeyboardInterrupt):
        from pagemill.server.app import open_port

        with open_port(host, port) as listener:
            yield listener
    for stop in (signal.SIGINT, signal.SIGTERM):  # or one more would print a traceback of the exit
        signal.signal(stop, signal.SIG_DFL)


def _served(out: str, filters: dict[str, Any], keys: str | None) -> "OutOptions":
    from pagemill.retrieval.filters import Filter
    from pagemill.server.served_out import OutOptions

    return OutOptions(out, Filter.of(**filters), keys)


COMMANDS = (serve, mcp, view)
