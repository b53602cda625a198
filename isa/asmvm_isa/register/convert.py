"""Conversion of a register to another element type."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from asmvm.diagnostics import wording
from asmvm.model.register_work import Compute, Lanes
from asmvm.plugin import Array, Fault, InstructionSet, Target
from asmvm_isa.conversion import Switch, kernel_for, require_pair
from asmvm_isa.numeric.casts import Rounding
from asmvm_isa.register.operands import AnyReg, Mask, lane_count, lanes
from asmvm_isa.traits import VectorUnit

instructions = InstructionSet("Conversion of registers")

Layout = Literal["zero", "one", "two", "three"]
_LAYOUTS = get_args(Layout)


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


@instructions.define("RCAST", pipe="V")
def convert(
    target: Target,
    d: AnyReg,
    s: AnyReg,
    p: Mask,
    layout: Layout = "zero",
    round_: Rounding = "rint",
    sat: Switch | None = None,
) -> Compute:
    """Convert `s` to the type of `d`, rounding as TCVT does. It does not pack.

    If one type is `q` times as wide as the other, its lane `i` pairs with lane `q * i + layout` of
    the narrow one. `p` is read at the lanes of `s`. What is masked off or has no partner is cleared.

    Without `sat`, the chip's global modes decide: an integer result is clamped, and a float result
    saturates only in a run that does. `sat=on` and `sat=off` override them as in TCVT. The chip
    obeys a cast's own mode only while bit 60 of CTRL is clear, and starts with it set; so for code
    that never clears it, leave `sat` out.
    """
    require_pair(target, target.arch.trait(VectorUnit).casts, d, s)
    cast = kernel_for(target, d, s, round_, sat, in_memory=False)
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

    return Compute(kernel, [lanes(s), Lanes(p, s.dtype)], [lanes(d)], flow=flow)
