"""How chips differ in the Ascend C routines behind the copies and the `V` instructions.

The defaults allow all that asmvm can do.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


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
