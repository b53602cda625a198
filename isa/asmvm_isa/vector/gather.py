"""Gathering and scattering within UB, by offsets in bytes or by a bit for each element."""

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    Fault,
    InstructionSet,
    Region,
    Rules,
    Target,
    Tile,
    Work,
    wording,
)
from asmvm_isa.conditions import left_out, of_size, of_type
from asmvm_isa.dtypes import U8
from asmvm_isa.libraries import register_units
from asmvm_isa.operands import AnyVec, Vec, nothing
from asmvm_isa.steps import MOST_REPEATS, REPEAT_BYTES
from asmvm_isa.tallies import Tally, tallying
from asmvm_isa.tile.irregular.gather import indexed_copy, reachable
from asmvm_isa.tile.irregular.patterns import FIRST_AND_STEP, Pattern
from asmvm_isa.vector.addressing import (
    NARROW_FIELD,
    WIDE_FIELD,
    Extent,
    Sweep,
    consecutive,
    require_within,
    with_extent,
)
from asmvm_isa.vector.mask import KeptMask
from asmvm_isa.vector.repeats import buffered
from asmvm_isa.vector.rules import mask_rules

instructions = InstructionSet("Vector gather and scatter")

_BLOCKS = REPEAT_BYTES // BLOCK_BYTES
_NARROW_INDICES = 1 << 16
_OFFSETS = of_type("offsets", "u32 i32")
_RULES: Rules = [
    _OFFSETS,
    mask_rules("dst"),
    left_out("blk", why="the blocks of a repeat follow one another"),
    register_units.when(
        of_size("dst", 1), left_out("mask repeat rep", code="unsupported-dtype", help="give `count` alone")
    ),
]
_TOTAL = of_type("total", "u32 i32 u64 i64")


@instructions.define("VGATHER", pipe="V", rules=_RULES)
@with_extent
def gather(target: Target, dst: Vec, src: Vec, offsets: AnyVec, *, base: int = 0, extent: Extent) -> Work:
    """Fill each lane of `dst` with the element that lies `base` plus its offset, in bytes, into `src`.

    `offsets` has an entry for every lane of every repeat, and `rep` has only the stride of `dst`.
    Only the chosen elements are read, and `dst` may not overlap them.
    """
    sweep = extent.over(dst, most_rep=WIDE_FIELD)
    index, result = _offsets_of(sweep, offsets), sweep.destination()

    def narrow(values: Array) -> Work:
        chosen = src.picked(_element_offsets(target, values, base, offsets, src))
        return _over_offsets(indexed_copy(index, chosen, result), sweep)

    return Work(None, [index, reachable(src)], [result], overlap="any", narrow=narrow)


@instructions.define("VGATHERB", pipe="V", rules=[_OFFSETS])
def gather_blocks(
    target: Target, dst: Vec, src: Vec, offsets: AnyVec, *, repeat: int = 1, blk: int = 1, rep: int = _BLOCKS
) -> Work:
    """Fill 8 blocks of `dst` in each repeat, each from as many bytes into `src` as its offset says.

    An offset is a multiple of 32. `blk` and `rep` are the strides of `dst`, in blocks.
    """
    lanes, size = REPEAT_BYTES // dst.dtype.size, dst.dtype.size
    if blk == 0 and not register_units.is_on(target.arch):
        blk = 1
    result = Extent(None, (lanes,), repeat, (blk,), (rep,)).over(dst, most_rep=WIDE_FIELD).destination()
    index = consecutive(offsets, _BLOCKS * repeat)

    def narrow(values: Array) -> Work:
        starts = _checked(values, 0, BLOCK_BYTES, offsets, src)
        return indexed_copy(
            index, src.picked(np.add.outer(starts, range(0, BLOCK_BYTES, size)).ravel()), result
        )

    return Work(None, [index, reachable(src)], [result], overlap="any", narrow=narrow)


@instructions.define("VSCATTER", pipe="V", rules=_RULES)
@with_extent
def scatter(target: Target, dst: Vec, src: Vec, offsets: AnyVec, *, base: int = 0, extent: Extent) -> Work:
    """Put each lane of `src` at `base` plus its offset, in bytes, into `dst`. The rest of `dst` stays.

    `rep` has only the stride of `src`. No two offsets may be equal.
    """
    sweep = extent.over(src)
    index, source = _offsets_of(sweep, offsets), sweep.region(0)

    def narrow(values: Array) -> Work:
        places = _element_offsets(target, values, base, offsets, dst)
        distinct, counts = np.unique(values, return_counts=True)
        if (repeated := distinct[counts > 1]).size:
            message = f"`{offsets.name}` holds {repeated[0]} more than once, so any of those lanes may win"
            raise Fault("operand", message, help="give each lane its own offset", at=offsets.name)
        return indexed_copy(index, source, dst.picked(places))

    reach = Work(None, [index, source], [reachable(dst)], overlap="any", narrow=narrow)
    return reach if source.size else nothing()


@instructions.define("VCOMPRESS", pipe="V", rules=[_TOTAL])
def compress_by_pattern(
    target: Target,
    dst: Vec,
    src: Vec,
    pattern: Pattern,
    *,
    total: Tally | None = None,
    count: int | None = None,
    repeat: int = 1,
    blk: int = 1,
    rep: int = _BLOCKS,
    kept: KeptMask,
) -> Work:
    """Pack the elements of `src` that `pattern` chooses at the start of `dst`; `total` gets their number.

    The pattern's last digit is for the first element. Each repeat looks at `count` elements: by default
    256 bytes, or the kept mask's count in counter mode. `blk` and `rep` are the strides of `src`, in
    blocks. `dst` may start where `src` does.
    """
    places = _places(src, count, repeat, blk, rep, kept)
    first, step = FIRST_AND_STEP[pattern]
    work = _packed(dst, src.picked(places[:, first::step].ravel()), total)
    if register_units.is_on(target.arch) and step > 1:
        work.borrows = "ub"
    return work


