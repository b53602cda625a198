"""Tile instructions whose every result depends on the elements at the same place."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np

from asmvm.model.work import Stackable
from asmvm.plugin import (
    BLOCK_BYTES,
    DEBUG_ASSERT,
    InstructionSet,
    OneOf,
    Region,
    Same,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
    flows,
    measures,
)
from asmvm_isa.libraries import tile_routines
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Kernel, Operation, with_constant
from asmvm_isa.operands import AnyVec, Vec, require_accumulable, rows_of_bits, scratch_bytes, works_in_memory

instructions = InstructionSet("Elementwise arithmetic on tiles")


class _Routine(NamedTuple):
    """An operation that `memory` routines make of several steps, with barriers between them."""

    operation: Operation
    scratch: Callable[[Tile, Region], Region]
    """Given `tmp` and the result, the part of `tmp` that the steps write."""

    @property
    def domain(self) -> str | None:
        return self.operation.domain


def _like_result(tmp: Tile, result: Region) -> Region:
    return (
        scratch_bytes(tmp, result.size * result.dtype.size)
        if tmp.dtype is not result.dtype
        else tmp.shaped(*result.shape)
    )


def _one_row(tmp: Tile, result: Region) -> Region:
    return scratch_bytes(tmp, result.shape[1] * result.dtype.size)


def _one_block(tmp: Tile, result: Region) -> Region:
    return scratch_bytes(tmp, BLOCK_BYTES)


def _mask_and_one_row(tmp: Tile, result: Region) -> Region:
    return rows_of_bits(tmp, result.shape[0] + 1, result.shape[1])


def _elementwise(kernel: Kernel, dst: Tile, *sources: Tile, flow: flows.Flow = flows.by_element) -> Work:
    shape = common_shape(dst, *sources)
    return Work(Stackable(kernel), [source.shaped(*shape) for source in sources], [dst.shaped(*shape)], flow)


def _apply(operation: Operation, target: Target, dst: Tile, *operands: Tile | float) -> Work:
    """`dst = operation(*operands)`, where one operand may be a number."""
    kernel = operation.kernel(dst.dtype, target.saturate)
    for place, operand in enumerate(operands):
        if not isinstance(operand, Tile):
            kernel = with_constant(kernel, place, dst.dtype.scalar(operand))
    tiles = [operand for operand in operands if isinstance(operand, Tile)]
    return _elementwise(kernel, dst, *tiles, flow=operation.flow)


def _run(routine: _Routine, target: Target, tmp: Tile | None, dst: Tile, *operands: Tile | float) -> Work:
    work = _apply(routine.operation, target, dst, *operands)
    if tmp is None or work.is_empty or not works_in_memory(target):
        return work
    # The first step reads the sources, and a barrier follows it.
    return replace(work, read_early=work.inputs, scratch=[routine.scratch(tmp, work.outputs[0])])


@instructions.define("TEXPANDS", pipe="V")
def fill(target: Target, dst: Vec, scalar: float) -> Work:
    """Set every element of the valid region to `scalar`."""
    value = dst.dtype.scalar(scalar)
    return _elementwise(lambda out: np.copyto(out, value), dst)


@instructions.define("TEXPANDS", pipe="MTE2")
def fill_l1(target: Target, dst: Annotated[Tile, Takes("l1")], scalar: float) -> Work:
    """The same for a tile in L1."""
    return fill(target, dst, scalar)


_BINARY = {
    "TADD": arithmetic.ADD,
    "TSUB": arithmetic.SUB,
    "TMUL": arithmetic.MUL,
    "TDIV": arithmetic.DIV,
    "TFMOD": arithmetic.FMOD,
    "TMAX": arithmetic.MAX,
    "TMIN": arithmetic.MIN,
    "TAND": arithmetic.AND,
    "TOR": arithmetic.OR,
    "TSHL": arithmetic.SHL,
    "TSHR": arithmetic.SHR,
}
_BINARY_ROUTINES = {
    "TXOR": _Routine(arithmetic.XOR, _like_result),
    "TREM": _Routine(arithmetic.REM, _one_row),
}


@instructions.family({**_BINARY, "TSUBRELU": arithmetic.SUB_RELU}, pipe="V")
def tile_with_tile(operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec) -> Work:
    """`dst = {0.formula}`, element by element."""
    return _apply(operation, target, dst, a, b)


@instructions.family(
    {**_BINARY_ROUTINES, "TPRELU": _Routine(arithmetic.LEAKY_RELU, _mask_and_one_row)}, pipe="V"
)
def tile_with_tile_in_steps(
    routine: _Routine, target: Target, dst: Vec, a: Vec, b: Vec, tmp: AnyVec | None = None
) -> Work:
    """`dst = {0.operation.formula}`, element by element. Some chips work in `tmp`."""
    return _run(routine, target, tmp, dst, a, b)


@instructions.family(
    {**{f"{name}S": operation for name, operation in _BINARY.items()}, "TLRELU": arithmetic.LEAKY_RELU},
    pipe="V",
)
def tile_with_scalar(operation: Operation, target: Target, dst: Vec, a: Vec, b: float) -> Work:
    """`dst = {0.formula}` for a number `b`, which is first converted to the tiles' type."""
    return _apply(operation, target, dst, a, b)


