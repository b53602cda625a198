"""Moving tiles between global memory and the chip."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    BY_PATH,
    Array,
    Fault,
    InstructionSet,
    OneOf,
    Region,
    Rules,
    Takes,
    Target,
    Tensor,
    Tile,
    Within,
    Work,
    common_shape,
    measures,
    misalignment,
    move,
)
from asmvm_isa.atomic_stores import Atomic, KeptAtomic, atomically
from asmvm_isa.conditions import lies_in
from asmvm_isa.libraries import tile_routines
from asmvm_isa.operands import AnyVec, round_up, style_of
from asmvm_isa.tile.cube.fixpipe import (
    Activation,
    Phase,
    check_conversion,
    converting_copy,
    holds_sums,
    leaving_l0c,
)
from asmvm_isa.tile.cube.quantization import by_word, converted
from asmvm_isa.tile.movement import transfer_rules
from asmvm_isa.tile.movement.transfer_measures import differ_in_shape, stride

instructions = InstructionSet("Tile transfers")

STORE_RULES: Rules = (
    *transfer_rules.STORE_RULES,
    holds_sums,
    tile_routines.when(
        lies_in("src", "l0c"),
        Within(measures.columns("src"), most=4095),
        OneOf(
            stride("dst", "column"),
            (1,),
            why="FIX writes each row as consecutive elements",
            help="store to a view whose last stride is 1; for the transpose, swap the factors",
        ),
    ),
)


@instructions.define("TLOAD", pipe=BY_PATH, rules=transfer_rules.LOAD_RULES)
def tload(target: Target, dst: Tile, src: Annotated[Tensor, Takes(typed=False)]) -> Work:
    """Load the valid region of `dst` from global memory, into the tile's own layout.

    `src` is an address, or a window of the same shape, its leading dimensions folded into rows. Its
    type has the same size, and the bits are copied. Where a chip takes a window of another shape, it
    moves as many rows as the window has, each as long as a valid one; in the layouts `col` and `zn`,
    columns. Chips without vector registers fill fractals from the whole window, and otherwise keep its
    gaps, so that shorter rows lie closer together.

    A chip writes the rest of each row's last 32-byte block too, or each column's in the layouts `col`
    and `zn`. In UB that gets the tile's `pad=`, and is undefined without one. In L1 it gets 0, except
    that chips with vector registers honour `pad=` in the layouts `row` and `col`.
    """
    return loaded(target, *matched(target, dst, src))


def loaded(target: Target, dst: Tile, window: Region) -> Work:
    """The load of a window that has the shape of `dst`."""
    load = move(dst, window.viewed_as(dst.dtype))
    rest, style = _rest_of_blocks(dst), style_of(target)
    if not rest.size:
        return load
    honours_pad = dst.space == "ub" or (style == "register" and dst.layout in ("row", "col"))
    if dst.pad and honours_pad:
        return padded_copy(dst, load.inputs[0], [rest], pad_value(dst))
    if style == "ideal":
        return load
    if dst.space == "l1":
        return padded_copy(dst, load.inputs[0], [rest], np.zeros((), dst.dtype.numpy))
    load.scratch = [rest]
    return load


@instructions.define("TSTORE", pipe=BY_PATH, rules=(by_word, *STORE_RULES))
def tstore(
    target: Target,
    dst: Annotated[Tensor, Takes(typed=False)],
    src: Annotated[Tile, Takes(aligned=False)],
    *,
    split: Literal["none", "channels"] = "none",
    atomic: Atomic = "none",
    phase: Phase = "unspecified",
    activation: Activation = "none",
    quant: int | None = None,
    cores: Literal["one", "both"] = "one",
    kept_atomic: KeptAtomic,
) -> Work:
    """Store the valid region of `src` to an address in global memory, or to a window of the same shape.

    From UB or L1 the bits are copied, to any type of the same size. From L0C, f32 may be rounded to f16
    or bf16 on the way, after `activation=relu` has made negative elements zero. With `atomic`, each
    element is combined with the one already there, in the type of `dst`, and atomic stores do not race
    with one another. With `phase`, it waits for the unit flag of a product, and `final` hands the
    tile back. With `cores=both`, the two vector cores of a block may store the same bits to the same
    window, as they do when they push to a slot that is not split.

    With `quant`, a word as for `SET_FIX_QUANT`, sums from L0C are quantised after the activation, and
    saturate. The word, and not the type of `dst`, says whether a result of 8 bits is signed.

    `split=channels` is for a store that cuts each fractal of L0C into two of 8 columns: `src` is such a half.
    """
    _check_start(src, split)
    tile: Region
    tile, window = matched(target, src, dst)
    if src.space != "l0c":
        tile = tile.viewed_as(dst.dtype)
    elif quant is None:
        check_conversion(target, dst, src)
    store = converted(target, converting_copy(target, window, tile), src, quant, activation)
    mode = kept_atomic.unless(atomic)
    if cores == "both":
        if src.space != "ub" or mode.operation != "none":
            raise Fault("operand", "`cores=both` is for a store from UB that is not atomic", at="cores")
        return replace(store, mirrored=True)
    return leaving_l0c(atomically(target, store, mode), src, phase)


@instructions.define("TPREFETCH", pipe="MTE2")
def tprefetch(target: Target, dst: AnyVec, src: Tensor) -> Work:
    """Read a window of global memory to warm the cache. It passes through `dst`, which is then undefined."""
    window = src.shaped(*common_shape(dst)) if src.is_address else src
    rows, row_bytes = window.dims[-2][0] if len(window.dims) > 1 else 1, window.shape[1] * src.dtype.size
    if rows * row_bytes > dst.capacity_bytes:
        # It goes in pieces of the tile's shape. One that fits goes whole, whatever its shape.
        rows, row_bytes = min(rows, dst.capacity[0]), min(row_bytes, dst.capacity[1] * dst.dtype.size)
    is_packed = style_of(target) != "memory"
    covered = rows * (row_bytes if is_packed else round_up(row_bytes, BLOCK_BYTES))
    covered += -covered % BLOCK_BYTES
    if dst.is_address or dst.is_window:
        covered = min(covered, dst.capacity_bytes)
    return Work(lambda _: None, [window], [], scratch=[dst.flat(covered // dst.dtype.size)])


def _check_start(src: Tile, split: str) -> None:
    start = src.offset
    if split == "channels":
        if src.space != "l0c" or src.columns * src.dtype.size != BLOCK_BYTES:
            raise Fault("operand", "`split=channels` is for 8 columns of a tile in L0C", at="split")
        start -= start & BLOCK_BYTES
    if fault := misalignment(src.owner, start, f"this part of `{src.name}`"):
        raise fault


def pad_value(tile: Tile) -> Array:
    dtype = tile.dtype
    if dtype.is_encoded or (dtype.is_float and dtype.size == 1):
        # The library pads the narrow floats with zero bits, whatever the tile asks for.
        return np.zeros((), dtype.numpy)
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


def matched(target: Target, tile: Tile, tensor: Tensor) -> tuple[Tile, Region]:
    """Both operands in the shape that is moved."""
    rows, columns = tensor.shape if tile.is_address and not tensor.is_address else common_shape(tile)
    style = style_of(target)
    if style == "ideal" or not differ_in_shape(tile, tensor):
        return tile.shaped(rows, columns), tensor.shaped(rows, columns)
    is_by_columns = tile.layout in ("col", "zn")
    is_cut_into_fractals = tile.layout in ("nz", "zn") or (
        target.mnemonic == "TLOAD" and tile.space == "l1" and tile.capacity[is_by_columns] == 1
    )
    if style == "memory" and is_cut_into_fractals:
        rows, columns = tensor.shape
    elif is_by_columns:
        columns = tensor.shape[1]
    else:
        rows = tensor.shape[0]
    window = tensor.corner(rows, columns)
    if style == "memory" and not is_cut_into_fractals and len(window.dims) > 1:
        # The routine puts the window's gap after each valid line, however much shorter that is.
        axis, excess = (-1, tensor.shape[0] - rows) if is_by_columns else (-2, tensor.shape[1] - columns)
        dims = list(window.dims)
        count, step = dims[axis]
        dims[axis] = count, max(step - excess * tensor.dtype.size, 0)
        window = Region(window.owner, window.dtype, window.shape, window.offset, tuple(dims))
    return tile.shaped(rows, columns), window


def _rest_of_blocks(tile: Tile) -> Tile:
    """What lies between the end of each valid row, or column, and the next 32-byte boundary."""
    rows, columns = tile.rows, tile.columns
    block = BLOCK_BYTES // tile.dtype.size
    if tile.layout in ("col", "zn", "nn"):
        return tile.window(rows, 0, min(-rows % block, tile.capacity[0] - rows), columns)
    return tile.window(0, columns, rows, min(-columns % block, tile.capacity[1] - columns))
