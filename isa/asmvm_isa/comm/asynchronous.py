"""Copies that a core hands to its device's copy engine, and for which it waits later."""

from collections.abc import Iterator
from typing import Annotated

from asmvm.plugin import (
    BLOCK_BYTES,
    SCALAR_PIPE,
    Fault,
    InstructionSet,
    Reference,
    Region,
    Register,
    Takes,
    Target,
    Tensor,
    Tile,
    Work,
    move,
    plans,
    wording,
)
from asmvm_isa.comm.pieces import MOST_PIECES, handover
from asmvm_isa.dtypes import U8
from asmvm_isa.operands import AnyVec, scratch_bytes
from asmvm_isa.sync.flags import check_flag
from asmvm_isa.traits import CopyUnit

instructions = InstructionSet("Asynchronous copies")

Destination = Annotated[Tensor, Takes(written=True, aligned=False)]
Source = Annotated[Tensor, Takes(aligned=False)]

_BARRIER = plans.Barrier(plans.ALL_PIPES)
_CHANNELS = 48
_CONTROL_BYTES = 8


@instructions.define("ASYNC_SESSION", pipe=SCALAR_PIPE)
def open_session(target: Target, scratch: AnyVec, *, id: int = 0) -> plans.Series:
    """Prepare for asynchronous copies. S writes to `scratch` at once, and then waits for all pipes.

    Like each copy, it flushes the whole data cache, and uses the event `id` from MTE3 to MTE2.
    """
    return plans.Series([_through(SCALAR_PIPE, scratch), *_control(target, scratch, id)], [])


@instructions.family({"TPUT_ASYNC": "dst", "TGET_ASYNC": "src"}, pipe=SCALAR_PIPE)
def start(
    remote: str,
    target: Target,
    event: Register,
    dst: Destination,
    src: Source,
    scratch: AnyVec,
    *,
    session: int = 0,
    id: int = 0,
    queues: int = 1,
) -> plans.Series:
    """Wait for all pipes, start a copy of one line of elements, and set `event` to its number.

    As a rule `{0}` lies on another device. Nothing is ordered after the copy, not even by a barrier,
    until WAIT_ASYNC. The copies of a `session` keep their order if it has one queue.

    On a chip whose engine cannot write to a peer, TPUT_ASYNC goes through `scratch` as TPUT would, and its
    event is 0. A wait for that does nothing, so a signal needs `pipe_barrier ALL` before it.
    """
    _check_session(session, queues)
    source, destination = _lines(dst, src)
    steps: list[plans.Step] = []
    copy = None
    if remote == "dst" and not target.arch.trait(CopyUnit).engine_writes_to_peers:
        check_flag(target, "MTE3", "MTE2", id)
        steps += _staged(dst, src, scratch, id)
    elif source.size:
        steps += _control(target, scratch, id)
        copy = move(destination, source)
    steps.append(plans.StartTransfer(copy, event, session, is_ordered=queues == 1))
    return plans.Series(steps, [destination, source])


@instructions.define("TPREFETCH_ASYNC", pipe=SCALAR_PIPE)
def prefetch(
    target: Target, event: Register, src: Source, scratch: AnyVec, *, session: int = 0, id: int = 0
) -> plans.Series:
    """As TGET_ASYNC, but the engine only warms the L2 cache with `src`, which changes no value.

    For anything but one line of consecutive elements it does nothing, and `event` is 0.
    """
    _check_session(session, 1)
    if src.is_address or src.shape[0] > 1 or not (src.is_dense and src.size):
        return plans.Series([plans.StartTransfer(None, event, session, is_ordered=True)], [])
    started = plans.StartTransfer(Work(lambda: None, [], []), event, session, is_ordered=True)
    return plans.Series([*_control(target, scratch, id), started], [src])


@instructions.define("WAIT_ASYNC", pipe=SCALAR_PIPE)
def wait(target: Target, event: int, scratch: AnyVec, *, session: int = 0) -> plans.Series:
    """Wait for all pipes, for the copy of that number, and for the earlier ones of its session."""
    return plans.Series([*_polling(event, scratch), plans.AwaitTransfer(session, event)], [])


@instructions.define("TEST_ASYNC", pipe=SCALAR_PIPE)
def test(target: Target, r: Register, event: int, scratch: AnyVec, *, session: int = 0) -> plans.Series:
    """As WAIT_ASYNC if the copy is complete, and then set `r` to 1. The first test of a copy gives 0."""
    return plans.Series([*_polling(event, scratch), plans.AwaitTransfer(session, event, r)], [])


def _check_session(session: int, queues: int) -> None:
    if not (queues > 0 and 0 <= session < _CHANNELS // queues):
        message = f"there is no session {session} with {wording.count(queues, 'queue')}"
        raise Fault("operand", message, help=f"all sessions share {_CHANNELS} queues", at="session")


def _lines(dst: Tensor, src: Tensor) -> tuple[Region, Region]:
    """The source, and as much of the destination."""
    for each in (src,) if dst.is_address else (src, dst):
        if each.is_address or each.shape[0] > 1 or not each.is_dense:
            message = f"an asynchronous copy takes one line of consecutive elements of `{each.name}`"
            raise Fault(
                "operand", message, help="give a window of one row, or use TPUT or TGET", at=each.name
            )
    if not dst.is_address and dst.size < src.size:
        message = (
            f"`{src.name}` gives {wording.count(src.size, 'element')}, but `{dst.name}` takes {dst.size}"
        )
        raise Fault("operand", message, help="make the destination at least as long", at=dst.name)
    return src.shaped(1, src.size), dst.shaped(1, src.size) if dst.is_address else dst.corner(1, src.size)


def _through(pipe: str, scratch: Tile) -> plans.Step:
    return plans.OnPipe(pipe, Work(lambda: None, [], [], scratch=[scratch_bytes(scratch, _CONTROL_BYTES)]))


def _control(target: Target, scratch: Tile, event: int) -> list[plans.Step]:
    """What the routine does to reach the engine's queue."""
    check_flag(target, "MTE3", "MTE2", event)
    flush: list[plans.Step] = [plans.CacheFlush(), plans.CacheDrain()]
    return [_BARRIER, *flush, _through("MTE3", scratch), *handover("MTE3", "MTE2", event), _BARRIER]


def _polling(event: int, scratch: Tile) -> list[plans.Step]:
    return [_through("MTE2", scratch), _BARRIER] if event else []


def _staged(dst: Reference, src: Reference, scratch: Tile, event: int) -> Iterator[plans.Step]:
    size, room = src.size * src.dtype.size, max(scratch.capacity_bytes, BLOCK_BYTES)
    if size > room * MOST_PIECES:
        message = f"a copy goes in {MOST_PIECES:,} pieces at most"
        raise Fault("limit", message, help=f"make `{scratch.name}` larger", at=scratch.name)
    for first in range(0, size, room):
        tile = scratch_bytes(scratch, min(room, size - first))
        source, destination = (each.flat(tile.size, skip=first, dtype=U8) for each in (src, dst))
        yield from (plans.OnPipe("MTE2", move(tile, source)), *handover("MTE2", "MTE3", event))
        yield from (plans.OnPipe("MTE3", move(destination, tile)), *handover("MTE3", "MTE2", event))
