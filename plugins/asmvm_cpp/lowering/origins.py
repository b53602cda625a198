"""Finds the user's line, and the calls that led there, for a place in the IR."""

import re
from collections.abc import Callable
from functools import cached_property

from asmvm.plugin import Location, Source
from asmvm_cpp.compiler.libraries import is_librarys
from asmvm_cpp.compiler.sources import is_users
from asmvm_cpp.ir.debug import DebugInfo, Frame, Node
from asmvm_cpp.lowering.listing import Origin

_PIECE = re.compile(r'"(?:\\.|[^"\\])*"|//|\S')


class Origins:
    def __init__(self, debug: DebugInfo, read: Callable[[str], Source]) -> None:
        self._debug, self._read = debug, read
        self._frames: dict[Node | None, list[Frame]] = {}
        self._known: dict[Node | None, Origin | None] = {}
        self._library_frames: dict[Frame, tuple[str, Location]] = {}

    @cached_property
    def has_library(self) -> bool:
        return any(map(is_librarys, self._debug.paths()))

    def frames(self, place: Node | None) -> list[Frame]:
        """Those in the user's files, outermost first."""
        if place not in self._frames:
            self._frames[place] = [frame for frame in self._debug.frames(place) if is_users(frame.path)]
        return self._frames[place]

    def of(self, place: Node | None) -> Origin | None:
        """Nothing if the optimiser has merged the place with another."""
        if place not in self._known:
            frames = self.frames(place)
            self._known[place] = self._origin(frames, place) if frames and frames[-1].line else None
        return self._known[place]

    def declaration(self, node: Node) -> Origin:
        """Where a function or a variable is declared."""
        start = self._location(node.path, node.number("line"), 0)
        return Origin(start.narrowed(node.text("name").partition("<")[0]))

    def _origin(self, frames: list[Frame], place: Node | None) -> Origin:
        *sites, last = (self._location(frame.path, frame.line, frame.column) for frame in frames)
        names = (_function_name(frame.function) for frame in frames[1:])
        every = self._debug.frames(place)
        called = every[every.index(frames[-1]) + 1 :]
        library = tuple(self._in_library(frame) for frame in called if is_librarys(frame.path))
        routine = frames[-1].place if library else None
        return Origin(last, tuple(zip(names, sites, strict=True)), library, routine)

    def _in_library(self, frame: Frame) -> tuple[str, Location]:
        if frame not in self._library_frames:
            line = frame.line or frame.function.number("line")
            location = self._location(frame.path, line, frame.column)
            self._library_frames[frame] = _function_name(frame.function), location
        return self._library_frames[frame]

    def _location(self, path: str, line: int, column: int) -> Location:
        source = self._read(path)
        if not 0 < line <= len(source.lines):
            return Location(source)
        text = source.lines[line - 1]
        # The compiler counts columns in bytes.
        start = len(text.encode()[: max(column - 1, 0)].decode(errors="ignore"))
        if not column or start >= len(text):
            return Location(source, line, len(text) - len(text.lstrip()) + 1, len(text.strip()))
        return Location(source, line, start + 1, _length(text[start:]))


def _function_name(function: Node) -> str:
    name = function.text("name")
    return name if name.startswith("operator") else name.partition("<")[0]


def _length(text: str) -> int:
    """Of the expression that a text starts with."""
    depth = end = 0
    for piece in _PIECE.finditer(text):
        depth += (piece[0] in "([") - (piece[0] in ")]")
        if depth < 0 or piece[0] == "//" or (depth == 0 and piece[0] in ";{"):
            break
        end = piece.end()
        if depth == 0 and piece[0] == ")":
            break
    return max(end, 1)
