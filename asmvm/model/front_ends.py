"""Other languages, which a plugin translates to assembly."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from asmvm.diagnostics.model import Diagnostic
from asmvm.diagnostics.source import Location, Source


class Line(NamedTuple):
    """One line of assembly, and the place in the original that diagnostics name in its stead."""

    text: str
    origin: Location


class Translation(NamedTuple):
    lines: Sequence[Line]
    notes: Sequence[str] = ()
    """What a run's summary should say that it assumed."""
    helps: Mapping[str, str] = {}
    """By code, a line to add to the help of each diagnostic that is placed in the original."""


class FrontEnd(NamedTuple):
    suffix: str
    """Of the files that it reads, with the dot."""
    translate: Callable[[Source, str | None, str | None], Translation]
    """Takes the file, and the entry and the architecture if the caller named them. To refuse the file, it
    raises `Untranslatable`, or a `Fault` if no line is to blame."""


class Untranslatable(Exception):
    """The faults that keep a file from being translated, each as `fault.located(location)`."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = list(diagnostics)


class Translated(Source):
    """Assembly whose statements stand, for every message, at their origins in another file."""

    __slots__ = ("original", "origins")

    def __init__(self, original: Source, translation: Translation) -> None:
        notes = [json.dumps(note, ensure_ascii=False) for note in translation.notes]
        lines = [*(Line(f".assume {note}", Location(original)) for note in notes), *translation.lines]
        super().__init__(original.name, "".join(f"{line.text}\n" for line in lines))
        self.original = original
        original.helps = dict(translation.helps)
        self.origins = [line.origin for line in lines for _ in Source("", line.text).lines]
