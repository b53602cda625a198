"""Why a debugger stops: breakpoints, watchpoints, and the record of one stop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, Literal

from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.registers import contents_of
from asmvm.machine.view import located
from asmvm.model.expressions import Evaluator
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.program.arguments import Argument, RegisterArgument, TileArgument
from asmvm.tools.debugger.places import Focus

Reason = Literal["step", "breakpoint", "watchpoint", "diagnostic", "nan", "start", "end", "interrupted"]


@dataclass(eq=False)
class Breakpoint:
    number: int
    text: str
    """As it was asked for."""
    conditions: dict[int, Evaluator | None] = field(repr=False)
    """For each site that it stands on."""
    core: int | None = None
    depths: dict[int, int] = field(default_factory=dict, repr=False)
    """For each site, how many calls lead to the place that was named."""


@dataclass(eq=False)
class Watchpoint:
    number: int
    text: str
    read: Callable[[], Any] = field(repr=False)
    """The present value, or `None` while its core is not running."""
    value: Any = field(default=None, repr=False)


@dataclass
class Stop:
    reason: Reason
    point: Breakpoint | Watchpoint | None = None
    old: Any = None
    new: Any = None
    """Of a watchpoint, in the direction of the run, whichever way the debugger moved."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """Those that this move has brought."""
    message: str = ""
    printed: list[str] = field(default_factory=list)
    """The lines that PRINT wrote on the way."""


def reader(focus: Focus, text: str) -> Callable[[], Any]:
    """What a watchpoint reads with."""
    argument, variables = focus.argument(text), focus.core.variables
    if not isinstance(argument, TileArgument) or variables[argument.tile.address_variable.index] >= 0:
        return _placed_reader(focus, argument)
    # A bad index is refused now, although the tile has yet to be given its address.
    trial = list(variables)
    trial[argument.tile.address_variable.index] = 0
    argument.evaluate(trial)
    placed = cache(partial(_placed_reader, focus, argument))

    def read_once_placed() -> Any:
        try:
            return placed()()
        except Fault:
            return None

    return read_once_placed


def _placed_reader(focus: Focus, argument: Argument) -> Callable[[], Any]:
    machine = focus.machine
    place, shift = located(machine, focus.core, argument)
    index, position = focus.core.block.index, focus.core.position

    def read_on(core: Core) -> Any:
        if isinstance(place, Region):
            return place.read(machine.memory_of(core, place), shift=shift).copy()
        if isinstance(argument, RegisterArgument):
            contents = contents_of(core, place)
            return contents.bytes.view(bool if contents.is_mask else place.dtype.numpy).copy()
        try:
            return argument.evaluate(core.variables)
        except Fault:
            return None

    def read() -> Any:
        # Another block may have taken over the objects of the one that is watched.
        if block := machine.scheduler.blocks.get(index):
            return read_on(block.cores[position])
        return read_on(focus.core) if focus.core.block.index == index else None

    is_shared = isinstance(place, Region) and isinstance(place.owner, Buffer)
    return (lambda: read_on(focus.core)) if is_shared else read
