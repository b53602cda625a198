"""Notices a core that polls: it yields, and if its loop changes nothing it sleeps until memory changes."""

from hashlib import blake2b
from typing import Any, NamedTuple

from asmvm.hardware.cores import Core, Memory
from asmvm.hardware.data_cache import DataCache, Line
from asmvm.hardware.flags import Flag
from asmvm.hardware.moments import Moment
from asmvm.machine.run import Run
from asmvm.machine.scheduler import Pause
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Action
from asmvm.program.arguments import TensorArgument
from asmvm.program.sites import Issue, Site
from asmvm.support.state import State

_LOADS_PER_TURN = 256


class Poll(NamedTuple):
    """A load within a loop that repeats itself."""

    moment: Moment
    region: Region
    cached: Line | None
    """The line that serves it every time."""
    awaited: str = ""
    """For an instruction that is such a loop, its condition."""


class Polling(State):
    """Brent's cycle search over the states in which a core loads."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.loads = 0
        self.patience = 1
        self.mark: tuple[int, list[Any], list[int]] | None = None
        self.digest: tuple[Any, ...] | None = None
        """Of memory, when the registers last came round."""
        self.polls: dict[int, Poll] = {}
        self.filled: set[tuple[Buffer, int]] = set()
        self.shared_loads = 0
        self.has_given_way = False

    def loaded(self, run: Run, core: Core, site: Issue, region: Region, hit: Line | None) -> None:
        """`hit` is the cached line that served the load."""
        if self.digest:
            self._note(core, site, region, hit)
        if self.mark:
            # That a loop has made more calls is no progress.
            for index in run.program.call_numbers:
                self.mark[1][index] = core.variables[index]
        if (
            self.mark
            and self.mark[0] == site.pc
            and (
                self.mark[1] == core.variables
                or (region.dtype.is_float and _same_values(self.mark[1], core.variables))
            )
            and self.mark[2] == core.calls
        ):
            self._came_round(run, core)
        elif self.loads >= self.patience:
            self.loads, self.patience, self.digest = 0, self.patience * 2, None
            self.mark = site.pc, list(core.variables), list(core.calls)
        self.loads += 1
        if isinstance(region.owner, Buffer) and region.owner.role != "in" and not hit:
            # A loop that counts its tries never repeats itself, but must still let the others run.
            self.shared_loads += 1
            if region.owner.signal or self.shared_loads % _LOADS_PER_TURN == 0:
                raise Pause

    def _note(self, core: Core, site: Issue, region: Region, hit: Line | None) -> None:
        cache = core.find(DataCache)
        if cache and not hit and isinstance(region.owner, Buffer) and site.pipe == core.scalar.name:
            self.filled.add((region.owner, next(cache.starts(region.offset, 1))))
        always_hits = bool(hit and (hit.buffer, hit.start) not in self.filled)
        self.polls[site.pc] = Poll(core.moment(site), region, hit if always_hits else None)

    def _came_round(self, run: Run, core: Core) -> None:
        digest = run.memory.version, _digest(core)
        self.loads = 0
        if digest == self.digest:
            run.scheduler.sleep(core)
        self.digest = digest
        self.polls.clear()
        self.filled.clear()


class GiveWay(Exception):
    """The current instruction is not issued before the other cores have had a turn."""


def publishes_a_signal(site: Site) -> bool:
    """Whether its destination is a signal buffer."""
    if not isinstance(site, Issue) or not site.arguments or site.form.operands[0].takes.written is False:
        return False
    destination = site.arguments[0]
    return isinstance(destination, TensorArgument) and destination.view.buffer.signal


def after_the_pollers(core: Core, action: Action) -> int | None:
    """A core's first signal comes late, or a loop that polls a cached copy would pass at its first try."""
    polling = core.part(Polling, Polling)
    if not polling.has_given_way:
        polling.has_given_way = True
        raise GiveWay
    return action()


def _same_values(a: list[Any], b: list[Any]) -> bool:
    """Unlike `==`, this finds a NaN equal to a NaN."""
    return all(x == y or (x != x and y != y) for x, y in zip(a, b, strict=True))


def _digest(core: Core) -> bytes:
    state = blake2b()
    for memory in core.parts_of(Memory):
        state.update(memory.bytes.data)
    for cache in core.parts_of(DataCache):
        for line in cache.lines.values():
            state.update(line.data.data)
    counts = [flag.unanswered for flag in core.parts_of(Flag)], [len(p.queue) for p in core.pipes.values()]
    state.update(repr(counts).encode())
    return state.digest()
