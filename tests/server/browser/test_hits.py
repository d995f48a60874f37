"""A hit names, opens and marks the place that matched."""

import re
from random import Random

import pytest
from playwright.sync_api import expect

import pagemill
from tests.server.browser.pages import ROW_HEIGHT, ROW_TOP, ROWS_A_PAGE, search, show

pytestmark = pytest.mark.slow


def test_seeded_rows_are_named_opened_and_marked_on_their_own_pages(page, stored):
    page.goto(stored.url)
    for number in (34, *Random(20).sample(range(1, 2 * ROWS_A_PAGE + 1), 4)):
        pages_before, row = divmod(number - 1, ROWS_A_PAGE)
        search(page, f"B{number} {number * 37}")
        hit = page.locator("#hits a", has_text=f"B{number} |").first
        expect(hit.locator(".location")).to_have_text(f"p. {pages_before + 1}")
        hit.click()
        expect(page.locator("tr.best td").first).to_have_text(f"B{number}")
        expect(page.locator("tr.best")).to_be_in_viewport()
        expect(page.locator("#image")).to_have_attribute("alt", f"Page {pages_before + 1}")
        expect(page.locator("#cited")).to_have_text(f"Hit at p. {pages_before + 1}")
        sheet, mark = (page.locator(own).bounding_box() for own in ("#image", ".row-mark"))
        top, height = (
            800 * part / sheet["height"] for part in (mark["y"] - sheet["y"], mark["height"])
        )
        assert height < 1.2 * ROW_HEIGHT
        assert (top + height / 2 - ROW_TOP) // ROW_HEIGHT == row + 1


def test_a_citation_opens_in_a_cold_tab_or_says_what_is_gone(page, stored):
    (hit,) = pagemill.search(stored.out, "albatross")
    url = stored.url + hit["citation"]["url"]
    page.goto(url)
    expect(page.locator(".item.best mark")).to_have_text("albatross")
    expect(page.locator(".box.best")).to_be_in_viewport()
    expect(page.locator("#number")).to_have_value("3")
    page.goto(url.replace(hit["chunk_id"], "other"))
    expect(page.locator("#notices")).to_contain_text("is no longer in the document")
    expect(page.locator("#number")).to_have_value("3")
    page.goto(url.replace(hit["doc_id"], "other"))
    expect(page.locator("#notices")).to_contain_text("This document is not here")
    show(page, stored, "book.pdf", f"&chunk={hit['position']}&q=albatross")  # as released
    expect(page.locator(".item.best")).to_contain_text("albatross")


def test_by_keyboard_hits_are_walked_and_a_reload_keeps_them(page, stored):
    show(page, stored, "book.pdf")
    page.keyboard.press("/")
    page.keyboard.type("beacon\n")
    expect(page.locator("#hits a").first).to_be_focused()
    expect(page.locator("#found-count")).to_have_text("The best 20 hits")
    page.keyboard.press("Enter")
    for key, number in (("n", 2), ("n", 3), ("p", 2)):
        page.keyboard.press(key)
        expect(page.locator("#hit-number")).to_have_text(f"{number} of 20+")
    second = page.locator("#hits a").nth(1)
    expect(second).to_be_focused()
    page.get_by_role("button", name="More hits").click()
    expect(page.locator("#found-count")).to_have_text(re.compile(r"^[23]\d hits$"))
    page.reload()
    expect(page.locator("#query")).to_have_value("beacon")
    expect(page.locator("#hit-number")).to_have_text(re.compile(r"of [23]\d$"))
    expect(page.locator(".item.best")).to_be_in_viewport()
    for absent in ("#left", "#pager", ".notice"):
        expect(page.locator(absent)).to_be_hidden()


def test_a_key_that_comes_before_hashchange_goes_on_from_the_link_just_followed(page, stored):
    page.goto(f"{stored.url}/#q=beacon")
    page.locator("#hits a").nth(4).evaluate(
        "link => (link.click(), dispatchEvent(new KeyboardEvent('keydown', {code: 'KeyN'})))"
    )
    expect(page.locator("#hit-number")).to_have_text("6 of 20+")


def test_a_line_of_a_long_block_is_shown_and_its_link_leads_back_to_it(page, stored):
    page.goto(f"{stored.url}/#q=logged+for+ship234s")
    page.locator("#hits a").first.click()
    line = page.locator(".passage")
    expect(line).to_have_text("a call was logged for ship234s")
    expect(line).to_be_in_viewport()
    for link in ("#cited a", "#hits a"):
        page.locator("#items").evaluate("pane => pane.scrollTo(0, 0)")
        expect(line).not_to_be_in_viewport()
        page.locator(link).first.click()
        expect(line).to_be_in_viewport()


def test_closing_a_search_leaves_the_reader_where_the_hit_was(page, stored):
    page.goto(f"{stored.url}/#q=cell190x30")
    page.locator("#hits a").first.click()
    cell = page.get_by_role("cell", name="cell190x30", exact=True)
    expect(cell).to_be_in_viewport()
    page.get_by_role("button", name="Close").click()
    expect(page.locator("tr.best")).to_be_hidden()
    expect(page.locator("#number")).not_to_have_value("1")
    expect(cell).to_be_in_viewport()


def test_filters_narrow_the_list_and_the_hits(page, stored):
    def add(key, comparison, value):
        page.get_by_label("Metadata key").select_option(key)
        page.get_by_label("Comparison").select_option(label=comparison)
        page.get_by_label("Value").fill(value)
        page.keyboard.press("Enter")

    names = page.locator("#documents b")
    page.goto(stored.url)
    page.get_by_role("button", name="Filters").click()
    add("group", "is any of", "crew")
    add("group", "is any of", "port")
    expect(names).to_have_text(["book.pdf", "port/berths.pdf"])
    add("year", "≥", "2020")
    expect(names).to_have_text(["port/berths.pdf"])
    search(page, "albatross")
    expect(page.locator("#found-count")).to_have_text("Nothing found")
    page.get_by_role("button", name="Remove the filter year>=2020").click()
    expect(page.locator("#hits b")).to_have_text(["book.pdf"])
    page.goto(f"{stored.url}/#path=port&format=csv&format=md")
    expect(names).to_have_text(["port/lights.md", "port/wide.csv"])
    page.goto(f"{stored.url}/#where=yaer%3D2020")
    expect(page.locator("nav .notice")).to_contain_text("did you mean year?")
