"""Opens an HWPX file: a ZIP package of OWPML parts."""

import posixpath
import re
from functools import partial
from typing import BinaryIO

from pagemill.errors import Code, DocumentError
from pagemill.formats.flow.reader import Flow, FlowReader
from pagemill.formats.hwp import source
from pagemill.formats.hwp.body import read_body
from pagemill.formats.hwp.source import Binary, Source
from pagemill.formats.ooxml.package import Package
from pagemill.formats.ooxml.xml import attribute
from pagemill.formats.reader import ReadOptions

_CONTENTS, _MANIFEST = "Contents/content.hpf", "META-INF/manifest.xml"
_SECTION, _MASTER_PAGE = re.compile(r"section\d+\.xml$", re.I), re.compile(r"masterpage\d+\.xml$")


class HwpxReader(FlowReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._options = options
        self._package = package = Package(file, options.limits, source.NOUN, source.APPLICATION)
        _refuse_protected(package)
        self._parts = _listed_parts(package)
        super().__init__(options, sum("bindata/" in name.lower() for name in self._parts.values()))

    def parse(self) -> Flow:
        package, names = self._package, list(dict.fromkeys(self._parts.values()))
        sections = [name for name in names if _SECTION.search(name)] or _numbered_sections(package)
        if not sections:
            raise DocumentError(Code.DAMAGED, "the document has no section of text")
        master_pages = [name for name in names if _MASTER_PAGE.search(name) and name in package]
        binaries = {
            key: Binary(name, partial(package.read, name))
            for key, name in self._parts.items()
            if name in package
        }
        return read_body(Source(package, sections, master_pages, binaries), self._options)


def _refuse_protected(package: Package) -> None:
    if _MANIFEST not in package or b"encryption-data" not in package.read(_MANIFEST):
        return
    contents = package.read(_CONTENTS) if _CONTENTS in package else b""
    for_distribution = re.search(rb"""distribution=["'](?:1|true)""", contents)
    raise source.protected(source.DISTRIBUTION if for_distribution else source.PASSWORD)


def _listed_parts(package: Package) -> dict[str, str]:
    """The names of the parts by their ids, those of the spine first and in its order."""
    if _CONTENTS not in package:
        return {}
    root = package.xml(_CONTENTS)
    names = {attribute(item, "id"): attribute(item, "href") for item in root.iter("{*}item")}
    spine = [attribute(each, "idref") for each in root.iter("{*}itemref")]
    parts = {}
    for key in (*spine, *names):
        if name := names.get(key):
            beside = posixpath.normpath(posixpath.join("Contents", name))
            parts[key] = beside if name not in package and beside in package else name
    return parts


def _numbered_sections(package: Package) -> list[str]:
    names: list[str] = []
    while (name := f"Contents/section{len(names)}.xml") in package:
        names.append(name)
    return names
