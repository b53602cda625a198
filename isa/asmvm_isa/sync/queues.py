"""Queues of tiles between the cube core and the vector cores."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from asmvm.plugin import (
    DEBUG_ASSERT,
    FRACTAL_ROWS,
    Array,
    DType,
    Fault,
    InstructionSet,
    Layout,
    MultipleOf,
    OneOf,
    Queue,
    Rules,
    Same,
    Takes,
    Target,
    Tile,
    Within,
    lay_out,
    measures,
    misalignment,
    plans,
    when,
    wording,
)
from asmvm_isa.conditions import given, left_out, lies_in, of_type, set_to
from asmvm_isa.dtypes import BF16, F16, F32
from asmvm_isa.libraries import memory_routines, register_routines
from asmvm_isa.numeric import casts
from asmvm_isa.operands import AnyTile, assign, round_up
from asmvm_isa.tile.cube.fixpipe import Activation, rectified
from asmvm_isa.tile.cube.fixpipe_settings import Kept, kept_word
from asmvm_isa.tile.cube.packing import as_stored
from asmvm_isa.tile.cube.quantization import quantizing_kernel, words_of
from asmvm_isa.traits import CrossCoreFlags, TileRoutines

instructions = InstructionSet("Queues between cores")


_SPACES = {"c2v": ("l0c", "ub"), "v2c": ("ub", "l1")}
"""Where a pushed tile lies, and where a popped one does."""
_PUSHING_PIPES = {"c2v": "FIX", "v2c": "MTE3"}
_DIRECT_POPPING_PIPES = {"c2v": "V", "v2c": "MTE1"}


def _route(target: Target, queue: Queue, kind: str, *, in_memory: bool = False) -> plans.QueueRoute:
    """A chip with no path between the two cores' memories keeps the slots in global memory."""
    is_direct = not in_memory and _SPACES[queue.direction] in target.arch.paths
    popping = _DIRECT_POPPING_PIPES[queue.direction] if is_direct else "MTE2"
    pipe = _PUSHING_PIPES[queue.direction] if kind == queue.producer else popping
    is_ideal = target.arch.trait(TileRoutines).style == "ideal"
    return plans.QueueRoute(pipe, target.arch.trait(CrossCoreFlags).wait_stalls_issue, is_direct, is_ideal)


