"""Reducing each row or each column of a tile to one value, as the vendor's routines do it."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from asmvm.model.work import Stackable
from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    DType,
    InstructionSet,
    Region,
    Target,
    Tile,
    Work,
    common_shape,
    flows,
)
from asmvm_isa.dtypes import F32
from asmvm_isa.numeric import arithmetic, casts
from asmvm_isa.numeric.extrema import LARGEST, SMALLEST, Extremum, Reducer
from asmvm_isa.numeric.trees import Product, Sum
from asmvm_isa.operands import AnyVec, Vec, nothing, require_row_layout, style_of
from asmvm_isa.tile.scratch import flat_scratch, row_scratch

instructions = InstructionSet("Tile reductions")

_F32_PER_BLOCK = BLOCK_BYTES // F32.size
_BLOCKWISE_SHAPES = ((64, 128), (32, 256), (16, 512), (8, 1024))
"""Whole f32 tiles that a `memory` routine reduces block by block, if the result is a `col` tile."""


@instructions.define("TROWSUM", pipe="V")
def trowsum(target: Target, dst: Vec, src: Vec, tmp: AnyVec) -> Work:
    """Sum each valid row of `src` into column 0 of `dst`.

    Each addition rounds to the element type. 2201 adds a row's 256-byte vectors in pairs, in `tmp`,
    and then the lanes by a tree, and ends in a barrier on V. 3510 takes a tree over each vector and
    adds the results in turn. `cpu` accumulates in f32 and rounds once.
    """
    if _is_empty(dst, src):
        return nothing()
    columns, style, lanes = src.columns, style_of(target), _lanes(target, src)
    order = _by_registers if style == "register" else _by_blocks if _blockwise(dst, src) else _by_vectors

    def kernel_for(rows: int) -> Reducer:
        if style == "ideal" or not src.dtype.is_float:
            return _plain(np.add, target, src.dtype, axis=1)
        total = Sum(src.dtype, target.saturate, rows, columns, lanes)
        return total.kernel(order(total), (rows, 1))

    return _row_work(target, kernel_for, dst, src, tmp, scratch_vectors=max(columns // lanes // 2, 1))


@instructions.family({"TROWMAX": LARGEST, "TROWMIN": SMALLEST}, pipe="V")
def row_extremum(extremum: Extremum, target: Target, dst: Vec, src: Vec, tmp: AnyVec) -> Work:
    """Put the {.noun} element of each valid row of `src` in column 0 of `dst`. A NaN wins.

    2201 works in `tmp` if a row is longer than 256 bytes, and ends in a barrier on V.
    """
    if _is_empty(dst, src):
        return nothing()
    kernel = extremum.kernel(src.dtype, 1, target.saturate)
    return _row_work(target, lambda rows: kernel, dst, src, tmp, scratch_vectors=1)


@instructions.define("TCOLSUM", pipe="V")
def tcolsum(
    target: Target, dst: Vec, src: Vec, tmp: AnyVec | None = None, binary: Literal["false", "true"] = "false"
) -> Work:
    """Sum each valid column of `src` into row 0 of `dst`, which may be the first row of `src`.

    Each addition rounds to the element type. 2201 adds row after row, and ends in a barrier on V;
    3510 adds two rows at a time. Given `tmp` and `binary=true`, both add in pairs, in `tmp`. `cpu`
    accumulates in f32 and rounds once.
    """
    if _is_empty(dst, src):
        return nothing()
    rows, columns = src.shape
    style, in_pairs = style_of(target), tmp is not None and binary == "true"
    if style == "ideal" or not src.dtype.is_float:
        kernel = _plain(np.add, target, src.dtype, axis=0)
    else:
        total = Sum(src.dtype, target.saturate, rows, columns)
        kernel = total.kernel(_down_columns(total, style, in_pairs), (1, columns))
    work = _column_work(target, kernel, dst, src)
    work.barrier_after &= rows > 1 or tmp is not None
    if tmp is not None and in_pairs and style != "ideal" and rows > 1:
        # A `register` routine finishes one vector of columns before it starts the next.
        width = min(columns, _lanes(target, src)) if style == "register" else columns
        work.scratch = [row_scratch(target, tmp, rows // 2, width * src.dtype.size)]
    return work


@instructions.family({"TCOLMAX": LARGEST, "TCOLMIN": SMALLEST}, pipe="V")
def column_extremum(extremum: Extremum, target: Target, dst: Vec, src: Vec) -> Work:
    """Put the {.noun} element of each valid column of `src` in row 0 of `dst`. A NaN wins.

    `dst` may be the first row of `src`. On 2201 it ends in a barrier on V.
    """
    if _is_empty(dst, src):
        return nothing()
    return _column_work(target, extremum.kernel(src.dtype, 0, target.saturate), dst, src)


@instructions.define("TROWPROD", pipe="V")
def trowprod(target: Target, dst: Vec, src: Vec, tmp: AnyVec) -> Work:
    """Multiply the elements of each valid row of `src`, into column 0 of `dst`.

    2201 multiplies a row's 32-byte blocks in turn, in one block of `tmp`, and then the lanes in f32,
    between barriers on V. 3510 multiplies its vectors in turn, and then one half of the lanes by the
    other until one is left. `cpu` accumulates in f32 and rounds once.
    """
    if _is_empty(dst, src):
        return nothing()
    require_row_layout(target, src)
    work = Work(_row_product(target, src), [src], [dst.shaped(src.rows, 1)], flows.by_row, overlap="never")
    if style_of(target) == "memory":
        work.scratch = [flat_scratch(target, tmp, BLOCK_BYTES)]
        work.barrier_before = work.barrier_after = True
    return work


@instructions.define("TCOLPROD", pipe="V")
def tcolprod(target: Target, dst: Vec, src: Vec) -> Work:
    """Multiply the elements of each valid column of `src`, into row 0 of `dst`, in the order of `TCOLSUM`."""
    if _is_empty(dst, src):
        return nothing()
    rows, columns = src.shape
    if style_of(target) == "ideal" or not src.dtype.is_float:
        kernel = _plain(np.multiply, target, src.dtype, axis=0)
    else:
        product = Product(src.dtype, target.saturate, rows, columns)
        kernel = product.kernel(_down_columns(product, style_of(target), in_pairs=False), (1, columns))
    return _column_work(target, kernel, dst, src)


@instructions.define("TPAIRREDUCESUM", pipe="V", domain="float")
def pair_sums(target: Target, dst: Vec, src: Vec) -> Work:
    """Put the sums of columns 0 and 1, 2 and 3, and so on, in the left half of `dst`, and 0 in the rest.

    An odd last column is added to 0. This is the documented result; the vendor's routines seem to
    store only whole pairs, so do not rely on the rest. On 2201 it ends in a barrier on V.
    """
    rows, columns = common_shape(dst, src)
    add = arithmetic.ADD.kernel(dst.dtype, target.saturate)

    def kernel(source: Array, out: Array) -> None:
        add(*_neighbours(source), out)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return flows.by_element(_neighbours(undefined[0]), values)

    return Work(
        kernel,
        [src.shaped(rows, columns)],
        [dst.shaped(rows, columns)],
        flow,
        barrier_after=style_of(target) == "memory",
    )


def _neighbours(source: Array) -> tuple[Array, Array]:
    """The even and the odd columns, each filled up with zeros to the width of the source."""
    padded = np.concatenate([source, np.zeros_like(source)], axis=1)
    return padded[:, ::2], padded[:, 1::2]


def _row_product(target: Target, src: Tile) -> Reducer:
    style, plain = style_of(target), _plain(np.multiply, target, src.dtype, axis=1)
    if style == "ideal" or not src.dtype.is_float:
        return plain
    lanes = _lanes(target, src) if style == "register" else BLOCK_BYTES // src.dtype.size
    product = Product(src.dtype, target.saturate, src.rows, src.columns, lanes)
    partial = product.add(np.ones_like(product.vectors[0]), product.vectors[0])
    product.add_onto(partial, *product.vectors[1:])
    while style == "register" and partial.shape[1] > 1:
        partial = product.add(*np.hsplit(partial, 2))
    in_lanes = product.kernel(partial, partial.shape)

    def kernel(source: Array, out: Array) -> None:
        in_lanes(source, partial)
        plain(partial, out)

    return kernel


def _is_empty(dst: Tile, src: Tile) -> bool:
    return 0 in common_shape(src) or not dst.size


def _row_work(
    target: Target,
    kernel_for: Callable[[int], Reducer],
    dst: Tile,
    src: Tile,
    tmp: Tile,
    scratch_vectors: int,
) -> Work:
    """`kernel_for` takes a number of rows."""

    def stacked(layers: int) -> Reducer:
        taller = kernel_for(layers * src.rows)
        return lambda source, out: taller(source.reshape(-1, src.columns), out.reshape(-1, 1))

    require_row_layout(target, src)
    kernel = Stackable(kernel_for(src.rows), stacked)
    work = Work(kernel, [src], [dst.shaped(src.rows, 1)], flows.by_row, overlap="never")
    if style_of(target) == "memory":
        work.scratch = _row_scratch(target, dst, src, tmp, scratch_vectors)
        work.barrier_before = not src.dtype.is_float
        work.barrier_after = True
    return work


def _row_scratch(target: Target, dst: Tile, src: Tile, tmp: Tile, vectors: int) -> list[Region]:
    if not src.dtype.is_float:
        return [flat_scratch(target, tmp, BLOCK_BYTES)]
    if _blockwise(dst, src):
        return [flat_scratch(target, tmp, src.size // _F32_PER_BLOCK * F32.size)]
    if src.columns <= _lanes(target, src):
        return []
    return [row_scratch(target, tmp, src.rows, vectors * target.arch.vector_bytes)]


def _column_work(target: Target, kernel: Reducer, dst: Tile, src: Tile) -> Work:
    require_row_layout(target, dst, src)
    return Work(
        kernel,
        [src],
        [dst.shaped(1, src.columns)],
        flows.by_column,
        overlap="any" if dst.offset == src.offset else "never",
        barrier_after=style_of(target) == "memory",
    )


def _lanes(target: Target, tile: Tile) -> int:
    return target.arch.vector_bytes // tile.dtype.size


def _blockwise(dst: Tile, src: Tile) -> bool:
    whole = src.shape == src.owner.capacity
    return whole and src.dtype is F32 and dst.layout == "col" and src.shape in _BLOCKWISE_SHAPES


def _plain(fold: np.ufunc, target: Target, dtype: DType, axis: int) -> Reducer:
    """For integers, which wrap to the same result in any order, and for floats that are rounded once."""
    if not dtype.is_float or dtype is F32:
        return lambda source, out: np.copyto(out, fold.reduce(source, axis, out.dtype, keepdims=True))
    narrow = casts.converter(F32, dtype, saturate=target.saturate)
    return lambda source, out: narrow(fold.reduce(source.astype(F32.numpy), axis, keepdims=True), out)


def _by_vectors(total: Sum) -> Array:
    """A row's whole vectors in pairs, with an odd one and the tail added to the first; then the lanes."""
    vectors = total.vectors
    whole, tail = divmod(total.columns, total.lanes)
    if not whole:
        return total.adjacent_tree(total.terms, total.lanes)
    partial = total.pairs(vectors[:whole], odd_onto=0)
    if tail:
        total.add_onto(partial[0, :, :tail], vectors[whole, :, :tail])
    return total.adjacent_tree(total.pairwise(partial, odd_onto=-1), total.lanes)


