"""Pushes, pops and frees on the queues between cube and vector cores."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from asmvm.checks.definedness.memory import Contents
from asmvm.checks.definedness.provenance import Trail
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.clocks import Token
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Pipe, Semaphore, Task, always
from asmvm.hardware.queues import Hold, Lane, Parcel, Place
from asmvm.machine.execute import queue_slots
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.machine.scheduler import Pause
from asmvm.model.dtypes import Array
from asmvm.model.plans import QueueFree, QueuePlan, QueuePop, QueuePush, QueueStep
from asmvm.model.references import Tile
from asmvm.model.work import Action, Work
from asmvm.program.binding import check_within_memory


def link(at: CoreSite, plan: QueuePlan) -> Action:
    end = _QueueEnd(at, plan)
    match plan:
        case QueuePush():
            return end.push(plan)
        case QueuePop():
            return end.pop(plan)
        case QueueStep():
            return end.step(plan)
    return end.free(plan)


class _QueueEnd:
    """One core's end of a queue, for one instruction. Its public methods return what to do at issue."""

    def __init__(self, at: CoreSite, plan: QueuePlan) -> None:
        self.queue, self.route = queue, route = plan.queue, plan.route
        self.run, self.core, self.site = at.run, at.core, at.site
        produces = (
            plan.step in ("allocate", "push") if isinstance(plan, QueueStep) else isinstance(plan, QueuePush)
        )
        self._require_core(queue.producer if produces else queue.consumer)
        self.pipe = self.core.pipe_for_work(route.pipe)
        cores = self.core.block.cores
        cube = next(core for core in cores if core.kind == "cube")
        is_alone = route.is_direct and queue.split == "none"
        lanes = [
            cube.block.part(
                (Lane, queue, core.position),
                partial(
                    Lane,
                    queue,
                    cube,
                    core,
                    is_optional=is_alone and core.sub_block > 0,
                    is_batched=not route.is_ideal,
                ),
            )
            for core in cores
            if core is not cube
        ]
        self.all_lanes = lanes
        self.lanes = lanes if self.core is cube else [lanes[self.core.sub_block]]
        self.binding = [lane for lane in self.lanes if not lane.is_optional]
        """The lanes on which the other end waits, or is waited for."""
        self._ones: Array = np.invert(np.zeros((), queue.dtype.bits))

    def _require_core(self, kind: str) -> None:
        name, mnemonic = self.queue.name, self.site.mnemonic
        if len(self.core.block.cores) == 1:
            message = f"queue `{name}` has no core at its other end"
            raise Fault("operand", message, help="write both `.core cube` and `.core vector`", at=name)
        if len(self.core.block.cores) == 2:
            message = "a queue in a block with one vector core is not modelled"
            raise Fault("not-modelled", message, help="give the block both, or use cross-core flags", at=name)
        if self.core.kind != kind:
            message = f"`{name}` is {self.queue.direction}, so only a {kind} core can {mnemonic} it"
            raise Fault("operand", message, help=f"move this line to `.core {kind}`", at=name)

    def push(self, plan: QueuePush) -> Action:
        tile, convert = plan.tile, plan.convert
        lanes = self.lanes if self.core.kind == "cube" else self.binding
        memory, contents = self.run.memory_of(self.core, tile), self._contents()
        place = queue_slots.place_in_slot(self.queue, (tile.rows, tile.columns), self.core.sub_block)
        is_dealt = self.route.is_direct and self.core.kind == "cube"
        tables = [(plan.table, self.run.memory_of(self.core, plan.table))] if plan.table else []

        def pack(moment: Moment) -> None:
            bits = np.empty(tile.shape, self.queue.dtype.bits)
            if convert and tile.size:
                words = [table.read(stored) for table, stored in tables]
                convert(*words, tile.read(memory), bits.view(self.queue.dtype.numpy))
            else:
                bits[...] = tile.read(memory, tile.dtype.bits)
            parcel = Parcel(moment, place, plan.layout, bits)
            if contents and (trail := contents.read(tile, moment)):
                undefined = contents.undefined(tile)
                if convert:
                    undefined = (undefined != 0) * self._ones
                parcel = parcel._replace(undefined=undefined, trail=trail.through(moment))
            for table, _ in tables:
                if contents and (trail := contents.read(table, moment)):
                    spoiled = np.broadcast_to(contents.undefined(table) != 0, tile.shape) * self._ones
                    undefined = spoiled if parcel.undefined is None else spoiled | parcel.undefined
                    parcel = parcel._replace(undefined=undefined, trail=trail.through(moment))
            for lane in lanes:
                lane.parcels.append(
                    queue_slots.delivered(self.queue, parcel, lane.consumer.sub_block) if is_dealt else parcel
                )
                lane.pushes += 1

        transfer = self._transfer(Work(None, [tile, *(table for table, _ in tables)], []), pack)
        rooms, readies = [lane.room for lane in self.binding], [lane.ready.post for lane in lanes]
        return lambda: self._issue(rooms, transfer, readies)

    def pop(self, plan: QueuePop) -> Action:
        lanes, queue, route, tile = self.binding or self.lanes, self.queue, self.route, plan.tile
        # The whole part is in place, whatever the valid region.
        is_slot = route.is_direct and not route.is_ideal and not tile.is_window and bool(self.binding)
        sub_block = 0 if route.is_direct else self.core.sub_block
        valid = queue_slots.place_in_slot(queue, (tile.rows, tile.columns), sub_block)
        tile = tile.shaped(*queue.share(queue.consumer)) if is_slot else tile
        place = queue_slots.place_in_slot(queue, (tile.rows, tile.columns), sub_block)
        memory, contents = self.run.memory_of(self.core, tile), self._contents()
        is_left_out = not self.binding and not route.is_ideal
        parcels: list[Parcel] = []

        def follow(moment: Moment) -> None:
            parcels[:] = () if is_left_out else [lane.parcels[0] for lane in lanes]
            if plan.layout:
                for parcel in parcels:
                    queue_slots.check_layout(queue, parcel, valid, plan.layout, tile.name, plan.layout_help)
            self._check_overlap(parcels, place)
            for lane in lanes:
                lane.parcels.popleft()
            if contents and tile.size:
                self._follow(contents, tile, place, parcels, moment)

        def write(shift: int) -> None:
            tile.write(memory, self._laid_out(place, parcels, [parcel.bits for parcel in parcels]))

        # Data that is already in place cannot race with the pipe that has waited for it.
        work = Work(None, [], [tile], barrier_before=route.is_direct, barrier_after=route.is_direct)
        transfer = self._transfer(work, follow, write)
        readies, frees = [lane.ready for lane in lanes], [lane.free for lane in lanes if not route.is_direct]

        def pop() -> None:
            for lane in lanes if route.is_direct else ():
                lane.held.append(Hold(self.core.moment(self.site, self.pipe), tile))
            self._issue(readies, transfer, frees)

        return pop

    def free(self, plan: QueueFree) -> Action:
        if not self.route.is_direct:
            return lambda: None
        lanes = self.binding or self.lanes
        frees, contents = [lane.free for lane in self.binding], self._contents()
        is_checked = bool(contents and self.binding) and not self.route.is_ideal

        def free() -> None:
            if not lanes[0].held:
                raise self._holding_none(plan.unpopped_help)
            tile = lanes[0].held[0].tile
            for lane in lanes:
                lane.held.popleft()
            # A tile that has been popped into again names the later slot.
            is_kept = tile is None or any(
                hold.tile is not None and tile.may_meet(hold.tile) for hold in lanes[0].held
            )
            is_lost = is_checked and not is_kept
            self._issue(
                [], self._giving_up(tile) if is_lost and tile is not None and tile.size else None, frees
            )

        return free

    def step(self, plan: QueueStep) -> Action:
        lanes = self.lanes
        nowhere, no_bits = Place(range(0), range(0)), np.empty((0, 0), self.queue.dtype.bits)

        def hand_on(moment: Moment) -> None:
            for lane in lanes:
                lane.parcels.append(Parcel(moment, nowhere, None, no_bits))
                lane.pushes += 1

        def take(moment: Moment) -> None:
            for lane in lanes:
                lane.parcels.popleft()

        def task(action: Callable[[Moment], None]) -> Callable[[Moment], Task]:
            return lambda moment: Task(moment, always(action, moment))

        def pop() -> None:
            for lane in lanes:
                lane.held.append(Hold(self.core.moment(self.site, self.pipe), None))
            self._issue([lane.ready for lane in lanes], task(take), [])

        def free() -> None:
            if not lanes[0].held:
                raise self._holding_none("pop one first")
            for lane in lanes:
                lane.held.popleft()
            self._issue([], None, [lane.free for lane in lanes])

        steps: dict[str, Action] = {
            "allocate": lambda: self._issue([lane.room for lane in lanes], None, []),
            "push": lambda: self._issue([], task(hand_on), [lane.ready.post for lane in lanes]),
            "pop": pop,
            "free": free,
        }
        return steps[plan.step]

    def _holding_none(self, hint: str) -> Fault:
        name = self.queue.name
        return Fault("operand", f"this core holds no slot of `{name}`", help=hint, at=name)

    def _giving_up(self, tile: Tile) -> Callable[[Moment], Task]:
        """The next push may write the tile as soon as it is freed, so the checks see a write."""

        def follow(moment: Moment) -> None:
            if contents := self._contents():
                contents.free_slot(tile, moment, self.queue)

        return self._transfer(Work(None, [], [], scratch=[tile], barrier_before=True), follow)

    def _check_overlap(self, parcels: Sequence[Parcel], place: Place) -> None:
        if self.route.is_ideal:
            return
        if len(parcels) > 1:
            first, second = parcels
            if self.run.checker and (fault := queue_slots.clash(self.queue, first, second)):
                self.run.findings.at(second.moment, fault.code, lambda: fault)
        elif self.core.kind == "vector" and self.queue.split != "none" and not self.route.is_direct:
            self.lanes[0].popped.append(place)
            if all(lane.popped for lane in self.all_lanes):
                queue_slots.check_parts(self.queue, *(lane.popped.popleft() for lane in self.all_lanes))

    def _contents(self) -> Contents | None:
        return self.run.checker.contents(self.core) if self.run.checker else None

    def _laid_out(self, place: Place, parcels: Sequence[Parcel], arrays: Sequence[Array]) -> Array:
        """This core's part of a slot that holds each array in its parcel's place, and ones elsewhere."""
        slot = np.full(self.queue.shape, self._ones)
        for parcel, array in reversed(list(zip(parcels, arrays, strict=True))):
            slot[parcel.place.slices] = array
        return slot[place.slices]

    def _follow(
        self, contents: Contents, tile: Tile, place: Place, parcels: Sequence[Parcel], moment: Moment
    ) -> None:
        masks = [np.zeros_like(each.bits) if each.undefined is None else each.undefined for each in parcels]
        undefined = self._laid_out(place, parcels, masks)
        if not undefined.any():
            return contents.fill(tile)
        trail = next((each.trail for each in parcels if each.trail), None) or self._unfilled(parcels)
        return contents.write(tile, undefined, trail, moment, 0)

    def _unfilled(self, parcels: Sequence[Parcel]) -> Trail:
        if not parcels:
            text = f"`{self.queue.name}` has no split, so on this chip only vector core 0 gets its tiles"
            return Trail(Note.at(self.site.location, text), "use the tile only `IF SUBBLOCK_IDX == 0`")
        least = min(parcels, key=lambda parcel: parcel.bits.size)
        text = f"this fills only {wording.shape(least.bits.shape)} of a slot of `{self.queue.name}`"
        return Trail(
            Note.at(least.moment.site.location, text), "pop no more than the valid region that is pushed"
        )

    def _transfer(
        self, work: Work, follow: Callable[[Moment], None], write: Effect | None = None
    ) -> Callable[[Moment], Task]:
        """Makes the task that touches the tile, which the checks see as they do any work."""
        run, core, site = self.run, self.core, self.site
        tile = work.regions[0]
        watch, effect = None, None
        if tile.size:
            check_within_memory(tile, run.program)
            watch = run.checker and run.checker.watcher(core, self.pipe, site, work, has_flow=False)
            effect = write and run.listeners.effect(core, site, work, write)

        def perform(moment: Moment) -> None:
            follow(moment)
            if watch:
                watch(moment.trips, 0)
            if effect:
                effect(0)

        return lambda moment: Task(moment, always(perform, moment), work)

    def _issue(
        self,
        awaited: Sequence[Semaphore],
        transfer: Callable[[Moment], Task] | None,
        posted: Sequence[Callable[[Token], None]],
    ) -> None:
        """Wait, then transfer, then post."""
        core, pipe = self.core, self.pipe
        waiter = core.scalar if self.route.wait_stalls_issue else pipe
        moment = core.moment(self.site, pipe)
        tasks = [transfer(moment)] if transfer else []
        tasks += [Task(moment, always(self._post, posted))] * bool(posted)
        for semaphore in awaited:
            attempt = partial(self._take, waiter, semaphore)
            self._submit(waiter, Task(core.moment(self.site, waiter), attempt, None, semaphore))
        if waiter is not pipe and waiter.queue:
            self._submit(waiter, Task(None, always(self._hand_over, tasks)))
        else:
            for task in tasks:
                self._submit(pipe, task)
        if core.scalar.queue:
            raise Pause

    def _submit(self, pipe: Pipe, task: Task) -> None:
        # Issue stalls only once the whole instruction has been issued.
        with suppress(Pause):
            self.run.scheduler.submit(self.core, pipe, task)

    def _hand_over(self, tasks: Sequence[Task]) -> None:
        """S has finished waiting. The scheduler is running it, and so cannot be entered again."""
        self.pipe.queue.extend(tasks)
        self.pipe.busy = True
        self.pipe.woken.append(self.pipe)

    def _take(self, pipe: Pipe, semaphore: Semaphore) -> bool:
        if token := semaphore.take(pipe):
            self.core.learn(pipe, token)
        return bool(token)

    def _post(self, receivers: Sequence[Callable[[Token], None]]) -> None:
        self.run.memory.version += 1
        for receive in receivers:
            receive(self.pipe.token())
