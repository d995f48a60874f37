import json
from types import SimpleNamespace

import pytest

import pagemill
from tests.samples import pdf, write, zipped
from tests.server.servers import CLAUSE, KEYS, SECRET


@pytest.fixture(scope="session")
def drive(tmp_path_factory):
    """An OUT in which all that says SECRET, in its name, text or metadata, is the board's alone."""
    folder = tmp_path_factory.mktemp("drive")
    files = {
        "handbook/leave.pdf": (pdf([CLAUSE], ["Parking costs nothing."]), {"year": 2024}),
        "handbook/규정.md": (
            "# 연차\n\n연차 휴가는 15일이다.\n\n# 식비\n\n하루 만 원".encode(),
            {"year": 2019},
        ),
        f"{SECRET}/copy-{SECRET}.pdf": (pdf([CLAUSE]), None),
        f"{SECRET}/{SECRET}.zip": (zipped({"plan.pdf": pdf([f"No leave in the {SECRET}."])}), None),
        f"{SECRET}/broken-{SECRET}.pdf": (b"", None),
    }
    write(folder, {name: data for name, (data, _) in files.items()})
    board = {"groups": [f"{SECRET}-board"], f"{SECRET}_code": 1}
    lines = [
        {"uri": name} | (own | {"groups": ["all", "hr"]} if own else board)
        for name, (_, own) in files.items()
    ]
    (folder / "list.jsonl").write_text("\n".join(map(json.dumps, lines)))
    pagemill.ingest(folder / "list.jsonl", folder / "out", manifest=True, ocr="off")
    (folder / "keys.yaml").write_text(KEYS)
    with pagemill.Searcher(folder / "out") as searcher:
        ids = {
            own["relative_path"].rpartition("/")[2]: own["doc_id"] for own in searcher.documents()
        }
    return SimpleNamespace(out=folder / "out", keys=str(folder / "keys.yaml"), ids=ids)
