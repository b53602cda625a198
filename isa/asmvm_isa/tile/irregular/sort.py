"""Sorting the rows of tiles into records, and merging those."""

from collections.abc import Sequence
from dataclasses import replace

from asmvm.plugin import (
    DEBUG_ASSERT,
    Array,
    Fault,
    InstructionSet,
    MultipleOf,
    OneOf,
    Rules,
    Target,
    Within,
    Work,
    common_shape,
    measures,
    when,
)
from asmvm_isa.conditions import laid_out, left_out, of_type
from asmvm_isa.libraries import memory_routines, tile_routines
from asmvm_isa.operands import AnyVec, Vec, nothing, style_of, works_in_memory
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
from asmvm_isa.tile.irregular.rearrange import unmodelled_form
from asmvm_isa.tile.routines import V_TO_S, flat_scratch, in_whole_blocks, spoiling

instructions = InstructionSet("Tile sorting")

_LONGEST_STAGED_ROW = 8160
_LIST_UNIT = 64

_four_times = measures.Property("fourfold", lambda length: LISTS * length, is_declared=False)
_groups = measures.Property(
    f"number of groups of {GROUP}",
    lambda tile: (count := measures.valid_columns.read(tile)) and -(-count // GROUP),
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
    HAS_RECORDS,
    of_type("idx", "i32 u32"),
    *when(
        left_out("tmp"),
        MultipleOf(measures.valid_columns("src"), GROUP, help="add a scratch tile, as `tmp`"),
    ),
    tile_routines(
        *when(Within(_groups("src"), least=MOST_REPEATS + 1), _HAS_LAST_BATCH),
        of_type("idx", "u32"),
        laid_out("dst src idx", "row"),
    ),
]
_MERGE_RULES: Rules = [
    HAS_RECORDS,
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
    HAS_RECORDS,
    OneOf(measures.value("exhausted"), (0, 1)),
    of_type("taken", "u16"),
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
    (rows, columns), width = common_shape(src), RECORD_BYTES // src.dtype.size
    if not (src.size and dst.size):
        return nothing()
    on_chip = style_of(target) != "ideal"
    if on_chip and not dst.is_address:
        rows = dst.rows
    inputs = [src.shaped(rows, columns), idx.shaped(1 if idx.rows == 1 else rows, columns)]
    work = sort_groups(dst.shaped(rows, columns * width), *inputs)
    work.barrier_after = works_in_memory(target)
    missing = -columns % GROUP
    if tmp is None or not missing:
        return work
    is_staged = columns * (1 if works_in_memory(target) else src.dtype.size) <= _LONGEST_STAGED_ROW
    work.scratch = [flat_scratch(target, tmp, (columns + missing if is_staged else GROUP) * src.dtype.size)]
    written = (columns + missing) * width
    if on_chip and written > dst.capacity[1]:
        raise Fault(
            "operand",
            f"TSORT32 writes whole groups of {GROUP} records, {written} columns in all, "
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
    columns, width = common_shape(src)[1], RECORD_BYTES // src.dtype.size
    if not (src.size and dst.size):
        return nothing()
    if block_len <= 0 or block_len % width:
        message = f"a list of {block_len} columns is no positive number of records, which have {width} each"
        raise Fault(
            "operand", message, help=f"start with {GROUP * width}, and multiply by {LISTS} each round"
        )
    merges = columns // (LISTS * block_len)
    if not 1 <= merges <= MOST_REPEATS:
        raise Fault(
            "operand",
            f"the {columns} valid columns of `{src.name}` are not 1 to {MOST_REPEATS} times "
            f"{LISTS} lists of {block_len}",
            help="merge fewer lists with `TMRGSORT dst, tmp, src0, src1`, and more in several parts",
            at=src.name,
        )
    merged = merges * LISTS * block_len
    return merge(dst.shaped(1, merged), [src.shaped(1, merged)], merges, LISTS)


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
    taken: Tally | None = None,
) -> Work:
    """Merge two to four lists in `tmp`, and keep as much as the valid columns of `dst` hold.

    A chip copies them in whole 32-byte blocks, and what follows the last record is undefined.
    `dst` may be one of the lists. With `exhausted=1` it stops when the first list runs out, and the rest of
    `dst` is undefined. Then `taken` gets the number of records from each list, as four u16, and S waits for
    the merge, though not for the copy to `dst`.
    """
    given = [tile for tile in (src0, src1, src2, src3) if tile is not None]
    width = RECORD_BYTES // dst.dtype.size
    lists = [tile.shaped(1, tile.columns - tile.columns % width) for tile in given if tile.size >= width]
    if exhausted and len(lists) < len(given):
        raise unmodelled_form(target, "with `exhausted` and an empty list", "leave that list out")
    total = sum(tile.size for tile in lists)
    if not (total and dst.size):
        return nothing()
    columns, on_chip = common_shape(dst)[1], style_of(target) != "ideal"
    scratch = flat_scratch(target, tmp, total * dst.dtype.size)

    def merging(merged: int, counts: Sequence[int] = ()) -> Work:
        kept = min(columns, merged)
        work = merge(dst.shaped(1, kept), lists)
        work = replace(work, scratch=[scratch], overlap="any", read_early=lists, written_early=[scratch])
        if exhausted:
            work = tallying(work, taken, counts)
            work.finished_early, work.written_early = work.outputs[1:], [scratch, *work.outputs[1:]]
            work.flags_before, work.early_before_flags = [V_TO_S] * on_chip, on_chip
        copied = in_whole_blocks(dst, columns) if on_chip else min(columns, total)
        return spoiling(work, dst, range(1), range(kept, copied))

    if not exhausted:
        return merging(total)

    def knowing(*known: Array) -> Work:
        """How much it merges depends on the values, so it narrows once for each list."""
        if len(known) == len(lists):
            counts = taken_until_exhausted(known).tolist()
            return merging(sum(counts) * width, counts)
        following = given[len(known)]
        values = following.strided([(following.columns // width, RECORD_BYTES)])
        reach = merging(total, [0] * LISTS)
        return replace(reach, inputs=[values, *lists], narrow=lambda more: knowing(*known, more))

    return knowing()
