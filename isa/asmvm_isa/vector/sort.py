"""Sorting flat storage into records, and merging lists of them."""

from collections.abc import Sequence
from typing import Annotated

from asmvm.plugin import Array, Fault, InstructionSet, OneOf, Rules, Takes, Target, Tile, Work, measures
from asmvm_isa.conditions import of_type
from asmvm_isa.operands import AnyVec, Vec, nothing
from asmvm_isa.records import (
    GROUP,
    HAS_RECORDS,
    LISTS,
    RECORD_BYTES,
    merge,
    sort_groups,
    taken_until_exhausted,
)
from asmvm_isa.steps import MOST_REPEATS
from asmvm_isa.tallies import Tally, tallying
from asmvm_isa.tile.irregular.gather import reachable
from asmvm_isa.tile.irregular.rearrange import unmodelled_form
from asmvm_isa.vector.addressing import consecutive, require_within

instructions = InstructionSet("Vector sorting")

Records = Annotated[Tile, Takes("ub", aligned=False)]

_LONGEST_LIST = 4095
_MERGE_RULES: Rules = [HAS_RECORDS, OneOf(measures.value("exhausted"), (0, 1)), of_type("taken", "u16")]


@instructions.define("VSORT32", pipe="V", domain="float", rules=[HAS_RECORDS, of_type("idx", "u32 i32")])
def sort32(target: Target, dst: Vec, src: Vec, idx: AnyVec, *, repeat: int = 1) -> Work:
    """In each repeat, sort 32 values of `src`, largest first, into records of a value and its `idx`.

    A record has 8 bytes, as in `TSORT32`. Equal values keep their order.
    """
    count = GROUP * require_within("repeat", repeat, MOST_REPEATS)
    if not count:
        return nothing()
    lengths = [(dst, count * RECORD_BYTES // dst.dtype.size), (src, count), (idx, count)]
    return sort_groups(*[consecutive(tile, length).reshaped(1, length) for tile, length in lengths])


@instructions.define("VMRGSORT", pipe="V", domain="float", rules=_MERGE_RULES)
def merge_lists(
    target: Target,
    dst: Vec,
    src0: Records,
    src1: Records,
    src2: Records | None = None,
    src3: Records | None = None,
    *,
    lengths: tuple[int, ...] = (GROUP,) * LISTS,
    repeat: int = 1,
    exhausted: int = 0,
    taken: Tally | None = None,
) -> Work:
    """Merge two to four sorted lists, of `lengths` records, into `dst`.

    Of equal values the earlier list's leads. A list starts at any multiple of 8 bytes. With `exhausted=1`
    it stops once a list has run out. `taken` gets four counts: the records that each list gave. Several
    repeats need four lists of one length that follow one another, and each repeat takes the next four.
    """
    lists = [tile for tile in (src0, src1, src2, src3) if tile is not None]
    lengths = _checked_lengths(lists, lengths)
    width = RECORD_BYTES // dst.dtype.size
    counts = [*lengths, *[0] * (LISTS - len(lists))]
    total = require_within("repeat", repeat, MOST_REPEATS) * sum(lengths) * width
    if repeat > 1:
        _require_repeatable(lists, counts, exhausted)
    if exhausted and repeat and 0 in lengths:
        raise unmodelled_form(target, "with `exhausted` and an empty list", "leave that list out")
    if not total:
        return nothing()
    if exhausted:
        return _until_exhausted(dst, lists, lengths, taken)
    if repeat > 1:
        work = merge(consecutive(dst, total), [src0.flat(total)], repeat, LISTS)
    else:
        sources = [consecutive(tile, n * width) for tile, n in zip(lists, lengths, strict=True) if n]
        work = merge(consecutive(dst, total), sources)
    return tallying(work, taken, counts)


def _checked_lengths(lists: Sequence[Tile], lengths: tuple[int, ...]) -> tuple[int, ...]:
    if not len(lists) <= len(lengths) <= LISTS:
        message = f"there are {len(lists)} lists, but `lengths` has {len(lengths)} entries"
        raise Fault("operand", message, help="give the number of records in each list", at="lengths")
    for tile, length in zip(lists, lengths, strict=False):
        require_within("lengths", length, _LONGEST_LIST)
        if length and tile.offset % RECORD_BYTES:
            message = f"this list in `{tile.name}` starts at {tile.offset:#x}, within a record"
            raise Fault(
                "misaligned", message, help=f"start at a multiple of {RECORD_BYTES} bytes", at=tile.name
            )
    return lengths[: len(lists)]


def _require_repeatable(lists: Sequence[Tile], counts: Sequence[int], exhausted: int) -> None:
    starts = [lists[0].offset + place * counts[0] * RECORD_BYTES for place in range(LISTS)]
    if exhausted or len(set(counts)) > 1 or [tile.offset for tile in lists] != starts:
        raise Fault(
            "operand",
            f"several repeats need {LISTS} lists of one length that follow one another, and no `exhausted`",
            help="merge other lists with one instruction each",
            at="repeat",
        )


def _until_exhausted(dst: Tile, lists: Sequence[Tile], lengths: Sequence[int], taken: Tile | None) -> Work:
    """How much it writes depends on the values, so it narrows once for each list."""
    width = RECORD_BYTES // dst.dtype.size
    sources = [consecutive(tile, n * width) for tile, n in zip(lists, lengths, strict=True)]
    reach = [
        dst.flat(min(sum(lengths) * width, reachable(dst).size)),
        *([taken.flat(LISTS)] if taken else []),
    ]

    def knowing(*known: Array) -> Work:
        if len(known) == len(lists):
            counts = taken_until_exhausted(known).tolist()
            return tallying(merge(consecutive(dst, sum(counts) * width), sources), taken, counts)
        values = lists[len(known)].strided([(lengths[len(known)], RECORD_BYTES)])
        return Work(None, [values, *sources], reach, overlap="any", narrow=lambda more: knowing(*known, more))

    return knowing()
