"""What is known before the run of how far into its target a pointer leads."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from asmvm_cpp.ir.model import Type

_MOST_PATHS = 16


class Path(NamedTuple):
    """One way in which a pointer is worked out from the start of a variable."""

    offset: int = 0
    """Where it leads if every index is 0."""
    step: int = 0
    """What divides all that its indices add."""


class Offsets(NamedTuple):
    """The numbers `first + k * step`, for every integer `k`."""

    first: int = 0
    step: int = 0
    paths: frozenset[Path] = frozenset()
    """All of them, or none if they are not known."""

    def moved(self, by: int, step: int = 0) -> "Offsets":
        paths = frozenset(Path(each.offset + by, math.gcd(each.step, step)) for each in self.paths)
        step = math.gcd(self.step, step)
        return Offsets((self.first + by) % step if step else self.first + by, step, paths)

    def joined(self, other: "Offsets") -> "Offsets":
        step, paths = math.gcd(self.step, other.step, self.first - other.first), self.paths | other.paths
        is_known = self.paths and other.paths and len(paths) <= _MOST_PATHS
        return Offsets(self.first % step if step else self.first, step, paths if is_known else frozenset())

    def within(self, size: int) -> range:
        if self.step:
            return range(self.first % self.step, size, self.step)
        return range(self.first, self.first + (0 <= self.first < size))

    def within_members(self, content: Type, size: int) -> Sequence[int]:
        """The same, given that no index leaves the array that it is applied to."""
        found: set[int] = set()
        for offset, step in self.paths:
            if not step:
                found.update(Offsets(offset).within(size))
            elif array := _indexed_array(content, offset, step):
                found.update(range(array.start + (offset - array.start) % step, array.stop, step))
            else:
                return self.within(size)
        return sorted(found) if self.paths else self.within(size)

    @property
    def alignment(self) -> int:
        """What divides them all."""
        return math.gcd(self.first, self.step)


ANYWHERE = Offsets(0, 1)


def _indexed_array(content: Type, offset: int, step: int) -> range | None:
    """The bytes of the outermost array around an offset, if the step fits it or an array inside it."""
    start, outermost = 0, None
    while content.members and start <= offset < start + content.size:
        if content.kind == "struct":
            index = max(n for n in range(len(content.members)) if start + content.offset(n) <= offset)
        else:
            outermost = outermost or range(start, start + content.size)
            index = (offset - start) // content.members[0].size
            if step % content.members[0].size == 0:
                return outermost
        start, content = start + content.offset(index), content.member(index)
    return None
