"""Lets a line that is written again share what its first copy resolved to."""

from collections.abc import Hashable

from asmvm.program.sites import Issue
from asmvm.support.state import Cache


class Repeats:
    """Instructions by their text, for as long as each name in them means what it did.

    A name is declared only once in a scope, so its meaning changes only if it was sought there in vain:
    `.const VL = 64` hides a built-in that earlier lines used.
    """

    def __init__(self) -> None:
        self.sites: Cache[Hashable, tuple[Issue, int]] = Cache()
        """Each with the number of its terms, which count towards the limits again."""
        self._absent: set[str] = set()

    def note_absent(self, name: str) -> None:
        self._absent.add(name)

    def note_declared(self, name: str) -> None:
        if name in self._absent:
            self._absent.clear()
            self.sites.clear()
