"""Filling registers, and moving bits between their lanes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Array, Compute, Fault, InstructionSet, Lanes, Target, flows, when
from asmvm_isa.conditions import given, of_type, set_to, supported
from asmvm_isa.libraries import register_units
from asmvm_isa.numeric import arithmetic
from asmvm_isa.operands import assign
from asmvm_isa.register.operands import (
    AnyReg,
    Mask,
    Merge,
    Reg,
    lane_count,
    lanes,
    require_integers,
    require_two,
)

instructions = InstructionSet("Register fills and moves")

Half = Literal["low", "high"]

_MASKED_MOVE = when(
    given("p"),
    set_to(
        "merge",
        "merging",
        why="the chip's masked move always keeps the lanes that are off",
        help="write `merge=merging`; to clear those lanes, use RSEL with a register of zeros",
    ),
)
_UNSIGNED_RESULT = supported("d", "u8 u16 u32")
_SAME_SIGNEDNESS = [
    *when(of_type("s", "i8 i16 i32"), supported("d", "i16 i32 i64")),
    *when(of_type("s", "u8 u16 u32"), supported("d", "u16 u32 u64")),
]


def _into(
    d: Reg, kernel: arithmetic.Kernel, inputs: list[Lanes], flow: flows.Flow, p: Mask | None, merge: Merge
) -> Compute:
    mask = Lanes(p, d.dtype) if p else None
    return Compute(kernel, inputs, [lanes(d)], mask, merging=merge == "merging", flow=flow)


@instructions.define("RDUP", pipe="V")
def fill(target: Target, d: Reg, value: float, p: Mask | None = None, merge: Merge = "zeroing") -> Compute:
    """Set every lane to a number. Those that `p` has off are cleared, or kept if `merging`."""
    kernel = arithmetic.with_constant(assign, 0, d.dtype.scalar(value))
    return _into(d, kernel, [], flows.by_element, p, merge)


@instructions.define("RDUP", pipe="V")
def broadcast(
    target: Target,
    d: Reg,
    s: Reg,
    p: Mask | None = None,
    merge: Merge = "zeroing",
    *,
    lane: Literal["lowest", "highest"] = "lowest",
) -> Compute:
    """The same with the first or the last lane of `s`."""
    taken = slice(1) if lane == "lowest" else slice(-1, None)

    def kernel(source: Array, out: Array) -> None:
        out[...] = source[taken]

    compute = _into(d, kernel, [lanes(s)], lambda undefined, values: undefined[0][taken], p, merge)
    compute.only_block = 0 if lane == "lowest" else target.arch.vector_bytes // BLOCK_BYTES - 1
    return compute


@instructions.define("RMOV", pipe="V", rules=[register_units(*_MASKED_MOVE)])
def move(target: Target, d: Reg, s: AnyReg, p: Mask | None = None, merge: Merge = "zeroing") -> Compute:
    """Copy the bits of `s`, whatever its type: this is how a register is read as another type.

    The lanes of `d` that `p` has off are cleared, or kept if `merging`.
    """
    return _into(d, assign, [Lanes(s, d.dtype)], flows.unchanged, p, merge)


@instructions.define("RARANGE", pipe="V")
def count_up(target: Target, d: Reg, start: float, order: Literal["up", "down"] = "up") -> Compute:
    """Set lane `i` to `start + i`; `down` reverses them, so that the last lane is `start`. Integers wrap."""
    values = np.arange(lane_count(target, d))[:: 1 if order == "up" else -1].astype(d.dtype.numpy)
    arithmetic.ADD.kernel(d.dtype, target.saturate)(values, d.dtype.scalar(start), values)
    return Compute(arithmetic.with_constant(assign, 0, values), [], [lanes(d)])


def _shuffle(target: Target, d0: Reg, d1: Reg, a: Reg, b: Reg, *, weave: bool) -> Compute:
    require_two(target, d0, d1)
    count = lane_count(target, a)
    halves, alternate = (slice(count), slice(count, None)), (slice(0, None, 2), slice(1, None, 2))
    places, picks = (alternate, halves) if weave else (halves, alternate)
    joined = np.empty(2 * count, a.dtype.numpy)
    in0, in1, out0, out1 = (joined[part] for part in (*places, *picks))

    def kernel(first: Array, second: Array, first_result: Array, second_result: Array) -> None:
        in0[...], in1[...] = first, second
        first_result[...], second_result[...] = out0, out1

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, ...]:
        both = np.empty(2 * count, a.dtype.bits)
        both[places[0]], both[places[1]] = undefined
        return both[picks[0]], both[picks[1]]

    return Compute(kernel, [lanes(a), lanes(b)], [lanes(d0), lanes(d1)], flow=flow)


@instructions.define("RINTLV", pipe="V")
def interleave(target: Target, d0: Reg, d1: Reg, a: Reg, b: Reg) -> Compute:
    """Form `a[0], b[0], a[1], b[1]` and so on; `d0` gets the first half of that, and `d1` the second."""
    return _shuffle(target, d0, d1, a, b, weave=True)


@instructions.define("RDINTLV", pipe="V")
def deinterleave(target: Target, d0: Reg, d1: Reg, a: Reg, b: Reg) -> Compute:
    """Join `a` and then `b`; `d0` gets the even lanes of that, and `d1` the odd ones."""
    return _shuffle(target, d0, d1, a, b, weave=False)


def _half_of(target: Target, narrow: Reg, half: Half) -> slice:
    middle = lane_count(target, narrow) // 2
    return slice(middle) if half == "low" else slice(middle, None)


def _require_resizable(target: Target, s: Reg, size: int) -> None:
    if size not in (1, 2, 4, 8):
        message = f"{target.mnemonic} has no type to turn {s.dtype} into"
        raise Fault("unsupported-dtype", message, help="integers have 8 to 64 bits", at=s.name)


@instructions.define("RPACK", pipe="V", domain="integer", rules=[register_units(_UNSIGNED_RESULT)])
def pack(target: Target, d: AnyReg, s: Reg, half: Half = "low") -> Compute:
    """Put the low bits of each lane of `s` in one half of `d`, whose integers are half as wide.

    The other half is cleared.
    """
    _require_resizable(target, s, s.dtype.size // 2)
    require_integers(target, d, s.dtype.size // 2)
    part, other = _half_of(target, d, half), _half_of(target, d, "high" if half == "low" else "low")

    def kernel(source: Array, out: Array) -> None:
        out[part] = source.astype(out.dtype)
        out[other] = 0

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        packed = np.empty(lane_count(target, d), d.dtype.bits)
        kernel(undefined[0], packed)
        return packed

    return Compute(kernel, [lanes(s)], [lanes(d)], flow=flow)


@instructions.define("RUNPACK", pipe="V", domain="integer", rules=[register_units(*_SAME_SIGNEDNESS)])
def unpack(target: Target, d: AnyReg, s: Reg, half: Half = "low") -> Compute:
    """Widen one half of `s` into `d`, whose integers are twice as wide. A signed `s` keeps its sign."""
    _require_resizable(target, s, s.dtype.size * 2)
    require_integers(target, d, s.dtype.size * 2)
    part = _half_of(target, s, half)

    def kernel(source: Array, out: Array) -> None:
        out[...] = source[part]

    return Compute(kernel, [lanes(s)], [lanes(d)], flow=lambda undefined, values: undefined[0][part] != 0)
