"""Joining tiles side by side, and weaving their columns together or apart."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    DEBUG_ASSERT,
    Array,
    Fault,
    InstructionSet,
    MultipleOf,
    Region,
    Rules,
    Same,
    SumOf,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
    measures,
)
from asmvm_isa.conditions import alike, laid_out, of_type, same_valid_shape
from asmvm_isa.libraries import register_routines, tile_routines
from asmvm_isa.operands import AnyResult, AnyVec, Vec, nothing, works_in_memory
from asmvm_isa.steps import REPEAT_BYTES, by_repeats
from asmvm_isa.tile.routines import S_KNOWS_THE_END, V_TO_S, in_whole_blocks, spoiling

instructions = InstructionSet("Tile rearrangement")

Result = Annotated[Tile, Takes("ub", written=True)]

_half_valid_shape = measures.Property(
    "valid shape, with half the columns,",
    lambda tile: (shape := measures.valid_shape.read(tile)) and (shape[0], shape[1] // 2),
    is_declared=False,
)

_CONCAT_RULES: Rules = [
    tile_routines(laid_out("dst src0 src1", "row"), alike(measures.valid_rows("dst src0 src1"))),
    register_routines(
        SumOf(measures.valid_columns("dst"), measures.valid_columns("src0 src1"), code=DEBUG_ASSERT)
    ),
]
_BY_ROW_RULES: Rules = [
    of_type("idx0", "i8 u8 i16 u16 i32 u32"),
    Same(measures.dtype("idx0 idx1")),
    tile_routines(laid_out("dst src0 src1", "row"), alike(measures.valid_rows("dst src0 src1"))),
]
_WEAVE_RULES: Rules = [
    MultipleOf(measures.valid_columns("dst0"), 2),
    tile_routines(
        laid_out("dst1 dst0 src1 src0", "row"),
        Same(measures.shape("dst0 dst1")),
        Same(measures.shape("src0 src1")),
        same_valid_shape("dst0 dst1 src1 src0"),
    ),
]
_SPLIT_RULES = tile_routines(
    laid_out("dst1 dst0 src", "row"),
    Same(measures.shape("dst0 dst1")),
    Same(_half_valid_shape("src"), measures.valid_shape("dst0 dst1"), code=DEBUG_ASSERT),
)


def rearranged(
    arrange: Callable[..., Sequence[Array]], inputs: Sequence[Region], outputs: Sequence[Region]
) -> Work:
    """Work that only moves elements and fills in zeros, so that undefined bits move as the data does."""

    def kernel(*arrays: Array) -> None:
        for out, values in zip(arrays[len(inputs) :], arrange(*arrays[: len(inputs)]), strict=True):
            out[...] = values

    return Work(kernel, inputs, outputs, lambda undefined, _: tuple(arrange(*undefined)), overlap="never")


def unmodelled_form(target: Target, form: str, instead: str) -> Fault:
    message = f"{target.mnemonic} {form} exists on the chip, but asmvm does not model it"
    return Fault("not-modelled", message, help=instead, certain=True)


@instructions.define("TCONCAT", pipe="V", rules=_CONCAT_RULES)
def tconcat(target: Target, dst: Vec, src0: Vec, src1: Vec) -> Work:
    """In each valid row of `dst`, put the valid columns of `src0` and then those of `src1`.

    2201 copies whole 32-byte blocks, which may leave the rest of the last one undefined. If `src0` ends
    within a block, S copies `src1`, after flags 0 from V and from MTE2. No flag follows, so another pipe
    needs one from S to see that part.
    """
    rows, left, right = common_shape(dst)[0], common_shape(src0)[1], common_shape(src1)[1]
    if not dst.size:
        return nothing()
    first, second = src0.shaped(rows, left), src1.shaped(rows, right).reshaped(rows, right)
    work = rearranged(lambda *parts: [np.hstack(parts)], [first, second], [dst.shaped(rows, left + right)])
    in_memory, lanes = works_in_memory(target), REPEAT_BYTES // dst.dtype.size

    def steps(region: Region) -> Array:
        # A routine in memory copies every row of `src0` first; the others go row by row.
        row, count = np.arange(rows)[:, None], (left + right) // lanes + 1
        early, late = (row, rows + row) if in_memory else (2 * row, 2 * row + 1)
        halves = [early * count + np.arange(left) // lanes, late * count + np.arange(right) // lanes]
        return halves[0] if region is first else halves[1] if region is second else np.hstack(halves)

    work.overlap = steps
    if not in_memory:
        return work
    copied = left + right
    if left * dst.dtype.size % BLOCK_BYTES:
        # The scalar unit copies `src1`, once V and MTE2 are done.
        work.read_early, work.written_early = [first], [dst.shaped(rows, in_whole_blocks(dst, left))]
        work.flags_before = [V_TO_S, ("MTE2", "S", 0)]
        work.flags_after, work.early_before_flags, copied = [S_KNOWS_THE_END], True, left
        work.scalar_part, work.scalar_stores = "late", [dst.window(0, left, rows, right)] if right else []
    return spoiling(work, dst, range(rows), range(left + right, in_whole_blocks(dst, copied)))


@instructions.define("TCONCAT", pipe="V", rules=_BY_ROW_RULES)
def tconcat_by_row(target: Target, dst: Vec, src0: Vec, src1: Vec, idx0: AnyVec, idx1: AnyVec) -> Work:
    """In each valid row `r` of `dst`, put the start of that row of `src0` and then of `src1`.

    `idx0[r, 0]` and `idx1[r, 0]` are how many elements of each, times the size in bytes of an index.
    What passes the valid columns of `dst` is dropped, and the rest of a row is not written. On 2201 the
    routine is a loop on the scalar unit, which is modelled only in C++.
    """
    return _joined_by_row(target, dst, (src0, src1), (idx0, idx1), None)


@instructions.define("TCONCAT", pipe="V", rules=[*_BY_ROW_RULES, Same(measures.dtype("idx0 dst_idx"))])
def tconcat_counting(
    target: Target, dst: Vec, src0: Vec, src1: Vec, dst_idx: AnyResult, idx0: AnyVec, idx1: AnyVec
) -> Work:
    """The same, and `dst_idx[r, 0]` gets the length of the joined row, in the same unit."""
    return _joined_by_row(target, dst, (src0, src1), (idx0, idx1), dst_idx)


def _joined_by_row(
    target: Target, dst: Tile, sources: Sequence[Tile], indices: Sequence[Tile], dst_idx: Tile | None
) -> Work:
    if works_in_memory(target):
        raise unmodelled_form(
            target, "with a length for each row", "join one row at a time, with `TSETVALID`"
        )
    rows, width = common_shape(dst)
    if not dst.size:
        return nothing()
    index0, index1 = (tile.shaped(rows, 1) for tile in indices)
    totals, unit = [dst_idx.shaped(rows, 1)] if dst_idx else [], index0.dtype.size

    def starts(tile: Tile, lengths: Array) -> Region:
        longest = int(lengths.max())
        return tile.shaped(rows, longest).where(np.arange(longest) < lengths)

    def exactly(first: Array, second: Array) -> Work:
        asked = [(values.astype(np.int64).view(np.uint64) // unit).astype("u4") for values in (first, second)]
        left = np.minimum(asked[0], width).astype(np.int64)
        right = np.minimum(asked[1], width - left)
        columns = np.arange(width)
        is_left = (columns < left)[columns < left + right]
        total = np.minimum(np.add(*asked).astype(first.dtype), np.array(width).astype(first.dtype)) * unit

        def join(*parts: Array) -> Array:
            joined = np.empty(is_left.size, np.result_type(*parts))
            joined[is_left], joined[~is_left] = parts
            return joined

        def kernel(a: Array, b: Array, _0: Array, _1: Array, out: Array, *lengths: Array) -> None:
            out[...] = join(a, b)
            for each in lengths:
                each[...] = total

        def flow(undefined: Sequence[Array], _: Sequence[Array]) -> tuple[Array, ...]:
            return join(*undefined[:2]), *[np.array(False)] * len(totals)

        inputs = [starts(sources[0], left), starts(sources[1], right), index0, index1]
        return Work(kernel, inputs, [starts(dst, left + right), *totals], flow, overlap="never")

    def reach(index: Tile, narrow: Callable[[Array], Work]) -> Work:
        stored = [tile.shaped(rows, min(width, tile.capacity[1])) for tile in sources]
        return Work(None, [index, index0, index1, *stored], [dst, *totals], overlap="any", narrow=narrow)

    return reach(index0, lambda first: reach(index1, partial(exactly, first)))


@instructions.define("TINTERLEAVE", pipe="V", rules=_WEAVE_RULES)
def tinterleave(target: Target, dst1: Vec, dst0: Result, src1: Vec, src0: Vec) -> Work:
    """Alternate the columns of `src0` and `src1`. `dst0` gets each row's first half, `dst1` its second."""
    shape = common_shape(dst0)
    return _between(weave, [src0, src1], [dst0, dst1], shape, shape)


