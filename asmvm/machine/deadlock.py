"""What is reported when nothing can move, and when a block has ended."""

from collections.abc import Iterator, Sequence

from asmvm.checks import fixes, local_queues, wait_fixes
from asmvm.checks.races.accesses import moment_of
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.copy_engines import Session
from asmvm.hardware.cores import Block, Core
from asmvm.hardware.cross_flags import Counter, Meeting
from asmvm.hardware.data_cache import DataCache, Line
from asmvm.hardware.flags import Flag
from asmvm.hardware.local_queues import local_queues_of
from asmvm.hardware.locks import Mutex
from asmvm.hardware.moments import Moment
from asmvm.hardware.queues import Lane
from asmvm.machine.polling import Poll, Polling
from asmvm.machine.run import Run
from asmvm.machine.wait_graph import StuckWait, root_waits
from asmvm.model.plans import ReleaseLock
from asmvm.model.references import Element
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.program.sites import Program

Finding = tuple[Moment, Fault]

_DEVICES_SHOWN = 3
_WAITS_SHOWN = 4


def deadlock(run: Run, at_once: int, unstarted: int) -> list[Finding]:
    """One fault at each root wait or polling load. What is merely stuck behind one is no fault."""
    cores = [core for block in run.scheduler.blocks.values() for core in block.cores]
    polls = [poll for core in run.scheduler.sleeping for poll in _polls(core)]
    if run.checker and (
        stale := [poll for core in run.scheduler.sleeping for poll in _stale_polls(run, core)]
    ):
        return [(poll.moment, _stale_poll(poll, run.program)) for poll in stale]
    found = [(poll.moment, _endless_poll(poll, cores)) for poll in polls]
    found += [(root.moment, _stuck_wait(root, behind)) for root, behind in root_waits(cores)]
    if run.program.devices > 1:
        _name_other_devices(run, found)
    meets_others = any(meeting.arrivals for meeting in run.parts_of(Meeting))
    if unstarted and (polls or meets_others):
        arch = run.program.arch.name
        for _, fault in found:
            fault.remark(
                f"{arch} has cores for {at_once} blocks; the other {unstarted:,} start only as those end"
            )
            fault.help = (
                f"blocks can wait for one another only if they all run at once; use {at_once} at most"
            )
    return found


def _name_other_devices(run: Run, found: Sequence[Finding]) -> None:
    """Says of each wait where the devices that it might be waiting for are."""
    stuck = {moment.agent.device: moment for moment, _ in reversed(found)}
    ended = [str(device) for device in range(run.program.devices) if device not in stuck]
    for moment, fault in found:
        others = [stuck[device] for device in sorted(stuck) if device != moment.agent.device]
        fault.notes += [note for other in others[:_DEVICES_SHOWN] for note in other.notes("this waits too")]
        if ended:
            fault.remark(
                f"devices {wording.listing(ended)} have ended"
                if ended[1:]
                else f"device {ended[0]} has ended"
            )


def _polls(core: Core) -> list[Poll]:
    """Of a loop that loads from global memory too, only those loads."""
    polls = list(core.part(Polling, Polling).polls.values())
    shared = [
        poll for poll in polls if isinstance(poll.region.owner, Buffer) and poll.region.owner.role != "in"
    ]
    return [poll for poll in shared if not poll.cached] or shared or polls


def _stale_polls(run: Run, core: Core) -> list[Poll]:
    """A cached load that is up to date is not to blame if another load of the loop could be."""
    polls = list(core.part(Polling, Polling).polls.values())
    outdated = [poll for poll in polls if poll.cached and _is_outdated(run, poll.cached, poll.region)]
    return outdated or [poll for poll in _polls(core) if poll.cached]


def _is_outdated(run: Run, line: Line, region: Region) -> bool:
    start, end = region.span
    copy = line.data[start - line.start : end - line.start]
    return (
        not line.is_dirty
        and copy.tobytes() != run.memory.bytes_of(line.buffer)[start:][: copy.size].tobytes()
    )


def _stale_poll(poll: Poll, program: Program) -> Fault:
    message = f"this loop polls its own cached copy of `{poll.region.name}` for ever"
    return Fault("stale-cache", message, help=fixes.for_stale_poll(program))


