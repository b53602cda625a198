"""Instructions that are a series of plans, such as a copy that goes through a tile piece by piece."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from asmvm.machine.execute import flags, scalar_memory, signals, transfers
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.execute.global_operands import Operands, Placement, placed_region, placed_work
from asmvm.machine.execute.work import assignment, with_flags
from asmvm.machine.polling import GiveWay
from asmvm.machine.scheduler import Pause
from asmvm.model import plans
from asmvm.model.work import Action, Rebind
from asmvm.support.state import State


class _Progress(State):
    """How many steps of the series in hand a core has issued."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.steps = 0


def link(at: CoreSite, values: Sequence[Any]) -> Action:
    operands = Operands(at, values)
    series = operands.plan
    assert isinstance(series, plans.Series)
    return operands.link(
        series.extents, lambda placement: _in_turn(at, [_step(at, each, placement) for each in series.steps])
    )


def _in_turn(at: CoreSite, steps: Sequence[Action]) -> Action:
    progress = at.core.part(_Progress, _Progress)

    def issue() -> None:
        # After a `GiveWay` the instruction is issued again, and goes on from the step that it has reached.
        while progress.steps < len(steps):
            try:
                steps[progress.steps]()
            except Pause:
                progress.steps = (progress.steps + 1) % len(steps)
                if progress.steps:
                    raise GiveWay from None
                raise
            progress.steps += 1
        progress.restart()

    return issue


def _step(at: CoreSite, step: plans.Step, placement: Placement) -> Action:
    match step:
        case plans.OnPipe(pipe, work):
            return with_flags(
                CoreSite(at.run, at.core, at.site.on_pipe(pipe)), placed_work(work, placement), None
            )
        case Rebind():
            return assignment(at.core.variables, step.changes)
        case plans.SetFlag():
            return flags.link_set(at, step, by_routine=True)
        case plans.WaitFlag():
            return flags.link_wait(at, step)
        case plans.Barrier():
            return flags.link_barrier(at, step)
        case plans.CacheFlush(element):
            return partial(
                scalar_memory.flush, at.run, at.core, element and placed_region(element, placement)
            )
        case plans.CacheDrain():
            return signals.draining(at)
        case plans.StartTransfer(work):
            return transfers.starting(at, replace(step, work=work and placed_work(work, placement)))
        case plans.AwaitTransfer():
            return transfers.awaiting(at, step)
        case plans.AwaitSignals():
            return signals.awaiting(at, replace(step, signals=placed_region(step.signals, placement)))
    step = replace(step, element=placed_region(step.element, placement))
    if isinstance(step, plans.ScalarUpdate):
        store = scalar_memory.update(at, step)
    else:
        store = partial(scalar_memory.storer(at, step), step.element, step.value)
    return signals.sending(at, step.element, store) if step.is_signal else store
