"""Whether the inspector opens and marks the page of each hit that `citations.py` draws.

Each hit is opened through the inspector's routes, and a seeded sample by its URL in Chromium.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from random import Random

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import pagemill
from benchmarks.citations import measure
from tests.server.servers import command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--phrases", type=int, default=200)
    parser.add_argument("--in-browser", type=int, default=20)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, sync_playwright() as playwright:
        found, out = list(measure(given.folders, Path(work), given.phrases)), Path(work, "out")
        for folder in given.folders:
            pagemill.ingest(folder.absolute() / "*.pdf", out, ocr="off")
        with command("view", out) as client:
            right = 0
            for phrase, hit, pages in found:
                path = f"/inspect/documents/{hit['doc_id']}"
                place = client.get(f"{path}/chunks/{hit['chunk_id']}", params={"q": phrase}).json()
                blocks = client.get(f"{path}/pages/{place['page']}").json()["blocks"]
                shown = {
                    (block["position"], row["row"])
                    for block in blocks
                    for row in [{"row": None}, *block.get("rows", ())]
                }
                if place["page"] in pages and (place["block"], place["row"]) in shown:
                    right += 1
                else:
                    print(f"{hit['citation']['label']}: {phrase!r} is on {pages}")
            print(f"{right} of {len(found)} hits open their page, with the marked block and row")

            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            right, sample = 0, Random(0).sample(found, min(len(found), given.in_browser))
            for _, hit, pages in sample:
                page.goto("about:blank")
                page.goto(str(client.base_url.join(hit["citation"]["url"])))
                page.locator("#image ~ .box.best").first.wait_for(timeout=120_000)
                right += page.locator("#image").get_attribute("alt") in [f"Page {n}" for n in pages]
            print(f"{right} of {len(sample)} do so in Chromium, from a cold tab")


if __name__ == "__main__":
    main()
