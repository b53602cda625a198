"""Conversion of a register to another element type."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from asmvm.plugin import Architecture, Array, Compute, Fault, InstructionSet, Lanes, Target, wording
from asmvm_isa.conditions import set_to
from asmvm_isa.conversion import Switch, kernel_for, mode_rules, require_pair, saturates
from asmvm_isa.dtypes import F32
from asmvm_isa.libraries import register_units
from asmvm_isa.numeric.casts import converter
from asmvm_isa.register.operands import AnyReg, Mask, Reg, lane_count, lanes
from asmvm_isa.traits import Cast, CastTable, Rounding, VectorUnit

instructions = InstructionSet("Conversion of registers")

Layout = Literal["zero", "one", "two", "three"]
_LAYOUTS = get_args(Layout)

_COMPOSED_BY_VCAST = (("f32", "f32"), ("i32", "f16"))
"""The vector library makes these from other register instructions."""


def _pairs(arch: Architecture) -> CastTable | None:
    """Those of VCAST; but an exact pair ignores its mode, and the others from integers lack `none`."""

    def in_registers(source: str, cast: Cast) -> Cast:
        if set(cast.modes) == {"none"}:
            return Cast(dict.fromkeys(get_args(Rounding), "rint"))
        return Cast({mode: to for mode, to in cast.modes.items() if mode != "none" or source[0] != "i"})

    table = arch.trait(VectorUnit).casts
    return table and {
        source: {
            result: in_registers(source, cast)
            for result, cast in casts.items()
            if (source, result) not in _COMPOSED_BY_VCAST
        }
        for source, casts in table.items()
    }


def _paired_lanes(d: AnyReg, s: AnyReg, layout: Layout) -> tuple[slice, slice]:
    """The lanes of `d` that are written, and those of `s` that they come from."""
    narrow, wide = sorted((d.dtype.size, s.dtype.size))
    ratio = wide // narrow
    if layout not in _LAYOUTS[:ratio]:
        raise Fault(
            "operand",
            f"a cast from {s.dtype} to {d.dtype} has no layout `{layout}`",
            help=f"write {wording.listing((f'`layout={each}`' for each in _LAYOUTS[:ratio]), 'or')}",
            at=layout,
        )
    spaced = slice(_LAYOUTS.index(layout), None, ratio)
    return (spaced, slice(None)) if d.dtype.size == narrow else (slice(None), spaced)


@instructions.define("RCAST", pipe="V", rules=[lambda arch: mode_rules(_pairs(arch), "d", "s")])
def convert(
    target: Target,
    d: AnyReg,
    s: AnyReg,
    p: Mask,
    layout: Layout = "zero",
    round_: Rounding = "rint",
    sat: Switch | None = None,
) -> Compute:
    """Convert `s` to the type of `d`, rounding as VCAST does. It does not pack.

    If one type is `q` times as wide as the other, its lane `i` pairs with lane `q * i + layout` of
    the narrow one. `p` is read at the lanes of `s`. What is masked off or has no partner is cleared.

    Without `sat`, the chip's global modes decide: an integer result is clamped, and a float result
    saturates only in a run that does. `sat=on` and `sat=off` override them as in VCAST. The chip
    obeys a cast's own mode only while bit 60 of CTRL is clear, and starts with it set; so for code
    that never clears it, leave `sat` out.
    """
    require_pair(target, _pairs(target.arch), d, s, same_type="RTRUNC rounds to whole numbers")
    cast = kernel_for(d, s, round_, saturate=saturates(target, sat), clamp=sat != "off")
    written, read = _paired_lanes(d, s, layout)
    # Kept apart from `d`, which may be `s`. Its lanes that have no partner stay 0.
    result = np.zeros(lane_count(target, d), d.dtype.numpy)
    paired, paired_bits = result[written], result.view(d.dtype.bits)[written]

    def kernel(source: Array, active: Array, out: Array) -> None:
        cast(source[read], paired)
        np.multiply(paired_bits, active[read], paired_bits)
        out[...] = result

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        spoiled = np.zeros(result.shape, bool)
        spoiled[written] = (((undefined[0] != 0) & values[1]) | (undefined[1] != 0))[read]
        return spoiled

    mask = Lanes(p, s.dtype)
    return Compute(kernel, [lanes(s), mask], [lanes(d)], flow=flow, by_block=True, selector=mask)


@instructions.define(
    "RTRUNC",
    pipe="V",
    domain="float",
    rules=[register_units(set_to("round", "rint round floor ceil trunc none"))],
)
def to_whole(target: Target, d: Reg, s: Reg, p: Mask, round_: Rounding = "rint") -> Compute:
    """Round to whole numbers of the same type in the lanes that `p` has on, and clear the others."""
    round_in_f32 = converter(F32, F32, round_)

    def kernel(source: Array, out: Array) -> None:
        round_in_f32(source.astype(F32.numpy), out)

    return Compute(kernel, [lanes(s)], [lanes(d)], Lanes(p, d.dtype))
