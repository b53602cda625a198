"""Program text, and places in it."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Final, NamedTuple

PACKAGED_PROGRAMS = "asmvm.programs"


class Source:
    """One file's text, with its line endings made uniform."""

    __slots__ = ("helps", "lines", "name", "reworded", "text")

    def __init__(
        self,
        name: str,
        text: str,
        helps: Mapping[str, str] | None = None,
        reworded: Callable[[str], str] = str,
    ) -> None:
        self.name = name
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.lines = self.text.split("\n")
        self.helps: Final[Mapping[str, str]] = dict(helps or {})
        """By code, what the file's language adds to a diagnostic's help."""
        self.reworded: Final = reworded
        """Puts a message or a help into the terms of the file's language."""


class Location(NamedTuple):
    """A stretch of one line. Lines and columns count from 1; line 0 stands for the whole file."""

    source: Source
    line: int = 0
    column: int = 0
    length: int = 0

    @property
    def text(self) -> str:
        return self.source.lines[self.line - 1][self.column - 1 :][: self.length] if self.line else ""

    def narrowed(self, word: str | None) -> "Location":
        """The first use of `word` within this stretch, or the whole stretch if there is none."""
        found = word and re.search(rf"(?<![\w.]){re.escape(word)}(?!\w)", self.text)
        return self._replace(column=self.column + found.start(), length=len(found[0])) if found else self

    def seen_from(self, other: "Location") -> str:
        """How a message at `other` names this line."""
        return f"line {self.line}" if self.source is other.source else f"{self.source.name}:{self.line}"


CallChain = tuple[tuple[str, Location], ...]
"""The name and place of each call of a macro or an inlined function that led somewhere, outermost first."""


def packaged_programs() -> Path:
    import importlib

    return Path(importlib.import_module(PACKAGED_PROGRAMS).__path__[0])
