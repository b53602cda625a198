"""Reducing each row or each column of a tile to one value, as the vendor's routines do it."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    DType,
    InstructionSet,
    Region,
    Stackable,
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
from asmvm_isa.operands import AnyVec, Vec, nothing, style_of
from asmvm_isa.steps import by_repeats, by_strips
from asmvm_isa.tile.axis import reduce_rules
from asmvm_isa.tile.routines import (
    IMPLIED,
    copied_columns,
    finished_on_scalar_unit,
    flat_scratch,
    has_full_width,
    lanes_of,
    row_scratch,
)

instructions = InstructionSet("Tile reductions")

_F32_PER_BLOCK = BLOCK_BYTES // F32.size
_BLOCKWISE_SHAPES = ((64, 128), (32, 256), (16, 512), (8, 1024))
"""Whole f32 tiles that a `memory` routine reduces block by block, if the result is a `col` tile."""


@instructions.define("TROWSUM", pipe="V", rules=reduce_rules.OF_ROWS_BY_REPEATS)
def trowsum(target: Target, dst: Vec, src: Vec, tmp: AnyVec) -> Work:
    """Sum each valid row of `src` into column 0 of `dst`.

    Each addition rounds to the element type. 2201 adds a row's 256-byte vectors in pairs, in `tmp`,
    and then the lanes by a tree, and ends in a barrier on V. 3510 takes a tree over each vector and
    adds the results in turn. `cpu` accumulates in f32 and rounds once.

    For integers, 2201 finishes each row on S, between flags 0 from V to S and from S to V.
    """
    if _is_empty(dst, src):
        return nothing()
    columns, style, lanes = src.columns, style_of(target), lanes_of(target, src)
    order = _by_registers if style == "register" else _by_blocks if _blockwise(dst, src) else _by_vectors

    def kernel_for(rows: int) -> Reducer:
        if style == "ideal" or not src.dtype.is_float:
            return _plain(np.add, target, src.dtype, axis=1)
        total = Sum(src.dtype, target.saturate, rows, columns, lanes)
        return total.kernel(order(total), (rows, 1))

    return _row_work(target, kernel_for, dst, src, tmp, scratch_vectors=max(columns // lanes // 2, 1))


@instructions.family(
    {"TROWMAX": LARGEST, "TROWMIN": SMALLEST}, pipe="V", rules=reduce_rules.OF_ROWS_BY_REPEATS
)
def row_extremum(extremum: Extremum, target: Target, dst: Vec, src: Vec, tmp: AnyVec) -> Work:
    """Put the {.noun} element of each valid row of `src` in column 0 of `dst`. A NaN wins.

    2201 works in `tmp` if a row is longer than 256 bytes, and ends in a barrier on V. For integers it
    uses one block of `tmp`, and the flags of `TROWSUM`.
    """
    if _is_empty(dst, src):
        return nothing()
    kernel = extremum.kernel(src.dtype, 1, target.saturate)
    return _row_work(target, lambda rows: kernel, dst, src, tmp, scratch_vectors=1)


@instructions.define("TCOLSUM", pipe="V", rules=reduce_rules.OF_COLUMN_SUMS)
def tcolsum(
    target: Target, dst: Vec, src: Vec, tmp: AnyVec | None = None, binary: Literal["false", "true"] = "false"
) -> Work:
    """Sum each valid column of `src` into row 0 of `dst`, which may be the first row of `src`.

    Each addition rounds to the element type. 2201 adds row after row, and ends in a barrier on V;
    3510 adds two rows at a time. Given `tmp` and `binary=true`, both add in pairs, in `tmp`. `cpu`
    accumulates in f32 and rounds once.

    Like every reduction of columns on 2201, it overwrites the rest of the last 32-byte block of `dst`.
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
    if tmp is None or not in_pairs or style == "ideal" or (style == "memory" and rows == 1):
        work = _column_work(target, kernel, dst, src)
        work.barrier_after &= rows > 1 or tmp is not None
        return work
    work = Work(kernel, [src], [dst.shaped(1, columns)], flows.by_column)
    if style == "register":
        # It finishes one vector of columns before it starts the next.
        lanes = lanes_of(target, src)
        work.scratch = [row_scratch(target, tmp, max(rows // 2, 1), min(columns, lanes) * src.dtype.size)]
        work.overlap = by_strips(lanes)
    else:
        # The sum is complete in `tmp` before whole blocks of it are copied.
        rest = dst.window(0, columns, 1, copied_columns(columns, dst) - columns)
        work.scratch = [row_scratch(target, tmp, rows // 2, columns * src.dtype.size)]
        work.scratch += [rest] if rest.size else []
        work.overlap, work.barrier_after = "any", True
    return work


@instructions.family({"TCOLMAX": LARGEST, "TCOLMIN": SMALLEST}, pipe="V", rules=reduce_rules.OF_COLUMNS)
def column_extremum(extremum: Extremum, target: Target, dst: Vec, src: Vec) -> Work:
    """Put the {.noun} element of each valid column of `src` in row 0 of `dst`. A NaN wins.

    `dst` may be the first row of `src`. On 2201 it ends in a barrier on V.
    """
    if _is_empty(dst, src):
        return nothing()
    return _column_work(target, extremum.kernel(src.dtype, 0, target.saturate), dst, src)


@instructions.define("TROWPROD", pipe="V", rules=reduce_rules.OF_ROWS)
def trowprod(target: Target, dst: Vec, src: Vec, tmp: AnyVec) -> Work:
    """Multiply the elements of each valid row of `src`, into column 0 of `dst`.

    2201 multiplies a row's 32-byte blocks in turn, in one block of `tmp`, and then the lanes in f32,
    on S, between flags 0 from V to S and from S to V. 3510 multiplies its vectors in turn, and then one
    half of the lanes by the other until one is left. `cpu` accumulates in f32 and rounds once.
    """
    if _is_empty(dst, src):
        return nothing()
    work = Work(_row_product(target, src), [src], [dst.shaped(src.rows, 1)], flows.by_row, overlap="never")
    return _row_by_row(target, work, dst, tmp) if style_of(target) == "memory" else work


@instructions.define("TCOLPROD", pipe="V", rules=reduce_rules.OF_COLUMNS)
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


@instructions.define("TPAIRREDUCESUM", pipe="V", domain="float", rules=reduce_rules.OF_PAIRS)
def pair_sums(target: Target, dst: Vec, src: Vec) -> Work:
    """Put the sums of columns 0 and 1, 2 and 3, and so on, in the left half of `dst`.

    An odd last column is left out, and the rest of `dst` keeps its contents. If all the columns of both
    tiles are valid, 3510 packs the sums of all rows at the start of `dst`. 2201 ends in a barrier on V.
    """
    rows, columns = common_shape(dst, src)
    pairs, lanes = columns // 2, lanes_of(target, src)
    if not rows * pairs:
        return nothing()
    add = arithmetic.ADD.kernel(dst.dtype, target.saturate)
    sums: Region = dst.shaped(rows, columns).window(0, 0, rows, pairs)
    if style_of(target) == "register" and has_full_width(dst) and has_full_width(src):
        sums = dst.flat(rows * pairs).reshaped(rows, pairs)
    return Work(
        lambda source, out: add(*_neighbours(source), out),
        [src.shaped(rows, 2 * pairs)],
        [sums],
        lambda undefined, values: flows.by_element(_neighbours(undefined[0]), values),
        overlap=lambda region: by_repeats(lanes // 2 if region is sums else lanes)(region),
        barrier_after=style_of(target) == "memory",
    )


def _neighbours(source: Array) -> tuple[Array, Array]:
    return source[:, ::2], source[:, 1::2]


def _row_product(target: Target, src: Tile) -> Reducer:
    style, plain = style_of(target), _plain(np.multiply, target, src.dtype, axis=1)
    if style == "ideal" or not src.dtype.is_float:
        return plain
    lanes = lanes_of(target, src) if style == "register" else BLOCK_BYTES // src.dtype.size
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

    kernel = Stackable(kernel_for(src.rows), stacked)
    # The vendor's compiler holds no reduction of rows to be safe in place.
    work = Work(kernel, [src], [dst.shaped(src.rows, 1)], flows.by_row, overlap="never")
    if style_of(target) != "memory":
        return work
    if not src.dtype.is_float:
        return _row_by_row(target, work, dst, tmp)
    work.scratch = _row_scratch(target, dst, src, tmp, scratch_vectors)
    work.barrier_after = True
    return work


def _row_by_row(target: Target, work: Work, dst: Tile, tmp: Tile) -> Work:
    """V gathers each row in one block of `tmp`, whose lanes S then combines."""
    rows = work.outputs[0].size
    work.scratch = work.written_early = [flat_scratch(target, tmp, BLOCK_BYTES)]
    # The next row's flags order each store but the last, and whatever S stored before the routine.
    work = finished_on_scalar_unit(work, [dst.shaped(rows, 1).window(rows - 1, 0, 1, 1)])
    work.flags_after = [("S", "V", IMPLIED)] * (rows > 1) + [*work.flags_after]
    return work


def _row_scratch(target: Target, dst: Tile, src: Tile, tmp: Tile, vectors: int) -> list[Region]:
    if _blockwise(dst, src):
        return [flat_scratch(target, tmp, src.size // _F32_PER_BLOCK * F32.size)]
    lanes = lanes_of(target, src)
    if src.columns <= lanes:
        return []
    # The routine counts the columns of `tmp` in elements of `src`, whatever type `tmp` has.
    in_rows = row_scratch(target, tmp, src.rows, vectors * lanes * tmp.dtype.size)
    if tmp.dtype.size == src.dtype.size:
        return [in_rows]
    return [
        flat_scratch(target, tmp, ((src.rows - 1) * tmp.owner.capacity[1] + vectors * lanes) * src.dtype.size)
    ]


def _column_work(target: Target, kernel: Reducer, dst: Tile, src: Tile) -> Work:
    columns = src.columns
    work = Work(kernel, [src], [dst.shaped(1, columns)], flows.by_column)
    if style_of(target) != "memory":
        work.overlap = by_strips(lanes_of(target, src))
        return work
    work.barrier_after = True
    if dst.offset == src.offset:
        work.overlap = "any"
        return work
    work.overlap = "never"
    if rest := copied_columns(columns, dst, src) - columns:
        # It starts with a copy of the first row, in whole blocks.
        def with_rest(source: Array, source_rest: Array, out: Array, out_rest: Array) -> None:
            kernel(source, out)
            out_rest[...] = source_rest

        work.kernel = with_rest
        work.inputs = [src, src.window(0, columns, 1, rest)]
        work.outputs = [*work.outputs, dst.window(0, columns, 1, rest)]
        work.flow = lambda undefined, values: (flows.by_column(undefined[:1], values), undefined[1])
    return work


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
