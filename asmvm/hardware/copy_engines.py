"""The engines that copy between buffers while a core goes on."""

from collections import deque

from asmvm.hardware.clocks import Agent, Token, imported
from asmvm.hardware.cores import Block, Core
from asmvm.hardware.moments import Moment
from asmvm.model.architecture import SCALAR_PIPE
from asmvm.support.state import State

ENGINE = "DMA"
"""What reports give as its pipe."""


class Session(State):
    """One core's use of an engine. No barrier of the core covers that, so it has clocks of its own."""

    def __init__(self, owner: Core, number: int) -> None:
        self.owner, self.number = owner, number
        home = owner.block
        self.engine = Block(home.program, home.device, home.count, home.clocks, deque()).cores[0]
        self.pipe = self.engine.pipes[SCALAR_PIPE]
        self.pipe.in_order = False
        self.restart()

    def restart(self) -> None:
        self.transfers: list[tuple[Moment, Token]] = []
        """Where each was started, and what is complete once it is."""
        self.awaited = self.tested = 0

    def begin(self, index: int) -> None:
        """`index` is a block number that nothing else has."""
        self.engine.block.restart(0, self.owner.variables)
        self.engine.block.index = index
        self.pipe.restart(Agent(index, 0, SCALAR_PIPE, self.owner.name, self.owner.block.device))

    def follow_owner(self) -> None:
        block = self.owner.block
        self.pipe.learn(
            imported(block.clocks.exported(self.owner.scalar.token(), block.index), self.engine.block.index)
        )

    def complete(self, event: int) -> None:
        block, (_, token) = self.owner.block, self.transfers[event - 1]
        self.owner.learn(
            self.owner.scalar, imported(block.clocks.exported(token, self.engine.block.index), block.index)
        )
        self.awaited = max(self.awaited, event)


class SessionCount(State):
    """Engines count as blocks with negative numbers."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.begun = 0
