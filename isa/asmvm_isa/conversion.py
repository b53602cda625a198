"""What the instructions that convert between element types share."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from asmvm.model.symbols import VectorRegister
from asmvm.plugin import Array, Fault, Target, Tile
from asmvm_isa.dtypes import F32
from asmvm_isa.numeric.casts import Converter, Rounding, converter

Switch = Literal["on", "off"]

Typed = Tile | VectorRegister


def require_pair(target: Target, casts: Mapping[str, tuple[str, ...]] | None, dst: Typed, src: Typed) -> None:
    source, wanted = src.dtype.name, dst.dtype.name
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
        f"{target.mnemonic} on {target.arch.name} does not convert {source} to {wanted}",
        help=f"{hint}; convert in two steps, by way of {stops[0]}" if stops and source != wanted else hint,
        at=dst.name,
    )


def kernel_for(
    target: Target, dst: Typed, src: Typed, mode: Rounding, sat: Switch | None, *, in_memory: bool
) -> Converter:
    """A unit that works `in_memory` never gives -0 when it rounds f32 to a whole number."""
    saturate = target.saturate if sat is None else sat == "on"
    convert = converter(src.dtype, dst.dtype, mode, saturate=saturate, clamp=sat != "off")

    def convert_and_add_zero(values: Array, out: Array) -> None:
        convert(values, out)
        np.add(out, 0, out)

    return convert_and_add_zero if in_memory and src.dtype is dst.dtype is F32 else convert


def bearable_overlap(dst: Tile, src: Tile) -> Literal["exact", "never", "any"]:
    if dst.dtype.size == src.dtype.size:
        return "exact"
    # From the same start, a narrower result stays behind what is still to be read.
    return "any" if dst.dtype.size < src.dtype.size and dst.offset == src.offset else "never"
