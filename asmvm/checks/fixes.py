"""Words the helps that tell a program what to add. The program's `Spelling` writes each instruction."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from asmvm.checks import local_queues
from asmvm.checks.cross_flag_uses import free_cross_event, shared_id, unawaited_set
from asmvm.checks.flag_pairs import Addition, FlagUses, free_event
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
from asmvm.diagnostics.model import Note
from asmvm.diagnostics.source import Location
from asmvm.hardware.copy_engines import ENGINE
from asmvm.hardware.cores import Core
from asmvm.hardware.cross_flags import Counter
from asmvm.hardware.flags import Flag
from asmvm.hardware.local_queues import local_queues_of
from asmvm.model.expressions import Const
from asmvm.model.fixes import CrossFlag, Fix, Role, Spelling
from asmvm.model.layout import BLOCK_BYTES
from asmvm.model.plans import ALL_PIPES, Barrier, CacheDrain, CacheFlush, Plan, SetFlag, SignalCores, WaitFlag
from asmvm.model.symbols import Buffer
from asmvm.program.sites import Program, Site, VectorBoundary
from asmvm.program.structure import structure_of


class Help(NamedTuple):
    text: str
    fixes: Sequence[Fix] = ()
    notes: Sequence[Note] = ()


def add_before(spelling: Spelling, location: Location, *plans: Plan, why: str = "") -> Help:
    lines = [f"{why}{spelling.place(location)}, add", *map(spelling.statement, plans)]
    return Help("\n".join(lines), [Fix(plans, location)])


def adding(spelling: Spelling, additions: Sequence[Addition], here: Location) -> str:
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
    if one.agent.block == other.agent.block and (shared := _shared_id(core, earlier, later)):
        return shared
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
    if site.surroundings.in_vector_function:  # It cannot hold a flag or a barrier.
        before = reversed(core.block.program.sites[: site.pc + 1])
        here = next((each.location for each in before if isinstance(each, VectorBoundary)), here)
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
                return Help(why + adding(spelling, unpaired.additions, here))
    for task in islice(core.pipes[source].queue, 1):
        is_early = isinstance(task.awaits, Flag) and task.awaits.unanswered < 0
        if is_early and task.moment and task.moment.is_issued_before(later.moment):
            return Help(
                f"{source} is held up by a wait that comes ahead of its set, so a new flag from it could "
                "deadlock; each wait takes the oldest set, so put the work after the wait that covers it",
                notes=task.moment.notes("this wait has no set yet"),
            )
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
    alike = cores[first.moment.agent.core].kind == cores[second.moment.agent.core].kind
    source, destination = first.moment.site, second.moment.site
    if unawaited := unawaited_set(core.block, first, second):
        set_, event = unawaited
        there = set_.location.seen_from(destination.location)
        why = f"nothing here waits for the flag that is set on {there}; "
        wait = spelling.statement(CrossFlag(second.pipe, event, True, alike))
        return Help(f"{why}{spelling.place(destination.location)}, add\n{wait}")
    event = free_cross_event(core.block)
    signal, waiting = CrossFlag(first.pipe, event, False, alike), CrossFlag(second.pipe, event, True, alike)
    place, why = Fix([waiting], destination.location), ""
    if is_reuse:
        # A wait that follows the write needs no credit for the first trip, and leaves none after the last.
        last = _last_set_of_trip(core.block.program, destination)
        place, why = Fix([waiting], last.location, after=True), "the next trip comes round to those bytes; "
    added = [Fix([signal], source.location, after=True), place]
    lines = (
        f"{spelling.place(fix.location, after=fix.after)}, add\n{spelling.statement(flag)}"
        for fix, flag in zip(added, (signal, waiting), strict=True)
    )
    return Help(why + "\nand ".join(lines), added)


def _last_set_of_trip(program: Program, work: Site) -> Site:
    """The other core answers only once it has been told of the work, so a wait must follow that set."""
    structure = structure_of(program)
    sets = [
        site
        for loop in structure.loops_around(work)[:1]
        for site, plan in structure.orderings
        if isinstance(plan, SignalCores) and work.pc < site.pc <= loop.last
    ]
    return [work, *sets][-1]


def _shared_id(core: Core, earlier: Side, later: Side) -> Help | None:
    found = shared_id(core.block, earlier, later) or shared_id(core.block, later, earlier)
    if not found:
        return None
    channel, meant, other = found
    return Help(
        f"{channel.name} serves two protocols, and a wait takes whichever credit comes first; "
        f"give one of these sets and its wait another id, such as {free_cross_event(core.block)}",
        notes=[
            Note.at(meant.location, "this set would order the two"),
            Note.at(other.location, "but a credit from this set ends the same wait"),
        ],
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
