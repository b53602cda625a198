"""What a core keeps for its copies: the atomic mode, the value to pad with, and the loops around a copy."""

from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

from asmvm.plugin import (
    BLOCK_BYTES,
    ControlRegister,
    Fault,
    InstructionSet,
    Reference,
    Region,
    SetControl,
    Target,
    Work,
)
from asmvm_isa import dtypes
from asmvm_isa.atomic_stores import Atomic, KeptAtomic
from asmvm_isa.vector.addressing import require_within
from asmvm_isa.vector.copy_rules import written_once

instructions = InstructionSet("The kept modes of copies")

AtomicType = Literal["f16", "bf16", "f32", "i8", "i16", "i32"]
_MOST_TRIPS = _MOST_STRIDE_IN_UB = 2**21 - 1
_MOST_STRIDE_IN_MEMORY = 2**40 - 1
_TYPES = {dtype.name: dtype for dtype in dtypes.ALL}


class Loop(NamedTuple):
    trips: int
    src_stride: int
    dst_stride: int


class Loops(NamedTuple):
    """Around each copy from global memory to UB, and around each the other way; outermost first."""

    load: tuple[Loop, ...] = ()
    store: tuple[Loop, ...] = ()


def _left_looping(loops: Loops) -> Fault | None:
    if loops == Loops():
        return None
    direction = "load" if loops.load else "store"
    return Fault(
        "leftover-mode",
        f"each {direction} still runs in loops when the kernel ends",
        help=f"add `SET_COPY_LOOPS {direction}`; on the chip the next kernel's copies would repeat too",
    )


KeptLoops = Annotated[Loops, ControlRegister("the loops of copies", Loops(), _left_looping)]
KeptPad = Annotated[int | None, ControlRegister("the pad value", None)]


@instructions.define("SET_ATOMIC")
def set_atomic(target: Target, operation: Atomic, *, kept: KeptAtomic) -> SetControl:
    """Make every later copy to global memory atomic, as if it had `atomic=operation`.

    A core starts with `none`, and must end with it.
    """
    return SetControl(kept._replace(operation=operation))


@instructions.define("SET_ATOMIC_TYPE")
def set_atomic_type(target: Target, dtype: AtomicType, *, kept: KeptAtomic) -> SetControl:
    """Choose the type in which the kept atomic mode combines bits. Until then it is that of each store."""
    return SetControl(kept._replace(dtype=_TYPES[dtype]))


@instructions.define("SET_PAD")
def set_pad(target: Target, bits: int, *, kept: KeptPad) -> SetControl:
    """Set the bits with which a COPY_PAD that has no `pad` fills an element. They start undefined."""
    return SetControl(bits % 2**64)


@instructions.define("SET_COPY_LOOPS")
def set_copy_loops(
    target: Target,
    direction: Literal["load", "store"],
    *,
    trips: tuple[int, ...] = (),
    src_strides: tuple[int, ...] = (),
    dst_strides: tuple[int, ...] = (),
    kept: KeptLoops,
) -> SetControl:
    """Put up to two loops, the outer one first, around each later COPY and COPY_PAD between GM and UB.

    A `load` is one into UB. The strides are the bytes from one trip to the next, in UB whole blocks.
    Without options it takes the loops away, as a core must before it ends.
    """
    if not len(trips) == len(src_strides) == len(dst_strides) <= 2:
        message = "`trips`, `src_strides` and `dst_strides` each need a number for one loop, or for two"
        raise Fault(
            "operand", message, help="write `trips=[2, 4], src_strides=[512, 64], dst_strides=[256, 64]`"
        )
    in_ub = "dst_strides" if direction == "load" else "src_strides"
    for option, strides in (("src_strides", src_strides), ("dst_strides", dst_strides)):
        for count, stride in zip(trips, strides, strict=True):
            require_within("trips", count, _MOST_TRIPS)
            require_within(option, stride, _MOST_STRIDE_IN_UB if option == in_ub else _MOST_STRIDE_IN_MEMORY)
            if option == in_ub and count > 1 and stride % BLOCK_BYTES:
                message = f"a stride of {stride:,} bytes in UB is not a whole number of blocks"
                raise Fault("misaligned", message, help=f"make it a multiple of {BLOCK_BYTES}", at=option)
    loops = tuple(loop for loop in map(Loop, trips, src_strides, dst_strides) if loop.trips != 1)
    return SetControl(kept._replace(**{direction: loops}))


def looped(target: Target, copy: Work, dst: Reference, src: Reference, kept: Loops) -> Work:
    """The copy, with an axis in front of each of its regions for each kept loop on its path."""
    loops = {("gm", "ub"): kept.load, ("ub", "gm"): kept.store}.get((src.space, dst.space))
    if not loops or copy.is_empty:
        return copy

    def repeated(end: Reference, region: Region) -> Region:
        outer = [(loop.trips, loop.src_stride if end is src else loop.dst_stride) for loop in loops]
        whole = end.strided([*outer, *region.dims], skip=region.offset - end.offset)
        whole.alignment = region.alignment
        return whole

    outputs, scratch = ([repeated(dst, each) for each in part] for part in (copy.outputs, copy.scratch))
    return written_once(
        target, replace(copy, inputs=[repeated(src, copy.inputs[0])], outputs=outputs, scratch=scratch)
    )
