"""Why a debugger stops: breakpoints, watchpoints, and the record of one stop."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, partial
from typing import Any, Literal, TypeVar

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


Placed = TypeVar("Placed")


@dataclass(eq=False)
class Point:
    number: int
    text: str
    """As it was asked for."""
    _: KW_ONLY
    is_enabled: bool = True
    is_temporary: bool = False
    """Whether it is deleted once it has stopped a move."""
    ignored: int = 0
    """How many of its next hits do not stop."""
    commands: list[str] = field(default_factory=list, repr=False)
    """What the prompt obeys when it has stopped a move."""

    def count_hit(self) -> bool:
        """Says whether this hit stops."""
        stops, self.ignored = not self.ignored, max(self.ignored - 1, 0)
        return stops


@dataclass(eq=False)
class Breakpoint(Point):
    conditions: dict[int, Evaluator | None] = field(repr=False)
    """For each site that it stands on."""
    core: int | None = None
    depths: dict[int, int] = field(default_factory=dict, repr=False)
    """For each site, how many calls lead to the place that was named."""
    reads_elements: bool = field(default=False, repr=False)
    condition: str | None = field(default=None, repr=False)


@dataclass(eq=False)
class Watchpoint(Point):
    read: Callable[[], Any] = field(repr=False)
    """The present value, or `None` while its core is not running."""
    value: Any = field(default=None, repr=False)


@dataclass(eq=False)
class ReadWatchpoint(Point):
    meets: Callable[[Core, Region, int], bool] = field(repr=False)
    """Whether it covers a byte of a region that a core reads, at a shift."""


@dataclass
class Stop:
    reason: Reason
    point: Point | None = None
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
    placed = once_placed(focus, focus.argument(text), _placed_reader)
    return lambda: (read := placed()) and read()


def once_placed(
    focus: Focus, argument: Argument, make: Callable[[Focus, Argument], Placed]
) -> Callable[[], Placed | None]:
    """Calls `make` once: now, or for a tile that has no address yet, when it has one."""
    variables, placed = focus.core.variables, cache(partial(make, focus, argument))
    if not isinstance(argument, TileArgument) or variables[argument.tile.address_variable.index] >= 0:
        placed()
        return placed
    # A bad index is refused now, although the tile has yet to be given its address.
    trial = list(variables)
    trial[argument.tile.address_variable.index] = 0
    argument.evaluate(trial)

    def if_placed() -> Placed | None:
        try:
            return placed()
        except Fault:
            return None

    return if_placed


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
