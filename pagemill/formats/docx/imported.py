"""Reads a file that Word merges into the text when it opens the document (an `altChunk`)."""

import io
import pkgutil

from msgspec.structs import replace

from pagemill.document import Run
from pagemill.errors import Code, DocumentError, describe
from pagemill.formats import registry
from pagemill.formats.docx.source import Source
from pagemill.formats.flow.items import Item, paragraph
from pagemill.formats.flow.reader import Flow, FlowReader
from pagemill.formats.ooxml.package import XmlPart
from pagemill.formats.reader import ReadOptions


def read_imported(part: XmlPart, source: Source) -> list[Item]:
    data = part.package.read(part.name)
    try:
        flow = _flow(data, part.name, source.options) if data.strip() else Flow([])
    except DocumentError as error:
        raise DocumentError(error.code, f"cannot read the part {part.name}: {error}") from None
    except Exception as error:  # the boundary around an inner document: it costs only itself
        message = f"cannot read the part {part.name}: {describe(error)}"
        raise DocumentError(Code.DAMAGED, message) from None
    source.omitted = source.omitted or flow.omitted
    return list(flow.items)


def _flow(data: bytes, name: str, options: ReadOptions) -> Flow:
    file = io.BytesIO(data)
    # A part's name is free, so an unknown one is taken for a `.doc`, which goes by its content.
    format = registry.require_format(file, name if registry.has_document_name(name) else "x.doc")
    if format is registry.HTML:
        from pagemill.formats.html.content import html_items

        return Flow(html_items(data, options, lambda _: None, main_only=False))
    if format is registry.TEXT:
        from pagemill.formats.text.encoding import read_text

        text, failure = read_text(file)
        return Flow([b for line in text.split("\n") for b in paragraph([Run(line)])], None, failure)
    reader = pkgutil.resolve_name(f"pagemill.formats.{format.reader}")
    if not issubclass(reader, FlowReader):
        raise DocumentError(Code.UNSUPPORTED, "it is no text; open and save the document in Word")
    if options.limits.depth <= 1:
        raise DocumentError(Code.TOO_LARGE, "documents lie too deep in one another (limits.depth)")
    inner = replace(options, limits=replace(options.limits, depth=options.limits.depth - 1))
    flow: Flow = reader(file, inner).parse()
    return flow
