"""Ray's own exporter, on a cluster of its own: the shared one keeps no metrics."""

import subprocess
import sys

import pytest

from tests.fakes import REFUSED_WIDTH
from tests.samples import FAKE, ROOT, deck_of_pictures, picture, write

SCRIPT = """
import os, sys, time, urllib.request
os.environ.update(RAY_enable_metrics_collection="1", RAY_metrics_report_interval_ms="500")
import ray, pagemill
from tests.clusters import forking_cluster

with forking_cluster():
    pagemill.ingest(sys.argv[1], sys.argv[2], model=sys.argv[3], workers=1)
    url = f"http://127.0.0.1:{ray.nodes()[0]['MetricsExportPort']}/metrics"
    token = {"Authorization": f"Bearer {os.environ['RAY_AUTH_TOKEN']}"}
    for _ in range(30):
        text = urllib.request.urlopen(urllib.request.Request(url, headers=token)).read().decode()
        if "ocr_page_failures_total" in text:
            break
        time.sleep(1)
    print(text)
"""


@pytest.mark.slow
def test_a_run_is_seen_by_prometheus(tmp_path):
    deck = deck_of_pictures(picture(), picture(size=(REFUSED_WIDTH, 100)))
    arguments = [write(tmp_path / "in", {"a.pptx": deck}), tmp_path / "out", FAKE]
    text = subprocess.check_output([sys.executable, "-c", SCRIPT, *arguments], cwd=ROOT, text=True)

    def value(name, *labels):
        lines = [line for line in text.splitlines() if line.startswith(f"ray_{name}{{")]
        return [float(line.split()[-1]) for line in lines if all(each in line for each in labels)]

    assert value("pagemill_pages_total") == [1]
    assert value("pagemill_regions_total", 'outcome="read"') == [1]
    assert value("ocr_page_failures_total", f'provider="{FAKE}"', 'reason="error"') == [1]
    assert value("pagemill_stage_seconds_total", 'stage="read"')[0] > 0
