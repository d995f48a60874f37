import pytest

import pagemill
from pagemill.commands import dry_run
from tests.inference.embedding.fake_model import write_fake_model
from tests.samples import FAKE, picture, write


@pytest.mark.parametrize(
    ("model", "characters"), [(FAKE, len("fake 400x100")), ("tests.fakes:FAKE_GPU", 2500)]
)
def test_a_dry_run_counts_the_embedding_of_scans(tmp_path, monkeypatch, model, characters):
    docs = write(tmp_path / "docs", {f"{n}.png": picture(str(n)) for n in range(5)})
    write_fake_model(folder := tmp_path / "model")
    timed = dry_run._seconds_a_character
    # An hour a character, once the real embedder has been timed on something.
    monkeypatch.setattr(dry_run, "_seconds_a_character", lambda *own: 3600 * (timed(*own) > 0))
    settings = {"model": model, "embed_model": str(folder), "workers": 1, "dry_run": True}
    estimate = pagemill.ingest(docs, tmp_path / "out", **settings).estimate
    assert estimate.embedding_hours == pytest.approx(5 * characters)
