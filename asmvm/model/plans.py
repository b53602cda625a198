"""What an instruction's definition returns: a record that describes its effect, and does nothing itself.

Records that compute are in `work` and `register_work`. Those here order pipes and cores, and reach
memory from the scalar unit. A plan is made once and shared by all the cores that run its line.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from asmvm.diagnostics.model import Fault
from asmvm.model.controls import SetControl
from asmvm.model.dtypes import Array, Number
from asmvm.model.layout import Layout
from asmvm.model.references import Element, Tile
from asmvm.model.regions import Region
from asmvm.model.register_work import RegisterWork
from asmvm.model.symbols import DeclaredTile, Queue, Register
from asmvm.model.work import Rebind, Work

ALL_PIPES = "ALL"


@dataclass(frozen=True)
class Nothing:
    """Has no effect, and orders nothing."""


@dataclass(frozen=True)
class FlagPlan:
    """Names a flag: one bit between two pipes of a core. Each pair of pipes has its own event ids."""

    source: str
    destination: str
    event: int


class SetFlag(FlagPlan):
    """Raises the flag once all earlier work of `source` is complete. Raising it twice is `double-set`."""


class WaitFlag(FlagPlan):
    """Stalls `destination` until the flag is up, and lowers it. What preceded the set then precedes
    that pipe's later work."""


@dataclass(frozen=True)
class Barrier:
    """Orders a pipe's earlier work before its later work. `ALL_PIPES` stalls issue until all are done."""

    pipe: str


@dataclass(frozen=True)
class LockPlan:
    """Names a pipe, and one of its core's numbered locks."""

    pipe: str
    number: int


class AcquireLock(LockPlan):
    """Stalls the pipe until the lock's previous release has run. It does not order a pipe with itself."""


class ReleaseLock(LockPlan):
    """Releases the lock, which the pipe must hold, once all its earlier work is complete."""


class Channel(NamedTuple):
    """A counter of credits that a core can wait on. Each core has one for each distinct channel."""

    name: str
    """As a message names it."""
    sender: str
    """The instruction that provides a credit, as a help should write it."""
    event: int | None = None
    """The id of a flag."""
    advice: str = ""
    """Appended to the help when some cores never arrive."""


class Rendezvous(NamedTuple):
    """Once each of the `senders` has arrived, each of the `receivers` gets a credit on `channel`.

    Both are positions in `Target.cores`. With no `receivers`, the senders of every block credit one another.
    """

    channel: Channel
    senders: tuple[int, ...]
    receivers: tuple[int, ...] | None = None


@dataclass(frozen=True)
class SignalCores:
    """Arrives at a rendezvous once all earlier work of `pipe` is complete. It stalls nothing."""

    pipe: str
    rendezvous: Sequence[Rendezvous | Fault]
    """For each of `Target.cores`, where it arrives, or why it cannot run this line."""
    mode: int
    """Travels with the credit, for a wait to compare."""
    most_credits: int
    """How far a counter can count; a signal that may take it further is `double-set`."""


@dataclass(frozen=True)
class WaitCores:
    """Stalls `pipe` until its core has a credit, and takes it. The scalar pipe stalls issue."""

    pipe: str
    channels: Sequence[Channel | Fault]
    """For each of `Target.cores`, what it waits on, or why it cannot run this line."""
    mode: int | None = None
    """The mode that the credit must have been signalled in; any if `None`."""


@dataclass(frozen=True)
class CoreBarrier:
    """Drains every pipe, arrives at a rendezvous, and stalls issue until that is complete."""

    rendezvous: Sequence[Rendezvous]
    """For each of `Target.cores`, where it arrives."""
    borrowed: Sequence[Sequence[Channel]]
    """For each core, the channels that the routine itself waits on; a credit left there is `double-set`."""


@dataclass(frozen=True)
class ScalarLoad:
    """Loads one element into a register. Everything issued later follows it."""

    register: Register
    element: Element
    cached: bool = True
    """Whether it reaches global memory through the core's data cache."""


@dataclass(frozen=True)
class ScalarStore:
    """Stores one element from the scalar unit. Another pipe needs a flag to see it."""

    element: Element
    value: Number
    cached: bool = True
    """Whether a store to global memory stays in the data cache until a `CacheFlush`."""
    is_signal: bool = False
    """Whether this cached store is a signal for `AwaitSignals`. Two signals never race."""


@dataclass(frozen=True)
class ScalarUpdate:
    """Loads one element of global memory past the cache, and replaces it in the same indivisible step."""

    register: Register | None
    element: Element
    change: Callable[[Array], Array]
    """From the old value to the new."""
    is_signal: bool = False


@dataclass(frozen=True)
class AwaitSignals:
    """Drops the cache line of each element and loads it, until all pass the test. It stalls issue.

    What precedes the stores that it sees then precedes all that is issued later.
    """

    signals: Region
    holds: Callable[[int], bool]
    condition: str
    """Completes "waits for `x[0]` to be"."""
    register: Register | None = None
    """With one it tries only once, and sets that to 1 or 0."""


@dataclass(frozen=True)
class CacheFlush:
    """Writes back the cache line that holds `element` if it is dirty, and drops it; every line if `None`."""

    element: Element | None = None


@dataclass(frozen=True)
class CacheDrain:
    """Waits until earlier write-backs and uncached stores have reached global memory."""


class QueueRoute(NamedTuple):
    """How a chip runs one end of a queue."""

    pipe: str
    wait_stalls_issue: bool
    is_direct: bool
    """Whether the producer writes straight into the consumer's memory. If so a popped tile is the slot
    until it is freed, and a queue with no split joins the cube core to the first vector core alone.
    If not, a pop copies the tile and frees the slot."""
    is_ideal: bool
    """Whether it is free of a chip's hazards: it frees each slot at once, and a popped tile stays good."""


