"""The names that are visible at a site."""

from typing import Self

from asmvm.diagnostics.source import Location
from asmvm.model.symbols import Symbol


class Namespace:
    """The program's own names, or those of one expansion of a macro."""

    def __init__(self, parent: Self | None = None) -> None:
        self.parent = parent
        self.symbols: dict[str, Symbol] = {}
        self.labels: dict[str, tuple[int, Location]] = {}

    def chain(self) -> list[Self]:
        return [self, *self.parent.chain()] if self.parent else [self]
