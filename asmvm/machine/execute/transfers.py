"""Starts the copies of an engine, and waits for them. Each takes effect at once; only its order is late."""

from collections.abc import Callable

from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.diagnostics.model import Fault
from asmvm.hardware.copy_engines import ENGINE, Session, SessionCount
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.execute.work import announced_effect, report_all
from asmvm.model.plans import AwaitTransfer, StartTransfer
from asmvm.model.symbols import Buffer, Register
from asmvm.model.work import Action
from asmvm.program.aliasing import overlaps


def _session(at: CoreSite, number: int) -> Session:
    return at.core.part((Session, number), lambda: Session(at.core, number))


def _setter(at: CoreSite, register: Register) -> Callable[[int], None]:
    def assign(value: int) -> None:
        at.core.variables[register.variable.index] = register.dtype.narrow(value)
        if taints := at.core.find(ScalarTaints):
            taints.set(register.variable.index, None)

    return assign


def starting(at: CoreSite, plan: StartTransfer) -> Action:
    run, core, work, assign = at.run, at.core, plan.work, _setter(at, plan.event)
    if work is None:
        return lambda: assign(0)
    session, sessions = _session(at, plan.session), run.part(SessionCount, SessionCount)
    effect, faults = announced_effect(run, core, at.site, work), list(overlaps(work, at.site.shown, Buffer))

    def start() -> None:
        if not session.transfers:
            sessions.begun += 1
            session.begin(-sessions.begun)
        moment = core.moment(at.site)
        session.follow_owner()
        if plan.is_ordered:
            session.pipe.barrier()
        report_all(run, moment, faults)
        if run.checker:
            run.checker.watcher(session.engine, session.pipe, at.site.on_pipe(ENGINE), work)(moment.trips, 0)
        effect(0)
        session.transfers.append((moment, session.pipe.token()))
        assign(len(session.transfers))

    return start


def awaiting(at: CoreSite, plan: AwaitTransfer) -> Action:
    session, event = _session(at, plan.session), plan.event
    assign = _setter(at, plan.register) if plan.register else None

    def wait() -> None:
        if not 0 <= event <= len(session.transfers):
            message = f"session {plan.session} has started no copy with the event {event}"
            raise Fault("operand", message, help="give the event that the copy returned, and its session")
        # A kernel must cope with a copy that is not complete yet.
        is_complete = not assign or event <= max(session.tested, session.awaited)
        session.tested = max(session.tested, event)
        if is_complete and event:
            session.complete(event)
        if assign:
            assign(is_complete)

    return wait
