import numpy as np

from pagemill.chunking.chunker import chunk_document
from pagemill.config import build_config
from pagemill.document import Kind
from pagemill.inference.embedding.embedder import Embedder
from pagemill.runners.ray_data.embedding import Embed
from pagemill.runners.ray_data.job import Job
from pagemill.runners.ray_data.messages import Finished, Harvest, from_batch, to_batch
from pagemill.stages.report import DocumentDone
from pagemill.store.committer import Committer
from pagemill.store.rows import to_rows
from pagemill.store.tables import Store
from tests.inference.embedding.fake_model import write_fake_model
from tests.samples import block, document, source


def test_only_the_text_that_changed_is_embedded(tmp_path, monkeypatch):
    write_fake_model(tmp_path / "model")
    config, out = build_config({"embed_model": tmp_path / "model"}), tmp_path / "out"
    committer, asked, passages = Committer(Store(out), config), [], Embedder.passages
    monkeypatch.setattr(
        Embedder, "passages", lambda e, texts: asked.extend(texts) or passages(e, texts)
    )
    stage = Embed(Job(config, "job", out=str(out), has_vectors=True))
    for last in ("timber", "gravel"):
        titles = [
            block(Kind.HEADING, "Boats", 1, level=1),
            block(Kind.HEADING, "Cranes", 2, level=1),
        ]
        texts = [block(Kind.PARAGRAPH, "ferries", 1), block(Kind.PARAGRAPH, last, 2)]
        content = document(titles[0], texts[0], titles[1], texts[1])
        rows = to_rows(content, chunk_document(content, config.chunking), source(), None, config)
        harvest = Harvest([], [Finished.of(DocumentDone.of(content, 2), rows)])
        (harvest,) = from_batch(stage(to_batch(harvest)), Harvest)
        committer.add(harvest.documents[0].rows())
        committer.commit()
    committer.sweep()
    assert [text.split()[-1] for text in asked] == ["ferries", "timber", "gravel"]
    stored = Store(out).read("chunks")
    expected = passages(stage._embedder, stored["embed_text"].to_pylist())
    assert np.array_equal(stored["embedding"].to_pylist(), expected)
