"""Words each misuse of a queue within a core."""

from collections.abc import Iterator

from asmvm.checks.races.accesses import Side, use_of
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.cores import Core
from asmvm.hardware.local_queues import LocalQueues, Phase, Ring, Slot
from asmvm.hardware.moments import Moment
from asmvm.model.fixes import Role
from asmvm.model.plans import DequeueBuffer
from asmvm.model.regions import Region
from asmvm.program.arguments import TileArgument
from asmvm.program.sites import Issue, Site
from asmvm.program.structure import structure_of


def _name(core: Core, role: Role) -> str:
    return f"`{core.block.program.spelling.role(role)}`"


def _notes(core: Core, slot: Slot, text: str) -> list[Note]:
    moment = slot.changed(core)
    return moment.notes(text) if moment else []


def _declared(ring: Ring) -> list[Note]:
    queue = ring.queue
    buffers = f"{wording.count(len(ring.slots), 'buffer')} of {wording.count(ring.size, 'byte')}"
    return [Note.at(queue.location.narrowed(queue.name), f"`{queue.name}` has {buffers}")]


def undeclared(core: Core) -> Fault:
    hint = f"pass its {_name(core, 'declare queue')} first"
    return Fault("queue", "this queue has not been given any buffer", help=hint)


def no_buffer_left(core: Core, ring: Ring) -> Fault:
    held = [slot for slot in ring.slots if slot.phase is Phase.HELD]
    hint = f"a {_name(core, 'free buffer')} is missing: give each buffer back after its last use"
    if not held:
        hint = f"all are enqueued; {_name(core, 'dequeue')} one and {_name(core, 'free buffer')} it first"
    slot = (held or ring.slots)[0]
    return Fault(
        "queue",
        f"`{ring.queue.name}` has no buffer left, so this would wait for ever",
        help=f"{hint}, or give the queue more buffers",
        notes=[*_notes(core, slot, f"this buffer is still {slot.phase.value}"), *_declared(ring)],
    )


def empty(core: Core, ring: Ring) -> Fault:
    held = next((slot for slot in ring.slots if slot.phase is Phase.HELD), None)
    return Fault(
        "queue",
        f"`{ring.queue.name}` is empty, so there is nothing to dequeue",
        help=f"every {_name(core, 'dequeue')} needs an earlier {_name(core, 'enqueue')} of its own",
        notes=_notes(core, held, "this buffer has not been enqueued since") if held else [],
    )


def too_deep(core: Core, ring: Ring) -> Fault:
    depth = len(ring.enqueued)
    return Fault(
        "queue",
        f"`{ring.queue.name}` has a depth of {depth}, and holds {wording.count(depth, 'buffer')} already",
        help=f"{_name(core, 'dequeue')} one first, or make the depth {depth + 1} or more",
        notes=_notes(core, ring.enqueued[0], "this is still enqueued"),
    )


def wrong_queue(core: Core, ring: Ring, name: str, home: Slot | None) -> Fault:
    if home is None or not home.ring.queue.pipes:
        message = f"`{name}` is not a buffer of `{ring.queue.name}`, or of any other queue"
        return Fault("queue", message, help=f"take it with {_name(core, 'allocate')}", at=name)
    return Fault(
        "queue",
        f"`{name}` is a buffer of `{home.ring.queue.name}`, not of `{ring.queue.name}`",
        help="give each buffer to the queue that it came from",
        at=name,
        notes=_notes(core, home, f"it has been {home.phase.value} since this"),
    )


def out_of_turn(core: Core, slot: Slot, name: str, action: Role) -> Fault:
    """For an enqueue or a free of a buffer that is not held."""
    done = "enqueued" if action == "enqueue" else "freed"
    if slot.phase is Phase.AVAILABLE:
        when = "twice" if done == "freed" else "after it has been freed"
        hint = f"keep only one {_name(core, 'free buffer')} for each {_name(core, 'allocate')}, at its end"
    else:
        when = "twice" if done == "enqueued" else "while it is still enqueued"
        hint = f"take it out with {_name(core, 'dequeue')} first"
    notes = _notes(core, slot, "freed here" if slot.phase is Phase.AVAILABLE else "enqueued here")
    return Fault("queue", f"`{name}` is {done} {when}", help=hint, at=name, notes=notes)


def other_route(core: Core, slot: Slot, route: tuple[str, str]) -> Fault:
    assert slot.route
    return Fault(
        "queue",
        f"this waits for a buffer from {' to '.join(route)}, but it goes from {' to '.join(slot.route)}",
        help=f"give {_name(core, 'enqueue')} and {_name(core, 'dequeue')} the same two ends",
        notes=_notes(core, slot, "enqueued here"),
    )