@instructions.family({f"{name}S": routine for name, routine in _BINARY_ROUTINES.items()}, pipe="V")
def tile_with_scalar_in_steps(
    routine: _Routine, target: Target, dst: Vec, a: Vec, b: float, tmp: AnyVec | None = None
) -> Work:
    """`dst = {0.operation.formula}` for a number `b`. Some chips work in `tmp`."""
    return _run(routine, target, tmp, dst, a, b)


@instructions.family({"TADDC": arithmetic.ADD_ADD, "TSUBC": arithmetic.SUB_ADD}, pipe="V")
def three_tiles(operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec, c: Vec) -> Work:
    """`dst = {0.formula}`, element by element, rounded after each step."""
    return _apply(operation, target, dst, a, b, c)


@instructions.family({"TADDSC": arithmetic.ADD_ADD, "TSUBSC": arithmetic.SUB_ADD}, pipe="V")
def two_tiles_and_scalar(operation: Operation, target: Target, dst: Vec, a: Vec, b: float, c: Vec) -> Work:
    """`dst = {0.formula}` for a number `b`, rounded after each step."""
    return _apply(operation, target, dst, a, b, c)


_Precision = Literal["default", "high_precision"]


@instructions.define("TPOW", pipe="V")
def power(
    target: Target, dst: Vec, a: Vec, b: Vec, tmp: AnyVec | None = None, *, precision: _Precision = "default"
) -> Work:
    """Raise each element of `a` to the power in `b`.

    Floats are as accurate as their type allows with either `precision`; the chips' last bits differ.
    Integers wrap, and a negative power of one is 0 unless it is 1 or -1. For floats 2201 works in
    `tmp`, and `dst` must not be `b`. There it ends in a barrier on V.
    """
    work = _power(target, dst, a, b, tmp)
    if works_in_memory(target) and dst.dtype.is_float and dst.offset == b.offset:
        work.overlap = "never"
    return work


@instructions.define("TPOWS", pipe="V")
def scalar_power(
    target: Target,
    dst: Vec,
    a: Vec,
    b: float,
    tmp: AnyVec | None = None,
    *,
    precision: _Precision = "default",
) -> Work:
    """Raise each element of `a` to the power of a number `b`, as `TPOW` does."""
    return _power(target, dst, a, b, tmp)


def _power(target: Target, dst: Tile, a: Tile, b: Tile | float, tmp: Tile | None) -> Work:
    """A `memory` routine waits for V and finishes on the scalar unit, which does all of it for integers."""
    is_float, waits = dst.dtype.is_float, works_in_memory(target)
    work = _run(_Routine(arithmetic.POW, _like_result), target, tmp if is_float else None, dst, a, b)
    return replace(work, barrier_before=waits and not is_float, barrier_after=waits)


@instructions.define("TDIVS", pipe="V")
def scalar_over_tile(target: Target, dst: Vec, a: float, b: Vec) -> Work:
    """`dst = a / b` for a number `a`."""
    # A `memory` routine first spreads the number over `dst`, and runs a barrier before it reads `b`.
    return replace(_apply(arithmetic.DIV, target, dst, a, b), barrier_before=works_in_memory(target))


@instructions.define("TRECIP", pipe="V")
def reciprocal(target: Target, dst: Vec, a: Vec) -> Work:
    """`dst = 1 / a`, element by element."""
    return scalar_over_tile(target, dst, 1, a)


@instructions.family(
    {
        "TABS": arithmetic.ABS,
        "TNEG": arithmetic.NEG,
        "TNOT": arithmetic.NOT,
        "TRELU": arithmetic.RELU,
        "TEXP": arithmetic.EXP,
        "TLOG": arithmetic.LOG,
        "TSQRT": arithmetic.SQRT,
    },
    pipe="V",
    rules=[
        tile_routines(
            OneOf(measures.layout("dst a"), "row"), Same(measures.valid_shape("dst a"), code=DEBUG_ASSERT)
        )
    ],
)
def unary(operation: Operation, target: Target, dst: Vec, a: Vec) -> Work:
    """`dst = {0.formula}`, element by element."""
    return _apply(operation, target, dst, a)


@instructions.define("TRSQRT", pipe="V", domain="float")
def reciprocal_root(target: Target, dst: Vec, a: Vec, tmp: AnyVec | None = None) -> Work:
    """`dst = 1 / sqrt(a)`, element by element. Some chips work in one block of `tmp`."""
    return _run(_Routine(arithmetic.RSQRT, _one_block), target, tmp, dst, a)


@instructions.define("TMULADDDST", pipe="V", domain="float")
def accumulate_product(target: Target, dst: Vec, a: Vec, b: Vec) -> Work:
    """`dst = a * b + dst`, rounded once."""
    return _apply(arithmetic.MUL_ADD, target, dst, a, b, dst)


@instructions.family(
    {"TFUSEDMULADD": arithmetic.MUL_ADD, "TFUSEDMULADDRELU": arithmetic.MUL_ADD_RELU}, pipe="V"
)
def scale_and_add(operation: Operation, target: Target, dst: Vec, b: Vec, c: Vec) -> Work:
    """`dst = {0.formula}`, rounded once, where `a` is what `dst` held."""
    return _apply(operation, target, dst, dst, b, c)


@instructions.define("TAXPY", pipe="V", domain="float")
def accumulate_scaled(target: Target, dst: Vec, a: AnyVec, scalar: float) -> Work:
    """`dst = a * scalar + dst`, rounded once. An f32 `dst` may accumulate an f16 `a`."""
    require_accumulable(target, dst, a)
    return _apply(arithmetic.MUL_ADD, target, dst, a, a.dtype.narrow(scalar), dst)
