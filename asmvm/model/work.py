"""The plans that compute on a pipe, or change what a tile names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, NamedTuple, NoReturn

from asmvm.diagnostics.model import Fault
from asmvm.model import flows
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile

Action = Callable[[], int | None]
"""One issue. It returns where control goes next, or `None` for the following instruction."""

_size_of = attrgetter("size")


class Handshake(NamedTuple):
    """Hardware that keeps a full or empty bit for each `granule` bytes of a memory."""

    region: Region
    granule: int
    needs_full: bool
    """The work waits until the bits of `region` are full, or else until they are empty."""
    flips: bool
    waits: bool = True
    """If not, it flips the bits to the same end whatever they were."""


class Stackable:
    """A kernel that never raises, and can do many issues at once if each array has a new first axis."""

    __slots__ = ("for_layers", "single")

    def __init__(
        self, single: Callable[..., object], stacked: Callable[[int], Callable[..., object]] | None = None
    ) -> None:
        """`stacked` gives the kernel for that many issues, where `single` would not do."""
        self.single = single
        self.for_layers = stacked

    def stacked(self, layers: int) -> Callable[..., object]:
        return self.for_layers(layers) if self.for_layers else self.single

    def __call__(self, *arrays: Array) -> object:
        return self.single(*arrays)


class Guard:
    """Stands for a plugin's function. A caller in a hot loop may take it apart and do the catching itself."""

    __slots__ = ("function", "reraise")

    def __init__(self, function: Callable[..., Any], reraise: Callable[[Exception], NoReturn]) -> None:
        self.function, self.reraise = function, reraise

    def call(self, *arguments: object) -> Any:
        try:
            return self.function(*arguments)
        except Exception as error:  # A plugin's code may raise anything.
            self.reraise(error)


def unguarded(function: Callable[..., Any]) -> tuple[Callable[..., Any], Callable[[Exception], NoReturn]]:
    """The function behind a `Guard.call`, and what must be given its exceptions."""
    guard = getattr(function, "__self__", None)
    return (guard.function, guard.reraise) if isinstance(guard, Guard) else (function, _reraise)


def _reraise(error: Exception) -> NoReturn:
    raise error


Steps = Callable[[Region], Array]
"""The order of an instruction's accesses. For an input or an output, it gives the number of the step
that touches each element, in any shape that broadcasts. A step reads before it writes."""

FlagName = tuple[str, str, int]
"""The pipe that sets a flag, the pipe that waits for it, and its event id. A negative id stands for an order
that holds without a flag; one to S does not pass S's own stores on to the other pipes."""


@dataclass(eq=False)
class Work:
    """A computation on a pipe. Its regions are its footprint, and all that the checkers know of it.

    Any of them may lie in global memory, if it is derived from the operand that names that memory.
    """

    kernel: Callable[..., object] | None
    """Called like a ufunc, with an array for each input and then each output, which it must write
    whole. `None` copies the bits of the one input to the one output."""
    inputs: Sequence[Region]
    outputs: Sequence[Region]
    flow: flows.Flow = flows.spoils_all
    scratch: Sequence[Region] = ()
    """Written on the chip and undefined afterwards; the kernel does not see it. It may be one of
    `inputs`, the very object, if the routine destroys that source."""
    borrows: str | None = None
    """The space in whose reserved top its routine works."""
    overlap: Literal["exact", "never", "any"] | Steps = "exact"
    """How an output may share bytes with an input: element for element, not at all, freely, or so that
    no step overwrites what a later one reads."""
    barrier_before: bool = False
    barrier_after: bool = False
    read_early: Sequence[Region] = ()
    """Inputs that its routine reads first, before a barrier that covers all its other accesses."""
    written_early: Sequence[Region] = ()
    """Parts of its outputs or scratch that it also writes before that barrier."""
    read_between: Sequence[Region] = ()
    """Inputs or scratch that it reads after that barrier and before a second one, which covers the rest."""
    is_scratch_early: bool = False
    """Whether it is done with its scratch by then, which `written_early` must list."""
    atomic: bool = False
    """Whether its update of global memory is indivisible."""
    mirrored: bool = False
    """Whether the other vector core may make the same copy to global memory, with the same bits."""
    handshake: Handshake | None = None
    faults: Sequence[Fault] = ()
    """Reported each time that it runs, without stopping the run."""
    flags_before: Sequence[FlagName] = ()
    """Flags that its routine sets and at once waits for, in this order, before the work."""
    flags_after: Sequence[FlagName] = ()
    early_before_flags: bool = False
    """Whether `read_early` and `written_early` come even before `flags_before` and `barrier_before`."""
    scalar_part: Literal["early", "late"] | None = None
    """Which of its accesses S makes, if no flag from S comes first. Only those follow its stores."""
    scalar_stores: Sequence[Region] = ()
    """Parts of its outputs that the scalar unit stores, just before the last of `flags_after` if that
    is from S, and else after it."""
    narrow: "Callable[[Array], Work] | None" = None
    """For a footprint that depends on indices: given the values of the first input when the work
    runs, it returns the work to do instead, which may narrow in its turn. This one's regions then only
    say how far that may reach."""
    sub_block: int = 0
    """For a copy into a memory that only another kind of core has: which of those cores gets it."""
    twin: "Work | None" = None
    """Another such copy, which the same instruction makes to another core."""
    finished_early: Sequence[Region] = ()
    """The outputs among `written_early` that its routine does not touch after its barrier."""

    @property
    def regions(self) -> tuple[Region, ...]:
        return *self.inputs, *self.outputs, *self.scratch

    @property
    def is_empty(self) -> bool:
        """Whether it has nothing to write, and so does nothing."""
        return not any(map(_size_of, self.outputs or self.scratch))

    def may_conflict(self, other: Region, writes: bool) -> bool:
        """Whether an access to `other` can conflict with it, judged by where the regions start and end."""
        regions = self.regions if writes else (*self.outputs, *self.scratch)
        return any(region.may_meet(other) for region in regions)


def move(destination: Region, source: Region) -> Work:
    """Copy bits between two regions that have as many elements, of one size."""
    return Work(None, [source.reshaped(*destination.shape)], [destination], flows.unchanged)


@dataclass(eq=False)
class Rebind:
    """Gives a tile another address or valid shape. It takes effect at issue and touches no memory."""

    tile: DeclaredTile
    address: int | None = None
    valid: tuple[int, int] | None = None
    slot: int | None = None
    """The one slot that changes; all of them if `None`."""
    is_alias: bool = False
    """Whether the address came from another tile, which has been checked already."""

    @cached_property
    def changes(self) -> dict[int, int]:
        """The new value of each variable that it sets."""
        tile = self.tile
        changes = {}
        if self.address is not None:
            variables = tile.slot_addresses or [tile.address_variable]
            for number, variable in enumerate(variables if self.slot is None else [variables[self.slot]]):
                changes[variable.index] = self.address + number * tile.layout.size
        if self.valid:
            for pair in tile.valid_variables if self.slot is None else [tile.valid_variables[self.slot]]:
                changes.update(zip([variable.index for variable in pair], self.valid, strict=True))
        return changes
