"""What a program's comments say that a test should expect of it."""

import re
from pathlib import Path
from typing import NamedTuple

from asmvm.diagnostics.source import Source


class Mark(NamedTuple):
    line: int
    code: str


class Expectations(NamedTuple):
    marks: list[Mark]
    """One for each `;! code`."""
    architectures: list[str]
    """Those on a line `; Holds on: A B`, if there is one."""
    has_fix: bool
    """Whether it declares the constant `FIXED`, or tests the macro."""


class _Comments(NamedTuple):
    """Patterns for one family of languages."""

    start: str
    """Of a comment that may hold marks, which run to the end of the line."""
    holds_on: str
    fixed: str


_ASSEMBLY = _Comments("", r"^; Holds on:(.*)", r"^[ \t]*(?i:\.const)[ \t]+FIXED\b")
_SLASHES = _Comments(r"//|/\*", r"^//[ \t;]*Holds on:(.*)", r"^[ \t]*#[ \t]*(?:el)?if.*\bFIXED\b")


def expectations(path: Path, *, is_translated: bool = False) -> Expectations:
    """The comments of a file that a front end translates are taken to be those of C."""
    # Another assembler's file may be in any encoding; for one of ours, loading it names the cause.
    source = Source(path.name, path.read_text("utf-8", errors="replace"))
    comments = _SLASHES if is_translated else _ASSEMBLY
    marks = [
        Mark(number, code)
        for number, line in enumerate(source.lines, 1)
        if (start := re.search(comments.start, line))
        for code in re.findall(r";![ \t]+([\w-]+)", line[start.end() :])
    ]
    listed = re.search(comments.holds_on, source.text, re.MULTILINE)
    has_fix = re.search(comments.fixed, source.text, re.MULTILINE)
    return Expectations(marks, listed[1].replace(",", " ").split() if listed else [], bool(has_fix))
