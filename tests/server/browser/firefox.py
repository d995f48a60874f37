"""Drives the system's Firefox by WebDriver BiDi. Playwright needs a newer one than Debian has."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.server.servers import PATIENCE, eventually

ENTER = "\ue007"


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def open(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, script):
        target = {"context": self._tab}
        reply = self._send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return reply["result"].get("value")

    def text(self, selector):
        """Waits for the element."""
        found = f"document.querySelector({json.dumps(selector)})"
        eventually(lambda: self.evaluate(f"Boolean({found})"))
        return self.evaluate(f"{found}.textContent")

    def click(self, selector):
        self.text(selector)
        found = f"document.querySelector({json.dumps(selector)})"
        box = json.loads(self.evaluate(f"JSON.stringify({found}.getBoundingClientRect())"))
        move = {"type": "pointerMove", "x": int(box["x"] + 5), "y": int(box["y"] + 5)}
        self._act(
            "pointer", [move, *({"type": f"pointer{w}", "button": 0} for w in ("Down", "Up"))]
        )

    def type(self, keys):
        self._act(
            "key", [{"type": f"key{w}", "value": key} for key in keys for w in ("Down", "Up")]
        )

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(PATIENCE)))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def running(program, folder):
    """Downloads go into `folder`."""
    settings = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
        "network.dns.disabled": True,  # so that it reaches no other host
        "network.proxy.type": 0,
        "fission.autostart": False,  # fewer processes
        "dom.ipc.processPrelaunch.enabled": False,
    }
    (profile := folder / "profile").mkdir()
    lines = (f"user_pref({json.dumps(key)}, {json.dumps(own)});\n" for key, own in settings.items())
    (profile / "user.js").write_text("".join(lines))
    line = [
        program,
        "--headless",
        "--profile",
        profile,
        "--remote-debugging-port",
        "0",
        "about:blank",
    ]
    with (log := folder / "log").open("w") as said, subprocess.Popen(line, stderr=said) as process:
        try:
            url = eventually(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()))[0]
            with connect(f"{url}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
