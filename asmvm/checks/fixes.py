"""Words the helps that tell a program what to add. The program's `Spelling` writes each instruction."""

from collections.abc import Sequence
from typing import NamedTuple

from asmvm.checks import local_queues
from asmvm.checks.flag_pairs import Addition, FlagUses, free_event, varies
from asmvm.checks.races.accesses import (
    Access,
    Side,
    agent_of,
    has_seen,
    precedes,
    share_core,
    stamp_of,
    use_of,
)
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Note
from asmvm.diagnostics.source import Location
from asmvm.hardware.copy_engines import ENGINE
from asmvm.hardware.cores import Core
from asmvm.hardware.cross_flags import Counter
from asmvm.hardware.flags import Flag
from asmvm.hardware.local_queues import local_queues_of
from asmvm.hardware.locks import FullBits, Release
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Awaitable
from asmvm.hardware.queues import FilledSlots, FreeSlots, Lane
from asmvm.model.expressions import Const
from asmvm.model.fixes import CrossFlag, Fix, Role, Spelling
from asmvm.model.layout import BLOCK_BYTES
from asmvm.model.plans import ALL_PIPES, Barrier, CacheDrain, CacheFlush, Plan, SetFlag, WaitFlag
from asmvm.model.symbols import Buffer
from asmvm.program.sites import Program

_CROSS_IDS_TO_SUGGEST = range(10, -1, -1)
"""Kernels count up from 0, and the vendor's barrier uses the ids above these."""


class Help(NamedTuple):
    text: str
    fixes: Sequence[Fix] = ()
    notes: Sequence[Note] = ()


def add_before(spelling: Spelling, location: Location, *plans: Plan, why: str = "") -> Help:
    lines = [f"{why}{spelling.place(location)}, add", *map(spelling.statement, plans)]
    return Help("\n".join(lines), [Fix(plans, location)])


def _adding(spelling: Spelling, additions: Sequence[Addition], here: Location) -> str:
    def one(addition: Addition) -> str:
        location, after, lines, _ = addition
        file = "" if location.source is here.source else f" of {location.source.name}"
        return "\n".join([f"{spelling.place(location, after=after)}{file}, add", *lines])

    return "\nand ".join(map(one, additions))


def for_race(core: Core, earlier: Side, later: Side) -> Help:
    one, other = earlier.moment, later.moment
    if earlier.pipe == ENGINE:
        return Help("no barrier covers an asynchronous copy; wait for its event first, and signal only then")
    if share_core(earlier.access, later.access):
        return _within_core(core, earlier, later)
    if one.agent.device != other.agent.device:
        return _across_devices(core.block.program.spelling, earlier, later)
    if later.pipe == ENGINE:
        return Help("start the copy only after a flag or a barrier between the cores has ordered the two")
    if hint := _wait_on_another_pipe(core, earlier, later):
        return Help(hint)
    if one.agent.block != other.agent.block:
        barrier = core.block.program.spelling.role("core barrier")
        found = Help(
            f"give each block its own part, chosen by `BLOCK_IDX`, or put `{barrier}` between the two"
        )
    elif one.site is other.site:
        found = Help("both vector cores of a block run this line; give each its own part, by `SUBBLOCK_IDX`")
    else:
        found = _cross_flag(core, earlier, later)
    reads = [use_of(side.access).reads[0] for side in (earlier, later) if not side.writes]
    hint = ""
    if any(region.size * region.dtype.size <= BLOCK_BYTES for region in reads):
        hint = f"\nif `{later.name}` is polled on purpose, declare its buffer with `, signal`"
    elif earlier.writes and later.writes and _writes_global_memory(later):
        hint = "\nto accumulate, store with `atomic=add` on every core"
    return Help(found.text + hint, found.fixes)


def _across_devices(spelling: Spelling, earlier: Side, later: Side) -> Help:
    text = (
        "only a signal orders two devices: one sends it after its access, and the other waits for it first"
        "\na signal overtakes copies that are still under way, "
        f"so put `{spelling.plan(Barrier(ALL_PIPES))}` before it"
    )
    if earlier.writes and later.writes:
        text += "\nor give each device its own part; to accumulate, store with `atomic=add` on every device"
    return Help(text)


