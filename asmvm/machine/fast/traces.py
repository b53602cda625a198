"""What is kept of a pass through a stretch, so that the same operands can be replayed."""

from collections.abc import Sequence

from asmvm.checks.races.cells import Cell
from asmvm.checks.races.on_chip import shadow_of
from asmvm.hardware.cores import Core
from asmvm.machine.fast import summaries
from asmvm.machine.fast.paths import Path
from asmvm.machine.fast.preconditions import CellGroups, Holdings
from asmvm.machine.fast.stretches import Step
from asmvm.machine.run import Run
from asmvm.model.work import Work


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
        self.refusals = 0
        """How many passes in a row it has not applied to."""
