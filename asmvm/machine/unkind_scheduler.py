"""A legal order of execution that makes races show their wrong values."""

import random

from asmvm.hardware.cores import Core
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.pipes import Pipe, Task
from asmvm.hardware.store_buffer import StoreBuffer
from asmvm.machine.scheduler import Scheduler
from asmvm.model.architecture import Space

_WHIM = 0.03
"""How often a pipe is chosen at random."""
_LONGEST_TURN = 64


class UnkindScheduler(Scheduler):
    """Lets issue run far ahead, and then starves the pipes whose work was issued first."""

    BLOCKS_AHEAD = 64
    HOLDS_WORK = True

    def __init__(self, memory: GlobalMemory, seed: int) -> None:
        super().__init__(memory)
        self.seed = seed
        self.draws = 0
        self.issued = 0
        self.depth = 8 << self._below(6)
        """How many tasks a pipe collects before it must move."""

    def _below(self, bound: int) -> int:
        # A generator made afresh has no state to save when the run is rewound.
        self.draws += 1
        return random.Random(self.seed << 40 | self.draws).randrange(bound)

    def submit(self, core: Core, pipe: Pipe, task: Task) -> None:
        self.issued += 1
        super().submit(core, pipe, task._replace(serial=self.issued))

    def next_turn(self) -> tuple[Core, int] | None:
        while self._must_move() and self._move_one():
            pass
        if not self.runnable:
            return None
        self.runnable.rotate(self._below(len(self.runnable)))
        return self.runnable.popleft(), 1 + self._below(_LONGEST_TURN)

    def note_store(self, core: Core, space: Space, start: int, size: int) -> None:
        program = core.block.program
        # Only the checks know what a signal orders, and the values must not depend on them.
        if program.sync == "manual" and not program.has_signals:
            core.part(StoreBuffer, StoreBuffer).enter(core, space, start, size)

    def catch_up(self) -> None:
        while self._move_one():
            pass

    def _held(self) -> list[Pipe]:
        cores = [core for block in self.blocks.values() for core in block.cores]
        return [pipe for core in cores for pipe in core.pipes.values() if pipe.is_held and pipe.queue]

    def _must_move(self) -> bool:
        self.rouse()
        return not self.runnable or any(len(pipe.queue) > self.depth for pipe in self._held())

    def _move_one(self) -> bool:
        pipes = sorted(self._held(), key=lambda pipe: -pipe.queue[0].serial)
        whim = self._below(1 << 20)
        if pipes and whim < _WHIM * (1 << 20):
            pipes.insert(0, pipes[whim % len(pipes)])
        if any(map(_is_in_routine, pipes)):
            # No check would report a call that overtakes itself, so that is the last resort.
            ahead = [pipe for pipe in pipes if _is_ahead_in_call(pipe, pipes)]
            ahead.sort(key=lambda pipe: pipe.queue[0].serial)
            pipes = [*(pipe for pipe in pipes if pipe not in ahead), *ahead]
        for pipe in pipes:
            if whim % 8 and self._may_overtake(pipe):
                pipe.queue[0], pipe.queue[1] = pipe.queue[1], pipe.queue[0]
            if self._try(pipe):
                self._moved(pipe)
                self.settle()
                return True
        return False

    def _try(self, pipe: Pipe) -> bool:
        core, work = self.blocks[pipe.agent.block].cores[pipe.agent.core], pipe.queue[0].work
        # Work that waits for a unit flag learns only as it starts what it follows.
        if StoreBuffer not in core.parts or (work and work.handshake):
            return self._step(pipe)
        with core.part(StoreBuffer, StoreBuffer).hidden_from(core, pipe):
            return self._step(pipe)

    def _may_overtake(self, pipe: Pipe) -> bool:
        """Whether nothing makes the pipe finish its first task before its second."""
        program = self.blocks[pipe.agent.block].program
        if pipe.in_order or len(pipe.queue) < 2 or program.has_signals:
            return False
        if program.sync == "ascendc" and (pipe.name, pipe.name) in program.arch.compiler_edges:
            return False
        if _share_call(pipe.queue[0], pipe.queue[1]):
            return False
        return all(
            work
            and not (
                work.barrier_before
                or work.barrier_after
                or work.read_early
                or work.written_early
                or work.handshake
            )
            for work in (pipe.queue[0].work, pipe.queue[1].work)
        )


def _is_in_routine(pipe: Pipe) -> bool:
    moment = pipe.queue[0].moment
    return bool(moment and moment.site.surroundings.routine)


def _share_call(a: Task, b: Task) -> bool:
    return bool(a.moment and b.moment and a.moment.shares_call(b.moment))


def _is_ahead_in_call(pipe: Pipe, pipes: list[Pipe]) -> bool:
    """Whether work that its call issued before the pipe's next has yet to run."""
    first = pipe.queue[0]
    earlier = (task for each in pipes for task in each.queue if task.work and task.serial < first.serial)
    return bool(first.work) and any(_share_call(task, first) for task in earlier)
