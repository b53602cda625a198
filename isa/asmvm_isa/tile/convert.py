"""Conversion of a tile to another element type."""

from asmvm.model.work import Stackable
from asmvm.plugin import InstructionSet, Target, Work, common_shape, flows
from asmvm_isa.conversion import Switch, bearable_overlap, kernel_for, require_pair
from asmvm_isa.dtypes import F16, F32, I8, I16
from asmvm_isa.numeric.casts import Rounding
from asmvm_isa.operands import AnyVec, scratch_bytes, works_in_memory
from asmvm_isa.traits import TileRoutines

instructions = InstructionSet("Conversion of tiles")

_WRAPPED_BY_WAY_OF_I32 = ((F32, I16), (F16, I16), (F16, I8))
"""What `memory` routines convert in `tmp` when they must not clamp."""
_LANES = 64
"""The i32 elements that such a routine holds in `tmp` at once, at the least."""


@instructions.define("TCVT", pipe="V")
def convert(
    target: Target, dst: AnyVec, src: AnyVec, round_: Rounding = "rint", sat: Switch | None = None
) -> Work:
    """Convert `src` to the type of `dst`, rounding once.

    `rint` and `none` round to nearest with ties to even, `round` with ties away from zero; `floor`,
    `ceil` and `trunc` round down, up and toward zero; `odd` truncates and sets the last bit if
    anything was lost. f32 to f32 rounds to a whole number.

    An integer result is clamped, and NaN gives 0; with `sat=off` it keeps the low bits of a finite
    value. A float result narrower than f32 overflows as in IEEE 754; with `sat=on`, or in a run that
    saturates, it stops at the largest finite value, and NaN gives 0.
    """
    require_pair(target, target.arch.trait(TileRoutines).casts, dst, src)
    kernel = kernel_for(target, dst, src, round_, sat, in_memory=works_in_memory(target))
    shape = common_shape(dst, src)
    return Work(
        Stackable(kernel),
        [src.shaped(*shape)],
        [dst.shaped(*shape)],
        flows.by_element,
        overlap=bearable_overlap(dst, src),
    )


@instructions.define("TCVT", pipe="V")
def convert_with_tmp(
    target: Target,
    dst: AnyVec,
    src: AnyVec,
    tmp: AnyVec,
    round_: Rounding = "rint",
    sat: Switch | None = None,
) -> Work:
    """The same. Some chips work in `tmp` for f32 to i16 and f16 to i16 or i8, with `sat=off`."""
    work = convert(target, dst, src, round_, sat)
    if works_in_memory(target) and sat == "off" and (src.dtype, dst.dtype) in _WRAPPED_BY_WAY_OF_I32:
        work.scratch = [scratch_bytes(tmp, F32.size * min(work.outputs[0].shape[1], _LANES))]
    return work
