"""Pushes, pops and frees on the queues between cube and vector cores."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from asmvm.checks.contents import Contents
from asmvm.checks.trails import Trail
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.agenda import Pause
from asmvm.hardware.moments import Moment
from asmvm.hardware.pipes import Pipe, Semaphore, Task, always
from asmvm.hardware.queues import Lane, Parcel
from asmvm.machine.controls import Controls
from asmvm.machine.transfers import Effect
from asmvm.model.binding import check_within_memory
from asmvm.model.dtypes import Array
from asmvm.model.references import Tile
from asmvm.model.symbols import Queue
from asmvm.model.work import Action, Work

Converter = Callable[[Array, Array], object]


class Route(NamedTuple):
    """How a chip runs one end of a queue."""

    pipe: str
    wait_stalls_issue: bool
    is_direct: bool
    """Whether the producer writes straight into the consumer's memory. If so a pop moves nothing,
    and a queue with no split joins the cube core to the first vector core alone."""


class QueueEnd:
    """One core's end of a queue, for one instruction. Its public methods return what to do at issue."""

    def __init__(self, controls: Controls, queue: Queue, route: Route, kind: str) -> None:
        self.controls, self.queue, self.route = controls, queue, route
        self.run, self.core, self.site = controls.run, controls.core, controls.site
        self._require_core(kind)
        self.pipe = self.core.pipe_for_work(route.pipe)
        cores = self.core.block.cores
        cube = next(core for core in cores if core.kind == "cube")
        is_alone = route.is_direct and queue.split == "none"
        lanes = [
            cube.block.part(
                (queue, core.position),
                partial(Lane, queue, cube, core, is_optional=is_alone and core.sub_block > 0),
            )
            for core in cores
            if core is not cube
        ]
        self.lanes = lanes if self.core is cube else [lanes[self.core.sub_block]]
        self.binding = [lane for lane in self.lanes if not lane.is_optional]
        """The lanes on which the other end waits, or is waited for."""
        self.corner = queue.corner(kind, self.core.sub_block)
        self._ones: Array = np.invert(np.zeros((), queue.dtype.bits))

    def _require_core(self, kind: str) -> None:
        name, mnemonic = self.queue.name, self.site.mnemonic
        if len(self.core.block.cores) == 1:
            message = f"queue `{name}` has no core at its other end"
            raise Fault("operand", message, help="write both `.core cube` and `.core vector`", at=name)
        if self.core.kind != kind:
            message = f"`{name}` is {self.queue.direction}, so only a {kind} core can {mnemonic} it"
            raise Fault("operand", message, help=f"move this line to `.core {kind}`", at=name)

    def push(self, tile: Tile, convert: Converter | None) -> Action:
        lanes = self.lanes if self.core.kind == "cube" else self.binding
        memory, contents = self.run.memory_of(self.core, tile), self._contents()

        def pack(moment: Moment) -> None:
            bits = np.empty(tile.shape, self.queue.dtype.bits)
            if convert and tile.size:
                convert(tile.read(memory), bits.view(self.queue.dtype.numpy))
            else:
                bits[...] = tile.read(memory, tile.dtype.bits)
            parcel = Parcel(moment, self.corner, bits)
            if contents and (trail := contents.read(tile, moment)):
                undefined = contents.undefined(tile)
                if convert:
                    undefined = (undefined != 0) * self._ones
                parcel = parcel._replace(undefined=undefined, trail=trail.through(moment))
            for lane in lanes:
                lane.parcels.append(parcel)
                lane.pushes += 1

        transfer = self._transfer(Work(None, [tile], []), pack)
        rooms, readies = [lane.room for lane in self.binding], [lane.ready for lane in lanes]
        return lambda: self._issue(rooms, transfer, readies)

    def pop(self, tile: Tile) -> Action:
        lanes = self.binding or self.lanes
        memory, contents = self.run.memory_of(self.core, tile), self._contents()
        parcels: list[Parcel] = []

        def follow(moment: Moment) -> None:
            parcels[:] = [lane.parcels.popleft() for lane in lanes]
            if contents and tile.size:
                self._follow(contents, tile, parcels, moment)

        def write(shift: int) -> None:
            tile.write(memory, self._laid_out(tile, parcels, [parcel.bits for parcel in parcels]))

        # Data that is already in place cannot race with the pipe that has waited for it.
        is_placed = self.route.is_direct
        work = Work(None, [], [tile], barrier_before=is_placed, barrier_after=is_placed)
        transfer = self._transfer(work, follow, write)

        def pop() -> None:
            for lane in lanes:
                lane.held.append(self.core.moment(self.site, self.pipe))
            self._issue([lane.ready for lane in lanes], transfer, [])

        return pop

    def free(self) -> Action:
        lanes, name = self.binding or self.lanes, self.queue.name

        def free() -> None:
            if not lanes[0].held:
                message = f"this core holds no slot of `{name}`"
                raise Fault("operand", message, help="each `TFREE` follows a `TPOP` of its own", at=name)
            for lane in lanes:
                lane.held.popleft()
            self._issue([], None, [lane.room for lane in self.binding])

        return free

    def _contents(self) -> Contents | None:
        return self.run.checker.contents(self.core) if self.run.checker else None

    def _laid_out(self, tile: Tile, parcels: Sequence[Parcel], arrays: Sequence[Array]) -> Array:
        """This core's part of a slot that holds each array in its parcel's place, and ones elsewhere."""
        slot = np.full(self.queue.shape, self._ones)
        # Where both vector cores push the whole slot, the first prevails.
        for parcel, array in reversed(list(zip(parcels, arrays, strict=True))):
            _window(slot, parcel.corner, array.shape)[...] = array
        return _window(slot, self.corner, tile.shape)

    def _follow(self, contents: Contents, tile: Tile, parcels: Sequence[Parcel], moment: Moment) -> None:
        masks = [np.zeros_like(each.bits) if each.undefined is None else each.undefined for each in parcels]
        undefined = self._laid_out(tile, parcels, masks)
        if not undefined.any():
            return contents.fill(tile)
        trail = next((each.trail for each in parcels if each.trail), None) or self._unfilled(parcels)
        return contents.write(tile, undefined, trail, moment, 0)

    def _unfilled(self, parcels: Sequence[Parcel]) -> Trail:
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
        (tile,) = work.regions
        watch, effect = None, None
        if tile.size:
            check_within_memory(tile, run.program)
            watch = run.checker and run.checker.watcher(core, self.pipe, site, work, has_flow=False)
            effect = write and run.observer.effect(core, site, work, write)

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
        posted: Sequence[Semaphore],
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
            self.run.agenda.submit(self.core, pipe, task)

    def _hand_over(self, tasks: Sequence[Task]) -> None:
        """S has finished waiting. The agenda is running it, and so cannot be entered again."""
        self.pipe.queue.extend(tasks)
        self.pipe.busy = True
        self.pipe.woken.append(self.pipe)

    def _take(self, pipe: Pipe, semaphore: Semaphore) -> bool:
        if token := semaphore.take(pipe):
            self.core.learn(pipe, token)
        return bool(token)

    def _post(self, semaphores: Sequence[Semaphore]) -> None:
        self.run.memory.version += 1
        for semaphore in semaphores:
            semaphore.post(self.pipe.token())


def _window(slot: Array, corner: tuple[int, int], shape: tuple[int, ...]) -> Array:
    return slot[corner[0] :, corner[1] :][: shape[0], : shape[1]]
