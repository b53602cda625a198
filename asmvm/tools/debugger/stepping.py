"""Runs a machine, either way, until something stops it."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.machine.events import Interrupt, Listener
from asmvm.machine.machine import Machine
from asmvm.model.work import Action
from asmvm.program.sites import Site
from asmvm.tools.debugger.history import History
from asmvm.tools.debugger.nans import NanCatcher
from asmvm.tools.debugger.points import Points
from asmvm.tools.debugger.reads import ReadWatcher
from asmvm.tools.debugger.stops import Breakpoint, ReadWatchpoint, Stop, Watchpoint

Goal = Callable[[Core, Site], bool]
"""Whether to stop before a core issues a site."""

_FOR_EVER = 1 << 62


def number_of(core: Core) -> int:
    """Cores are numbered through all the blocks."""
    return core.block.index * len(core.block.cores) + core.position


class Stepper(Listener):
    """Only the sites that could stop a run are wrapped, so the rest run at full speed."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.points = Points()
        self.catches_nan = False
        self.is_cancelled = False
        """Set from a signal handler; the move then ends at the next instruction boundary."""
        self._goal: Goal | None = None
        self._is_armed = self._is_replaying = False
        self._pending: Stop | None = None
        self._printed: list[str] = []
        self._breakpoints: list[Breakpoint] = []
        self._watchpoints: list[Watchpoint] = []
        self._nans, self._reads = NanCatcher(machine, self._stop_after), ReadWatcher(self._stop_after)
        for listener in (self._nans, self._reads, self):
            machine.listen(listener)
        self.history = History(machine)

    def _enable_points(self, on: bool = True) -> None:
        """Every move begins with this, so points may be changed freely between moves."""
        points = self.points if on else Points()
        enabled = points.enabled(Breakpoint), points.enabled(Watchpoint)
        if enabled != (self._breakpoints, self._watchpoints):
            self._breakpoints, self._watchpoints = enabled
            self.machine.unlink()
        self._reads.points = points.enabled(ReadWatchpoint)
        self._nans.is_on = on and self.catches_nan and not self._is_replaying

    def _breakpoints_on(self, site: Site) -> list[Breakpoint]:
        return [point for point in self._breakpoints if site.pc in point.conditions]

    def action(self, core: Core, site: Site, action: Action) -> Action:
        points = self._breakpoints_on(site)
        if not (points or self._watchpoints or self._goal):
            return action

        def trap() -> int | None:
            if self._is_armed and (stop := self._stop_before(core, site, points)):
                self._pending = stop
                raise Interrupt
            return action()

        return trap

    @property
    def sees_every_step(self) -> bool:
        return bool(self._watchpoints or self._goal)

    def guard(self, core: Core, site: Site) -> Callable[[], bool] | None:
        if not (points := self._breakpoints_on(site)):
            return None
        # A replay runs the scalar code of a pass before its kernels, so no element is up to date there.
        return lambda: any(point.reads_elements or _hit(point, core, site) for point in points)

    def _stop_before(self, core: Core, site: Site, points: list[Breakpoint]) -> Stop | None:
        if self._watchpoints and (stop := self._change()):
            return stop
        hits = [hit for point in points if (hit := _hit(point, core, site)) and self._counts(hit)]
        if self._goal and self._goal(core, site):
            hits.append(Stop("step"))
        # A search backwards has kept the hits that may yet be ignored.
        return min(hits, key=lambda hit: bool(hit.point and hit.point.ignored), default=None)

    def _stop_after(self, stop: Stop) -> None:
        """End the move once the instruction in hand has issued."""
        if self._counts(stop) and not self._pending:
            self._pending = stop
            self.machine.interrupt()

    def _counts(self, stop: Stop) -> bool:
        """A search backwards meets the hits in the wrong order, so it counts them afterwards."""
        return self._is_replaying or not stop.point or stop.point.count_hit()

    def _read_watched(self) -> None:
        for point in self._watchpoints:
            point.value = point.read()

    def _change(self) -> Stop | None:
        stop = None
        for point in self._watchpoints:
            old, point.value = point.value, point.read()
            if old is not None and point.value is not None and not _same(old, point.value):
                hit = Stop("watchpoint", point, old, point.value)
                stop = (stop or hit) if self._counts(hit) else stop
        return stop

    def printed(self, text: str) -> bool:
        if not self._is_replaying:
            self._printed.append(text)
        return True

    def reported(self, code: str, moments: tuple[Moment, ...]) -> None:
        if not self._is_replaying:
            self.machine.interrupt()

    def forward(self, steps: int = _FOR_EVER, goal: Goal | None = None) -> Stop:
        with self._seeking(goal):
            return self.observe(lambda: self._run_to(self.machine.steps + steps))

    @contextmanager
    def _seeking(self, goal: Goal | None) -> Iterator[None]:
        self._goal = goal
        if goal:
            self.machine.unlink()
        yield
        if goal:
            self._goal = None
            self.machine.unlink()

    def observe(self, move: Callable[[], Stop | None], *, with_points: bool = True) -> Stop:
        """Make a move, and gather what it reports and prints."""
        machine = self.machine
        self._enable_points(with_points)
        known = len(machine.findings.found)
        self.is_cancelled, self._pending, self._printed = False, None, []
        stop = move() or self._pending or Stop("step")
        stop.diagnostics = machine.findings.diagnostics()[known:]
        if stop.reason == "step":
            stop.reason = "diagnostic" if stop.diagnostics else "end" if machine.finished else "step"
        stop.printed = self._printed
        return stop

    def _run_to(self, step: int) -> Stop:
        """The instruction that is next never stops it, so that a run can leave a breakpoint."""
        machine, self._pending = self.machine, None
        self._read_watched()
        going = True
        while going and machine.steps < step and not machine.finished:
            going = self.history.advance(step - machine.steps if self._is_armed else 1)
            self._is_armed = True
            if self.is_cancelled:
                self._pending, going = self._pending or Stop("interrupted"), False
        self._is_armed = False
        return self._pending or self._change() or Stop("step")

    def go_to(self, step: int) -> None:
        """To a step that has been run before, without stopping or printing."""
        self.history.rewind(step)
        self._enable_points(on=False)
        self._is_replaying = True
        while self.machine.steps < step and not self.machine.finished:
            self.history.advance(step - self.machine.steps)
        self._is_replaying = False

    def jump(self, step: int) -> Stop:
        """To any step, past all points. Forwards, it still gathers what is reported and printed."""
        machine = self.machine
        if step < machine.steps:
            return self.back(machine.steps - step)

        def run() -> Stop | None:
            while machine.steps < step and not (machine.finished or self.is_cancelled):
                self.history.advance(step - machine.steps)
            return Stop("interrupted") if self.is_cancelled else None

        return self.observe(run, with_points=False)

    def run(self) -> Stop:
        """From the start, where unlike in other moves the first instruction may stop it."""
        self.history.restart()
        stop = self.observe(self._breakpoint_here)
        return stop if stop.point else self.forward()

    def back(self, steps: int) -> Stop:
        self.go_to(max(0, self.machine.steps - steps))
        return Stop("step" if self.machine.steps else "start")

    def reverse(self, goal: Goal | None = None) -> Stop:
        """To the latest breakpoint or goal, or to just before the latest change to a watched value."""
        with self._seeking(goal):
            return self._reverse()

    def _reverse(self) -> Stop:
        end, self.is_cancelled = self.machine.steps, False
        while end > 0 and (self._goal or any(point.is_enabled for point in self.points.all)):
            self.history.rewind(end - 1)
            start = self.machine.steps
            hits = self._hits_until(end)
            if self.is_cancelled:
                self.go_to(end)
                return Stop("interrupted")
            for step, stop in reversed(hits):
                if self._counts(stop):
                    self.go_to(step)
                    return stop
            end = start
        self.go_to(0)
        return Stop("start")

    def _hits_until(self, end: int) -> deque[tuple[int, Stop]]:
        """The latest, and enough of them that one is not ignored."""
        machine, ignored = self.machine, sum(point.ignored for point in self.points.all)
        hits: deque[tuple[int, Stop]] = deque(maxlen=min(ignored, end) + 1)
        self._is_replaying = True
        self._enable_points()
        while machine.steps < end and not machine.finished and not self.is_cancelled:
            if stop := self._breakpoint_here():
                hits.append((machine.steps, stop))
            if (stop := self._run_to(end)).reason == "watchpoint":
                hits.append((machine.steps - 1, stop))
        self._is_replaying = False
        return hits

    def _breakpoint_here(self) -> Stop | None:
        if not (core := self.machine.current):
            return None
        site = self.machine.program.sites[core.pc]
        self._read_watched()
        return self._stop_before(core, site, self._breakpoints_on(site))


def _hit(point: Breakpoint, core: Core, site: Site) -> Stop | None:
    if point.core not in (None, number_of(core)):
        return None
    condition = point.conditions[site.pc]
    try:
        return Stop("breakpoint", point) if condition is None or condition(core.variables) else None
    except Fault as fault:
        return Stop("breakpoint", point, message=f"its condition failed: {fault.message}")


def _same(a: Any, b: Any) -> bool:
    return a.tobytes() == b.tobytes() if isinstance(a, np.ndarray) else bool(a == b or (a != a and b != b))
