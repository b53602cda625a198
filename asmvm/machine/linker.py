"""Turns each site into a closure over one core's state."""

from asmvm import limits
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.cores import Core
from asmvm.machine import endless_loops
from asmvm.machine.execute import local_queues
from asmvm.machine.execute.dispatch import link_issue
from asmvm.machine.execute.work import register_linker
from asmvm.machine.run import Run
from asmvm.machine.view import formatted, value_of
from asmvm.model.dtypes import I64
from asmvm.model.expressions import Variables
from asmvm.model.rules import DEBUG_ASSERT
from asmvm.model.work import Action
from asmvm.program.sites import (
    Assert,
    Assign,
    DeclareQueue,
    EnterLoop,
    Issue,
    Jump,
    Print,
    RepeatLoop,
    Return,
    Section,
    Site,
    VectorBoundary,
)


def link(run: Run, core: Core, site: Site) -> Action:
    match site:
        case Issue():
            site.require_core(core.kind)
            return link_issue(run, core, site)
        case Assign():
            return _assign(core.variables, site)
        case Jump(is_call=True):
            return _call(core, site)
        case Jump():
            return endless_loops.watched(core, site, _jump(core.variables, site), _scalar)
        case Section():
            return lambda: None if core.kind == site.kind else site.end
        case VectorBoundary():
            return register_linker(run, core, site).boundary()
        case Return():
            return lambda: _return(core)
        case EnterLoop():
            return _enter_loop(core.variables, site)
        case RepeatLoop():
            return _repeat_loop(core.variables, site.loop)
        case DeclareQueue():
            return local_queues.declare(core, site)
        case Assert():
            return _assert(run, core, site)
    assert isinstance(site, Print)
    return lambda: _print(run, core, site)


def _scalar(variables: Variables, site: Site) -> Action:
    """For looking ahead, where an assertion reports nothing."""
    if isinstance(site, Assign):
        return _assign(variables, site)
    return _jump(variables, site) if isinstance(site, Jump) else lambda: None


def _assign(variables: Variables, site: Assign) -> Action:
    if len(site.values) > 1:
        return _assign_all(variables, site)
    index, evaluate, check = site.variables[0], site.values[0].compile(), site.check

    def assign() -> None:
        variables[index] = evaluate(variables)

    def assign_checked() -> None:
        value = evaluate(variables)
        if check:
            check(value)
        variables[index] = value

    return assign_checked if check else assign


def _assign_all(variables: Variables, site: Assign) -> Action:
    evaluators = [value.compile() for value in site.values]

    def assign_all() -> None:
        values = [evaluate(variables) for evaluate in evaluators]
        if site.check:
            site.check(*values)
        for index, value in zip(site.variables, values, strict=True):
            variables[index] = value

    return assign_all


def _jump(variables: Variables, site: Jump) -> Action:
    target = site.target
    if site.condition is None:
        return lambda: target
    holds = site.condition.compile()
    return lambda: target if holds(variables) else None


def _call(core: Core, site: Jump) -> Action:
    def call() -> int:
        if len(core.calls) >= limits.CALL_DEPTH:
            raise Fault("limit", f"calls may nest {limits.CALL_DEPTH:,} deep", help="is a `RET` missing?")
        core.calls.append(site.pc + 1)
        return site.target

    return call


def _return(core: Core) -> int:
    if not core.calls:
        hint = "put `HALT` before the first subroutine, so that control does not fall into it"
        raise Fault("operand", "this RET has no CALL to return to", help=hint)
    return core.calls.pop()


def _enter_loop(variables: Variables, loop: EnterLoop) -> Action:
    bounds = [bound.compile() for bound in (loop.start, loop.stop, loop.step)]

    def enter() -> int | None:
        start, stop, step = [bound(variables) for bound in bounds]
        if step == 0:
            raise Fault("operand", "this loop's step is 0", help="count up or down")
        variables[loop.counter.variable.index] = loop.counter.dtype.narrow(start)
        variables[loop.bounds : loop.bounds + 2] = stop, step
        return None if (start < stop if step > 0 else start > stop) else loop.exit

    return enter


def _repeat_loop(variables: Variables, loop: EnterLoop) -> Action:
    counter, top, stop_at, step_at = loop.counter.variable.index, loop.pc + 1, loop.bounds, loop.bounds + 1
    narrow, is_narrow = loop.counter.dtype.narrow, loop.counter.dtype is not I64

    def repeat() -> int | None:
        step = variables[step_at]
        value = variables[counter] + step
        if value < variables[stop_at] if step > 0 else step and value > variables[stop_at]:
            variables[counter] = narrow(value) if is_narrow else value
            return top
        variables[counter] = narrow(value)
        return None

    return repeat


def _assert(run: Run, core: Core, site: Assert) -> Action:
    holds, variables = site.condition.compile(), core.variables

    def failure() -> Fault:
        values = ", ".join(f"{each.name} = {variables[each.variable.index]}" for each in site.registers)
        notes, reason = [Note(values)] if values else [], f": {site.reason}" if site.reason else ""
        if site.stops:
            hint = "mend what leads here, or the condition"
            return Fault("assert", f"assertion failed{reason}", help=hint, notes=notes)
        hint = "a release build goes on; mend the operands, or waive it"
        message = f"a debug build would stop here{reason}"
        return Fault(DEBUG_ASSERT, message, help=hint, notes=notes, severity="warning")

    def check() -> None:
        if not holds(variables):
            if site.stops:
                raise failure()
            run.findings.at(core.moment(site), DEBUG_ASSERT, failure)

    return check


def _print(run: Run, core: Core, site: Print) -> None:
    values = [value_of(run, core, argument) for argument in site.arguments]
    words = [formatted(each) for each in ([site.template.filled(values)] if site.template else values)]
    run.listeners.print(" ".join([f"[{core.name}]", *words] if core.name else words))
