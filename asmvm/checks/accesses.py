"""The record that an instruction leaves in the shadow of the bytes that it touches."""

from collections.abc import Sequence
from dataclasses import dataclass

from asmvm.hardware.clocks import Agent, Far
from asmvm.hardware.moments import Moment, Trips
from asmvm.model.program import Issue
from asmvm.model.regions import Region


@dataclass(eq=False)
class Use:
    """An instruction with its operands fixed."""

    site: Issue
    reads: Sequence[Region]
    writes: Sequence[Region]


Access = tuple[int, int, int, Use, Trips, Agent, Far]
"""Its stamp, the mask of the stamp's field, what it followed in its own block, its moment, and what
it followed in the others. One is made for every instruction, so it is a plain tuple."""


def moment_of(access: Access) -> Moment:
    return Moment(access[3].site, *access[4:6])


def precedes(earlier: Access, later: Access) -> bool:
    """Whether a chain of ordering edges leads from one to the other."""
    stamp, mask, _, _, _, agent, _ = earlier
    clock = later[2] if agent.block == later[5].block else later[6].get(agent.block, 0)
    return clock & mask >= stamp or earlier is later
