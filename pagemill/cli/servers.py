"""The commands that listen on a port."""

import signal
from contextlib import suppress
from typing import Any

import click

from pagemill.cli.options import (
    config_options,
    embedding_options,
    port_option,
    reading_options,
    say,
    settings_from,
)

LOOPBACK = "127.0.0.1"


@click.command()
@reading_options
@click.option("--host", default=LOOPBACK, help=f"The address to listen on [{LOOPBACK}].")
@port_option(8000)
@embedding_options
@config_options
def serve(host: str, port: int, **options: Any) -> None:
    """Read uploaded documents over HTTP, with the inspector at the root.

    With PAGEMILL_SERVE_KEY set, requests must carry it as `Authorization: Bearer KEY`.
    """
    settings = settings_from(**options)
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # a closed terminal frees the model too
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    from pagemill.server.app import open_port

    with open_port(host, port) as listener, suppress(KeyboardInterrupt):
        from pagemill.server.serve import run_service

        run_service(settings, listener, say)


@click.command()
@click.argument("out")
@port_option(8001)
@config_options
def view(out: str, port: int, **options: Any) -> None:
    """Look at what OUT holds in a browser, beside the pages that it came from."""
    settings = settings_from(**options)
    from pagemill.server.app import open_port
    from pagemill.server.view import run_viewer

    with open_port(LOOPBACK, port) as listener, suppress(KeyboardInterrupt):
        run_viewer(out, settings, listener, say)


COMMANDS = (serve, view)
