"""How chips differ in ways that only these instructions care about.

An architecture lists such objects in `traits`; a definition asks with `target.arch.trait(Class)`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from asmvm_isa.cast_table import CastTable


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
class CrossCoreFlags:
    modes: tuple[int, ...] = (0, 1, 2, 4)
    wait_stalls_issue: bool = False
    """Whether a wait ignores the pipe that it names."""
    ids: int = 16
    most_credits: int = 15
