"""What the processes of this test run's Ray cluster listen on."""

from contextlib import suppress

import psutil

LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def listening():
    """A process's title and an address, for each port."""
    ports = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            title = " ".join(process.cmdline()).strip()
            own = process.net_connections() if "ray" in title else ()
            ports += [(title, port.laddr.ip) for port in own if port.status == psutil.CONN_LISTEN]
    return ports
