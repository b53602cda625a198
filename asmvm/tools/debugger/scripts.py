"""Lines that are obeyed before the next typed one: those of `source`, and the `commands` of a point."""

from collections.abc import Iterable, Iterator

from asmvm.api import datafiles
from asmvm.assembler.files import read_source
from asmvm.diagnostics.model import Fault


class Scripts:
    def __init__(self) -> None:
        self._open: list[tuple[str | None, Iterator[str]]] = []
        """Innermost last, each with its path if it is a file."""

    @property
    def is_in_file(self) -> bool:
        """Whether the latest line came from a file."""
        return bool(self._open and self._open[-1][0])

    def open_file(self, path: str) -> None:
        if any(other and datafiles.is_same_file(path, other) for other, _ in self._open):
            raise Fault("input", f"`{path}` is being read already", help="a script cannot `source` itself")
        # At the prompt an empty line repeats the last move; in a file it is only spacing.
        self._open.append((path, filter(str.strip, read_source(path).text.split("\n"))))

    def moved(self, commands: Iterable[str]) -> None:
        """A move ends the commands of the point before it, and starts those of the point that it came to."""
        self._open = [*(each for each in self._open if each[0]), (None, iter(commands))]

    def next_line(self) -> str | None:
        while self._open:
            if (line := next(self._open[-1][1], None)) is not None:
                return line
            self._open.pop()
        return None

    def close(self) -> None:
        self._open = []
