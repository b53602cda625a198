"""Runs a stretch of a loop without judging again what an earlier pass through it has shown.

A pass is recorded while it is stepped. If its operands keep coming and it finds no fault, it becomes
a *trace*: the effects of its works, and a summary of what it does to clocks and records. A later pass, in any
trip or block, runs its scalar code to find the trace, then the summary, and then the effects. Wherever one of
those disagrees, nothing has changed yet and the pass is stepped, so a trace never reports anything.

Passes that read undefined data are always stepped: where it flows may depend on their values.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from operator import attrgetter

from asmvm.checks.definedness.memory import Contents
from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.checks.races.cells import Shadow
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.local_queues import LocalQueues, QueueState, local_queues_of
from asmvm.machine.fast import paths, preconditions
from asmvm.machine.fast.cycles import Runner
from asmvm.machine.fast.paths import TRACE, Path
from asmvm.machine.fast.preconditions import Mismatch
from asmvm.machine.fast.stretches import Head, Stretches
from asmvm.machine.fast.traces import Trace
from asmvm.machine.run import Run
from asmvm.model.expressions import Variables

SIGHTINGS = 16
"""How often operands must come before they get a trace beside the others of their stretch."""
_RECORDING = 4
"""What one costs, in passes that must be replayed to make up for it."""
_MOST_PATHS = 8
_MOST_CELLS = 1024
_MOST_REFUSALS = 4

_is_busy, _sees_every_step = attrgetter("busy"), attrgetter("sees_every_step")


class Replayer:
    """The traces of one core. They serve every block that runs on it."""

    def __init__(self, run: Run, core: Core, stretches: Stretches) -> None:
        self.run, self.core, self.stretches = run, core, stretches
        self.heads = stretches.heads_of(core)
        self.paths: dict[Head, dict[Hashable, Path]] = {head: {} for head in self.heads.values()}
        self.issued = 0
        """By the latest `replay`."""
        self._refused: Trace | None = None
        """The trace that it stopped at, if that did not apply."""
        self._unknown: Hashable = ()
        """The first operands that it found no trace for."""
        self._sightings: Counter[tuple[Head, Hashable]] = Counter()
        self._queue_numbers: dict[QueueState, int] = {}
        self._queue_states: list[QueueState] = []

    def is_ready(self, head: Head) -> bool:
        """Whether the core and the listeners allow a replay now."""
        core = self.core
        taints, contents = core.find(ScalarTaints), core.find(Contents)
        if (
            any(map(_is_busy, core.pipes.values()))
            or (taints and taints.trails)
            or (contents and contents.scalars)
            or any(map(_sees_every_step, self.run.listeners.all))
        ):
            head.missed(_RECORDING)
            return False
        return True

    def replay(self, budget: int) -> None:
        """Go through stretches for as long as they have traces, and these fit the budget."""
        core, variables, heads = self.core, self.core.variables, self.heads
        queues = local_queues_of(core) if self.run.program.has_local_queues else None
        slots = list(queues.slots()) if queues else []
        first_state = state = self._number_of(queues) if queues else 0
        runner = Runner(self.run, core, slots)
        pc, left, self._refused, self._unknown = core.pc, budget, None, ()
        try:
            while head := heads.get(pc):
                before = variables[:]
                for path in self.paths[head].values():
                    try:
                        leaf, trips, shifts, target = path.walk(variables, path.root, state)
                        trace = leaf[TRACE]
                        break
                    except (KeyError, Fault) as error:
                        variables[:] = before
                        self._unknown = error.args or self._unknown
                else:
                    return
                try:
                    if trace.length > left:
                        raise Mismatch
                    runner.judge(trace, trips, shifts)
                except Mismatch:
                    variables[:], self._refused = before, trace
                    return
                trace.refusals, head.debt = 0, head.debt and head.debt - 1
                try:
                    runner.carry_out(head, trace, shifts)
                except Fault:
                    done = self._back_to_effect(trace, runner.position, before)
                    pc, left = trace.steps[done].site.pc, left - done - 1
                    raise
                pc, left, state = target, left - trace.length, trace.queues
        finally:
            runner.finish()
            core.pc, self.issued = pc, budget - left
            if queues and state != first_state:
                queues.restore(self._queue_states[state])

    def record(self, issue_one: Callable[[], bool]) -> None:
        """Step the pass that `replay` has stopped at. `issue_one` says whether this core may go on."""
        run, core, head = self.run, self.core, self.heads[self.core.pc]
        if self.issued and (head.pause or not head.is_warm(core.variables)):
            return
        if not self._is_worth_recording(head):
            issue_one()
            return
        head.missed(_RECORDING)
        shadow, queues = core.find(Shadow), core.find(LocalQueues) if run.program.has_local_queues else None
        cells = list(shadow.cells.values()) if shadow and len(shadow.cells) <= _MOST_CELLS else []
        contents = dict(zip(cells, map(preconditions.contents_of, cells), strict=True))
        variables, state, findings = core.variables[:], self._number_of(queues), run.findings.total
        merges = shadow.merges if shadow else 0
        steps = self.stretches.record(run, core, issue_one)
        if not steps or run.findings.total != findings or (shadow and shadow.merges != merges):
            return
        if not any(step.effect for step in steps):
            head.missed(8 * _RECORDING)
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
        with suppress(Mismatch):
            leaf[TRACE] = trace = Trace(run, core, path, steps, contents)
            trace.queues = self._number_of(queues)

    def _is_worth_recording(self, head: Head) -> bool:
        if refused := self._refused:
            # The first passes of a block find its memory empty, and say nothing against the trace.
            refused.refusals += 1
            return refused.refusals >= _MOST_REFUSALS
        head.missed(1)
        operands = head, self._unknown
        self._sightings[operands] += 1
        if self._sightings[operands] >= SIGHTINGS:
            del self._sightings[operands]
            return True
        return head.is_long(self.core.variables) or not self.paths[head] or self._unknown == (TRACE,)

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
