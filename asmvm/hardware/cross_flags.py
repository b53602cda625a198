"""Signals between cores: counters of credits, and the meetings that hand them out."""

from collections import deque
from collections.abc import Sequence
from functools import reduce
from types import MappingProxyType
from typing import NamedTuple

from asmvm.hardware.clocks import NO_BLOCKS, Far, Token
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Semaphore
from asmvm.model.plans import Channel
from asmvm.support.state import State


class Arrival(NamedTuple):
    core: Core
    moment: Moment
    token: Token


class Counter(Semaphore):
    """The credits of one core on one channel."""

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self.channel, self.title = channel, channel.name
        self.takes: deque[tuple[int, int]] = deque()
        """The stamp and mask of each wait that has made room for a credit not yet given."""
        self.modes: deque[tuple[int, Moment]] = deque()
        """For each credit of a flag, the mode and the last of the sets that gave it."""
        self.restart()

    def restart(self) -> None:
        self.tokens.clear()
        self.takes.clear()
        self.modes.clear()
        self.credits = 0
        self.overdrawn = 0
        """How many credits came before the wait that makes room for them."""
        self.latest_wait: tuple[Moment, Token] | None = None
        self.has_arrived = False
        """At a barrier: whether the core has done its part and only waits."""
        self.latest_set: Moment | None = None
        self.meeting: Meeting | None = None
        """Where the next credit would come from, if a part of it has arrived."""

    def has_heard_from(self, core: Core) -> bool:
        """Whether that core has done its part for the next credit."""
        arrivals = self.meeting.arrivals.values() if self.meeting else ()
        return any(waiting[0].core is core for waiting in arrivals)


def counter_of(core: Core, channel: Channel) -> Counter:
    return core.part((Counter, channel), lambda: Counter(channel))


class Meeting(State):
    """Completes each time that all its cores have arrived once more."""

    def __init__(self, blocks: range, positions: Sequence[int], names: Sequence[str]) -> None:
        self.blocks, self.positions, self.names = blocks, tuple(positions), tuple(names)
        self.size = len(blocks) * len(positions)
        self.arrivals: dict[tuple[int, int], deque[Arrival]] = {}

    def restart(self) -> None:
        self.arrivals.clear()

    def arrive(self, arrival: Arrival) -> list[Arrival]:
        """One arrival of each core if this completes a round, and otherwise none."""
        block = arrival.moment.agent.block if len(self.blocks) > 1 else 0
        self.arrivals.setdefault((block, arrival.core.position), deque()).append(arrival)
        if len(self.arrivals) < self.size:
            return []
        round_ = [waiting.popleft() for waiting in self.arrivals.values()]
        self.arrivals = {member: waiting for member, waiting in self.arrivals.items() if waiting}
        return round_

    def absent(self) -> list[str]:
        return [
            " ".join(
                filter(
                    None,
                    [f"block {block - self.blocks.start}" * (len(self.blocks) > 1), self.names[position]],
                )
            )
            for block in self.blocks[: len(self.arrivals) + 5]
            for position in self.positions
            if (block, position) not in self.arrivals
        ]


def joined(arrivals: Sequence[Arrival]) -> dict[int, Token]:
    """For each block that took part, a token that covers them all. They share one far clock."""
    clocks = arrivals[0].core.block.clocks
    nears: dict[int, int] = {}
    fars: dict[int, Far] = {}
    for _, moment, (near, far) in arrivals:
        block = moment.agent.block
        nears[block] = clocks.join(nears[block], near) if block in nears else near
        fars[id(far)] = far
    far = reduce(clocks.merge, fars.values(), NO_BLOCKS)
    if len(nears) == 1 and block not in far:
        return {block: (nears[block], far)}
    if len(nears) > 1:
        far = clocks.merge(far, MappingProxyType(nears))
    return {block: (clocks.join(near, far.get(block, 0)), far) for block, near in nears.items()}
