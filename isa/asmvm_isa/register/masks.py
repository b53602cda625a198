"""Making and combining masks."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import Advance, Array, Compute, Fault, InstructionSet, Lanes, Register, Target, flows
from asmvm_isa.dtypes import U8
from asmvm_isa.register.operands import Mask, lanes

instructions = InstructionSet("Register masks")

Pattern = Literal[
    "all", "allf", "none", "vl1", "vl2", "vl3", "vl4", "vl8", "vl16", "vl32", "vl64", "vl128",
    "h", "q", "m3", "m4",
]  # fmt: skip
Half = Literal["lowest", "highest"]


def _positions(target: Target, p: Mask) -> Array:
    return np.arange(target.arch.vector_bytes // p.dtype.size)


def _bits(p: Mask) -> Lanes:
    """Every bit of a mask, whatever width it was built for."""
    return Lanes(p, U8)


@instructions.define("RMASK", pipe="V")
def from_pattern(target: Target, p: Mask, pattern: Pattern = "all") -> Compute:
    """Turn on the lanes of a pattern: all, none (`allf`), the first N (`vlN`; all, if there are fewer),
    the first half (`h`) or quarter (`q`), or those whose index is a multiple of 3 or 4 (`m3`, `m4`)."""
    positions = _positions(target, p)
    count = positions.size
    leading = {"all": count, "allf": 0, "none": 0, "h": count // 2, "q": count // 4}
    if pattern.startswith("m"):
        chosen = positions % int(pattern[1:]) == 0
    else:
        chosen = positions < (leading[pattern] if pattern in leading else int(pattern[2:]))
    return Compute(lambda out: np.copyto(out, chosen), [], [lanes(p)])


@instructions.define("RMASK_UPDATE", pipe="V")
def count_down(target: Target, p: Mask, n: Register) -> Compute:
    """Turn on the first `n` lanes, and take a vector's worth from `n`, down to 0."""
    if n.dtype.is_float or n.implicit:
        what = "a loop counter" if n.implicit else n.dtype
        raise Fault(
            "operand",
            f"RMASK_UPDATE cannot count down `{n.name}`, which is {what}",
            help="copy it to a register declared with `.reg u32`",
            at=n.name,
        )
    positions = _positions(target, p)
    return Compute(
        lambda left, out: np.less(positions, left, out), [], [lanes(p)], countdown=Advance(n, positions.size)
    )


@instructions.family(
    {"RMASK_AND": np.logical_and, "RMASK_OR": np.logical_or, "RMASK_XOR": np.logical_xor}, pipe="V"
)
def combine(logic: np.ufunc, target: Target, d: Mask, a: Mask, b: Mask, p: Mask | None = None) -> Compute:
    """Combine two masks bit by bit with `{.__name__}`, and clear the bits that `p` has off."""
    flow = flows.by_bit if logic is np.logical_xor else flows.by_bit_unless(logic is np.logical_or)
    return Compute(logic, [_bits(a), _bits(b)], [_bits(d)], _bits(p) if p else None, flow=flow)


@instructions.define("RMASK_NOT", pipe="V")
def invert(target: Target, d: Mask, a: Mask, p: Mask | None = None) -> Compute:
    """Invert every bit of a mask, and clear the bits that `p` has off."""
    return Compute(np.logical_not, [_bits(a)], [_bits(d)], _bits(p) if p else None)


def _half(target: Target, half: Half) -> slice:
    middle = target.arch.vector_bytes // 2
    return slice(middle) if half == "lowest" else slice(middle, None)


@instructions.define("RMASK_PACK", pipe="V")
def pack(target: Target, d: Mask, a: Mask, half: Half = "lowest") -> Compute:
    """Gather the even bits of `a` into one half of `d`, for lanes half as wide, and clear the other."""
    return _move_bits(d, _half(target, half), a, slice(None, None, 2))


@instructions.define("RMASK_UNPACK", pipe="V")
def unpack(target: Target, d: Mask, a: Mask, half: Half = "lowest") -> Compute:
    """Spread one half of `a` over the even bits of `d`, for lanes twice as wide, and clear the others."""
    return _move_bits(d, slice(None, None, 2), a, _half(target, half))


def _move_bits(d: Mask, to: slice, a: Mask, taken: slice) -> Compute:
    def kernel(source: Array, out: Array) -> None:
        moved = source[taken].copy()
        out.fill(False)
        out[to] = moved

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        moved = np.empty_like(undefined[0])
        kernel(undefined[0], moved)
        return moved

    return Compute(kernel, [_bits(a)], [_bits(d)], flow=flow)
