"""The assembly as it is written: its lines, and the names that they declare."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from asmvm.plugin import Location
from asmvm_cpp.ir.debug import Node

Text = str | Callable[[], str]
"""A line, or what writes it once the whole kernel is known. An empty one is left out."""

_TAKEN = re.compile(
    r"(?:sub)?block_(?:idx|num)|arch|vl|entire|inf|infinity|nan|true|false|b?[fiu]\d+(?:e\dm\d)?|half|float|\w+_t",
    re.IGNORECASE,
)
"""The words of the assembly that a declared name would hide."""


class Origin(NamedTuple):
    location: Location
    calls: tuple[tuple[str, Location], ...] = ()
    library: tuple[tuple[str, Location], ...] = ()
    """As in `Line.library`."""
    routine: Node | None = None
    """The user's call of the library, as the place that its code was inlined at."""


class Names:
    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self.shown: dict[str, str] = {}
        """What messages call a name, where that differs."""

    def claim(self, wanted: str, shown: str | None = None) -> str:
        """A legal name that is still free."""
        stem = re.sub(r"\W+", "_", wanted, flags=re.ASCII)
        if not re.match("[A-Za-z_]", stem):
            stem = f"v{stem}"
        if _TAKEN.fullmatch(stem):
            stem += "_"
        name = stem
        while name in self._counts:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}"
        self._counts[name] = 1
        if shown and shown != name:
            self.shown[name] = shown
        return name


class Entry(NamedTuple):
    text: Text
    origin: Origin
    depth: int = 0
    variables: Mapping[str, str] = {}
    assigns: str | None = None
    """The register that it sets, if it does nothing else."""


class Listing:
    def __init__(self) -> None:
        self._entries: list[Entry | Listing] = []

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)

    def gap(self) -> "Listing":
        """A place for lines that will be written later."""
        self._entries.append(inner := Listing())
        return inner

    def entries(self) -> Iterator[Entry]:
        for entry in self._entries:
            if isinstance(entry, Listing):
                yield from entry.entries()
            elif text := entry.text if isinstance(entry.text, str) else entry.text():
                yield entry._replace(text=text)
