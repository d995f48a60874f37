"""Takes the place of Ray's `setup_worker.py`, which applies a runtime environment to a worker."""

import argparse
import json
import os
import sys

from client import run

READ_LATE = {"HOME", "USERPROFILE", "RAY_JOB_STOP_WAIT_TIME_S"}  # variables that no import reads

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--serialized-runtime-env-context", type=json.loads, default={}, dest="context")
parser.add_argument("--language")
options, worker = parser.parse_known_args()
variables = options.context.get("env_vars", {})
if options.context.get("command_prefix") or set(variables) - READ_LATE:
    usual = "ray._private.workers.setup_worker"
    os.execv(sys.executable, [sys.executable, "-m", usual, *sys.argv[1:]])
os.environ.update(variables)
run(os.environ["TESTS_FORK_SERVER"], worker)
