"""Names, and what a macro's parameters stand for."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.model.symbols import Constant, Symbol
from asmvm.source import Location
from asmvm.syntax.nodes import Name, Node


class AlreadyReported(Exception):
    """The statement uses a name whose declaration failed; saying more would only be noise."""


@dataclass(eq=False, repr=False)
class Broken(Symbol):
    """Stands in for a declaration that failed."""


class Term(NamedTuple):
    """An operand, and the scope in which it was written."""

    node: Node
    scope: "Scope"

    def substituted(self) -> "Term":
        """What it stands for, if it is a macro's parameter."""
        node, scope = self
        return scope.arguments.get(node.text, self) if isinstance(node, Name) else self

    def within(self, node: Node) -> "Term":
        return Term(node, self.scope).substituted()

    @property
    def word(self) -> str | None:
        return self.node.text if isinstance(self.node, Name) else None

    def symbol(self) -> Symbol | None:
        """What it names, if it is a declared name."""
        return self.scope.find(self.node.text) if isinstance(self.node, Name) else None


class Scope:
    """The program's own names, or those of one expansion of a macro."""

    def __init__(self, parent: "Scope | None" = None, arguments: dict[str, Term] | None = None) -> None:
        self.parent = parent
        self.arguments: dict[str, Term] = {**(parent.arguments if parent else {}), **(arguments or {})}
        self.symbols: dict[str, Symbol] = {}
        self.labels: dict[str, tuple[int, Location]] = {}

    def term(self, node: Node) -> Term:
        return Term(node, self).substituted()

    def chain(self) -> list["Scope"]:
        return [self, *self.parent.chain()] if self.parent else [self]

    def find(self, name: str) -> Symbol | None:
        symbol = self.symbols.get(name)
        if symbol is None and self.parent:
            return self.parent.find(name)
        if isinstance(symbol, Broken):
            raise AlreadyReported
        if symbol is None and (event := re.fullmatch(r"(?i)(?:\w+::)?EVENT_ID([0-9]{1,3})", name)):
            return Constant(name, next(iter(self.symbols.values())).location, int(event[1]))
        return symbol

    def require(self, name: str) -> Symbol:
        if symbol := self.find(name):
            return symbol
        known = [known for scope in self.chain() for known in list(scope.symbols)[-500:]]
        hint = wording.suggestion(name, known) or "declare it before its first use"
        raise Fault("name", f"`{name}` is not declared", help=hint, at=name)

    def declare(self, symbol: Symbol) -> None:
        if earlier := self.symbols.get(symbol.name):
            raise repeated(symbol.name, earlier.location)
        self.symbols[symbol.name] = symbol


def repeated(name: str, earlier: Location) -> Fault:
    note = Note.at(earlier.narrowed(name), "first declared here")
    return Fault("name", f"`{name}` is declared twice", help="rename one of them", at=name, notes=[note])
