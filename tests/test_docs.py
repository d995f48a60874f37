"""The reference pages name everything that there is."""

import msgspec
import pytest

import pagemill
from pagemill.config import Config
from pagemill.document import Kind, Outcome, Reason
from pagemill.errors import Code
from pagemill.store.schema import SCHEMAS
from tests.samples import ROOT


def config_keys():
    for key, value in msgspec.to_builtins(Config()).items():
        yield from [f"{key}.{name}" for name in value] if isinstance(value, dict) else [key]


PAGES = {
    "config.md": list(config_keys()),
    "python.md": [*pagemill.__all__, *pagemill.Report.__struct_fields__],
    "commands.md": pagemill.Status.__struct_fields__,
    "output.md": [*Code, *Kind, *Reason, *Outcome, *(n for s in SCHEMAS.values() for n in s.names)],
}


@pytest.mark.parametrize("page", PAGES)
def test_nothing_is_undocumented(page):
    # A section's settings stand on the page of what they set.
    pages = (ROOT / "docs").rglob("*.md" if page == "config.md" else page)
    text = "".join(path.read_text(encoding="utf-8") for path in pages)
    assert [n for n in PAGES[page] if f"`{n}`" not in text and f"`{n}(" not in text] == []


def test_every_public_name_resolves():
    assert [getattr(pagemill, name).__name__ for name in pagemill.__all__] == pagemill.__all__
