"""Other languages, which a plugin translates to assembly."""

import functools
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from asmvm.diagnostics.model import Diagnostic
from asmvm.diagnostics.source import CallChain, Location, Source
from asmvm.model.architecture import Architecture
from asmvm.model.fixes import Spelling
from asmvm.model.instructions import Form

POINTEES = "ASMVM_POINTEES"
"""A define. It asks a translation that has `addresses` for that many more buffers, after its own."""


class Line(NamedTuple):
    """One line of assembly, and the place in the original that diagnostics name in its stead."""

    text: str
    origin: Location
    calls: CallChain = ()
    variables: Mapping[str, str] = {}
    """For the debugger, the user's variables before this line, each as an operand of the assembly.

    One whose value is lost is empty. Where several functions of the chain have one name, each is also
    given as `name@N`, after N calls. For an array of tiles, `name[K]` is the address of each."""
    library: CallChain = ()
    """If `origin` is a call of a library: each function there, outermost first, and the place within it."""


class Translation(NamedTuple):
    lines: Sequence[Line]
    notes: Sequence[str] = ()
    """What a run's summary should say that it assumed."""
    helps: Mapping[str, str] = {}
    """By code, a line to add to the help of each diagnostic that is placed in the original."""
    names: Mapping[str, str] = {}
    """What messages call the tiles, views, queues, registers and loop counters that it declares."""
    files: Collection[str] = ()
    """The other files that were read, which no output may overwrite."""
    defines: Collection[str] = ()
    """The names that it took from `Request.defines`. The others override a `.const`."""
    spelling: Spelling | None = None
    """Writes the fixes in helps; without one, they are written in assembly."""
    function: str = ""
    """The name of the function that was translated, for a breakpoint."""
    records: Mapping[str, Any] = {}
    """For each buffer that holds a struct, its structured numpy type, by which a dict is laid out."""
    library: str | None = None
    """The folder of `Request.library`, or empty if the file has no use for it. None refuses the request."""
    addresses: Mapping[str, str] = {}
    """If the kernel keeps pointers in memory: for each buffer, the `.param` that holds its address."""


class Request(NamedTuple):
    """What the caller gave besides the file, and what the plugins provide."""

    defines: Mapping[str, object]
    include: Sequence[str]
    architecture: Callable[[str], Architecture]
    """Finds a chip by any of its names, or raises a `Fault`."""
    instructions: Mapping[str, Sequence[Form]]
    """By mnemonic, in lower case."""
    link: Sequence[Source] = ()
    """The program's other files, which may define what this one calls."""
    library: str | None = None
    """The folder of a library to run through, in place of the front end's own model of it."""


class FrontEnd(NamedTuple):
    suffix: str | Sequence[str]
    """Of the files that it reads, with the dot."""
    translate: Callable[..., Translation]
    """Takes the file, the entry and the architecture if the caller named them, and a `Request` if it has a
    parameter `request`. It refuses the file with `Untranslatable`, or a `Fault` if no line is to blame."""

    @property
    def suffixes(self) -> list[str]:
        return [each.lower() for each in ([self.suffix] if isinstance(self.suffix, str) else self.suffix)]


class Untranslatable(Exception):
    """The faults that keep a file from being translated, each as `fault.located(location)`."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = list(diagnostics)


class Translated(Source):
    """Assembly whose statements stand, for every message, at their origins in other files."""

    __slots__ = (
        "addresses",
        "defines",
        "entry",
        "files",
        "function",
        "library",
        "names",
        "original",
        "origins",
        "records",
        "spelling",
    )

    def __init__(
        self, original: Source, translation: Translation, entry: str | None, defines: Mapping[str, object]
    ) -> None:
        notes = [json.dumps(note, ensure_ascii=False) for note in translation.notes]
        lines = [*(Line(f".assume {note}", Location(original)) for note in notes), *translation.lines]
        super().__init__(original.name, "".join(f"{line.text}\n" for line in lines))
        reworded = translation.spelling.reworded if translation.spelling else str
        with_helps = functools.cache(lambda each: Source(each.name, each.text, translation.helps, reworded))
        moved = functools.cache(lambda place: Location(with_helps(place.source), *place[1:]))
        self.original: Source = with_helps(original)
        self.origins: list[Line] = []
        """For each line of the text."""
        for text, origin, calls, variables, library in lines:
            chain = tuple((name, moved(at)) for name, at in calls)
            line = Line(text, moved(origin), chain, dict(variables), library)
            self.origins += [line] * len(Source("", text).lines)
        self.names, self.files = dict(translation.names), list(translation.files)
        self.spelling, self.function = translation.spelling, translation.function
        self.library = translation.library or None
        self.records, self.addresses = dict(translation.records), dict(translation.addresses)
        self.entry, self.defines = entry, dict(defines)
        """What it was asked for, so that an edited original can be translated alike."""
