"""A timeline as Chrome trace JSON, which Perfetto opens."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from asmvm.hardware.clocks import Agent
from asmvm.tools.timeline.timeline import Span, Timeline, place, quoted, statement

Event = dict[str, Any]

_SCALE = "1 us shown = 1 estimated cycle"
"""The viewer keeps whole nanoseconds, which are longer than a real cycle."""
_TICKS = 1000
"""The viewer's nanoseconds in a cycle."""
_INSTANT = 2
"""The ticks of the shortest slice that has a tick inside it."""


class _Slice(NamedTuple):
    """In ticks."""

    start: int
    end: int


def render(timeline: Timeline) -> str:
    about = {
        "title": timeline.title,
        "scale": _SCALE,
        "estimated_cycles": timeline.cycles,
        "clock_mhz": timeline.clock_mhz,
        "basis": timeline.basis,
    }
    return json.dumps({"otherData": about, "traceEvents": list(_events(timeline))}, separators=(",", ":"))


def _events(timeline: Timeline) -> Iterator[Event]:
    threads: dict[Agent, Event] = {}
    processes: dict[tuple[int, int], int] = {}
    for tid, agent in enumerate(timeline.tracks, 1):
        if (core := (agent.block, agent.core)) not in processes:
            processes[core] = tid
            name = f"{agent.core_name or timeline.title} ({_SCALE})"
            yield {"ph": "M", "name": "process_name", "pid": tid, "tid": tid, "args": {"name": name}}
        threads[agent] = thread = {"pid": processes[core], "tid": tid}
        yield {"ph": "M", "name": "thread_name", **thread, "args": {"name": agent.pipe}}
        yield {"ph": "M", "name": "thread_sort_index", **thread, "args": {"sort_index": tid}}

    def at(span: Span, tick: int) -> Event:
        return {**threads[span.moment.agent], "ts": tick / _TICKS}

    slices, rivals = _slices(timeline), _rivals(timeline)
    released = {wait for _, wait in timeline.arrows}
    for span, (start, end) in slices.items():
        if span in released:
            # The viewer orients a flow by the starts of its slices, and a wait often starts before its set.
            end -= _INSTANT
            event = {"ph": "X", "name": "released", "cat": "released", **at(span, end)}
            yield event | {"dur": _INSTANT / _TICKS, "args": _details(span) | {"estimated_cycles": 0}}
        event = {"ph": "X", "name": span.mnemonic, "cat": span.kind, **at(span, start)}
        event |= {"dur": (end - start) / _TICKS, "args": _details(span)}
        yield event | {"cat": "race", "args": event["args"] | rivals[span]} if span in rivals else event
        if span in rivals:
            yield {"ph": "i", "s": "t", "name": "race", **at(span, start + 1), "args": rivals[span]}
    for number, (source, wait) in enumerate(timeline.arrows, 1):
        flow = {"name": "flag", "cat": "flag", "id": number}
        yield {"ph": "s", **flow, **at(source, slices[source].start + 1)}
        yield {"ph": "f", "bp": "e", **flow, **at(wait, slices[wait].end - 1)}


def _slices(timeline: Timeline) -> dict[Span, _Slice]:
    """An arrow binds to the slice around its time, so even an instant gets a few ticks of its own."""
    sources = defaultdict(list)
    for source, wait in timeline.arrows:
        sources[wait].append(source)
    slices: dict[Span, _Slice] = {}
    free: dict[Agent, int] = defaultdict(int)
    for span in sorted(timeline.spans, key=lambda span: span.end):
        start = max(round(span.start * _TICKS), free[span.moment.agent])
        causes = [slices[source].start for source in sources.get(span, ()) if source in slices]
        least = max([start, *causes]) + _INSTANT * (2 if span in sources else 1)
        free[span.moment.agent] = end = max(round(span.end * _TICKS), least)
        slices[span] = _Slice(start, end)
    return slices


def _rivals(timeline: Timeline) -> dict[Span, dict[str, list[str]]]:
    found: dict[Span, dict[str, list[str]]] = {}
    for pair in timeline.races:
        for span, other in (pair, pair[::-1]):
            site, _, agent = other.moment
            rival = f"{site.mnemonic} on {agent.pipe} at {place(site.location)}"
            found.setdefault(span, {"races_with": []})["races_with"].append(other.moment.label(rival))
    return found


def _details(span: Span) -> dict[str, object]:
    location, *calls = span.lines
    return {
        "file": location.source.name,
        "line": location.line,
        "text": statement(location),
        **({"called_from": list(map(quoted, calls))} if calls else {}),
        "counters": dict(span.moment.counters),
        "estimated_cycles": round(span.end - span.start, 3),
    }
