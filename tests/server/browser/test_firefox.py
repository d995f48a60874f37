"""The upload page in Firefox."""

import shutil

import pytest

from tests.server.browser import firefox
from tests.server.browser.pages import FILES, drop_script
from tests.server.servers import eventually

pytestmark = pytest.mark.slow


def test_a_file_is_sent_opened_at_a_hits_row_downloaded_and_removed(upload_server, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed; see docs/development.md")
    with firefox.running(program, tmp_path) as page:
        page.open(str(upload_server.base_url))
        page.text("#drop")
        page.evaluate(drop_script({"berths.pdf": FILES["port/berths.pdf"]}))
        page.text("#image[alt='Page 1']")
        page.text("nav [aria-label='Remove berths.pdf']")  # or a notice would move the hits
        page.type(f"/B34 gravel{firefox.ENTER}")
        assert page.text("#hits .location").strip() == "p. 2"
        page.click("#hits a")
        assert page.text("tr.best") == "B34gravel1258"
        page.text("#image[alt='Page 2'] ~ .row-mark")
        page.click("#take summary")
        page.click("[aria-label='Download Markdown']")
        saved = tmp_path / "berths.pdf.md"
        eventually(lambda: saved.exists() and "B34" in saved.read_text())
        page.click("main [aria-label='Remove berths.pdf']")
        page.click("dialog[open] .danger")
        assert page.text("#empty").startswith("Drop documents")
        assert page.errors == []
