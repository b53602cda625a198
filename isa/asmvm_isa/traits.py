"""How chips differ in ways that only these instructions care about. Plugins may rely on this module.

An architecture lists such objects in `traits`; a definition asks with `target.arch.trait(Class)`.
The defaults allow all that asmvm can do.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Rounding = Literal["rint", "round", "floor", "ceil", "trunc", "odd", "none"]


class Cast(NamedTuple):
    """What a chip does for one pair of types."""

    modes: Mapping[Rounding, Rounding]
    """Each rounding mode that may be written, and the one in which the chip then rounds."""
    is_scaled: bool = False
    """Whether the result is multiplied by the register that `SetDeqScale` sets."""


CastTable = Mapping[str, Mapping[str, Cast]]
"""By the name of the source type, and then by that of the destination."""


@dataclass(frozen=True)
class TileRoutines:
    """The vendor's routines behind the tile instructions."""

    style: Literal["memory", "register", "ideal"] = "ideal"
    """`memory` routines work in their scratch tiles and run barriers between their steps, `register`
    routines need neither, and `ideal` ones accumulate 16-bit floats in f32 and round once."""
    casts: CastTable | None = None
    """For each source type, what TCVT converts it to; `None` allows every pair."""
    accumulators: Mapping[str, str] | None = None
    """The type in which products of each type accumulate; `None` is f32 for floats and i32 for integers."""


@dataclass(frozen=True)
class VectorUnit:
    """The unit behind the `V` instructions."""

    uses_registers: bool = True
    """Whether they are loops over vector registers. If so, a compare honours its mask and runs a
    partial repeat, and a reduction writes a result for a block that is wholly masked off."""
    nan_is_unequal: bool = True
    """Whether `ne` holds for a NaN, as IEEE has it."""
    casts: CastTable | None = None
    """For each source type, what VCAST converts it to; `None` allows every pair."""
    rounds_once: bool = False
    """Whether sums of 16-bit floats accumulate in f32, which no chip does."""
    select_modes: tuple[int, ...] = (0, 1, 2)
    equality_only: tuple[str, ...] = ()
    """Types that it compares only with `eq`."""


@dataclass(frozen=True)
class CopyUnit:
    """The routines behind COPY and COPY_PAD."""

    atomics: Mapping[str, str] | None = None
    """For each atomic operation, the types that it takes; `None` allows all."""
    padded_paths: Mapping[str, str] | None = None
    """For each memory that COPY_PAD reads, those that it writes; `None` is every path."""
    padded_sizes: tuple[int, ...] | None = None
    """The element sizes that COPY_PAD takes; `None` is all."""
    units: Mapping[str, int] = field(default_factory=dict)
    """For a memory that COPY fills in more than a block at a time, how many bytes that is."""
    aligns_to_elements: bool = False
    """Whether COPY between UB and global memory must start on an element boundary."""
    widest_gap_in_bytes: int = 2**40 - 1
    widest_gap_in_blocks: int = 2**32 - 1
    takes_negative_gaps: bool = True
    """Whether the runs that COPY_PAD reads from global memory may overlap, by a negative gap."""
    pads_without_margins: bool = True
    """Whether `pad` reaches the filler even if `left` and `right` are 0."""
    engine_writes_to_peers: bool = True
    """Whether TPUT_ASYNC is asynchronous."""
    packs_runs: bool = True
    """Whether COPY_PAD has `runs=packed`."""


@dataclass(frozen=True)
class VectorRoutines:
    """The routines behind the `V` instructions."""

    counted_sizes: tuple[int, ...] = ()
    """The element sizes that have only the form with `count`, and none with a mask or strides."""
    orders: str | None = None
    """What a record of VCMAX and VCMIN may hold; `None` allows all."""
    limits_shifts: bool = False
    """Whether a shift may not pass the width of its type."""
    least_record_stride: int = 0
    """Of the destination of a reduction."""
    finite_f16_extrema: bool = False
    """Whether VCGMAX and VCGMIN give a finite f16 for a block with no lane on."""
    select_modes_with_barrier: tuple[int, ...] = ()
    """The modes in which VSEL, given a `count`, ends with a barrier."""
    broadcasts_in_reserve: bool = False
    """Whether VBRCB works in the reserved top of UB."""


@dataclass(frozen=True)
class CubeUnit:
    """The unit behind LOAD3D, MMAD and FIXPIPE."""

    hf32_bits: int = 11
    """The bits of the fraction that HF32 keeps."""
    needs_load3d_pitch: bool = False
    """Whether LOAD3D takes the pitch of its result from a register, and never works it out."""
    shifts_sums: bool = True
    """Whether a quantisation word can shift an integer sum before it is scaled."""


@dataclass(frozen=True)
class CrossCoreFlags:
    """The flags between cores."""

    modes: tuple[int, ...] = (0, 1, 2, 4)
    wait_stalls_issue: bool = False
    """Whether a wait ignores the pipe that it names."""
    ids: int = 16
    most_credits: int = 15
