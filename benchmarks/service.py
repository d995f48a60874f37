"""`pagemill serve` under load from many clients, with good and bad files, on real Ray Serve.

The engine is a FAKE. Memory is the proportional set size of all the server's processes, Ray's
included. The clients run on the same machine.
"""

import argparse
import asyncio
import os
import random
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.commands import megabytes
from benchmarks.generated import FULL_PAGE, make_pdf
from benchmarks.local_cluster import ROOT
from tests import samples
from tests.server.servers import command, eventually

FORMATS = ("markdown", "html", "json", "chunks")
BAD_SHARE = 0.25
WARM_UP_SECONDS = 10


class Reply(NamedTuple):
    good: bool
    status: int
    seconds: float


class Load:
    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client, self._random = client, random.Random(0)
        self._deck = samples.deck_of_pictures(samples.picture())
        self._bad = [b"", b"<html>", make_pdf(0, 3, FULL_PAGE)[:100], samples.encrypted_pdf()]

    async def send(self, data: bytes, *, good: bool = True) -> Reply:
        started, format = time.monotonic(), self._random.choice(FORMATS)
        reply = await self._client.post(f"/v1/parse?format={format}", files={"file": data})
        return Reply(good, reply.status_code, time.monotonic() - started)

    async def mixed(self, clients: int, seconds: float) -> list[Reply]:
        replies, end = [], time.monotonic() + seconds

        async def keep_asking() -> None:
            while time.monotonic() < end:
                good = self._random.random() > BAD_SHARE
                data = self._good() if good else self._random.choice(self._bad)
                replies.append(await self.send(data, good=good))

        await asyncio.gather(*(keep_asking() for _ in range(clients)))
        return replies

    async def behind_a_long_one(self, pages: int) -> str:
        short = make_pdf(1, 1, FULL_PAGE, 1)
        alone = [(await self.send(short)).seconds for _ in range(20)]
        long, beside = asyncio.create_task(self.send(make_pdf(2, pages, FULL_PAGE, 5))), []
        while not long.done():
            beside.append((await self.send(short)).seconds)
        return (
            f"one page: {np.median(alone):.3f} s alone; {np.median(beside):.3f} s, at worst "
            f"{max(beside):.3f} s, while {pages:,} pages take {long.result().seconds:.1f} s"
        )

    def _good(self) -> bytes:
        pages = self._random.choice([0, 1, 1, 2, 4, 12])
        return make_pdf(self._random.getrandbits(32), pages, FULL_PAGE, 4) if pages else self._deck


async def measure(url: httpx.URL, server: psutil.Process, options: argparse.Namespace) -> int:
    async with httpx.AsyncClient(base_url=url, timeout=None, trust_env=False) as client:
        load, memory = Load(client), []
        await load.mixed(options.clients, min(WARM_UP_SECONDS, options.seconds))
        running = asyncio.create_task(load.mixed(options.clients, options.seconds))
        while not running.done():
            memory.append(await asyncio.to_thread(megabytes, server))
            await asyncio.wait([running], timeout=options.seconds / 12)
        replies = running.result()
        print(await load.behind_a_long_one(options.pages))
    statuses = dict(sorted(Counter(reply.status for reply in replies).items()))
    print(f"{len(replies):,} requests from {options.clients} clients (fake engine): {statuses}")
    for name, good in (("good", True), ("bad", False)):
        marks = np.percentile([r.seconds for r in replies if r.good == good], [50, 95, 99])
        print("{} files: P50 {:.2f} s, P95 {:.2f} s, P99 {:.2f} s".format(name, *marks))
    first, _, last = (third.mean() for third in np.array_split(np.array(memory), 3))
    print(f"memory: {first:.0f} MB in the first third, {last:.0f} in the last; {last / first:.2f}")
    errors = sum(reply.status >= 500 for reply in replies)
    wrong = sum((reply.status == 200) != reply.good for reply in replies if reply.status != 429)
    print(f"{errors} replies with a 5xx; {wrong} good files refused or bad ones taken")
    return errors + wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--pages", type=int, default=1000, help="of the long upload")
    options = parser.parse_args()
    model = "--model=benchmarks.fake_engine:NUMBERS_ON_CPU"
    on_ray = {"RAY_ADDRESS": "local"} | dict(os.environ)  # as a GPU model is
    with command("serve", model, cwd=ROOT, env=on_ray) as client:
        eventually(lambda: client.get("/ready").is_success)
        faults = asyncio.run(measure(client.base_url, psutil.Process(client.pid), options))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
