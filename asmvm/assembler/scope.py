"""Names, and what a macro's parameters stand for."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from asmvm.assembler.repeats import Repeats
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.diagnostics.source import Location
from asmvm.model.symbols import Constant, Symbol
from asmvm.program.namespace import Namespace
from asmvm.syntax.lines import Statement
from asmvm.syntax.nodes import Name, Node

_NAMES_COMPARED = 30
"""A suggestion is sought among this many of the names that are most alike at first sight."""
_EVENT_ID = re.compile(r"(?i)(?:\w+::)?EVENT_ID([0-9]{1,3})")
LOST = Name("<lost>")
"""What a front end's variable stands for where its value is not known."""


class Misspelt(Fault):
    """Seeks its help only if that is read: the search is slow, and a repeated fault is shown once."""

    def __init__(self, code: str, message: str, find_help: Callable[[], str], at: str) -> None:
        super().__init__(code, message, at=at)
        del self.help
        self._find_help = find_help

    @cached_property
    def help(self) -> str:  # type: ignore[override]
        return self._find_help()


class AlreadyReported(Exception):
    """The statement uses a name whose declaration failed; saying more would only be noise."""


@dataclass(eq=False, repr=False)
class Broken(Symbol):
    """Stands in for a declaration that failed."""


class Term(NamedTuple):
    """An operand, and the scope in which it was written."""

    node: Node
    scope: "Scope"

    def within(self, node: Node) -> "Term":
        return self.scope.term(node)

    @property
    def word(self) -> str | None:
        return self.node.text if isinstance(self.node, Name) else None

    def symbol(self) -> Symbol | None:
        """What it names, if it is a declared name."""
        return self.scope.find(self.node.text) if isinstance(self.node, Name) else None


@dataclass(eq=False)
class Macro:
    name: str
    location: Location
    parameters: list[str]
    body: list[Statement]
    scope: "Scope"
    allowed: frozenset[str]
    """What is waived where it is defined."""


class Scope(Namespace):
    """With what only the assembler can read: the arguments of a macro's call, and the program's macros."""

    def __init__(self, parent: "Scope | None" = None, arguments: dict[str, Term] | None = None) -> None:
        super().__init__(parent)
        self.arguments: dict[str, Term] = {**(parent.arguments if parent else {}), **(arguments or {})}
        self.macros: dict[str, Macro] = parent.macros if parent else {}
        self.repeats: Repeats = parent.repeats if parent else Repeats()
        self.callers: tuple[Scope, ...] = parent.callers if parent else ()
        """For the debugger: the scope of each macro call that led here, outermost first."""

    def term(self, node: Node) -> Term:
        """What an operand that is written here stands for."""
        if self.arguments and isinstance(node, Name) and node.text in self.arguments:
            return self.arguments[node.text]
        return Term(node, self)

    def find(self, name: str) -> Symbol | None:
        symbol = self.symbols.get(name)
        if symbol is None and self.parent:
            self.repeats.note_absent(name)
            return self.parent.find(name)
        if isinstance(symbol, Broken):
            raise AlreadyReported
        if symbol is None and (event := _EVENT_ID.fullmatch(name)):
            return Constant(name, next(iter(self.symbols.values())).location, int(event[1]))
        return symbol

    def require(self, name: str) -> Symbol:
        if symbol := self.find(name):
            return symbol
        if name == LOST.text:
            advice = "print the expression that computes it, or stop on a line that uses it"
            raise Fault("name", "the compiler keeps no value for that variable here", help=advice)

        def hint() -> str:
            latest = (known for scope in self.chain() for known in islice(reversed(scope.symbols), 500))
            return nearest(name, latest) or "declare it before its first use"

        raise Misspelt("name", f"`{name}` is not declared", hint, at=name)

    def declare(self, name: str, symbol: Symbol) -> None:
        if earlier := self.symbols.get(name):
            raise repeated(symbol.name, earlier.location)
        self.symbols[name] = symbol
        self.repeats.note_declared(name)


def nearest(name: str, names: Iterable[str]) -> str:
    """A suggestion that stays quick among many names."""
    letters = set(name.lower())
    alike = sorted(names, key=lambda each: len(letters ^ set(each.lower())) + abs(len(each) - len(name)))
    return wording.suggestion(name, alike[:_NAMES_COMPARED])


def repeated(name: str, earlier: Location) -> Fault:
    note = Note.at(earlier.narrowed(name), "first declared here")
    return Fault("name", f"`{name}` is declared twice", help="rename one of them", at=name, notes=[note])
