"""Flags and barriers between the pipes of one core."""

from asmvm.checks import wait_fixes
from asmvm.checks.coherence import Unflushed
from asmvm.diagnostics.model import Fault
from asmvm.hardware.clocks import NOTHING
from asmvm.hardware.flags import Flag, flag_of
from asmvm.hardware.moments import trips_reader
from asmvm.hardware.pipes import always
from asmvm.machine.execute.core_site import CoreSite
from asmvm.model.plans import ALL_PIPES, Barrier, SetFlag, WaitFlag
from asmvm.model.work import Action


def link_set(at: CoreSite, plan: SetFlag, *, by_routine: bool = False) -> Action:
    core, site, scheduler, checked = at.core, at.site, at.run.scheduler, at.run.checker is not None
    flag, pipe = flag_of(core, plan.source, plan.destination, plan.event), core.pipes[plan.source]
    variables, trips_of, append = core.variables, trips_reader(site), flag.tokens.append
    others, fire = pipe.others, always(lambda: flag.post(pipe.token()))
    keeps_clocks = at.run.keeps_clocks
    flag.named_at.add(site.pc)

    def issue() -> None:
        if flag.unanswered > 0 and checked:
            _report_double_set(at, flag, by_routine)
        flag.unanswered += 1
        flag.set_at = site, trips_of(variables)
        if pipe.busy:
            return at.submit(pipe, fire, posts=flag)
        append((pipe.known & others | pipe.stamp, pipe.far) if keeps_clocks else NOTHING)
        if flag.waiting:
            flag.wake()
            scheduler.settle()
        return None

    return issue


def _report_double_set(at: CoreSite, flag: Flag, by_routine: bool) -> None:
    earlier = flag.latest_set
    assert earlier
    if earlier.shares_call(at.core.moment(at.site)):
        return
    again = f"by the routine behind {at.site.mnemonic}, " * by_routine
    at.run.findings.at(
        at.core.moment(at.site),
        "double-set",
        lambda: Fault(
            "double-set",
            f"flag `{flag}` is set again {again}before anything has waited for it",
            help=wait_fixes.for_double_set(flag, at.site.location),
            notes=earlier.notes("it was set here"),
        ),
    )


def link_wait(at: CoreSite, plan: WaitFlag) -> Action:
    core, keeps_clocks = at.core, at.run.keeps_clocks
    flag, pipe = flag_of(core, plan.source, plan.destination, plan.event), core.pipes[plan.destination]
    tokens = flag.tokens
    flag.named_at.add(at.site.pc)
    learn = (lambda token: core.learn(pipe, token)) if pipe is core.scalar else pipe.learn
    if pipe is core.scalar and plan.event < 0:
        # No flag is involved: S has done the work itself, which completes none of its earlier stores.
        learn = lambda token: core.learn(pipe, (token[0] & pipe.others, token[1]))  # noqa: E731

    def attempt() -> bool:
        if token := flag.take(pipe):
            learn(token)
        return bool(token)

    def issue() -> None:
        flag.unanswered -= 1
        if pipe.busy or not tokens:
            at.submit(pipe, attempt, flag)
        elif keeps_clocks:
            learn(tokens.popleft())
        else:
            tokens.pop()

    def wait_for_stores() -> None:
        core.unjoined_store = 0
        issue()

    return wait_for_stores if pipe is core.scalar and at.run.program.signals_overtake_auto else issue


def link_barrier(at: CoreSite, plan: Barrier) -> Action:
    if plan.pipe == ALL_PIPES:
        return _barrier_all(at)
    pipe = at.core.pipes[plan.pipe]
    attempt = always(pipe.barrier)
    if at.run.checker is None and not pipe.is_held:
        return lambda: None
    others = pipe.others

    def issue() -> None:
        if pipe.busy:
            at.submit(pipe, attempt)
        else:
            pipe.known = pipe.known & others | pipe.stamp

    return issue


def _barrier_all(at: CoreSite) -> Action:
    def issue() -> None:
        at.core.part(Unflushed, Unflushed).behind_barrier = at.core.scalar.stamp
        at.submit(at.core.scalar, at.core.join_pipes)

    return issue
