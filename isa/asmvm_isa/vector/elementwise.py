"""Vector instructions whose every result depends on the same lane of the sources."""

import numpy as np

from asmvm.plugin import InstructionSet, Target, Work
from asmvm_isa.dtypes import F16, F32, I32
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Operation, with_constant
from asmvm_isa.operands import AnyVec, Vec, require_accumulable, works_in_memory
from asmvm_isa.vector.addressing import WIDE_FIELD, Extent, with_extent
from asmvm_isa.vector.repeats import accumulating, lane_by_lane
from asmvm_isa.vector.rules import extent_rules, shift_rules

instructions = InstructionSet("Elementwise arithmetic on vectors")

_RULES = extent_rules("dst")

_ACCUMULATING = {
    "VADD": arithmetic.ADD,
    "VSUB": arithmetic.SUB,
    "VMUL": arithmetic.MUL,
    "VMAX": arithmetic.MAX,
    "VMIN": arithmetic.MIN,
}
BINARY = {**_ACCUMULATING, "VDIV": arithmetic.DIV, "VAND": arithmetic.AND, "VOR": arithmetic.OR}


@instructions.family(BINARY, pipe="V", rules=_RULES)
@with_extent
def binary(operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec, *, extent: Extent) -> Work:
    """`dst = {0.formula}`, lane by lane.

    It covers `count` elements, by default all of `dst`; or `repeat` times 256 bytes, in the lanes
    that `mask` leaves on: the first n, or those of the bitmap `[low, high]`. `blk` and `rep` give
    each tile's strides from block to block and from repeat to repeat, in blocks of 32 bytes.

    Blocks run in order, so `dst` may overlap a source wherever it overwrites only what has been read.
    """
    kernel, sweep = operation.kernel(dst.dtype, target.saturate), extent.over(dst, a, b)
    may_accumulate = target.mnemonic in _ACCUMULATING and dst.dtype in (F16, F32, I32)
    in_turn = accumulating(kernel, sweep) if may_accumulate else None
    return in_turn or lane_by_lane(kernel, sweep, operation.flow)


@instructions.family(
    {
        "VADDS": arithmetic.ADD,
        "VMULS": arithmetic.MUL,
        "VMAXS": arithmetic.MAX,
        "VMINS": arithmetic.MIN,
        "VLRELU": arithmetic.LEAKY_RELU,
    },
    pipe="V",
    rules=_RULES,
)
@with_extent
def with_scalar(operation: Operation, target: Target, dst: Vec, a: Vec, b: float, *, extent: Extent) -> Work:
    """`dst = {0.formula}` for a number `b`, which is first converted to the tiles' type."""
    kernel = with_constant(operation.kernel(dst.dtype, target.saturate), 1, dst.dtype.scalar(b))
    return lane_by_lane(kernel, extent.over(dst, a, most_blk=WIDE_FIELD))


@instructions.family({"VSHL": arithmetic.SHL, "VSHR": arithmetic.SHR}, pipe="V", rules=[*_RULES, shift_rules])
@with_extent
def shift(operation: Operation, target: Target, dst: Vec, a: Vec, b: int, *, extent: Extent) -> Work:
    """`dst = {0.formula}` for a number of bits `b`. A signed type keeps its sign when it shifts right."""
    return with_scalar(operation, target, dst, a, min(b, 8 * dst.dtype.size), **extent._asdict())


@instructions.family(
    {
        "VABS": arithmetic.ABS,
        "VNOT": arithmetic.NOT,
        "VRELU": arithmetic.RELU,
        "VEXP": arithmetic.EXP,
        "VLN": arithmetic.LOG,
        "VSQRT": arithmetic.SQRT,
        "VRSQRT": arithmetic.RSQRT,
        "VREC": arithmetic.RECIP,
    },
    pipe="V",
    rules=_RULES,
)
@with_extent
def unary(operation: Operation, target: Target, dst: Vec, a: Vec, *, extent: Extent) -> Work:
    """`dst = {0.formula}`, lane by lane."""
    kernel = operation.kernel(dst.dtype, target.saturate)
    return lane_by_lane(kernel, extent.over(dst, a, most_blk=WIDE_FIELD), operation.flow)


@instructions.define("VAXPY", pipe="V", rules=_RULES)
@with_extent
def accumulate_scaled(target: Target, dst: Vec, a: AnyVec, scalar: float, *, extent: Extent) -> Work:
    """`dst = a * scalar + dst`, rounded as `TAXPY` is. An f32 `dst` may accumulate an f16 `a`."""
    require_accumulable(target, dst, a)
    operation = arithmetic.as_rounded(arithmetic.MUL_ADD, dst.dtype, in_memory=works_in_memory(target))
    kernel = with_constant(operation.kernel(dst.dtype, target.saturate), 1, a.dtype.scalar(scalar))
    return lane_by_lane(kernel, extent.over(dst, a, most_blk=WIDE_FIELD), reads_destination=True)


@instructions.define("VDUP", pipe="V", rules=_RULES)
@with_extent
def fill(target: Target, dst: Vec, scalar: float, *, extent: Extent) -> Work:
    """Set every lane to `scalar`."""
    value = dst.dtype.scalar(scalar)
    return lane_by_lane(lambda out: np.copyto(out, value), extent.over(dst, most_blk=WIDE_FIELD))
