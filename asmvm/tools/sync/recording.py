"""Runs a trial and notes, for each core, what it issued and which accesses nothing ordered."""

import math
import random
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from asmvm.checks.races.accesses import Access, moment_of
from asmvm.hardware.cores import Block, Core
from asmvm.hardware.flags import Flag
from asmvm.hardware.pipes import Semaphore, Task
from asmvm.machine.events import Listener
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.machine.machine import Machine
from asmvm.model.expressions import Const
from asmvm.model.plans import FlagPlan
from asmvm.model.symbols import Constant
from asmvm.model.work import Action, FlagName, Work
from asmvm.program.sites import Issue, Jump, Program, RepeatLoop, Site
from asmvm.tools.sync.exercise import (
    ENOUGH_LAPS,
    ENOUGH_RUNS,
    Exercise,
    Ring,
    place_of,
    tile_operands,
    work_sites,
)
from asmvm.tools.sync.ordering import flag_use, ordering_plan
from asmvm.tools.sync.outline import Node, Outline, Path
from asmvm.tools.sync.trials import Draft, Trial, is_fatal, works_of

_BLOCKS_RECORDED = 2
_MOST_EVENTS = 30_000
_TRIPS_KEPT = 5
_MOST_DISTANCE = 4
_WHOLE_WORK = 1000
"""No trip is skipped until a run has issued this much work."""
_PATIENT_TRIPS = 512
"""How long a loop goes on for the sake of a rare statement or a slow ring."""


class Need(NamedTuple):
    """An access that must follow an earlier one."""

    pipe: str
    earlier_pipe: str
    stamp: int
    mask: int
    earlier: "Event"


@dataclass(eq=False)
class Event:
    """One issue."""

    path: Path
    trips: tuple[int, ...]
    """For each node of the path: if it is a loop, how many trips it has finished."""
    left: Path
    """The nodes that control has just left, innermost first."""
    entered: Path
    known: list[int]
    """Just before it: what each pipe knew to be complete."""
    stamps: int
    """Just before it: all the work that had started, as a clock."""
    issued: int = 0
    """Just after it: all that has been issued, as a clock."""
    needs: list[Need] = field(default_factory=list)


@dataclass(eq=False)
class Trace:
    """The events of one core."""

    core: Core
    events: list[Event] = field(default_factory=list)
    trips: dict[Node, int] = field(default_factory=dict)
    runs: Counter[Site] = field(default_factory=Counter)
    rings: dict[tuple[Site, int], Ring] = field(default_factory=dict)
    balance: Counter[tuple[str, str, int]] = field(default_factory=Counter)
    """For each of the author's flags: its sets less its waits."""

    def token(self, index: int, name: str) -> int:
        """What a flag from a pipe would carry, just before an event."""
        event, pipe = self.events[index], self.core.pipes[name]
        return event.known[list(self.core.pipes).index(name)] & pipe.others | event.stamps & pipe.mask


