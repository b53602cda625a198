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


def by_row(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    return np.asarray(by_element(undefined, values).any(axis=-1, keepdims=True))


def by_column(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    return np.asarray(by_element(undefined, values).any(axis=0, keepdims=True))


def unchanged(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """The first input's bits are the output's."""
    return undefined[0]
