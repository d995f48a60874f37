"""Why a Serve application has no replica. Serve itself would try to start one for ever."""

import re

from ray import serve

from pagemill.errors import redact

LOGS = "/tmp/ray/session_latest/logs"  # on a node whose `ray start` named no other folder
_NODE_LOST = re.compile(r"node (has died|was terminated|was preempted)", re.I)
_PLACE = re.compile(r"pid: (\d+).*?ip: (\S+)", re.S)
_EXIT = re.compile(r"Worker exit detail: (.*)|(\w*(?:Error|Exception): .*)")
_KILLED = re.compile(r"unexpectedly exits|SIGKILL|low on memory")


def start_failure(application: str) -> str | None:
    """None if a replica runs or may yet. A spot node that is taken away is no fault of a model."""
    found = serve.status().applications.get(application)
    for deployment in found.deployments.values() if found else ():
        failed = deployment.status_trigger.value == "REPLICA_STARTUP_FAILED"
        running = any(n for state, n in deployment.replica_states.items() if state == "RUNNING")
        if failed and not running and not _NODE_LOST.search(deployment.message):
            return _explained(deployment.message)
    return None


def _explained(message: str) -> str:
    exits = _EXIT.findall(message)
    cause = "".join(exits[-1]) if exits else " ".join(message.split())
    if _KILLED.search(cause):
        cause = "its process was killed each time, most likely for want of memory, or it crashed"
    place = _PLACE.search(message)
    where = f"on the node {place[2]}" if place else "on its node"
    log = f"worker-*-{place[1]}.err" if place else "serve/controller_*.log"
    return redact(f"{cause} ({where}; the log there is {log} in Ray's logs, usually {LOGS})")
