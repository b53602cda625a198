"""The rings of slots that carry tiles between the cube core and the vector cores of a block."""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Note
from asmvm.hardware.clocks import NOTHING, Token
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Semaphore
from asmvm.model.dtypes import Array
from asmvm.model.layout import Layout
from asmvm.model.references import Tile
from asmvm.model.symbols import Queue
from asmvm.support.state import State

if TYPE_CHECKING:
    from asmvm.checks.definedness.provenance import Trail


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
    trail: "Trail | None" = None


class Hold(NamedTuple):
    """A pop whose slot has not been freed."""

    moment: Moment
    tile: Tile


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
        self.ready, self.room = _Ready(self), _Room(self)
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

    @property
    def participants(self) -> str:
        """What a help adds when the fault may lie in who takes part."""
        lanes = self.producer.block.parts_of(Lane)
        if any(lane.queue is self.queue and lane.is_optional for lane in lanes):
            return "; with `split=none` on this chip, only vector core 0 counts"
        return "; both vector cores must take part, if only with an empty valid region"


class _Ready(Semaphore):
    """The slots that have been filled."""

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self.lane = lane

    def explain(self, waiter: Moment) -> tuple[str, str, list[Note]]:
        lane, name = self.lane, self.lane.queue.name
        pushed = f"{lane.producer.title} has pushed {wording.count(lane.pushes, 'tile')}"
        hint = f"every `TPOP` needs a `TPUSH {name}` of its own that is not stuck behind a wait"
        return (
            f"a tile from queue `{name}`, which is empty",
            hint + lane.participants * (lane.producer.kind == "vector"),
            [Note(f"{pushed}, and {'has ended' if lane.producer.has_ended else 'is stuck too'}")],
        )


class _Room(Semaphore):
    """The slots that are free."""

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self.lane = lane

    def explain(self, waiter: Moment) -> tuple[str, str, list[Note]]:
        lane, queue = self.lane, self.lane.queue
        what = f"a slot of queue `{queue.name}`, which is full with {wording.count(queue.slots, 'tile')}"
        if lane.held and len(lane.parcels) < queue.slots:
            hint = f"add `TFREE {queue.name}` after the last use of each popped tile, or declare more slots"
            return what, hint, lane.held[0].moment.notes("this pop still holds its slot")
        if early := lane.frees % lane.batch:
            note = Note(
                f"{lane.consumer.title} gives back {lane.batch} slots at a time, and is done with {early}"
            )
            return (
                what,
                "let the consumer pop further before it waits for this core, or declare more slots",
                [note],
            )
        hint = f"every `TPUSH {queue.name}` needs a `TPOP` of its own that is not stuck behind a wait"
        state = "has ended" if lane.consumer.has_ended else "is stuck too"
        left = wording.count(len(lane.parcels), "tile")
        note = Note(f"{lane.consumer.title} has {left} to pop, and {state}")
        return what, hint + lane.participants * (lane.consumer.kind == "vector"), [note]
