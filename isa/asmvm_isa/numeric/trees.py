"""Sums in a fixed order, since the order decides the last bits of a float.

An order is laid out once, as a list of additions between views of preallocated arrays, so that
running it is one numpy call for each level of a tree.
"""

from collections.abc import Callable

import numpy as np

from asmvm.plugin import Array, DType
from asmvm_isa.numeric import arithmetic


class Sum:
    """Records additions, each rounded to the element type, and turns them into a kernel."""

    _OPERATION = arithmetic.ADD
    _IDENTITY = 0

    def __init__(self, dtype: DType, saturate: bool, rows: int, columns: int, lanes: int = 1) -> None:
        self.columns = columns
        self.lanes = lanes
        self.terms = np.full((rows, -(-columns // lanes) * lanes), self._IDENTITY, dtype.numpy)
        """Receives the source. The identity pads each row to whole vectors, as masked-off lanes do."""
        self._add = self._OPERATION.kernel(dtype, saturate)
        self._steps: list[tuple[Array, Array, Array]] = []

    @property
    def vectors(self) -> Array:
        """The terms by vector, row and lane."""
        return self.terms.reshape(len(self.terms), -1, self.lanes).swapaxes(0, 1)

    def add(self, left: Array, right: Array) -> Array:
        total = np.empty(left.shape, left.dtype)
        self._steps.append((left, right, total))
        return total

    def add_onto(self, total: Array, *terms: Array) -> Array:
        """Add each of the terms in turn, in place."""
        self._steps += [(total, term, total) for term in terms]
        return total

    def neighbours(self, items: Array) -> Array:
        """Add items 0 and 1, 2 and 3, and so on, leaving out an odd last one."""
        return self.add(items[:-1:2], items[1::2])

    def pairs(self, items: Array, *, odd_onto: int) -> Array:
        """The sums of neighbours, one of which also takes an odd last item."""
        if len(items) == 1:
            return items
        sums = self.neighbours(items)
        if len(items) % 2:
            self.add_onto(sums[odd_onto], items[-1])
        return sums

    def pairwise(self, items: Array, *, odd_onto: int) -> Array:
        """Add in pairs until one item is left."""
        while len(items) > 1:
            items = self.pairs(items, odd_onto=odd_onto)
        total: Array = items[0]
        return total

    def adjacent_tree(self, items: Array, width: int) -> Array:
        """The sums, flat, of each `width` consecutive elements; a power of two that divides a row."""
        for _ in range(width.bit_length() - 1):
            # One long row is the fastest to add, but flattening a strided array would copy it.
            level = items.reshape(-1) if items.flags.c_contiguous else items
            items = self.add(level[..., ::2], level[..., 1::2])
        return items.reshape(-1)

    def kernel(self, result: Array, shape: tuple[int, ...]) -> Callable[[Array, Array], None]:
        """Runs the additions on a source, and writes `result`, which is contiguous, in that shape."""
        terms, add, steps = self.terms[:, : self.columns], self._add, self._steps
        result = result.reshape(shape)

        def run(source: Array, out: Array) -> None:
            terms[...] = source
            for left, right, total in steps:
                add(left, right, total)
            out[...] = result

        return run


class Product(Sum):
    """The same orders, with a multiplication in the place of each addition."""

    _OPERATION = arithmetic.MUL
    _IDENTITY = 1
