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
    """Whether it declares the constant `FIXED`."""


def expectations(path: Path) -> Expectations:
    # Another assembler's file may be in any encoding; for one of ours, loading it names the cause.
    source = Source(path.name, path.read_text("utf-8", errors="replace"))
    marks = [
        Mark(number, code)
        for number, line in enumerate(source.lines, 1)
        for code in re.findall(r";![ \t]+([\w-]+)", line)
    ]
    listed = re.search(r"^; Holds on:(.*)", source.text, re.MULTILINE)
    has_fix = re.search(r"^[ \t]*(?i:\.const)[ \t]+FIXED\b", source.text, re.MULTILINE)
    return Expectations(marks, listed[1].replace(",", " ").split() if listed else [], bool(has_fix))
