"""Finding where each row or each column of a tile has its largest or smallest element."""

from typing import Annotated

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    Fault,
    InstructionSet,
    Region,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
    flows,
)
from asmvm_isa.dtypes import I16, I32, U16, U32
from asmvm_isa.numeric.extrema import LARGEST, SMALLEST, Extremum
from asmvm_isa.operands import AnyVec, Vec, nothing, require_row_layout, works_in_memory
from asmvm_isa.tile.element_types import require_type
from asmvm_isa.tile.scratch import flat_scratch, row_scratch

instructions = InstructionSet("Tile reductions to an index")

Indices = Annotated[Tile, Takes("ub", typed=False, written=True)]

_OF_ROWS = {"TROWARGMAX": LARGEST, "TROWARGMIN": SMALLEST}
_OF_COLUMNS = {"TCOLARGMAX": LARGEST, "TCOLARGMIN": SMALLEST}
_WIDE, _NARROW = (I32, U32), (I16, U16)


@instructions.family(_OF_ROWS, pipe="V")
def row_index(extremum: Extremum, target: Target, dst: Indices, src: Vec, tmp: AnyVec) -> Work:
    """Put the column of each valid row's first {.noun} element in column 0 of `dst`, an i32 or u32 tile.

    A NaN wins. 2201 works in `tmp` if a row is longer than 256 bytes, and ends in a barrier on V.
    """
    require_type(target, dst, *_WIDE)
    return _search_rows(extremum, target, [dst], src, tmp)


@instructions.family(_OF_ROWS, pipe="V")
def row_value_and_index(
    extremum: Extremum, target: Target, values: Vec, indices: Indices, src: Vec, tmp: AnyVec
) -> Work:
    """The same, with the elements themselves. 16-bit ones may have 16-bit indices. 2201 always uses `tmp`."""
    require_type(target, indices, *_WIDE, *(_NARROW if src.dtype.size == I16.size else ()))
    return _search_rows(extremum, target, [indices, values], src, tmp)


@instructions.family(_OF_COLUMNS, pipe="V")
def column_index(extremum: Extremum, target: Target, dst: Indices, src: Vec, tmp: AnyVec) -> Work:
    """Put the row of each valid column's first {.noun} element in row 0 of `dst`, an i32 or u32 tile.

    A NaN wins. 2201 works in `tmp`, and ends in a barrier on V.
    """
    require_type(target, dst, *_WIDE)
    return _search_columns(extremum, target, [dst], src, tmp)


@instructions.family(_OF_COLUMNS, pipe="V")
def column_value_and_index(
    extremum: Extremum, target: Target, values: Vec, indices: Indices, src: Vec, tmp: AnyVec
) -> Work:
    """The same, with the elements themselves, which have 16 or 32 bits, as their indices do."""
    require_type(target, indices, *(_NARROW if src.dtype.size == I16.size else _WIDE))
    if src.dtype.size not in (I16.size, I32.size):
        raise Fault(
            "unsupported-dtype",
            f"{target.mnemonic} gives values of 16 or 32 bits only, but `{src.name}` is {src.dtype}",
            help=f"drop `{values.name}` to get the indices alone, or convert with `TCVT` first",
            at=src.name,
        )
    return _search_columns(extremum, target, [indices, values], src, tmp)


def _search_rows(extremum: Extremum, target: Target, results: list[Tile], src: Tile, tmp: Tile) -> Work:
    if 0 in common_shape(src) or not results[0].size:
        return nothing()
    require_row_layout(target, src)
    work = _search(extremum, target, [tile.shaped(src.rows, 1) for tile in results], src, axis=1)
    if works_in_memory(target):
        work.scratch = _row_scratch(target, src, tmp, with_values=len(results) > 1)
    return work


def _search_columns(extremum: Extremum, target: Target, results: list[Tile], src: Tile, tmp: Tile) -> Work:
    if 0 in common_shape(src) or not results[0].size:
        return nothing()
    require_row_layout(target, *results)
    work = _search(extremum, target, [tile.shaped(1, src.columns) for tile in results], src, axis=0)
    if works_in_memory(target):
        # A row counter; for 16-bit elements also the best so far, and its row if no result can hold it.
        parts = 1 if src.dtype.size != I16.size else 2 if len(results) > 1 else 3
        part = min(_whole_blocks(src.columns * src.dtype.size), target.arch.vector_bytes)
        work.scratch = [flat_scratch(target, tmp, parts * part)]
    return work


def _search(extremum: Extremum, target: Target, results: list[Tile], src: Tile, axis: int) -> Work:
    """`results` are the indices, and then the values if they are wanted."""
    best = extremum.kernel(src.dtype, axis, target.saturate)

    def kernel(source: Array, indices: Array, values: Array | None = None) -> None:
        indices[...] = extremum.first_winners(source if axis else source.T).reshape(indices.shape)
        if values is not None:
            best(source, values)

    flow = flows.by_row if axis else flows.by_column
    return Work(kernel, [src], results, flow, overlap="never", barrier_after=works_in_memory(target))


def _row_scratch(target: Target, src: Tile, tmp: Tile, *, with_values: bool) -> list[Region]:
    """Each vector of a row leaves a value and an index, which are then reduced in the same way."""
    size = src.dtype.size
    lanes, pair = target.arch.vector_bytes // size, 2 * size
    vectors = -(-src.columns // lanes)
    if vectors == 1:
        if not with_values:
            return []
        if tmp.layout == "col":
            return [flat_scratch(target, tmp, src.rows * pair)]
        return [row_scratch(target, tmp, src.rows, pair)]
    pairs, values = _whole_blocks(vectors * pair), _whole_blocks(vectors * size)
    if vectors <= lanes:
        return [row_scratch(target, tmp, src.rows, pairs + values)]
    second_pairs = _whole_blocks(-(-vectors // lanes) * pair)
    return [row_scratch(target, tmp, src.rows, max(pairs, values + second_pairs) + pair)]


def _whole_blocks(size: int) -> int:
    return size + -size % BLOCK_BYTES
