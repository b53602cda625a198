"""What flags and barriers make each pipe of a recorded core know, kept up to date as they come and go.

Each pipe is a chain of steps, and each step holds a vector clock. A change is passed on in the order of
issue, and only as far as it can matter to a need, so trying one flag does not cost a replay of the trace.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import accumulate, count
from operator import attrgetter

from asmvm.model.architecture import SCALAR_PIPE
from asmvm.tools.sync.recording import Need, Trace

Position = tuple[int, ...]
"""The index of an event, and then whatever orders the steps that come before it."""
LEAVING, ENTERING, ISSUING = range(3)
"""The second part of a position."""


@dataclass(eq=False, slots=True)
class Step:
    """A set, a wait or an access."""

    position: Position
    previous: "Step | None" = None
    following: "Step | None" = None
    known: int = 0
    token: int = 0
    """What a set carries besides `known`."""
    sets: Sequence["Step"] = ()
    waits: list["Step"] = field(default_factory=list)
    need: Need | None = None
    is_enabled: bool = True
    is_stale: bool = False


class HappensBefore:
    def __init__(self, trace: Trace) -> None:
        self._join = trace.core.block.clocks.join
        self._chains = {pipe: [Step(())] for pipe in trace.core.pipes}
        self._waits: dict[Hashable, list[Step]] = defaultdict(list)
        self._stale: list[tuple[Position, int, Step]] = []
        self._serials = count()
        self._accesses: dict[int, list[Step]] = defaultdict(list)
        last_uses: dict[int, dict[int, int]] = defaultdict(dict)
        for index, event in enumerate(trace.events):
            for need in event.needs:
                self._accesses[index].append(self._insert(need.pipe, Step((index, ISSUING), need=need)))
                last_uses[need.mask][need.stamp] = index
        self._unmet = {step for steps in self._accesses.values() for step in steps}
        self._wanted = [
            (mask, stamps := sorted(uses), [*accumulate((uses[stamp] for stamp in stamps), max)])
            for mask, uses in last_uses.items()
        ]
        """For each field of a clock: the needed stamps, and the last event to need any up to each."""

    def add_set(self, pipe: str, position: Position, token: int) -> Step:
        return self._insert(pipe, Step(position, token=token))

    def add_wait(self, owner: Hashable, pipe: str, position: Position, sets: Sequence[Step]) -> None:
        """What S waits for precedes all later work."""
        for each in self._chains if pipe == SCALAR_PIPE else (pipe,):
            wait = self._insert(each, Step(position, sets=sets))
            self._waits[owner].append(wait)
            self._mark(wait)
            for step in sets:
                step.waits.append(wait)

    def enable(self, owner: Hashable, is_enabled: bool) -> None:
        for wait in self._waits.get(owner, ()):
            wait.is_enabled = is_enabled
            self._mark(wait)

    def unmet_at(self, index: int) -> list[Need]:
        while self._stale and self._stale[0][0][0] <= index:
            self._update()
        return [step.need for step in self._accesses.get(index, ()) if step.need and step in self._unmet]

    def waive(self, index: int, need: Need) -> None:
        for step in self._accesses[index]:
            if step.need == need:
                step.need = None
                self._unmet.discard(step)

    def waive_unmet(self) -> None:
        """From now on, only the needs that are met at present count."""
        while self._stale:
            self._update()
        while self._unmet:
            self._unmet.pop().need = None

    def can_spare(self, owner: Hashable) -> bool:
        """Whether every need is met without these waits, as it is with them. If so, they stay disabled."""
        while self._stale:
            self._update()
        self.enable(owner, False)
        while self._stale and not self._unmet:
            self._update()
        if self._unmet:
            self.enable(owner, True)
        return not self._unmet

    def _insert(self, pipe: str, step: Step) -> Step:
        chain = self._chains[pipe]
        index = bisect_right(chain, step.position, key=attrgetter("position"))
        step.previous = previous = chain[index - 1]
        step.following, step.known = previous.following, previous.known
        previous.following = step
        if following := step.following:
            following.previous = step
            self._mark(following)
        chain.insert(index, step)
        return step

    def _mark(self, step: Step) -> None:
        if not step.is_stale:
            step.is_stale = True
            heappush(self._stale, (step.position, next(self._serials), step))

    def _update(self) -> None:
        step = heappop(self._stale)[2]
        assert step.previous
        old, new, step.is_stale = step.known, step.previous.known, False
        for each in step.sets if step.is_enabled else ():
            new = self._join(new, self._join(each.known, each.token))
        step.known = new
        if step.need and new & step.need.mask < step.need.stamp:
            self._unmet.add(step)
        else:
            self._unmet.discard(step)
        if old != new and self._matters(old, new, step.position[0]):
            for each in filter(None, (step.following, *step.waits)):
                self._mark(each)

    def _matters(self, old: int, new: int, index: int) -> bool:
        """Whether a need of this event or a later one may tell the two clocks apart."""
        for mask, stamps, last_uses in self._wanted:
            if (old ^ new) & mask:
                one, other = bisect_right(stamps, old & mask), bisect_right(stamps, new & mask)
                if one != other and last_uses[max(one, other) - 1] >= index:
                    return True
        return False


def drop_if_spare(orders: Sequence[HappensBefore], owner: Hashable) -> bool:
    """Disable an owner's waits in every trace, if none of them needs any."""
    for done, order in enumerate(orders):
        if not order.can_spare(owner):
            for each in orders[:done]:
                each.enable(owner, True)
            return False
    return True
