"""Tile instructions whose every result depends on the elements at the same place."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from asmvm.plugin import Array, Fault, InstructionSet, Region, Takes, Target, Tile, Work, common_shape, flows
from asmvm_isa.dtypes import F16, F32, U8
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Comparison, Kernel, Operation
from asmvm_isa.operands import AnyVec, Vec
from asmvm_isa.traits import TileRoutines

instructions = InstructionSet("Elementwise arithmetic on tiles")

_BLOCK_BYTES = 32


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
    return scratch_bytes(tmp, _BLOCK_BYTES)


def _mask_and_one_row(tmp: Tile, result: Region) -> Region:
    return _packed_bits(tmp, result.shape[0] + 1, result.shape[1])


def scratch_bytes(tmp: Tile, size: int) -> Region:
    """The first bytes of `tmp`, which must have that many."""
    if size > tmp.capacity_bytes:
        raise Fault(
            "operand",
            f"this instruction works in {size} bytes of `{tmp.name}`, which has {tmp.capacity_bytes}",
            help=f"declare `{tmp.name}` larger",
            at=tmp.name,
        )
    return tmp.flat(size, dtype=U8)


def works_in_memory(target: Target) -> bool:
    return target.arch.trait(TileRoutines).style == "memory"


def _elementwise(kernel: Kernel, dst: Tile, *sources: Tile) -> Work:
    shape = common_shape(dst, *sources)
    return Work(kernel, [source.shaped(*shape) for source in sources], [dst.shaped(*shape)], flows.by_element)


def _apply(operation: Operation, target: Target, dst: Tile, *operands: Tile | float) -> Work:
    """`dst = operation(*operands)`, where one operand may be a number."""
    kernel = operation.kernel(dst.dtype, target.saturate)
    for place, operand in enumerate(operands):
        if not isinstance(operand, Tile):
            kernel = _with_constant(kernel, place, dst.dtype.scalar(operand))
    return _elementwise(kernel, dst, *[operand for operand in operands if isinstance(operand, Tile)])


def _with_constant(kernel: Kernel, place: int, constant: Array) -> Kernel:
    if place == 0:
        return partial(kernel, constant)
    return lambda first, *rest: kernel(first, constant, *rest)


def _in_steps(work: Work) -> Work:
    """The first step reads the sources, and a barrier follows it."""
    return replace(work, read_early=work.inputs)


def _run(routine: _Routine, target: Target, tmp: Tile | None, dst: Tile, *operands: Tile | float) -> Work:
    work = _apply(routine.operation, target, dst, *operands)
    if tmp is None or work.is_empty or not works_in_memory(target):
        return work
    return replace(_in_steps(work), scratch=[routine.scratch(tmp, work.outputs[0])])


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
    if a.dtype is not dst.dtype and (a.dtype, dst.dtype) != (F16, F32):
        raise Fault(
            "operand",
            f"TAXPY cannot add {a.dtype} to {dst.dtype}",
            help="declare both tiles alike, or accumulate f16 in f32",
            at=a.name,
        )
    return _apply(arithmetic.MUL_ADD, target, dst, a, a.dtype.narrow(scalar), dst)


def _packed_bits(mask: Tile, rows: int, columns: int) -> Region:
    """The bytes that hold one bit for each element, each row of them in a row of `mask`."""
    row_bytes = -(-columns // 8)
    room = mask.shape if mask.is_window else mask.capacity
    if mask.layout != "row" or rows > room[0] or row_bytes > room[1] * mask.dtype.size:
        raise Fault(
            "operand",
            f"`{mask.name}` cannot hold {rows} rows of {columns} bits",
            help=f"declare `.tile {mask.name} ub u8[{rows}, {row_bytes + -row_bytes % _BLOCK_BYTES}]`",
            at=mask.name,
        )
    return mask.strided([(rows, mask.owner.capacity[1] * mask.dtype.size), (row_bytes, 1)], dtype=U8)


def _pack(truths: Array) -> Array:
    return np.packbits(truths, axis=-1, bitorder="little")


def _unpack(bits: Array, columns: int) -> Array:
    return np.unpackbits(bits, axis=-1, count=columns, bitorder="little").view(bool)


def _flow_into_bits(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    return _pack(flows.by_element(undefined, values))


def _compare(target: Target, mode: Comparison, mask: Tile, a: Tile, b: Tile | float) -> Work:
    in_memory = works_in_memory(target)
    if in_memory and not a.dtype.is_float and mode not in ("eq", "ne"):
        raise Fault(
            "unsupported-dtype",
            f"{target.arch.name} compares {a.dtype} only with `eq` and `ne`",
            help=f"convert `{a.name}` to f32 first, with TCVT",
            at=a.name,
        )
    test = arithmetic.COMPARISONS[mode]

    def compare(first: Array, second: Array, out: Array) -> None:
        out[...] = _pack(test(first, second))

    tiles = [a, b] if isinstance(b, Tile) else [a]
    shape = common_shape(*tiles)
    kernel = compare if isinstance(b, Tile) else _with_constant(compare, 1, a.dtype.scalar(b))
    inputs = [tile.shaped(*shape) for tile in tiles]
    work = Work(kernel, inputs, [_packed_bits(mask, *shape)], _flow_into_bits, overlap="never")
    if mask.offset in (tile.offset for tile in tiles):
        # Like a narrowing cast, it writes only over what it has read.
        work.overlap = "any"
    # Such a routine makes `ne` by inverting `eq`.
    return _in_steps(work) if in_memory and mode == "ne" else work


@instructions.define("TCMP", pipe="V")
def compare_tiles(target: Target, mask: AnyVec, a: Vec, b: Vec, mode: Comparison = "eq") -> Work:
    """Compare over the valid region of `a`. Column k gives bit k % 8 of byte k / 8 in that row of `mask`."""
    return _compare(target, mode, mask, a, b)


@instructions.define("TCMPS", pipe="V")
def compare_with_scalar(target: Target, mask: AnyVec, a: Vec, b: float, mode: Comparison = "eq") -> Work:
    """TCMP against a number."""
    return _compare(target, mode, mask, a, b)


def _choose(bits: Array, a: Array, b: Array, out: Array) -> None:
    out[...] = np.where(_unpack(bits, out.shape[-1]), a, b)


def _flow_of_chosen(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    unsure, first, *second = undefined
    columns = values[1].shape[-1]
    chosen = np.where(_unpack(values[0], columns), first != 0, second[0] != 0 if second else False)
    return np.asarray(chosen | _unpack(unsure, columns))


def _select(target: Target, kernel: Kernel, dst: Tile, mask: Tile, tmp: Tile | None, *sources: Tile) -> Work:
    work = _elementwise(kernel, dst, *sources)
    if work.is_empty:
        return work
    work.inputs, work.flow = [_packed_bits(mask, *work.outputs[0].shape), *work.inputs], _flow_of_chosen
    if works_in_memory(target):
        work.barrier_before = True
        work.scratch = [] if tmp is None else [scratch_bytes(tmp, dst.dtype.size)]
    return work


@instructions.define("TSEL", pipe="V")
def select(target: Target, dst: Vec, mask: AnyVec, a: Vec, b: Vec, tmp: AnyVec | None = None) -> Work:
    """Take `a` where the bit of `mask`, packed as by TCMP, is set, and `b` elsewhere."""
    return _select(target, _choose, dst, mask, tmp, a, b)


@instructions.define("TSELS", pipe="V")
def select_scalar(target: Target, dst: Vec, mask: AnyVec, a: Vec, tmp: AnyVec | None, b: float) -> Work:
    """TSEL with a number for `b`."""
    value = dst.dtype.scalar(b)
    return _select(target, lambda bits, first, out: _choose(bits, first, value, out), dst, mask, tmp, a)


@instructions.define("TSELS", pipe="V")
def select_scalar_without_tmp(target: Target, dst: Vec, mask: AnyVec, a: Vec, b: float) -> Work:
    """The same with no scratch tile."""
    return select_scalar(target, dst, mask, a, None, b)
