import asyncio

import pytest

from pagemill.config import build_config
from pagemill.errors import PagemillError
from pagemill.inference.embedding import batcher
from pagemill.inference.engine import Result
from tests.fakes import FakeAnswers

ENDPOINT = {"embedding": {"endpoint": "http://127.0.0.1/v1", "batch_size": 4}}


class FakeEmbedder(FakeAnswers):
    """A text's vector is the text in capitals."""

    def __init__(self):
        super().__init__(self._embed)
        self.batches, self.in_flight, self.most_in_flight = [], 0, 0
        self.batcher = batcher.Batcher(build_config(ENDPOINT))

    async def _embed(self, task, texts):
        self.batches.append(b"".join(texts).decode())
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        await asyncio.sleep(3600 if b"z" in texts else 0.001)
        self.in_flight -= 1
        return [Result(vector=t.upper(), error="bad" if t == b"!" else None) for t in texts]

    async def of(self, document):
        return b"".join(await self.batcher.vectors(self, document)).decode()

    def embed(self, *documents):
        async def together():
            return await asyncio.gather(*map(self.of, documents))

        return asyncio.run(together())


def test_small_documents_share_batches_and_a_repeated_text_is_embedded_once():
    model = FakeEmbedder()
    assert model.embed("ab", "bc", "a", "de", "f") == ["AB", "BC", "A", "DE", "F"]
    assert model.embed("fga") == ["FGA"]
    assert model.batches == ["abcd", "ef", "g"]


def test_a_long_document_fills_the_window_and_does_not_hold_up_a_short_one():
    model = FakeEmbedder()
    model.embed([f"{number} " for number in range(400)], "x")
    assert model.most_in_flight == 4
    assert any("x" in batch for batch in model.batches[:6])


def test_the_least_recently_used_vector_is_forgotten(monkeypatch):
    monkeypatch.setattr(batcher, "REMEMBERED_BYTES", 2 * (batcher.ENTRY_BYTES + 1))
    model = FakeEmbedder()
    for text in "abacab":
        model.embed(text)
    assert model.batches == list("abcb")


def test_a_failure_is_raised_and_not_remembered():
    model = FakeEmbedder()
    with pytest.raises(PagemillError, match="cannot embed: bad"):
        model.embed("a!")
    assert model.embed("a") == ["A"]


def test_a_cancelled_document_does_not_take_a_shared_text_with_it():
    model = FakeEmbedder()

    async def run():
        first, second = (asyncio.create_task(model.of("ab")) for _ in range(2))
        while not model.batches:
            await asyncio.sleep(0)
        first.cancel()
        return await second

    assert asyncio.run(run()) == "AB"


def test_it_works_on_after_all_its_requests_were_cancelled():
    model = FakeEmbedder()
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(model.of("azbc"), 0.01))
    assert model.embed("abc") == ["ABC"]
