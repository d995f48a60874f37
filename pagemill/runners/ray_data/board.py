"""Notes between the workers and the driver that cannot wait for a row: in Ray's key-value store."""

import asyncio
import time
from collections import Counter
from uuid import uuid4

from msgspec import Struct, msgpack
from ray.experimental import internal_kv as kv

from pagemill.runners.tally import Tally
from pagemill.stages.report import Activity

POST_SECONDS = 0.5  # at least, between two of a worker's counts of regions
POLL_SECONDS = 0.1


class Board(Struct, frozen=True):
    name: str

    def new_tally(self) -> Tally:
        """A worker's tally, which posts itself."""
        key, posted = self._key(f"tally/{uuid4().hex}"), 0.0

        def post(changed: str) -> None:
            nonlocal posted
            if time.monotonic() - posted > POST_SECONDS or not changed.startswith("regions"):
                posted = time.monotonic()
                kv._internal_kv_put(key, msgpack.encode(dict(tally.counts)))

        tally = Tally(post)
        return tally

    def activity(self, step: str | None) -> Activity:
        total = Counter[str]()
        if keys := kv._internal_kv_list(self._key("tally/")):
            for counts in (
                kv.internal_kv_get_gcs_client().internal_kv_multi_get(keys, None).values()
            ):
                total.update(msgpack.decode(counts))
        return Activity(step, **total)

    async def application(self, stage: str) -> str:
        """Asks the driver to serve the OCR models, and waits for the name of a stage's."""
        kv._internal_kv_put(self._key("wanted"), b"1")
        while not (name := kv._internal_kv_get(self._key(f"application/{stage}"))):
            await asyncio.sleep(POLL_SECONDS)
        return bytes(name).decode()

    def is_model_wanted(self) -> bool:
        return bool(kv._internal_kv_exists(self._key("wanted")))

    def announce(self, applications: dict[str, str]) -> None:
        for stage, name in applications.items():
            kv._internal_kv_put(self._key(f"application/{stage}"), name.encode())

    def clear(self) -> None:
        kv._internal_kv_del(self._key(""), del_by_prefix=True)

    def _key(self, rest: str) -> bytes:
        return f"{self.name}/{rest}".encode()
