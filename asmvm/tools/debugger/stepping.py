"""Runs a machine, either way, until something stops it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.machine.events import Interrupt, Listener
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Action, Work
from asmvm.program.sites import Issue, Site
from asmvm.tools.debugger.history import History
from asmvm.tools.debugger.stops import Breakpoint, Stop, Watchpoint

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
        self.breakpoints: list[Breakpoint] = []
        self.watchpoints: list[Watchpoint] = []
        self.catches_nan = False
        self.is_cancelled = False
        """Set from a signal handler; the move then ends at the next instruction boundary."""
        self._goal: Goal | None = None
        self._is_armed = self._is_replaying = False
        self._pending: Stop | None = None
        self._printed: list[str] = []
        machine.listen(self)
        self.history = History(machine)

    def action(self, core: Core, site: Site, action: Action) -> Action:
        points = [point for point in self.breakpoints if site.pc in point.conditions]
        if not (points or self.watchpoints or self._goal):
            return action

        def trap() -> int | None:
            if self._is_armed and (stop := self._stop_before(core, site, points)):
                self._pending = stop
                raise Interrupt
            return action()

        return trap

    @property
    def sees_every_step(self) -> bool:
        return bool(self.watchpoints or self._goal or self.catches_nan)

    def guard(self, core: Core, site: Site) -> Callable[[], bool] | None:
        points = [point for point in self.breakpoints if site.pc in point.conditions]
        if not points:
            return None
        return lambda: self._is_armed and self._stop_before(core, site, points) is not None

    def _stop_before(self, core: Core, site: Site, points: list[Breakpoint]) -> Stop | None:
        if self.watchpoints and (stop := self._change()):
            return stop
        for point in points:
            if point.core in (None, number_of(core)):
                condition = point.conditions[site.pc]
                try:
                    if condition is None or condition(core.variables):
                        return Stop("breakpoint", point)
                except Fault as fault:
                    return Stop("breakpoint", point, message=f"its condition failed: {fault.message}")
        return Stop("step") if self._goal and self._goal(core, site) else None

    def _change(self) -> Stop | None:
        stop = None
        for point in self.watchpoints:
            old, point.value = point.value, point.read()
            if old is not None and point.value is not None and not _same(old, point.value):
                stop = stop or Stop("watchpoint", point, old, point.value)
        return stop

    def effect(self, core: Core, site: Issue, work: Work, effect: Effect) -> Effect:
        results = [region for region in work.outputs if region.dtype.is_float]
        if not (self.catches_nan and work.kernel and results):
            return effect

        def values(regions: list[Region], shift: int) -> list[Array]:
            memory_of = self.machine.memory_of
            return [r.read(memory_of(core, r), shift=shift * isinstance(r.owner, Buffer)) for r in regions]

        def watched(shift: int) -> None:
            before = values([region for region in work.inputs if region.dtype.is_float], shift)
            present = [any(test(array).any() for array in before) for test in (np.isnan, np.isinf)]
            effect(shift)
            self.made(site, results[0].name, values(results, shift), had_nan=present[0], had_inf=present[1])

        return watched

    def made(self, site: Site, name: str, results: list[Array], *, had_nan: bool, had_inf: bool) -> None:
        for array in results if not had_nan and not self._is_replaying else ():
            odd = np.isnan(array) if had_inf else ~np.isfinite(array)
            if odd.any() and not self._pending:
                index = tuple(np.argwhere(odd)[0].tolist())
                made = f"{site.mnemonic} on line {site.location.line} made {array[index]} in `{name}`"
                self._pending = Stop("nan", message=f"{made}, first at {list(index)}")
                self.machine.interrupt()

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

    def observe(self, move: Callable[[], Stop | None]) -> Stop:
        """Make a move, and gather what it reports and prints."""
        machine = self.machine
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
        self._change()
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
        self._is_replaying = True
        while self.machine.steps < step and not self.machine.finished:
            self.history.advance(step - self.machine.steps)
        self._is_replaying = False

    def back(self, steps: int) -> Stop:
        self.go_to(max(0, self.machine.steps - steps))
        return Stop("step" if self.machine.steps else "start")

    def reverse(self, goal: Goal | None = None) -> Stop:
        """To the latest breakpoint or goal, or to just before the latest change to a watched value."""
        with self._seeking(goal):
            return self._reverse()

    def _reverse(self) -> Stop:
        end, self.is_cancelled = self.machine.steps, False
        while end > 0 and (self.breakpoints or self.watchpoints or self._goal):
            self.history.rewind(end - 1)
            start = self.machine.steps
            hits = self._hits_until(end)
            if hits or self.is_cancelled:
                step, stop = hits[-1] if hits and not self.is_cancelled else (end, Stop("interrupted"))
                self.go_to(step)
                return stop
            end = start
        self.go_to(0)
        return Stop("start")

    def _hits_until(self, end: int) -> list[tuple[int, Stop]]:
        machine = self.machine
        hits: list[tuple[int, Stop]] = []
        self._is_replaying = True
        while machine.steps < end and not machine.finished and not self.is_cancelled:
            if stop := self._breakpoint_here():
                hits[:] = [(machine.steps, stop)]
            if (stop := self._run_to(end)).reason == "watchpoint":
                hits[:] = [(machine.steps - 1, stop)]
        self._is_replaying = False
        return hits

    def _breakpoint_here(self) -> Stop | None:
        core = self.machine.current
        assert core
        site = self.machine.program.sites[core.pc]
        self._change()
        points = [point for point in self.breakpoints if site.pc in point.conditions]
        return self._stop_before(core, site, points)


def _same(a: Any, b: Any) -> bool:
    return a.tobytes() == b.tobytes() if isinstance(a, np.ndarray) else bool(a == b or (a != a and b != b))
