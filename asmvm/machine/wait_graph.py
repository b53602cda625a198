"""Tells the waits that cause a deadlock from those that are only stuck behind them.

A wait is *behind* another if what would end it is queued on the other's pipe, or has yet to be issued by
the core that the other stalls. Following that leads to a wait that nothing would end, or round a cycle.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asmvm.hardware.cores import Core
from asmvm.hardware.cross_flags import Counter
from asmvm.hardware.flags import Flag
from asmvm.hardware.locks import FullBits, Release
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Awaitable, Pipe
from asmvm.hardware.queues import FilledSlots, FreeSlots
from asmvm.model import plans
from asmvm.program.sites import Issue, Site
from asmvm.program.structure import structure_of


class StuckWait(NamedTuple):
    core: Core
    pipe: Pipe
    moment: Moment
    awaited: Awaitable


def root_waits(cores: Sequence[Core]) -> list[tuple[StuckWait, list[StuckWait]]]:
    """Each root, with the waits that are behind it."""
    stuck = {wait.pipe: wait for core in cores for wait in _stuck_waits(core)}
    ahead = {
        pipe: next((each for each in _holding_up(wait, cores) if each in stuck), None)
        for pipe, wait in stuck.items()
    }
    behind: dict[Pipe, list[StuckWait]] = {}
    for pipe, wait in stuck.items():
        path = [pipe]
        while (following := ahead[path[-1]]) and following not in path:
            path.append(following)
        cycle = path[path.index(following) if following else -1 :]
        root = min(cycle, key=lambda each: _blame(stuck[each]))
        behind.setdefault(root, []).extend([wait] * (root is not pipe))
    roots = [wait for pipe, wait in stuck.items() if pipe in behind]
    # One line of a macro or a function may be the root for several pipes.
    first: dict[object, StuckWait] = {}
    for wait in sorted(roots, key=_blame):
        first.setdefault((wait.core, wait.moment.site.location), wait)
    return [
        (wait, behind[wait.pipe]) for wait in roots if first[wait.core, wait.moment.site.location] is wait
    ]


def _stuck_waits(core: Core) -> Iterator[StuckWait]:
    for pipe in core.pipes.values():
        task = pipe.queue[0] if pipe.queue else None
        if task and task.moment and task.awaits and pipe in task.awaits.waiting:
            yield StuckWait(core, pipe, task.moment, task.awaits)


def _blame(wait: StuckWait) -> tuple[object, ...]:
    """Least for the wait of a cycle that most likely lacks something: one issued ahead of its set."""
    awaited, moment = wait.awaited, wait.moment
    if isinstance(awaited, Flag):
        queued = awaited.queued_set
        is_innocent = bool(queued and queued.is_issued_before(moment))
    else:
        is_innocent = isinstance(awaited, (Release, FilledSlots))
    return is_innocent, [trip for _, trip in moment.counters], moment.site.pc, moment.agent.core_key


def _holding_up(wait: StuckWait, cores: Sequence[Core]) -> Iterator[Pipe]:
    """The pipes that must move before something can end the wait."""
    core = wait.core
    match wait.awaited:
        case Flag(source=source, queued_set=queued) if queued:
            yield core.pipes[source]
        case Release(moment=moment):
            yield core.pipes[moment.agent.pipe]
        case FullBits():
            for pipe in core.pipes.values():
                if pipe is not wait.pipe and any(isinstance(each.awaits, FullBits) for each in pipe.queue):
                    yield pipe
        case Counter() as counter:
            for peer in cores:
                if peer.block.device == core.block.device and not counter.has_heard_from(peer):
                    sites = {site for site, plan in _orderings(peer) if _credits(site, plan, peer, wait)}
                    yield from _before(sites, peer)
        case FilledSlots(lane=lane) | FreeSlots(lane=lane):
            fills = isinstance(wait.awaited, FilledSlots)
            peer = lane.producer if fills else lane.consumer
            uses = [(site, plan) for site, plan in _orderings(peer) if isinstance(plan, plans.QueuePlan)]
            step = "push" if fills else "free"
            yield from _before(
                {site for site, plan in uses if plan.queue is lane.queue and _step(plan) == step}, peer
            )


def _orderings(core: Core) -> list[tuple[Issue, plans.Plan]]:
    return structure_of(core.block.program).orderings_of(core.kind)


def _credits(site: Issue, plan: plans.Plan, sender: Core, wait: StuckWait) -> bool:
    assert isinstance(wait.awaited, Counter)
    for each in (plan, *(known for known, _ in site.plans.values())):
        if not isinstance(each, (plans.SignalCores, plans.CoreBarrier)):
            return False
        meeting = each.rendezvous[sender.position]
        if isinstance(meeting, plans.Rendezvous) and meeting.channel == wait.awaited.channel:
            is_near = meeting.receivers is None or sender.block is wait.core.block
            return is_near and wait.core.position in (meeting.receivers or meeting.senders)
    return False


def _step(plan: plans.QueuePlan) -> str:
    if isinstance(plan, plans.QueueStep):
        return plan.step
    if isinstance(plan, plans.QueuePush):
        return "push"
    # Where the slots are in global memory, the pop itself gives its slot back.
    return "free" if isinstance(plan, plans.QueueFree) == plan.route.is_direct else ""


def _before(sites: set[Issue], core: Core) -> Iterator[Pipe]:
    """The pipes of a core that keep one of these sites from running."""
    for pipe in core.pipes.values():
        if any(task.moment and task.moment.site in sites for task in pipe.queue):
            yield pipe
    if core.scalar.queue and any(_is_ahead(site, core) for site in sites):
        yield core.scalar
        # S may itself be waiting for the other pipes to drain.
        yield from core.pipes.values()


def _is_ahead(site: Site, core: Core) -> bool:
    loops = structure_of(core.block.program).loops_around(site)
    return site.pc >= core.pc - 1 or any(core.pc - 1 <= loop.last for loop in loops)
