"""Making and combining masks."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Advance,
    Array,
    Compute,
    Count,
    Fault,
    InstructionSet,
    Lanes,
    Register,
    Target,
    flows,
)
from asmvm_isa.conditions import supported
from asmvm_isa.dtypes import U8
from asmvm_isa.register.compare import choose, follow_choice
from asmvm_isa.register.operands import AnyReg, Mask, lanes, require_two
from asmvm_isa.vector.mask import KeptMask

instructions = InstructionSet("Register masks")

Pattern = Literal[
    "all", "allf", "none", "vl1", "vl2", "vl3", "vl4", "vl8", "vl16", "vl32", "vl64", "vl128",
    "h", "q", "m3", "m4",
]  # fmt: skip
Half = Literal["lowest", "highest"]
_TWO_OR_FOUR_BYTES = supported("p", "f16 bf16 i16 u16 f32 i32 u32")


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


@instructions.define("RMASK_KEPT", pipe="V", rules=[_TWO_OR_FOUR_BYTES])
def from_kept(target: Target, p: Mask, *, kept: KeptMask) -> Compute:
    """Give each lane of `p` one bit of the mask that `SET_MASK` keeps, in all its bytes."""
    bitmap = kept.low % 2**64 | kept.high << 64
    chosen = np.repeat([bool(bitmap >> lane & 1) for lane in _positions(target, p).tolist()], p.dtype.size)
    return Compute(lambda out: np.copyto(out, chosen), [], [_bits(p)])


def _require_counter(n: Register, refusal: str, remedy: str) -> None:
    if n.dtype.is_float or n.implicit:
        what = "a loop counter" if n.implicit else n.dtype
        hint = f"{remedy} a register declared with `.reg u32`"
        raise Fault("operand", f"{refusal} `{n.name}`, which is {what}", help=hint, at=n.name)


@instructions.define("RMASK_COUNT", pipe="V")
def count(target: Target, n: Register, p: Mask) -> Count:
    """Set the scalar register `n` to the number of lanes that `p` has on."""
    _require_counter(n, "RMASK_COUNT cannot count into", "use")
    return Count(lanes(p), n)


@instructions.define("RMASK_UPDATE", pipe="V")
def count_down(target: Target, p: Mask, n: Register) -> Compute:
    """Turn on the first `n` lanes, and take a vector's worth from `n`, down to 0."""
    _require_counter(n, "RMASK_UPDATE cannot count down", "copy it to")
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


@instructions.define("RMASK_MOV", pipe="V")
def move(target: Target, d: Mask, a: Mask, p: Mask | None = None) -> Compute:
    """Copy every bit of a mask, and clear the bits that `p` has off."""
    return Compute(
        lambda source, out: np.copyto(out, source), [_bits(a)], [_bits(d)], _bits(p) if p else None
    )


@instructions.define("RMASK_SEL", pipe="V")
def select(target: Target, d: Mask, a: Mask, b: Mask, q: Mask) -> Compute:
    """Take the bits of `a` that `q` has on, and the others of `b`."""
    return Compute(choose, [_bits(a), _bits(b), _bits(q)], [_bits(d)], flow=follow_choice)


@instructions.define("RMASK_FROM", pipe="V")
def from_bits(target: Target, p: Mask, s: AnyReg, part: int = 0) -> Compute:
    """Give each lane of `p` one bit of `s`, in all its bytes. Each `part` of `s` has a bit for every lane."""
    size = target.arch.vector_bytes // p.dtype.size // 8
    if not 0 <= part < 8 * p.dtype.size:
        hint = f"use 0 to {8 * p.dtype.size - 1}"
        raise Fault("operand", f"`{s.name}` has no part {part} for a mask of {p.dtype}", help=hint)

    def spread(data: Array) -> Array:
        return np.unpackbits(data[part * size :][:size], bitorder="little").repeat(p.dtype.size).view(bool)

    return Compute(
        lambda data, out: np.copyto(out, spread(data)),
        [Lanes(s, U8)],
        [_bits(p)],
        flow=lambda undefined, values: spread(undefined[0]),
        only_block=part * size // BLOCK_BYTES,
    )


@instructions.family({"RMASK_INTLV": "RINTLV", "RMASK_DINTLV": "RDINTLV"}, pipe="V")
def shuffle(model: str, target: Target, d0: Mask, d1: Mask, a: Mask, b: Mask) -> Compute:
    """{0} for masks. The bits of a lane, which is as wide as those of `d0`, move together."""
    require_two(target, d0, d1)
    places = np.arange(2 * target.arch.vector_bytes)
    groups = (2, -1) if model == "RINTLV" else (-1, 2)
    picks = places.reshape(*groups, d0.dtype.size).swapaxes(0, 1).reshape(2, -1)

    def kernel(first: Array, second: Array, first_result: Array, second_result: Array) -> None:
        first_result[...], second_result[...] = np.concatenate([first, second])[picks]

    return Compute(
        kernel,
        [_bits(a), _bits(b)],
        [_bits(d0), _bits(d1)],
        flow=lambda undefined, values: tuple(np.concatenate(undefined)[picks]),
    )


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
