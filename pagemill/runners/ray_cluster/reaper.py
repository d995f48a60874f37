"""`reaper.py DRIVER FOLDER`: kills a private cluster when its driver ends, however that ends.

Each line of standard input names a session. The end of that input is the end of the driver. This
runs without site-packages, so that it starts at once.
"""

import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

ROUNDS = 50  # since a process may start another as it is killed


def all_pids() -> list[int]:
    if sys.platform == "linux":
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
    return list(map(int, subprocess.check_output(["/bin/ps", "-axo", "pid="]).split()))


def main(driver: int, folder: str) -> None:
    told = b""
    while os.getppid() == driver:  # a process that the driver forked keeps the pipe open
        if select.select([0], [], [], 0.5)[0]:
            if not (more := os.read(0, 4096)):
                break
            told += more
    sessions, killed = set(map(int, told.split())), set[int]()
    for _ in range(ROUNDS):
        count = len(killed)
        for pid in set(all_pids()) - killed:
            with suppress(OSError):
                if os.getsid(pid) in sessions:
                    os.kill(pid, signal.SIGKILL)
                    killed.add(pid)
        if len(killed) == count:
            break
        time.sleep(0.02)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
