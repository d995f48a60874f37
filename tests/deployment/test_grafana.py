"""jobs/grafana.json."""

import json
import re

from tests.samples import ROOT


def test_the_dashboard_shows_each_metric():
    panels = json.loads((ROOT / "jobs/grafana.json").read_text())["panels"]
    shown = set(re.findall(r"\bray_(\w+?)(?:_total)?\b", str([p["targets"] for p in panels])))
    source = "".join(path.read_text() for path in (ROOT / "pagemill/runners/ray_data").glob("*.py"))
    assert shown == set(re.findall(r'(?:Counter|Gauge)\(\s*"(\w+)"', source))
