"""Products whose right factor keeps only two of every four elements."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Array,
    Fault,
    InstructionSet,
    Takes,
    Target,
    Tile,
    Work,
)
from asmvm_isa.cube.fractals import FRACTAL_BYTES, factor, fields
from asmvm_isa.cube.mmad import PRODUCT_RULES, summed_into
from asmvm_isa.dtypes import U8
from asmvm_isa.operands import copy_of_two, nothing, round_up
from asmvm_isa.tile.cube.products import (
    Accumulator,
    Bias,
    Left,
    Right,
    check_types,
    product_kernel,
    rows_and_columns,
)

instructions = InstructionSet("Sparse matrix products")

_PER_BYTE = 4
"""Indices of two bits, the first one lowest."""
_LAST_INDEX = 2


@instructions.define("LOAD2D_SPARSE", pipe="MTE1", rules=[fields(16, "start"), fields(8, "repeat")])
def load2d_sparse(
    target: Target,
    dst: Annotated[Tile, Takes("l0b")],
    src: Annotated[Tile, Takes("l1")],
    dst_indices: Annotated[Tile, Takes("sparse", typed=False, written=True)],
    src_indices: Annotated[Tile, Takes("l1", typed=False)],
    *,
    repeat: int = 1,
    start: int = 0,
) -> Work:
    """Copy `repeat` consecutive fractals, from number `start`, and the 128 bytes of indices that each has.

    `dst_indices` stands for all of L0B: the indices land in it at a quarter of the address of `dst`.
    """
    count, skip = repeat * FRACTAL_BYTES, start * FRACTAL_BYTES
    return copy_of_two(
        [src.flat(count, skip=skip), src_indices.flat(count // _PER_BYTE, skip=skip // _PER_BYTE, dtype=U8)],
        [dst.flat(count), dst_indices.flat(count // _PER_BYTE, skip=dst.offset // _PER_BYTE, dtype=U8)],
    )


@instructions.define("MMAD_SPARSE", pipe="M", rules=PRODUCT_RULES)
def mmad_sparse(
    target: Target,
    c: Accumulator,
    a: Left,
    b: Right,
    indices: Annotated[Tile, Takes("sparse", typed=False)],
    bias: Bias | None = None,
    *,
    m: int,
    k: int,
    n: int,
    accumulate: int = 0,
    unit_flag: int = 0,
) -> Work:
    """As `MMAD`, but `b` holds only two of every four elements of a column, and so has `k / 2` rows.

    Each has an index from 0 to 2, which `LOAD2D_SPARSE` put in `indices`. That of the first of a pair counts
    from the first of the four places, and that of the second from the second.
    """
    check_types(target, a, b, [c] if bias is None else [c, bias])
    if not (m and k and n):
        return nothing()
    if k % (2 * BLOCK_BYTES):
        message = f"`k` is {k}, and a sparse product that ends within a fractal of `b` is not modelled"
        raise Fault("not-modelled", message, help=f"pad `k` to a multiple of {2 * BLOCK_BYTES}", at="k")
    columns, depth = round_up(n, FRACTAL_ROWS), k // 2
    line = BLOCK_BYTES // _PER_BYTE
    dims = [(columns, line), (depth // BLOCK_BYTES, columns * line), (line, 1)]
    packed = indices.strided(dims, skip=b.offset // _PER_BYTE, dtype=U8).reshaped(columns, depth // _PER_BYTE)
    multiply = product_kernel(a.dtype, c.dtype, accumulates=bias is not None or bool(accumulate))
    pair, member = np.divmod(np.arange(depth), 2)

    def kernel(left: Array, kept: Array, packed: Array, *rest: Array) -> None:
        places = 4 * pair + member + np.minimum(_unpacked(packed), _LAST_INDEX)
        spread = np.zeros((columns, k), np.int16)
        np.add.at(spread, (np.arange(columns)[:, None], places), kept)
        multiply(left, spread, *rest)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        left, kept, packed, *starts = undefined
        misplaced = (_unpacked(values[2]) > _LAST_INDEX) | (_unpacked(packed) != 0)
        return rows_and_columns([left, (kept != 0) | misplaced, *starts], values)

    factors = [factor(a, round_up(m, FRACTAL_ROWS), k), factor(b, columns, depth), packed]
    return summed_into(Work(kernel, factors, [], flow), c, bias, m, n, accumulate, unit_flag)


def _unpacked(packed: Array) -> Array:
    indices: Array = packed[:, :, None] >> 2 * np.arange(_PER_BYTE) & 3
    return indices.reshape(len(packed), -1)
