"""Decides what moves next."""

from collections import deque
from typing import NoReturn

from asmvm.hardware.cores import Block, Core
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.pipes import Pipe, Task
from asmvm.machine.events import Listener, PipeStep
from asmvm.model.architecture import Space
from asmvm.support.state import State


class Pause(Exception):
    """The current instruction has been issued, and its core issues no more for now."""


class Scheduler(State):
    """Lets every instruction take effect as soon as it may, and runs a core until it stalls."""

    TURN = 1 << 16
    BLOCKS_AHEAD = 1
    """How many blocks start together."""
    HOLDS_WORK = False
    """Whether the work of a held pipe waits to be chosen."""

    def __init__(self, memory: GlobalMemory) -> None:
        self.memory = memory
        self.blocks: dict[int, Block] = {}
        """Those that have started and not ended."""
        self.runnable: deque[Core] = deque()
        self.woken: deque[Pipe] = deque()
        self.sleeping: dict[Core, int] = {}
        """Cores that poll in vain, each with the version of memory that it has seen."""
        self._listeners: list[Listener] = []
        """Those that see every task."""
        self._step: PipeStep = Pipe.step

    def show_tasks_to(self, listener: Listener) -> None:
        self._listeners.append(listener)
        self._step = listener.pipe_step(self._step)
        for block in self.blocks.values():
            self._hold(block)

    def _hold(self, block: Block) -> None:
        for core in block.cores:
            for pipe in core.pipes.values():
                pipe.is_held = pipe.busy = bool(self._listeners) or pipe is not core.scalar

    def admit(self, block: Block) -> None:
        if self._listeners or self.HOLDS_WORK:
            self._hold(block)
        self.blocks[block.index] = block
        self.runnable.extend(block.cores)

    def next_turn(self) -> tuple[Core, int] | None:
        """A core, and how many instructions it may issue before the others have their turn."""
        self.rouse()
        return (self.runnable.popleft(), self.TURN) if self.runnable else None

    def sleep(self, core: Core) -> NoReturn:
        self.sleeping[core] = self.memory.version
        raise Pause

    def rouse(self) -> None:
        for core in [core for core, version in self.sleeping.items() if version != self.memory.version]:
            del self.sleeping[core]
            self.runnable.append(core)

    def submit(self, core: Core, pipe: Pipe, task: Task) -> None:
        """Issue a task. If it is one of S and cannot run yet, issue stalls."""
        for listener in self._listeners:
            listener.task_queued(core, task)
        pipe.queue.append(task)
        pipe.busy = True
        if len(pipe.queue) == 1:
            self.woken.append(pipe)
        self.settle()
        if core.scalar.queue:
            core.is_stalled = True
            raise Pause

    def note_store(self, core: Core, space: Space, start: int, size: int) -> None:
        """A scalar store to an on-chip memory is about to take effect."""

    def catch_up(self) -> None:
        """Let all that has been issued take effect, as far as it may."""

    def settle(self) -> None:
        """Run the woken pipes as far as they go."""
        step, holds = self._step, self.HOLDS_WORK
        while self.woken:
            pipe = self.woken.popleft()
            if pipe.queue and not (holds and pipe.is_held) and step(pipe):
                while pipe.queue and step(pipe):
                    pass
                self._moved(pipe)

    def _moved(self, pipe: Pipe) -> None:
        core = self.blocks[pipe.agent.block].cores[pipe.agent.core]
        if core.scalar.queue:
            # S may be waiting for its own core's pipes.
            if pipe is not core.scalar:
                self.woken.append(core.scalar)
        elif core.is_stalled:
            core.is_stalled = False
            self.runnable.append(core)
