"""Flags and barriers between cores."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import filterfalse

from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.cross_flags import Arrival, Channel, Counter, Meeting, counter_of, joined
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Pipe, always
from asmvm.machine.execute.flags import Controls
from asmvm.model.work import Action

Borrowed = Callable[[Core], Sequence[Channel]]
"""The flags that a barrier waits for on a core."""


def signal(
    controls: Controls,
    pipe_name: str,
    channel: Channel,
    *,
    mode: int,
    senders: Sequence[int],
    receivers: Sequence[int] | None,
    most_credits: int,
) -> Action:
    """Once each of the `senders` has signalled, each of the `receivers` gets a credit.

    Both are positions in a block. With no `receivers`, the senders of every block signal one another.
    """
    pipe = controls.core.pipe_for_work(pipe_name)
    arrive = _arriving(controls, pipe, channel, senders, receivers, most_credits, mode=mode)
    return lambda: controls.submit(pipe, always(arrive, controls.core.moment(controls.site, pipe)))


def _arriving(
    controls: Controls,
    pipe: Pipe,
    channel: Channel,
    senders: Sequence[int],
    receivers: Sequence[int] | None,
    most_credits: int,
    *,
    mode: int | None = None,
    on_round: Callable[[Sequence[Arrival]], None] | None = None,
) -> Callable[[Moment], None]:
    run, core, block = controls.run, controls.core, controls.core.block
    key: Hashable = Meeting, channel, tuple(senders), receivers and tuple(receivers)
    blocks = range(block.count if receivers is None else 1)
    names = [each.title for each in block.cores]
    meeting = (run if receivers is None else block).part(key, lambda: Meeting(blocks, senders, names))

    def arrive(moment: Moment) -> None:
        run.memory.version += 1
        listeners = [block.cores[position] for position in receivers or senders]
        for listener in listeners:
            counter_of(listener, channel).meeting = meeting
        if arrivals := meeting.arrive(Arrival(core, moment, pipe.token())):
            tokens = joined(arrivals)
            if on_round:
                on_round(arrivals)
            if receivers is None:
                listeners = [each.core for each in arrivals if _is_running(each)]
                if run.checker and len(listeners) < len(arrivals):
                    _report_unclaimed(controls, channel, next(filterfalse(_is_running, arrivals)).moment)
            for listener in listeners:
                counter, token = counter_of(listener, channel), tokens[listener.block.index]
                if run.checker and counter.credits >= most_credits:
                    _check_room(controls, counter, token[0], moment, most_credits)
                counter.credits, counter.latest_set = counter.credits + 1, moment
                if mode is not None:
                    counter.modes.append((mode, moment))
                counter.post(token)

    return arrive


def _is_running(arrival: Arrival) -> bool:
    """A block that has ended may by now be running as another."""
    return arrival.core.block.index == arrival.moment.agent.block and not arrival.core.has_ended


def _report_unclaimed(controls: Controls, channel: Channel, moment: Moment) -> None:
    fault = Fault(
        "leftover-flag",
        f"{channel.name} is still set when the kernel ends",
        help="wait for it on every core that sets it; on the chip the next kernel would find it so",
    )
    controls.run.findings.at(moment, fault.code, lambda: fault, fault.message)


def _check_room(controls: Controls, counter: Counter, known: int, moment: Moment, most: int) -> None:
    """A credit fits only if the wait that makes room for it is ordered before it."""
    counter.overdrawn += not counter.takes
    stamp, mask = counter.takes.popleft() if counter.takes else (1, 0)
    if known & mask < stamp:
        fault = Fault(
            "double-set",
            f"{counter.channel.name} can overflow: it counts to {most}, and nothing holds this set back",
            help=f"have the waiting core answer on another id, and wait for that before getting {most} ahead",
        )
        controls.run.findings.at(moment, fault.code, lambda: fault)


def wait(controls: Controls, pipe_name: str, channel: Channel, mode: int | None) -> Action:
    """Take a credit, which must have been set in `mode` unless that is `None`."""
    core = controls.core
    pipe, counter = core.pipe_for_work(pipe_name), counter_of(core, channel)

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
        controls.run.memory.version += 1
        moment = pipe.queue[0].moment
        counter.latest_wait = moment and (moment, (pipe.known, pipe.far))
        if counter.overdrawn:
            counter.overdrawn -= 1
        elif controls.run.checker:
            counter.takes.append(_mark(core, pipe))
        return True

    return lambda: controls.submit(pipe, attempt, counter)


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


def _check_borrowed(controls: Controls, borrowed: Borrowed, arrivals: Sequence[Arrival]) -> None:
    """Every core has drained, so each set from before the barrier has arrived and none from after."""
    for core, moment, _ in arrivals:
        for channel in borrowed(core):
            counter = core.parts.get(channel)
            if counter and counter.modes:
                controls.run.findings.at(moment, "double-set", partial(_borrowed_fault, counter), channel)


def _borrowed_fault(counter: Counter) -> Fault:
    return Fault(
        "double-set",
        f"this barrier uses {counter.channel.name} itself, which is still set",
        help="wait for the flag before the barrier, or use another id",
        notes=counter.modes[0][1].notes("the barrier takes this credit, and may end too early"),
    )


def barrier(controls: Controls, channel: Channel, positions: Sequence[int], borrowed: Borrowed) -> Action:
    """Drain this core, then wait until those cores of every block have done so too."""
    core, scalar = controls.core, controls.core.scalar
    counter = counter_of(core, channel)
    check = partial(_check_borrowed, controls, borrowed) if controls.run.checker else None
    arrive = _arriving(controls, scalar, channel, positions, None, most_credits=1 << 62, on_round=check)

    def attempt() -> bool:
        if not counter.has_arrived:
            if not core.join_pipes():
                return False
            counter.has_arrived = True
            arrive(core.moment(controls.site))
        counter.has_arrived = not _take(core, scalar, counter)
        return not counter.has_arrived

    return lambda: controls.submit(scalar, attempt, counter)
