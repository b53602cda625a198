"""Sorting and merging records of 8 bytes: a value, padded to 4 bytes, and an index."""

from collections.abc import Sequence

import numpy as np

from asmvm.plugin import Array, Region, Within, Work, measures

RECORD_BYTES = 8
GROUP = 32
"""How many values are sorted together."""
LISTS = 4
"""The most that are merged at once."""

HAS_RECORDS = Within(
    measures.element_size("dst"), least=2, code="unsupported-dtype", help="convert to f16 or f32 first"
)


def sort_groups(dst: Region, src: Region, idx: Region) -> Work:
    """Sort each group in each row of `src`, largest first. Equal values keep their order."""
    (rows, columns), width = src.shape, RECORD_BYTES // src.dtype.size
    group = np.arange(columns) // GROUP

    def order(values: Array) -> Array:
        return np.argsort((group << 33) - _ranks(values), axis=1, kind="stable")

    def records(values: Array, indices: Array, by: Array) -> Array:
        fields = np.broadcast_arrays(values.view(src.dtype.bits).astype("u4"), indices.view("u4"))
        return np.stack([np.take_along_axis(field, by, 1) for field in fields], -1).reshape(rows, -1)

    def kernel(values: Array, indices: Array, out: Array) -> None:
        out[...] = records(values, indices, order(values)).view(out.dtype)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        spoiled = np.logical_or.reduceat(undefined[0] != 0, np.arange(0, columns, GROUP), axis=1)
        moved = records(undefined[0], undefined[1], order(values[0])).view(src.dtype.bits)
        return np.asarray((moved != 0) | spoiled[:, group].repeat(width, axis=1))

    return Work(kernel, [src, idx], [dst], flow, overlap="never")


def merge(dst: Region, sources: Sequence[Region], merges: int = 1, lists_in_each: int = 1) -> Work:
    """Fill `dst` with the first records of so many merges. Each takes as many lists from every source."""
    width = RECORD_BYTES // dst.dtype.size

    def order(arrays: Sequence[Array]) -> Array:
        return _merging_order([each.ravel()[::width].reshape(merges, lists_in_each, -1) for each in arrays])

    def merged(records: Array, arrays: Sequence[Array]) -> Array:
        return np.take_along_axis(records, order(arrays)[..., None], 1)

    def records(arrays: Sequence[Array]) -> Array:
        return np.hstack([array.reshape(merges, -1, width) for array in arrays])

    def kernel(*arrays: Array) -> None:
        *lists, out = arrays
        out[...] = merged(records(lists), lists).ravel()[: dst.size]

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        marks = records(undefined) != 0
        spoiled = marks[..., :1].any(axis=1, keepdims=True)
        return np.asarray((merged(marks, values) | spoiled).ravel()[: dst.size])

    return Work(kernel, sources, [dst], flow, overlap="never")


def taken_until_exhausted(lists: Sequence[Array]) -> Array:
    """Given each list's values, how many of them a merge has taken when the first list runs out."""
    (order,) = _merging_order([values.reshape(1, 1, -1) for values in lists])
    ends = np.cumsum([len(values) for values in lists])
    taken = order[: np.argmax(np.isin(order, ends - 1)) + 1]
    return np.bincount(np.searchsorted(ends, taken, side="right"), minlength=LISTS)


def _merging_order(values: Sequence[Array]) -> Array:
    """Each array has an axis for the merges, one for its lists and one for their values."""
    # A record leaves no sooner than those before it in its list, so it ranks as the least of them.
    heads = [np.minimum.accumulate(_ranks(each), axis=-1).reshape(len(each), -1) for each in values]
    return np.argsort(-np.hstack(heads), axis=1, kind="stable")


def _ranks(values: Array) -> Array:
    """Integers in the order of these floats. A NaN lies beyond the infinity of its sign."""
    bits = values.view(f"i{values.itemsize}").astype(np.int64)
    return np.where(bits < 0, -(bits + (1 << 8 * values.itemsize - 1)), bits)
