"""Sorting and merging records of 8 bytes: a value, padded to 4 bytes, and an index."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asmvm.plugin import (
    DEBUG_ASSERT,
    Array,
    Fault,
    InstructionSet,
    MultipleOf,
    OneOf,
    Rules,
    Target,
    Tile,
    Within,
    Work,
    common_shape,
    measures,
    when,
)
from asmvm_isa.conditions import laid_out, left_out, of_type
from asmvm_isa.libraries import memory_routines, tile_routines
from asmvm_isa.operands import AnyVec, Vec, nothing, style_of, works_in_memory
from asmvm_isa.steps import MOST_REPEATS
from asmvm_isa.tile.irregular.rearrange import unmodelled_form
from asmvm_isa.tile.routines import flat_scratch, in_whole_blocks, spoiling

instructions = InstructionSet("Tile sorting")

_RECORD_BYTES = 8
_GROUP = 32
_LONGEST_STAGED_ROW = 8160
_LISTS = 4
_LIST_UNIT = 64

_HAS_RECORDS = Within(
    measures.element_size("dst"), least=2, code="unsupported-dtype", help="convert to f16 or f32 first"
)
_four_times = measures.Property("fourfold", lambda length: _LISTS * length, is_declared=False)
_groups = measures.Property(
    f"number of groups of {_GROUP}",
    lambda tile: (count := measures.valid_columns.read(tile)) and -(-count // _GROUP),
    is_declared=False,
)
_last_batch = measures.Property(
    f"number of groups, modulo {MOST_REPEATS},",
    lambda tile: (count := _groups.read(tile)) and count % MOST_REPEATS,
    is_declared=False,
)
_HAS_LAST_BATCH = Within(
    _last_batch("src"),
    least=1,
    why=f"the routine skips the last {MOST_REPEATS} groups",
    help="sort each row in two parts",
)

_SORT_RULES: Rules = [
    _HAS_RECORDS,
    of_type("idx", "i32 u32"),
    *when(
        left_out("tmp"),
        MultipleOf(measures.valid_columns("src"), _GROUP, help="add a scratch tile, as `tmp`"),
    ),
    tile_routines(
        *when(Within(_groups("src"), least=MOST_REPEATS + 1), _HAS_LAST_BATCH),
        of_type("idx", "u32"),
        laid_out("dst src idx", "row"),
    ),
]
_MERGE_RULES: Rules = [
    _HAS_RECORDS,
    tile_routines(laid_out("dst src", "row"), OneOf(measures.rows("dst src"), (1,))),
    memory_routines(
        MultipleOf(measures.value("block_len"), _LIST_UNIT, code=DEBUG_ASSERT),
        MultipleOf(
            measures.valid_columns("src"),
            _four_times("block_len"),
            code=DEBUG_ASSERT,
            help="merge what is left over with `TMRGSORT dst, tmp, src0, src1`",
        ),
    ),
]
_LIST_RULES: Rules = [
    _HAS_RECORDS,
    tile_routines(
        laid_out("dst tmp src0 src1 src2 src3", "row"), OneOf(measures.rows("dst tmp src0 src1 src2"), (1,))
    ),
]


@instructions.define("TSORT32", pipe="V", domain="float", rules=_SORT_RULES)
def tsort32(target: Target, dst: Vec, src: Vec, idx: AnyVec, tmp: AnyVec | None = None) -> Work:
    """Sort each 32 valid columns of `src`, largest first, into records of a value and its `idx`.

    A record has 8 bytes: two f32 columns of `dst`, or four of f16. Equal values keep their order.
    `idx` may have one row for all. A last group of fewer than 32 needs `tmp`, and on a chip room for 32
    records in `dst`. A chip sorts as many rows as `dst` has valid.
    """
    (rows, columns), width = common_shape(src), _RECORD_BYTES // src.dtype.size
    if not (src.size and dst.size):
        return nothing()
    on_chip = style_of(target) != "ideal"
    if on_chip and not dst.is_address:
        rows = dst.rows
    group = np.arange(columns) // _GROUP

    def order(values: Array) -> Array:
        return np.argsort((group << 33) - _ranks(values), axis=1, kind="stable")

    def records(values: Array, indices: Array, by: Array) -> Array:
        fields = np.broadcast_arrays(values.view(src.dtype.bits).astype("u4"), indices.view("u4"))
        return np.stack([np.take_along_axis(field, by, 1) for field in fields], -1).reshape(rows, -1)

    def kernel(values: Array, indices: Array, out: Array) -> None:
        out[...] = records(values, indices, order(values)).view(out.dtype)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        spoiled = np.logical_or.reduceat(undefined[0] != 0, np.arange(0, columns, _GROUP), axis=1)
        moved = records(undefined[0], undefined[1], order(values[0])).view(src.dtype.bits)
        return np.asarray((moved != 0) | spoiled[:, group].repeat(width, axis=1))

    inputs = [src.shaped(rows, columns), idx.shaped(1 if idx.rows == 1 else rows, columns)]
    work = Work(kernel, inputs, [dst.shaped(rows, columns * width)], flow, overlap="never")
    work.barrier_after = works_in_memory(target)
    missing = -columns % _GROUP
    if tmp is None or not missing:
        return work
    is_staged = columns * (1 if works_in_memory(target) else src.dtype.size) <= _LONGEST_STAGED_ROW
    work.scratch = [flat_scratch(target, tmp, (columns + missing if is_staged else _GROUP) * src.dtype.size)]
    written = (columns + missing) * width
    if on_chip and written > dst.capacity[1]:
        raise Fault(
            "operand",
            f"TSORT32 writes whole groups of {_GROUP} records, {written} columns in all, "
            f"but `{dst.name}` has {dst.capacity[1]}",
            help=f"declare `{dst.name}` with {written} columns",
            at=dst.name,
        )
    return spoiling(work, dst, range(rows), range(columns * width, min(written, dst.capacity[1])))


@instructions.define("TMRGSORT", pipe="V", domain="float", rules=_MERGE_RULES)
def tmrgsort(target: Target, dst: Vec, src: Vec, block_len: int) -> Work:
    """Merge each four neighbouring lists of `block_len` columns into one, largest first.

    The lists hold the records of `TSORT32`, in one row. It merges and does not sort: a list that is
    out of order stays so. Columns after the last four whole lists are left out.
    """
    columns, width = common_shape(src)[1], _RECORD_BYTES // src.dtype.size
    if not (src.size and dst.size):
        return nothing()
    if block_len <= 0 or block_len % width:
        message = f"a list of {block_len} columns is no positive number of records, which have {width} each"
        raise Fault(
            "operand", message, help=f"start with {_GROUP * width}, and multiply by {_LISTS} each round"
        )
    merges = columns // (_LISTS * block_len)
    if not 1 <= merges <= MOST_REPEATS:
        raise Fault(
            "operand",
            f"the {columns} valid columns of `{src.name}` are not 1 to {MOST_REPEATS} times "
            f"{_LISTS} lists of {block_len}",
            help="merge fewer lists with `TMRGSORT dst, tmp, src0, src1`, and more in several parts",
            at=src.name,
        )
    merged = merges * _LISTS * block_len
    return _merge(dst.shaped(1, merged), [src.shaped(1, merged)], merges, _LISTS)


@instructions.define("TMRGSORT", pipe="V", domain="float", rules=_LIST_RULES)
def tmrgsort_lists(
    target: Target,
    dst: Vec,
    tmp: Vec,
    src0: Vec,
    src1: Vec,
    src2: Vec | None = None,
    src3: Vec | None = None,
    *,
    exhausted: int = 0,
) -> Work:
    """Merge two to four lists in `tmp`, and keep as much as the valid columns of `dst` hold.

    A chip copies them in whole 32-byte blocks, and what follows the last record is undefined.
    `dst` may be one of the lists. Stopping at the first `exhausted` list is not modelled, so the C++
    form's `executedNumList` is left out.
    """
    if exhausted:
        raise unmodelled_form(target, "with `exhausted`", "merge the lists to their ends")
    given = [tile for tile in (src0, src1, src2, src3) if tile is not None]
    width = _RECORD_BYTES // dst.dtype.size
    lists = [tile.shaped(1, tile.columns - tile.columns % width) for tile in given if tile.size >= width]
    total = sum(tile.size for tile in lists)
    if not (total and dst.size):
        return nothing()
    columns = common_shape(dst)[1]
    work = _merge(dst.shaped(1, min(columns, total)), lists, 1, 1)
    scratch = flat_scratch(target, tmp, total * dst.dtype.size)
    work = replace(work, scratch=[scratch], overlap="any", read_early=lists, written_early=[scratch])
    if style_of(target) == "ideal":
        return work
    return spoiling(work, dst, range(1), range(min(columns, total), in_whole_blocks(dst, columns)))


def _merge(dst: Tile, sources: Sequence[Tile], merges: int, lists_in_each: int) -> Work:
    width = _RECORD_BYTES // dst.dtype.size

    def order(arrays: Sequence[Array]) -> Array:
        # A record leaves no sooner than those before it in its list, so it ranks as the least of them.
        ranks = [_ranks(array[0, ::width]).reshape(merges, lists_in_each, -1) for array in arrays]
        heads = np.hstack([np.minimum.accumulate(each, axis=-1).reshape(merges, -1) for each in ranks])
        return np.argsort(-heads, axis=1, kind="stable")[..., None]

    def records(arrays: Sequence[Array]) -> Array:
        return np.hstack([array.reshape(merges, -1, width) for array in arrays])

    def kernel(*arrays: Array) -> None:
        *lists, out = arrays
        out[...] = np.take_along_axis(records(lists), order(lists), 1).ravel()[: dst.size]

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        marks = records(undefined) != 0
        spoiled = marks[..., :1].any(axis=1, keepdims=True)
        return np.asarray((np.take_along_axis(marks, order(values), 1) | spoiled).ravel()[: dst.size])

    return Work(kernel, sources, [dst], flow, overlap="never")


def _ranks(values: Array) -> Array:
    """Integers in the order of these floats. A NaN lies beyond the infinity of its sign."""
    bits = values.view(f"i{values.itemsize}").astype(np.int64)
    return np.where(bits < 0, -(bits + (1 << 8 * values.itemsize - 1)), bits)