def _endless_poll(poll: Poll, cores: Sequence[Core]) -> Fault:
    name = poll.region.name
    where = poll.region.owner.whereabouts if isinstance(poll.region.owner, Buffer) else ""
    waits = (
        f"this waits for ever for {poll.awaited}"
        if poll.awaited
        else f"this loop polls `{name}`{where} for ever"
    )
    fault = Fault(
        "deadlock",
        f"{waits}: nothing that can still run will change it",
        help="check that another core stores the awaited value, and is not itself waiting for this one",
    )
    for core in cores:
        lines = [line for cache in core.parts_of(DataCache) for line in cache.lines.values()]
        if dirty := [line for line in lines if line.is_dirty and _may_hold(line, poll)]:
            if dirty[0].history:
                store = moment_of(next(iter(dirty[0].history.stores.values())))
                fault.notes += store.notes("this store is still in its core's cache")
            else:
                fault.notes.append(Note(f"{core.name or 'this core'} has a store to `{name}` in its cache"))
            fault.help = (
                f"after that store, write the line back with `{core.block.program.spelling.role('flush')}`"
            )
            break
    return fault


def _may_hold(line: Line, poll: Poll) -> bool:
    """Where a copy reads is not known, only from which buffer."""
    region = poll.region
    is_elsewhere = isinstance(region, Element) and not 0 <= region.offset - line.start < line.data.size
    return line.buffer is region.owner and not is_elsewhere


def _stuck_wait(root: StuckWait, behind: Sequence[StuckWait]) -> Fault:
    advice = wait_fixes.for_stuck_wait(root.core.block.program.spelling, root.awaited, root.moment)
    message = f"{root.pipe.name} waits for ever for {root.awaited.title}"
    fault = Fault("deadlock", message, help=advice.text, notes=advice.notes)
    others = list({wait.moment.site: wait for wait in reversed(behind)}.values())[::-1]
    for wait in others[:_WAITS_SHOWN]:
        fault.notes += wait.moment.notes(f"{wait.pipe.name} is stuck here as a result")
    if others[_WAITS_SHOWN:]:
        fault.remark(f"it also holds up {wording.count(len(others) - _WAITS_SHOWN, 'other wait')}")
    return fault


def leftovers(block: Block) -> Iterator[Finding]:
    spelling = block.program.spelling
    for core in block.cores:
        queues = local_queues_of(core)
        yield from local_queues.leftovers(core, queues)
        for flag in core.parts_of(Flag):
            if flag.tokens and flag.latest_set and flag.name not in queues.pending_flags():
                message = f"{flag.title} is still set when the kernel ends"
                hint = wait_fixes.for_leftover_flag(flag, flag.latest_set.site.location)
                yield flag.latest_set, Fault("leftover-flag", message, help=hint)
        for counter in core.parts_of(Counter):
            if counter.tokens and counter.latest_set:
                hint = f"wait for it on the {core.title or 'other core'}"
                yield _leftover(counter.latest_set, f"{counter.channel.name} is still set", hint)
        for session in core.parts_of(Session):
            if session.awaited < len(session.transfers):
                message = "this copy may still be under way when the kernel ends"
                yield session.transfers[-1][0], Fault("race", message, help="wait for its event")
        for mutex in core.parts_of(Mutex):
            if mutex.holder:
                hint = f"add `{spelling.plan(ReleaseLock(mutex.holder.agent.pipe, mutex.number))}`"
                yield _leftover(mutex.holder, f"buffer id {mutex.number} is still held", hint)
        for register, (value, setter) in block.program.controls.items():
            pc = core.variables[setter.index]
            if pc and (fault := register.at_end(core.variables[value.index])):
                yield Moment(block.program.sites[pc], None, core.scalar.agent), fault
    yield from unanswered(block.parts_of(Meeting))
    for lane in block.parts_of(Lane):
        name = lane.queue.name
        if lane.parcels and not lane.is_optional:
            hint = f"pop and free it on {lane.consumer.title}"
            yield _leftover(lane.parcels[0].moment, f"this tile is still in queue `{name}`", hint)
        if lane.held and not lane.is_optional:
            hint = f"add `{spelling.role('free', name)}`"
            yield _leftover(lane.held[0].moment, f"this slot of queue `{name}` is still held", hint)


def unanswered(meetings: Sequence[Meeting]) -> Iterator[Finding]:
    for meeting in meetings:
        for waiting in meeting.arrivals.values():
            yield _leftover(waiting[0].moment, "this set still awaits those of other cores", "set it on each")


def _leftover(moment: Moment, what: str, hint: str) -> Finding:
    return moment, Fault(
        "leftover-flag",
        f"{what} when the kernel ends",
        help=f"{hint}; on the chip the next kernel would find it so",
    )
