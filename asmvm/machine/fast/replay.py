"""Runs a stretch of a loop without judging again what an earlier pass through it has shown.

A pass is recorded while it is stepped. If the same operands come a second time and find no fault, they become
a *trace*: the effects of its works, and a summary of what it does to clocks and records. A later pass, in any
trip or block, runs its scalar code to find the trace, then the summary, and then the effects. Wherever one of
those disagrees, nothing has changed yet and the pass is stepped, so a trace never reports anything.

Passes that read undefined data are always stepped: where it flows may depend on their values.
"""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial

from asmvm.checks.definedness.memory import Contents
from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.checks.races.cells import Cell, Shadow
from asmvm.checks.races.on_chip import shadow_of
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.local_queues import LocalQueues, QueueState, local_queues_of
from asmvm.machine.fast import batching, paths, preconditions, summaries
from asmvm.machine.fast.paths import TRACE, Path
from asmvm.machine.fast.preconditions import CellGroups, Holdings, Mismatch
from asmvm.machine.fast.stretches import MANY_TRIPS, Head, Step, Stretches
from asmvm.machine.run import Run
from asmvm.model.expressions import Variables
from asmvm.model.symbols import Buffer
from asmvm.model.work import Work

_MOST_PATHS = 8
_MOST_CELLS = 1024
_MOST_REFUSALS = 4
_LONGEST_CYCLE = 64


class Trace:
    def __init__(
        self,
        run: Run,
        core: Core,
        path: Path,
        steps: Sequence[Step],
        before: dict[Cell, Holdings],
    ) -> None:
        """`before` is what the cells held when the steps began. It may raise `Mismatch`."""
        self.steps, self.length = steps, len(steps)
        self.works = [step.plan for step in steps if isinstance(step.plan, Work)]
        self.effects = [step.effect for step in steps if step.effect]
        self.groups = None
        if checker := run.checker:
            uses = [use for step in steps if step.effect for use in summaries.uses_of(checker, core, step)]
            self.groups = CellGroups(shadow_of(core), self.works, uses)
            self.groups.settle(self.works, before)
        self.summary = summaries.summarize(run, core, steps, path.trips_indices, self.groups)
        self.queues = 0
        """The state in which it leaves the core's queues."""
        self.verified: object = None
        """The run of replays in which its cells were last verified. No replay changes what they hold."""
        self.refusals = 0


class Replayer:
    """The traces of one core. They serve every block that runs on it."""

    def __init__(self, run: Run, core: Core, stretches: Stretches) -> None:
        self.run, self.core, self.stretches = run, core, stretches
        self.heads = stretches.heads_of(core)
        self.paths: dict[Head, dict[Hashable, Path]] = {head: {} for head in self.heads.values()}
        self.issued = 0
        """By the latest `replay`."""
        self._refused: Trace | None = None
        self._queue_numbers: dict[QueueState, int] = {}
        self._queue_states: list[QueueState] = []

    def is_ready(self, head: Head) -> bool:
        """Whether the core and the listeners allow a replay now."""
        core = self.core
        taints, contents = core.find(ScalarTaints), core.find(Contents)
        if (
            any(pipe.busy for pipe in core.pipes.values())
            or (taints and taints.trails)
            or (contents and contents.scalars)
            or any(listener.sees_every_step for listener in self.run.listeners.all)
        ):
            head.missed()
            return False
        return True

    def replay(self, budget: int) -> None:
        """Go through stretches for as long as they have traces, and these fit the budget."""
        core, variables, heads = self.core, self.core.variables, self.heads
        queues = local_queues_of(core) if self.run.program.has_local_queues else None
        slots = list(queues.slots()) if queues else []
        first_state = state = self._number_of(queues)
        effects = _Effects(self.run, core)
        pc, left, self._refused = core.pc, budget, None
        try:
            while head := heads.get(pc):
                before = variables[:]
                for path in self.paths[head].values():
                    try:
                        leaf, trips, shifts, target = path.walk(variables, path.root, state)
                        trace = leaf[TRACE]
                        break
                    except (KeyError, Fault):
                        variables[:] = before
                else:
                    return
                try:
                    if trace.length > left:
                        raise Mismatch
                    if trace.verified is not effects and trace.groups:
                        trace.groups.verify()
                    trace.summary(trips, shifts, slots)
                except Mismatch:
                    variables[:], self._refused = before, trace
                    return
                trace.verified, trace.refusals, head.debt = effects, 0, head.debt and head.debt - 1
                try:
                    effects.add(head, trace, shifts)
                except Fault:
                    done = self._back_to_effect(trace, effects.position, before)
                    pc, left = trace.steps[done].site.pc, left - done - 1
                    raise
                pc, left, state = target, left - trace.length, trace.queues
        finally:
            effects.finish()
            core.pc, self.issued = pc, budget - left
            if queues and state != first_state:
                queues.restore(self._queue_states[state])

    def record(self, issue_one: Callable[[], bool]) -> None:
        """Step the pass that `replay` has stopped at. `issue_one` says whether this core may go on."""
        run, core, head = self.run, self.core, self.heads[self.core.pc]
        if self.issued and (head.pause or not head.is_warm(core.variables)):
            return
        if refused := self._refused:
            # The first passes of a block find its memory empty, and say nothing against the trace.
            refused.refusals += 1
            if refused.refusals < _MOST_REFUSALS:
                issue_one()
                return
        head.missed()
        shadow, queues = core.find(Shadow), core.find(LocalQueues) if run.program.has_local_queues else None
        cells = list(shadow.cells.values()) if shadow and len(shadow.cells) <= _MOST_CELLS else []
        contents = dict(zip(cells, map(preconditions.contents_of, cells), strict=True))
        variables, state, findings = core.variables[:], self._number_of(queues), run.findings.total
        steps = self.stretches.record(run, core, issue_one)
        if not steps or run.findings.total != findings:
            return
        if not any(step.effect for step in steps):
            head.missed(8)
            return
        known = self.paths[head]
        if (outline := paths.outline(steps)) not in known:
            if len(known) == _MOST_PATHS:
                del known[next(iter(known))]
            known[outline] = Path(run, core, steps)
        path, afterwards = known[outline], core.variables[:]
        core.variables[:] = variables
        try:
            leaf = path.leaf_for(core, steps, state)
        except KeyError:  # A listener must still see some site.
            return
        finally:
            core.variables[:] = afterwards
        if "seen" in leaf or head.trips_left(variables) >= MANY_TRIPS:
            with suppress(Mismatch):
                leaf[TRACE] = trace = Trace(run, core, path, steps, contents)
                trace.queues = self._number_of(queues)
        leaf["seen"] = True

    def _number_of(self, queues: LocalQueues | None) -> int:
        """Equal for two states from which the same instructions do the same."""
        if not queues:
            return 0
        if (state := queues.state()) not in self._queue_numbers:
            self._queue_numbers[state] = len(self._queue_states)
            self._queue_states.append(state)
        return self._queue_numbers[state]

    def _back_to_effect(self, trace: Trace, effect: int, before: Variables) -> int:
        """Give the variables the values that they had at an effect, and count the steps before it."""
        done = [number for number, step in enumerate(trace.steps) if step.effect][effect]
        self.core.variables[:] = before
        Path(self.run, self.core, trace.steps[:done]).leaf_for(self.core, trace.steps, 0)
        return done


