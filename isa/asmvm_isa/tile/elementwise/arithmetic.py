"""Tile instructions whose every result depends on the elements at the same place."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np

from asmvm.plugin import (
    InstructionSet,
    Rules,
    Stackable,
    Steps,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
    flows,
)
from asmvm_isa.dtypes import F32, I32
from asmvm_isa.numeric import arithmetic, remainders
from asmvm_isa.numeric.arithmetic import Kernel, Operation, with_constant
from asmvm_isa.operands import AnyVec, Precision, Vec, require_accumulable, style_of, works_in_memory
from asmvm_isa.steps import REPEAT_BYTES, by_repeats
from asmvm_isa.tile.elementwise import long_integers, routines, rules

instructions = InstructionSet("Elementwise arithmetic on tiles")


class _Member(NamedTuple):
    operation: Operation
    rules: Rules = ()
    routine: routines.Routine | None = None
    """What a `memory` routine does, where that is more than one instruction."""

    @property
    def domain(self) -> str | None:
        return self.operation.domain

    @property
    def formula(self) -> str:
        return self.operation.formula


def _elementwise(
    target: Target,
    kernel: Kernel,
    dst: Tile,
    *sources: Tile,
    flow: flows.Flow = flows.by_element,
    in_pairs: bool = True,
) -> Work:
    rows, columns = common_shape(dst, *sources)
    if in_pairs and works_in_memory(target) and dst.dtype.size == 1 and dst.layout == "row":
        # Such a vector unit has no 8-bit lanes, so its routines take bytes two at a time.
        columns += columns % 2
    result, *inputs = (tile.shaped(rows, columns) for tile in (dst, *sources))
    return Work(Stackable(kernel), inputs, [result], flow, overlap=_order(target, result, inputs))


def _order(target: Target, dst: Tile, sources: Sequence[Tile]) -> Literal["exact"] | Steps:
    """A routine that goes up through its tiles may write over what it has left behind."""
    shifted = [tile for tile in sources if tile.may_meet(dst) and tile.geometry() != dst.geometry()]
    if not shifted or any(tile.layout != "row" or tile.offset < dst.offset for tile in (dst, *shifted)):
        return "exact"
    lanes = REPEAT_BYTES // dst.dtype.size
    is_one_run = dst.columns % lanes == 0 and all(t.owner.capacity[1] == t.columns for t in (dst, *sources))
    may_go_by_columns = works_in_memory(target) and dst.rows > 1 and dst.columns > lanes and not is_one_run
    return "exact" if may_go_by_columns else by_repeats(lanes)


def _apply(
    member: _Member, target: Target, dst: Tile, *operands: Tile | float, tmp: Tile | None = None
) -> Work:
    """`dst = operation(*operands)`, where one operand may be a number."""
    operation = long_integers.as_computed(member.operation, target, dst.dtype)
    kernel, scalar = operation.kernel(dst.dtype, target.saturate), None
    for place, operand in enumerate(operands):
        if not isinstance(operand, Tile):
            scalar = dst.dtype.scalar(operand)
            kernel = with_constant(kernel, place, scalar)
    tiles = [operand for operand in operands if isinstance(operand, Tile)]
    in_pairs = member.routine not in (routines.on_scalar_unit, routines.power)
    work = _elementwise(target, kernel, dst, *tiles, flow=member.operation.flow, in_pairs=in_pairs)
    if member.routine is None or work.is_empty or not works_in_memory(target):
        return work
    work.overlap = "exact"
    return member.routine(work, routines.Call(target, dst, scalar, tmp))


@instructions.define("TEXPANDS", pipe="V", rules=rules.FILL)
def fill(target: Target, dst: Vec, scalar: float) -> Work:
    """Set every element of the valid region to `scalar`."""
    value = dst.dtype.scalar(scalar)
    return _elementwise(target, lambda out: np.copyto(out, value), dst)


@instructions.define("TEXPANDS", pipe="MTE2")
def fill_l1(target: Target, dst: Annotated[Tile, Takes("l1")], scalar: float) -> Work:
    """The same for a tile in L1, of which a chip fills the whole, whatever its valid region."""
    is_whole = style_of(target) != "ideal" and not (dst.is_window or dst.is_address)
    return fill(target, dst.shaped(*dst.capacity) if is_whole else dst, scalar)


@instructions.family(
    {
        "TADD": _Member(arithmetic.ADD),
        "TSUB": _Member(arithmetic.SUB),
        "TMUL": _Member(arithmetic.MUL),
        "TMAX": _Member(arithmetic.MAX),
        "TMIN": _Member(arithmetic.MIN),
        "TAND": _Member(arithmetic.AND),
        "TOR": _Member(arithmetic.OR),
        "TSHL": _Member(arithmetic.SHL, routine=routines.on_scalar_unit),
        "TSHR": _Member(arithmetic.SHR, routine=routines.on_scalar_unit),
        "TSUBRELU": _Member(arithmetic.SUB_RELU),
    },
    pipe="V",
    rules=rules.BINARY,
)
def tile_with_tile(member: _Member, target: Target, dst: Vec, a: Vec, b: Vec) -> Work:
    """`dst = {0.formula}`, element by element."""
    work = _apply(member, target, dst, a, b)
    if target.mnemonic == "TSUB" and a.dtype.numpy.kind in "iu" and a.geometry() == b.geometry():
        # Kernels clear a tile so. A float would not do, as it may be NaN.
        work.flow = lambda undefined, values: np.array(False)
    return work


@instructions.family(
    {
        "TXOR": _Member(arithmetic.XOR, [rules.XOR_SCRATCH], routines.exclusive_or),
        "TPRELU": _Member(arithmetic.LEAKY_RELU, [rules.PRELU_SCRATCH], routines.parametric_relu),
    },
    pipe="V",
    rules=rules.BINARY,
)
def tile_with_tile_in_steps(
    member: _Member, target: Target, dst: Vec, a: Vec, b: Vec, tmp: AnyVec | None = None
) -> Work:
    """`dst = {0.formula}`, element by element. 2201 works in `tmp`, and there `dst` should not be `a`."""
    return _apply(member, target, dst, a, b, tmp=tmp)


@instructions.family(
    {
        "TADDS": _Member(arithmetic.ADD, rules.SCALAR_OR_NOTHING),
        "TMULS": _Member(arithmetic.MUL, rules.SCALAR_BY_COLUMNS),
        "TMAXS": _Member(arithmetic.MAX, rules.SCALAR_BY_COLUMNS),
        "TMINS": _Member(arithmetic.MIN, rules.with_scalar("dst a", may_skip=True, checks_rows=False)),
        "TANDS": _Member(arithmetic.AND, rules.SPREAD_SCALAR, routines.spreads_scalar_first),
        "TORS": _Member(arithmetic.OR, rules.SPREAD_SCALAR, routines.spreads_scalar_first),
        "TSHLS": _Member(arithmetic.SHL, rules.SCALAR),
        "TSHRS": _Member(arithmetic.SHR, rules.SCALAR),
        "TLRELU": _Member(arithmetic.LEAKY_RELU, rules.SCALAR),
    },
    pipe="V",
)
def tile_with_scalar(member: _Member, target: Target, dst: Vec, a: Vec, b: float) -> Work:
    """`dst = {0.formula}` for a number `b`, which is first converted to the tiles' type."""
    return _apply(member, target, dst, a, b)


