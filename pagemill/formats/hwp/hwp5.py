"""Opens an HWP 5 file, and has python-hwpx convert its records to OWPML.

That library's own `convert` unpacks every picture at once, and fails on the first damaged stream.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

import olefile

from pagemill.errors import Code, DocumentError, Failure, describe
from pagemill.formats.flow.reader import Flow, FlowReader
from pagemill.formats.hwp import source
from pagemill.formats.hwp.body import read_body
from pagemill.formats.hwp.source import Binary, Source
from pagemill.formats.ooxml.package import MB, Package
from pagemill.formats.reader import ReadOptions

if TYPE_CHECKING:
    from hwpx.hwp5.docinfo import DocInfo
    from hwpx.hwp5.records import RecordStream

RECORD_GROWTH = 64  # records take about this many times their size in memory, as objects and XML
_SIGNATURE, _FLAGS = b"HWP Document File", slice(36, 40)  # in the FileHeader stream
_COMPRESSED, _TRACKS_CHANGES = 1, 1 << 14
_PROTECTIONS = {1 << 1: source.PASSWORD, 1 << 2: source.DISTRIBUTION}
_PROTECTIONS |= dict.fromkeys((1 << 4, 1 << 8, 1 << 10), source.DRM)
_LINKED, _STORAGE = 0, 2  # kinds of binary items
# Of what python-hwpx cannot convert, these hold text.
_CONTENT = re.compile(r"control-|shape-(?!data)|form-|memo-body|equation-caption")


class HwpReader(FlowReader):
    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._options, self._ole = options, olefile.OleFileIO(file)
        self._unpacked: dict[str, int] = {}  # bytes, by stream
        self._omitted: Failure | None = None
        self._streams = ["/".join(path).lower() for path in self._ole.listdir()]
        if (count := len(self._streams)) > (most := options.limits.parts):
            message = f"the document has {count:,} parts, over {most:,} (limits.parts)"
            raise DocumentError(Code.TOO_LARGE, message)
        header = self._read("FileHeader", compressed=False)
        if not header.startswith(_SIGNATURE):
            message = "the file is cut short or damaged: it has no header of an HWP 5 document"
            raise DocumentError(Code.DAMAGED, message)
        self._flags = int.from_bytes(header[_FLAGS], "little")
        for flag, message in _PROTECTIONS.items():
            if self._flags & flag:
                raise source.protected(message)
        super().__init__(options, sum(name.startswith("bindata/") for name in self._streams))

    def parse(self) -> Flow:
        from hwpx.hwp5.docinfo import decode_docinfo
        from hwpx.hwp5.header_xml import build_header

        with _converting("DocInfo"):
            info = decode_docinfo(self._records("DocInfo"))
            parts = {source.HEADER: build_header(info, 1)}
        binaries = dict(self._binaries(info))
        charts = self._charts(binaries, parts)
        sections, master_pages = self._sections(charts, parts)
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as writer:
            while parts:
                writer.writestr(*parts.popitem())
        package = Package(archive, self._options.limits, source.NOUN, source.APPLICATION)
        converted = Source(package, sections, master_pages, binaries, self._omitted)
        return read_body(converted, self._options)

    def _sections(
        self, charts: dict[str, str], parts: dict[str, bytes]
    ) -> tuple[list[str], list[str]]:
        """Adds the sections and the master pages to `parts`, and returns the names of both."""
        from hwpx.hwp5.section_common import ConversionReport
        from hwpx.hwp5.section_xml import build_section, memo_bodies

        streams: dict[str, RecordStream] = {}
        for name in self._section_streams():
            with self._isolating_damage(name):
                streams[name] = self._records(name)
        report, memos, pages = ConversionReport(), memo_bodies([*streams.values()]), list[bytes]()
        for name, stream in streams.items():
            with self._isolating_damage(name):
                parts[name] = build_section(stream, report, memos, pages, charts)
        if not (sections := [name for name in streams if name in parts]):
            cause = (
                self._omitted.message if self._omitted else "the document has no section of text"
            )
            raise DocumentError(Code.DAMAGED, cause)
        if lost := sorted(filter(_CONTENT.match, report.unconverted)):
            message = f"the document holds objects that are not read: {', '.join(lost)}"
            self._omitted = self._omitted or Failure(Code.UNSUPPORTED, message)
        master_pages = {f"masterpage{number}": page for number, page in enumerate(pages)}
        parts |= master_pages
        return sections, list(master_pages)

    def _section_streams(self) -> list[str]:
        """A document that tracks changes has their marks only in its ViewText."""
        for folder in ("viewtext", "bodytext") if self._flags & _TRACKS_CHANGES else ("bodytext",):
            if names := [s for s in self._streams if re.fullmatch(rf"{folder}/section\d+", s)]:
                return sorted(names, key=lambda name: (len(name), name))
        return []

    def _binaries(self, info: "DocInfo") -> Iterator[tuple[str, Binary]]:
        for place, item in enumerate(info.bin_data, 1):
            if item.kind != _LINKED:
                name = f"BinData/{item.stream_name}"
                compressed = {1: True, 2: False}.get(item.compression)
                key = f"ole{place}" if item.kind == _STORAGE else f"image{place}"
                yield key, Binary(name, partial(self._read, name, compressed=compressed))

    def _charts(self, binaries: dict[str, Binary], parts: dict[str, bytes]) -> dict[str, str]:
        """Adds the XML that charts keep in their OLE objects to `parts`."""
        from hwpx.hwp5.shapes import chart_xml

        charts: dict[str, str] = {}
        for key, binary in binaries.items():
            with self._isolating_damage(binary.name):
                if key.startswith("ole") and (xml := chart_xml(binary.load())):
                    charts[key] = f"Chart/{key}.xml"
                    parts[charts[key]] = xml
        return charts

    def _records(self, name: str) -> "RecordStream":
        from hwpx.hwp5.records import parse_records

        return parse_records(self._read(name, growth=RECORD_GROWTH), name)

    def _read(self, name: str, growth: int = 2, *, compressed: bool | None = None) -> bytes:
        """Refuses a stream that would not fit in memory at `growth` times its size."""
        if name.lower() not in self._streams:
            raise DocumentError(Code.DAMAGED, f"the document lacks its stream {name}")
        limits = self._options.limits
        self._unpacked.pop(name, None)
        room, setting = min(
            (limits.reader_memory_mb * MB // growth, "reader_memory_mb"),
            (limits.unpacked_mb * MB - sum(self._unpacked.values()), "unpacked_mb"),
        )
        data: bytes = self._ole.openstream(name).read(room + 1)
        is_whole = True
        if self._flags & _COMPRESSED if compressed is None else compressed:
            with _converting(name):
                inflater = zlib.decompressobj(-zlib.MAX_WBITS)
                data, is_whole = inflater.decompress(data, room + 1), inflater.eof
        if len(data) > room:
            message = f"{name} unpacks to more than {room / MB:,.0f} MB (limits.{setting})"
            raise DocumentError(Code.TOO_LARGE, message)
        if not is_whole:
            raise DocumentError(Code.DAMAGED, f"the stream {name} is cut short")
        self._unpacked[name] = len(data)
        return data

    @contextmanager
    def _isolating_damage(self, name: str) -> Iterator[None]:
        try:
            with _converting(name):
                yield
        except DocumentError as error:
            if error.code is not Code.DAMAGED:
                raise
            self._omitted = self._omitted or error.failure


@contextmanager
def _converting(name: str) -> Iterator[None]:
    from hwpx.errors import Hwp5Error

    try:
        yield
    except (Hwp5Error, zlib.error, RecursionError) as error:
        is_limit = isinstance(error, Hwp5Error) and error.code == "hwp5-limit-exceeded"
        code = Code.TOO_LARGE if is_limit else Code.DAMAGED
        raise DocumentError(code, f"cannot read {name}: {describe(error)}") from None
