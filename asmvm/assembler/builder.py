"""The program under construction, and where in the text the assembler is."""

import enum
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, NoReturn, TypeVar

from asmvm.assembler.scope import AlreadyReported, Scope
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.report import Report, Stopped
from asmvm.diagnostics.source import Location
from asmvm.model.architecture import Architecture
from asmvm.model.controls import ControlRegister
from asmvm.model.dtypes import I64
from asmvm.model.expressions import Variable
from asmvm.model.front_ends import Translated
from asmvm.model.symbols import Constant, DeclaredTile, Parameter
from asmvm.program.arguments import CORE_VALUES, StorageArgument
from asmvm.program.sites import ControlVariables, Program, Section, Site, Surroundings
from asmvm.registry import Registry

AnySite = TypeVar("AnySite", bound=Site)
DEVICE_COUNT = "DEVICE_NUM"
_CONSTANTS = {"inf": math.inf, "INFINITY": math.inf, "nan": math.nan, "true": 1, "false": 0}


class Settings(NamedTuple):
    """What the caller overrides."""

    arch: str | None = None
    sync: str | None = None
    defines: Mapping[str, object] = {}
    saturate: bool | None = None
    include: Sequence[str] = ()
    """Folders in which to look for included files."""
    is_editable: bool = False
    """Whether instructions typed later may move or reshape any tile, so that nothing may be folded."""
    link: Sequence[str] = ()
    """For a front end: the program's other files."""
    library: str | None = None
    """For a front end: the folder of a vendor's library to run through."""
    devices: int | None = None


class Reach(enum.IntEnum):
    """Whether a statement runs. A value that is out of range in code that may not is no fault yet."""

    ALWAYS = 0
    MAYBE = 1
    DOUBTFUL = 2
    """Behind a branch whose constant condition holds: it runs only if a label leads back to it."""
    NEVER = 3


class Builder:
    def __init__(self, program: Program, settings: Settings, registry: Registry) -> None:
        """Goes on with a program, or starts it if it has no sites."""
        self.program = program
        self.settings = settings
        self.registry = registry
        self.report = Report()
        self.location = Location(program.source)
        self.mnemonic = ""
        self.surroundings = Surroundings()
        self.reach = Reach.ALWAYS
        self._shown_names = program.source.names if isinstance(program.source, Translated) else {}
        self.arch_was_used = self.device_count_was_used = False
        self.changing: set[int] = set()
        """The variables that do not keep their first value."""
        self.reaches: list[Reach] = []
        self.sections: list[Section] = []
        self.terms = 0
        """How much of the current statement has been resolved."""
        self.whole_tiles: dict[DeclaredTile, StorageArgument] = {}
        """One argument serves every operand that is only the tile's name."""
        self.first_queued = next((tile for tile in program.tiles if tile.is_queued), None)
        self.later: list[tuple[Location, Surroundings, Callable[[], None]]] = []
        own_names = program.scopes[0] if program.sites else Scope(self._builtins())
        assert isinstance(own_names, Scope) and own_names.parent
        self.builtins, self.globals, self.scope = own_names.parent, own_names, own_names
        if not program.sites:
            program.names = own_names.symbols
            self.emit(Site())

    def _builtins(self) -> Scope:
        scope = Scope()
        for name in CORE_VALUES:
            scope.declare(name, Parameter(name, self.location, I64, self.variable(changing=True)))
        for name, value in {**_CONSTANTS, DEVICE_COUNT: self.program.devices}.items():
            scope.declare(name, Constant(name, self.location, value))
        return scope

    @property
    def arch(self) -> Architecture:
        self.arch_was_used = True
        return self.program.arch

    @property
    def next_pc(self) -> int:
        return len(self.program.sites)

    def shown(self, name: str) -> str:
        """What messages call a declared name."""
        return self._shown_names.get(name, name)

    def variable(self, first_value: Hashable = 0, *, changing: bool = False) -> Variable:
        variable = Variable(len(self.program.variables), isinstance(first_value, float))
        self.program.variables.append(first_value)
        if changing:
            self.changing.add(variable.index)
        return variable

    def control(self, register: ControlRegister) -> ControlVariables:
        controls = self.program.controls
        if register not in controls:
            controls[register] = ControlVariables(self.variable(register.initial), self.variable())
        return controls[register]

    def emit(self, site: AnySite) -> AnySite:
        site.pc, site.mnemonic = self.next_pc, self.mnemonic
        routine, spelling = self.surroundings.routine, self.program.spelling
        site.shown = routine.name if routine else spelling.instruction(self.mnemonic, self.location)
        site.location, site.surroundings = self.location, self.surroundings
        self.program.sites.append(site)
        self.reaches.append(self.reach)
        self.program.scopes.append(self.scope)
        return site

    def allow(self, codes: frozenset[str]) -> None:
        """Waive these codes, and no others, in the statements that follow."""
        self.surroundings = self.surroundings._replace(allowed=codes)

    def at_end(self, check: Callable[[], None]) -> None:
        """Do something once every tile is placed, reporting its fault at the current statement."""
        self.later.append((self.location, self.surroundings, check))

    def run_deferred(self) -> None:
        for location, surroundings, check in self.later:
            with self.reporting(location, surroundings):
                check()
        self.later.clear()

    def add(self, fault: Fault, location: Location, surroundings: Surroundings) -> None:
        for each in (fault, *fault.others):
            describe = lambda each=each: each.located(location, surroundings.call_notes())  # noqa: E731
            self.report.add(each.code, (location, each.message), describe)

    def refuse(self, message: str, hint: str) -> NoReturn:
        """Report that the current statement passes a limit, and assemble no more."""
        self.add(Fault("limit", message, help=hint), self.location, self.surroundings)
        raise Stopped

    def reporting(self, location: Location, surroundings: Surroundings) -> "_Reporting":
        """A context that reports a fault at that place, and goes on."""
        return _Reporting(self, location, surroundings)


class _Reporting:
    """Entered for every site and tile, for which `contextmanager` is too slow."""

    def __init__(self, builder: Builder, location: Location, surroundings: Surroundings) -> None:
        self._builder, self._location, self._surroundings = builder, location, surroundings

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Fault):
            self._builder.add(error, self._location, self._surroundings)
        return isinstance(error, (Fault, AlreadyReported))