@instructions.define("TSUBS", pipe="V", rules=rules.SCALAR_OR_NOTHING)
def subtract_scalar(target: Target, dst: Vec, a: Vec, b: float) -> Work:
    """`dst = a - b` for a number `b`. 2201 negates it as an f32, which rounds an i32 beyond 2**24."""
    if works_in_memory(target) and dst.dtype is I32:
        b = int(F32.narrow(I32.narrow(b)))
    return _apply(_Member(arithmetic.SUB), target, dst, a, b)


@instructions.define("TXORS", pipe="V", domain="integer", rules=[*rules.SPREAD_SCALAR, rules.XOR_SCRATCH])
def scalar_exclusive_or(target: Target, dst: Vec, a: Vec, b: float, tmp: AnyVec | None = None) -> Work:
    """`dst = a ^ b` for a number `b`. 2201 works in `tmp`, and not in place."""
    return _apply(_Member(arithmetic.XOR, routine=routines.exclusive_or), target, dst, a, b, tmp=tmp)


@instructions.family({"TADDC": _Member(arithmetic.ADD_ADD), "TSUBC": _Member(arithmetic.SUB_ADD)}, pipe="V")
def three_tiles(member: _Member, target: Target, dst: Vec, a: Vec, b: Vec, c: Vec) -> Work:
    """`dst = {0.formula}`, element by element, rounded after each step."""
    return _apply(member, target, dst, a, b, c)


