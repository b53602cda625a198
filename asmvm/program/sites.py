"""An assembled program: a list of sites, each of which issues as one step."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from asmvm.diagnostics.model import Fault, Note
from asmvm.diagnostics.source import CallChain, Location, Source
from asmvm.model.architecture import SCALAR_PIPE, Architecture, Space
from asmvm.model.controls import ControlRegister
from asmvm.model.dtypes import DType, Number
from asmvm.model.expressions import Expr, Variable, Variables
from asmvm.model.fixes import Spelling
from asmvm.model.instructions import Form, Target
from asmvm.model.plans import Plan
from asmvm.model.symbols import Buffer, DeclaredTile, LocalQueue, Parameter, Register, Symbol
from asmvm.program.arguments import Argument
from asmvm.program.namespace import Namespace
from asmvm.program.templates import Template
from asmvm.support.state import Cache

SYNC_MODES = ("manual", "ascendc", "auto")


@dataclass(frozen=True, eq=False)
class Routine:
    """The `.routine` blocks of one name: a place where a library is called."""

    name: str
    location: Location
    """Of the first block."""
    call_number: int
    """The variable whose value tells one call from the next."""


class Surroundings(NamedTuple):
    """What encloses a statement in the text."""

    counters: tuple[Register, ...] = ()
    calls: CallChain = ()
    allowed: frozenset[str] = frozenset()
    section: str | None = None
    in_vector_function: bool = False
    routine: Routine | None = None
    library: CallChain = ()
    """As in `Line.library`."""

    def call_notes(self) -> list[Note]:
        callers = (
            Note.at(place.narrowed(name), f"in this call of `{name}`") for name, place in reversed(self.calls)
        )
        return [*self._library_notes(), *callers]

    def _library_notes(self) -> list[Note]:
        """Only the innermost frame shows its line, or the library would crowd out the program."""
        if not self.library:
            return []
        *outer, (innermost, place) = self.library
        notes = [Note.at(place, f"in the library, `{self.library[0][0]}` comes down to this")]
        if outer:
            steps = (f"{name} ({os.path.basename(at.source.name)}:{at.line})" for name, at in outer)
            notes.append(Note(f"the library's calls are {' -> '.join([*steps, innermost])}"))
        return notes


class Site:
    """One instruction at one place in the expanded program."""

    pc: int
    mnemonic: str
    shown: str
    """What reports call it, in the language of its source."""
    location: Location
    surroundings: Surroundings

    @property
    def culprit(self) -> Routine | int:
        """Equal for the sites that a report counts as one."""
        return self.surroundings.routine or self.pc

    def fold(self, fixed: Mapping[int, Number]) -> None:
        """Simplify, given the variables that nothing ever changes."""


class Assign(Site):
    """Sets variables, all at once. `check` may refuse the new values."""

    def __init__(
        self, variables: Sequence[int], values: Sequence[Expr], check: Callable[..., object] | None = None
    ) -> None:
        self.variables = variables
        self.values = values
        self.check = check

    def fold(self, fixed: Mapping[int, Number]) -> None:
        self.values = [value.fold(fixed) for value in self.values]


class Jump(Site):
    """Goes to `target` if `condition` is absent or true; as a call, it remembers the way back."""

    def __init__(self, condition: Expr | None = None, *, is_call: bool = False) -> None:
        self.condition = condition
        self.is_call = is_call
        self.target = 0


class Return(Site):
    pass


class VectorBoundary(Site):
    """VF or ENDVF."""

    may_spill = False
    """Whether the function may have more live registers than the chip."""


class Section(Site):
    """A `.core`. A core of another kind goes on at `end`."""

    def __init__(self, kind: str, count: int | None = None) -> None:
        self.kind = kind
        self.count = count
        """How many such cores a block of several kinds has, if not as many as the chip gives it."""
        self.end = 0


class EnterLoop(Site):
    """A FOR. It reads its bounds once, into two variables of its own from `bounds` on."""

    def __init__(self, counter: Register, bounds: int, start: Expr, stop: Expr, step: Expr) -> None:
        self.counter = counter
        self.bounds = bounds
        self.start, self.stop, self.step = start, stop, step
        self.exit = 0


class RepeatLoop(Site):
    def __init__(self, loop: EnterLoop) -> None:
        self.loop = loop


class Assert(Site):
    def __init__(
        self, condition: Expr, reason: str, registers: Sequence[Register | Parameter], *, stops: bool
    ) -> None:
        self.stops = stops
        """Otherwise its failure is the warning `debug-assert`."""
        self.condition = condition
        self.reason = reason
        self.registers = registers


class WithArguments(Site):
    def __init__(self, arguments: Sequence[Argument]) -> None:
        self.arguments = arguments

    def fold(self, fixed: Mapping[int, Number]) -> None:
        for argument in self.arguments:
            argument.fold(fixed)


class Print(WithArguments):
    def __init__(self, arguments: Sequence[Argument], template: Template | None = None) -> None:
        super().__init__(arguments)
        self.template = template


class DeclareQueue(WithArguments):
    """Makes a queue within the core. Its argument gives the buffers' addresses and size, the first
    buffer id, and the pool."""

    def __init__(self, queue: LocalQueue, buffers: Argument) -> None:
        super().__init__([buffers])
        self.queue = queue


class Issue(WithArguments):
    """An instruction that a plugin defines."""

    def __init__(self, form: Form, target: Target, arguments: Sequence[Argument], pipe: str | None) -> None:
        super().__init__(arguments)
        self.form = form
        self.target = target
        self.pipe = pipe
        self.kinds: frozenset[str] | None = None
        """The kinds of core that can run it; `None` if all can."""
        self.plans: Cache[Any, tuple[Plan, list[Any]]] = Cache()
        """The plan and the operands for each state of the variables that it has met."""

    def repeated(self) -> "Issue":
        """The same instruction for another place. The two share their arguments."""
        site = Issue(self.form, self.target, self.arguments, self.pipe)
        site.kinds = self.kinds
        return site

    def on_pipe(self, pipe: str) -> "Issue":
        """The site as the part of its work that runs on another pipe is reported."""
        if pipe not in self._on_pipes:
            self._on_pipes[pipe] = copy.copy(self)
            self._on_pipes[pipe].pipe = pipe
        return self._on_pipes[pipe]

    @cached_property
    def _on_pipes(self) -> "dict[str | None, Issue]":
        return {self.pipe: self}

    def require_core(self, kind: str | None) -> None:
        if self.kinds is not None and kind not in self.kinds:
            needed = min(self.kinds)
            message = f"{self.mnemonic} needs a {needed} core, but this code runs on a {kind} core"
            raise Fault("operand", message, help=f"move it under `.core {needed}`")


class ControlVariables(NamedTuple):
    """Where a core keeps a control register."""

    value: Variable
    setter: Variable
    """The site that last changed it, or 0."""


@dataclass(eq=False)
class Program:
    source: Source
    arch: Architecture
    sync: str = "manual"
    blocks: int = 1
    """On each device."""
    devices: int = 1
    saturate: bool = False
    spelling: Spelling = field(default_factory=Spelling)
    """How helps and `sync` write what they propose."""
    sites: list[Site] = field(default_factory=list)
    """The first is a placeholder, so that no jump has the target 0."""
    variables: Variables = field(default_factory=list)
    """The value of each variable when a core starts."""
    controls: dict[ControlRegister, ControlVariables] = field(default_factory=dict)
    buffers: list[Buffer] = field(default_factory=list)
    parameters: list[Buffer | Parameter] = field(default_factory=list)
    tiles: list[DeclaredTile] = field(default_factory=list)
    placed: dict[DeclaredTile, int] = field(default_factory=dict)
    """The addresses that the assembler chose."""
    placed_in: dict[str, list[DeclaredTile]] = field(default_factory=dict)
    """Those tiles for each memory, by rising address. They never overlap."""
    homes: dict[DeclaredTile, int] = field(default_factory=dict)
    """The first constant address of each tile that has one."""
    mirrored_kinds: frozenset[str] = frozenset()
    """The kinds whose cores in one block may all make the same copy, with the same bits."""
    kinds: tuple[str | None, ...] = (None,)
    """The kind of each core of a block."""
    names: Mapping[str, Symbol] = field(default_factory=dict)
    scopes: list[Namespace] = field(default_factory=list)
    """The names that are visible at each site. The first has the program's own."""
    defines: dict[str, Number | DType] = field(default_factory=dict)
    """The overrides that have met their `.const`."""
    waivable_faults: dict[Location, tuple[Fault, Surroundings]] = field(default_factory=dict)
    """Faults of the text that a run reports, since its caller may waive them."""
    records: Mapping[str, Any] = field(default_factory=dict)
    """The structured numpy type of each buffer that a front end knows to hold a struct."""
    assumptions: list[str] = field(default_factory=list)
    call_numbers: set[int] = field(default_factory=set)
    """The variables that number the calls of routines."""
    library: str | None = None
    """The folder of the library that a front end ran it through."""

    def fills(self, space: Space) -> list[tuple[slice, Any]]:
        """The bytes of each tile that starts out filled, and the value of its elements."""
        return [
            (slice(self.homes[tile], self.homes[tile] + tile.size), tile.dtype.scalar(tile.fill))
            for tile in self.tiles
            if tile.space is space and tile.fill is not None
        ]

    @cached_property
    def can_poll(self) -> bool:
        """Whether a core could see global memory change: it has scalar accesses, or a signal buffer."""
        return any(buffer.signal for buffer in self.buffers) or any(
            isinstance(site, Issue) and site.pipe == SCALAR_PIPE for site in self.sites
        )

    @cached_property
    def has_signals(self) -> bool:
        """Whether an access to global memory could order two cores."""
        forms = {site.form for site in self.sites if isinstance(site, Issue)}
        operands = (operand for form in forms for operand in form.operands)
        return any(buffer.signal for buffer in self.buffers) or any(each.takes.signal for each in operands)

    @property
    def signals_overtake_auto(self) -> bool:
        """No compiler makes a signal to another device wait for the copies before it."""
        return self.sync == "auto" and self.devices > 1 and self.has_signals

    @cached_property
    def has_local_queues(self) -> bool:
        return any(isinstance(site, DeclareQueue) for site in self.sites)

    @cached_property
    def labels(self) -> dict[str, list[int]]:
        """The sites at each label, of which a macro's has one for each call."""
        found: dict[str, list[int]] = {}
        for scope in dict.fromkeys(self.scopes):
            for name, (pc, _) in scope.labels.items():
                found.setdefault(name, []).extend([pc] * (pc < len(self.sites)))
        return found

    @cached_property
    def runs_once(self) -> list[bool]:
        """For each site, whether it is sure that no core comes back to it."""
        steps = [0] * (len(self.sites) + 1)  # In the number of loops around a site.
        for site in self.jumps_back:
            steps[site.loop.pc if isinstance(site, RepeatLoop) else site.target] += 1
            steps[site.pc + 1] -= 1
        has_calls = any(isinstance(site, Return) for site in self.sites)
        return [not loops for loops in accumulate(steps, initial=int(has_calls))][1:]

    @cached_property
    def jumps_back(self) -> list[Jump | RepeatLoop]:
        """The sites that close a loop of any kind."""
        return [
            site
            for site in self.sites
            if isinstance(site, RepeatLoop)
            or (isinstance(site, Jump) and not site.is_call and site.target <= site.pc)
        ]
