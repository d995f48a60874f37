"""Pictures kept as files, through `parse`, `ingest` and `export`."""

import hashlib

import pytest

import pagemill
from pagemill.commands.parse import parse_to
from pagemill.config import Config
from pagemill.runners.ray_data import operators
from pagemill.runners.ray_data.messages import to_batch
from pagemill.runners.runner import Message
from pagemill.sources.listing import list_files
from pagemill.stages.context import RunSpec
from pagemill.stages.records import PartRange
from tests.samples import deck_of_pictures, files_under, picture, write

ONE, TWO = picture("one"), picture("two", format="JPEG")
ONE_PATH = f"images/{hashlib.sha256(ONE).hexdigest()}.png"
TWO_PATH = f"images/{hashlib.sha256(TWO).hexdigest()}.jpg"
DECKS = {"a.pptx": deck_of_pictures(ONE), "sub/b.pptx": deck_of_pictures(TWO, ONE)}
KEEP = Config(ocr="off", images=True, workers=1)
EXPECTED = {
    "a.pptx.md": f"# Slide\n\n![]({ONE_PATH})\n".encode(),
    "sub/b.pptx.md": f"# Slide\n\n![](../{TWO_PATH})\n\n![](../{ONE_PATH})\n".encode(),
    ONE_PATH: ONE,
    TWO_PATH: TWO,
}


def test_parse_keeps_each_picture_once_and_never_reads_what_it_kept(tmp_path):
    write(tmp_path, DECKS)
    for _ in range(2):
        assert parse_to([tmp_path], tmp_path / "to", "markdown", KEEP, None).listed == 2
        assert files_under(tmp_path / "to") == EXPECTED


def test_nothing_is_kept_unless_asked_for(tmp_path):
    parse_to([write(tmp_path / "in", DECKS)], tmp_path / "to", "markdown", Config(ocr="off"), None)
    assert files_under(tmp_path / "to") == {
        "a.pptx.md": b"# Slide\n",
        "sub/b.pptx.md": b"# Slide\n",
    }


def test_with_nowhere_to_keep_them_no_block_names_a_file(tmp_path, caplog):
    document = pagemill.parse(write(tmp_path, DECKS) / "a.pptx", ocr="off", images=True)
    assert [block.image for block in document.blocks] == [None, None]
    assert "no picture is kept" in caplog.text


def test_a_folder_that_cannot_be_written_stops_the_run(tmp_path):
    to = write(tmp_path / "to", {"images": b"a file"})
    with pytest.raises(pagemill.PagemillError, match=r"cannot write to .*/to/images"):
        parse_to([write(tmp_path / "in", DECKS)], to, "markdown", KEEP, None)


def test_the_stages_keep_pictures_on_s3_and_export_brings_them(s3, bucket, tmp_path, no_cluster):
    """With no Ray: test_ingest.py keeps pictures on a cluster."""
    job = operators.JobSpec(RunSpec(KEEP, out=f"{bucket}/other"))
    ranges = [PartRange(file, 1, 1) for file in list_files(write(tmp_path / "in", DECKS))]
    parsed = operators.Operator(job, ["read"]).process(to_batch(Message(ranges)))
    assert TWO not in parsed["message"][0].as_py()
    pagemill.ingest(tmp_path / "in", bucket, ocr="off", images=True)
    assert s3.cat_file(f"{bucket}/{TWO_PATH}") == TWO
    pagemill.export(bucket, tmp_path / "to")
    assert files_under(tmp_path / "to") == EXPECTED
    assert pagemill.ingest(f"{bucket}/images", bucket).listed == 0

    s3.rm_file(f"{bucket}/{TWO_PATH}")
    (failure,) = pagemill.export(bucket, tmp_path / "again").failures
    assert failure.source_uri.endswith("b.pptx")
    assert TWO_PATH in failure.message
