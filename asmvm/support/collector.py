"""Keeps Python's garbage collector from searching, again and again, what is all still alive."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

SELDOM = 1_000_000
"""New objects between two collections. It still bounds the garbage of a long run."""


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """At the usual rate, collecting takes most of the time of a long program that has no loops."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < SELDOM:
        yield
        return
    gc.set_threshold(SELDOM)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
