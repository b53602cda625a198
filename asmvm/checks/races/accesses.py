"""The record that an instruction leaves in the shadow of the bytes that it touches."""

from collections.abc import Sequence
from dataclasses import dataclass

from asmvm.hardware.clocks import Agent, Far
from asmvm.hardware.moments import Moment, Trips
from asmvm.model.regions import Region
from asmvm.program.sites import Issue
from asmvm.support.state import State

NEVER = 1 << 4096
"""A stamp that no clock reaches."""


@dataclass(eq=False)
class Publication(State):
    """How far a scalar store to global memory has come, in stamps of its own core's S."""

    is_cached: bool
    written_back: int = NEVER
    drained: int = NEVER


@dataclass(eq=False)
class Use:
    """An instruction with its operands fixed."""

    site: Issue
    reads: Sequence[Region]
    writes: Sequence[Region]
    publication: Publication | None = None


Access = tuple[int, int, int, Use, Trips, Agent, Far]
"""Its stamp, the mask of the stamp's field, what it followed in its own block, its moment, and what
it followed in the others. One is made for every instruction, so it is a plain tuple."""


def moment_of(access: Access) -> Moment:
    return Moment(access[3].site, *access[4:6])


def precedes(earlier: Access, later: Access) -> bool:
    """Whether a chain of ordering edges leads from one to the other."""
    return has_seen(later, earlier, earlier[0]) or earlier is later


def has_seen(later: Access, earlier: Access, stamp: int) -> bool:
    """Whether `later` follows the event with that stamp on the agent of `earlier`."""
    block = earlier[5].block
    clock = later[2] if block == later[5].block else later[6].get(block, 0)
    return clock & earlier[1] >= stamp
