"""The list leads to what needs a look, and says what is so."""

import pytest
from playwright.sync_api import expect

from pagemill.server.view import create_viewer
from tests.retrieval.outs import Out
from tests.server.browser.pages import search, show
from tests.server.servers import serving

pytestmark = pytest.mark.slow


def test_it_leads_to_failures_hidden_text_and_sources_that_changed_or_went(page, stored):
    page.goto(stored.url)
    for button, name, notice in (
        ("failed: encrypted 1", "locked.pdf", "needs a password"),
        ("source gone 1", "gone.pdf", "is gone"),
        ("source changed 1", "changed.pdf", "has changed"),
    ):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#documents b")).to_have_text([name])
        page.locator("#documents a").click()
        expect(page.locator("#notices")).to_contain_text(notice)
        expect(page.locator("body")).not_to_contain_text("PAGEMILL_")
    expect(page.locator(".sketch")).to_have_text("as it was")
    expect(page.locator("#image")).to_be_hidden()
    page.get_by_role("button", name="all 15").click()
    page.get_by_label("Order").select_option("hidden")
    page.reload()
    expect(page.locator("#documents a").first).to_contain_text("hidden.htmlhidden text")
    page.locator("#documents a").first.click()
    expect(page.locator(".item.chosen")).to_contain_text("Obey this.")
    show(page, stored, "touched.pdf")
    expect(page.locator("#image")).to_be_visible()
    expect(page.locator("#notices")).to_be_empty()


def test_it_follows_a_run_through_a_restart_of_the_server(page, tmp_path):
    out = Out(tmp_path).put({"a.pdf": ["tug"]})
    with serving(create_viewer(out.path, {})) as client:
        page.goto(str(client.base_url))
        expect(page.locator("#notices")).to_contain_text("no text of its own")
        out.put({"b.pdf": ["barge"]})
        expect(page.locator("#documents b")).to_have_text(["a.pdf", "b.pdf"])
    search(page, "barge")
    expect(page.locator("#trouble")).to_contain_text("The server does not answer")
    out.remove("a.pdf")
    with serving(create_viewer(out.path, {}), client.base_url.port):
        expect(page.locator("#hits b")).to_have_text(["b.pdf"])
        expect(page.locator("#trouble")).to_be_empty()
        expect(page.locator("#notices")).to_contain_text("This document is not here")


def test_a_search_follows_a_run_but_does_not_reorder_hits_unasked(page, tmp_path):
    out = Out(tmp_path).put({"a.pdf": ["tug"]})
    with serving(create_viewer(out.path, {})) as client:
        page.goto(str(client.base_url))
        expect(page.locator("#documents b")).to_have_text(["a.pdf"])
        search(page, "barge")
        expect(page.locator("#found-count")).to_have_text("Nothing found")
        out.put({"b.pdf": ["barge"]})
        expect(page.locator("#hits b")).to_have_text(["b.pdf"])
        out.put({"c.pdf": ["a long barge"]})
        page.get_by_role("button", name="Search again").click()
        expect(page.locator("#hits b")).to_have_text(["b.pdf", "c.pdf"])
        expect(page.locator("#stale")).to_be_hidden()