@instructions.define("VCOMPRESS", pipe="V", rules=[_TOTAL, of_type("bits", "u8 u16 u32")])
def compress_by_bits(
    target: Target,
    dst: Vec,
    src: Vec,
    bits: AnyVec,
    *,
    total: Tally | None = None,
    count: int | None = None,
    repeat: int = 1,
    blk: int = 1,
    rep: int = _BLOCKS,
    bits_rep: int = 0,
    kept: KeptMask,
) -> Work:
    """The same with a bit for each element, lowest first. A repeat's bits start `bits_rep` blocks on."""
    places = _places(src, count, repeat, blk, rep, kept)
    if not places.size:
        return _packed(dst, src.flat(0), total)
    looked_at, stride = places.shape[1], BLOCK_BYTES * require_within("bits_rep", bits_rep, NARROW_FIELD)
    index = bits.strided([(repeat, stride), (-(-looked_at // 8), 1)], dtype=U8)

    def narrow(values: Array) -> Work:
        is_chosen = np.unpackbits(values, axis=1, count=looked_at, bitorder="little").view(bool)
        return _packed(dst, src.picked(places[is_chosen]), total, index)

    outputs = [_at_most(dst, places.size), *([total.flat(1)] if total else [])]
    inputs = [index, _at_most(src, int(places.max()) // src.dtype.size + 1)]
    return Work(None, inputs, outputs, overlap="any", narrow=narrow)


def _offsets_of(sweep: Sweep, offsets: Tile) -> Region:
    if sweep.is_unmasked:
        return consecutive(offsets, sweep.count)
    return offsets.picked(sweep.positions * offsets.dtype.size)


def _over_offsets(work: Work, sweep: Sweep) -> Work:
    """A repeat reads its offsets before it writes, so the result of a gather may replace them."""
    if not work.inputs[1].may_meet(work.outputs[0]):
        work.overlap = lambda _: sweep.positions // sweep.lanes
    return work


def _element_offsets(target: Target, values: Array, base: int, offsets: Tile, table: Tile) -> Array:
    size = table.dtype.size
    places = _checked(values, base, size, offsets, table)
    limit = _NARROW_INDICES * size
    if size <= 2 and register_units.is_on(target.arch) and values.max() >= limit:
        raise Fault(
            "operand",
            f"`{offsets.name}` holds {values.max()}, but an offset of {table.dtype} must be below {limit}",
            help="move a part of it into `base`",
            at=offsets.name,
        )
    return places


def _checked(values: Array, base: int, unit: int, offsets: Tile, table: Tile) -> Array:
    """`base` plus the offsets, if each sum is the start of `unit` bytes of the table, and aligned so."""
    if base % unit:
        raise Fault("misaligned", f"`base` is {base}, which is no multiple of {unit}", help="it counts bytes")
    if (stray := values[values % unit != 0]).size:
        message = f"`{offsets.name}` holds {stray[0]}, which is no multiple of {unit}"
        raise Fault("misaligned", message, help="an offset counts bytes, not elements", at=offsets.name)
    room = reachable(table).size * table.dtype.size
    wide = values.astype(np.int64)
    if (stray := wide[(wide < max(0, -base)) | (wide > room - unit - base)]).size:
        raise Fault(
            "out-of-bounds",
            f"`{offsets.name}` holds {stray[0]}{f' and `base` is {base}' if base else ''}, "
            f"but `{table.name}` has {wording.count(room, 'byte')}",
            help=f"keep every offset from 0 to {room - unit - base}",
            at=offsets.name,
        )
    return wide + base


def _places(src: Tile, count: int | None, repeat: int, blk: int, rep: int, kept: KeptMask) -> Array:
    """For each repeat, how many bytes into `src` the elements that it looks at lie."""
    size = src.dtype.size
    if count is None:
        count = kept.low if kept.is_count else REPEAT_BYTES // size
    most = src.owner.space.size // size
    block, byte = np.divmod(np.arange(require_within("count", count, most)) * size, BLOCK_BYTES)
    starts = np.arange(
        require_within("repeat", repeat, min(WIDE_FIELD, MOST_REPEATS * most // max(count, 1)))
    )
    blocks = np.add.outer(
        starts * require_within("rep", rep, WIDE_FIELD), block * require_within("blk", blk, NARROW_FIELD)
    )
    return np.asarray(blocks * BLOCK_BYTES + byte)


def _at_most(tile: Tile, count: int) -> Region:
    return tile.flat(min(count, reachable(tile).size))


def _packed(dst: Tile, chosen: Region, total: Tile | None, *deciding: Region) -> Work:
    result = consecutive(dst, chosen.size)
    copy = Work(buffered(lambda *arrays: np.copyto(arrays[-1], arrays[0])), [chosen, *deciding], [result])
    copy.flow = lambda undefined, _: undefined[0]

    def repeats(region: Region) -> Array:
        # All the bits count as read last, since the result may overtake them.
        if region in deciding:
            return np.array(chosen.size)
        return np.arange(region.size) * region.dtype.size // BLOCK_BYTES

    copy.overlap = repeats
    return tallying(copy, total, [chosen.size])
