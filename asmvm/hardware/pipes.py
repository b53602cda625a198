"""Pipes, the tasks that queue on them, and the semaphores that they wait for."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from asmvm.diagnostics.model import Fault
from asmvm.hardware.clocks import COUNT_BITS, NO_BLOCKS, Agent, Clocks, Token, mask_of, unit_of
from asmvm.hardware.moments import Moment
from asmvm.model.work import Work
from asmvm.support.state import State


class Awaitable(State):
    """Something that a pipe can be stalled on."""

    title: str
    """Completes "waits for"."""

    def __init__(self) -> None:
        self.waiting: list[Pipe] = []

    def hold(self, pipe: "Pipe") -> None:
        if pipe not in self.waiting:
            self.waiting.append(pipe)

    def wake(self) -> None:
        for pipe in self.waiting:
            pipe.woken.append(pipe)
        self.waiting.clear()


class Semaphore(Awaitable):
    """Hands the n-th token that is posted to the n-th taker."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens: deque[Token] = deque()

    def post(self, token: Token) -> None:
        self.tokens.append(token)
        self.wake()

    def take(self, pipe: "Pipe") -> Token | None:
        if self.tokens:
            return self.tokens.popleft()
        self.hold(pipe)
        return None


class Task(NamedTuple):
    """An instruction that has been issued to a pipe and has not taken effect."""

    moment: Moment | None
    """`None` for the machine's own bookkeeping."""
    attempt: Callable[[], bool]
    """Takes effect and says so, or says that it cannot yet."""
    work: Work | None = None
    awaits: Awaitable | None = None
    posts: Awaitable | None = None
    serial: int = 1 << 62
    """Its place in the order of issue, where the scheduler cares."""


class TaskFailed(Exception):
    def __init__(self, fault: Fault, moment: Moment) -> None:
        self.fault = fault
        self.moment = moment


class Pipe(State):
    def __init__(self, name: str, field: int, clocks: Clocks, woken: "deque[Pipe]", in_order: bool) -> None:
        self.name = name
        self.unit, self.mask = unit_of(field), mask_of(field)
        self.others = (1 << clocks.guards.bit_length()) - 1 ^ self.mask
        self.clocks = clocks
        self.woken = woken
        """The machine's list of pipes that may be able to move."""
        self.in_order = in_order
        """Whether it finishes each instruction before it starts the next."""
        self.queue: deque[Task] = deque()
        self.is_held = False
        """Whether every task must queue, because the scheduler decides when it runs."""

    def restart(self, agent: Agent) -> None:
        self.agent = agent
        self.busy = self.is_held
        """Whether new work must queue."""
        self.stamp = 0
        """How much work it has started, as a field of a clock."""
        self.known = 0
        """What is complete before its next work starts."""
        self.far = NO_BLOCKS

    def token(self) -> Token:
        """What is complete once all its work so far is."""
        return self.known & self.others | self.stamp, self.far

    def learn(self, token: Token) -> None:
        near, far = token
        # This is `Clocks.join`, written out because every wait runs it.
        known, guards = self.known, self.clocks.guards
        is_ahead = ((known | guards) - near) & guards
        self.known = (
            near ^ ((known ^ near) & (is_ahead - (is_ahead >> COUNT_BITS))) if is_ahead != guards else known
        )
        if far is not self.far:
            self.far = self.clocks.merge(self.far, far)

    def learn_in_turn(self, token: Token) -> None:
        """Learn something that holds only for the work that is issued from now on."""
        if self.queue:
            self.queue.append(Task(None, always(self.learn, token)))
        else:
            self.learn(token)

    def barrier(self) -> None:
        self.known = self.known & self.others | self.stamp

    def tick(self) -> int:
        """Count an event that is complete before the next one starts, and give its stamp."""
        self.stamp = stamp = self.stamp + self.unit
        self.known = self.known & self.others | stamp
        return stamp

    def step(self) -> bool:
        """Run the first task, if it can run."""
        task = self.queue[0]
        try:
            if not task.attempt():
                return False
        except Fault as fault:
            assert task.moment
            raise TaskFailed(fault, task.moment) from None
        self.queue.popleft()
        self.busy = self.is_held or bool(self.queue)
        return True


def always(effect: Callable[..., object], *arguments: object) -> Callable[[], bool]:
    """The attempt of a task that nothing can stall."""

    def attempt() -> bool:
        effect(*arguments)
        return True

    return attempt
