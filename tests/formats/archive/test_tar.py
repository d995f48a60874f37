import gzip
import io
import tarfile

import pytest

from pagemill.config import Limits
from pagemill.errors import DocumentError
from pagemill.formats.archive.tar import TarReader
from pagemill.formats.reader import ReadOptions
from tests.samples import pdf, zipped


def tarred(files, mode="w", links=(), **options):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode, **options) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        for name, type, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = type, target
            archive.addfile(entry)
    return data.getvalue()


def contents(data, **limits):
    reader = TarReader(io.BytesIO(data), ReadOptions("off", 200, 3600, limits=Limits(**limits)))
    return {member.name: reader.open_member(member.name).read() for member in reader.members()}


def test_each_member_is_a_child(read):
    files = {"./docs/b.pdf": pdf(["page words"]), "in.zip": zipped({"c.txt": "deep words"})}
    first, second = read(tarred(files, "w:gz"), "A.TAR.GZ").children
    assert (first.relative_path, first.blocks[0].text) == ("A.TAR.GZ/docs/b.pdf", "page words")
    assert second.children[0].source_uri.endswith("/A.TAR.GZ!/in.zip!/c.txt")


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
def test_every_compression_is_told_by_the_content(mode):
    assert contents(tarred({"BZh.txt": b"words"}, mode)) == {"BZh.txt": b"words"}


@pytest.mark.parametrize(
    ("encoding", "format"), [("cp949", tarfile.GNU_FORMAT), ("utf-8", tarfile.PAX_FORMAT)]
)
def test_korean_names_are_decoded(encoding, format):
    data = tarred({"계약/견적서.txt": b"x"}, encoding=encoding, format=format)
    assert list(contents(data)) == ["계약/견적서.txt"]


def test_no_link_leads_out_of_the_archive():
    links = [
        ("soft.txt", tarfile.SYMTYPE, "../a.txt"),
        ("hard.txt", tarfile.LNKTYPE, "../a.txt"),
        ("outside.txt", tarfile.LNKTYPE, "/elsewhere.txt"),
    ]
    assert contents(tarred({"../a.txt": b"x"}, links=links)) == {"_/a.txt": b"x", "hard.txt": b"x"}


TWO = tarred({"a.txt": b"a" * 600, "b.txt": b"b"})


@pytest.mark.parametrize(
    ("data", "limits", "code"),
    [
        (TWO[:900], {}, "truncated"),
        (TWO[:1536], {}, "truncated"),
        (gzip.compress(TWO)[:-20], {}, "truncated"),
        (TWO[:1536] + b"?" * 8 + TWO[1544:], {}, "damaged"),
        (b"words" * 200, {}, "wrong_format"),
        (TWO, {"parts": 1}, "too_large"),
        (tarred({"a.txt": bytes(3 << 20)}, "w:gz"), {"unpacked_mb": 1}, "too_large"),
    ],
    ids=["in a member", "between members", "compressed", "header", "text", "members", "size"],
)
def test_an_archive_that_would_lose_members_is_refused(data, limits, code):
    with pytest.raises(DocumentError) as refused:
        contents(data, **limits)
    assert refused.value.code == code
