"""Tunes Python's garbage collector in the long-lived processes that pagemill owns."""

import gc

YOUNG_OBJECTS = 100_000  # allocated between collections; Python's default is 700


def tune_collector() -> None:
    """Messages and hits are many small objects. Each collection that they set off would otherwise
    walk all the modules that are loaded by now."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
