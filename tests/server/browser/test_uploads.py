"""No upload is lost, and none is erased but on purpose."""

import pytest
from playwright.sync_api import expect

from tests.formats.mail.messages import encoded, multipart, part
from tests.samples import pdf, picture, write
from tests.server.browser.pages import BOOK, MARKUP, downloaded, drop, row, search
from tests.server.servers import api, eventually

slow, long = pytest.mark.slow, pytest.mark.long


def scans(*names):
    """Each waits while the model is held."""
    return {name: pdf([name, picture(size=(300 + ord(name[0]), 100))]) for name in names}


@slow
def test_a_double_click_cancels_one_upload_and_a_stale_cancel_erases_nothing(page, server):
    server.model.held = True
    drop(page, scans("x.pdf", "y.pdf", "z.pdf"))
    expect(page.locator("#documents li")).to_have_count(3)
    row(page, "y.pdf").get_by_role("button", name="Cancel").dblclick()
    expect(row(page, "y.pdf")).to_contain_text("cancelled")
    expect(page.get_by_role("dialog")).to_be_hidden()
    search(page, "fake")
    expect(page.locator("#found")).to_contain_text("2 uploads are not read yet")
    page.get_by_role("button", name="Close").click()
    expect(row(page, "z.pdf")).to_be_visible()

    with page.expect_event("requestfailed", lambda request: "/documents?" in request.url):
        page.route("**/inspect/**", lambda route: route.abort())
    expect(page.locator("#trouble")).to_contain_text("The server does not answer")
    server.model.held = False
    owner = {"Pagemill-Owner": page.evaluate("localStorage.owner")}
    eventually(lambda: server.get("/v1/jobs", headers=owner).text.count('"done"') == 2)
    row(page, "z.pdf").get_by_role("button", name="Cancel").click()
    expect(page.locator("#message")).to_have_text("z.pdf was already finished, and is kept.")
    page.unroute_all()
    expect(page.get_by_role("button", name="ok 2")).to_be_visible()
    expect(page.locator("#trouble")).to_be_empty()

    row(page, "z.pdf").get_by_role("button", name="Remove").dblclick()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.locator("#documents li")).to_have_count(2)
    assert {job["name"] for job in server.get("/v1/jobs", headers=owner).json()} == {
        "x.pdf",
        "y.pdf",
    }


@pytest.mark.parametrize("count", [pytest.param(12, marks=slow), pytest.param(300, marks=long)])
def test_more_files_than_the_queue_holds_are_all_read_though_the_network_is_cut(
    page, server, count
):
    server.model.held = True
    waiting = scans(*(f"{letter}.pdf" for letter in "abcdefghi"))
    notes = {f"{n}.txt": f"Note {n}".encode() for n in range(count - len(waiting))}
    drop(page, waiting | notes | {"huge.txt": b"x" * 1_200_000})
    expect(page.locator("#sending")).to_contain_text(f"Sent 8 of {count + 1} files")
    expect(page.locator("#sending")).to_contain_text("Will try again")
    page.context.set_offline(True)
    expect(page.locator("#trouble")).to_contain_text("The server does not answer")
    server.model.held = False
    page.context.set_offline(False)
    expect(page.get_by_role("button", name=f"ok {count}")).to_be_visible(timeout=200_000)
    expect(page.get_by_role("button", name=f"all {count}")).to_be_visible()
    expect(page.locator("#refused")).to_contain_text("huge.txt: ")
    with page.context.new_page() as other:
        other.goto(str(server.base_url))
        expect(other.get_by_role("button", name=f"ok {count}")).to_be_visible()


@slow
def test_a_dropped_folder_is_read_and_does_not_take_over_the_screen(page, server, tmp_path):
    drop(page, {"fares.md": "🚢 ~~30~~ 25\n\n| a |\n|-|\n| ~~9~~ 7 |".encode()})
    expect(page.locator(".item del")).to_have_text(["30", "9"])
    folder = write(tmp_path / "항만", {"a.txt": b"tug", "sub/b.txt": b"barge", ".DS_Store": b"0"})
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for type in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": type, "x": 600, "y": 400, "data": data})
    expect(page.get_by_role("button", name="ok 3")).to_be_visible()
    names = page.locator("#documents b").all_inner_texts()
    assert sorted(names) == ["fares.md", "항만/a.txt", "항만/sub/b.txt"]
    expect(page.locator("#title")).to_have_text("fares.md")


@slow
def test_with_a_key_an_upload_outlasts_a_restart_and_is_downloaded(page, tmp_path):
    settings, key = {"service.folder": str(tmp_path)}, "열려라 sesame"
    with api(settings, key, held=True) as client:
        page.goto(str(client.base_url))
        for given in ("guess", key):
            page.locator("#key").fill(given)
            page.keyboard.press("Enter")
            if given != key:
                expect(page.get_by_role("dialog")).to_contain_text("That key is wrong.")
        drop(page, {"계약서.pdf": BOOK})
        expect(page.locator("#empty")).to_contain_text("Reading…")
    expect(page.locator("#trouble")).to_contain_text("The server does not answer")
    with api(settings, key, client.base_url.port) as client:
        expect(page.locator("#image")).to_be_visible()
        expect(page.locator("#trouble")).to_be_empty()
        name, markdown = downloaded(page, "Markdown")
        assert (name, markdown.splitlines()[0]) == ("계약서.pdf.md", b"# The Ferry Book")
        other = client.get(
            "/inspect/documents", headers={b"Authorization": f"Bearer {key}".encode()}
        )
        assert other.json()["total"] == 0
        with page.context.new_page() as second:
            second.goto(str(client.base_url))
            second.locator("#key").fill(key)
            second.keyboard.press("Enter")
            second.get_by_role("button", name="Lock").click()
            expect(page.get_by_role("dialog")).to_contain_text("This server needs its key")
        expect(page.locator("body")).not_to_contain_text("계약서")


@slow
def test_a_mail_leads_to_its_attachments_and_a_hit_to_its_row(page, server):
    rows = "id,name\n" + "".join(f"{n},item{n}x\n" for n in range(80))
    attached = (
        encoded("application/pdf; name=book.pdf", pdf(["Enclosed."])),
        encoded("text/csv; name=fares.csv", rows.encode()),
    )
    mail = f"Subject: {MARKUP}\n".encode() + multipart("mixed", part("text/plain", "Hi"), *attached)
    drop(page, {"m.eml": mail})
    expect(page.locator(".item.heading")).to_contain_text(MARKUP)
    expect(page.locator("#children b")).to_have_text(["book.pdf", "fares.csv"])
    page.locator("#children a").first.click()
    expect(page.locator("#image")).to_be_visible()
    expect(page.locator("#parent")).to_have_text("Inside m.eml")
    search(page, "item70x")
    page.locator("#hits a", has_text="m.eml/fares.csv").first.click()
    expect(page.locator("tr.hit.best > *")).to_have_text(["72", "70", "item70x"])
    expect(page.locator("tr.best")).to_be_in_viewport()
    expect(page.locator("#cited")).to_have_text("Hit at A72:B72")
