"""Sorting and merging records of 8 bytes: a value, padded to 4 bytes, and an index."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asmvm.plugin import Array, Fault, InstructionSet, Target, Tile, Work, common_shape
from asmvm_isa.operands import AnyVec, Vec, nothing, require_row_layout, works_in_memory
from asmvm_isa.tile.gather import require_indices
from asmvm_isa.tile.rearrange import unmodelled_form
from asmvm_isa.tile.scratch import flat_scratch

instructions = InstructionSet("Tile sorting")

_RECORD_BYTES = 8
_GROUP = 32
_LONGEST_STAGED_ROW = 8160
_LISTS = 4
_LIST_UNIT = 64
_MOST_REPEATS = 255


@instructions.define("TSORT32", pipe="V", domain="float")
def tsort32(target: Target, dst: Vec, src: Vec, idx: AnyVec, tmp: AnyVec | None = None) -> Work:
    """Sort each 32 valid columns of `src`, largest first, into records of a value and its `idx`.

    A record has 8 bytes: two f32 columns of `dst`, or four of f16. Equal values keep their order.
    `idx` may have one row for all. A last group of fewer than 32 needs `tmp`.
    """
    _require_sortable(target, dst, src)
    require_indices(target, idx, (4,))
    (rows, columns), width = common_shape(src), _RECORD_BYTES // src.dtype.size
    if not (src.size and dst.size):
        return nothing()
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

    inputs = [src, idx.shaped(1 if idx.rows == 1 else rows, columns)]
    work = Work(kernel, inputs, [dst.shaped(rows, columns * width)], flow, overlap="never")
    work.barrier_after = works_in_memory(target)
    if missing := -columns % _GROUP:
        if tmp is None:
            message = f"`{src.name}` has {columns} valid columns, which is no multiple of {_GROUP}"
            raise Fault("operand", message, help="add a scratch tile, as `tmp`", at=src.name)
        is_staged = columns * (1 if works_in_memory(target) else src.dtype.size) <= _LONGEST_STAGED_ROW
        padding = dst.window(
            0, columns * width, rows, min(missing * width, dst.capacity[1] - columns * width)
        )
        staged = columns + missing if is_staged else _GROUP
        work.scratch = [flat_scratch(target, tmp, staged * src.dtype.size), *[padding] * bool(padding.size)]
    return work


@instructions.define("TMRGSORT", pipe="V", domain="float")
def tmrgsort(target: Target, dst: Vec, src: Vec, block_len: int) -> Work:
    """Merge each four neighbouring lists of `block_len` columns into one, largest first.

    The lists hold the records of `TSORT32`, in one row. It merges and does not sort: a list that is
    out of order stays so.
    """
    _require_sortable(target, dst, src)
    columns = common_shape(src)[1]
    if not (src.size and dst.size):
        return nothing()
    if block_len <= 0 or block_len % _LIST_UNIT:
        message = f"a list of {block_len} columns is no positive multiple of {_LIST_UNIT}"
        raise Fault("operand", message, help=f"start with {_LIST_UNIT}, and multiply by {_LISTS} each round")
    merges, rest = divmod(columns, _LISTS * block_len)
    if rest or merges > _MOST_REPEATS:
        raise Fault(
            "operand",
            f"the {columns} valid columns of `{src.name}` are not 1 to {_MOST_REPEATS} times "
            f"{_LISTS} lists of {block_len}",
            help="merge what is left over with `TMRGSORT dst, tmp, src0, src1`",
            at=src.name,
        )
    return _merge(dst.shaped(1, columns), [src.shaped(1, columns)], merges, _LISTS)


@instructions.define("TMRGSORT", pipe="V", domain="float")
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

    `dst` may be one of the lists. Stopping at the first `exhausted` list is not modelled, so the C++
    form's `executedNumList` is left out.
    """
    if exhausted:
        raise unmodelled_form(target, "with `exhausted`", "merge the lists to their ends")
    given = [tile for tile in (src0, src1, src2, src3) if tile is not None]
    _require_sortable(target, dst, *given)
    width = _RECORD_BYTES // dst.dtype.size
    lists = [tile.shaped(1, tile.columns - tile.columns % width) for tile in given if tile.size >= width]
    total = sum(tile.size for tile in lists)
    if not (total and dst.size):
        return nothing()
    work = _merge(dst.shaped(1, min(common_shape(dst)[1], total)), lists, 1, 1)
    scratch = flat_scratch(target, tmp, total * dst.dtype.size)
    return replace(work, scratch=[scratch], overlap="any", read_early=lists)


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


def _require_sortable(target: Target, *tiles: Tile) -> None:
    require_row_layout(target, *tiles)
    if tiles[0].dtype.size == 1:
        message = f"a record has no form for {tiles[0].dtype}"
        raise Fault("unsupported-dtype", message, help="convert to f16 or f32 first", certain=True)
