"""Words the helps for a wait that never ends, and for a set that no wait takes."""

from asmvm.checks.fixes import Help, adding
from asmvm.checks.flag_pairs import FlagUses, free_event, varies
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Note
from asmvm.diagnostics.source import Location
from asmvm.hardware.cores import Core
from asmvm.hardware.cross_flags import Counter
from asmvm.hardware.flags import Flag
from asmvm.hardware.local_queues import local_queues_of
from asmvm.hardware.locks import FullBits, Release
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Awaitable
from asmvm.hardware.queues import FilledSlots, FreeSlots, Lane
from asmvm.model.fixes import Spelling
from asmvm.model.plans import WaitFlag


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
            hint += f" If not, {adding(spelling, unpaired.additions, here)}"
        return Help(hint, notes=[*notes, *moment.notes(f"`{other}` is set here and never waited for")])
    if unpaired and unpaired.additions:
        wait = (
            "this wait"
            if unpaired.site is waiter.site
            else f"the wait on {unpaired.site.location.seen_from(here)}"
        )
        why = f"{wait} needs a `{set_}` " + (
            "for its first trip" if unpaired.is_at_loop_edge else "of its own"
        )
        return Help(f"{why}; {adding(spelling, unpaired.additions, here)}", notes=notes)
    if queued:
        hint = (
            f"the set is queued behind a wait on {flag.source} that is stuck too; if the two pipes take "
            "turns in a loop, set the first turn's flag before the loop and wait for the last after it"
        )
        return Help(hint, notes=notes)
    if unpaired and not unpaired.is_at_loop_edge and unpaired.site.surroundings.counters:
        hint = (
            f"no trip sets the flag for the wait on {unpaired.site.location.seen_from(here)}; after a trip's "
            f"last work on {flag.source}, add a `{set_}` with the id that this trip waited for"
        )
        return Help(hint, notes=notes)
    if late := FlagUses(flag).unissued_set():
        stall = flag.core.block.program.sites[flag.core.pc - 1].location.seen_from(here)
        hint = f"issue stops at {stall}, before it reaches the set; move the `{set_}` ahead of that line"
        return Help(hint, notes=[*notes, Note.at(late.location, "this set is never issued")])
    hint = f"every wait for `{flag}` needs a `{set_}` of its own"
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
        return f"a flag is one bit; {adding(spelling, unpaired.additions, here)}"
    event = free_event(flag.core, flag.source, flag.destination)
    such_as = "" if event in (None, flag.event) else f", such as {event}"
    return f"a flag is one bit; wait for it between the two, or give one set and its wait another id{such_as}"


def for_leftover_flag(flag: Flag, here: Location) -> str:
    spelling, why = flag.core.block.program.spelling, "on the chip the next kernel would find it so"
    if (unpaired := FlagUses(flag).missing_wait()) and unpaired.additions:
        return f"{why}; {adding(spelling, unpaired.additions, here)}"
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
