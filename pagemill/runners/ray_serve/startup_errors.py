"""Why a Serve application has no replica. Serve itself would try to start one for ever."""

import re

from ray import serve
from ray._private.state import actors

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
        if failed and not running:
            message = deployment.message
            if message.rstrip().endswith("ActorDiedError()"):  # all that Serve keeps of a kill
                message = _last_death(application) or message
            if not _NODE_LOST.search(message):
                return _explained(message)
    return None


def _last_death(application: str) -> str | None:
    """Ray's own account of it, which names the process and the node."""
    dead = actors(actor_state_name="DEAD").values()
    own = [each for each in dead if each["Name"].startswith(f"SERVE_REPLICA::{application}#")]
    if not own:
        return None
    last = max(own, key=lambda each: each["EndTime"])
    cause = last["DeathCause"]
    told = cause.actor_died_error_context.error_message or cause.oom_context.error_message
    return f"pid: {last['Pid']} ip: {last['Address']['IPAddress']}\n{told}"


def _explained(message: str) -> str:
    exits = _EXIT.findall(message)
    cause = "".join(exits[-1]) if exits else " ".join(message.split())
    if _KILLED.search(cause):
        cause = "its process was killed each time, most likely for want of memory, or it crashed"
    place = _PLACE.search(message)
    where = f"on the node {place[2]}" if place else "on its node"
    log = f"worker-*-{place[1]}.err" if place else "serve/controller_*.log"
    return f"{redact(cause)} ({where}; the log there is {log} in Ray's logs, usually {LOGS})"
