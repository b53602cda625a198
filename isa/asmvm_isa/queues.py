"""Queues of tiles between the cube core and the vector cores."""

from typing import Annotated

from asmvm.diagnostics import wording
from asmvm.machine.queues import QueueEnd, Route
from asmvm.model.binding import misalignment
from asmvm.model.symbols import Queue
from asmvm.model.work import Control
from asmvm.plugin import Fault, InstructionSet, Takes, Target, Tile
from asmvm_isa.dtypes import BF16, F16, F32
from asmvm_isa.numeric import casts
from asmvm_isa.tile.packing import as_stored
from asmvm_isa.traits import CrossCoreFlags

instructions = InstructionSet("Queues between cores")

AnyTile = Annotated[Tile, Takes(typed=False)]

_SPACES = {"c2v": ("l0c", "ub"), "v2c": ("ub", "l1")}
"""Where a pushed tile lies, and where a popped one does."""
_PUSHING_PIPES = {"c2v": "FIX", "v2c": "MTE3"}
_DIRECT_POPPING_PIPES = {"c2v": "V", "v2c": "MTE1"}


def _route(target: Target, queue: Queue, kind: str) -> Route:
    """A chip with no path between the two cores' memories keeps the slots in global memory."""
    is_direct = _SPACES[queue.direction] in target.arch.paths
    popping = _DIRECT_POPPING_PIPES[queue.direction] if is_direct else "MTE2"
    pipe = _PUSHING_PIPES[queue.direction] if kind == queue.producer else popping
    return Route(pipe, target.arch.trait(CrossCoreFlags).wait_stalls_issue, is_direct)


def _fitted(target: Target, queue: Queue, tile: Tile, kind: str) -> Tile:
    """The part of `tile` that a core of that kind pushes or pops."""

    def mismatch(message: str, hint: str) -> Fault:
        return Fault("operand", message, help=hint, at=tile.name, certain=True)

    space, share = _SPACES[queue.direction][kind == queue.consumer], queue.share(kind)
    if tile.space != space:
        raise mismatch(
            f"`{queue.name}` is {queue.direction}, so {target.mnemonic} takes a tile in {space.upper()}, "
            f"but `{tile.name}` is in {tile.space.upper()}",
            "a c2v queue goes from L0C to UB, and a v2c queue from UB to L1",
        )
    is_rounded = space == "l0c" and tile.dtype is F32 and queue.dtype in (F16, BF16)
    if tile.dtype is not queue.dtype and not is_rounded:
        raise mismatch(
            f"`{tile.name}` is {tile.dtype} but `{queue.name}` carries {queue.dtype}",
            "declare them alike; only a push from L0C converts, from f32 to f16 or bf16",
        )
    tile = tile.shaped(*share) if tile.is_address else tile
    is_small = not tile.is_window and (tile.capacity[0] < share[0] or tile.capacity[1] < share[1])
    if is_small or tile.rows > share[0] or tile.columns > share[1]:
        raise Fault(
            "operand",
            f"`{tile.name}` is {wording.shape(tile.capacity if is_small else tile.shape)}, "
            f"but a {kind} core's part of a slot of `{queue.name}` is {wording.shape(share)}",
            help="`.queue` gives the whole slot, and with a split each vector core has half of it; "
            "to fill less, use a window or a smaller valid region",
            at=tile.name,
        )
    if tile.size and (fault := misalignment(tile.owner, tile.offset, f"this part of `{tile.name}`")):
        raise fault
    return tile


@instructions.define("TPUSH")
def tpush(target: Target, queue: Queue, src: AnyTile) -> Control:
    """Wait for a free slot of `queue`, and fill it from the valid region of `src`.

    The cube core pushes from L0C on FIX, which may round f32 to f16 or bf16. A vector core pushes
    from UB on MTE3.
    """
    kind = queue.producer
    tile, route = _fitted(target, queue, src, kind), _route(target, queue, kind)
    is_plain = src.dtype is queue.dtype
    convert = None if is_plain else casts.converter(src.dtype, queue.dtype, saturate=target.saturate)
    return lambda controls: QueueEnd(controls, queue, route, kind).push(as_stored(tile), convert)


@instructions.define("TPOP")
def tpop(target: Target, dst: AnyTile, queue: Queue) -> Control:
    """Wait for the oldest tile of `queue`, and put it in the valid region of `dst`, in UB or L1.

    On 2201 it runs on MTE2. On 3510 it runs on V into UB, and on MTE1 into L1.
    """
    kind = queue.consumer
    tile, route = _fitted(target, queue, dst, kind), _route(target, queue, kind)
    return lambda controls: QueueEnd(controls, queue, route, kind).pop(tile)


@instructions.define("TFREE")
def tfree(target: Target, queue: Queue) -> Control:
    """Give back the oldest slot that this core has popped, after the earlier work of TPOP's pipe."""
    route = _route(target, queue, queue.consumer)
    return lambda controls: QueueEnd(controls, queue, route, queue.consumer).free()
