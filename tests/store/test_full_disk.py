"""On a real disk of one megabyte, which a process mounts for itself."""

import shlex
import shutil
import subprocess
import sys

import pytest

FILLING = """
import os, sys, pagemill
from tests.retrieval.outs import Out
out = Out(sys.argv[1] + "/out").put({"kept.pdf": ["kept"]})
try:  # so large that its chunks alone never fit
    out.put({"large.pdf": [os.urandom(1000).hex() for _ in range(600)]})
except pagemill.PagemillError as error:
    print(error)
print(pagemill.status(out.path).documents, [chunk["text"][-4:] for chunk in out.chunks()])
"""
DOWNLOADING = """
import fsspec, pagemill
fsspec.filesystem("memory").pipe_file("/large.pdf", bytes(2 << 20))
pagemill.parse("memory://large.pdf")
"""


def on_a_small_disk(folder, program):
    mount = f"mount -t tmpfs -o size=1m none {shlex.quote(str(folder))}"
    own = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*own, mount]).returncode:
        pytest.skip("a process may not mount a disk of its own here")
    python = shlex.join(["env", f"TMPDIR={folder}", sys.executable, "-c", program, str(folder)])
    return subprocess.run([*own, f"{mount} && {python}"], capture_output=True, text=True)


def test_a_full_out_says_so_and_keeps_what_was_committed(tmp_path):
    error, kept = on_a_small_disk(tmp_path, FILLING).stdout.splitlines()
    assert error.startswith(f"cannot write to {tmp_path}/out: ")
    assert "No space left on device" in error
    assert kept == "{'ok': 1, 'partial': 0, 'failed': 0} ['kept']"


def test_no_room_for_a_download_is_not_blamed_on_the_file(tmp_path):
    last = on_a_small_disk(tmp_path, DOWNLOADING).stderr.splitlines()[-1]
    assert last.startswith("pagemill.errors.PagemillError: cannot download memory:///large.pdf")
