"""Moving tiles between global memory and the chip, and from one on-chip memory to another."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    BY_PATH,
    Array,
    Fault,
    InstructionSet,
    Reference,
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
from asmvm_isa.dtypes import BF16, F16, F32
from asmvm_isa.numeric import arithmetic, casts

instructions = InstructionSet("Tile transfers")

AnyTile = Annotated[Tile, Takes(typed=False)]
Phase = Literal["unspecified", "partial", "final"]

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


@instructions.define("TSTORE", pipe=BY_PATH)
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
    with the one already there, and atomic stores do not race with one another.
    """
    refuse_unit_flag(phase)
    check_conversion(target, dst, src)
    tile, window = _matched(src, dst)
    store = converting_copy(target, window, tile)
    if atomic == "none":
        return store
    combine = ATOMICS[atomic].kernel(dst.dtype, target.saturate)

    def convert_and_combine(old: Array, new: Array, out: Array) -> None:
        if store.kernel is not None:
            converted = np.empty(out.shape, out.dtype)
            store.kernel(new, converted)
            new = converted
        combine(old, new, out)

    return Work(convert_and_combine, [window, tile], [window], flows.by_element, atomic=True)


@instructions.define("TMOV", pipe=BY_PATH)
def tmov(target: Target, dst: AnyTile, src: Tile) -> Work:
    """Copy the valid region of `dst` from `src`, changing the layout if theirs differ.

    The two spaces choose the pipe. From L0C, f32 may be rounded to f16 or bf16; into BIAS, 16-bit
    floats may be widened to f32.
    """
    check_conversion(target, dst, src)
    shape = common_shape(dst, src)
    return converting_copy(target, dst.shaped(*shape), src.shaped(*shape))


def refuse_unit_flag(phase: Phase) -> None:
    if phase != "unspecified":
        raise Fault(
            "not-modelled",
            f"asmvm does not model the unit flag, `phase={phase}`",
            help="drop `phase`, and order M and FIX with `set_flag` and `wait_flag`",
        )


def check_conversion(target: Target, dst: Reference, src: Tile) -> None:
    """Refuse a change of type that the path between the two does not make."""
    allowed = [src.dtype]
    if src.space == "l0c" and src.dtype is F32:
        allowed += [F16, BF16]
    if dst.space == "bias" and src.dtype in (F16, BF16):
        allowed.append(F32)
    if dst.dtype not in allowed:
        raise Fault(
            "operand",
            f"`{src.name}` is {src.dtype} but `{dst.name}` is {dst.dtype}, and {target.mnemonic} from "
            f"{src.space.upper()} to {dst.space.upper()} does not convert between them",
            help=f"declare `{dst.name}` as {' or '.join(map(str, allowed))}, or convert with `TCVT` in UB",
            at=dst.name,
            certain=True,
        )


def converting_copy(target: Target, dst: Region, src: Region) -> Work:
    if dst.dtype is src.dtype:
        return move(dst, src)
    convert = casts.converter(src.dtype, dst.dtype, saturate=target.saturate)
    return Work(convert, [src], [dst], flows.by_element)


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