@instructions.family({"TADDSC": _Member(arithmetic.ADD_ADD), "TSUBSC": _Member(arithmetic.SUB_ADD)}, pipe="V")
def two_tiles_and_scalar(member: _Member, target: Target, dst: Vec, a: Vec, b: float, c: Vec) -> Work:
    """`dst = {0.formula}` for a number `b`, rounded after each step."""
    return _apply(member, target, dst, a, b, c)


@instructions.define("TDIV", pipe="V", rules=rules.BINARY)
def divide(target: Target, dst: Vec, a: Vec, b: Vec, *, precision: Precision = "default") -> Work:
    """`dst = a / b`, element by element, correctly rounded with either `precision`.

    On 3510, a 64-bit integer over 0 gives 0.
    """
    return _apply(_Member(arithmetic.DIV), target, dst, a, b)


@instructions.define("TDIVS", pipe="V", rules=rules.SCALAR_OR_NOTHING)
def tile_over_scalar(target: Target, dst: Vec, a: Vec, b: float, *, precision: Precision = "default") -> Work:
    """`dst = a / b` for a number `b`. In place, 2201 multiplies floats by the rounded `1 / b`."""
    if works_in_memory(target) and dst.dtype.is_float and dst.offset == a.offset:
        with np.errstate(all="ignore"):
            inverse = np.float32(1) / dst.dtype.scalar(b).astype(np.float32)
        return _apply(_Member(arithmetic.MUL), target, dst, a, float(inverse))
    return _apply(_Member(arithmetic.DIV, routine=routines.divide), target, dst, a, b)


@instructions.define("TDIVS", pipe="V", rules=rules.with_scalar("dst b", may_skip=True))
def scalar_over_tile(target: Target, dst: Vec, a: float, b: Vec, *, precision: Precision = "default") -> Work:
    """`dst = a / b` for a number `a`. 2201 cannot do this to floats in place."""
    return _apply(_Member(arithmetic.DIV, routine=routines.divide), target, dst, a, b)


@instructions.define("TRECIP", pipe="V", rules=rules.SCALAR_OR_NOTHING)
def reciprocal(target: Target, dst: Vec, a: Vec, *, precision: Precision = "default") -> Work:
    """`dst = 1 / a`, element by element. 2201 cannot do this to floats in place."""
    return scalar_over_tile(target, dst, 1, a)


def _remainder(
    target: Target, dst: Tile, a: Tile, b: Tile | float, tmp: Tile | None, precision: str, *, floors: bool
) -> Work:
    style = style_of(target)
    operation = arithmetic.REM if floors else arithmetic.FMOD
    is_exact = style == "ideal" or (style, precision, dst.dtype) == ("register", "high_precision", F32)
    if dst.dtype.is_float and not is_exact:
        corrects_sign = floors and (style == "memory" or isinstance(b, Tile))
        to_whole = np.floor if floors else np.trunc
        kernel = remainders.through_quotient(
            dst.dtype, to_whole, corrects_sign=corrects_sign, in_memory=style == "memory"
        )
        operation = Operation(operation.formula, lambda dtype: kernel)
    routine = routines.floored_remainder if floors else routines.truncated_remainder
    return _apply(_Member(operation, routine=routine), target, dst, a, b, tmp=tmp)


