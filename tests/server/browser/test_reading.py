"""Reading a document of an OUT: by mouse, by keyboard and on a phone."""

import json
import re

import pytest
from playwright.sync_api import expect

import pagemill
from tests.samples import FAKE
from tests.server.browser.pages import MARKED_NAME, MARKUP, downloaded, search, show

pytestmark = pytest.mark.slow
LIT = re.compile(r"\blit\b")


def test_a_box_and_its_text_light_each_other(page, stored):
    show(page, stored, "book.pdf")
    expect(page.locator("#image")).to_have_js_property("naturalWidth", 1400)
    (title, text), (title_box, text_box) = (page.locator(c).all() for c in (".item", ".box"))
    text.hover()
    expect(text_box).to_have_class(LIT)
    title_box.hover()
    expect(title).to_have_class(LIT)
    expect(text_box).not_to_have_class(LIT)
    colour = "box => getComputedStyle(box).outlineColor"
    assert title_box.evaluate(colour) != text_box.evaluate(colour)
    sheet, box = page.locator("#image").bounding_box(), text_box.bounding_box()
    assert (box["x"] - sheet["x"]) / sheet["width"] == pytest.approx(60 / 600, abs=0.01)
    assert (box["y"] - sheet["y"]) / sheet["height"] == pytest.approx(100 / 800, abs=0.01)

    expect(page.locator(".boundary").first).to_have_text("chunk 1")
    page.get_by_role("button", name=re.compile("^Chunks")).click()
    expect(page.locator(".item").first).to_contain_text(re.compile(r"chunk 1 · \d+ tokens"))
    page.get_by_role("button", name="Regions").click()
    page.locator("#items").get_by_role("link", name="2").click()
    expect(page.locator(".item")).to_contain_text(f"Sent to {FAKE} (1 attempt)")
    expect(page.locator(".item")).to_contain_text("it is a picture that may hold words")


def test_a_slide_shows_its_own_text_on_plates_and_its_notes_below(page, stored):
    show(page, stored, "deck.pptx")
    expect(page.locator(".item", has_text="fake ")).to_be_visible()
    expect(page.locator(".sketch")).to_have_text(["Harbour plan", "first", "second"])
    expect(page.locator(".sketch span").first).to_have_css(
        "background-color", re.compile(r"rgba\(255, 255, 255, 0\.9")
    )
    notes, slide = page.locator(".aside"), page.locator("#canvas").bounding_box()
    expect(notes).to_contain_text("Thank the pilots.")
    assert notes.bounding_box()["y"] >= slide["y"] + slide["height"]
    for number, text in enumerate(("first", "second")):
        page.locator(".box.list_item").nth(number).click()
        expect(page.locator(".item.chosen")).to_contain_text(text)


def test_arrows_scroll_a_wide_table_and_brackets_turn_its_page(page, stored):
    show(page, stored, "port/wide.csv")
    expect(page.locator("table").first).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#items")).to_have_js_property("scrollLeft", 80)
    expect(page.locator("#number")).to_have_value("1")
    page.keyboard.press("]")
    expect(page.locator("#number")).to_have_value("2")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next and previous hit")


def test_arrows_scroll_a_wide_table_of_a_pdf_to_its_edge_before_they_turn(page, stored):
    show(page, stored, "wide.pdf")
    table = page.locator(".item.table")
    expect(table).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(table).to_have_js_property("scrollLeft", 80)
    table.evaluate("item => item.scrollTo(item.scrollWidth, 0)")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#number")).to_have_value("2")


def test_on_a_phone_the_list_and_the_document_take_turns(page, stored):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(stored.url)
    expect(page.locator("#documents")).to_be_visible()
    search(page, "B34 gravel")
    page.locator("#hits a").first.click()
    for mark in ("tr.best", ".row-mark"):
        expect(page.locator(mark)).to_be_in_viewport()
    expect(page.locator("#hits")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 740, "height": 360})
    page.locator("#cited a").click()
    for shown in ("tr.best", "#back"):
        expect(page.locator(shown)).to_be_in_viewport()
    page.get_by_role("button", name="‹ Hits").click()
    expect(page.locator("#hits a").first).to_be_focused()


def test_a_documents_text_and_name_stay_text(page, stored):
    show(page, stored, MARKED_NAME)
    expect(page.locator(".item")).to_contain_text(MARKUP)
    search(page, "onerror")
    expect(page.locator("#hits")).to_contain_text("<script>alert(2)</script>")
    assert (page.locator("img:not(#image)").count(), page.locator("script").count()) == (0, 1)


def test_a_result_is_downloaded_and_copied_as_export_writes_it(page, stored, tmp_path):
    pagemill.export(stored.out, tmp_path)
    exported = (tmp_path / "guide.md.md").read_bytes()
    show(page, stored, "guide.md")
    assert downloaded(page, "Markdown") == ("guide.md.md", exported)
    assert json.loads(downloaded(page, "JSON")[1])["relative_path"] == "guide.md"
    assert "cormorant" in json.loads(downloaded(page, "Chunks")[1].splitlines()[-1])["text"]
    for has_clipboard in (True, False):
        page.evaluate("navigator.clipboard.writeText('')")
        if not has_clipboard:  # as on plain HTTP
            page.evaluate("delete window.ClipboardItem")
        page.get_by_text("Download or copy").click()
        page.get_by_role("button", name="Copy Markdown").click()
        expect(page.locator("#take summary")).to_have_text("Download or copy")
        expect(page.locator("#message")).to_have_text("Copied as Markdown.")
        assert page.evaluate("navigator.clipboard.readText()") == exported.decode()
