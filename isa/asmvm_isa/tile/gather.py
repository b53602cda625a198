"""Gathering and scattering within UB, by indices or by a pattern."""

from dataclasses import replace
from typing import Literal

import numpy as np

from asmvm.diagnostics import wording
from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    Fault,
    InstructionSet,
    Region,
    Target,
    Tile,
    Work,
    common_shape,
    move,
)
from asmvm_isa.operands import AnyVec, Vec, nothing, require_row_layout, works_in_memory
from asmvm_isa.tile.rearrange import rearranged, unmodelled_form
from asmvm_isa.tile.scratch import flat_scratch

instructions = InstructionSet("Tile gather and scatter")

Pattern = Literal["P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111"]
_FIRST_AND_STEP = {
    "P0101": (0, 2),
    "P1010": (1, 2),
    "P0001": (0, 4),
    "P0010": (1, 4),
    "P0100": (2, 4),
    "P1000": (3, 4),
    "P1111": (0, 1),
}


@instructions.define("TGATHER", pipe="V")
def tgather(target: Target, dst: Vec, src: Vec, indices: AnyVec, tmp: AnyVec | None = None) -> Work:
    """Fill the valid region of `dst` with the elements of `src` that `indices` names.

    An index counts elements of storage from the start of `src`, so `src[r, c]` is `r` times its
    declared width, plus `c`. Only the chosen elements are read. On 2201 a 16-bit type needs `tmp`,
    with 4 bytes for each element of `dst`.
    """
    in_memory = works_in_memory(target)
    require_indices(target, indices, (4,) if in_memory else (2, 4))
    require_row_layout(target, dst, indices)
    index, storage = indices.shaped(*common_shape(dst)), _storage(src)
    scratch = []
    if in_memory and dst.dtype.size == 2:
        if tmp is None:
            message = f"TGATHER of {dst.dtype} on {target.arch.name} needs a scratch tile"
            raise Fault("operand", message, help="add one like the indices, as `tmp`", certain=True)
        scratch = [flat_scratch(target, tmp, 4 * dst.size)]

    def narrow(values: Array) -> Work:
        chosen = src.picked(checked(values, storage.size, indices, src, "element") * src.dtype.size)
        work = indexed_copy(index, chosen, dst)
        return replace(work, scratch=scratch, read_early=[index] if in_memory else [])

    return Work(None, [index, storage], [dst], overlap="any", barrier_before=in_memory, narrow=narrow)


@instructions.define("TGATHER", pipe="V")
def tgather_pattern(
    target: Target, dst: AnyVec, src: Vec, *, pattern: Pattern, axis: Literal["row", "col"] = "row"
) -> Work:
    """Keep every second or fourth element of each valid row of `src`, and pack them into `dst`.

    A pattern is read from the right: `P0101` keeps columns 0, 2, ... and `P1000` keeps 3, 7, ....
    With `axis=col` it keeps whole rows. `dst` may have another type of the same size.
    """
    require_row_layout(target, dst, src)
    if dst.dtype.size != src.dtype.size:
        message = f"`{dst.name}` is {dst.dtype} but `{src.name}` is {src.dtype}, which differ in size"
        raise Fault("operand", message, help="declare them alike", at=dst.name, certain=True)
    kept = np.zeros(common_shape(src), bool)
    shape = kept[_lanes(pattern, axis)].shape
    kept[_lanes(pattern, axis)] = True
    if not (dst.size and kept.any()):
        return nothing()
    packed = dst.shaped(*shape) if axis == "col" or dst.is_window else dst.flat(shape[0] * shape[1])
    return replace(move(packed, src.where(kept).viewed_as(dst.dtype)), overlap="never")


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


