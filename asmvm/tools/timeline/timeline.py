"""A run laid out in estimated cycles: its tracks, how busy they are, and where they wait."""

import os
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from asmvm.diagnostics.model import Diagnostic
from asmvm.diagnostics.source import Location
from asmvm.hardware.clocks import Agent
from asmvm.hardware.moments import Moment
from asmvm.model.architecture import SCALAR_PIPE

_SHORTEST_STALL = 0.5
"""In cycles. Anything shorter would be shown as 0."""


@dataclass(eq=False)
class Span:
    """One issue of an instruction, on the track of `moment.agent`. Spans of one track do not overlap."""

    moment: Moment
    kind: Literal["work", "wait", "signal", "scalar"]
    """A `wait` is the time for which a flag, barrier or queue holds the pipe; a `signal` sets one."""
    start: float
    end: float

    @property
    def mnemonic(self) -> str:
        return self.moment.site.mnemonic

    @property
    def pipe(self) -> str:
        return self.moment.agent.pipe

    @property
    def core(self) -> str:
        """Empty if the kernel has one."""
        return self.moment.agent.core_name

    @property
    def lines(self) -> tuple[Location, ...]:
        """The instruction's own line, and then the macro calls that led to it, innermost first."""
        site = self.moment.site
        return site.location, *(call for _, call in reversed(site.surroundings.calls))


class Arrow(NamedTuple):
    """From a set to the wait that took it."""

    source: Span
    destination: Span


class Load(NamedTuple):
    """The shares of the run in which a pipe works and waits, averaged over the cores that use it."""

    pipe: str
    cores: int
    busy: float
    waiting: float


class Bottleneck(NamedTuple):
    """The busiest pipe of any core, and the share of the run in which it works."""

    pipe: str
    core: str
    busy: float


class Stall(NamedTuple):
    """What the waits of one pipe at one line cost, on every core."""

    cycles: float
    longest: float
    waits: int
    pipe: str
    lines: tuple[Location, ...]


class Cost(NamedTuple):
    """The time for which one pipe of one core works on one line."""

    cycles: float
    issues: int
    lines: tuple[Location, ...]


@dataclass
class Timeline:
    title: str
    cycles: float
    clock_mhz: float
    basis: str
    """Whose figures these are, in a sentence."""
    spans: list[Span] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    races: list[tuple[Span, Span]] = field(default_factory=list)
    """The first occurrence of each."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    ordering_checked: bool = True

    @property
    def microseconds(self) -> float:
        return self.cycles / self.clock_mhz

    @cached_property
    def tracks(self) -> dict[Agent, list[Span]]:
        """The spans of each pipe in order of time. A core's pipes are in the order that they start work."""
        found: dict[Agent, list[Span]] = defaultdict(list)
        for span in sorted(self.spans, key=lambda span: span.end):
            found[span.moment.agent].append(span)

        def rank(agent: Agent) -> tuple[int, int, float, str]:
            starts = (span.start for span in found[agent] if span.kind == "work")
            return agent.block, agent.core, next(starts, -1), agent.pipe

        return {agent: found[agent] for agent in sorted(found, key=rank)}

    @property
    def loads(self) -> list[Load]:
        by_pipe: dict[str, list[list[Span]]] = defaultdict(list)
        for agent, spans in self.tracks.items():
            by_pipe[agent.pipe].append(spans)
        found = []
        for pipe, cores in by_pipe.items():
            spans, available = [span for core in cores for span in core], self.cycles * len(cores)
            waiting = _share((span for span in spans if span.kind == "wait"), available)
            found.append(Load(pipe, len(cores), busy_share(spans, available), waiting))
        return found

    @property
    def bottleneck(self) -> Bottleneck | None:
        """`None` if no pipe did anything."""
        agent = self._busiest(self.tracks)
        return Bottleneck(agent.pipe, agent.core_name, self._busy[agent]) if agent else None

    @property
    def costs(self) -> list[Cost]:
        """The bottleneck's busy time by source line, the longest first."""
        lengths: dict[tuple[Location, ...], list[float]] = defaultdict(list)
        for span in self._working(self._busiest(self.tracks)):
            lengths[span.lines].append(span.end - span.start)
        found = [Cost(sum(each), len(each), lines) for lines, each in lengths.items()]
        return sorted(found, key=lambda cost: -cost.cycles)

    @property
    def stalls(self) -> list[Stall]:
        """The longest first. A wait counts only while its block's busiest pipe is not working either."""
        blocks: dict[int, list[Agent]] = defaultdict(list)
        for agent in self.tracks:
            blocks[agent.block].append(agent)
        lengths: dict[tuple[str, tuple[Location, ...]], list[float]] = defaultdict(list)
        for agents in blocks.values():
            worked = _time_worked(self._working(self._busiest(agents)))
            for wait in (each for agent in agents for each in self._holding_up(agent, agents)):
                exposed = wait.end - wait.start - (worked(wait.end) - worked(wait.start))
                if exposed >= _SHORTEST_STALL:
                    lengths[wait.pipe, wait.lines].append(exposed)
        found = [Stall(sum(each), max(each), len(each), *place) for place, each in lengths.items()]
        return sorted(found, key=lambda stall: -stall.cycles)

    @cached_property
    def _busy(self) -> dict[Agent, float]:
        return {agent: busy_share(spans, self.cycles) for agent, spans in self.tracks.items()}

    def _busiest(self, agents: Iterable[Agent]) -> Agent | None:
        return max(filter(self._busy.get, agents), key=self._busy.__getitem__, default=None)

    def _working(self, agent: Agent | None) -> list[Span]:
        spans = self.tracks[agent] if agent else []
        return [span for span in spans if span.kind != "wait" and span.end > span.start]

    def _holding_up(self, agent: Agent, block: Iterable[Agent]) -> list[Span]:
        """The agent's waits, without those that only drain flags after its last work. S issues for all."""
        served = [each for each in block if each.core == agent.core] if agent.pipe == SCALAR_PIPE else [agent]
        spans = (span for each in served for span in self.tracks[each])
        last = max((span.end for span in spans if span.kind in ("work", "signal")), default=0)
        return [span for span in self.tracks[agent] if span.kind == "wait" and span.end <= last]


def _time_worked(spans: Sequence[Span]) -> Callable[[float], float]:
    """For spans in order of time, how much of them lies before a time."""
    starts = [span.start for span in spans]
    totals = list(accumulate(span.end - span.start for span in spans))

    def before(time: float) -> float:
        begun = bisect(starts, time)
        return totals[begun - 1] - max(spans[begun - 1].end - time, 0) if begun else 0

    return before


def busy_share(spans: Iterable[Span], cycles: float) -> float:
    return _share((span for span in spans if span.kind != "wait"), cycles)


def place(location: Location) -> str:
    return f"{os.path.basename(location.source.name)}:{location.line}"


def statement(location: Location) -> str:
    return " ".join(location.text.split())


def quoted(location: Location) -> str:
    return f"{place(location)}: {statement(location)}"


def _share(spans: Iterable[Span], cycles: float) -> float:
    return sum(span.end - span.start for span in spans) / cycles if cycles else 0