@dataclass(frozen=True)
class QueuePush:
    """On the queue's producer: waits for a free slot, and fills it from `tile`."""

    queue: Queue
    route: QueueRoute
    tile: Tile
    layout: Layout | None = None
    """How it lays out the slot, or `None` if that suits any pop."""
    convert: Callable[..., object] | None = None
    """Given the tile's values and an array of the queue's type, it fills the array. `None` copies bits."""
    table: Region | None = None
    """One row with a value for each column, which `convert` is then given first."""


@dataclass(frozen=True)
class QueuePop:
    """On the queue's consumer: waits for the oldest filled slot, and puts this core's part in `tile`."""

    queue: Queue
    route: QueueRoute
    tile: Tile
    layout: Layout | None = None
    """How it takes the slot to be laid out, or `None` if it can read any push."""
    layout_help: str = ""
    """How to mend a push whose layout differs."""


@dataclass(frozen=True)
class QueueFree:
    """On the consumer of a direct route: gives back the oldest popped slot, after the pipe's earlier work."""

    queue: Queue
    route: QueueRoute
    unpopped_help: str = ""
    """How to mend a free that has no slot to give back."""


@dataclass(frozen=True)
class QueueStep:
    """One step on a queue whose slots the program fills and reads itself, in global memory.

    `allocate` waits for a free slot and `pop` for a filled one. `push` and `free` hand one to the other end,
    after the pipe's earlier work.
    """

    queue: Queue
    route: QueueRoute
    step: Literal["allocate", "push", "pop", "free"]


@dataclass(frozen=True)
class AllocateBuffer:
    """Moves a tile to the next free buffer of a queue within the core, whose producer waits for its free."""

    queue: int
    tile: DeclaredTile


@dataclass(frozen=True)
class EnqueueBuffer:
    """Hands the buffer in which `tile` lies from the queue's producer to its consumer."""

    queue: int
    tile: Tile
    route: tuple[str, str] | None = None
    """Two pipes that stand in for those."""


@dataclass(frozen=True)
class DequeueBuffer:
    """Moves a tile to the oldest enqueued buffer, or to that of `chosen`, which the consumer waits for."""

    queue: int
    tile: DeclaredTile
    chosen: Tile | None = None
    route: tuple[str, str] | None = None


@dataclass(frozen=True)
class FreeBuffer:
    """Hands the buffer in which `tile` lies from the queue's consumer back to its producer."""

    queue: int
    tile: Tile


@dataclass(frozen=True)
class CountBuffers:
    """Sets a register to the number of a queue's buffers that are `free`, `held` or `enqueued`."""

    register: Register
    queue: int
    phase: str


@dataclass(frozen=True)
class DrainQueue:
    """Has a queue's producer wait for the flags of all its frees."""

    queue: int


@dataclass(frozen=True)
class ResetQueues:
    """Drains every queue of a pool. Pool 0 also takes back the event ids that the program has kept."""

    pool: int


@dataclass(frozen=True)
class TakeEvent:
    """Sets a register to the lowest event id that neither a queue nor the program has."""

    register: Register
    source: str
    destination: str
    keeps: bool


@dataclass(frozen=True)
class ReturnEvent:
    """Gives back an event id that the program has kept."""

    source: str
    destination: str
    event: int


@dataclass(frozen=True)
class PrintOperand:
    """Drains every pipe, and then prints the instruction's operand at that position."""

    position: int = 0


@dataclass(frozen=True)
class OnPipe:
    """A step of a `Series`: work, and the pipe that does it."""

    pipe: str
    work: Work


@dataclass(frozen=True)
class StartTransfer:
    """Hands a copy in global memory to an engine. It follows what S has done, and no barrier awaits it."""

    work: Work | None
    event: Register
    """Gets the copy's number within its session, from 1 up; 0 if there is no work."""
    session: int
    is_ordered: bool
    """Whether it follows the session's earlier copies."""


@dataclass(frozen=True)
class AwaitTransfer:
    """Stalls issue until a copy, and the earlier ones of its session, are complete."""

    session: int
    event: int
    register: Register | None = None
    """With one it only looks, and sets that to 1 or 0."""


Step = (
    OnPipe
    | Rebind
    | StartTransfer
    | AwaitTransfer
    | SetFlag
    | WaitFlag
    | Barrier
    | ScalarStore
    | ScalarUpdate
    | CacheFlush
    | CacheDrain
    | AwaitSignals
)


@dataclass(frozen=True)
class Series:
    """The plans of a routine that uses several pipes, issued one after another. Its own pipe must be S.

    As in a `Work`, offsets in global memory count from where their operand starts.
    """

    steps: Sequence[Step]
    extents: Sequence[Region]
    """All that it touches of each operand in global memory, whose bounds are checked first."""


LocalPlan = Nothing | SetFlag | WaitFlag | Barrier
"""These touch only their own core's flags and clocks, so a replay can sum them up."""
CrossCorePlan = SignalCores | WaitCores | CoreBarrier
ScalarPlan = ScalarLoad | ScalarStore | CacheFlush | CacheDrain
QueuePlan = QueuePush | QueuePop | QueueFree | QueueStep
LocalQueuePlan = (
    AllocateBuffer
    | EnqueueBuffer
    | DequeueBuffer
    | FreeBuffer
    | CountBuffers
    | DrainQueue
    | ResetQueues
    | TakeEvent
    | ReturnEvent
)
Plan = (
    Work
    | Rebind
    | SetControl
    | RegisterWork
    | LocalPlan
    | AcquireLock
    | ReleaseLock
    | CrossCorePlan
    | ScalarPlan
    | ScalarUpdate
    | QueuePlan
    | LocalQueuePlan
    | PrintOperand
    | Series
)
