"""One Chromium, one OUT and one upload server for all these tests. The model is a fake."""

import os
import re
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from pagemill.server.view import create_viewer
from tests.samples import pdf, write
from tests.server.browser.pages import FILES, METADATA
from tests.server.outs import ingested
from tests.server.servers import api, serving

DESKTOP = {"width": 1280, "height": 720}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def tab():
    """A new one costs seconds."""
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; see docs/development.md")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        allowed = ["clipboard-read", "clipboard-write"]
        yield browser.new_context(viewport=DESKTOP, permissions=allowed).new_page()
        browser.close()


@pytest.fixture
def page(tab):
    """Fails if the page raises, opens a dialog, or asks anything but its own server."""
    faults, hosts = [], set()
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.accept()),
        "request": lambda request: hosts.update(re.findall("//([^/]+)", request.url)[:1]),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    tab.context.set_offline(False)
    tab.unroute_all(behavior="ignoreErrors")
    tab.evaluate("sessionStorage.clear(), localStorage.clear()")
    tab.goto("about:blank")
    tab.set_viewport_size(DESKTOP)
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (faults, len(hosts)) == ([], 1)


@pytest.fixture(scope="package")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewed")
    source = write(folder / "source", FILES)
    ids = ingested(source, folder / "out", METADATA, **{"chunking.max_tokens": 32})
    write(source, {"changed.pdf": pdf(["as it is now"])})
    (source / "gone.pdf").unlink()
    os.utime(source / "touched.pdf", (1, 1))
    with serving(create_viewer(folder / "out", {})) as client:
        url = str(client.base_url).rstrip("/")
        yield SimpleNamespace(url=url, out=folder / "out", ids=ids, client=client)


@pytest.fixture(scope="package")
def upload_server():
    with api({"service.queue": 8, "service.upload_mb": 1}) as client:
        yield client


@pytest.fixture
def server(page, upload_server):
    """Its page is open. Each test is a new browser to it, since `page` clears the storage."""
    page.goto(str(upload_server.base_url))
    yield upload_server
    upload_server.model.held = False
