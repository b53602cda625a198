"""Conversion of a tile to another element type."""

from typing import Literal

import numpy as np

from asmvm.plugin import Array, Fault, InstructionSet, Target, Tile, Work, common_shape, flows
from asmvm_isa.dtypes import F16, F32, I8, I16
from asmvm_isa.numeric.casts import Converter, Rounding, converter
from asmvm_isa.operands import AnyVec
from asmvm_isa.tile.elementwise import scratch_bytes, works_in_memory
from asmvm_isa.traits import TileRoutines

instructions = InstructionSet("Conversion of tiles")

Switch = Literal["on", "off"]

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
    _require_pair(target, dst, src)
    saturate = target.saturate if sat is None else sat == "on"
    kernel = converter(src.dtype, dst.dtype, round_, saturate=saturate, clamp=sat != "off")
    if works_in_memory(target) and src.dtype is dst.dtype is F32:
        kernel = _without_negative_zero(kernel)
    shape = common_shape(dst, src)
    return Work(
        kernel, [src.shaped(*shape)], [dst.shaped(*shape)], flows.by_element, overlap=_overlap(dst, src)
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


def _require_pair(target: Target, dst: Tile, src: Tile) -> None:
    casts, source, wanted = target.arch.trait(TileRoutines).casts, src.dtype.name, dst.dtype.name
    if casts is None or wanted in casts.get(source, ()):
        return
    direct = casts.get(source, ())
    # The widest type on the way loses least.
    stops = sorted(
        (stop for stop in direct if wanted in casts.get(stop, ())), key=lambda stop: stop != F32.name
    )
    hint = f"here {source} converts to {', '.join(direct) or 'nothing'}"
    raise Fault(
        "unsupported-dtype",
        f"TCVT on {target.arch.name} does not convert {source} to {wanted}",
        help=f"{hint}; convert in two steps, by way of {stops[0]}" if stops and source != wanted else hint,
        at=dst.name,
    )


def _without_negative_zero(kernel: Converter) -> Converter:
    def convert_and_add_zero(values: Array, out: Array) -> None:
        kernel(values, out)
        np.add(out, 0, out)

    return convert_and_add_zero


def _overlap(dst: Tile, src: Tile) -> Literal["exact", "never", "any"]:
    if dst.dtype.size == src.dtype.size:
        return "exact"
    # From the same start, a narrower result stays behind what is still to be read.
    return "any" if dst.dtype.size < src.dtype.size and dst.offset == src.offset else "never"
