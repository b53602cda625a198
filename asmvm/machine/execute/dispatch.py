"""Binds an instruction once for each state of its operands, and links its plan by that plan's type."""

from functools import partial
from typing import Any

from asmvm.hardware.cores import Core
from asmvm.machine.execute import flags, local_queues, locks, moving_elements, scalar_memory
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.execute.work import assignment, link_work, register_linker, report_all, varying_parts
from asmvm.machine.run import Run
from asmvm.machine.view import formatted, value_of
from asmvm.model import plans
from asmvm.model.controls import SetControl
from asmvm.model.expressions import compile_all
from asmvm.model.instructions import Kind
from asmvm.model.plans import Plan
from asmvm.model.work import Action, Rebind, Work
from asmvm.program.binding import bind, changes_of, warnings_for
from asmvm.program.sites import Issue
from asmvm.support.state import Cache


def link_issue(run: Run, core: Core, site: Issue) -> Action:
    at, variables = CoreSite(run, core, site), core.variables
    varying, bind_now = varying_parts(site), partial(bind, site, variables, run.program)

    def action_for(key: Any) -> Action:
        return _action(at, *(site.plans.get(key) or site.plans.keep(key, bind_now())))

    if not varying:
        return action_for(None)
    if any(operand.kind is Kind.ELEMENT for operand in site.form.operands):
        # An element is seldom named twice in the same way, so a cache would only churn.
        def rebind() -> int | None:
            return _action(at, *bind_now())()

        return moving_elements.link(at, rebind) if run.options.uses_fast_paths else rebind
    key_of = compile_all(varying)
    actions: dict[Any, Action] = {}

    def dispatch() -> int | None:
        try:
            action = actions[key_of(variables)]
        except KeyError:
            if len(actions) >= Cache.CAPACITY:
                actions.clear()
            key = key_of(variables)
            action = actions[key] = action_for(key)
        return action()

    return dispatch


def _action(at: CoreSite, plan: Plan, values: list[Any]) -> Action:
    action = _linked(at, plan, values)
    if at.run.program.has_local_queues and at.run.checker:
        action = local_queues.guarded(at, plan, action)
    warnings = warnings_for(at.site, plan, values)

    def warn_first() -> int | None:
        report_all(at.run, at.core.moment(at.site), warnings)
        return action()

    return warn_first if warnings else action


def _linked(at: CoreSite, plan: Plan, values: list[Any]) -> Action:
    match plan:
        case plans.ScalarLoad():
            return partial(scalar_memory.loader(at, plan), plan.element)
        case plans.ScalarStore():
            return partial(scalar_memory.storer(at, plan), plan.element, plan.value)
        case plans.ScalarUpdate():
            return scalar_memory.update(at, plan)
        case Work():
            return link_work(at, plan, values)
        case Rebind() | SetControl():
            return assignment(at.core.variables, changes_of(at.site, plan, at.run.program))
        case plans.SetFlag():
            return flags.link_set(at, plan)
        case plans.WaitFlag():
            return flags.link_wait(at, plan)
        case plans.Barrier():
            return flags.link_barrier(at, plan)
        case plans.AcquireLock():
            return locks.acquire(at, plan)
        case plans.ReleaseLock():
            return locks.release(at, plan)
        case plans.CacheFlush():
            return partial(scalar_memory.flush, at.run, at.core, plan.element)
        case plans.CacheDrain():
            return scalar_memory.drain(at)
        case plans.PrintOperand():
            return _printing(at, plan)
        case plans.Nothing():
            return lambda: None
        # Most programs need none of these modules, and start sooner without them.
        case plans.SignalCores() | plans.WaitCores() | plans.CoreBarrier():
            from asmvm.machine.execute import cross_core

            return cross_core.link(at, plan)
        case plans.Series():
            from asmvm.machine.execute import series

            return series.link(at, values)
        case plans.QueuePush() | plans.QueuePop() | plans.QueueFree() | plans.QueueStep():
            from asmvm.machine.execute import queues

            return queues.link(at, plan)
    if isinstance(plan, plans.LocalQueuePlan):
        return local_queues.link(at, plan)
    return register_linker(at.run, at.core, at.site).link(plan)


def _printing(at: CoreSite, plan: plans.PrintOperand) -> Action:
    run, core = at.run, at.core

    def attempt() -> bool:
        if not core.join_pipes():
            return False
        text = formatted(value_of(run, core, at.site.arguments[plan.position]))
        run.listeners.print(f"[{core.name}] {text}" if core.name else text)
        return True

    return lambda: at.submit(core.scalar, attempt)