class Recorder(Listener):
    """It stops once the recorded blocks have ended or deadlocked, unless `all_blocks` are to run."""

    def __init__(self, draft: Draft, trial: Trial, *, all_blocks: bool = False) -> None:
        self.machine: Machine = draft.start(trial)
        self.needs_values = draft.needs_values
        self.outline, self.trial = draft.outline, trial
        self.traces: dict[tuple[int, int], Trace] = {}
        self.coverage: set[tuple[Any, ...]] = set()
        """The branches taken, how many trips each loop made, and which statements raced."""
        self.exercise = Exercise(draft.outline)
        self.is_partial = False
        """Whether trips were skipped, or the run was cut short."""
        self.has_blocks_left = self.is_unbalanced = False
        self._all_blocks = all_blocks
        self._crossing = cache(_crossing)
        self._work = 0
        self._has_bytes: dict[Site, bool] = {}
        self._coin = random.Random(trial.coin)
        machine = self.machine
        machine.listen(self)
        machine.advance(
            max(_MOST_EVENTS, _TRIPS_KEPT * len(machine.program.sites))
            * _BLOCKS_RECORDED
            * machine.program.devices
        )
        self.flags = {flag for trace in self.traces.values() for flag in trace.balance}
        self.flags.update(_flags_of_routines(machine.program))
        if machine.program.has_local_queues:
            self.flags.update(flag.name for core in machine.cores() for flag in core.parts_of(Flag))
        for trace in self.traces.values():
            self._note_trips(trace, trace.events[-1].path)
            self._note_exercise(trace)
        self.is_partial |= not (machine.finished or self.has_blocks_left)
        # Loops that each order something can all be skipped at once.
        self.coverage.add(tuple(sorted(each for each in self.coverage if each[1:] == ("trips", 0))))
        self.coverage |= self.exercise.milestones()
        found = machine.findings.diagnostics()
        self.errors = {d.code for d in found if is_fatal(d)}
        self.is_unbalanced |= any(d.code in ("deadlock", "double-set", "leftover-flag") for d in found)
        self.is_unbalanced |= self.has_blocks_left and any(
            fault.code == "leftover-flag" for _, fault in machine.leftovers
        )
        self.length = sum(len(trace.events) for trace in self.traces.values())
        self.races = sum(len(event.needs) for trace in self.traces.values() for event in trace.events)
        machine.discard()

    def block_started(self, block: Block) -> None:
        if self._all_blocks or block.number < _BLOCKS_RECORDED:
            return
        running = [each for each in self.machine.scheduler.blocks.values() if each.number < _BLOCKS_RECORDED]
        cores = [core for each in running for core in each.cores if not core.has_ended]
        if all(map(_is_deadlocked, cores)):
            self.has_blocks_left, self.is_unbalanced = True, bool(cores)
            self.machine.interrupt()

    def effect(self, core: Core, site: Issue, work: Work, effect: Effect) -> Effect:
        self._has_bytes[site] = self._has_bytes.get(site, False) or not work.is_empty
        return effect

    def action(self, core: Core, site: Site, action: Action) -> Action:
        path = self.outline.path(site)
        is_own_line = bool(path) and site.location.source.name == self.outline.source.name
        ends_trip = is_own_line and path[-1].is_loop and site.location.line == path[-1].last_line
        is_test = isinstance(site, Jump) and site.condition is not None and site.mnemonic in ("IF", "ELIF")
        is_test = is_test and not site.surroundings.routine
        ordering = ordering_plan(site)
        is_flag, is_work = isinstance(ordering, FlagPlan), isinstance(site, Issue) and not ordering
        moving = [
            (position, operand)
            for position, operand in (tile_operands(site) if isinstance(site, Issue) else ())
            if not all(isinstance(part, Const) for part in operand.parts[:4])
        ]

        def record() -> int | None:
            if core.block.number >= _BLOCKS_RECORDED:
                return action()
            key = core.block.index, core.position
            trace = self.traces.get(key) or self.traces.setdefault(key, Trace(core))
            self._begin_event(trace, path)
            trace.runs[site] += 1
            self._work += is_work
            for position, operand in moving:
                if (site, position) not in trace.rings:
                    trace.rings[site, position] = Ring(operand)
                trace.rings[site, position].visit(core.variables)
            if is_flag and (use := flag_use(site, core.variables)):
                trace.balance[use[0]] += -1 if use[1] else 1
            if ends_trip:
                trace.trips[path[-1]] += 1
                if isinstance(site, RepeatLoop) and self._may_skip(trace, site, trace.trips[path[-1]]):
                    self._skip_middle(core, site, path[-1])
            target = self._tossed(site) if is_test and self.trial.coin is not None else action()
            if _awaits_another_core(core):
                # What queued up behind the wait would be taken for the work of a later event.
                task = Task(None, lambda: not _awaits_another_core(core))
                self.machine.scheduler.submit(core, core.scalar, task)
            if (target or is_test) and not site.surroundings.routine:
                self.coverage.add((site.location.source.name, site.location.line, bool(target)))
            return target

        return record

    def _tossed(self, site: Site) -> int | None:
        assert isinstance(site, Jump)
        return site.target if self._coin.getrandbits(1) else None

    def _begin_event(self, trace: Trace, path: Path) -> None:
        core, events, pipes = trace.core, trace.events, trace.core.pipes.values()
        stamps = sum([pipe.stamp for pipe in pipes])
        before: Path = ()
        if events:
            # Only now, since an instruction that stalls issue takes effect after its action has returned.
            events[-1].issued = stamps | core.scalar.known & core.load_mask
            before = events[-1].path
        left, entered = self._crossing(before, path)
        self._note_trips(trace, left)
        for node in entered:
            trace.trips[node] = 0
        trips = tuple([trace.trips[node] for node in path])
        events.append(Event(path, trips, left, entered, [pipe.known for pipe in pipes], stamps))

    def _note_trips(self, trace: Trace, left: Path) -> None:
        for loop in [node for node in left if node.is_loop]:
            self.coverage.add((loop.line, "trips", min(trace.trips[loop], _TRIPS_KEPT)))
            self.exercise.trips[loop] = max(self.exercise.trips[loop], min(trace.trips[loop], ENOUGH_RUNS))

    def _note_exercise(self, trace: Trace) -> None:
        runs, laps = self.exercise.runs, self.exercise.laps
        for site, count in trace.runs.items():
            if isinstance(site, Issue) and self._has_bytes.get(site, True):
                runs[place_of(site)] = max(runs[place_of(site)], min(count, ENOUGH_RUNS))
        for (site, position), ring in trace.rings.items():
            key = place_of(site), position
            laps[key] = max(laps[key], min(ring.laps, ENOUGH_LAPS))

    def _may_skip(self, trace: Trace, end: RepeatLoop, trips: int) -> bool:
        """Whether more trips of a long loop are unlikely to show anything new."""
        if trips % _TRIPS_KEPT or self._work < _WHOLE_WORK or self.needs_values:
            return False
        body = work_sites(self.machine.program, end.loop.pc, end.pc)
        return trips >= _PATIENT_TRIPS or all(
            trace.runs[site] >= ENOUGH_RUNS
            and all(
                trace.rings[site, position].laps >= ENOUGH_LAPS
                for position, operand in tile_operands(site)
                if not all(isinstance(part, Const) for part in operand.parts[:2])
            )
            for site in body
        )

    def _skip_middle(self, core: Core, end: RepeatLoop, loop: Node) -> None:
        counter, (stop, step) = end.loop.counter.variable.index, core.variables[end.loop.bounds :][:2]
        left = (stop - core.variables[counter]) // step
        period = _period(self.machine.program, self.outline, loop)
        skipped = max(0, left - 2) // period * period
        core.variables[counter] += skipped * step
        self.is_partial |= skipped > 0

    def raced(self, earlier: Access, later: Access) -> bool:
        first, second = moment_of(earlier).agent, moment_of(later).agent
        trace = self.traces.get((second.block, second.core))
        if trace and (first.block, first.core) == (second.block, second.core):
            (stamp, mask, *_), events = earlier, trace.events
            position = bisect_left(events, stamp, hi=len(events) - 1, key=lambda event: event.issued & mask)
            if position < len(events) - 1:
                events[-1].needs.append(Need(second.pipe, first.pipe, stamp, mask, events[position]))
                self.coverage.add(_kind_of_race(events[position], events[-1]))
        return True


