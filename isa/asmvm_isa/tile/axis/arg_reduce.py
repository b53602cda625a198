"""Finding where each row or each column of a tile has its largest or smallest element."""

from collections.abc import Callable

import numpy as np

from asmvm.plugin import (
    DEBUG_ASSERT,
    Array,
    InstructionSet,
    OneOf,
    Region,
    Rule,
    Same,
    Target,
    Tile,
    Within,
    Work,
    common_shape,
    flows,
    measures,
    when,
)
from asmvm_isa.conditions import of_size, of_type
from asmvm_isa.dtypes import F16, F32, I16
from asmvm_isa.libraries import memory_routines, tile_routines
from asmvm_isa.numeric.extrema import LARGEST, SMALLEST, Extremum
from asmvm_isa.operands import AnyResult, AnyVec, Vec, nothing, style_of, whole_blocks, works_in_memory
from asmvm_isa.steps import by_strips
from asmvm_isa.tile.axis.reduce_rules import LONG_ROW_SCRATCH, column_results, row_results
from asmvm_isa.tile.routines import (
    finished_on_scalar_unit,
    flat_scratch,
    lanes_of,
    overrunning_scratch,
    row_scratch,
)

instructions = InstructionSet("Tile reductions to an index")


_OF_ROWS = {"TROWARGMAX": LARGEST, "TROWARGMIN": SMALLEST}
_OF_COLUMNS = {"TCOLARGMAX": LARGEST, "TCOLARGMIN": SMALLEST}
_WIDE, _NARROW = "i32 u32", "i16 u16"
_HAS_16_BITS = of_size("src", 2)
_HAS_OTHER_SIZE = of_size("src", 1, 4, 8)
_WIDE_RESULT = of_type("dst", _WIDE)
_WIDE_INDICES = when(_HAS_OTHER_SIZE, of_type("indices", _WIDE))
_SCRATCH_LIKE_SOURCE = memory_routines(Same(measures.dtype("src tmp")))
_ROWS_COUNTED_IN_F16 = 2049


def _one_row_each(names: str) -> list[Rule]:
    return [*column_results(names), OneOf(measures.valid_rows(names), (1,), code=DEBUG_ASSERT)]


@instructions.family(
    _OF_ROWS,
    pipe="V",
    rules=[_WIDE_RESULT, tile_routines(*row_results("dst")), memory_routines(*LONG_ROW_SCRATCH)],
)
def row_index(extremum: Extremum, target: Target, dst: AnyResult, src: Vec, tmp: AnyVec) -> Work:
    """Put the column of each valid row's first {.noun} element in column 0 of `dst`, an i32 or u32 tile.

    A NaN wins. 2201 ends in a barrier on V. If a row is longer than 256 bytes, it works in `tmp` and
    finishes on S, between flags 0 from V to S and from S to V.
    """
    return _search_rows(extremum, target, [dst], src, tmp)


@instructions.family(
    _OF_ROWS,
    pipe="V",
    rules=[
        *_WIDE_INDICES,
        *when(_HAS_16_BITS, of_type("indices", f"{_WIDE} {_NARROW}")),
        tile_routines(*row_results("values indices")),
        memory_routines(*LONG_ROW_SCRATCH),
    ],
)
def row_value_and_index(
    extremum: Extremum, target: Target, values: Vec, indices: AnyResult, src: Vec, tmp: AnyVec
) -> Work:
    """The same, with the elements themselves. 16-bit ones may have 16-bit indices.

    2201 always uses `tmp`, and also finishes on S if a result is declared with several columns.
    """
    return _search_rows(extremum, target, [indices, values], src, tmp)


@instructions.family(
    _OF_COLUMNS,
    pipe="V",
    rules=[
        _WIDE_RESULT,
        tile_routines(*_one_row_each("dst")),
        _SCRATCH_LIKE_SOURCE,
        memory_routines.when(
            _HAS_16_BITS,
            Within(
                measures.valid_rows("src"),
                most=_ROWS_COUNTED_IN_F16,
                why="the routine widens its indices by way of f16, which rounds larger ones",
                help="ask for the values too, with 16-bit indices",
            ),
        ),
    ],
)
def column_index(extremum: Extremum, target: Target, dst: AnyResult, src: Vec, tmp: AnyVec) -> Work:
    """Put the row of each valid column's first {.noun} element in row 0 of `dst`, an i32 or u32 tile.

    2201 works in up to 512 bytes of `tmp`, or 768 for 16-bit elements, and ends in a barrier on V. It runs
    past the end of a smaller `tmp`, which is a warning. It compares the bits of integers as floats, and
    gives the last row for a column that holds a NaN. On 3510 a NaN wins only in row 0; on `cpu`, anywhere.
    """
    return _search_columns(extremum, target, [dst], src, tmp)