@instructions.define("TFMOD", pipe="V", rules=rules.BINARY)
def fmod(target: Target, dst: Vec, a: Vec, b: Vec, *, precision: Precision = "default") -> Work:
    """`dst = a - trunc(a / b) * b`, element by element. 2201 cannot work in place.

    A chip rounds each step of floats to f32. With `high_precision`, 3510 gives the exact remainder of f32.
    """
    return _remainder(target, dst, a, b, None, precision, floors=False)


@instructions.define("TFMODS", pipe="V", rules=rules.SCALAR_REMAINDER)
def scalar_fmod(target: Target, dst: Vec, a: Vec, b: float, *, precision: Precision = "default") -> Work:
    """`TFMOD` for a number `b`."""
    return _remainder(target, dst, a, b, None, precision, floors=False)


@instructions.define("TREM", pipe="V", rules=[*rules.BINARY, rules.REMAINDER_SCRATCH])
def remainder(
    target: Target, dst: Vec, a: Vec, b: Vec, tmp: AnyVec | None = None, *, precision: Precision = "default"
) -> Work:
    """`dst = a - floor(a / b) * b`, element by element, rounded as `TFMOD` is.

    2201 works in `tmp`, and not in place. It converts i32 sources to f32 where they lie, which rounds `a`
    beyond 2**24 and leaves `b` undefined. It writes a declared row of `tmp` and then 256 bytes, or for i32
    a valid row; passing the end of `tmp` is a warning. For i64, 3510 truncates the quotient, as `TFMOD` does.
    """
    return _remainder(target, dst, a, b, tmp, precision, floors=True)


@instructions.define("TREMS", pipe="V", rules=[*rules.SCALAR_REMAINDER, rules.SCALAR_REMAINDER_SCRATCH])
def scalar_remainder(
    target: Target, dst: Vec, a: Vec, b: float, tmp: AnyVec | None = None, *, precision: Precision = "default"
) -> Work:
    """`TREM` for a number `b`.

    Where rounding leaves a remainder with the wrong sign, `b` is added. 2201 decides that for the first 64
    columns, and repeats those decisions along the row.
    """
    return _remainder(target, dst, a, b, tmp, precision, floors=True)


def _power(target: Target, dst: Tile) -> _Member:
    by_logarithm = works_in_memory(target) and dst.dtype.is_float
    return _Member(arithmetic.POW_BY_LOGARITHM if by_logarithm else arithmetic.POW, routine=routines.power)


@instructions.define("TPOW", pipe="V", rules=[*rules.BINARY, *rules.POWER])
def power(
    target: Target, dst: Vec, a: Vec, b: Vec, tmp: AnyVec | None = None, *, precision: Precision = "default"
) -> Work:
    """Raise each element of `a` to the power in `b`.

    Integers wrap, and a negative power of one is 0 unless it is 1 or -1. For floats 2201 takes
    `exp(b * ln(a))`, rounding each step, in `tmp` and not in place; it ends on S, with flags 0 from V and
    back. Elsewhere they are as accurate as their type allows, and a chip's last bits differ.
    """
    return _apply(_power(target, dst), target, dst, a, b, tmp=tmp)


@instructions.define("TPOWS", pipe="V", rules=[*rules.UNARY, *rules.POWER])
def scalar_power(
    target: Target, dst: Vec, a: Vec, b: float, tmp: AnyVec | None = None, *, precision: Precision = "default"
) -> Work:
    """`TPOW` for a number `b`. 2201 can do this in place, unless `b` is odd."""
    return _apply(_power(target, dst), target, dst, a, b, tmp=tmp)


