"""How undefined data passes through an instruction.

A flow receives, for each input, an unsigned array that is zero where that input is defined, and
then the inputs' values. It returns what is undefined in the output (in a tuple if there are
several), in any shape that broadcasts: booleans for whole elements, or unsigned masks of bits.
"""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from asmvm.model.dtypes import Array

Flow = Callable[[Sequence[Array], Sequence[Array]], Array | tuple[Array, ...]]


def spoils_all(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """The safe default: one undefined input element spoils every output element."""
    return np.array(any(mask.any() for mask in undefined))


def by_element(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """Each output element depends on the input elements that broadcast to its place."""
    return reduce(np.logical_or, [mask != 0 for mask in undefined], np.array(False))


def by_bit(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """Each output bit depends on the input bits at its place."""
    return reduce(np.bitwise_or, undefined)


def by_bit_unless(decisive: bool) -> Flow:
    """The same, but a defined bit of this value settles the result, as a 0 does in an AND."""

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        unsettled = by_bit(undefined, values)
        for mask, value in zip(undefined, values, strict=True):
            ones = value * ~np.zeros((), mask.dtype) if value.dtype == bool else value.view(mask.dtype)
            unsettled = unsettled & (mask | (~ones if decisive else ones))
        return unsettled

    return flow


def by_row(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    return np.asarray(by_element(undefined, values).any(axis=-1, keepdims=True))


def by_column(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    return np.asarray(by_element(undefined, values).any(axis=0, keepdims=True))


def unchanged(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """The first input's bits are the output's."""
    return undefined[0]