def _writes_global_memory(side: Side) -> bool:
    return any(isinstance(region.owner, Buffer) for region in use_of(side.access).writes)


def _within_core(core: Core, earlier: Side, later: Side) -> Help:
    source, destination, site = earlier.pipe, later.pipe, later.moment.site
    here = (site.surroundings.routine or site).location
    arch, spelling = core.block.program.arch, core.block.program.spelling
    if source == destination:
        return add_before(spelling, here, Barrier(source))
    if hint := local_queues.for_race(core, earlier, later):
        return Help(hint)
    queues = local_queues_of(core)
    flags = [flag for flag in core.parts_of(Flag) if (flag.source, flag.destination) == (source, destination)]
    stamp, mask, *_ = earlier.access
    for flag in flags:
        is_own = flag.name not in queues.pending_flags()
        if is_own and flag.unanswered > 0 and any(near & mask >= stamp for near, _ in flag.tokens):
            unpaired = FlagUses(flag).missing_wait()
            if unpaired and unpaired.additions and unpaired.guards(site):
                there = unpaired.site.location.seen_from(here)
                why = f"nothing waits for the `{spelling.role('set flag')}` on {there}; "
                return Help(why + _adding(spelling, unpaired.additions, here))
    event = free_event(core, source, destination)
    if (source, destination) in arch.barred_flags or event is None:
        why = f"no flag from {source} to {destination} is free; "
        return add_before(spelling, here, Barrier(ALL_PIPES), why=why)
    name = source, destination, event
    return add_before(spelling, here, SetFlag(*name), WaitFlag(*name))


def _wait_on_another_pipe(core: Core, earlier: Side, later: Side) -> str:
    """The advice if a wait covers the earlier access, but does not hold back the later one."""
    for counter in core.parts_of(Counter):
        if counter.latest_wait:
            wait, (near, far) = counter.latest_wait
            waited: Access = (0, 0, near, use_of(later.access), wait.trips, wait.agent, far)
            if wait.agent.pipe != later.pipe and has_seen(waited, earlier.access, stamp_of(earlier.access)):
                there = wait.site.location.seen_from(later.moment.site.location)
                return (
                    f"the `{core.block.program.spelling.role('wait for cores')}` on {there} holds back only "
                    f"{wait.agent.pipe}; name {later.pipe} there, "
                    f"or add a flag from {wait.agent.pipe} to {later.pipe}"
                )
    return ""


def _cross_flag(core: Core, earlier: Side, later: Side) -> Help:
    """Which ran first is chance, so the write is taken to be meant first, unless it is of a later trip."""
    first, second = (earlier, later) if earlier.writes else (later, earlier)
    trips = [[trip for _, trip in side.moment.counters] for side in (first, second)]
    is_reuse = not second.writes and trips[0] > trips[1] > [] and has_seen(second.access, first.access, 1)
    if is_reuse:
        first, second = second, first
    cores, spelling = core.block.cores, core.block.program.spelling
    used = {counter.channel.event for each in cores for counter in each.parts_of(Counter)}
    event = next((event for event in _CROSS_IDS_TO_SUGGEST if event not in used), 0)
    alike = cores[first.moment.agent.core].kind == cores[second.moment.agent.core].kind
    signal, wait = CrossFlag(first.pipe, event, False, alike), CrossFlag(second.pipe, event, True, alike)
    source, destination = first.moment.site.location, second.moment.site.location
    where, spell = spelling.place(destination), spelling.statement
    where = f"on each trip, {where} comes round to those bytes again" if is_reuse else where
    return Help(
        f"{spelling.place(source, after=True)}, add\n{spell(signal)}\nand {where}, add\n{spell(wait)}",
        [Fix([signal], source, after=True), Fix([wait], destination)],
    )


def flush(program: Program, access: Access, element: str, where: str, *, drain: bool) -> str:
    """Has the line of a scalar access flushed, with what the chip offers."""
    arch, spelling, use = program.arch, program.spelling, use_of(access)
    name = spelling.role("flush")
    if not spelling.is_offered("flush", arch):
        accesses = f"`{spelling.role('load')}` and `{spelling.role('store')}`"
        return f"{arch.name} has no `{name}`; keep {accesses} off this line, and copy it through a tile"
    if all(isinstance(part, Const) for part in use.site.arguments[0 if use.writes else 1].parts):
        lines = [f"{where}, add", spelling.role("flush", element.strip("`"))]
    else:
        lines = [f"{where}, add a `{name}` with the same operand, or", spelling.statement(CacheFlush())]
    return "\n".join(lines + [spelling.statement(CacheDrain())] * (drain and arch.has_drain))