def _by_blocks(total: Sum) -> Array:
    """A tree over each block, and again while 64 sums are left of a row; blocks in pairs; a last tree."""
    rows = len(total.terms)
    sums = total.adjacent_tree(total.terms, _F32_PER_BLOCK)
    if sums.size // rows >= _F32_PER_BLOCK**2:
        sums = total.adjacent_tree(sums, _F32_PER_BLOCK)
    blocks = sums.reshape(rows, -1, _F32_PER_BLOCK).swapaxes(0, 1)
    return total.adjacent_tree(total.pairwise(blocks, odd_onto=-1), _F32_PER_BLOCK)


def _by_registers(total: Sum) -> Array:
    """A tree over each vector, the results added in turn to zero."""
    first, *rest = total.adjacent_tree(total.terms, total.lanes).reshape(len(total.terms), -1).T
    return total.add_onto(total.add(np.zeros_like(first), first), *rest)


def _down_columns(total: Sum, style: str, in_pairs: bool) -> Array:
    rows = total.terms
    if in_pairs:
        return total.pairwise(rows, odd_onto=0 if style == "memory" else -1)
    if style == "memory":
        return total.add_onto(*rows)
    odd_last = rows[-1:] if len(rows) % 2 == 0 else ()
    return total.add_onto(rows[0], *total.neighbours(rows[1:]), *odd_last)
