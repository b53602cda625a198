"""Runs a program, and estimates when each of its instructions would start and end.

The vector clocks that find races also say what each task follows, whatever ordered it. So a task
starts once it has been issued, its pipe is free, and all that its pipe knows of has ended.
"""

from collections import defaultdict, deque
from functools import partial
from typing import Any, Literal

from asmvm import limits
from asmvm.api.inputs import Inputs
from asmvm.api.kernel import Kernel, start
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Block, Core
from asmvm.hardware.moments import Moment, trips_reader
from asmvm.hardware.pipes import Awaitable, Pipe, Task
from asmvm.machine.events import Listener, PipeStep
from asmvm.machine.machine import Machine, blocks_at_once
from asmvm.model.architecture import SCALAR_PIPE
from asmvm.model.instructions import Kind
from asmvm.model.work import Action
from asmvm.program.sites import Issue, Site, VectorBoundary
from asmvm.support.collector import collecting_seldom
from asmvm.tools.timeline.durations import cycles_of
from asmvm.tools.timeline.timeline import Arrow, Span, Timeline
from asmvm.tools.timeline.tracks import Event, Tracks


def trace(kernel: Kernel, inputs: Inputs = None, **options: Any) -> Timeline:
    """Run a kernel with the options of `Kernel.run`, and estimate when each instruction starts and ends.

    A kernel with a fault is traced as far as it runs, and the fault is in the timeline's `diagnostics`.
    A `schedule` has no effect: every task runs as soon as it may.
    """
    with kernel._running, collecting_seldom():
        options["schedule"] = None
        machine = start(kernel, inputs, **options)
        try:
            return estimate(machine)
        finally:
            machine.discard()


def estimate(machine: Machine, *, limit: int = limits.TIMED_INSTRUCTIONS) -> Timeline:
    """Take a machine that has issued nothing to its end, or to the `limit` diagnostic."""
    if machine.steps:
        raise ValueError("an estimate needs a machine that has not issued anything yet")
    estimator = _Estimator(machine, limit)
    machine.listen(estimator)
    machine.run()
    return estimator.conclude()


