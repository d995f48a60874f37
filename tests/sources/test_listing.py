import os
import sys
import unicodedata
import zipfile

import pytest

from pagemill import DocumentError, UsageError
from pagemill.config import Limits
from pagemill.sources.fetcher import Fetcher
from pagemill.sources.listing import FileListing, list_files
from pagemill.sources.selection import Selection
from pagemill.sources.storage import locate, write_atomically
from tests.samples import deck_of_pictures, pdf, write

NAMES = ["a.pdf", "b.txt", "sub/보고서 #1 50%20?.pdf", "sub/deep/[x].pdf"]


def put(url, files):
    fs, path = locate(url)
    for name, data in files.items():
        write_atomically(fs, f"{path}/{name}", data)


def listed(source, **options):
    return sorted(file.relative_path for file in FileListing(source, **options))


def test_a_folder_a_file_and_a_glob(anywhere):
    anywhere += " [1]"
    put(anywhere, dict.fromkeys(NAMES, b"x"))
    put(f"{anywhere}-sibling", {"c.pdf": b"x"})
    assert listed(anywhere) == listed(f"{anywhere}/") == sorted(NAMES)
    assert listed(f"{anywhere}/sub/deep/[x].pdf") == ["[x].pdf"]
    assert listed(f"{anywhere}/*.pdf") == ["a.pdf"]
    assert listed(f"{anywhere}/**/*.pdf") == sorted(set(NAMES) - {"b.txt"})
    assert listed(f"{anywhere}/s*") == sorted(NAMES[2:])
    url = list_files(anywhere)[0].uri.removesuffix("/a.pdf")
    assert listed(anywhere, exclude=[f"{url}/sub", f"{url}/b.txt", f"{url}/a"]) == ["a.pdf"]
    for missing in ("nothing", "*.pptx"):
        with pytest.raises(UsageError, match="nothing found at"):
            list_files(f"{anywhere}/{missing}")


def test_a_read_is_pinned_to_the_version_that_was_listed(anywhere):
    put(anywhere, dict.fromkeys(NAMES, b"old"))
    files, fetcher = list_files(anywhere), Fetcher(Limits())
    for file in files:
        with fetcher.fetch(file) as path:
            assert path.read_bytes() == b"old"
    put(anywhere, {"a.pdf": b"newer"})
    fetcher.close()
    with pytest.raises(DocumentError, match="changed after it was listed"), fetcher.fetch(files[0]):
        pass
    fetcher.close()


def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path):
    (file,) = list_files(write(tmp_path, {"a.pdf": b"old"}))
    with pytest.raises(DocumentError, match="changed"), Fetcher(Limits()).fetch(file) as path:
        path.write_bytes(b"newer")


def test_links_are_followed_and_a_broken_one_is_reported(tmp_path, caplog):
    write(tmp_path, {"elsewhere/a.pdf": b"x", "source/b.pdf": b"x"})
    links = {"folder": "elsewhere", "c.pdf": "elsewhere/a.pdf", "loop": "source", "gone.pdf": "no"}
    for name, target in links.items():
        (tmp_path / "source" / name).symlink_to(tmp_path / target)
    assert listed(tmp_path / "source") == ["b.pdf", "c.pdf", "folder/a.pdf"]
    assert "gone.pdf" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_can_be_stored_and_fetched(tmp_path):
    (file,) = list_files(write(tmp_path, {os.fsdecode("보고.pdf".encode("cp949")): b"x"}))
    assert file.relative_path == r"\xba\xb8\xb0\xed.pdf"
    with Fetcher(Limits()).fetch(file) as path:
        assert path.read_bytes() == b"x"


def test_a_document_is_known_by_its_name_or_its_first_bytes(tmp_path):
    documents = {
        "A.PDF": b"",
        "download": b"junk " + pdf(["x"]),
        "misnamed.csv": pdf(["x"]),
        "slides": deck_of_pictures(),
    }
    others = {"._A.PDF": b"x", "about.json": b"They begin %PDF-1.7", "~$slides.pptx": b"x"}
    write(tmp_path, documents | others)
    with zipfile.ZipFile(tmp_path / "archive", "w") as archive:
        archive.writestr("a.pdf", pdf(["x"]))
    selection = Selection()
    assert {file.relative_path for file in selection.add(list_files(tmp_path))} == set(documents)
    assert selection.ignored == {".pdf": 1, ".json": 1, ".pptx": 1, "(none)": 1}


@pytest.mark.parametrize("url", ["s3://key:hunter2@b/docs", "http://127.0.0.1/a?token=hunter2"])
def test_credentials_in_a_url_are_refused_and_not_repeated(url):
    with pytest.raises(UsageError, match="environment") as raised:
        list_files(url)
    assert "hunter2" not in str(raised.value)


def test_a_name_that_begins_with_a_tilde_is_only_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"~draft.pdf": b"x"}))
    assert listed("~draft.pdf") == ["~draft.pdf"]


def test_a_glob_finds_hangul_in_either_normal_form(tmp_path):
    names = ["계약 1.pdf", unicodedata.normalize("NFD", "계약 2.pdf")]
    write(tmp_path / unicodedata.normalize("NFD", "보고서"), dict.fromkeys(names, b"x"))
    assert {file.relative_path for file in list_files(f"{tmp_path}/보고서/계약*.pdf")} == set(names)
