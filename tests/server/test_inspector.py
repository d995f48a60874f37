"""The inspector in real Chromium. The model is a fake."""

import base64
import os
import re
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

import pagemill
from pagemill.config import Config
from pagemill.server.view import create_viewer
from pagemill.store.committer import Committer
from pagemill.store.tables import Store
from tests import samples
from tests.formats.mail.messages import encoded, multipart, part
from tests.samples import BODY, FAKE, pdf, picture, write
from tests.server.servers import api, command, serving


def deck_of_bullets():
    deck, slide = samples.new_slide(layout=1)
    slide.placeholders[1].text = "first\nsecond"
    return samples.saved(deck)


MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
MARKED_NAME = "<img src=x onerror=alert(3)>.pdf"
FILES = {
    "book.pdf": pdf(
        [("The Ferry Book", 24), BODY], [BODY, picture()], [BODY, "The albatross nests here."]
    ),
    "deck.pptx": deck_of_bullets(),
    MARKED_NAME: pdf([MARKUP]),
    "changed.pdf": pdf(["as it was"]),
    "gone.pdf": pdf(["soon gone"]),
    "touched.pdf": pdf(["only touched"]),
    "guide.md": b"# Guide\n\nFares are low.\n\n## Birds\n\nThe **cormorant** dives.\n",
    "empty.pdf": b"",
    "locked.pdf": samples.encrypted_pdf(),
}
LIT, CHOSEN = re.compile(r"\blit\b"), re.compile(r"\bchosen\b")

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since a new one costs seconds."""
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; see docs/development.md")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"]).new_page()


@pytest.fixture
def page(tab):
    """Fails if the page raises, opens a dialog, or asks anything but its own server."""
    faults, hosts = [], set()
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: faults.append(dialog.message),
        "request": lambda request: hosts.update(re.findall("//([^/]+)", request.url)[:1]),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    tab.evaluate("sessionStorage.clear()")
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (faults, len(hosts)) == ([], 1)


@pytest.fixture(scope="module")
def stored(tab, cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewed")
    source = write(folder / "source", FILES)
    pagemill.ingest(source, folder / "out", model=FAKE, chunking={"max_tokens": 32})
    write(source, {"changed.pdf": pdf(["as it is now"])})
    (source / "gone.pdf").unlink()
    os.utime(source / "touched.pdf", (1, 1))
    with serving(create_viewer(folder / "out", {})) as client:
        yield SimpleNamespace(url=str(client.base_url), out=folder / "out")


def show(page, stored, name):
    page.goto(stored.url)
    page.locator("#documents a", has_text=name).click()
    expect(page.locator("#title")).to_have_text(name)


def test_a_box_and_its_text_light_each_other(page, stored):
    show(page, stored, "book.pdf")
    expect(page.locator("#image")).to_have_js_property("naturalWidth", 1400)
    (title, text), (title_box, text_box) = (page.locator(c).all() for c in (".item", ".box"))
    text.hover()
    expect(text_box).to_have_class(LIT)
    title_box.hover()
    expect(title).to_have_class(LIT)
    expect(text_box).not_to_have_class(LIT)
    colour = "box => getComputedStyle(box).outlineColor + getComputedStyle(box).borderColor"
    page.mouse.move(0, 0)
    assert title_box.evaluate(colour) != text_box.evaluate(colour)
    sheet, box = page.locator("#image").bounding_box(), text_box.bounding_box()
    assert (box["x"] - sheet["x"]) / sheet["width"] == pytest.approx(60 / 600, abs=0.01)
    assert (box["y"] - sheet["y"]) / sheet["height"] == pytest.approx(100 / 800, abs=0.01)


def test_each_paragraph_of_a_shape_has_a_place_of_its_own(page, stored):
    show(page, stored, "deck.pptx")
    for text in ("first", "second"):
        page.locator(".box", has_text=text).click()
        expect(page.locator(".item.chosen")).to_contain_text(text)


def test_regions_name_their_model_and_reason_and_chunks_their_bounds(page, stored):
    show(page, stored, "book.pdf")
    expect(page.locator(".boundary").first).to_have_text("chunk 1")
    page.get_by_role("button", name="Chunks").click()
    expect(page.locator(".item").first).to_contain_text(re.compile(r"chunk 1 · \d+ tokens"))
    page.get_by_role("button", name="Regions").click()
    page.locator("#items").get_by_role("link", name="2").click()
    expect(page.locator(".item")).to_contain_text(f"Sent to {FAKE} (1 attempt)")
    expect(page.locator(".item")).to_contain_text("it is a picture that may hold words")


def test_by_keyboard_a_hit_opens_at_its_box(page, stored):
    show(page, stored, "deck.pptx")
    page.keyboard.press("/")
    page.keyboard.type("albatross\n")
    expect(page.locator("#hits a")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".item.chosen")).to_contain_text("The albatross nests here.")
    expect(page.locator(".box.chosen")).to_be_in_viewport()
    expect(page.locator("#number")).to_have_value("3")
    page.keyboard.press("k")
    expect(page.locator(".item").first).to_have_class(CHOSEN)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#number")).to_have_value("2")


def test_a_text_and_its_hits_are_shown_without_a_page(page, stored):
    show(page, stored, "book.pdf")
    page.locator("#query").fill("cormorant")
    page.keyboard.press("Enter")
    expect(page.locator("#hits small")).to_have_text("Guide › Birds")
    page.locator("#hits a").click()
    expect(page.locator(".item.chosen")).to_contain_text("The cormorant dives.")
    for absent in ("#left", "#pager", ".notice:visible"):
        expect(page.locator(absent)).to_be_hidden()
    page.get_by_role("button", name="Chunks").click()
    expect(page.locator(".item").last).to_contain_text(re.compile(r"\d+ tokens · Birds"))


def test_a_document_with_no_pages_says_so(page, tmp_path):
    committer, config = Committer(Store(tmp_path), Config()), Config()
    committer.add(samples.rows_of(samples.document(), [], samples.source(), "", config))
    committer.commit()
    with serving(create_viewer(tmp_path, {})) as client:
        page.goto(str(client.base_url))
        expect(page.locator("#notices")).to_contain_text("no text of its own")
        expect(page.locator("#panes")).to_be_hidden()


def test_failures_are_grouped_by_reason(page, stored):
    page.goto(stored.url)
    page.get_by_role("button", name="failed: encrypted 1").click()
    expect(page.locator("#documents b")).to_have_text(["locked.pdf"])
    page.locator("#documents a").click()
    expect(page.locator("#notices")).to_contain_text("encrypted: ")


@pytest.mark.parametrize(
    ("name", "notice", "text"),
    [("changed.pdf", "has changed", "as it was"), ("gone.pdf", "is gone", "soon gone")],
)
def test_a_source_that_changed_or_went_is_said_and_not_shown(page, stored, name, notice, text):
    show(page, stored, name)
    expect(page.locator("#notices")).to_contain_text(notice)
    expect(page.locator(".box span")).to_have_text(text)
    expect(page.locator(".box span")).to_be_visible()
    expect(page.locator("#image")).to_be_hidden()


def test_a_source_that_was_only_touched_is_shown(page, stored):
    show(page, stored, "touched.pdf")
    expect(page.locator("#image")).to_be_visible()
    expect(page.locator("#notices")).to_be_empty()


def test_a_documents_text_and_name_stay_text(page, stored):
    show(page, stored, MARKED_NAME)
    expect(page.locator(".item")).to_contain_text(MARKUP)
    page.locator("#query").fill("onerror")
    page.keyboard.press("Enter")
    expect(page.locator("#hits")).to_contain_text("<script>alert(2)</script>")
    assert (page.locator("img").count(), page.locator("script").count()) == (1, 1)


def test_the_command_loads_no_ray(stored):
    with command("view", stored.out, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}) as client:
        assert client.get("/inspect/search?q=albatross").json()[0]["name"] == "book.pdf"
        imported = set(re.findall(r"\| +(\w+)$", client.said(), re.M))
    assert {"deltalake", "ray"} & imported == {"deltalake"}


def drop(page, name, data):
    script = """([name, data]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
      return transfer;
    }"""
    transfer = page.evaluate_handle(script, [name, base64.b64encode(data).decode()])
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


def test_a_dropped_file_opens_for_whoever_has_the_key_and_for_no_other_browser(page):
    with api(key="open sesame") as client:
        page.goto(str(client.base_url))
        page.locator("#key").fill("open sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#drop")).to_be_visible()
        drop(page, "계약서.pdf", FILES["book.pdf"])
        expect(page.locator("#title")).to_have_text("계약서.pdf")
        expect(page.locator("#image")).to_be_visible()
        page.locator("#query").fill("albatross")
        page.keyboard.press("Enter")
        page.locator("#hits a").click()
        expect(page.locator(".item.chosen")).to_contain_text("albatross")
        drop(page, "fares.md", "🚢 ~~30~~ 25\n\n| a |\n|-|\n| ~~9~~ 7 |".encode())
        expect(page.locator(".item del")).to_have_text(["30", "9"])
        drop(page, "long.txt", (b"The tide turns. " * 500 + b"\n\n") * 14 + b"The end.")
        expect(page.locator("#pages")).to_have_text("of 2")
        page.get_by_role("button", name="Next page").click()
        expect(page.locator(".item").last).to_contain_text("The end.")
        drop(page, "empty.pdf", b"")
        expect(page.locator("#notices")).to_contain_text("empty: the file is empty")
        other = client.get("/inspect/documents", headers={"Authorization": "Bearer open sesame"})
        assert other.json()["total"] == 0


@pytest.mark.slow
def test_a_mail_leads_to_its_attachments_and_a_hit_to_its_row(page):
    rows = "id,name\n" + "".join(f"{n},item{n}x\n" for n in range(80))
    attached = (
        encoded("application/pdf; name=book.pdf", FILES["touched.pdf"]),
        encoded("text/csv; name=fares.csv", rows.encode()),
    )
    mail = f"Subject: {MARKUP}\n".encode() + multipart("mixed", part("text/plain", "Hi"), *attached)
    with api() as client:
        page.goto(str(client.base_url))
        expect(page.locator("#drop")).to_be_visible()
        drop(page, "m.eml", mail)
        expect(page.locator(".item.heading")).to_contain_text(MARKUP)
        expect(page.locator("#children b")).to_have_text(["book.pdf", "fares.csv"])
        page.locator("#children a").first.click()
        expect(page.locator("#image")).to_be_visible()
        expect(page.locator("#parent")).to_have_text("Inside m.eml")
        page.locator("#query").fill("item70x")
        page.keyboard.press("Enter")
        page.locator("#hits a", has_text="m.eml/fares.csv").click()
        expect(page.locator("tr.hit.best > *")).to_have_text(["72", "70", "item70x"])
        expect(page.locator("tr.best")).to_be_in_viewport()
        expect(page.locator("#cited")).to_contain_text(re.compile(r"Hit at A\d+:B\d+"))
