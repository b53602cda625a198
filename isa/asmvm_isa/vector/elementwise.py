"""Vector instructions whose every result depends on the same lane of the sources."""

import numpy as np

from asmvm.plugin import InstructionSet, Target, Work, when
from asmvm_isa.conditions import of_size, supported
from asmvm_isa.conversion import Switch
from asmvm_isa.dtypes import F16, F32, I32
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Operation, with_constant
from asmvm_isa.operands import AnyVec, OneElement, Vec, require_accumulable, works_in_memory
from asmvm_isa.vector.addressing import WIDE_FIELD, Extent, with_extent
from asmvm_isa.vector.repeats import accumulating, fed_with, lane_by_lane
from asmvm_isa.vector.rules import ELEMENT_RULES, SWAP_RULES, extent_rules, shift_rules

instructions = InstructionSet("Elementwise arithmetic on vectors")

_RULES = extent_rules("dst")

_SIGNED_COUNTS = [
    rule for size in (1, 2, 4, 8) for rule in when(of_size("a", size), supported("b", f"i{8 * size}"))
]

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


_WITH_SCALAR = {
    "VADDS": arithmetic.ADD,
    "VSUBS": arithmetic.SUB,
    "VMULS": arithmetic.MUL,
    "VDIVS": arithmetic.DIV,
    "VMAXS": arithmetic.MAX,
    "VMINS": arithmetic.MIN,
    "VANDS": arithmetic.AND,
    "VORS": arithmetic.OR,
}


@instructions.family({**_WITH_SCALAR, "VLRELU": arithmetic.LEAKY_RELU}, pipe="V", rules=[*_RULES, SWAP_RULES])
@with_extent
def with_scalar(
    operation: Operation,
    target: Target,
    dst: Vec,
    a: Vec,
    b: float,
    *,
    swap: Switch | None = None,
    extent: Extent,
) -> Work:
    """`dst = {0.formula}` for a number `b`, which is first converted to the tiles' type.

    With `swap=on`, `a` and `b` change places.
    """
    place = 0 if swap == "on" else 1
    kernel = with_constant(operation.kernel(dst.dtype, target.saturate), place, dst.dtype.scalar(b))
    return lane_by_lane(kernel, extent.over(dst, a, most_blk=WIDE_FIELD))


@instructions.family(_WITH_SCALAR, pipe="V", rules=[*_RULES, SWAP_RULES, ELEMENT_RULES])
@with_extent
def with_element(
    operation: Operation,
    target: Target,
    dst: Vec,
    a: Vec,
    *,
    element: OneElement,
    swap: Switch | None = None,
    extent: Extent,
) -> Work:
    """The same, where `b` is the first element of `element`. Only a chip with vector registers can."""
    kernel = operation.kernel(dst.dtype, target.saturate)
    sweep = extent.over(dst, a, most_blk=WIDE_FIELD)
    return fed_with(lane_by_lane(kernel if swap == "on" else arithmetic.swapped(kernel), sweep), element)


@instructions.family({"VSHL": arithmetic.SHL, "VSHR": arithmetic.SHR}, pipe="V", rules=[*_RULES, shift_rules])
@with_extent
def shift(
    operation: Operation,
    target: Target,
    dst: Vec,
    a: Vec,
    b: int,
    *,
    round_: Switch | None = None,
    extent: Extent,
) -> Work:
    """`dst = {0.formula}` for a number of bits `b`. A signed type keeps its sign when it shifts right.

    With `round=on`, VSHR of a signed type adds the last bit that it shifted out.
    """
    bits = min(b, 8 * dst.dtype.size)
    rounds = round_ == "on" and operation is arithmetic.SHR and dst.dtype.numpy.kind == "i" and bits > 0
    if not rounds:
        return with_scalar(operation, target, dst, a, bits, **extent._asdict())
    sweep = extent.over(dst, a, most_blk=WIDE_FIELD)
    return lane_by_lane(lambda values, out: np.add(values >> bits, values >> bits - 1 & 1, out), sweep)


@instructions.family(
    {"VSHLV": arithmetic.SHL, "VSHRV": arithmetic.SHR},
    pipe="V",
    rules=[*_RULES, *_SIGNED_COUNTS],
)
@with_extent
def shift_by_lanes(
    operation: Operation, target: Target, dst: Vec, a: Vec, b: AnyVec, *, extent: Extent
) -> Work:
    """`dst = {0.formula}`, where `b` holds signed integers as wide as `a`'s.

    A count that is negative or beyond that width shifts every bit out.
    """
    kernel = operation.kernel(dst.dtype)
    return lane_by_lane(lambda x, bits, out: kernel(x, bits.view(x.dtype), out), extent.over(dst, a, b))


@instructions.family(
    {
        "VABS": arithmetic.ABS,
        "VNEG": arithmetic.NEG,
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


@instructions.define("VDUP", pipe="V", rules=[*_RULES, ELEMENT_RULES])
@with_extent
def fill_with_element(target: Target, dst: Vec, *, element: OneElement, extent: Extent) -> Work:
    """The same with the first element of `element`. Only a chip with vector registers can."""
    sweep = extent.over(dst, most_blk=WIDE_FIELD)
    return fed_with(lane_by_lane(lambda value, out: np.copyto(out, value), sweep), element)
