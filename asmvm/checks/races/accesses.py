"""The record that an instruction leaves in the shadow of the bytes that it touches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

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


@dataclass(eq=False, slots=True)
class Use:
    """An instruction with its operands fixed."""

    site: Issue
    reads: Sequence[Region]
    writes: Sequence[Region]
    publication: Publication | None = None
    is_hidden: bool = False
    """Whether the vendor's compiler overlooks it when it adds flags."""
    pipe: str | None = None
    """The pipe that makes these accesses, if that is not the instruction's own."""
    is_signal: bool = False
    """Whether it sends or awaits a signal. Two such accesses never race."""
    overtakes: int = 0
    """For a signal, the stamp of S from which on it announces nothing, if there is one."""


Access = tuple[int, int, int, Use, Trips, Agent, Far]
"""Its stamp, the mask of the stamp's field, what it followed in its own block, its moment, and what
it followed in the others. One is made for every instruction, so it is a plain tuple. Only this module and
`OnChipCheck.watcher` index it."""

stamp_of: Callable[[Access], int] = itemgetter(0)
use_of: Callable[[Access], Use] = itemgetter(3)
agent_of: Callable[[Access], Agent] = itemgetter(5)


def moment_of(access: Access) -> Moment:
    return Moment(access[3].site, *access[4:6])


def pipe_of(access: Access) -> str:
    """The instruction's own pipe, which under `.sync auto` is not the agent that ran it."""
    use = use_of(access)
    return use.pipe or use.site.pipe or agent_of(access).pipe


def share_core(a: Access, b: Access) -> bool:
    return agent_of(a).core_key == agent_of(b).core_key


def precedes(earlier: Access, later: Access) -> bool:
    """Whether a chain of ordering edges leads from one to the other."""
    if earlier[5].block == later[5].block:
        return later[2] & earlier[1] >= earlier[0] or earlier is later
    return has_seen(later, earlier, earlier[0])


def has_seen(later: Access, earlier: Access, stamp: int) -> bool:
    """Whether `later` follows the event with that stamp on the agent of `earlier`."""
    block = earlier[5].block
    clock = later[2] if block == later[5].block else later[6].get(block, 0)
    return clock & earlier[1] >= stamp


class Side(NamedTuple):
    """One of the two accesses of a race."""

    access: Access
    name: str
    writes: bool
    overrun: str = ""
    """Says so if it writes past the tile's valid region."""

    @property
    def moment(self) -> Moment:
        return moment_of(self.access)

    @property
    def pipe(self) -> str:
        return pipe_of(self.access)

    @property
    def verb(self) -> str:
        return "writes" if self.writes else "reads"

    @property
    def deed(self) -> str:
        return f"{self.pipe} {self.verb} `{self.name}`{self.overrun}"
