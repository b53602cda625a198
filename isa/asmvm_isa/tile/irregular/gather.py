"""Gathering and scattering within UB, by indices or by a pattern."""

from dataclasses import replace
from typing import Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    Either,
    Fault,
    InstructionSet,
    MultipleOf,
    OneOf,
    Region,
    Rules,
    Same,
    Target,
    Tile,
    Within,
    Work,
    common_shape,
    measures,
    when,
    wording,
)
from asmvm_isa.conditions import given, laid_out, of_size, of_type, same_valid_shape
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.operands import AnyVec, Vec, nothing, style_of, works_in_memory
from asmvm_isa.steps import REPEAT_BYTES, by_repeats
from asmvm_isa.tile.irregular import patterns
from asmvm_isa.tile.irregular.rearrange import rearranged, unmodelled_form
from asmvm_isa.tile.routines import flat_scratch, in_whole_blocks, spoiling, through_scalar_unit

instructions = InstructionSet("Tile gather and scatter")

_ANY_INDICES = of_type("indices", "i16 u16 i32 u32")
_SHORT_INDICES = of_type("indices", "i16 u16")
_LONG_INDICES = of_type("indices", "i32 u32")
_WIDE_ELEMENTS = Within(measures.element_size("dst"), least=4)

_GATHER_RULES: Rules = [
    _ANY_INDICES,
    tile_routines(laid_out("dst indices", "row")),
    memory_routines(
        _LONG_INDICES,
        Same(measures.dtype("indices tmp")),
        *when(of_size("dst", 2), given("tmp", help="add a scratch tile like `{indices}`, as `tmp`")),
        same_valid_shape("indices tmp"),
    ),
    register_routines(*when(_WIDE_ELEMENTS, _LONG_INDICES), *when(of_size("dst", 1), _SHORT_INDICES)),
]
_PARTIAL_REPEAT = "the routine gathers a last part of a row as a whole repeat, with the next 8 offsets"
_BLOCK_RULES: Rules = [
    of_type("offsets", "i32 u32"),
    tile_routines(laid_out("dst offsets", "row")),
    memory_routines(
        Either(
            MultipleOf(measures.valid_row_bytes("dst"), REPEAT_BYTES),
            MultipleOf(measures.row_bytes("dst"), REPEAT_BYTES),
            why=_PARTIAL_REPEAT,
        ),
        Either(
            MultipleOf(measures.valid_row_bytes("dst"), REPEAT_BYTES),
            OneOf(measures.valid_rows("dst"), (1,)),
            OneOf(measures.row_bytes("offsets"), (BLOCK_BYTES,)),
            why=_PARTIAL_REPEAT,
        ),
    ),
]
_SCATTER_RULES: Rules = [
    _ANY_INDICES,
    tile_routines(
        *when(_WIDE_ELEMENTS, _LONG_INDICES),
        *when(Within(measures.element_size("dst"), most=2), _SHORT_INDICES),
    ),
    memory_routines(
        *[Either(laid_out(name, "row"), OneOf(measures.columns(name), (1,))) for name in ("src", "indices")]
    ),
    register_routines(laid_out("src indices", "row")),
]