@instructions.family(
    _OF_COLUMNS,
    pipe="V",
    rules=[
        of_size(
            "src",
            2,
            4,
            code="unsupported-dtype",
            help="drop `{values}` to get the indices alone, or convert with `TCVT` first",
        ),
        *_WIDE_INDICES,
        *when(_HAS_16_BITS, of_type("indices", _NARROW)),
        tile_routines(*_one_row_each("values indices")),
        _SCRATCH_LIKE_SOURCE,
    ],
)
def column_value_and_index(
    extremum: Extremum, target: Target, values: Vec, indices: AnyResult, src: Vec, tmp: AnyVec
) -> Work:
    """The same, with the elements themselves, which have 16 or 32 bits, as their indices do."""
    return _search_columns(extremum, target, [indices, values], src, tmp)


def _search_rows(extremum: Extremum, target: Target, results: list[Tile], src: Tile, tmp: Tile) -> Work:
    """`results` are the indices, and then the values if they are wanted."""
    if 0 in common_shape(src) or not results[0].size:
        return nothing()
    outputs = [tile.shaped(src.rows, 1) for tile in results]
    work = Work(_first_winners(extremum, target, src, axis=1), [src], outputs, flows.by_row, overlap="never")
    if works_in_memory(target):
        with_values = len(results) > 1
        work.scratch = _row_scratch(target, src, tmp, with_values=with_values)
        work.barrier_after = True
        is_strided = any(tile.owner.capacity[1] > 1 for tile in results)
        if src.columns > lanes_of(target, src) or (with_values and is_strided):
            return finished_on_scalar_unit(work)
    return work


def _search_columns(extremum: Extremum, target: Target, results: list[Tile], src: Tile, tmp: Tile) -> Work:
    if 0 in common_shape(src) or not results[0].size:
        return nothing()
    search = {"memory": _running_extremum, "register": _strict_improvements, "ideal": _first_winners}
    outputs = [tile.shaped(1, src.columns) for tile in results]
    work = Work(search[style_of(target)](extremum, target, src), [src], outputs, flows.by_column)
    work.overlap = by_strips(lanes_of(target, src))
    if works_in_memory(target):
        # A row counter, the best so far, and its row if no result can hold it.
        parts = 3 if src.dtype.size == I16.size and len(results) == 1 else 2
        part = min(whole_blocks(src.columns * src.dtype.size), target.arch.vector_bytes)
        work.scratch, work.faults = overrunning_scratch(target, tmp, parts * part)
        work.overlap, work.barrier_after = "never", True
    return work


def _first_winners(extremum: Extremum, target: Target, src: Tile, axis: int = 0) -> Callable[..., None]:
    best = extremum.kernel(src.dtype, axis, target.saturate)

    def kernel(source: Array, indices: Array, values: Array | None = None) -> None:
        # A result may lie over the source.
        found = extremum.first_winners(source if axis else source.T).reshape(indices.shape)
        if values is not None:
            best(source, values)
        indices[...] = found

    return kernel


def _running_extremum(extremum: Extremum, target: Target, src: Tile) -> Callable[..., None]:
    """A row takes the lead unless the extremum so far is at least as good, which a NaN never is."""
    as_float = F16 if src.dtype.size == F16.size else F32
    best = extremum.kernel(as_float, 0, target.saturate and src.dtype.is_float)

    def kernel(source: Array, indices: Array, values: Array | None = None) -> None:
        floats = source.view(as_float.numpy)
        extrema = extremum.pick.reduce(floats, 0)
        indices[...] = np.where(np.isnan(extrema), len(source) - 1, (floats == extrema).argmax(0))
        if values is not None:
            best(floats, values.view(as_float.numpy))

    return kernel


def _strict_improvements(extremum: Extremum, target: Target, src: Tile) -> Callable[..., None]:
    """A row takes the lead only if it is better, so a NaN neither gains nor loses it."""
    loser = extremum.loser(src.dtype)

    def kernel(source: Array, indices: Array, values: Array | None = None) -> None:
        is_nan = source != source
        numbers = np.where(is_nan, loser, source)
        wins = (numbers == extremum.pick.reduce(numbers, 0)) & ~is_nan
        found = np.where(is_nan[:1], 0, wins.argmax(0))
        if values is not None:
            values[...] = np.take_along_axis(source, found, 0)
        indices[...] = found

    return kernel


def _row_scratch(target: Target, src: Tile, tmp: Tile, *, with_values: bool) -> list[Region]:
    """Each vector of a row leaves a value and an index, which are then reduced in the same way."""
    size = src.dtype.size
    lanes, pair = target.arch.vector_bytes // size, 2 * size
    vectors = -(-src.columns // lanes)
    if vectors == 1:
        return [flat_scratch(target, tmp, src.rows * pair)] if with_values else []
    pairs, values = whole_blocks(vectors * pair), whole_blocks(vectors * size)
    if vectors <= lanes:
        return [row_scratch(target, tmp, src.rows, pairs + values)]
    second_pairs = whole_blocks(-(-vectors // lanes) * pair)
    return [row_scratch(target, tmp, src.rows, max(pairs, values + second_pairs) + pair)]
