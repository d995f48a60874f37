"""A small cache for threads. Unlike `lru_cache` on a method, it keeps no owner alive."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    def __init__(self, size: int) -> None:
        self._size, self._lock, self._items = size, threading.Lock(), OrderedDict[K, V]()
        self.get = self._items.get

    def put(self, key: K, value: V) -> V:
        with self._lock:
            self._items.pop(key, None)
            self._items[key] = value
            if len(self._items) > self._size:
                self._items.popitem(last=False)
        return value
