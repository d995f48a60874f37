import pytest

from pagemill.chunking.chunks import chunk_document
from pagemill.config import Chunking
from pagemill.document import Kind
from tests.samples import block, document


@pytest.mark.parametrize("cycle", [["word"], ["a"], list("abcdefg"), list(map(str, range(997)))])
def test_one_with_no_stops_keeps_every_word_within_the_limit(cycle):
    words = (cycle * 10_000)[:10_000]
    chunks = chunk_document(document(block(Kind.PARAGRAPH, " ".join(words))), Chunking())
    assert [word for chunk in chunks for word in chunk.text.split()] == words
    assert max(chunk.token_count for chunk in chunks) <= Chunking().max_tokens
