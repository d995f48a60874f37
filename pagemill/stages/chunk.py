"""The chunk stage. How a document is split is in `pagemill.chunking`."""

from msgspec.structs import replace

from pagemill.chunking.chunker import chunk_document
from pagemill.stages.context import Context
from pagemill.stages.records import Output


def chunk(outputs: list[Output], context: Context) -> list[Output]:
    config = context.spec.config
    settings = config.chunking, context.tokenizer, config.visibility
    return [replace(o, chunks=tuple(chunk_document(o.document, *settings))) for o in outputs]
