"""Cores, and the blocks that they form."""

from collections import deque
from collections.abc import Callable, Hashable
from functools import reduce
from typing import Any, Protocol, TypeVar

import numpy as np

from asmvm.hardware.clocks import NO_BLOCKS, Agent, Clocks, Token, mask_of, unit_of
from asmvm.hardware.moments import Moment, trips_reader
from asmvm.hardware.pipes import Pipe
from asmvm.model.architecture import SCALAR_PIPE, Space
from asmvm.model.dtypes import Array
from asmvm.model.expressions import Variables
from asmvm.program.arguments import CORE_VALUES
from asmvm.program.sites import Program, Site
from asmvm.support.state import State

UNDEFINED_BYTE = 0xFF


class Part(Protocol):
    def restart(self) -> None:
        """Go back to the first state. Linked code refers to the part, and the next block reuses that code."""


AnyPart = TypeVar("AnyPart", bound=Part)
PartKey = type[AnyPart] | tuple[type[AnyPart], *tuple[Hashable, ...]]
"""A part's class, and what tells it from others of that class if there can be several."""


class Parts(State):
    """State that instructions and checkers attach to a core or a block when they first need it."""

    def __init__(self) -> None:
        self.parts: dict[PartKey[Any], Part] = {}

    def part(self, key: PartKey[AnyPart], make: Callable[[], AnyPart]) -> AnyPart:
        if key not in self.parts:
            self.parts[key] = make()
        return self.parts[key]  # type: ignore[return-value]  # The key names its class.

    def find(self, key: PartKey[AnyPart]) -> AnyPart | None:
        return self.parts.get(key)  # type: ignore[return-value]

    def parts_of(self, kind: type[AnyPart]) -> list[AnyPart]:
        return [part for part in self.parts.values() if isinstance(part, kind)]

    def restart_parts(self) -> None:
        for part in self.parts.values():
            part.restart()


class Memory(State):
    """One on-chip memory of one core."""

    def __init__(self, space: Space, program: Program) -> None:
        self.bytes = np.empty(space.size, np.uint8)
        self._fills = tuple(program.fills(space))
        self.restart()

    def restart(self) -> None:
        self.bytes.fill(UNDEFINED_BYTE)
        for part, value in self._fills:
            self.bytes[part].view(value.dtype)[...] = value


class Core(Parts):
    def __init__(self, block: "Block", position: int, woken: deque[Pipe]) -> None:
        super().__init__()
        program, arch = block.program, block.program.arch
        self.block = block
        self.position = position
        """Among the cores of its block."""
        self.kind = program.kinds[position]
        self.sub_block = program.kinds[:position].count(self.kind)
        number = f" {self.sub_block}" if program.kinds.count(self.kind) > 1 else ""
        self.title = f"{self.kind} core{number}" if len(program.kinds) > 1 else ""
        """Tells it from the other cores of its block."""
        names = next((kind.pipes for kind in arch.core_kinds if kind.name == self.kind), arch.pipes)
        first = position * fields_per_core(program)
        self.pipes = {
            name: Pipe(name, field, block.clocks, woken, name == SCALAR_PIPE or name in arch.ordered_pipes)
            for field, name in enumerate(arch.pipes, first + 1)
        }
        self.own_pipes = frozenset(names)
        """The pipes that a core of its kind really has."""
        self.scalar = self.pipes[SCALAR_PIPE]
        # Loads are counted apart from stores, because later issue follows a load but not a store.
        self.load_unit, self.load_mask = unit_of(first), mask_of(first)
        self.variables: Variables = []
        self.calls: list[int] = []
        self.code: list[Any] = []

    def restart(self, variables: Variables) -> None:
        block, sub_blocks = self.block, self.block.program.kinds.count(self.kind)
        device = f"device {block.device}" * (block.program.devices > 1)
        self.name = ", ".join(filter(None, [device, f"block {block.number}" * (block.count > 1), self.title]))
        self.variables[:] = variables
        self.variables[: len(CORE_VALUES)] = (
            block.number,
            block.count,
            self.sub_block,
            sub_blocks,
            block.device,
        )
        self.pc = 1
        self.unjoined_store = 0
        """Under `.sync auto`, the stamp of the first copy to global memory since S last waited for one."""
        self.calls.clear()
        self.is_stalled = self.has_ended = False
        for pipe in self.pipes.values():
            pipe.restart(Agent(block.index, self.position, pipe.name, self.name, block.device))
        self.restart_parts()

    def memory(self, space: Space) -> Array:
        return self.part((Memory, space.name), lambda: Memory(space, self.block.program)).bytes

    def holder(self, space: Space, sub_block: int = 0) -> "Core":
        """The core whose memory is meant: this one, unless only another kind in its block has that space."""
        if space.core in (None, self.kind):
            return self
        holders = [core for core in self.block.cores if core.kind == space.core]
        return holders[sub_block] if holders else self

    def pipe_for_work(self, name: str) -> Pipe:
        """Under `.sync auto` all work runs as written, which is how the scalar unit runs its own."""
        return self.scalar if self.block.program.sync == "auto" else self.pipes[name]

    def moment(self, site: Site, pipe: Pipe | None = None) -> Moment:
        return Moment(site, trips_reader(site)(self.variables), (pipe or self.scalar).agent)

    def learn(self, pipe: Pipe, token: Token) -> None:
        """A pipe has waited for something. What S waits for precedes everything that is issued later."""
        for each in self.pipes.values() if pipe is self.scalar else (pipe,):
            if each.queue and each is not pipe:
                each.learn_in_turn(token)
            else:
                each.learn(token)

    def count_load(self, stamp: int) -> None:
        """A scalar load precedes everything that is issued later."""
        unit = self.load_unit
        for pipe in self.pipes.values():
            if pipe.busy and pipe.queue and pipe is not self.scalar:
                pipe.learn_in_turn((stamp, NO_BLOCKS))
            else:
                pipe.known += unit

    def join_pipes(self) -> bool:
        """Order all earlier work before all later work, or say that some is still queued."""
        if not self.is_drained:
            return False
        token = reduce(self.block.clocks.union, [pipe.token() for pipe in self.pipes.values()])
        for pipe in self.pipes.values():
            pipe.known, pipe.far = token
        self.unjoined_store = 0
        return True

    @property
    def is_drained(self) -> bool:
        """Whether the pipes other than S have nothing queued."""
        return not any(pipe.queue for pipe in self.pipes.values() if pipe is not self.scalar)


class Block(Parts):
    """The cores that share a `BLOCK_IDX`. Once it ends, it can run as another block of its device."""

    def __init__(self, program: Program, device: int, count: int, clocks: Clocks, woken: deque[Pipe]) -> None:
        super().__init__()
        self.program = program
        self.device = device
        self.count = count
        """Of the blocks of one device."""
        self.clocks = clocks
        self.cores = [Core(self, position, woken) for position in range(len(program.kinds))]

    def restart(self, number: int, variables: Variables) -> None:
        self.number = number
        """Its `BLOCK_IDX`."""
        self.index = self.device * self.count + number
        """Among the blocks of all devices."""
        for core in self.cores:
            core.restart(variables)
        self.restart_parts()


def fields_per_core(program: Program) -> int:
    return len(program.arch.pipes) + 1
