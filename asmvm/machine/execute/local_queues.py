"""Queues within a core. They hand buffers from pipe to pipe with the core's own flags or buffer ids."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from asmvm.checks import local_queues as faults
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.local_queues import Phase, Ring, Slot, local_queues_of
from asmvm.hardware.moments import trips_reader
from asmvm.machine.execute import flags, locks
from asmvm.machine.execute.core_site import CoreSite
from asmvm.model import plans
from asmvm.model.fixes import Role
from asmvm.model.references import Tile
from asmvm.model.regions import Region
from asmvm.model.register_work import Load, Store
from asmvm.model.symbols import DeclaredTile, Register
from asmvm.model.work import Action, Work
from asmvm.program.sites import DeclareQueue

_ADDRESS_BITS = 32


def declare(core: Core, site: DeclareQueue) -> Action:
    queues = local_queues_of(core)

    def issue() -> None:
        addresses, size, first_lock, pool = site.arguments[0].evaluate(core.variables)
        # One line may make several queues, as a loop over an array of them does.
        number = core.variables[site.queue.variable.index] = site.pc << _ADDRESS_BITS | addresses[0]
        ring, earlier = Ring(site.queue, addresses, size, first_lock, pool), queues.rings.get(number)
        # What was freed in the same bytes is still waited for.
        for old, new in zip(earlier.slots if earlier else (), ring.slots, strict=False):
            new.own_events = old.own_events
            if old.phase is Phase.AVAILABLE:
                new.flag = old.flag
        queues.rings[number] = ring

    return issue


def link(at: CoreSite, plan: plans.LocalQueuePlan) -> Action:
    linker = _Linker(at)
    match plan:
        case plans.AllocateBuffer():
            return partial(linker.allocate, plan)
        case plans.EnqueueBuffer():
            return partial(linker.enqueue, plan)
        case plans.DequeueBuffer():
            return partial(linker.dequeue, plan)
        case plans.FreeBuffer():
            return partial(linker.free, plan)
        case plans.CountBuffers():
            return partial(linker.count, plan)
        case plans.DrainQueue():
            return lambda: linker.drain([linker.ring(plan.queue)])
        case plans.ResetQueues():
            return partial(linker.reset, plan.pool)
        case plans.TakeEvent():
            return partial(linker.take_event, plan)
    return partial(linker.queues.events.discard, (plan.source, plan.destination, plan.event))


def variables_set_by(plan: plans.LocalQueuePlan) -> list[int]:
    match plan:
        case plans.AllocateBuffer(tile=tile) | plans.DequeueBuffer(tile=tile):
            return [variable.index for variable in tile.buffer_variables]
        case plans.CountBuffers(register=register) | plans.TakeEvent(register=register):
            return [register.variable.index]
    return []


class _Linker:
    def __init__(self, at: CoreSite) -> None:
        self.at, self.core, self.queues = at, at.core, local_queues_of(at.core)
        self._trips_of = trips_reader(at.site)
        self._linked: Callable[..., Action] = cache(lambda link, plan: link(at, plan))

    def ring(self, number: int) -> Ring:
        if number not in self.queues.rings:
            raise faults.undeclared(self.core)
        return self.queues.rings[number]

    def allocate(self, plan: plans.AllocateBuffer) -> None:
        ring = self.ring(plan.queue)
        if ring.queue.pipes is None:
            return self._give(plan.tile, ring.slots[0])
        for _ in ring.slots:
            slot, ring.cursor = ring.slots[ring.cursor], (ring.cursor + 1) % len(ring.slots)
            if slot.phase is Phase.AVAILABLE:
                self._give(plan.tile, slot)
                return self._receive(slot, ring.queue.pipes[0])
        raise faults.no_buffer_left(self.core, ring)

    def enqueue(self, plan: plans.EnqueueBuffer) -> None:
        ring = self.ring(plan.queue)
        route, slot = plan.route or _pipes(ring), self._held(ring, plan.tile, "enqueue")
        if 0 < ring.queue.depth == len(ring.enqueued):
            raise faults.too_deep(self.core, ring)
        ring.enqueued.append(slot)
        self._send(slot, Phase.QUEUED, route)

    def dequeue(self, plan: plans.DequeueBuffer) -> None:
        ring = self.ring(plan.queue)
        route = plan.route or _pipes(ring)
        slot = self._own(ring, plan.chosen) if plan.chosen else next(iter(ring.enqueued), None)
        if slot is None or slot.phase is not Phase.QUEUED:
            raise faults.empty(self.core, ring)
        if slot.route != route:
            raise faults.other_route(self.core, slot, route)
        self._give(plan.tile, slot)
        ring.enqueued.remove(slot)
        self._receive(slot, route[1])

    def free(self, plan: plans.FreeBuffer) -> None:
        ring = self.ring(plan.queue)
        producer, consumer = _pipes(ring)
        self._send(self._held(ring, plan.tile, "free buffer"), Phase.AVAILABLE, (consumer, producer))

    def count(self, plan: plans.CountBuffers) -> None:
        self._set(plan.register, sum(slot.phase.value == plan.phase for slot in self.ring(plan.queue).slots))

    def drain(self, rings: Sequence[Ring]) -> None:
        for ring in rings:
            for slot in ring.slots:
                if slot.phase is Phase.AVAILABLE:
                    self._wait(slot)

    def reset(self, pool: int) -> None:
        self.drain([ring for ring in self.queues.rings.values() if ring.pool == pool])
        if pool == 0:
            self.queues.events.intersection_update(self.queues.pending_flags())
            for slot in self.queues.slots():
                slot.own_events.clear()

    def take_event(self, plan: plans.TakeEvent) -> None:
        event = self._lowest_event(plan.source, plan.destination)
        if plan.keeps:
            self.queues.events.add((plan.source, plan.destination, event))
        self._set(plan.register, event)

    def _set(self, register: Register, value: int) -> None:
        self.core.variables[register.variable.index] = register.dtype.narrow(value)

    def _lowest_event(self, source: str, destination: str) -> int:
        for event in range(self.at.run.program.arch.event_ids):
            if (source, destination, event) not in self.queues.events:
                return event
        raise faults.no_event_left(self.core, source, destination)

    def _give(self, tile: DeclaredTile, slot: Slot) -> None:
        queue, size = slot.ring.queue, slot.ring.size
        if tile.space is not queue.space:
            message = f"`{queue.name}` is in {queue.space.name.upper()}, but `{tile.name}` is not"
            raise Fault("operand", message, help="declare both in one memory", at=tile.name)
        if tile.extent > size:
            message = f"`{tile.name}` has {tile.extent:,} bytes, but a buffer of `{queue.name}` has {size:,}"
            raise Fault("operand", message, help="declare larger buffers, or a smaller tile", at=tile.name)
        self.queues.given[tile] = slot
        values = slot.address, slot.end, size // tile.dtype.size
        for variable, value in zip(tile.buffer_variables, values, strict=False):
            self.core.variables[variable.index] = value

    def _own(self, ring: Ring, tile: Tile) -> Slot:
        slot = self.queues.given_to(tile.owner.leader)
        if slot is None and tile.owner.space is ring.queue.space:
            slot = ring.slot_at(tile.offset)
        if slot is None or slot.ring is not ring:
            raise faults.wrong_queue(self.core, ring, tile.name, slot or self.queues.slot_of(tile))
        return slot

    def _held(self, ring: Ring, tile: Tile, action: Role) -> Slot:
        slot = self._own(ring, tile)
        if slot.phase is not Phase.HELD:
            raise faults.out_of_turn(self.core, slot, tile.name, action)
        return slot

    def _change(self, slot: Slot, phase: Phase) -> None:
        slot.phase, slot.since = phase, (self.at.site, self._trips_of(self.core.variables))

    def _send(self, slot: Slot, phase: Phase, route: tuple[str, str]) -> None:
        self._change(slot, phase)
        slot.route = route
        if slot.lock is not None:
            return self._do(locks.hand_on, plans.ReleaseLock(route[0], slot.lock))
        if route[0] == route[1]:
            return self._do(flags.link_barrier, plans.Barrier(route[0]))
        event = slot.own_events[route] if route in slot.own_events else self._lowest_event(*route)
        if slot.ring.queue.depth == 0:
            slot.own_events[route] = event
        slot.flag = *route, event
        self.queues.events.add(slot.flag)
        return self._do(flags.link_set, plans.SetFlag(*slot.flag))

    def _receive(self, slot: Slot, pipe: str) -> None:
        self._change(slot, Phase.HELD)
        if slot.lock is None:
            self._wait(slot)
        else:
            self._do(locks.acquire, plans.AcquireLock(pipe, slot.lock))
            self._do(locks.release, plans.ReleaseLock(pipe, slot.lock))

    def _wait(self, slot: Slot) -> None:
        if flag := slot.flag:
            slot.flag = None
            if not slot.own_events:
                self.queues.events.discard(flag)
            self._do(flags.link_wait, plans.WaitFlag(*flag))

    def _do(self, link: Callable[..., Action], plan: plans.Plan) -> None:
        if self.queues.handovers is not None:
            self.queues.handovers.append(plan)
        self._linked(link, plan)()


def _pipes(ring: Ring) -> tuple[str, str]:
    if ring.queue.pipes is None:
        hint = "declare it with its two pipes, as in `from=MTE2, to=V`"
        raise Fault("queue", f"`{ring.queue.name}` is a plain buffer, which joins no pipes", help=hint)
    return ring.queue.pipes


def guarded(at: CoreSite, plan: plans.Plan, action: Action) -> Action:
    """Has an action first check that the program holds the buffers that it touches, and stays inside them."""
    accesses = [
        (tile, region, region.span[1] if region else 0, writes)
        for tile, region, writes in _accesses(plan)
        if is_guarded(tile)
    ]
    if not accesses:
        return action
    check = ownership_check(at)

    def check_first() -> int | None:
        for access in accesses:
            check(*access)
        return action()

    return check_first


def is_guarded(tile: DeclaredTile) -> bool:
    return tile.leader.is_queued or tile.spans_buffers


def ownership_check(at: CoreSite) -> Callable[[DeclaredTile, Region | None, int, bool], None]:
    """It is given a tile, the bytes if they are known, where they end, and whether they are written."""
    core, site, queues = at.core, at.site, local_queues_of(at.core)

    def may_touch(slot: Slot, end: int, writes: bool) -> bool:
        if slot.phase is Phase.QUEUED:
            # The pipe that has filled a buffer may go on reading it.
            return not writes and slot.route is not None and slot.route[0] == site.pipe and end <= slot.end
        return slot.phase is Phase.HELD and end <= slot.end

    def report(slot: Slot, name: str, region: Region | None, writes: bool) -> None:
        describe = partial(faults.not_held, core, slot, name)
        if region and may_touch(slot, 0, writes):
            describe = partial(faults.past_buffer, core, slot, region)
        at.run.findings.at(core.moment(site), "unowned", describe, name)

    def check(tile: DeclaredTile, region: Region | None, end: int, writes: bool) -> None:
        if slot := queues.given_to(tile.leader):
            if not may_touch(slot, end, writes):
                report(slot, tile.name, region, writes)
        elif region and tile.spans_buffers:
            slots = queues.slots_at(tile, region.offset)
            if slots and not any(may_touch(each, end, writes) for each in slots):
                report(slots[-1], tile.name, region, writes)

    return check


def _accesses(plan: plans.Plan) -> list[tuple[DeclaredTile, Region | None, bool]]:
    """Each tile that it touches, the bytes if they are known at issue, and whether it writes them."""
    reads: Sequence[Region] = ()
    writes: Sequence[Region] = ()
    match plan:
        case Load() | Store():
            return [(plan.at.tile, None, isinstance(plan, Store))]
        case plans.ScalarLoad():
            reads = [plan.element]
        case plans.ScalarStore():
            writes = [plan.element]
        case Work() if not plan.is_empty:
            reads, writes = plan.inputs, (*plan.outputs, *plan.scratch)
    is_exact = not (isinstance(plan, Work) and plan.narrow)
    return [
        (region.owner, region if is_exact else None, is_written)
        for regions, is_written in ((reads, False), (writes, True))
        for region in regions
        if region.size and isinstance(region.owner, DeclaredTile)
    ]
