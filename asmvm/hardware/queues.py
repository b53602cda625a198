"""The rings of slots that carry tiles between the cube core and the vector cores of a block."""

from collections import deque
from typing import Any, NamedTuple

from asmvm.diagnostics import wording
from asmvm.hardware.clocks import NOTHING, Token
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Semaphore
from asmvm.model.dtypes import Array
from asmvm.model.layout import Layout
from asmvm.model.references import Tile
from asmvm.model.symbols import Queue
from asmvm.support.state import State


class Place(NamedTuple):
    """A rectangle of a slot. It is false if it is empty."""

    rows: range
    columns: range

    def __bool__(self) -> bool:
        return bool(self.rows and self.columns)

    def __str__(self) -> str:
        return wording.shape([f"{span.start}:{span.stop}" for span in self])

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(slice(span.start, span.start + len(span)) for span in self)

    def common(self, other: "Place") -> "Place":
        pairs = zip(self, other, strict=True)
        return Place(*(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs))

    def within(self, outer: "Place") -> "Place":
        """Counted from the corner of `outer`."""
        pairs = zip(self, outer, strict=True)
        return Place(*(range(a.start - b.start, a.stop - b.start) for a, b in pairs))


class Parcel(NamedTuple):
    """What one core has pushed. Its arrays never change."""

    moment: Moment
    place: Place
    layout: Layout | None
    """How it lies in the slot's bytes, or `None` if it suits any pop."""
    bits: Array
    undefined: Array | None = None
    trail: Any = None
    """What the checks keep about where its undefined bits came from."""


class Hold(NamedTuple):
    """A pop whose slot has not been freed."""

    moment: Moment
    tile: Tile | None
    """`None` if the program reads the slot itself."""


class Lane(State):
    """A queue as it runs between the cube core and one vector core."""

    def __init__(
        self, queue: Queue, cube: Core, vector: Core, *, is_optional: bool, is_batched: bool
    ) -> None:
        self.queue = queue
        self.producer, self.consumer = (cube, vector) if queue.producer == cube.kind else (vector, cube)
        self.is_batched = is_batched
        self.is_optional = is_optional
        """Whether the cube core goes on without this vector core."""
        self.ready, self.room = FilledSlots(self), FreeSlots(self)
        self.parcels: deque[Parcel] = deque()
        self.held: deque[Hold] = deque()
        """The pops that have been issued, and that no free has been issued for."""
        self.popped: deque[Place] = deque()
        """The parts that this vector core has taken of slots that the other has yet to pop."""
        self.restart()

    def restart(self) -> None:
        for each in (self.parcels, self.held, self.popped, self.ready.tokens, self.room.tokens):
            each.clear()
        self.room.tokens.extend([NOTHING] * self.queue.slots)
        self.pushes = self.frees = 0

    @property
    def batch(self) -> int:
        """How many slots the consumer gives back at a time."""
        slots = self.queue.slots
        return 1 if not self.is_batched else slots if slots <= 2 else slots // 2

    def free(self, token: Token) -> None:
        self.frees += 1
        if self.frees % self.batch == 0:
            for _ in range(self.batch):
                self.room.post(token)


class FilledSlots(Semaphore):
    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self.lane, self.title = lane, f"a tile from queue `{lane.queue.name}`, which is empty"


class FreeSlots(Semaphore):
    def __init__(self, lane: Lane) -> None:
        super().__init__()
        tiles = wording.count(lane.queue.slots, "tile")
        self.lane, self.title = lane, f"a slot of queue `{lane.queue.name}`, which is full with {tiles}"
