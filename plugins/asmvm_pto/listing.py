"""The assembly as it is written: its lines, and the names that they declare."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from asmvm.plugin import Line, Location

Text = str | Callable[[], str]
"""A line, or what writes it once the whole kernel is known. An empty one is left out."""

_INDENT = "    "
_COMPILER_SUFFIX = re.compile(r"_inline\d+|__(?:[a-z0-9]+_)+?v\d+|__tile|_p?view$|^__pypto_(?:spmd_)?")
_BUILT_IN = re.compile(r"(?:SUB)?BLOCK_(?:IDX|NUM)|ENTIRE|inf|nan|b?[fiu](?:8|16|32|64)")
"""The words of the translation that a declared name would hide."""


class Names:
    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._counts: dict[str, int] = {}

    def claim(self, wanted: str, prefix: str = "v") -> str:
        """A legal name that is still free, without what a compiler added. A number gets the prefix."""
        stem = re.sub(r"\W", "_", _COMPILER_SUFFIX.sub("", wanted.lstrip("%")), flags=re.ASCII)
        if not stem[:1].isalpha():
            stem = prefix + stem
        if _BUILT_IN.fullmatch(stem):
            stem = f"the_{stem}"
        name, count = stem, self._counts.get(stem, 1)
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        self._counts[stem] = count
        return name


class Listing:
    def __init__(self, depth: int = 0) -> None:
        self._entries: list[tuple[int, Text | Listing, Location]] = []
        self._depth = depth

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, text: Text, origin: Location) -> None:
        self._entries.append((self._depth, text, origin))

    def gap(self, origin: Location) -> "Listing":
        """A place for lines that will be written later."""
        inner = Listing(self._depth)
        self._entries.append((self._depth, inner, origin))
        return inner

    @contextmanager
    def indented(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def under(self, heading: str, origin: Location, *, is_optional: bool = False) -> Iterator[None]:
        """Indents what is added. An optional heading is left out if that comes to nothing."""
        start = stop = len(self) + 1
        self.add(lambda: heading if not is_optional or any(self.lines(start, stop)) else "", origin)
        with self.indented():
            yield
        stop = len(self)

    def lines(self, start: int = 0, stop: int | None = None) -> Iterator[Line]:
        for depth, entry, origin in self._entries[start:stop]:
            if isinstance(entry, Listing):
                yield from entry.lines()
            elif text := entry if isinstance(entry, str) else entry():
                yield Line(_INDENT * depth + text, origin)
