"""What every matrix product shares: its types, its arithmetic and its ordering."""

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from asmvm.plugin import FRACTAL_ROWS, Array, DType, Fault, Takes, Target, Tile
from asmvm_isa.dtypes import F4E1M2X2, F4E2M1X2, F8E4M3, F8E5M2, F16, F32, I32
from asmvm_isa.numeric import half
from asmvm_isa.traits import TileRoutines

Left = Annotated[Tile, Takes("l0a")]
Right = Annotated[Tile, Takes("l0b", typed=False)]
Accumulator = Annotated[Tile, Takes("l0c", typed=False)]
Bias = Annotated[Tile, Takes("bias", typed=False)]

_MIXED_FACTORS = {F8E4M3, F8E5M2}, {F4E2M1X2, F4E1M2X2}
_SELF_ORDERING_FRACTALS = 10
"""From this many fractals of result, the hardware orders a product with its neighbours."""


def orders_itself(m: int, n: int) -> bool:
    return (m // FRACTAL_ROWS) * (n // FRACTAL_ROWS) >= _SELF_ORDERING_FRACTALS


def check_types(target: Target, a: Tile, b: Tile, accumulators: list[Tile]) -> None:
    if a.dtype is not b.dtype and {a.dtype, b.dtype} not in _MIXED_FACTORS:
        raise Fault(
            "operand",
            f"`{a.name}` is {a.dtype} but `{b.name}` is {b.dtype}; {target.mnemonic} multiplies one type",
            help="declare them alike",
            at=b.name,
            certain=True,
        )
    usual = F32 if a.dtype.is_float or a.dtype.is_encoded else I32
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


def product_kernel(dtype: DType, accumulator: DType, accumulates: bool) -> Callable[..., None]:
    # f64 is exact for 8- and 16-bit integers, and much faster than numpy's product of integers.
    working = F32.numpy if dtype.is_float or dtype.is_encoded else np.dtype("f8" if dtype.size <= 2 else "i8")

    def widened(values: Array) -> Array:
        if dtype is not F16:
            return dtype.decode(values).astype(working, copy=False)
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


def rows_and_columns(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """An element of `a` spoils its row of the result, one of `b` its column, one of the start itself."""
    a, b_transposed, *starts = undefined
    spoiled: Array = np.logical_or.outer(a.any(axis=1), b_transposed.any(axis=1))
    for start in starts:
        spoiled |= start != 0
    return spoiled