def _slot_layout(queue: Queue, route: plans.QueueRoute, tile: Tile, kind: str) -> Layout | None:
    """How the routine of a core of that kind takes a slot to be laid out."""
    if route.is_ideal:
        return None
    if not route.is_direct:
        pitch = tile.columns * (2 if kind == "vector" and queue.split == "cols" else 1)
        return lay_out("row", queue.shape[0], max(pitch, 1), queue.dtype.size, None)
    if kind == queue.consumer:
        # Unsplit, the push from L0C can be told to write any layout that the pop may have.
        is_adapted = queue.direction == "c2v" and tile.layout != "row"
        return None if tile.is_window or is_adapted else tile.owner.layout
    rows, columns = queue.share(kind) if tile.is_window else tile.owner.capacity
    down, across = 1 + (queue.split == "rows"), 1 + (queue.split == "cols")
    if kind == "cube":
        return lay_out("row", max(rows // down, 2), columns // across, queue.dtype.size, None)
    return lay_out(tile.layout, rows * down, columns * across, queue.dtype.size, None)


def _check_accumulator_pitch(tile: Tile) -> None:
    """A direct push reads L0C at the pitch of its valid rows, unless the declaration fixes those."""
    if tile.is_window or tile.owner.compact or not tile.size or tile.columns <= FRACTAL_ROWS:
        return
    packed, declared = (round_up(rows, FRACTAL_ROWS) for rows in (tile.rows, tile.owner.capacity[0]))
    if packed != declared and tile.owner.fixed_valid_shape is None:
        raise Fault(
            "operand",
            f"the valid rows of `{tile.name}` are set at run time, so the push reads it at a pitch of "
            f"{packed} rows, but its declared pitch is {declared}",
            help=f"push all {declared} rows, or declare `{tile.name}` with `compact=normal` "
            f"and compute only {tile.rows}",
            at=tile.name,
        )


def _matching_hint(queue: Queue, route: plans.QueueRoute) -> str:
    if not route.is_direct:
        return (
            "rows are packed at their valid length; give both ends the same valid columns, halved for a "
            "vector core under `split=cols`, and shrink the valid region after the pop"
        )
    return (
        "the popped tile is the slot itself; declare both tiles with the shape of their part of the slot"
        + ", and in one layout: `TMOV` converts to a `layout=nz` tile in UB" * (queue.direction == "v2c")
    )


def _fitted(target: Target, queue: Queue, tile: Tile, kind: str, *, quantizes: bool = False) -> Tile:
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
    if tile.dtype is not queue.dtype and not (is_rounded or quantizes):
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


_WHOLE_BLOCKS = "the push moves whole blocks of 32 bytes"
_ROW_MAJOR_SLOT = "the pop loads the tile from row-major global memory"
_direction = measures.Property("direction", lambda queue: queue.direction)("queue")
_split = measures.Property("split", lambda queue: queue.split, "declare `{name}` with `split=` {wanted}")(
    "queue"
)
_carried = measures.Property("type", lambda queue: queue.dtype.name, "declare `{name}` as {wanted}")("queue")
_TO_VECTOR, _TO_CUBE = OneOf(_direction, "c2v"), OneOf(_direction, "v2c")
_BY_ROWS, _BY_COLUMNS, _SPLIT = OneOf(_split, "rows"), OneOf(_split, "cols"), OneOf(_split, "rows cols")

_FROM_F32, _FROM_I32 = of_type("src", "f32"), of_type("src", "i32")
_QUANTIZING = [
    lies_in("src", "l0c"),
    of_type("src", "f32 i32"),
    OneOf(_split, "none", why="a push that feeds both vector cores cannot quantise"),
    *when(_FROM_F32, OneOf(_carried, "i8 u8 f16 bf16 f8e4m3 hif8", code="unsupported-dtype")),
    *when(_FROM_I32, OneOf(_carried, "i8 u8 f16 bf16", code="unsupported-dtype")),
]
_QUANTIZING_IN_MEMORY = [
    *when(_FROM_F32, OneOf(_carried, "i8 u8", code="unsupported-dtype")),
    OneOf(_carried, "i8 u8 f16", code="unsupported-dtype"),
]

_PUSH_RULES: Rules = [
    *when(set_to("activation", "relu"), lies_in("src", "l0c")),
    *when(set_to("quant", "scalar"), left_out("fp"), *_QUANTIZING),
    *when(given("fp"), *_QUANTIZING),
    memory_routines.when(set_to("quant", "scalar"), *_QUANTIZING_IN_MEMORY),
    memory_routines.when(given("fp"), *_QUANTIZING_IN_MEMORY),
    memory_routines(
        *when(
            (_TO_CUBE, Within(measures.rows("src"), least=2), Within(measures.columns("src"), least=2)),
            OneOf(measures.layout("src"), "row", why="the push stores the tile to row-major global memory"),
        )
    ),
    register_routines(
        *when(
            (_TO_VECTOR, _SPLIT),
            Same(
                measures.dtype("src"),
                _carried,
                why="a push that feeds both vector cores cannot convert",
                help="declare `{queue}` with the type of `{src}` and add a `TCVT`, or use `split=none`",
            ),
        ),
        *when((_TO_VECTOR, _BY_ROWS), MultipleOf(measures.valid_rows("src"), 2, code=DEBUG_ASSERT)),
        *when(
            (_TO_VECTOR, _BY_COLUMNS),
            MultipleOf(measures.columns("src"), 32),
            MultipleOf(measures.valid_columns("src"), 32, code=DEBUG_ASSERT),
        ),
        *when(
            _TO_CUBE,
            OneOf(measures.dtype("src"), "f16 bf16 f32 f8e4m3 f8e5m2 i8 i32", code="unsupported-dtype"),
            OneOf(measures.layout("src"), "row nz"),
            *when(_BY_COLUMNS, MultipleOf(measures.valid_row_bytes("src"), 32, why=_WHOLE_BLOCKS)),
            *when(
                (OneOf(measures.layout("src"), "row"), Within(measures.valid_rows("src"), least=2)),
                MultipleOf(measures.valid_row_bytes("src"), 32, why=_WHOLE_BLOCKS),
            ),
        ),
    ),
]
_POP_RULES = [
    memory_routines(
        *when(_TO_VECTOR, OneOf(measures.layout("dst"), "row", why=_ROW_MAJOR_SLOT)),
        *when(_TO_CUBE, OneOf(measures.layout("dst"), "row nz", why=_ROW_MAJOR_SLOT)),
    ),
    register_routines(
        *when((_TO_VECTOR, _SPLIT), OneOf(measures.layout("dst"), "row", why="a split push writes rows")),
        *when(_TO_VECTOR, OneOf(measures.layout("dst"), "row col nz")),
    ),
]


@instructions.define("TPUSH", rules=_PUSH_RULES)
def tpush(
    target: Target,
    queue: Queue,
    src: AnyTile,
    fp: Annotated[Tile, Takes("fb", typed=False)] | None = None,
    *,
    activation: Activation = "none",
    quant: Literal["none", "scalar"] = "none",
    kept: Kept,
) -> plans.QueuePush:
    """Wait for a free slot of `queue`, and fill it from the valid region of `src`.

    The cube core pushes from L0C on FIX, which may round f32 to f16 or bf16. A vector core pushes
    from UB on MTE3.

    Into a queue with no split, sums may be quantised after their `activation`: by the word of
    `SET_QUANT_SCALAR` with `quant=scalar`, or by one for each column in `fp`.
    """
    kind = queue.producer
    quantizes = fp is not None or quant != "none"
    tile, route = _fitted(target, queue, src, kind, quantizes=quantizes), _route(target, queue, kind)
    convert: Callable[..., object] | None
    if quantizes:
        convert = quantizing_kernel(target, src.dtype, queue.dtype, activation)
        convert = convert if fp else partial(convert, kept_word(kept.word))
    else:
        convert = _rounding(target, src.dtype, queue.dtype, activation)
    layout = _slot_layout(queue, route, tile, kind)
    if kind == "cube" and route.is_direct and not route.is_ideal:
        _check_accumulator_pitch(tile)
    return plans.QueuePush(queue, route, as_stored(tile), layout, convert, fp and words_of(fp, tile.columns))


def _rounding(
    target: Target, source: DType, result: DType, activation: Activation
) -> Callable[[Array, Array], object] | None:
    if source is result and activation == "none":
        return None
    convert = assign if source is result else casts.converter(source, result, saturate=target.saturate)
    return lambda values, out: convert(rectified(values, activation), out)


@instructions.define("TPOP", rules=_POP_RULES)
def tpop(target: Target, dst: AnyTile, queue: Queue) -> plans.QueuePop:
    """Wait for the oldest tile of `queue`, and put it in the valid region of `dst`, in UB or L1.

    On 2201 it is a load on MTE2, which frees the slot. On 3510 `dst` is the slot itself until `TFREE`,
    and the wait runs on V for UB and on MTE1 for L1.
    """
    kind = queue.consumer
    tile, route = _fitted(target, queue, dst, kind), _route(target, queue, kind)
    return plans.QueuePop(
        queue, route, tile, _slot_layout(queue, route, tile, kind), _matching_hint(queue, route)
    )


@instructions.define("TFREE")
def tfree(
    target: Target, queue: Queue, *, slot: Literal["tile", "global"] = "tile"
) -> plans.QueueFree | plans.QueueStep:
    """Give back the oldest slot that this core has popped, after the earlier work of TPOP's pipe.

    On 2201 it does nothing, since the pop has freed the slot. After a `TPOP` with no tile, write
    `slot=global`: that frees the slot on every chip, after the earlier work of MTE2.
    """
    if slot == "global":
        return plans.QueueStep(queue, _route(target, queue, queue.consumer, in_memory=True), "free")
    return plans.QueueFree(
        queue, _route(target, queue, queue.consumer), "each `TFREE` follows a `TPOP` of its own"
    )


@instructions.define("TALLOC")
def talloc(target: Target, queue: Queue) -> plans.QueueStep:
    """Wait for a free slot of `queue`, which the program then fills itself, in a ring in global memory.

    The slots are taken in turn, from 0. The wait holds up FIX on the cube core and MTE3 on a vector core; on
    2201 it stalls issue.
    """
    return plans.QueueStep(queue, _route(target, queue, queue.producer, in_memory=True), "allocate")


@instructions.define("TPUSH")
def tpush_slot(target: Target, queue: Queue) -> plans.QueueStep:
    """With no tile, hand on the slot of a `TALLOC`, once the earlier stores of FIX or MTE3 are complete."""
    return plans.QueueStep(queue, _route(target, queue, queue.producer, in_memory=True), "push")


@instructions.define("TPOP")
def tpop_slot(target: Target, queue: Queue) -> plans.QueueStep:
    """With no tile, have MTE2 wait for the oldest such slot, which the program then loads itself."""
    return plans.QueueStep(queue, _route(target, queue, queue.consumer, in_memory=True), "pop")
