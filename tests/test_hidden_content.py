"""`hidden` and `notes`, wherever text comes out."""

import io
import json
import shutil

import pytest
from PIL import Image, ImageDraw
from pptx import Presentation

import pagemill
from pagemill.commands.rebuild import run_rebuild
from pagemill.formats.image.reader import ImageReader
from pagemill.formats.reader import ReadOptions
from pagemill.store.tables import Store
from tests.samples import encoded, files_under, run_pagemill, saved, write
from tests.typesetting import Pdf

SEEN = {"Berths", "525 euros", "Tides"}
HIDDEN = {"Draft terms", "480 euros", "Never below", "Swordfish"}
NOTES = {"Mind the tide", "Which winter"}


def deck():
    deck = Presentation()
    for words in (
        ("Draft terms", "480 euros", "Never below"),
        ("Berths", "525 euros", "Mind the tide"),
    ):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = words[:2]
        slide.notes_slide.notes_text_frame.text = words[2]
    deck.slides[0].element.set("show", "0")
    return saved(deck)


@pytest.fixture
def source(tmp_path):
    pdf = Pdf().text(60, 120, "Tides").text(60, 300, "Swordfish", color=(1, 1, 1))
    pdf.page.add_text_annot((500, 120), "Which winter")
    plain = Pdf().text(60, 120, "Tides").document.tobytes()
    return write(
        tmp_path / "in", {"a.pptx": deck(), "b.pdf": pdf.document.tobytes(), "c.pdf": plain}
    )


def found_in(text):
    return {words for words in SEEN | HIDDEN | NOTES if words in str(text)}


@pytest.mark.parametrize(
    ("format", "settings", "expected"),
    [
        ("markdown", [], SEEN | NOTES),
        ("html", [], SEEN | NOTES),
        ("chunks", [], SEEN | NOTES),
        ("chunks", ["notes=false"], SEEN),
        ("html", ["hidden=true", "notes=false"], SEEN | HIDDEN - {"Never below"}),
    ],
)
def test_parse_writes_what_the_settings_ask_for(source, format, settings, expected):
    flags = [part for setting in settings for part in ("--set", setting)]
    done = run_pagemill("parse", source, "--format", format, "--workers", "1", *flags)
    assert found_in(done.stdout) == expected
    assert "hidden     2 documents with hidden text\n" in done.stderr


@pytest.mark.parametrize(("hidden", "title"), [(False, None), (True, "Draft terms")])
def test_the_blocks_hold_everything_and_the_title_follows_the_setting(source, hidden, title):
    document = pagemill.parse(source / "a.pptx", hidden=hidden)
    assert document.title == title
    assert found_in([b.text for b in document.blocks if b.hidden]) == HIDDEN - {"Swordfish"}


def test_a_model_is_not_shown_the_clear_pixels_of_an_image():
    image = Image.new("RGBA", (200, 100), "white")
    ImageDraw.Draw(image).text((10, 10), "525 euros", fill="black")
    ImageDraw.Draw(image).text((10, 60), "480 euros", fill="black")
    lower = image.crop((0, 50, 200, 100))
    lower.putalpha(0)
    image.paste(lower, (0, 50))
    options = ReadOptions("auto", 72, 1000)
    (ocr_region,) = (
        ImageReader(io.BytesIO(encoded(image, "PNG")), options).read_part(1, options).ocr_regions
    )
    shown = Image.open(io.BytesIO(ocr_region.image)).convert("L")
    assert shown.crop((0, 0, 200, 50)).getextrema()[0] < 100
    assert len(shown.crop((0, 50, 200, 100)).getcolors()) == 1


def stored(out):
    store = Store(out)
    return found_in(
        [store.read("chunks").to_pylist(), store.read("documents")["title"].to_pylist()]
    )


def exported(out, to):
    pagemill.export(out, to, format="html")
    return found_in(files_under(to))


@pytest.mark.slow
@pytest.mark.usefixtures("no_cluster")
def test_out_remembers_the_settings_and_applies_a_change_to_its_blocks(source, tmp_path):
    out, new = tmp_path / "out", tmp_path / "new"
    report = pagemill.ingest(source, out, ocr="off", hidden=True)
    assert report.with_hidden_text == 2
    assert stored(out) == exported(out, tmp_path / "all") == SEEN | HIDDEN | NOTES

    # As an earlier release left it: hidden text in the stored title, and no setting.
    earlier = shutil.copytree(out, tmp_path / "earlier")
    about = json.loads((earlier / "pagemill.json").read_text())
    del about["settings"]["hidden"]
    (earlier / "pagemill.json").write_text(json.dumps(about))
    assert exported(earlier, tmp_path / "seen") == SEEN | NOTES

    run_rebuild(out, new, {"hidden": False}, None)
    assert stored(new) == SEEN | NOTES
    report = pagemill.ingest(source, out, redo="stale", hidden=False, notes=False)
    assert (report.processed, report.stages_busy["read"]) == (3, 0)
    assert stored(out) == exported(out, tmp_path / "least") == SEEN
    assert pagemill.status(out).stale == 0