def for_lost_update(program: Program, store: Access, write: Access, element: str) -> str:
    if precedes(store, write):
        return flush(program, store, element, "right after this store", drain=True)
    if precedes(write, store):
        return flush(program, store, element, "to drop the older copy, just before this store", drain=False)
    if share_core(store, write):
        order = f"give each write a line of its own, or put a flag between S and {agent_of(write).pipe}"
        return f"{order} and flush the line between the two writes"
    spelling = program.spelling
    bypass = f", or store with `{spelling.role('uncached store')}`"
    return "give each core a line of its own" + bypass * spelling.is_offered("uncached store", program.arch)


def for_undrained_store(spelling: Spelling, is_cached: bool) -> str:
    last = spelling.role("flush") if is_cached else "store"
    return f"after the {last}, and before the signal, add\n{spelling.statement(CacheDrain())}"


def for_stale_poll(program: Program) -> str:
    spelling = program.spelling
    ways: dict[Role, str] = {
        "flush": "put a `{}` with the same operand just before this load",
        "uncached load": "load with `{}`",
    }
    offered = [
        way.format(spelling.role(role))
        for role, way in ways.items()
        if spelling.is_offered(role, program.arch)
    ]
    return ", or ".join(offered) or "poll by copying it to a tile"


def for_stuck_wait(spelling: Spelling, awaited: Awaitable, waiter: Moment) -> Help:
    """Its notes point at what was meant to end the wait."""
    match awaited:
        case Flag():
            return _stuck_flag(spelling, awaited, waiter)
        case Counter():
            return _stuck_counter(awaited)
        case FilledSlots(lane=lane):
            return _empty_queue(spelling, lane)
        case FreeSlots(lane=lane):
            return _full_queue(spelling, lane)
        case Release(moment=moment):
            hint = f"the release is queued behind a wait on {moment.agent.pipe} that is stuck too"
            return Help(hint, notes=moment.notes("this release has not run"))
    assert isinstance(awaited, FullBits)
    return Help(
        "the last product into a tile, and the last copy out of it, need `phase=final` (unit flag 3); "
        "the earlier ones need `phase=partial` (2)"
    )


def _taken(latest_set: Moment | None) -> list[Note]:
    return latest_set.notes("the last matching set; an earlier wait took it") if latest_set else []


def _stuck_flag(spelling: Spelling, flag: Flag, waiter: Moment) -> Help:
    here, queued, unpaired = waiter.site.location, flag.queued_set, FlagUses(flag).missing_set()
    notes = queued.notes("this set has not run") if queued else _taken(flag.latest_set)
    set_ = spelling.role("set flag")
    if unpaired and not unpaired.is_at_loop_edge and (stray := _stray_set(flag)):
        other, moment = stray
        meant = spelling.other_half(moment.site.location) if varies(moment.site) else ""
        hint = f"did you mean `{meant or spelling.plan(WaitFlag(*other.name))}`?"
        if unpaired.additions:
            hint += f" If not, {_adding(spelling, unpaired.additions, here)}"
        return Help(hint, notes=[*notes, *moment.notes(f"`{other}` is set here and never waited for")])
    if unpaired and unpaired.additions:
        wait = "this wait" if unpaired.site is waiter.site else f"the wait on {unpaired.site.location.seen_from(here)}"
        why = f"{wait} needs a `{set_}` " + ("for its first trip" if unpaired.is_at_loop_edge else "of its own")
        return Help(f"{why}; {_adding(spelling, unpaired.additions, here)}", notes=notes)
    if queued:
        hint = (
            f"the set is queued behind a wait on {flag.source} that is stuck too; if the two pipes take "
            "turns in a loop, set the first turn's flag before the loop and wait for the last after it"
        )
        return Help(hint, notes=notes)
    hint = f"every wait for `{flag}` needs a `{set_}` of its own"
    if flag.core.scalar.queue:
        hint += ", issued before the core stalls"
    return Help(hint + "; does a loop need one before its first trip?" * bool(waiter.counters), notes=notes)


