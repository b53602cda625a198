"""Queues within a core, which hand buffers from pipe to pipe, and the pool of event ids that they draw on."""

from typing import Annotated, Literal

from asmvm.plugin import (
    SCALAR_PIPE,
    DeclaredTile,
    Fault,
    InstructionSet,
    PipeName,
    Register,
    Sets,
    Takes,
    Target,
    Tile,
    TileName,
    plans,
)
from asmvm_isa.sync.flags import check_flag

instructions = InstructionSet("Queues within a core")

Receiver = Annotated[TileName, Sets(address=True, buffer=True)]
Held = Annotated[Tile, Takes(typed=False, aligned=False)]


def _single(name: TileName) -> DeclaredTile:
    tile = name.tile
    if tile.slots > 1:
        message = f"`{tile.name}` has slots of its own, but a queue gives it one buffer at a time"
        raise Fault("operand", message, help="put `slots=` on the queue", at=tile.name, certain=True)
    return tile


def _route(target: Target, source: str | None, destination: str | None) -> tuple[str, str] | None:
    if source is None and destination is None:
        return None
    if source is None or destination is None or SCALAR_PIPE in (source, destination):
        message = "a buffer goes between two pipes other than S"
        raise Fault("operand", message, help="give both `from` and `to`, or neither", certain=True)
    if source != destination:
        check_flag(target, source, destination, 0)
    return source, destination


@instructions.define("ALLOC")
def allocate(target: Target, tile: Receiver, queue: int) -> plans.AllocateBuffer:
    """Give `tile` the queue's next free buffer. The queue's `from` pipe waits for that buffer's last FREE."""
    return plans.AllocateBuffer(queue, _single(tile))


@instructions.define("ENQUE")
def enqueue(
    target: Target, queue: int, tile: Held, *, from_: PipeName | None = None, to: PipeName | None = None
) -> plans.EnqueueBuffer:
    """Put the buffer of `tile` at the end of the queue, after all earlier work of the queue's `from` pipe.

    The options name other pipes for this one handover, and its DEQUE must name the same.
    """
    return plans.EnqueueBuffer(queue, tile, _route(target, from_, to))


@instructions.define("DEQUE")
def dequeue(
    target: Target,
    tile: Receiver,
    queue: int,
    chosen: Held | None = None,
    *,
    from_: PipeName | None = None,
    to: PipeName | None = None,
) -> plans.DequeueBuffer:
    """Give `tile` the oldest enqueued buffer, or that of `chosen`. The `to` pipe waits for its ENQUE."""
    return plans.DequeueBuffer(queue, _single(tile), chosen, _route(target, from_, to))


@instructions.define("FREE")
def free(target: Target, queue: int, tile: Held) -> plans.FreeBuffer:
    """Give the buffer of `tile` back, after all earlier work of the queue's `to` pipe."""
    return plans.FreeBuffer(queue, tile)


@instructions.define("COUNT_BUFFERS")
def count_buffers(
    target: Target, r: Register, queue: int, phase: Literal["free", "held", "enqueued"]
) -> plans.CountBuffers:
    """Count the queue's buffers that are in that phase, by the order of issue. It waits for nothing."""
    return plans.CountBuffers(r, queue, phase)


@instructions.define("DRAIN_QUEUE")
def drain_queue(target: Target, queue: int) -> plans.DrainQueue:
    """Have the queue's `from` pipe wait for the flag of each FREE, which gives back those event ids."""
    return plans.DrainQueue(queue)


@instructions.define("RESET_QUEUES")
def reset_queues(target: Target, pool: int = 0) -> plans.ResetQueues:
    """Drain each queue that was declared with this `pool`. Pool 0 also gives back every ALLOC_EVENT's id."""
    return plans.ResetQueues(pool)


@instructions.define("ALLOC_EVENT")
def allocate_event(target: Target, r: Register, from_: PipeName, to: PipeName) -> plans.TakeEvent:
    """Take the lowest event id between two pipes that is free, so that no queue uses it."""
    return plans.TakeEvent(r, from_, to, keeps=True)


@instructions.define("FETCH_EVENT")
def fetch_event(target: Target, r: Register, from_: PipeName, to: PipeName) -> plans.TakeEvent:
    """Find the lowest event id between two pipes that is free, and leave it free.

    It suits a set and a wait with no instruction of a queue between them.
    """
    return plans.TakeEvent(r, from_, to, keeps=False)


@instructions.define("RELEASE_EVENT")
def release_event(target: Target, from_: PipeName, to: PipeName, id: int) -> plans.ReturnEvent:
    """Give back an id that ALLOC_EVENT took."""
    if from_ != to:
        check_flag(target, from_, to, id)
    return plans.ReturnEvent(from_, to, id)
