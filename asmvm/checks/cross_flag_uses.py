"""How a program already uses cross-core flags, which decides the help for a race between two cores."""

from asmvm.checks.flag_pairs import varies
from asmvm.checks.races.accesses import Side
from asmvm.hardware.cores import Block, Core
from asmvm.hardware.cross_flags import Counter
from asmvm.model.plans import Channel, Rendezvous, SignalCores, WaitCores
from asmvm.program.sites import Issue
from asmvm.program.structure import structure_of

_IDS_TO_SUGGEST = range(10, -1, -1)
"""Kernels count up from 0, and the vendor's barrier uses the ids above these."""


def free_cross_event(block: Block) -> int:
    used = {counter.channel.event for core in block.cores for counter in core.parts_of(Counter)}
    used |= {channel.event for core in block.cores for _, channel in _waits(core)}
    return next((event for event in _IDS_TO_SUGGEST if event not in used), 0)


def _waits(core: Core) -> list[tuple[Issue, Channel]]:
    return [
        (site, channel)
        for site, plan in structure_of(core.block.program).orderings_of(core.kind)
        if isinstance(plan, WaitCores) and isinstance(channel := plan.channels[core.position], Channel)
    ]


def _sets(sender: Core, receiver: Core, channel: Channel) -> list[tuple[Issue, SignalCores]]:
    """Those that name their id outright, and credit that channel of `receiver`."""
    return [
        (site, plan)
        for site, plan in structure_of(sender.block.program).orderings_of(sender.kind)
        if isinstance(plan, SignalCores) and not varies(site)
        if isinstance(meeting := plan.rendezvous[sender.position], Rendezvous) and meeting.channel == channel
        if receiver.position in (meeting.receivers or meeting.senders)
    ]


def shared_id(block: Block, first: Side, second: Side) -> tuple[Channel, Issue, Issue] | None:
    """A flag that should order the two, its set, and a set that credits it from another pipe or mode."""
    sender, receiver = (block.cores[side.moment.agent.core] for side in (first, second))
    waits = _waits(receiver)
    for channel in dict.fromkeys(channel for _, channel in waits):
        sets = {site: plan for core in block.cores for site, plan in _sets(core, receiver, channel)}
        if sum(each == channel for _, each in waits) < 2:
            continue
        for meant, plan in _sets(sender, receiver, channel):
            if plan.pipe == first.pipe and meant.pc > first.moment.site.pc:
                for site, other in sets.items():
                    if (other.pipe, other.mode) != (plan.pipe, plan.mode):
                        return channel, meant, site
    return None


def unawaited_set(block: Block, first: Side, second: Side) -> tuple[Issue, int] | None:
    """The set that follows the first access and its id, if no wait for it is on the way to the second."""
    sender, receiver = (block.cores[side.moment.agent.core] for side in (first, second))
    structure, work = structure_of(block.program), second.moment.site
    loop = next(iter(structure.loops_around(work)), None)
    for counter in receiver.parts_of(Counter):
        channel = counter.channel
        waits = [site for site, each in _waits(receiver) if each == channel or varies(site)]
        if channel.event is None or any(not loop or loop.holds(site) for site in waits):
            continue
        for site, plan in _sets(sender, receiver, channel):
            is_usual = plan.mode == (1 if sender.kind == receiver.kind else 2)
            if is_usual and plan.pipe == first.pipe and site.pc > first.moment.site.pc:
                return site, channel.event
    return None
