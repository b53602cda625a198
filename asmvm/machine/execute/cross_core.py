"""Flags and barriers between cores."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import filterfalse
from typing import TypeVar

from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.cross_flags import Arrival, Counter, Meeting, counter_of, joined
from asmvm.hardware.moments import Moment, trips_reader
from asmvm.hardware.pipes import Pipe, always
from asmvm.machine.execute.core_site import CoreSite
from asmvm.model.plans import Channel, CoreBarrier, CrossCorePlan, Rendezvous, SignalCores, WaitCores
from asmvm.model.work import Action

_Entry = TypeVar("_Entry")


def link(at: CoreSite, plan: CrossCorePlan) -> Action:
    match plan:
        case SignalCores():
            return _signal(at, plan)
        case WaitCores():
            return _wait(at, plan)
    return _barrier(at, plan)


def _own(core: Core, entries: Sequence[_Entry | Fault]) -> _Entry:
    entry = entries[core.position]
    if isinstance(entry, Fault):
        raise entry
    return entry


def _signal(at: CoreSite, plan: SignalCores) -> Action:
    core, site, scheduler = at.core, at.site, at.run.scheduler
    pipe, trips_of = core.pipe_for_work(plan.pipe), trips_reader(site)
    arrive = _arriving(at, pipe, _own(core, plan.rendezvous), plan.most_credits, mode=plan.mode)

    def issue() -> None:
        moment = Moment(site, trips_of(core.variables), pipe.agent)
        # An unkind schedule numbers the tasks of S, though it does not hold them.
        if pipe.busy or pipe is core.scalar:
            at.submit(pipe, always(arrive, moment))
        else:
            arrive(moment)
            scheduler.settle()

    return issue


def _arriving(
    at: CoreSite,
    pipe: Pipe,
    rendezvous: Rendezvous,
    most_credits: int,
    *,
    mode: int | None = None,
    on_round: Callable[[Sequence[Arrival]], None] | None = None,
) -> Callable[[Moment], None]:
    run, core, block = at.run, at.core, at.core.block
    channel, senders, receivers = rendezvous
    first = block.device * block.count
    blocks = range(first, first + block.count) if receivers is None and block.count > 1 else range(1)
    names = [each.title for each in block.cores]
    meeting = (run if receivers is None else block).part(
        (Meeting, rendezvous, block.device), lambda: Meeting(blocks, senders, names)
    )

    nearby = [block.cores[position] for position in receivers or senders]

    def arrive(moment: Moment) -> None:
        run.memory.version += 1
        listeners = _counters(nearby, channel)
        for _, counter in listeners:
            counter.meeting = meeting
        if arrivals := meeting.arrive(Arrival(core, moment, pipe.token())):
            tokens = joined(arrivals)
            if on_round:
                on_round(arrivals)
            if receivers is None:
                listeners = _counters([each.core for each in arrivals if _is_running(each)], channel)
                if run.checker and len(listeners) < len(arrivals):
                    _report_unclaimed(at, channel, next(filterfalse(_is_running, arrivals)).moment)
            for listener, counter in listeners:
                token = tokens[listener.block.index]
                if run.checker and counter.credits >= most_credits:
                    _check_room(at, counter, token[0], moment, most_credits)
                counter.credits, counter.latest_set = counter.credits + 1, moment
                if mode is not None:
                    counter.modes.append((mode, moment))
                counter.credit(token, block.clocks)

    return arrive


def _counters(cores: Sequence[Core], channel: Channel) -> list[tuple[Core, Counter]]:
    return [(core, counter_of(core, channel)) for core in cores]


def _is_running(arrival: Arrival) -> bool:
    """A block that has ended may by now be running as another."""
    return arrival.core.block.index == arrival.moment.agent.block and not arrival.core.has_ended


def _report_unclaimed(at: CoreSite, channel: Channel, moment: Moment) -> None:
    fault = Fault(
        "leftover-flag",
        f"{channel.name} is still set when the kernel ends",
        help="wait for it on every core that sets it; on the chip the next kernel would find it so",
    )
    at.run.findings.at(moment, fault.code, lambda: fault, fault.message)


def _check_room(at: CoreSite, counter: Counter, known: int, moment: Moment, most: int) -> None:
    """A credit fits only if the wait that makes room for it is ordered before it."""
    counter.overdrawn += not counter.takes
    stamp, mask = counter.takes.popleft() if counter.takes else (1, 0)
    if known & mask < stamp:
        fault = Fault(
            "double-set",
            f"{counter.channel.name} can overflow: it counts to {most}, and nothing holds this set back",
            help=f"have the waiting core answer on another id, and wait for that before getting {most} ahead",
        )
        at.run.findings.at(moment, fault.code, lambda: fault)


def _wait(at: CoreSite, plan: WaitCores) -> Action:
    core, channel, mode = at.core, _own(at.core, plan.channels), plan.mode
    pipe, counter = core.pipe_for_work(plan.pipe), counter_of(core, channel)

    def attempt() -> bool:
        if not _take(core, pipe, counter):
            return False
        set_mode, set_at = counter.modes.popleft()
        if mode not in (None, set_mode):
            raise Fault(
                "operand",
                f"this waits for {channel.name} in mode {mode}, but it was set in mode {set_mode}",
                help=f"write `mode={set_mode}`",
                notes=set_at.notes("it was set here"),
            )
        at.run.memory.version += 1
        moment = pipe.queue[0].moment
        counter.latest_wait = moment and (moment, (pipe.known, pipe.far))
        if counter.overdrawn:
            counter.overdrawn -= 1
        elif at.run.checker:
            counter.takes.append(_mark(core, pipe))
        return True

    return lambda: at.submit(pipe, attempt, counter)


def _take(core: Core, pipe: Pipe, counter: Counter) -> bool:
    if token := counter.take(pipe):
        core.learn(pipe, token)
    return bool(token)


def _mark(core: Core, pipe: Pipe) -> tuple[int, int]:
    """A stamp that whatever follows the wait will carry."""
    if pipe is not core.scalar:
        pipe.stamp += pipe.unit
        return pipe.stamp, pipe.mask
    stamp = (pipe.known & core.load_mask) + core.load_unit
    core.count_load(stamp)
    return stamp, core.load_mask


def _check_borrowed(at: CoreSite, plan: CoreBarrier, arrivals: Sequence[Arrival]) -> None:
    """Every core has drained, so each set from before the barrier has arrived and none from after."""
    for core, moment, _ in arrivals:
        for channel in plan.borrowed[core.position]:
            counter = next((each for each in core.parts_of(Counter) if each.channel == channel), None)
            if counter and counter.modes:
                at.run.findings.at(moment, "double-set", partial(_borrowed_fault, counter), channel)


def _borrowed_fault(counter: Counter) -> Fault:
    return Fault(
        "double-set",
        f"this barrier uses {counter.channel.name} itself, which is still set",
        help="wait for the flag before the barrier, or use another id",
        notes=counter.modes[0][1].notes("the barrier takes this credit, and may end too early"),
    )


def _barrier(at: CoreSite, plan: CoreBarrier) -> Action:
    core, scalar, rendezvous = at.core, at.core.scalar, plan.rendezvous[at.core.position]
    counter = counter_of(core, rendezvous.channel)
    check = partial(_check_borrowed, at, plan) if at.run.checker else None
    arrive = _arriving(at, scalar, rendezvous, most_credits=1 << 62, on_round=check)

    def attempt() -> bool:
        if not counter.has_arrived:
            if not core.join_pipes():
                return False
            counter.has_arrived = True
            arrive(core.moment(at.site))
        counter.has_arrived = not _take(core, scalar, counter)
        return not counter.has_arrived

    return lambda: at.submit(scalar, attempt, counter)
