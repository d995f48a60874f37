"""The flags, settings and exit codes that commands share."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, get_args

import click

from pagemill.cli.summary import (
    summary_lines,
)
from pagemill.config import Ocr, given_settings
from pagemill.errors import UsageError
from pagemill.exports.writer import FORMATS
from pagemill.inference.registry import MODELS
from pagemill.inference.vlm.models import ADAPTERS
from pagemill.stages.report import Report, raise_problems

EXIT_ERROR, EXIT_USAGE, EXIT_FAILURES = 1, 2, 3
Command = TypeVar("Command", bound=Callable[..., Any])

say = partial(click.echo, err=True)


def config_options(command: Command) -> Command:
    command = click.option(
        "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="One setting, as a.b=1."
    )(command)
    return click.option("--config", metavar="FILE", help="A YAML file of settings.")(command)


def reading_options(command: Command) -> Command:
    command = click.option(
        "--lang", metavar="ko,en", help="The languages of scans; chooses a model that reads them."
    )(command)
    command = click.option(
        "--ocr",
        type=click.Choice(get_args(Ocr)),
        help="What goes to the model: scans and pictures (auto), nothing, or every PDF page.",
    )(command)
    command = click.option(
        "--endpoint", metavar="URL", help="An OpenAI-compatible server that runs the model."
    )(command)
    models = f"{', '.join([*MODELS, *ADAPTERS])} [rapidocr]."
    return click.option("--model", metavar="NAME", help=models)(command)


flag = partial(click.option, is_flag=True, default=None)  # None leaves it to the config


def embedding_options(command: Command) -> Command:
    command = click.option(
        "--embed-model",
        metavar="NAME",
        help="`fast` for less CPU time, a model on the Hugging Face hub, or a folder.",
    )(command)
    return click.option("--embed", is_flag=True, default=None, help="Add vectors.")(command)


index_option = click.option(
    "--index", metavar="TARGET", help="lancedb (in OUT), qdrant://… or postgresql://… [lancedb]."
)
out_option = click.option("--out", required=True, metavar="OUT", help="A folder or an s3:// URL.")
manifest_option = flag(
    "--manifest", help="SOURCE is a list of documents: text, CSV, JSON Lines or Parquet."
)
format_option = click.option("--format", type=click.Choice(FORMATS), default="markdown")


def port_option(default: int) -> Callable[[Command], Command]:
    help = f"With 0, any that is free [{default}]."
    return click.option(
        "--port", type=click.IntRange(0, 65535), default=default, metavar="N", help=help
    )


def settings_from(config: str | None, pairs: Sequence[str], **flags: Any) -> dict[str, Any]:
    """Merges the settings of a command: a flag beats `--set`, which beats the file."""
    overrides: dict[str, Any] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, not `{pair}`")
        overrides[key.strip()] = value.strip()
    overrides |= {name: value for name, value in flags.items() if value is not None}
    # It checks them too: a typing mistake should not wait for Ray to be imported.
    return dict(given_settings(config, overrides, click.get_current_context().command.name))


def conclude(report: Report, *, too_many: bool, skipped: str = "already done") -> None:
    click.echo("\n".join(summary_lines(report, skipped)), err=True)
    raise_problems(report)
    if too_many:
        sys.exit(EXIT_FAILURES)
