"""What every copy out of L0C shares: its rules, its conversions and the unit flag."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np

from asmvm.plugin import (
    Architecture,
    Array,
    Fault,
    Handshake,
    Reference,
    Region,
    Rule,
    Target,
    Tile,
    Work,
    flows,
    move,
)
from asmvm_isa.conditions import lies_in, supported
from asmvm_isa.dtypes import BF16, F16, F32
from asmvm_isa.libraries import tile_routines
from asmvm_isa.numeric import casts
from asmvm_isa.operands import assign
from asmvm_isa.tile.cube.packing import as_stored, is_compact
from asmvm_isa.traits import TileRoutines

UNIT_FLAG_BYTES = 512

Phase = Literal["unspecified", "partial", "final"]
Activation = Literal["none", "relu"]
Receiver = Literal["vector0", "vector1"]


def sum_type(arch: Architecture) -> str:
    """The type in which the chip's products of f16 accumulate."""
    return (arch.trait(TileRoutines).accumulators or {}).get("f16", "f32")


def holds_sums(arch: Architecture) -> Iterable[Rule]:
    """What leaves L0C has a type in which products accumulate."""
    types = supported("src", (sum_type(arch), "i32"))
    return tile_routines.when(lies_in("src", "l0c"), types)(arch)


def with_unit_flag(work: Work, accumulator: Region, phase: Phase, *, reads: bool) -> Work:
    """A product waits until its part of L0C is empty, and a copy out until it is full."""
    if phase != "unspecified" and not work.is_empty:
        work.handshake = Handshake(accumulator, UNIT_FLAG_BYTES, needs_full=reads, flips=phase == "final")
    return work


def leaving_l0c(work: Work, src: Tile, phase: Phase) -> Work:
    """Finish a copy whose last input is a part of `src`: read a compact tile packed, and heed the flag."""
    if is_compact(src) and not work.is_empty:
        *others, part = work.inputs
        covered = src.shaped(*part.shape) if src.is_address else src
        work.inputs = [*others, as_stored(covered).reshaped(*part.shape)]
    return awaiting_product(work, src, phase)


def awaiting_product(work: Work, src: Tile, phase: Phase) -> Work:
    if phase != "unspecified" and src.space != "l0c":
        message = f"only L0C has a unit flag, and `{src.name}` is in {src.space.upper()}"
        raise Fault("operand", message, help="drop `phase`", at="phase", certain=True)
    return with_unit_flag(work, work.inputs[-1], phase, reads=True) if work.inputs else work


def check_conversion(target: Target, dst: Reference, src: Tile) -> None:
    """Refuse a change of type that the path between the two does not make."""
    allowed = [src.dtype]
    if src.space == "l0c" and src.dtype is F32:
        allowed += [F16, BF16]
    if dst.space == "bias" and src.dtype in (F16, BF16):
        allowed.append(F32)
    if dst.dtype not in allowed:
        raise Fault(
            "operand",
            f"`{src.name}` is {src.dtype} but `{dst.name}` is {dst.dtype}, and {target.mnemonic} from "
            f"{src.space.upper()} to {dst.space.upper()} does not convert between them",
            help=f"declare `{dst.name}` as {' or '.join(map(str, allowed))}, or convert with `TCVT` in UB",
            at=dst.name,
            certain=True,
        )


def converting_copy(target: Target, dst: Region, src: Region) -> Work:
    if dst.dtype is src.dtype:
        return move(dst, src)
    convert = casts.converter(src.dtype, dst.dtype, saturate=target.saturate)
    return Work(convert, [src], [dst], flows.by_element)


def rectified(sums: Array, activation: Activation) -> Array:
    return np.maximum(sums, sums.dtype.type(0)) if activation == "relu" else sums


def activated(copy: Work, src: Tile, activation: Activation) -> Work:
    """The copy, with the negative elements of its one input made zero before they are converted."""
    if activation == "none":
        return copy
    if src.space != "l0c":
        message = f"only a copy out of L0C has an activation, and `{src.name}` is in {src.space.upper()}"
        raise Fault(
            "operand", message, help="drop `activation`, and use `TRELU` in UB", at="activation", certain=True
        )
    convert = copy.kernel

    def rectify(values: Array, out: Array) -> None:
        (convert or assign)(rectified(values, activation), out)

    return copy if copy.is_empty else replace(copy, kernel=rectify, flow=flows.by_element)


def sent_to(copy: Work, to: str) -> Work:
    return replace(copy, sub_block=1) if to == "vector1" else copy


def check_receivers(target: Target, dst: Reference, src: Reference, to: str) -> None:
    if to == "vector0":
        return
    source = "l1" if target.mnemonic == "COPY" else "l0c"
    if not isinstance(dst, Tile) or (src.space, dst.space) != (source, "ub"):
        message = f"only a copy from {source.upper()} to UB chooses among the vector cores"
        raise Fault("operand", message, help="drop `to`", at="to", certain=True)
    if target.cores.count("vector") < 2 or dst.owner.space.core is None:
        raise Fault(
            "operand",
            f"`{dst.name}` cannot go to a second vector core, since none has a UB within reach",
            help="write both `.core cube` and `.core vector`, for a chip that has a path from "
            f"{source.upper()} to UB",
            at="to",
        )
