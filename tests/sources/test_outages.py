"""A real S3 server behind a proxy that fails."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from s3fs import S3FileSystem

from benchmarks.faulty_proxy import FAULTS, faulty_proxy
from pagemill import PagemillError
from pagemill.config import Config, Limits
from pagemill.document import Kind
from pagemill.sources import storage
from pagemill.sources.fetcher import Fetcher
from pagemill.sources.listing import FileListing, list_files
from pagemill.store.committer import Committer
from pagemill.store.tables import Store
from tests import s3_server
from tests.samples import block, document, rows_of, source


@pytest.fixture
def proxy(s3, monkeypatch):
    with faulty_proxy(s3_server.PORT) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        S3FileSystem.clear_instance_cache()
        yield proxy
    S3FileSystem.clear_instance_cache()


def test_the_readers_of_one_machine_download_a_file_once(s3, bucket, proxy):
    s3.pipe_file(f"{bucket}/long.pdf", b"pages")
    (file,) = list_files(bucket)
    fetchers = [Fetcher(Limits()) for _ in range(4)]

    def read(fetcher):
        with fetcher.fetch(file) as path:
            return path, path.read_bytes()

    with ThreadPoolExecutor(4) as pool:
        ((path, data),) = set(pool.map(read, fetchers * 2))
    gets = [n for (method, url), n in proxy.passed.items() if method == "GET" and ".pdf" in url]
    assert (data, gets) == (b"pages", [1])
    with fetchers[0].fetch(file):
        fetchers[1].close()
        assert path.exists()
    fetchers[1].close()
    assert not path.exists()


@pytest.mark.slow
def test_a_listing_comes_page_by_page(s3, bucket, proxy):
    s3.pipe({f"{bucket}/{n:04}.pdf": b"x" for n in range(1001)})
    files = iter(FileListing(bucket))
    next(files)
    requests = proxy.passed.total()
    assert [file.relative_path for file in files] == [f"{n:04}.pdf" for n in range(1, 1001)]
    assert proxy.passed.total() == requests + 1


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_passes_costs_nothing(s3, bucket, proxy, fault):
    s3.pipe_file(f"{bucket}/a.pdf", b"pages")
    (file,), store = list_files(bucket), Store(f"{bucket}/out")
    committer = Committer(store, Config())
    proxy.fail(fault, 2)
    with Fetcher(Limits()).fetch(file) as path:
        assert path.read_bytes() == b"pages"
    committer.add(rows_of(document(block(Kind.PARAGRAPH, "a")), [], source(), None, Config()))
    proxy.fail(fault, 4)
    committer.commit()
    committer.sweep()
    assert proxy.spoilt[fault]
    assert [store.read(n).num_rows for n in ("documents", "blocks")] == [1, 1]


@pytest.mark.slow
def test_a_bucket_that_stays_away_stops_the_run(s3, bucket, proxy, monkeypatch):
    s3.pipe_file(f"{bucket}/a.pdf", b"pages")
    (file,) = list_files(bucket)
    monkeypatch.setattr(storage, "OUTAGE_SECONDS", 0)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setattr(S3FileSystem, "retries", 1)
    S3FileSystem.clear_instance_cache()
    proxy.fail("outage", 60)
    with pytest.raises(PagemillError, match="cannot reach s3://"), Fetcher(Limits()).fetch(file):
        pass
