"""The flags that say which documents a search may see."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

_FLAGS = {
    "--where": ("KEY=VALUE", "Only documents with this metadata, or in a range: 'year>=2020'."),
    "--any": ("KEY=VALUE", "Only documents that meet at least one --any."),
    "--path": ("FOLDER", "Only documents in one of these folders or globs."),
    "--format": ("NAME", "Only documents of one of these formats, such as pdf."),
}


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the command one argument, `filters`: the keywords of `Filter.of`."""

    @wraps(command)
    def with_filters(
        where: Sequence[str],
        any: Sequence[str],
        path: Sequence[str],
        format: Sequence[str],
        **rest: Any,
    ) -> Any:
        from pagemill.retrieval.filters import parse_condition

        filters = {"where": map(parse_condition, where), "any": map(parse_condition, any)}
        given = {name: tuple(values) for name, values in filters.items()}
        return command(filters=given | {"path": path, "format": format}, **rest)

    for flag, (metavar, help) in reversed(_FLAGS.items()):
        click.option(flag, multiple=True, metavar=metavar, help=help)(with_filters)
    return with_filters