_kept: WeakKeyDictionary[Draft, dict[tuple[Trial, bool], Recorder]] = WeakKeyDictionary()


def recorded(draft: Draft, trial: Trial) -> Recorder:
    """Several stages ask for the same runs, so a draft's first ones are kept for as long as it lives."""
    kept, key = _kept.setdefault(draft, {}), (trial, draft.needs_values)
    if key in kept:
        return kept[key]
    run = Recorder(draft, trial)
    if sum(each.length for each in kept.values()) < _MOST_EVENTS:
        kept[key] = run
    return run


def _crossing(before: Path, path: Path) -> tuple[Path, Path]:
    """The nodes left and entered. None parts two issues of one statement, such as a vector function."""
    shared = shared_depth(before, path)
    return before[shared:][::-1], path[shared:]


def _kind_of_race(earlier: Event, later: Event) -> tuple[Any, ...]:
    """Its statements, and the loop and the number of trips that part them: each needs another flag."""
    steps = zip(earlier.path, later.path, earlier.trips, later.trips, strict=False)
    for depth, (one, other, first, second) in enumerate(steps):
        if one is not other:
            break
        if first != second:
            return earlier.path, later.path, (depth, min(second - first, _MOST_DISTANCE))
    return earlier.path, later.path, None


def _period(program: Program, outline: Outline, loop: Node) -> int:
    """A number of trips after which the rings and the conditions in a loop should be as they were."""
    periods = [6, *(tile.slots for tile in program.tiles)]
    for line in outline.source.lines[loop.line : loop.last_line]:
        divisors = [1]
        for word in re.findall(r"[%/]\s*(\w+)", line):
            symbol = program.names.get(word)
            value = symbol.value if isinstance(symbol, Constant) else int(word) if word.isdecimal() else 1
            divisors += [value] if isinstance(value, int) and value > 0 else []
        periods.append(math.prod(divisors))
    return math.lcm(*periods)


def _flags_of_routines(program: Program) -> list[FlagName]:
    works = [work for site in program.sites if isinstance(site, Issue) for work in works_of(site)]
    return [flag for work in works for flag in (*work.flags_before, *work.flags_after)]


def _awaits_another_core(core: Core) -> bool:
    awaited = [pipe.queue[0].awaits for pipe in core.pipes.values() if pipe.queue]
    return any(isinstance(each, Semaphore) and not isinstance(each, Flag) for each in awaited)


def _is_deadlocked(core: Core) -> bool:
    """Whether it has issued everything, and its pipes wait for nothing but each other."""
    awaited = [pipe.queue[0].awaits for pipe in core.pipes.values() if pipe.queue and pipe is not core.scalar]
    has_issued_all = core.pc >= len(core.block.program.sites)
    return has_issued_all and bool(awaited) and all(isinstance(each, Flag) for each in awaited)


def shared_depth(a: Sequence[object], b: Sequence[object]) -> int:
    partings = (depth for depth, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(partings, min(len(a), len(b)))