def _stray_set(flag: Flag) -> tuple[Flag, Moment] | None:
    """A flag of a like name that is up, and that no wait is queued for or still to come for."""
    pending = local_queues_of(flag.core).pending_flags()
    for other in flag.core.parts_of(Flag):
        same_pipes = {flag.source, flag.destination} == {other.source, other.destination}
        is_similar = same_pipes or (flag.destination, flag.event) == (other.destination, other.event)
        is_up = other.tokens and other.unanswered > 0 and other.name not in pending
        if is_similar and is_up and other.latest_set and FlagUses(other).missing_wait():
            return other, other.latest_set
    return None


def for_double_set(flag: Flag, here: Location) -> str:
    spelling = flag.core.block.program.spelling
    if (unpaired := FlagUses(flag).missing_wait()) and unpaired.additions:
        return f"a flag is one bit; {_adding(spelling, unpaired.additions, here)}"
    event = free_event(flag.core, flag.source, flag.destination)
    such_as = "" if event in (None, flag.event) else f", such as {event}"
    return f"a flag is one bit; wait for it between the two, or give one set and its wait another id{such_as}"


def for_leftover_flag(flag: Flag, here: Location) -> str:
    spelling, why = flag.core.block.program.spelling, "on the chip the next kernel would find it so"
    if (unpaired := FlagUses(flag).missing_wait()) and unpaired.additions:
        return f"{why}; {_adding(spelling, unpaired.additions, here)}"
    return f"{why}; every set of `{flag}` needs a `{spelling.role('wait flag')}` of its own"


def _stuck_counter(counter: Counter) -> Help:
    sender, meeting = counter.channel.sender, counter.meeting
    if not (meeting and meeting.arrivals):
        hint = f"every wait needs a `{sender}` of its own on another core, not stuck behind a wait there"
        return Help(hint, notes=_taken(counter.latest_set))
    notes = [Note(f"only {len(meeting.arrivals):,} of the {meeting.size:,} cores have reached `{sender}`")]
    if absent := meeting.absent():
        notes.append(Note(f"missing: {wording.listing(absent[:4])}{', ...' * (len(absent) > 4)}"))
    return Help(f"every one of them must run it, and equally often{counter.channel.advice}", notes=notes)


def _empty_queue(spelling: Spelling, lane: Lane) -> Help:
    pop, push = spelling.role("pop"), spelling.role("push", lane.queue.name)
    return _unmatched(lane, pop, push, lane.producer, f"has pushed {wording.count(lane.pushes, 'tile')}")


def _full_queue(spelling: Spelling, lane: Lane) -> Help:
    name = lane.queue.name
    if lane.held and len(lane.parcels) < lane.queue.slots:
        free = spelling.role("free", name)
        hint = f"add `{free}` after the last use of each popped tile, or declare more slots"
        return Help(hint, notes=lane.held[0].moment.notes("this pop still holds its slot"))
    if early := lane.frees % lane.batch:
        note = Note(
            f"{lane.consumer.title} gives back {lane.batch} slots at a time, and is done with {early}"
        )
        hint = "let the consumer pop further before it waits for this core, or declare more slots"
        return Help(hint, notes=[note])
    left = f"has {wording.count(len(lane.parcels), 'tile')} to pop"
    return _unmatched(lane, spelling.role("push", name), spelling.role("pop"), lane.consumer, left)


def _unmatched(lane: Lane, stuck: str, missing: str, peer: Core, progress: str) -> Help:
    hint = f"every `{stuck}` needs a `{missing}` of its own that is not stuck behind a wait"
    if peer.kind == "vector":
        if any(each.queue is lane.queue and each.is_optional for each in peer.block.parts_of(Lane)):
            hint += "; with `split=none` on this chip, only vector core 0 counts"
        else:
            hint += "; both vector cores must take part, if only with an empty valid region"
    state = "has ended" if peer.has_ended else "is stuck too"
    return Help(hint, notes=[Note(f"{peer.title} {progress}, and {state}")])
