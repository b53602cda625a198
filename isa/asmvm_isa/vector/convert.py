"""Conversion of vectors to another element type."""

from typing import Literal

from asmvm.plugin import Architecture, Array, Fault, InstructionSet, Rule, Target, Tile, Work, when
from asmvm_isa.conditions import given, left_out, of_type
from asmvm_isa.conversion import Switch, kernel_for, mode_rules, require_pair, saturates
from asmvm_isa.dtypes import F16, F32, I32
from asmvm_isa.numeric.casts import Converter, converter
from asmvm_isa.operands import AnyVec
from asmvm_isa.traits import Rounding, VectorUnit
from asmvm_isa.vector.addressing import WIDE_FIELD, Extent, with_extent
from asmvm_isa.vector.repeats import lane_by_lane

instructions = InstructionSet("Conversion of vectors")

_NEEDS_SCALE = when(
    (of_type("src", "i32"), of_type("dst", "f16")),
    given(
        "scale",
        why="the chip multiplies the result by whatever `SetDeqScale` last set",
        help="write `scale=1`, which stands for a call of `SetDeqScale` before the cast",
    ),
)
_TAKES_NO_SCALE = left_out("scale", help="multiply with VMULS instead")


def _rules(arch: Architecture) -> list[Rule]:
    table = arch.trait(VectorUnit).casts
    if table is None:
        return []
    is_scaled = any(cast.is_scaled for casts in table.values() for cast in casts.values())
    return [*mode_rules(table, "dst", "src"), *(_NEEDS_SCALE if is_scaled else [_TAKES_NO_SCALE])]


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
    extent: Extent,
) -> Work:
    """Convert `src` to the type of `dst`, rounding once.

    The modes are those of TCVT, but `none` rounds to nearest with ties to even. Left out, the mode is
    `rint` or `none`, whichever the pair has. Most chips multiply i32 to f16 by the f16 `scale` that
    `SetDeqScale` has set, and ignore the mode.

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
    saturate = saturates(target, sat)
    if scale is None:
        in_memory = not unit.uses_registers
        kernel = kernel_for(dst, src, mode, saturate=saturate, clamp=sat != "off", in_memory=in_memory)
    else:
        kernel = _scaled(dst, src, scale, mode, saturate=saturate)
    return lane_by_lane(kernel, sweep, overlap=_bearable_overlap(dst, src))


def _scaled(dst: Tile, src: Tile, scale: float, mode: Rounding, *, saturate: bool) -> Converter:
    if (src.dtype, dst.dtype) != (I32, F16):
        message = f"VCAST scales only i32 to f16, not {src.dtype} to {dst.dtype}"
        raise Fault("operand", message, help="leave `scale` out, and multiply with VMULS")
    factor, narrow = F32.scalar(float(F16.scalar(scale))), converter(F32, F16, mode, saturate=saturate)

    def kernel(values: Array, out: Array) -> None:
        narrow(values.astype(F32.numpy) * factor, out)

    return kernel


def _bearable_overlap(dst: Tile, src: Tile) -> Literal["exact", "never", "any"]:
    if dst.dtype.size == src.dtype.size:
        return "exact"
    # From the same start, a narrower result stays behind what is still to be read.
    return "any" if dst.dtype.size < src.dtype.size and dst.offset == src.offset else "never"
