"""Recognises flags and barriers by their plans, whatever instruction makes them, and writes new ones."""

from typing import NamedTuple, cast

from asmvm.diagnostics.model import Fault
from asmvm.model.expressions import Const, Variables
from asmvm.model.fixes import Spelling, Turn
from asmvm.model.plans import Barrier, FlagPlan, Plan, SetFlag, WaitFlag
from asmvm.model.work import FlagName
from asmvm.program.arguments import StorageArgument
from asmvm.program.sites import Issue, Site


class ComputedId(NamedTuple):
    """In the plan of a fix, an event id that varies from one run of its line to the next."""

    expression: str
    """In assembly."""
    cycle: range | None = None
    """The ids that the line takes in turn. `None` if the expression is one that the author wrote."""

    def __str__(self) -> str:
        return self.expression


class Writer:
    """Spells the lines that are added, and remembers the plan of each."""

    def __init__(self, spelling: Spelling) -> None:
        self._spelling = spelling
        self.plans: dict[str, Plan] = {}
        self.turns: dict[str, Turn] = {}
        self.reserved: set[str] = set()
        """The words of a translated kernel's original, which a new variable must not hide."""

    def line(self, plan: Plan) -> str:
        text = self._spelling.statement(plan)
        self.plans[text] = plan
        return text

    def turn(self, turn: Turn) -> str:
        name, period, advances = turn
        text = f"{name} = ({name} + 1) % {period}" if advances else f".reg {name}"
        self.turns[text] = turn
        return text

    def flag(self, kind: type[SetFlag | WaitFlag], pipes: tuple[str, str], event: int | ComputedId) -> str:
        # Such a plan is only ever spelled, never run.
        return self.line(kind(*pipes, cast(int, event)))


def ordering_plan(site: Site) -> FlagPlan | Barrier | None:
    """One of the plans of a set, a wait or a barrier; `None` for any other site."""
    plan = _some_plan(site) if isinstance(site, Issue) else None
    return plan if isinstance(plan, FlagPlan | Barrier) else None


def _some_plan(site: Issue) -> Plan | None:
    for plan, _ in site.plans.values():
        return plan
    if any(isinstance(argument, StorageArgument) for argument in site.arguments):
        return None
    # It has not run yet, so each event id stands in for the operands that vary.
    for stand_in in range(site.target.arch.event_ids):
        try:
            values = [
                argument.build(
                    *[part.value if isinstance(part, Const) else stand_in for part in argument.parts]
                )
                for argument in site.arguments
            ]
            return site.form(site.target, values)
        except Fault:
            continue
    return None


def plan_at(site: Issue, variables: Variables) -> Plan:
    """The plan that a flag or a barrier is about to carry out."""
    if len(site.plans) == 1 and all(isinstance(p, Const) for each in site.arguments for p in each.parts):
        return next(iter(site.plans.values()))[0]
    return site.form(site.target, [argument.evaluate(variables) for argument in site.arguments])


def flag_use(site: Site, variables: Variables) -> tuple[FlagName, bool] | None:
    """The flag that a site is about to use, and whether it waits for it."""
    assert isinstance(site, Issue)
    plan = plan_at(site, variables)
    if not isinstance(plan, FlagPlan):
        return None
    return (plan.source, plan.destination, plan.event), isinstance(plan, WaitFlag)