class _Estimator(Listener):
    sees_every_task = True

    def __init__(self, machine: Machine, limit: int) -> None:
        arch = machine.program.arch
        self.machine, self.costs, self.limit = machine, arch.costs, limit
        self.timeline = Timeline(
            f"{machine.program.source.name} on {arch.name}",
            0,
            arch.costs.clock_mhz,
            arch.costs.basis(arch.name),
            ordering_checked=machine.checks_ordering,
        )
        self.tracks = Tracks(blocks_at_once(machine.program), machine.program.devices)
        self._unmarked: list[tuple[Moment, ...]] = []
        """The races that were reported since the latest span."""
        self._instructions = self._tasks = 0
        self._issue_times: dict[int, float] = {}
        """By the identity of each queued task."""
        self._sets: defaultdict[tuple[int, Awaitable], deque[Span]] = defaultdict(deque)
        """Those that no wait has taken, by block and flag."""

    def block_started(self, block: Block) -> None:
        self.tracks.add(block, self.machine.scheduler.blocks)

    def reported(self, code: str, moments: tuple[Moment, ...]) -> None:
        if code == "race" and len(moments) == 2:
            self._unmarked.append(moments)

    def pipe_step(self, step: PipeStep) -> PipeStep:
        return partial(self._step, step)

    def action(self, core: Core, site: Site, action: Action) -> Action:
        trips_of = trips_reader(site)

        def timed() -> int | None:
            self._instructions += 1
            if self._instructions > self.limit:
                message = f"a timeline holds at most {self.limit:,} instructions, and ends here"
                raise Fault("limit", message, help="estimate a smaller size, or fewer blocks")
            agent, trips, tasks = core.scalar.agent, trips_of(core.variables), self._tasks
            track = self.tracks[agent]
            start = track.free
            track.free += self.costs.issue
            try:
                return action()
            finally:
                if self._tasks == tasks:
                    self._add(Span(Moment(site, trips, agent), "scalar", start, track.free))

        return timed

    def task_queued(self, core: Core, task: Task) -> None:
        self._tasks += 1
        self._issue_times[id(task)] = self.tracks[core.scalar.agent].free

    def _step(self, step: PipeStep, pipe: Pipe) -> bool:
        """Run the pipe's first task if it can run, and give it its span."""
        task, track, known = pipe.queue[0], self.tracks[pipe.agent], pipe.known
        if task.moment is None:
            self._issue_times.pop(id(task), None)
            return step(pipe)
        # A stamp of its own lets whatever follows a flag tell when it was set.
        pipe.stamp += pipe.unit
        has_run = step(pipe)
        # A work that orders later work behind itself does not thereby follow the earlier work.
        follows_itself = task.work is not None and pipe.known & pipe.mask == pipe.stamp
        near = pipe.known & pipe.others | known & pipe.mask if follows_itself else pipe.known
        news = self.tracks.news(pipe.agent, near, pipe.far)
        issued = self._issue_time(pipe, task)
        track.gate = max(track.gate, issued, *(time for time, _ in news))
        if not has_run:
            # At a barrier between cores, it has arrived although it cannot go on.
            track.log(pipe.stamp, (max(track.gate, track.free), None))
            return False
        self._issue_times.pop(id(task), None)
        kind = self._kind(task, task.moment.site, has_learnt=pipe.known != known)
        if kind == "work":
            span = self._work(pipe, task, task.moment)
        else:
            end = track.gate = max(track.gate, track.free)
            start = end - self.costs.issue if kind == "scalar" else max(issued, track.free)
            span = Span(task.moment, kind, start if kind != "signal" else end, end)
            self._connect(task, span, news)
        track.free = span.end
        track.log(pipe.stamp, (span.end, span))
        self._add(span)
        return True

    def _issue_time(self, pipe: Pipe, task: Task) -> float:
        """A task that was never submitted has just been handed over by S."""
        if id(task) in self._issue_times:
            return self._issue_times[id(task)]
        return self.tracks[pipe.agent._replace(pipe=SCALAR_PIPE)].free

    def _kind(self, task: Task, site: Site, has_learnt: bool) -> Literal["work", "wait", "signal", "scalar"]:
        if task.work:
            return "work"
        if task.awaits or task.posts:
            return "wait" if task.awaits else "signal"
        operands = site.form.operands if isinstance(site, Issue) and site.pipe == SCALAR_PIPE else ()
        if any(operand.kind is Kind.ELEMENT for operand in operands):
            return "scalar"
        if site.surroundings.in_vector_function:
            return "work"
        return "wait" if has_learnt else "signal"

    def _work(self, pipe: Pipe, task: Task, moment: Moment) -> Span:
        costs, site, work, track = self.costs, moment.site, task.work, self.tracks[pipe.agent]
        is_boundary = isinstance(site, VectorBoundary)
        name = pipe.name
        if name == SCALAR_PIPE:
            # Under `.sync auto` S runs all the work, which still belongs on its own pipe's track.
            own = site.pipe if isinstance(site, Issue) else self.machine.program.arch.registers.pipe
            name = own or name
            moment = moment._replace(agent=pipe.agent._replace(pipe=name))
        shown = self.tracks[moment.agent]
        if work and (work.barrier_before or pipe.in_order):
            track.gate = shown.gate = max(track.gate, track.free, shown.free)
        start = max(track.gate, track.free, shown.free)
        if is_boundary:
            end = start
        else:
            cycles = cycles_of(work, name, costs) if work else costs.register_cycles
            end = max(start, shown.gate + costs.startup.get(name, 0))
            end += cycles * costs.slowdowns.get(site.mnemonic, 1)
        if work and work.barrier_after:
            track.gate = end
        shown.free = end
        return Span(moment, "work", start, end)

    def _connect(self, task: Task, span: Span, news: list[Event]) -> None:
        block = span.moment.agent.block
        if task.posts:
            self._sets[block, task.posts].append(span)
        elif task.awaits and (sets := self._sets.get((block, task.awaits))):
            self.timeline.arrows.append(Arrow(sets.popleft(), span))
        elif task.awaits:
            # What releases any other wait is the last signal that it has learnt of.
            signals = [each for _, each in news if each and each.kind == "signal"]
            if signals:
                self.timeline.arrows.append(Arrow(max(signals, key=lambda each: each.end), span))

    def _add(self, span: Span) -> None:
        self.timeline.spans.append(span)
        if self._unmarked:
            self._mark_races()

    def _mark_races(self) -> None:
        for moment, other in self._unmarked:
            if later := self._latest(moment):
                earlier = self._latest(other, unless=later)
                self.timeline.races += [(earlier, later)] if earlier else []
        self._unmarked.clear()

    def _latest(self, moment: Moment, unless: Span | None = None) -> Span | None:
        for span in reversed(self.timeline.spans):
            site, trips, agent = span.moment
            is_access = span is not unless and span.kind in ("work", "scalar")
            if is_access and (site, trips, agent[:2]) == (moment.site, moment.trips, moment.agent[:2]):
                return span
        return None

    def conclude(self) -> Timeline:
        timeline = self.timeline
        timeline.cycles = max((track.free for track in self.tracks.values()), default=0)
        for core in self.machine.cores():
            for pipe in core.pipes.values():
                if pipe.queue and (task := pipe.queue[0]).moment and task.awaits:
                    start = max(self._issue_time(pipe, task), self.tracks[pipe.agent].free)
                    timeline.spans.append(Span(task.moment, "wait", start, timeline.cycles))
        self._mark_races()
        timeline.diagnostics = list(self.machine.result().diagnostics)
        return timeline
