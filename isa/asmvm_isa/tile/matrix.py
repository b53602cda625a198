"""Matrix products on the cube unit."""

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from asmvm.plugin import (
    FRACTAL_ROWS,
    Array,
    DType,
    Fault,
    InstructionSet,
    Region,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
)
from asmvm_isa.dtypes import F16, F32, I32
from asmvm_isa.numeric import half
from asmvm_isa.operands import nothing, style_of
from asmvm_isa.tile.fixpipe import Phase, with_unit_flag
from asmvm_isa.traits import TileRoutines

instructions = InstructionSet("Matrix products")

Left = Annotated[Tile, Takes("l0a")]
Right = Annotated[Tile, Takes("l0b", typed=False)]
Accumulator = Annotated[Tile, Takes("l0c", typed=False)]
Bias = Annotated[Tile, Takes("bias", typed=False)]

_SELF_ORDERING_FRACTALS = 10
"""From this many fractals of result, the hardware orders a product with its neighbours."""
_LONGEST_SIDE = 4095


@instructions.define("TMATMUL", pipe="M")
def tmatmul(target: Target, c: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified") -> Work:
    """Compute `c = a @ b`, over the valid rows and columns of `a` and the valid columns of `b`.

    Floats accumulate in f32 and integers in i32, unless the architecture says otherwise. The order of
    the additions within a product is not the chip's. A result of fewer than ten 16 by 16 fractals
    needs a `pipe_barrier M` before the next product that touches it. `phase` turns on the unit flag,
    which takes the place of the flags between M and FIX: `final` marks the last product.
    """
    return _product(target, c, None, a, b, phase)


@instructions.define("TMATMUL_ACC", pipe="M")
def tmatmul_acc(
    target: Target, c: Accumulator, start: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified"
) -> Work:
    """Compute `c = start + a @ b`, as `TMATMUL` does. `start` is usually `c` itself."""
    return _product(target, c, start, a, b, phase)


@instructions.define("TMATMUL_ACC", pipe="M")
def tmatmul_onto(target: Target, c: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified") -> Work:
    """Compute `c += a @ b`."""
    return tmatmul_acc(target, c, c, a, b, phase=phase)


@instructions.define("TMATMUL_BIAS", pipe="M")
def tmatmul_bias(
    target: Target, c: Accumulator, a: Left, b: Right, bias: Bias, *, phase: Phase = "unspecified"
) -> Work:
    """Compute `c = a @ b + bias`, as `TMATMUL` does. `bias` is one row, of the type of `c`, for every row."""
    return _product(target, c, bias, a, b, phase)


@instructions.define("TGEMV", pipe="M")
def tgemv(target: Target, c: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified") -> Work:
    """Compute row 0 of `c = a @ b`, over the valid rows and columns of `b`, as `TMATMUL` does."""
    return _product(target, c, None, _vector(a, b), b, phase)


@instructions.define("TGEMV_ACC", pipe="M")
def tgemv_acc(
    target: Target, c: Accumulator, start: Accumulator, a: Left, b: Right, *, phase: Phase = "unspecified"
) -> Work:
    """Compute row 0 of `c = start + a @ b`, as `TGEMV` does."""
    return _product(target, c, start, _vector(a, b), b, phase)


@instructions.define("TGEMV_BIAS", pipe="M")
def tgemv_bias(
    target: Target, c: Accumulator, a: Left, b: Right, bias: Bias, *, phase: Phase = "unspecified"
) -> Work:
    """Compute row 0 of `c = a @ b + bias`, as `TGEMV` does. `bias` is one row, of the type of `c`."""
    return _product(target, c, bias, _vector(a, b), b, phase)


def _vector(a: Tile, b: Tile) -> Tile:
    depth, _ = common_shape(b)
    return a.shaped(1, depth)


def _product(target: Target, c: Tile, start: Tile | None, a: Tile, b: Tile, phase: Phase) -> Work:
    starts = [] if start is None else [start]
    _check_types(target, a, b, [c, *starts])
    (m, k), (_, n) = common_shape(a), common_shape(b)
    if not (m and k and n and c.size):
        return nothing()
    _check_shapes(target, a, b)
    # Transposed, the usual `zn` layout has contiguous rows, which are gathered a block at a time.
    inputs: list[Region] = [
        a,
        b.shaped(k, n).transposed(),
    ]
    inputs += [tile.shaped(1 if tile.space == "bias" else m, n) for tile in starts]
    ordered = -(-m // FRACTAL_ROWS) * -(-n // FRACTAL_ROWS) >= _SELF_ORDERING_FRACTALS
    work = Work(
        _kernel(a.dtype, c.dtype, accumulates=bool(starts)),
        inputs,
        [c.shaped(m, n)],
        _rows_and_columns,
        barrier_before=ordered,
        barrier_after=ordered,
    )
    return with_unit_flag(work, work.outputs[0], phase, reads=False)


def _check_types(target: Target, a: Tile, b: Tile, accumulators: list[Tile]) -> None:
    both_f8 = all(tile.dtype.is_float and tile.dtype.size == 1 for tile in (a, b))
    if a.dtype is not b.dtype and not both_f8:
        raise Fault(
            "operand",
            f"`{a.name}` is {a.dtype} but `{b.name}` is {b.dtype}; {target.mnemonic} multiplies one type",
            help="declare them alike",
            at=b.name,
            certain=True,
        )
    usual = F32 if a.dtype.is_float else I32
    wanted = (target.arch.trait(TileRoutines).accumulators or {}).get(a.dtype.name, usual.name)
    for tile in accumulators:
        if tile.dtype.name != wanted:
            raise Fault(
                "operand",
                f"on {target.arch.name}, products of {a.dtype} accumulate in {wanted}, "
                f"but `{tile.name}` is {tile.dtype}",
                help=f"declare `{tile.name}` as {wanted}",
                at=tile.name,
                certain=True,
            )


def _check_shapes(target: Target, a: Tile, b: Tile) -> None:
    # The chip takes the depth from `a` alone, so tiles that were declared to match always do.
    declared_to_match = a.capacity[1] == b.capacity[0] and not (a.is_window or b.is_window)
    if a.columns != b.rows and not declared_to_match:
        raise Fault(
            "operand",
            f"`{a.name}` has {a.columns} columns but `{b.name}` has {b.rows} rows",
            help="a product takes [m, k] and [k, n]; make the two agree",
            at=b.name,
        )
    longest = max(a.rows, a.columns, b.columns)
    if longest > _LONGEST_SIDE and style_of(target) != "ideal":
        raise Fault(
            "operand",
            f"a side of this product is {longest:,} long, but the cube unit takes at most {_LONGEST_SIDE:,}",
            help="split it into several products",
        )


def _kernel(dtype: DType, accumulator: DType, accumulates: bool) -> Callable[..., None]:
    # f64 is exact for 8- and 16-bit integers, and much faster than numpy's product of integers.
    working = F32.numpy if dtype.is_float else np.dtype("f8" if dtype.size <= 2 else "i8")

    def widened(values: Array) -> Array:
        if dtype is not F16:
            return values.astype(working, copy=False)
        wide = np.empty(values.shape, working)
        half.widen(values, wide)
        return wide

    def product(a: Array, b_transposed: Array) -> Array:
        result: Array = widened(a) @ widened(b_transposed).T
        return result if accumulator.is_float else result.astype(np.int64)

    def overwrite(a: Array, b_transposed: Array, out: Array) -> None:
        out[...] = product(a, b_transposed)

    def accumulate(a: Array, b_transposed: Array, start: Array, out: Array) -> None:
        np.add(start, product(a, b_transposed), out, casting="unsafe")

    return accumulate if accumulates else overwrite


def _rows_and_columns(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """An element of `a` spoils its row of the result, one of `b` its column, one of the start itself."""
    a, b_transposed, *starts = undefined
    spoiled: Array = np.logical_or.outer(a.any(axis=1), b_transposed.any(axis=1))
    for start in starts:
        spoiled |= start != 0
    return spoiled
