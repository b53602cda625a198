"""Work whose routine sets and waits for flags of its own."""

from collections.abc import Sequence
from functools import partial

from asmvm.checks.scalar import store_of_routine
from asmvm.hardware.pipes import always
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.execute.flags import link_set, link_wait
from asmvm.machine.polling import GiveWay
from asmvm.machine.scheduler import Pause
from asmvm.model.plans import SetFlag, WaitFlag
from asmvm.model.work import Action, FlagName, Work
from asmvm.support.state import State


class _Progress(State):
    """How many steps of the routine in hand a core has issued."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.steps = 0


def between_flags(at: CoreSite, work: Work, issue_work: Action) -> Action:
    if at.run.program.sync == "auto":
        return issue_work
    steps = [*_handovers(at, work.flags_before), issue_work, *_handovers(at, work.flags_after)]
    if work.scalar_stores and (checker := at.run.checker):
        position = len(steps) - 2 * (work.flags_after[-1][0] == at.core.scalar.name)
        steps.insert(position, partial(store_of_routine, checker, at.core, at.site, work.scalar_stores))
    if work.early_before_flags:
        steps.insert(0, _early_accesses(at, work))
    progress = at.core.part(_Progress, _Progress)

    def routine() -> None:
        try:
            while progress.steps < len(steps) - 1:
                progress.steps += 1
                steps[progress.steps - 1]()
        except Pause:
            # S is stalled within the routine. The instruction is issued again, and goes on from here.
            raise GiveWay from None
        progress.restart()
        steps[-1]()

    return routine


def _early_accesses(at: CoreSite, work: Work) -> Action:
    core, site, checker = at.core, at.site, at.run.checker
    assert site.pipe
    pipe = core.pipe_for_work(site.pipe)
    watch = checker.early_watcher(core, pipe, site, work) if checker else lambda trips: None

    def issue() -> None:
        access = partial(watch, core.moment(site).trips)
        return at.submit(pipe, always(access)) if pipe.busy else access()

    return issue


def _handovers(at: CoreSite, flags: Sequence[FlagName]) -> list[Action]:
    return [
        step
        for flag in flags
        for step in (link_set(at, SetFlag(*flag), by_routine=True), link_wait(at, WaitFlag(*flag)))
    ]
