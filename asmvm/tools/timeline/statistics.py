"""What a timeline comes to: its tracks, how busy they are, and where they wait."""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from asmvm.diagnostics.source import Location
from asmvm.hardware.clocks import Agent
from asmvm.program.sites import Site
from asmvm.tools.timeline.timeline import Span, Timeline

Tracks = dict[Agent, list[Span]]


class Load(NamedTuple):
    """The shares of the run in which a pipe works and waits, averaged over the cores that use it."""

    pipe: str
    cores: int
    busy: float
    waiting: float


class Stall(NamedTuple):
    """All the waits of one pipe at one line, on every core."""

    cycles: float
    longest: float
    waits: int
    pipe: str
    lines: tuple[Location, ...]


def tracks(timeline: Timeline) -> Tracks:
    """The spans of each pipe in order of time. A core's pipes are in the order that they start work."""
    found: Tracks = defaultdict(list)
    for span in sorted(timeline.spans, key=lambda span: span.end):
        found[span.moment.agent].append(span)

    def rank(agent: Agent) -> tuple[int, int, float, str]:
        starts = (span.start for span in found[agent] if span.kind == "work")
        return agent.block, agent.core, next(starts, -1), agent.pipe

    return {agent: found[agent] for agent in sorted(found, key=rank)}


def busy_share(spans: Iterable[Span], cycles: float) -> float:
    return _share((span for span in spans if span.kind != "wait"), cycles)


def loads(by_agent: Tracks, cycles: float) -> list[Load]:
    by_pipe: dict[str, list[list[Span]]] = defaultdict(list)
    for agent, spans in by_agent.items():
        by_pipe[agent.pipe].append(spans)
    found = []
    for pipe, cores in by_pipe.items():
        spans, available = [span for core in cores for span in core], cycles * len(cores)
        waiting = _share((span for span in spans if span.kind == "wait"), available)
        found.append(Load(pipe, len(cores), busy_share(spans, available), waiting))
    return found


def stalls(timeline: Timeline) -> list[Stall]:
    """The longest first."""
    lengths: dict[tuple[str, tuple[Location, ...]], list[float]] = defaultdict(list)
    for span in timeline.spans:
        if span.kind == "wait" and span.end > span.start:
            lengths[span.moment.agent.pipe, lines(span.moment.site)].append(span.end - span.start)
    found = [Stall(sum(each), max(each), len(each), *place) for place, each in lengths.items()]
    return sorted(found, key=lambda stall: -stall.cycles)


def lines(site: Site) -> tuple[Location, ...]:
    """The instruction's own line, and then the macro calls that led to it, innermost first."""
    return site.location, *(call for _, call in reversed(site.surroundings.calls))


def place(location: Location) -> str:
    return f"{os.path.basename(location.source.name)}:{location.line}"


def statement(location: Location) -> str:
    return " ".join(location.text.split())


def quoted(location: Location) -> str:
    return f"{place(location)}: {statement(location)}"


def _share(spans: Iterable[Span], cycles: float) -> float:
    return sum(span.end - span.start for span in spans) / cycles if cycles else 0
