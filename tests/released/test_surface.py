"""What programs may be written against. `surface.txt` only ever grows."""

import inspect
from pathlib import Path
from types import SimpleNamespace

import pagemill
from pagemill.cli.app import commands
from pagemill.config import Config
from pagemill.server.api import create_api
from pagemill.server.keys import Keys
from tests.test_docs import config_keys


def python_names():
    for name in pagemill.__all__:
        value = getattr(pagemill, name)
        yield f"python {name}"
        yield from (f"python {name}.{field}" for field in getattr(value, "__struct_fields__", ()))
        if inspect.isfunction(value):
            for place, own in enumerate(inspect.signature(value).parameters.values(), 1):
                how = place if own.kind is own.POSITIONAL_OR_KEYWORD else own.kind.name.lower()
                optional = "" if own.default is own.empty else " optional"
                yield f"python {name}({own.name}) {how}{optional}"


def flags():
    for name, command in commands.commands.items():
        yield from (f"command {name} {flag}" for own in command.params for flag in own.opts)


def routes():
    out = SimpleNamespace(keys=Keys({}), libraries=lambda: lambda: None)
    paths = create_api(Config(), None, None, out.keys, local_only=True, out=out).openapi()["paths"]
    for path, methods in paths.items():
        for method, about in methods.items():
            yield (route := f"route {method.upper()} {path}")
            yield from (f"{route} {own['name']}" for own in about.get("parameters", ()))


def surface():
    return {*python_names(), *flags(), *routes(), *(f"setting {key}" for key in config_keys())}


def test_nothing_listed_is_gone_and_nothing_public_is_unlisted():
    listed = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    assert listed == surface()