@instructions.define("TGATHERB", pipe="V")
def tgatherb(target: Target, dst: Vec, src: Vec, offsets: AnyVec) -> Work:
    """Fill each 32-byte block of the valid rows of `dst` from that many bytes into `src`.

    A row of `offsets` has one entry for each block, a multiple of 32. This follows the chips'
    routines; the vendor's page speaks of an offset for each element.
    """
    require_indices(target, offsets, (4,))
    require_row_layout(target, dst, offsets)
    (rows, columns), size, storage = common_shape(dst), dst.dtype.size, _storage(src)
    block, within = np.divmod(np.arange(columns) * size, BLOCK_BYTES)
    index = offsets.shaped(rows, -(-columns * size // BLOCK_BYTES))

    def narrow(values: Array) -> Work:
        starts = checked(values, storage.size * size, offsets, src, "byte")
        if (stray := starts[starts % BLOCK_BYTES != 0]).size:
            message = f"`{offsets.name}` holds {stray[0]}, which is no multiple of {BLOCK_BYTES}"
            raise Fault("misaligned", message, help="gather single elements with `TGATHER`", at=offsets.name)
        return indexed_copy(index, src.picked(starts[:, block] + within), dst)

    return Work(None, [index, storage], [dst], overlap="any", narrow=narrow)


@instructions.define("TSCATTER", pipe="V")
def tscatter(target: Target, dst: Vec, src: Vec, indices: AnyVec) -> Work:
    """Clear all of `dst`, then put each element of `src` where the valid region of `indices` says.

    An index counts elements of storage, as in `TGATHER`. Of two equal indices the later wins.
    """
    require_indices(target, indices, (2, 4))
    require_row_layout(target, src, indices)
    storage, source = _storage(dst), src.shaped(*common_shape(indices))

    def narrow(values: Array) -> Work:
        places = checked(values, storage.size, indices, dst, "element")

        def spread(_: Array, elements: Array) -> list[Array]:
            cleared = np.zeros(storage.size, elements.dtype)
            cleared[places] = elements
            return [cleared]

        return _by_scalar_loop(target, rearranged(spread, [indices, source], [storage]))

    reach = Work(None, [indices, source], [storage], overlap="any", narrow=narrow)
    return _by_scalar_loop(target, reach) if indices.size else nothing()


@instructions.define("TSCATTER", pipe="V")
def tscatter_pattern(
    target: Target, dst: Vec, src: Vec, *, pattern: Pattern, axis: Literal["row", "col"] = "row"
) -> Work:
    """Clear all of `dst`, then spread `src` over the columns, or rows, that `TGATHER` would keep."""
    require_row_layout(target, dst, src)
    (rows, columns), step = common_shape(src), _FIRST_AND_STEP[pattern][1]
    covered = dst.shaped(rows, columns * step) if axis == "row" else dst.shaped(rows * step, columns)
    whole = covered if dst.is_window else dst.shaped(*dst.capacity)

    def spread(elements: Array) -> list[Array]:
        cleared = np.zeros(whole.shape, elements.dtype)
        cleared[: covered.rows, : covered.columns][_lanes(pattern, axis)] = elements
        return [cleared]

    return _by_scalar_loop(target, rearranged(spread, [src], [whole])) if src.size else nothing()


def require_indices(target: Target, indices: Tile, sizes: tuple[int, ...]) -> None:
    allowed = [f"{sign}{8 * size}" for size in sizes for sign in "iu"]
    if indices.dtype.name not in allowed:
        raise Fault(
            "operand",
            f"{target.mnemonic} on {target.arch.name} takes no {indices.dtype} indices",
            help=f"declare `{indices.name}` as {wording.listing(allowed, 'or')}",
            at=indices.name,
            certain=True,
        )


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


def _storage(tile: Tile) -> Region:
    """What an index can reach: a window's first to last element, or the rest of a tile."""
    size = tile.span[1] - tile.offset if tile.is_window else tile.capacity_bytes
    return tile.flat(size // tile.dtype.size)


def _lanes(pattern: str, axis: str) -> tuple[slice, ...]:
    first, step = _FIRST_AND_STEP[pattern]
    return np.s_[:, first::step] if axis == "row" else np.s_[first::step, :]


def _by_scalar_loop(target: Target, work: Work) -> Work:
    """The routine hands over from V to S and back, which orders it within V."""
    work.barrier_before = work.barrier_after = works_in_memory(target)
    return work