@instructions.define("TDEINTERLEAVE", pipe="V", rules=_WEAVE_RULES)
def tdeinterleave(target: Target, dst1: Vec, dst0: Result, src1: Vec, src0: Vec) -> Work:
    """Join each row of `src0` and `src1`. `dst0` gets the even columns and `dst1` the odd ones."""
    shape = common_shape(dst0)
    work = _between(unweave, [src0, src1], [dst0, dst1], shape, shape)
    # Each row of `src0` is read ahead of the writes, but `src1` only once the first halves are written.
    if not any(result.may_meet(work.inputs[1]) for result in work.outputs):
        work.overlap = "exact"
    return work


@instructions.define("TDEINTERLEAVE", pipe="V", rules=[_SPLIT_RULES])
def tdeinterleave_one(target: Target, dst1: Vec, dst0: Result, src: Vec) -> Work:
    """The same from the valid region of one source, into half as many columns. An odd last one is dropped."""
    rows, pairs = common_shape(src)[0], common_shape(src)[1] // 2
    work = _between(unweave, [src], [dst0, dst1], (rows, 2 * pairs), (rows, pairs))
    lanes = REPEAT_BYTES // src.dtype.size
    work.overlap = lambda region: by_repeats(lanes * region.shape[1] // pairs)(region)
    return work


def weave(even: Array, odd: Array) -> list[Array]:
    return np.hsplit(np.stack([even, odd], axis=-1).reshape(*even.shape[:-1], -1), 2)


def unweave(*parts: Array) -> list[Array]:
    joined = np.hstack(parts)
    return [joined[..., 0::2], joined[..., 1::2]]


def _between(
    arrange: Callable[..., Sequence[Array]],
    sources: list[Tile],
    results: list[Tile],
    source_shape: tuple[int, int],
    result_shape: tuple[int, int],
) -> Work:
    inputs = [tile.shaped(*source_shape) for tile in sources]
    return rearranged(arrange, inputs, [tile.shaped(*result_shape) for tile in results])