@instructions.define("TGATHER", pipe="V", rules=_GATHER_RULES)
def tgather(target: Target, dst: Vec, src: Vec, indices: AnyVec, tmp: AnyVec | None = None) -> Work:
    """Fill the valid region of `dst` with the elements of `src` that `indices` names.

    An index counts elements of storage from the start of `src`, so `src[r, c]` is `r` times its
    declared width, plus `c`. Only the chosen elements are read, and `dst` may lie on `indices`. Only a
    16-bit type on 2201 works in `tmp`, with 4 bytes for each element of the rows of `dst`.
    """
    in_memory, (rows, columns) = works_in_memory(target), common_shape(dst)
    index, storage = indices.shaped(rows, columns), reachable(src)
    scratch = []
    if in_memory and tmp is not None and dst.dtype.size == 2 and dst.size:
        pitch = 4 * dst.owner.capacity[1]
        flat_scratch(target, tmp, (rows - 1) * pitch + 4 * columns)
        scratch = [tmp.strided([(rows, pitch), (columns, 4)])]

    def narrow(values: Array) -> Work:
        chosen = src.picked(checked(values, storage.size, indices, src, "element") * src.dtype.size)
        work = indexed_copy(index, chosen, dst)
        if style_of(target) == "register":
            work.overlap = by_repeats(REPEAT_BYTES // indices.dtype.size)
        elif not chosen.may_meet(dst):
            work.overlap = by_repeats(columns)
        if in_memory and dst.size:
            # Each row's indices first become byte offsets, in `tmp` or else in `dst`, ahead of a barrier.
            offsets = tmp.strided([(columns, 4)]) if tmp and scratch else dst.shaped(1, columns)
            work.read_early, work.written_early = [index], [offsets]
        return replace(work, scratch=scratch)

    return Work(None, [index, storage], [dst], overlap="any", barrier_before=in_memory, narrow=narrow)


instructions.define("TGATHER", pipe="V", rules=patterns.GATHER_RULES)(patterns.tgather_pattern)


@instructions.define("TGATHER", pipe="V")
def tgather_matches(
    target: Target,
    dst: AnyVec,
    src: Vec,
    k_value: AnyVec,
    counts: AnyVec,
    tmp: AnyVec,
    offset: int = 0,
    *,
    mode: Literal["gt", "eq"] = "gt",
) -> Work:
    """The form that collects the indices of matching elements is not modelled."""
    raise unmodelled_form(target, "by comparison", "compare with `TCMPS`, or rank with `TSORT32`")


@instructions.define("TGATHERB", pipe="V", rules=_BLOCK_RULES)
def tgatherb(target: Target, dst: Vec, src: AnyVec, offsets: AnyVec) -> Work:
    """Fill each 32-byte block of the valid rows of `dst` from that many bytes into `src`.

    A row of `offsets` has one entry for each block, a multiple of 32. This follows the chips'
    routines; the vendor's page speaks of an offset for each element. `src` may have any type. On 2201
    the rest of each row's last 256 bytes is left undefined.
    """
    (rows, columns), size, storage = common_shape(dst), dst.dtype.size, reachable(src)
    block, within = np.divmod(np.arange(columns) * size, BLOCK_BYTES)
    index = offsets.shaped(rows, -(-columns * size // BLOCK_BYTES))

    def narrow(values: Array) -> Work:
        starts = checked(values, storage.size * src.dtype.size, offsets, src, "byte")
        if (stray := starts[starts % BLOCK_BYTES != 0]).size:
            message = f"`{offsets.name}` holds {stray[0]}, which is no multiple of {BLOCK_BYTES}"
            raise Fault("misaligned", message, help="gather single elements with `TGATHER`", at=offsets.name)
        work = indexed_copy(index, src.picked(starts[:, block] + within, dst.dtype), dst)
        written = in_whole_blocks(dst, columns, REPEAT_BYTES) if works_in_memory(target) else columns
        return spoiling(work, dst, range(rows), range(columns, written))

    return Work(None, [index, storage], [dst], overlap="any", narrow=narrow)


@instructions.define("TSCATTER", pipe="V", rules=_SCATTER_RULES)
def tscatter(target: Target, dst: Vec, src: Vec, indices: AnyVec) -> Work:
    """Clear all of `dst`, then put each element of `src` where the valid region of `indices` says.

    An index counts elements of storage, as in `TGATHER`. Of two equal indices the later wins.
    """
    storage, source = reachable(dst), src.shaped(*common_shape(indices))

    def narrow(values: Array) -> Work:
        places = checked(values, storage.size, indices, dst, "element")

        def spread(_: Array, elements: Array) -> list[Array]:
            cleared = np.zeros(storage.size, elements.dtype)
            cleared[places] = elements
            return [cleared]

        return _by_scalar_loop(target, rearranged(spread, [indices, source], [storage]))

    reach = Work(None, [indices, source], [storage], overlap="any", narrow=narrow)
    if works_in_memory(target):
        reach.written_early, reach.early_before_flags = [storage], True
    return _by_scalar_loop(target, reach) if indices.size else nothing()


instructions.define("TSCATTER", pipe="V", rules=patterns.SCATTER_RULES)(patterns.tscatter_pattern)


def checked(values: Array, limit: int, indices: Tile, table: Region, unit: str) -> Array:
    """The indices, widened, if all of them are below `limit`."""
    wide = values.astype(np.int64)
    if (outside := np.argwhere((wide < 0) | (wide >= limit))).size:
        place = outside[0]
        written = wording.shape((place + indices.origin)[-indices.owner.rank :].tolist())
        raise Fault(
            "out-of-bounds",
            f"`{indices.name}{written}` is {wide[tuple(place)]}, "
            f"but `{table.name}` has {wording.count(limit, unit)}",
            help=f"keep every index from 0 to {limit - 1}",
            at=indices.name,
        )
    return wide


def indexed_copy(index: Region, source: Region, dst: Region) -> Work:
    """A copy that also reads the indices by which one of its ends was chosen."""
    return rearranged(lambda _, elements: [elements], [index, source], [dst])


def reachable(tile: Tile) -> Region:
    """What an index can reach: a window's first to last element, or the rest of a tile."""
    size = tile.span[1] - tile.offset if tile.is_window else tile.capacity_bytes
    return tile.flat(size // tile.dtype.size)


def _by_scalar_loop(target: Target, work: Work) -> Work:
    return through_scalar_unit(work) if works_in_memory(target) else work
