"""Moving tiles and their parts from one place on the chip to another."""

from dataclasses import replace

from asmvm.plugin import (
    BY_PATH,
    InstructionSet,
    Target,
    Tile,
    Work,
    common_shape,
)
from asmvm_isa.operands import AnyTile, nothing
from asmvm_isa.tile.fixpipe import Phase, check_conversion, converting_copy, leaving_l0c

instructions = InstructionSet("Tile moves")


@instructions.define("TMOV", pipe=BY_PATH)
def tmov(target: Target, dst: AnyTile, src: Tile, *, phase: Phase = "unspecified") -> Work:
    """Copy the valid region of `dst` from `src`, changing the layout if theirs differ.

    The two spaces choose the pipe. From L0C, f32 may be rounded to f16 or bf16; into BIAS, 16-bit
    floats may be widened to f32.
    """
    check_conversion(target, dst, src)
    shape = common_shape(dst, src)
    return leaving_l0c(converting_copy(target, dst.shaped(*shape), src.shaped(*shape)), src, phase)


@instructions.define("TEXTRACT", pipe=BY_PATH)
def textract(target: Target, dst: AnyTile, src: Tile, row: int = 0, col: int = 0) -> Work:
    """Copy the valid region of `dst` from the part of `src` that starts at `row` and `col`.

    Paths and conversions are those of `TMOV`. `dst` may lie within `src`.
    """
    check_conversion(target, dst, src)
    part = src.window(row, col, *common_shape(dst)) if dst.size else src.window(0, 0, 0, 0)
    return replace(converting_copy(target, dst, part), overlap="any")


@instructions.define("TINSERT", pipe=BY_PATH)
def tinsert(target: Target, dst: AnyTile, src: Tile, row: int = 0, col: int = 0) -> Work:
    """Copy the valid region of `src` to the part of `dst` that starts at `row` and `col`.

    Paths and conversions are those of `TMOV`. The rest of `dst` is left alone.
    """
    check_conversion(target, dst, src)
    shape = common_shape(src)
    return converting_copy(target, dst.window(row, col, *shape), src) if src.size else nothing()
