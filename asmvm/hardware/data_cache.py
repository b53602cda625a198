"""The scalar unit's private write-back cache, which no other access sees."""

from collections.abc import Iterator
from typing import Any

from asmvm.model.dtypes import Array
from asmvm.model.symbols import Buffer
from asmvm.support.state import State


class Line(State):
    def __init__(self, buffer: Buffer, start: int, home: Array) -> None:
        self.buffer = buffer
        self.start = start
        self.data = home.copy()
        self.is_dirty = False
        self.history: Any = None
        """What the checks keep about it."""


class DataCache(State):
    """Nothing is ever evicted: a kernel may rely neither on eviction nor on its absence."""

    def __init__(self, line_bytes: int) -> None:
        self.line_bytes = line_bytes
        self.lines: dict[tuple[Buffer, int], Line] = {}

    def restart(self) -> None:
        self.lines.clear()

    def starts(self, offset: int, size: int) -> Iterator[int]:
        """Of the lines that hold these bytes."""
        return iter(range(offset - offset % self.line_bytes, offset + size, self.line_bytes))
