"""Views of what runs and what waits: pipes, flags and cores."""

from collections import defaultdict
from collections.abc import Callable

from asmvm.diagnostics import wording
from asmvm.hardware.cores import Core
from asmvm.hardware.cross_flags import Counter, Meeting
from asmvm.hardware.flags import Flag
from asmvm.hardware.locks import Mutex
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Awaitable, Pipe
from asmvm.hardware.queues import Lane
from asmvm.machine.polling import Polling
from asmvm.program.sites import Site
from asmvm.tools.debugger.heatmap import Line
from asmvm.tools.debugger.places import Focus
from asmvm.tools.debugger.views import phrases


def pipes(focus: Focus) -> list[Line]:
    core, lines = focus.core, []
    for pipe in core.pipes.values():
        if pipe.name not in core.own_pipes and not pipe.queue:
            continue
        queued = [task.moment for task in pipe.queue if task.moment]
        lines.append([*phrases.line(f"{pipe.name:<5}", "message"), *phrases.line(_pipe_state(focus, pipe))])
        lines += [
            phrases.line(f"       {_moment(focus, moment)}") for moment in queued[: phrases.MOST_LISTED]
        ]
        if len(queued) > phrases.MOST_LISTED:
            lines.append(phrases.line(f"       and {len(queued) - phrases.MOST_LISTED:,} more"))
    return lines


def flags(focus: Focus) -> list[Line]:
    """Of those that the core has used so far."""
    core, rows = focus.core, []
    for flag in sorted(core.parts_of(Flag), key=str):
        state = {0: "clear", 1: "set"}.get(len(flag.tokens), f"set {len(flag.tokens)} times")
        # A flag remembers its latest set from the time of issue.
        queued = [task.moment for task in core.pipes[flag.source].queue if task.posts is flag]
        history = (
            _at(focus, "a set is still queued", queued[0])
            if queued
            else _at(focus, "last set", flag.latest_set)
        )
        rows.append((f"flag {flag}", state + _waiters(flag), history))
    for counter in core.parts_of(Counter):
        state = wording.count(len(counter.tokens), "credit") + _waiters(counter)
        rows.append((counter.channel.name, state, _at(focus, "last set", counter.latest_set)))
    for mutex in sorted(core.parts_of(Mutex), key=lambda mutex: mutex.number):
        state = f"held by {mutex.holder.agent.pipe}" if mutex.holder else "free"
        if mutex.release and _is_queued(core, mutex.release.moment):
            state = f"yet to be released by {mutex.release.moment.agent.pipe}"
            rows.append((f"buffer id {mutex.number}", state + _waiters(mutex.release), ""))
        else:
            rows.append((f"buffer id {mutex.number}", state, _at(focus, "taken", mutex.holder)))
    for lane in core.block.parts_of(Lane):
        if core in (lane.producer, lane.consumer):
            state = (
                f"{len(lane.ready.tokens)} ready, {len(lane.room.tokens)} of {lane.queue.slots} slots free"
            )
            state += _waiters(lane.room if core is lane.producer else lane.ready)
            rows.append(
                (f"queue {lane.queue.name}", state, f"{lane.producer.title} to {lane.consumer.title}")
            )
    for meeting in (*core.block.parts_of(Meeting), *focus.machine.parts_of(Meeting)):
        first = next(iter(meeting.arrivals.values()))[0].moment if meeting.arrivals else None
        if first and first.agent.device == core.block.device:
            state = f"{len(meeting.arrivals):,} of {meeting.size:,} cores have arrived"
            rows.append((first.site.mnemonic, state, _at(focus, "the first", first)))
    return phrases.table(rows) or [phrases.line("this core has used no flag yet")]


def cores(focus: Focus) -> list[Line]:
    """Numbered by device, by block, and then by position. A star marks the one in focus."""
    machine, rows = focus.machine, []
    sites, per_block = machine.program.sites, len(machine.program.kinds)
    for core in machine.cores():
        number = f"{'*' if core is focus.core else ' '} {core.block.index * per_block + core.position}"
        place = _moment(focus, core.moment(sites[core.pc]), own=core) if core.pc < len(sites) else ""
        rows.append((number, core.name or "the core", _core_state(focus, core), place))
    absent = machine.core_count - len(rows)
    return phrases.table(rows) + [
        phrases.line(f"{absent:,} more are yet to start, or have ended and given way")
    ] * (absent > 0)


def devices(focus: Focus) -> list[Line]:
    """What the started cores of each are doing. A star marks the one in focus."""
    states: defaultdict[int, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    for core in focus.machine.cores():
        states[core.block.device][_core_state(focus, core)] += 1
    rows = [
        (
            f"{'*' if device == focus.core.block.device else ' '} device {device}",
            "; ".join(f"{wording.count(count, 'core')}: {state}" for state, count in counts.items()),
        )
        for device, counts in states.items()
    ]
    return phrases.table(rows)


def _moment(
    focus: Focus,
    moment: Moment,
    own: Core | None = None,
    spell: Callable[[Focus, Site], str] = phrases.statement,
) -> str:
    """The name of the core is left out where it goes without saying."""
    if moment.agent.core_name == (own or focus.core).name:
        moment = moment._replace(agent=moment.agent._replace(core_name=""))
    return moment.label(spell(focus, moment.site))


def _at(focus: Focus, what: str, moment: Moment | None) -> str:
    return f"{what} at {_moment(focus, moment, spell=phrases.place)}" if moment else ""


def _is_queued(core: Core, moment: Moment) -> bool:
    return any(task.moment == moment for task in core.pipes[moment.agent.pipe].queue)


def _waiters(awaited: Awaitable) -> str:
    return f", awaited by {wording.listing(pipe.name for pipe in awaited.waiting)}" if awaited.waiting else ""


def _awaited(pipe: Pipe) -> str:
    task = pipe.queue[0] if pipe.queue else None
    if task and task.awaits and task.moment and pipe in task.awaits.waiting:
        return f"waits for {task.awaits.title}"
    return ""


def _core_state(focus: Focus, core: Core) -> str:
    if core.has_ended:
        return "ended"
    if core in focus.machine.scheduler.sleeping:
        awaited = [poll.awaited for poll in core.part(Polling, Polling).polls.values() if poll.awaited]
        return f"waits for {awaited[0]}" if awaited else "polls until memory changes"
    if core.is_stalled:
        return _awaited(core.scalar) or "waits for its pipes"
    return "stopped" if focus.machine.finished else "ready"


def _pipe_state(focus: Focus, pipe: Pipe) -> str:
    if pipe is focus.core.scalar:
        return _core_state(focus, focus.core)
    count = sum(task.moment is not None for task in pipe.queue)
    return "; ".join(filter(None, [_awaited(pipe), f"{count:,} queued"])) if count else "idle"
