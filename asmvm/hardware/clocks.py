"""Vector clocks: how much of each agent's work is known to be complete.

The counts of one block's agents are fields of a single integer, so that a join is a handful of
integer operations. What is known of other blocks is a mapping that is shared and never changed.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

FIELD_BITS = 33
"""A count, and above it a guard bit that a subtraction can borrow from."""
COUNT_BITS = FIELD_BITS - 1

Far = Mapping[int, int]
"""The clock of each other block of which anything is known."""
Token = tuple[int, Far]
"""What a flag carries: the clock of its own block, and those of the others."""

NO_BLOCKS: Far = MappingProxyType({})
NOTHING: Token = 0, NO_BLOCKS


class Agent(NamedTuple):
    """A pipe of a core of a block, as a diagnostic names it."""

    block: int
    """Counted through all devices."""
    core: int
    pipe: str
    core_name: str
    """Empty if the run has only one core."""
    device: int = 0

    @property
    def core_key(self) -> tuple[int, int]:
        """Equal for the pipes of one core."""
        return self.block, self.core


class Clocks:
    """The arithmetic of clocks that have a given number of fields."""

    def __init__(self, fields: int) -> None:
        self.guards = sum(1 << FIELD_BITS * field + COUNT_BITS for field in range(fields))
        self._latest_merge = NO_BLOCKS, NO_BLOCKS, NO_BLOCKS

    def join(self, a: int, b: int) -> int:
        a_is_ahead = ((a | self.guards) - b) & self.guards
        return b ^ ((a ^ b) & (a_is_ahead - (a_is_ahead >> COUNT_BITS)))

    def merge(self, a: Far, b: Far) -> Far:
        """Returns one of the two where it can, so that the next comparison is by identity."""
        if a is b or not b:
            return a
        if not a:
            return b
        first, second, merged = self._latest_merge
        if first is not a or second is not b:
            joined = {**a, **{block: self.join(a.get(block, 0), near) for block, near in b.items()}}
            merged = b if joined == b else a if joined == a else MappingProxyType(joined)
            self._latest_merge = a, b, merged
        return merged

    def union(self, a: Token, b: Token) -> Token:
        return self.join(a[0], b[0]), self.merge(a[1], b[1])

    def intersection(self, a: Token, b: Token) -> Token:
        """What is complete whichever of the two has been received."""

        def meet(x: int, y: int) -> int:
            return x ^ y ^ self.join(x, y)

        far = {block: meet(near, b[1][block]) for block, near in a[1].items() if block in b[1]}
        return meet(a[0], b[0]), MappingProxyType(far) if far else NO_BLOCKS

    def exported(self, token: Token, block: int) -> Far:
        """A token of `block`, in the form that any block can import."""
        near, far = token
        return MappingProxyType({**far, block: self.join(far.get(block, 0), near)})


def imported(far: Far, block: int) -> Token:
    return far.get(block, 0), far


def unit_of(field: int) -> int:
    return 1 << FIELD_BITS * field


def mask_of(field: int) -> int:
    return (1 << COUNT_BITS) - 1 << FIELD_BITS * field
