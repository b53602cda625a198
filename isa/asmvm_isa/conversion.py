"""What the instructions that convert between element types share."""

from collections import defaultdict
from typing import Literal, get_args

import numpy as np

from asmvm.plugin import Array, Fault, Region, Rule, Steps, Target, Tile, VectorRegister, when
from asmvm_isa.conditions import of_type, set_to
from asmvm_isa.dtypes import F32
from asmvm_isa.numeric.casts import Converter, converter
from asmvm_isa.operands import works_in_memory
from asmvm_isa.steps import REPEAT_BYTES, by_repeats
from asmvm_isa.traits import Cast, CastTable, Rounding

Switch = Literal["on", "off"]

Typed = Tile | VectorRegister


def require_pair(
    target: Target, table: CastTable | None, dst: Typed, src: Typed, *, same_type: str = ""
) -> Cast | None:
    """What the chip does for this pair, or `None` if it allows everything."""
    if table is None:
        return None
    source, wanted = src.dtype.name, dst.dtype.name
    direct = table.get(source, {})
    if wanted in direct:
        return direct[wanted]
    # The widest type on the way loses least.
    stops = sorted(
        (stop for stop in direct if wanted in table.get(stop, ())), key=lambda stop: stop != F32.name
    )
    instead = same_type if source == wanted else stops and f"convert in two steps, by way of {stops[0]}"
    hint = f"here {source} converts to {', '.join(direct) or 'nothing'}"
    raise Fault(
        "unsupported-dtype",
        f"{target.mnemonic} on {target.arch.name} does not convert {source} to {wanted}",
        help=f"{hint}; {instead}" if instead else hint,
        at=dst.name,
    )


def mode_rules(table: CastTable | None, dst: str, src: str) -> list[Rule]:
    """A rule on the operand `round` for the pairs that lack some mode."""
    results: defaultdict[tuple[str, tuple[Rounding, ...]], list[str]] = defaultdict(list)
    for source, casts in (table or {}).items():
        for result, cast in casts.items():
            if len(cast.modes) < len(get_args(Rounding)):
                results[source, tuple(cast.modes)].append(result)
    return [
        rule
        for (source, modes), names in results.items()
        for rule in when(
            (of_type(src, source), of_type(dst, tuple(names))),
            set_to("round", modes, help=f"write `round={'|'.join(modes)}`, or leave it out"),
        )
    ]


def saturates(target: Target, sat: Switch | None) -> bool:
    return target.saturate if sat is None else sat == "on"


def kernel_for(
    dst: Typed, src: Typed, mode: Rounding, *, saturate: bool, clamp: bool, in_memory: bool = False
) -> Converter:
    """A unit that works `in_memory` never gives -0 when it rounds f32 to a whole number."""
    convert = converter(src.dtype, dst.dtype, mode, saturate=saturate, clamp=clamp)

    def convert_and_add_zero(values: Array, out: Array) -> None:
        convert(values, out)
        np.add(out, 0, out)

    return convert_and_add_zero if in_memory and src.dtype is dst.dtype is F32 else convert


def wider_lanes(dst: Tile, src: Tile) -> int:
    """A repeat has the lanes of the wider type."""
    return REPEAT_BYTES // max(dst.dtype.size, src.dtype.size)


def conversion_steps(target: Target, dst: Tile, src: Tile) -> Steps:
    """A `memory` routine does the whole repeats of every row before the rest of any."""
    lanes = wider_lanes(dst, src)
    row_by_row = by_repeats(lanes)

    def whole_repeats_first(region: Region) -> Array:
        steps, columns = row_by_row(region), region.shape[-1]
        is_rest = np.arange(columns) >= columns - columns % lanes
        return np.asarray(steps + is_rest * (steps.max() + 1))

    return whole_repeats_first if works_in_memory(target) else row_by_row
