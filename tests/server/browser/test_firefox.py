"""The upload page in Firefox, as a system installs it, through WebDriver BiDi."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.server.browser.pages import FILES, drop, row, search

pytestmark = pytest.mark.slow


def test_a_file_is_sent_searched_opened_at_its_row_and_removed(playwright, upload_server):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed; see docs/development.md")
    with playwright.firefox.launch(channel="moz-firefox", executable_path=program) as browser:
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(str(upload_server.base_url))
        drop(page, {"berths.pdf": FILES["port/berths.pdf"]})
        expect(page.locator("#image")).to_have_js_property("naturalWidth", 1400)
        search(page, "B34 gravel")
        expect(page.locator("#hits a").first).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("tr.best mark")).to_have_text(["B34", "gravel"])
        expect(page.locator(".row-mark")).to_be_in_viewport()
        expect(page.locator("#number")).to_have_value("2")
        page.get_by_role("button", name="Close").click()
        row(page, "berths.pdf").get_by_role("button", name="Remove").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.locator("#documents li")).to_have_count(0)
    assert faults == []
