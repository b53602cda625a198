"""What a tool can learn of a run. `Machine.listen` is the only way to attach one."""

from collections.abc import Callable

from asmvm.checks.races.accesses import Access
from asmvm.hardware.cores import Block, Core
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Pipe, Task
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.model.plans import Plan
from asmvm.model.work import Action, Work
from asmvm.program.sites import Issue, Site

Guard = Callable[[], bool]
PipeStep = Callable[[Pipe], bool]
RegisterEffect = Callable[..., None]
"""Its arguments depend on the plan. A scalar load gets its element, and a store its value too. A vector load
or store gets where its tile starts, where it starts itself, and its trips."""


class Interrupt(Exception):
    """Raised by a listener in place of an instruction, which is then not issued."""


class Listener:
    """Changes nothing by default. `action` and `effect` are asked as a site is linked, not at each issue."""

    sees_every_task = False
    """Whether every task must pass through its pipe's queue. It still runs as soon as it may."""

    @property
    def sees_every_step(self) -> bool:
        """If not, a stretch that is replayed bypasses `action`, and may bypass `effect`; `guard` is asked."""
        return True

    def guard(self, core: Core, site: Site) -> Guard | None:
        """Says from the variables alone whether the listener must see the site's next issue.

        What it returns is kept until the machine is unlinked.
        """
        return None

    def action(self, core: Core, site: Site, action: Action) -> Action:
        """Wrap what issues a site."""
        return action

    def effect(self, core: Core, site: Issue, work: Work, effect: Effect) -> Effect:
        """Wrap what computes the values of a work."""
        return effect

    def register_effect(self, core: Core, site: Site, plan: Plan, effect: RegisterEffect) -> RegisterEffect:
        """Wrap what loads, stores or computes a vector register, or loads or stores a scalar one."""
        return effect

    def pipe_step(self, step: PipeStep) -> PipeStep:
        """Wrap what tries the first task in a pipe's queue, and says whether it has run."""
        return step

    def block_started(self, block: Block) -> None:
        """Also called for the blocks that are running when the listener is attached."""

    def task_queued(self, core: Core, task: Task) -> None:
        """Only for a listener that sees every task."""

    def printed(self, text: str) -> bool:
        """True takes the line, which otherwise goes to standard output."""
        return False

    def raced(self, earlier: Access, later: Access) -> bool:
        """Called for every pair of unordered accesses. True takes the race, which is then not reported."""
        return False

    def reported(self, code: str, moments: tuple[Moment, ...]) -> None:
        """A diagnostic is new. One about two instructions has their moments, its own first."""


class Listeners:
    """Those of one run. A later one wraps the earlier ones."""

    def __init__(self) -> None:
        self.all: list[Listener] = []

    def effect(self, core: Core, site: Issue, work: Work, effect: Effect) -> Effect:
        for listener in self.all:
            effect = listener.effect(core, site, work, effect)
        return effect

    def register_effect(self, core: Core, site: Site, plan: Plan, effect: RegisterEffect) -> RegisterEffect:
        for listener in self.all:
            effect = listener.register_effect(core, site, plan, effect)
        return effect

    def print(self, text: str) -> None:
        if not sum(listener.printed(text) for listener in self.all):
            print(text)

    def raced(self, earlier: Access, later: Access) -> bool:
        is_taken = False
        for listener in self.all:
            is_taken |= listener.raced(earlier, later)
        return is_taken

    def reported(self, code: str, moments: tuple[Moment, ...]) -> None:
        for listener in self.all:
            listener.reported(code, moments)
