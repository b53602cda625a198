"""Conversion of vectors to another element type."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Architecture,
    Array,
    Fault,
    InstructionSet,
    Rule,
    Target,
    Tile,
    Work,
    flows,
)
from asmvm_isa.conditions import left_out, set_to, supported
from asmvm_isa.conversion import Switch, kernel_for, mode_rules, require_pair, saturates
from asmvm_isa.dtypes import F16, F32, I32, U64
from asmvm_isa.numeric.casts import Converter, converter
from asmvm_isa.operands import AnyVec, Vec
from asmvm_isa.traits import Rounding, VectorUnit
from asmvm_isa.vector.addressing import WIDE_FIELD, Extent, with_extent, within_window
from asmvm_isa.vector.repeats import lane_by_lane
from asmvm_isa.vector.rules import extent_rules, mask_rules
from asmvm_isa.vector.scale import KeptScale, factor_of

instructions = InstructionSet("Conversion of vectors")

_TAKES_NO_SCALE = left_out("scale", help="multiply with VMULS instead")


def _rules(arch: Architecture) -> list[Rule]:
    table = arch.trait(VectorUnit).casts
    if table is None:
        return []
    is_scaled = any(cast.is_scaled for casts in table.values() for cast in casts.values())
    return [*mode_rules(table, "dst", "src"), *([] if is_scaled else [_TAKES_NO_SCALE])]


@instructions.define("VCAST", pipe="V", rules=[_rules])
@with_extent
def convert(
    target: Target,
    dst: AnyVec,
    src: AnyVec,
    round_: Rounding | None = None,
    sat: Switch | None = None,
    *,
    scale: float | None = None,
    kept_scale: KeptScale,
    extent: Extent,
) -> Work:
    """Convert `src` to the type of `dst`, rounding once.

    The modes are those of TCVT, but `none` rounds to nearest with ties to even. Left out, the mode is
    `rint` or `none`, whichever the pair has. Most chips multiply i32 to f16 by the f16 `scale`, by default
    the kept one, and ignore the mode.

    An integer result is clamped, and NaN gives 0; with `sat=off` it keeps the low bits of a finite
    value. A float result narrower than f32 overflows as in IEEE 754; with `sat=on`, or in a run that
    saturates, it stops at the largest finite value, and NaN gives 0.

    A repeat has the lanes of the wider type, and the narrower side stays packed: f16 to i32 is
    contiguous with `rep=[8, 4]`, the default. A narrower result may start at its source's address.
    """
    unit = target.arch.trait(VectorUnit)
    cast = require_pair(target, unit.casts, dst, src)
    sweep = extent.over(dst, src, most_blk=WIDE_FIELD)
    mode = "rint" if round_ is None else cast.modes[round_] if cast else round_
    saturate, is_scalable = saturates(target, sat), (src.dtype, dst.dtype) == (I32, F16)
    if scale is None and not (cast.is_scaled if cast else is_scalable and kept_scale.factor is not None):
        in_memory = not unit.uses_registers
        kernel = kernel_for(dst, src, mode, saturate=saturate, clamp=sat != "off", in_memory=in_memory)
    elif is_scalable:
        kernel = _scaled(factor_of(target, scale, kept_scale), mode, saturate=saturate)
    else:
        message = f"VCAST scales only i32 to f16, not {src.dtype} to {dst.dtype}"
        raise Fault("operand", message, help="leave `scale` out, and multiply with VMULS")
    return lane_by_lane(kernel, sweep, overlap=bearable_overlap(dst, src))


def _scaled(factor: Array, mode: Rounding, *, saturate: bool) -> Converter:
    narrow = converter(F32, F16, mode, saturate=saturate)

    def kernel(values: Array, out: Array) -> None:
        narrow(values.astype(F32.numpy) * factor, out)

    return kernel


def bearable_overlap(dst: Tile, src: Tile) -> Literal["exact", "never", "any"]:
    if dst.dtype.size == src.dtype.size:
        return "exact"
    # From the same start, a narrower result stays behind what is still to be read.
    return "any" if dst.dtype.size < src.dtype.size and dst.offset == src.offset else "never"


@instructions.define(
    "VTRUNC",
    pipe="V",
    domain="float",
    rules=[*extent_rules("dst"), set_to("round", "rint round floor ceil trunc")],
)
@with_extent
def round_to_whole(target: Target, dst: Vec, src: Vec, round_: Rounding = "rint", *, extent: Extent) -> Work:
    """Round to whole numbers of the same type."""
    round_in_f32 = converter(F32, F32, round_)
    return lane_by_lane(
        lambda values, out: round_in_f32(values.astype(F32.numpy), out), extent.over(dst, src)
    )


_HALF_BLOCK = BLOCK_BYTES // 2
_SCALE_BITS, _OFFSET_SHIFT, _OFFSET_SIGN, _SIGNED_SHIFT = 0xFFFF_E000, 37, 0x100, 46


@instructions.define(
    "VDEQ",
    pipe="V",
    domain="integer",
    rules=[mask_rules("src"), supported("src", "i16"), supported("dst", "i8 u8")],
)
@with_extent
def dequantize(
    target: Target,
    dst: AnyVec,
    src: Vec,
    *,
    table: AnyVec | None = None,
    half: Literal["low", "high"] = "low",
    kept_scale: KeptScale,
    extent: Extent,
) -> Work:
    """`dst = src * scale + offset`, from i16 to 8 bits. A block of `src` fills a `half` of one of `dst`.

    The parameters are in a 64-bit word: an f32 scale in bits 0 to 31, of whose fraction 10 bits count;
    a signed offset in bits 37 to 45; and in bit 46, whether the result is clamped as i8 or as u8. The
    product is rounded to nearest and clamped to 9 bits before the offset is added.

    The word is the kept one, unless `table` holds 16 of them, one for each element of a block.
    """
    # A block of the result lies where one of i16 would.
    sweep = extent.over(src, src, most_blk=WIDE_FIELD)
    block, lane = np.divmod(sweep.offsets(0) // src.dtype.size, _HALF_BLOCK)
    result = within_window(dst, dst.picked(block * BLOCK_BYTES + _HALF_BLOCK * (half == "high") + lane))
    source = sweep.region(1)
    if table:

        def flow(undefined: Sequence[Array], _: Sequence[Array]) -> Array:
            return np.asarray((undefined[0] != 0) | (undefined[1] != 0)[lane])

        words = within_window(table, table.flat(_HALF_BLOCK, dtype=U64))
        return Work(
            lambda x, each, out: _dequantize(x, each[lane], out),
            [source, words],
            [result],
            flow,
            overlap="never",
        )
    if kept_scale.word is None:
        message = "VDEQ needs parameters, but none are given or kept"
        raise Fault("operand", message, help="give `table=`, or before this add `SET_DEQ_SCALE word=`")
    word = np.array([kept_scale.word % 2**64], U64.numpy)
    return Work(
        lambda x, out: _dequantize(x, word, out), [source], [result], flows.by_element, overlap="never"
    )


def _dequantize(values: Array, words: Array, out: Array) -> None:
    scale = (words & _SCALE_BITS).astype(np.uint32).view(F32.numpy)
    offset = ((words >> _OFFSET_SHIFT).astype(np.int64) + _OFFSET_SIGN) % (2 * _OFFSET_SIGN) - _OFFSET_SIGN
    least = np.where(words >> _SIGNED_SHIFT & 1, -128, 0)
    product = np.nan_to_num(np.rint(values.astype(F32.numpy) * scale)).clip(-_OFFSET_SIGN, _OFFSET_SIGN - 1)
    out[...] = (product.astype(np.int64) + offset).clip(least, least + 255).astype(out.dtype)
