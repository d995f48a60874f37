import tempfile

from pagemill.sources import fetcher


def test_a_file_over_the_budget_waits_for_its_next_range(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(fetcher, "KEPT_BYTES", 100)
    monkeypatch.setattr(fetcher, "TRIM_BYTES", 0)
    node, made = fetcher.Downloads(), []
    for size in (500, 10, 500, 11, 500, 10):
        with node.cached(str(size), lambda path, n=size: made.append(path.write_bytes(bytes(n)))):
            pass
    assert made == [500, 10, 11]
    node.trim()
    assert list(tmp_path.rglob("*.file")) == []