def no_event_left(core: Core, source: str, destination: str) -> Fault:
    return Fault(
        "queue",
        f"all {core.block.program.arch.event_ids} event ids from {source} to {destination} are taken",
        help="a buffer keeps one from its enqueue to its dequeue, and from its free until it is allocated "
        f"again; use fewer buffers, or {_name(core, 'drain queue')} on a queue that is done with",
    )


def not_held(core: Core, slot: Slot, name: str) -> Fault:
    queue = slot.ring.queue.name
    if slot.phase is Phase.AVAILABLE:
        message = f"`{name}` is used after it has been freed"
        hint = f"move the {_name(core, 'free buffer')} after its last use"
        notes = _notes(core, slot, f"from here on, `{queue}` may hand it out again")
    else:
        message = f"`{name}` is used while it is enqueued in `{queue}`"
        hint = f"take it out with {_name(core, 'dequeue')} first, or move the {_name(core, 'enqueue')} later"
        notes = _notes(core, slot, "enqueued here")
    return Fault("unowned", message, help=hint, at=name, notes=notes)


def past_buffer(core: Core, slot: Slot, region: Region) -> Fault:
    start, end = (address - slot.address for address in region.span)
    return Fault(
        "unowned",
        f"this covers bytes {start:,} to {end:,} of the buffer of `{region.name}`, "
        f"which has {wording.count(slot.ring.size, 'byte')}",
        help=f"cover less, or ask for more in the {_name(core, 'declare queue')} of `{slot.ring.queue.name}`",
        at=region.name,
        notes=_declared(slot.ring),
    )


def leftovers(core: Core, queues: LocalQueues) -> Iterator[tuple[Moment, Fault]]:
    """A buffer that is kept harms nothing on a chip, but its flag would reach the next kernel."""
    for slot in queues.slots():
        moment, name = slot.changed(core), slot.ring.queue.name
        if moment is None or slot.phase is Phase.AVAILABLE:
            continue
        message = f"this buffer of `{name}` is still {slot.phase.value} when the kernel ends"
        hint = f"add a {_name(core, 'free buffer')} after its last use"
        if slot.phase is Phase.QUEUED:
            hint = f"add a {_name(core, 'dequeue')} and a {_name(core, 'free buffer')}"
        if slot.flag:
            hint += "; on the chip the next kernel would find its flag set"
            yield moment, Fault("leftover-flag", message, help=hint)
        else:
            yield moment, Fault("leak", message, help=hint, severity="warning")


def _later_dequeue(core: Core, use: Moment) -> Site | None:
    """One that gives a tile of this instruction its buffer."""
    arguments = use.site.arguments if isinstance(use.site, Issue) else ()
    tiles = [each.tile.leader for each in arguments if isinstance(each, TileArgument)]
    for site, plan in structure_of(core.block.program).orderings_of(core.kind):
        if isinstance(plan, DequeueBuffer) and plan.tile in tiles and site.pc > use.site.pc:
            return site
    return None


def for_race(core: Core, earlier: Side, later: Side) -> str:
    """The advice if a queue has the bytes, and would have ordered the two accesses. Otherwise nothing."""
    queues, spelling = core.find(LocalQueues), core.block.program.spelling
    first, second = use_of(earlier.access), use_of(later.access)
    for region in (*second.reads, *second.writes) if queues else ():
        is_shared = region.name == later.name and any(map(region.may_meet, (*first.reads, *first.writes)))
        slot = queues and is_shared and queues.slot_of(region)
        if not slot or not slot.ring.queue.pipes:
            continue
        queue, route = slot.ring.queue, (earlier.pipe, later.pipe)
        roles: list[Role] = ["enqueue", "dequeue"] if route == queue.pipes else ["free buffer", "allocate"]
        if queue.pipes not in (route, route[::-1]):
            continue
        if slot.phase is Phase.QUEUED and route == queue.pipes:
            if late := _later_dequeue(core, later.moment):
                there = late.location.seen_from(later.moment.site.location)
                return f"the {_name(core, 'dequeue')} on {there} comes too late; move it ahead of this line"
            del roles[0]
        missing = " and ".join(_name(core, role) for role in roles)
        why = f"{missing} {'is' if len(roles) == 1 else 'are'} missing between the two"
        lines = [spelling.queue_call(role, queue.name, later.name, region.dtype) for role in roles]
        return "\n".join([f"{why}; {spelling.place(later.moment.site.location)}, add", *lines])
    return ""