class _Effects:
    """Carries out the effects of a run of traces. Once they come round in a long loop, it batches them."""

    def __init__(self, run: Run, core: Core) -> None:
        self.run, self.core, self.version = run, core, run.memory.version
        self.position = 0
        """Of the effect in hand."""
        self.recent: list[Trace] = []
        self.tried: set[Head] = set()
        self.batcher: batching.Batcher | None = None
        self.cycle: list[Trace] = []
        self.phase = 0
        self.shifts: tuple[int, ...] = ()
        """Of the traces of the cycle before `phase`, which have not been carried out."""

    def add(self, head: Head, trace: Trace, shifts: tuple[int, ...]) -> None:
        if self.batcher and trace is not self.cycle[self.phase]:
            self.finish()
        if not self.batcher and head not in self.tried:
            self._look_for_cycle(head, trace)
        if self.batcher:
            self.shifts += shifts
            self.phase += 1
            if self.phase == len(self.cycle):
                self.batcher.add(self.shifts)
                self.phase, self.shifts = 0, ()
            return
        self.recent.append(trace)
        position = 0
        try:
            for position, effect in enumerate(trace.effects):
                effect(shifts[position])
        except Fault:
            self.position = position
            raise

    def finish(self) -> None:
        if batcher := self.batcher:
            batcher.finish()
            for effect, shift in zip(batcher.effects, self.shifts, strict=False):
                effect(shift)
            self.batcher, self.phase, self.shifts = None, 0, ()
            self.recent.clear()

    def _look_for_cycle(self, head: Head, trace: Trace) -> None:
        del self.recent[:-_LONGEST_CYCLE]
        if (trips := head.trips_left(self.core.variables)) < MANY_TRIPS:
            self.tried.add(head)
        elif trace in self.recent:
            self.tried.add(head)
            self.cycle = self.recent[self.recent.index(trace) :]
            works = [work for each in self.cycle for work in each.works]
            period = sum(each.steps[0].site is trace.steps[0].site for each in self.cycle)
            if (layers := batching.layers_for(works, (trips + 1) // period)) and not self._may_wake(works):
                effects = [effect for each in self.cycle for effect in each.effects]
                self.batcher = batching.Batcher(
                    works, effects, layers, partial(self.run.memory_of, self.core)
                )

    def _may_wake(self, works: Sequence[Work]) -> bool:
        """Stacked stores wake no polling core, so the stores before them must have."""
        stores = any(isinstance(region.owner, Buffer) for work in works for region in work.outputs)
        return stores and self.run.program.can_poll and self.run.memory.version == self.version
