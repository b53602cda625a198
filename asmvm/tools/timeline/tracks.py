"""When each pipe did what, so that a vector clock can be read as a time."""

import heapq
from collections.abc import Collection, Iterator

from asmvm.hardware.clocks import COUNT_BITS, FIELD_BITS, NO_BLOCKS, Agent, Far
from asmvm.hardware.cores import Block
from asmvm.hardware.pipes import Pipe
from asmvm.tools.timeline.timeline import Span

Event = tuple[float, Span | None]
"""When a stamp was complete, and the span that it belongs to."""


class Track:
    """One pipe of one block."""

    def __init__(self, pipe: Pipe, start: float) -> None:
        self.shift = pipe.unit.bit_length() - 1
        self.free = start
        """When all that it has run is complete."""
        self.gate = start
        """Before this, its next work cannot even start up."""
        self.events: list[Event] = [(start, None)]
        """By stamp."""
        self.near, self.far = 0, NO_BLOCKS
        """The clocks that `gate` already allows for."""

    def log(self, stamp: int, event: Event) -> None:
        self.events += [event] * ((stamp >> self.shift) + 1 - len(self.events))


class Tracks(dict[Agent, Track]):
    def __init__(self, blocks_at_once: int, devices: int) -> None:
        super().__init__()
        self._by_shift: dict[int, dict[int, Track]] = {}
        self._running: dict[int, int] = {}
        """The device of each running block."""
        self._openings = [[0.0] * blocks_at_once for _ in range(devices)]
        """For each device, a heap of the times at which there is room for another block."""

    def add(self, block: Block, running: Collection[int]) -> None:
        for ended in self._running.keys() - running:
            end = max(track.free for track in self._by_shift[ended].values())
            heapq.heappush(self._openings[self._running.pop(ended)], end)
        self._running[block.index] = block.device
        start = heapq.heappop(self._openings[block.device])
        added = {pipe.agent: Track(pipe, start) for core in block.cores for pipe in core.pipes.values()}
        self.update(added)
        self._by_shift[block.index] = {track.shift: track for track in added.values()}

    def news(self, agent: Agent, near: int, far: Far) -> list[Event]:
        """The events that those clocks follow, and that the agent's earlier clocks did not."""
        track = self[agent]
        events = list(self._events(agent.block, near, track.near))
        if far is not track.far:
            for block, clock in far.items():
                events += self._events(block, clock, track.far.get(block, 0))
        track.near, track.far = near, far
        return events

    def _events(self, block: int, clock: int, earlier: int) -> Iterator[Event]:
        changed = clock ^ earlier
        while changed:
            shift = (changed.bit_length() - 1) // FIELD_BITS * FIELD_BITS
            changed &= (1 << shift) - 1
            # The count of scalar loads has no track: issue already follows them. Nor has a copy engine.
            if track := self._by_shift.get(block, {}).get(shift):
                count = clock >> shift & (1 << COUNT_BITS) - 1
                yield track.events[min(count, len(track.events) - 1)]
