"""Keeps a scalar store out of a pipe's sight until something orders the two."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from asmvm.hardware.cores import Core
from asmvm.hardware.pipes import Pipe
from asmvm.model.architecture import Space
from asmvm.support.state import State

_DEPTH = 64


class _Store(NamedTuple):
    stamp: int
    space: Space
    span: slice
    covered: bytes


class StoreBuffer(State):
    """A core's latest scalar stores to its own memories, each with the bytes that it covered."""

    def __init__(self) -> None:
        self.stores: deque[_Store] = deque()

    def restart(self) -> None:
        self.stores.clear()

    def enter(self, core: Core, space: Space, start: int, size: int) -> None:
        """Just before a store takes effect."""
        span = slice(start, start + size)
        self.stores.append(_Store(core.scalar.tick(), space, span, core.memory(space)[span].tobytes()))
        if len(self.stores) > _DEPTH:
            self.stores.popleft()

    @contextmanager
    def hidden_from(self, core: Core, pipe: Pipe) -> Iterator[None]:
        """The stores that the pipe has not waited for land after what it does in here."""
        known = pipe.known & core.scalar.mask
        late = [
            (core.memory(each.space)[each.span], each.covered) for each in self.stores if each.stamp > known
        ]
        stored = [(place, place.copy()) for place, _ in late]
        for place, covered in reversed(late):
            place[...] = np.frombuffer(covered, np.uint8)
        try:
            yield
        finally:
            for place, data in stored:
                place[...] = data
