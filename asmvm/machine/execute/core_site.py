"""One instruction on one core: what every kind of plan is linked against."""

from collections.abc import Callable

from asmvm.hardware.cores import Core
from asmvm.hardware.pipes import Awaitable, Pipe, Task
from asmvm.machine.run import Run
from asmvm.model.plans import Plan
from asmvm.program.sites import Issue


class CoreSite:
    def __init__(self, run: Run, core: Core, site: Issue) -> None:
        self.run, self.core, self.site = run, core, site

    def spelled(self, plan: Plan) -> str:
        """As the program's own language writes it."""
        return self.run.program.spelling.plan(plan)

    def submit(
        self,
        pipe: Pipe,
        attempt: Callable[[], bool],
        awaits: Awaitable | None = None,
        posts: Awaitable | None = None,
    ) -> None:
        """Queue a task that moves no data. `attempt` says whether it could finish."""
        task = Task(self.core.moment(self.site, pipe), attempt, None, awaits, posts)
        self.run.scheduler.submit(self.core, pipe, task)
