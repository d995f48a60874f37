import re

import pyarrow as pa
import pymupdf
import pytest
from deltalake import DeltaTable
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

import pagemill
from pagemill.config import Limits
from pagemill.errors import DocumentError
from pagemill.formats.pdf.reader import PdfReader
from pagemill.formats.reader import ReadOptions
from pagemill.formats.text_budget import TextBudget
from tests.decks import add, rezipped, shape
from tests.samples import new_slide, pdf, saved, write

LINE = "The ferry leaves the quay at dawn and returns before the tide. "
CAPPED = {"reader_memory_mb": 400, "page_seconds": 30}


def repeating(data, pattern, times):
    def change(name, part):
        wanted = name in ("ppt/presentation.xml", "ppt/slides/slide1.xml")
        return re.sub(pattern, lambda found: found[0] * times, part) if wanted else part

    return rezipped(data, change)


def slide_listed(times, *shapes):
    deck, slide = new_slide()
    add(slide, *shapes)
    return repeating(saved(deck), rb"<p:sldId [^>]*>", times)


def chart_shown(times):
    deck, slide = new_slide()
    data = CategoryChartData()
    data.categories = [f"Port {number}" for number in range(500)]
    data.add_series("Boats", range(500))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9000, 9000, data)
    return repeating(saved(deck), rb"(?s)<p:graphicFrame>.*</p:graphicFrame>", times)


def page_shared(times, lines=200, *, as_form=False, draws=1):
    """By one content stream, or by a form that each page's own stream draws."""
    document = pymupdf.open()
    first = document.new_page()
    first.insert_text((10, 10), [f"{LINE * 4}."] * lines, fontsize=3)
    (stream,), resources = first.get_contents(), document.xref_get_key(first.xref, "Resources")[1]
    if as_form:
        for key, value in {"Subtype": "/Form", "BBox": "[0 0 600 850]"}.items():
            document.xref_set_key(stream, key, value)
        document.xref_set_key(stream, "Resources", resources)
        resources = f"<</XObject<</F {stream} 0 R>>>>"
    kids = []
    for _ in range(times):
        own = document.get_new_xref() if as_form else stream
        if as_form:
            document.update_object(own, "<<>>")
            document.update_stream(own, b"/F Do " * draws)
        kids.append(document.get_new_xref())
        box = "/MediaBox[0 0 595 842]"
        document.update_object(
            kids[-1], f"<</Type/Page{box}/Resources {resources}/Contents {own} 0 R>>"
        )
    tree = int(document.xref_get_key(document.pdf_catalog(), "Pages")[1].split()[0])
    listed = " ".join(f"{kid} 0 R" for kid in kids)
    document.update_object(tree, f"<</Type/Pages/Count {times}/Kids[{listed}]>>")
    return document.tobytes(deflate=True)


EXPANDING = {
    "slide.pptx": lambda: slide_listed(2000, shape(LINE * 3000)),
    "shapes.pptx": lambda: slide_listed(2000, *[shape("a")] * 500),
    "middling.pptx": lambda: slide_listed(2000, shape(*["The ferry leaves at dawn."] * 80)),
    "chart.pptx": lambda: chart_shown(2000),
    "stream.pdf": lambda: page_shared(2000),
    "form.pdf": lambda: page_shared(2000, as_form=True),
    "drawn.pdf": lambda: page_shared(1, 20, as_form=True, draws=2000),
}


@pytest.mark.parametrize("name", EXPANDING)
def test_a_small_file_of_endless_text_is_refused(read, name):
    with pytest.raises(DocumentError, match=rf"{name}: .*\(limits\.expansion\)") as refusal:
        read(EXPANDING[name](), name, limits=CAPPED, workers=2)
    assert refusal.value.code == "too_large"


def test_a_large_slide_and_some_repeats_are_read(read):
    document = read(slide_listed(3, shape(LINE * 3000)), "a.pptx")
    assert sum(block.text.count("ferry") for block in document.blocks) == 3 * 3000


def verdict(folder, data, **limits):
    """After a look ahead from the first page, with how many pages were measured."""
    options = ReadOptions("off", 72, 1000, limits=Limits(**limits))
    with (write(folder, {"a.pdf": data}) / "a.pdf").open("rb") as file:
        reader, measured = PdfReader(file, options), []
        measure = reader.measure
        reader.measure = lambda number: measured.append(number) or measure(number)
        budget = TextBudget(reader, options.limits)
        budget.before(1)
        return budget.refusal and re.search(r"limits\.\w+", budget.refusal.message)[0], len(
            measured
        )


def test_a_refusal_needs_no_page_read_and_few_measured(tmp_path):
    limit, measured = verdict(tmp_path, page_shared(2000))
    assert limit == "limits.expansion" and measured < 500
    assert verdict(tmp_path, page_shared(2000), expansion=10_000)[0] is None


def test_a_long_manual_is_within_the_limits(tmp_path):
    """A fiftieth of 100,000 full pages, under a fiftieth of the limit."""
    manual, share = page_shared(2000, lines=18), Limits().characters // 50
    assert verdict(tmp_path, manual, characters=share) == (None, 1)
    assert verdict(tmp_path, page_shared(2000, 30), characters=share)[0] == "limits.characters"


@pytest.mark.parametrize("workers", [1, 2])
def test_the_limit_on_characters_is_exact_over_all_ranges(read, workers):
    data = pdf(*[["ten signs."]] * 6)
    settings = {"workers": workers, "pipeline": {"range_pages": 1}}
    assert read(data, limits={"characters": 60}, **settings).status == "ok"
    with pytest.raises(DocumentError, match=r"more than 59 characters .*\(limits\.characters\)"):
        read(data, limits={"characters": 59}, **settings)


@pytest.mark.slow
def test_ingest_refuses_them_and_goes_on(no_cluster, tmp_path):
    files = {name: EXPANDING[name]() for name in ("slide.pptx", "stream.pdf")}
    folder = write(tmp_path / "in", files | {"good.pdf": pdf(["A good page"])})
    out = tmp_path / "out"
    pagemill.ingest(folder, out, ocr="off", limits=CAPPED, max_failure_rate=1.0)
    rows = pa.table(DeltaTable(out / "documents").scan()).to_pylist()
    assert {row["relative_path"]: row["error_code"] for row in rows} == {
        "slide.pptx": "too_large",
        "stream.pdf": "too_large",
        "good.pdf": None,
    }
