"""Cuts the loops of a program into stretches, and records what one pass through a stretch does."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from asmvm.hardware.cores import Core
from asmvm.hardware.local_queues import LocalQueues
from asmvm.machine.execute.local_queues import variables_set_by
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.machine.execute.remote_copies import is_remote
from asmvm.machine.execute.work import varying_parts
from asmvm.machine.run import Run
from asmvm.model import plans
from asmvm.model.architecture import SCALAR_PIPE
from asmvm.model.controls import SetControl
from asmvm.model.expressions import Evaluator, Variables, compile_all
from asmvm.model.symbols import Buffer
from asmvm.model.work import Rebind, Work
from asmvm.program.arguments import TensorArgument
from asmvm.program.binding import changes_of
from asmvm.program.sites import Assert, Assign, EnterLoop, Issue, Jump, Program, RepeatLoop, Site

_LONGEST_STRETCH = 1000
_SHORTEST_STRETCH = 3
WARM_UP = 3000
"""About how many replayed instructions repay a recording. So many are stepped first, unless a loop has them
left."""
_MOST_DEBT = 64
_DEBT_PER_DOUBLING = 4
_SYNCHRONIZING = plans.LocalPlan | plans.AcquireLock | plans.ReleaseLock
_REPLAYABLE = Work | Rebind | SetControl | plans.LocalQueuePlan | _SYNCHRONIZING


class Step(NamedTuple):
    """One issue of a recorded pass."""

    site: Site
    next_pc: int
    plan: plans.Plan | None = None
    changed: tuple[int, ...] = ()
    """The variables that its plan sets."""
    values: tuple[Any, ...] = ()
    locate: Evaluator | None = None
    effect: Effect | None = None
    """Only for a work that does something."""
    handovers: Sequence[plans.Plan] = ()
    """The flags, barriers and buffer ids that a queue has used."""
    slots: Sequence[int] = ()
    """The buffers whose phase it has changed, by their position in `LocalQueues.slots`."""


class Head:
    """The start of a stretch on one core, and how well replaying it has paid."""

    def __init__(self, loop: EnterLoop | None, length: int) -> None:
        self.loop, self.length = loop, length
        self.stepped = 0
        self.pause = 1
        """How many passes are stepped before the next try."""
        self.debt = 0
        """What its misses have cost, in passes that must be replayed to make up for them."""

    def trips_left(self, variables: Variables) -> int:
        if not (loop := self.loop):
            return 0
        stop, step = variables[loop.bounds : loop.bounds + 2]
        return int((stop - variables[loop.counter.variable.index]) // step) if step else 0

    def is_long(self, variables: Variables) -> bool:
        return bool(self.loop and self.trips_left(variables) * (self.loop.exit - self.loop.pc) >= WARM_UP)

    def is_warm(self, variables: Variables) -> bool:
        self.stepped += self.length
        return self.stepped >= WARM_UP or self.is_long(variables)

    def missed(self, cost: int) -> None:
        """A stretch that keeps missing is tried ever more seldom."""
        self.debt += cost
        self.pause = (1 << max(0, self.debt - _MOST_DEBT) // _DEBT_PER_DOUBLING) - 1


def ends_stretch(site: Site) -> bool:
    return isinstance(site, EnterLoop | RepeatLoop) or (isinstance(site, Jump) and site.target <= site.pc)


def _must_be_stepped(site: Site) -> bool:
    if site.surroundings.in_vector_function:
        return True
    if isinstance(site, Issue):
        plan, _ = site.plans.get(None, (None, []))
        return site.pipe == SCALAR_PIPE or not isinstance(plan, _REPLAYABLE | None)
    if isinstance(site, Jump):
        return site.is_call
    return not isinstance(site, Assign | Assert | EnterLoop | RepeatLoop)


class Stretches:
    """A stretch lies in a loop. It ends with the start or the end of a trip, or before a site that must be
    stepped, and may take any forward branch on the way."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.heads: dict[int, tuple[EnterLoop | None, int]] = {}
        """Where each starts, with the FOR whose trips start there, and its length."""
        self.stepped: set[int] = set()
        self._heads_of: dict[Core, dict[int, Head]] = {}
        self._keys: dict[int, Evaluator | None] = {}
        if program.jumps_back:
            self._cut()

    def heads_of(self, core: Core) -> dict[int, Head]:
        if core not in self._heads_of:
            self._heads_of[core] = {pc: Head(*head) for pc, head in self.heads.items()}
        return self._heads_of[core]

    def _cut(self) -> None:
        sites = self.program.sites
        tops = [end.target if isinstance(end, Jump) else end.loop.pc + 1 for end in self.program.jumps_back]
        nesting = [0] * (len(sites) + 1)
        for top, end in zip(tops, self.program.jumps_back, strict=True):
            nesting[top] += 1
            nesting[end.pc + 1] -= 1
        inside = [pc for pc, depth in enumerate(accumulate(nesting)) if depth]
        self.stepped = {pc for pc in inside if _must_be_stepped(sites[pc])}
        starts = {*tops, *[pc + 1 for pc in inside if pc in self.stepped or ends_stretch(sites[pc])]}
        length = 0
        for pc in reversed(inside):
            length = 0 if pc in self.stepped else 1 if ends_stretch(sites[pc]) else length + 1
            if pc in starts and length >= _SHORTEST_STRETCH:
                before = sites[pc - 1]
                self.heads[pc] = before if isinstance(before, EnterLoop) else None, length

    @cached_property
    def _shared_buffers(self) -> set[Buffer]:
        """Those whose accesses are also judged against the scalar cache, or carry signals."""
        sites = [site for site in self.program.sites if isinstance(site, Issue) and site.pipe == SCALAR_PIPE]
        tensors = [each for site in sites for each in site.arguments if isinstance(each, TensorArgument)]
        cached = {each.view.buffer for each in tensors if each.view.buffer.role != "in"}
        signals = {buffer for buffer in self.program.buffers if buffer.signal}
        return {copy for buffer in cached | signals for copy in buffer.copies}

    def record(self, run: Run, core: Core, issue_one: Callable[[], bool]) -> list[Step] | None:
        """Step to the end of the stretch. Nothing if some work has to queue, or cannot be replayed."""
        sites, steps = self.program.sites, list[Step]()
        waiting = [pipe.queue for pipe in core.pipes.values()]
        while len(steps) < _LONGEST_STRETCH and core.pc < len(sites):
            if core.pc in self.stepped:
                return steps
            site = sites[core.pc]
            if isinstance(site, Issue):
                step = self._issue(run, core, site, issue_one)
            else:
                step = Step(site, core.pc) if issue_one() and not _must_be_stepped(site) else None
            if step is None or any(waiting):
                return None
            steps.append(step)
            if ends_stretch(site):
                return steps
        return None

    def _issue(self, run: Run, core: Core, site: Issue, issue_one: Callable[[], bool]) -> Step | None:
        if site.pc not in self._keys:
            parts = varying_parts(site)
            self._keys[site.pc] = compile_all(parts) if parts else None
        key_of, before, queues = self._keys[site.pc], list(core.variables), core.find(LocalQueues)
        handovers: list[plans.Plan] = []
        phases = [slot.since for slot in queues.slots()] if queues else []
        if queues:
            queues.handovers = handovers
        try:
            may_go_on = issue_one()
        finally:
            if queues:
                queues.handovers = None
        if not may_go_on or _must_be_stepped(site):
            return None
        plan, _ = site.plans.get(key_of and key_of(before), (None, []))
        if isinstance(plan, Work):
            return self._work(run, core, site, plan)
        if isinstance(plan, Rebind | SetControl):
            changes = changes_of(site, plan, self.program)
            return Step(site, core.pc, plan, tuple(changes), tuple(changes.values()))
        if queues and isinstance(plan, plans.LocalQueuePlan):
            changed = tuple(variables_set_by(plan))
            values = tuple([core.variables[index] for index in changed])
            slots = [n for n, slot in enumerate(queues.slots()) if slot.since is not phases[n]]
            return Step(site, core.pc, plan, changed, values, handovers=handovers, slots=slots)
        return Step(site, core.pc, plan) if isinstance(plan, _SYNCHRONIZING) else None

    def _work(self, run: Run, core: Core, site: Issue, work: Work) -> Step | None:
        linked = run.linked_works.get((core, site, work))
        if not linked or work.faults or work.handshake or work.narrow or work.mirrored:
            return None
        if work.is_empty:
            return Step(site, core.pc, plans.Nothing())
        if work.scalar_part or work.scalar_stores or work.early_before_flags or is_remote(core, work):
            return None
        if any(event < 0 for _, _, event in (*work.flags_before, *work.flags_after)):
            return None
        if any(region.owner in self._shared_buffers for region in work.regions):
            return None
        return Step(site, core.pc, work, locate=linked[0], effect=linked[1])