@instructions.family(
    {
        "TABS": _Member(arithmetic.ABS, rules.UNARY),
        "TNOT": _Member(arithmetic.NOT, rules.UNARY),
        "TRELU": _Member(arithmetic.RELU, rules.UNARY),
    },
    pipe="V",
)
def unary(member: _Member, target: Target, dst: Vec, a: Vec) -> Work:
    """`dst = {0.formula}`, element by element."""
    return _apply(member, target, dst, a)


@instructions.define("TNEG", pipe="V", rules=rules.SCALAR_BY_COLUMNS)
def negate(target: Target, dst: Vec, a: Vec) -> Work:
    """`dst = -a`, element by element. 2201 multiplies by -1."""
    if works_in_memory(target):
        return _apply(_Member(arithmetic.MUL), target, dst, a, -1)
    return _apply(_Member(arithmetic.NEG), target, dst, a)


@instructions.family(
    {"TEXP": _Member(arithmetic.EXP), "TLOG": _Member(arithmetic.LOG), "TSQRT": _Member(arithmetic.SQRT)},
    pipe="V",
    rules=rules.UNARY,
)
def function(member: _Member, target: Target, dst: Vec, a: Vec, *, precision: Precision = "default") -> Work:
    """`dst = {0.formula}`, element by element, with the same result for either `precision`."""
    return _apply(member, target, dst, a)


@instructions.define("TRSQRT", pipe="V", domain="float", rules=rules.UNARY)
def reciprocal_root(
    target: Target, dst: Vec, a: Vec, tmp: AnyVec | None = None, *, precision: Precision = "default"
) -> Work:
    """`dst = 1 / sqrt(a)`, element by element.

    The register-based chips round the root and then divide. So does 2201 if given `tmp`, in one block of it.
    """
    divides = style_of(target) == "register" or (works_in_memory(target) and tmp is not None)
    operation = arithmetic.SQRT_THEN_RECIP if divides else arithmetic.RSQRT
    return _apply(_Member(operation, routine=routines.reciprocal_root), target, dst, a, tmp=tmp)


def _multiply_add(fused: Operation, target: Target, dst: Tile, *operands: Tile | float) -> Work:
    operation = arithmetic.as_rounded(fused, dst.dtype, in_memory=works_in_memory(target))
    return _apply(_Member(operation), target, dst, *operands)


@instructions.define("TMULADDDST", pipe="V", domain="float", rules=rules.BINARY)
def accumulate_product(target: Target, dst: Vec, a: Vec, b: Vec) -> Work:
    """`dst = a * b + dst`, rounded once. 2201 also rounds the product if `dst` is f16."""
    return _multiply_add(arithmetic.MUL_ADD, target, dst, a, b, dst)


@instructions.family(
    {"TFUSEDMULADD": _Member(arithmetic.MUL_ADD), "TFUSEDMULADDRELU": _Member(arithmetic.MUL_ADD_RELU)},
    pipe="V",
    rules=rules.row_major_and_alike("dst b c"),
)
def scale_and_add(member: _Member, target: Target, dst: Vec, b: Vec, c: Vec) -> Work:
    """`dst = {0.formula}`, where `a` is what `dst` held, rounded as `TMULADDDST` is."""
    return _multiply_add(member.operation, target, dst, dst, b, c)


@instructions.define("TAXPY", pipe="V", domain="float", rules=rules.AXPY)
def accumulate_scaled(target: Target, dst: Vec, a: AnyVec, scalar: float) -> Work:
    """`dst = a * scalar + dst`, rounded as `TMULADDDST` is. An f32 `dst` may accumulate an f16 `a`."""
    require_accumulable(target, dst, a)
    return _multiply_add(arithmetic.MUL_ADD, target, dst, a, a.dtype.narrow(scalar), dst)
