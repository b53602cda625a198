"""A record of how a kernel reads and writes its tiles, nested as its loops and conditions are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from asmvm_pto.values import Storage, Tile


class Declaration(NamedTuple):
    tile: Storage


class Access(NamedTuple):
    """One instruction. A scratch operand carries no value, so it is left out."""

    reads: Sequence[Tile]
    writes: Sequence[Tile]


class Loop(NamedTuple):
    body: "list[Event]"


class Branches(NamedTuple):
    taken: "list[Event]"
    otherwise: "list[Event]"


Event = Declaration | Access | Loop | Branches


class Accesses:
    def __init__(self) -> None:
        self.events: list[Event] = []

    def add(self, event: Event) -> None:
        self.events.append(event)

    @contextmanager
    def within(self, region: list[Event]) -> Iterator[None]:
        outer, self.events = self.events, region
        try:
            yield
        finally:
            self.events = outer
