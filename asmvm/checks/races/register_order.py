"""Which accesses of a vector function its registers and fences leave unordered.

The accesses of one instruction use one register, so they are in order. A count for each instruction
therefore says which accesses are complete: a vector clock.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from asmvm.hardware.moments import Trips
from asmvm.model.register_work import AccessKind, Fence
from asmvm.model.symbols import DeclaredTile
from asmvm.program.sites import Issue
from asmvm.support.state import State

Record = tuple[int, int, Trips]
"""An access: its first byte, a bit for each byte from there that it touches, and its trips."""
Clock = tuple[int, ...]


@dataclass(eq=False)
class Computation:
    reads: tuple[Hashable, ...]
    writes: tuple[Hashable, ...]
    masks: tuple[Hashable, ...] = ()
    """Those of `reads` that choose lanes."""
    merges: bool = False
    by_block: bool = False


@dataclass(eq=False)
class Accessor(State):
    """A load or store, and its accesses in the current function."""

    site: Issue
    tile: DeclaredTile
    kind: AccessKind
    registers: tuple[Hashable, ...]
    """Accesses that share one of these are ordered, whether they read it or write it."""
    masks: tuple[Hashable, ...]
    share: int = 0
    """Of a load: how many bytes of memory fill each block of a register in turn, if they do."""
    records: list[Record] = field(default_factory=list)

    @property
    def writes(self) -> bool:
        return self.kind.endswith("store")


Step = Computation | Accessor | Fence
Race = tuple[Accessor, Record, Accessor, Record, int]
"""The earlier access, the later one, and the first byte that they share."""


def races(trace: Sequence[Step], suspects: Sequence[Accessor]) -> Iterator[Race]:
    """One race for each ordered pair of suspects that has any."""
    history = _clocks(trace, suspects)
    clocks = {each: np.array(history[each]) for each in suspects}
    spans = {
        each: np.array([(start, start + covered.bit_length()) for start, covered, _ in each.records]).T
        for each in suspects
    }
    for (column, one), (_, other) in permutations(enumerate(suspects), 2):
        if not (one.writes or other.writes):
            continue
        complete, issued = clocks[other][:, :, column].T
        (starts, stops), (later_starts, later_stops) = spans[one], spans[other]
        later, found = np.flatnonzero(complete < issued), None
        # All the later accesses look back together, each until it meets one that is complete.
        while later.size and not found:
            earlier = issued[later] = issued[later] - 1
            near = (starts[earlier] < later_stops[later]) & (later_starts[later] < stops[earlier])
            pairs = zip(earlier[near], later[near], strict=True)
            found = next(
                filter(None, (_race(one, one.records[i], other, other.records[j]) for i, j in pairs)), None
            )
            later = later[complete[later] < earlier]
        if found:
            yield found


def _race(one: Accessor, earlier: Record, other: Accessor, later: Record) -> Race | None:
    low = min(earlier[0], later[0])
    shared = (earlier[1] << earlier[0] - low) & (later[1] << later[0] - low)
    return (one, earlier, other, later, low + (shared & -shared).bit_length() - 1) if shared else None


def _join(a: Clock, b: Clock) -> Clock:
    if a is b or not b:
        return a
    return tuple(map(max, a, b)) if a else b


def _clocks(trace: Sequence[Step], suspects: Sequence[Accessor]) -> dict[Accessor, list[tuple[Clock, Clock]]]:
    """For each access of each suspect: how many of every suspect's are complete, and how many issued."""
    columns = {accessor: column for column, accessor in enumerate(suspects)}
    history: dict[Accessor, list[tuple[Clock, Clock]]] = {accessor: [] for accessor in suspects}
    issued, zero = [0] * len(suspects), (0,) * len(suspects)
    # For a register: what precedes its value, and what precedes or is any use of it.
    value: dict[Hashable, Clock] = defaultdict(tuple)
    used: dict[Hashable, Clock] = defaultdict(tuple)
    done: dict[AccessKind, Clock] = defaultdict(tuple)
    fenced: dict[AccessKind, Clock] = defaultdict(tuple)
    for step in trace:
        if isinstance(step, Fence):
            for later in step.later:
                for earlier in step.earlier:
                    fenced[later] = _join(fenced[later], done[earlier])
            continue
        if isinstance(step, Accessor):
            clock, reads, taken = fenced[step.kind], step.masks, step.registers
        else:
            clock, reads, taken = (), step.reads, step.writes
        for register in reads:
            clock = _join(clock, value[register])
        for register in taken:
            clock = _join(clock, used[register])
        if isinstance(step, Accessor):
            if (column := columns.get(step)) is not None:
                clock = clock or zero
                history[step].append((clock, tuple(issued)))
                issued[column] += 1
                clock = (*clock[:column], issued[column], *clock[column + 1 :])
            done[step.kind] = _join(done[step.kind], clock)
        for register in reads:
            used[register] = _join(used[register], clock)
        for register in taken:
            used[register] = clock
            if not (isinstance(step, Accessor) and step.writes):
                value[register] = clock
    return history
