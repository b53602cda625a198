"""Moving tiles between global memory and the chip."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    BY_PATH,
    Array,
    InstructionSet,
    Region,
    Takes,
    Target,
    Tensor,
    Tile,
    Work,
    common_shape,
    flows,
    move,
)
from asmvm_isa.numeric import arithmetic
from asmvm_isa.tile.fixpipe import STORE_RULES, Phase, check_conversion, converting_copy, leaving_l0c

instructions = InstructionSet("Tile transfers")

ATOMICS = {"add": arithmetic.ADD, "max": arithmetic.MAX, "min": arithmetic.MIN}


@instructions.define("TLOAD", pipe=BY_PATH)
def tload(target: Target, dst: Tile, src: Tensor) -> Work:
    """Load the valid region of `dst` from global memory, into the tile's own layout.

    `src` is an address, or a window of the same shape, its leading dimensions folded into rows. A
    UB tile declared with `pad=` gets that value in the rest of each row's last 32-byte block.
    """
    tile, window = _matched(dst, src)
    if dst.pad is None or dst.space != "ub" or dst.is_window or dst.is_address:
        return move(tile, window)
    return padded_copy(tile, window, [_rest_of_blocks(tile)], pad_value(dst))


@instructions.define("TSTORE", pipe=BY_PATH, rules=STORE_RULES)
def tstore(
    target: Target,
    dst: Annotated[Tensor, Takes(typed=False)],
    src: Tile,
    *,
    atomic: Literal["none", "add", "max", "min"] = "none",
    phase: Phase = "unspecified",
) -> Work:
    """Store the valid region of `src` to an address in global memory, or to a window of the same shape.

    From L0C, f32 may be rounded to f16 or bf16 on the way. With `atomic`, each element is combined
    with the one already there, and atomic stores do not race with one another. With `phase`, it waits
    for the unit flag of a product, and `final` hands the tile back.
    """
    check_conversion(target, dst, src)
    tile, window = _matched(src, dst)
    store = converting_copy(target, window, tile)
    if atomic == "none":
        return leaving_l0c(store, src, phase)
    combine = ATOMICS[atomic].kernel(dst.dtype, target.saturate)

    def convert_and_combine(old: Array, new: Array, out: Array) -> None:
        if store.kernel is not None:
            converted = np.empty(out.shape, out.dtype)
            store.kernel(new, converted)
            new = converted
        combine(old, new, out)

    update = Work(convert_and_combine, [window, tile], [window], flows.by_element, atomic=True)
    return leaving_l0c(update, src, phase)


@instructions.define("TPREFETCH", pipe="MTE2")
def tprefetch(target: Target, dst: Annotated[Tile, Takes("ub", typed=False)], src: Tensor) -> Work:
    """Read a window of global memory to warm the cache. It passes through `dst`, which is then undefined."""
    window = src.shaped(*common_shape(dst)) if src.is_address else src
    rows = min(window.dims[-2][0] if len(window.dims) > 1 else 1, dst.capacity[0])
    row_bytes = min(window.shape[1] * src.dtype.size, dst.capacity[1] * dst.dtype.size)
    covered = min(rows * (row_bytes + -row_bytes % BLOCK_BYTES), dst.capacity_bytes)
    return Work(lambda _: None, [window], [], scratch=[dst.flat(covered // dst.dtype.size)])


def pad_value(tile: Tile) -> Array:
    dtype = tile.dtype
    return dtype.scalar({"min": dtype.lowest, "max": dtype.highest}.get(tile.pad or "zero", 0))


def padded_copy(dst: Region, src: Region, margins: Sequence[Region], value: Array) -> Work:
    """Copy `src` to `dst`, and fill the margins with `value`."""
    margins = [margin for margin in margins if margin.size]
    if not margins:
        return move(dst, src)

    def kernel(source: Array, out: Array, *rest: Array) -> None:
        out[...] = source
        for margin in rest:
            margin[...] = value

    defined = [np.array(False)] * len(margins)
    return Work(kernel, [src], [dst, *margins], lambda undefined, _: (undefined[0], *defined))


def _matched(tile: Tile, tensor: Tensor) -> tuple[Tile, Region]:
    """Both operands in one shape, which is the tile's unless the tile is only an address."""
    rows, columns = tensor.shape if tile.is_address and not tensor.is_address else common_shape(tile)
    return tile.shaped(rows, columns), tensor.shaped(rows, columns)


def _rest_of_blocks(tile: Tile) -> Tile:
    """What lies between the end of each valid row, or column, and the next 32-byte boundary."""
    rows, columns = tile.rows, tile.columns
    block = BLOCK_BYTES // tile.dtype.size
    if tile.layout == "col":
        return tile.window(rows, 0, min(-rows % block, tile.capacity[0] - rows), columns)
    return tile.window(0, columns, rows, min(-columns % block, tile.capacity[1] - columns))
