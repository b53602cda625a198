"""The largest or smallest element along an axis. A NaN wins, and -0 is less than +0."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from asmvm.plugin import Array, DType
from asmvm_isa.numeric import casts

Reducer = Callable[[Array, Array], None]


@dataclass(frozen=True)
class Extremum:
    noun: str
    pick: np.ufunc
    merge_signs: np.ufunc
    """Whether a zero result is negative, from the signs of the elements."""

    def kernel(self, dtype: DType, axis: int, saturate: bool) -> Reducer:
        # This is `reduce` with `keepdims`, at two thirds of its cost on a tile.
        pick, whole = self.pick.reduceat, np.zeros(1, np.intp)
        limit = casts.largest(dtype) if saturate and dtype.is_float and dtype.size == 2 else None

        def reduce(source: Array, out: Array) -> None:
            result = pick(source, whole, axis) if axis else self.pick.reduce(source, 0, keepdims=True)
            # numpy leaves open which of two zeros wins; on the chips, -0 is less than +0.
            if np.count_nonzero(result) < result.size and dtype.is_float:
                negative = self.merge_signs.reduce(np.signbit(source), axis, keepdims=True)
                np.copyto(result, np.where(negative, -0.0, 0.0).astype(result.dtype), where=result == 0)
            if limit is not None:
                casts.saturate_in_place(result, limit)
            out[...] = result

        return reduce

    def loser(self, dtype: DType) -> Array:
        """The value that beats no other, which stands in for a lane that is masked off."""
        return dtype.scalar(dtype.lowest if self.pick is np.maximum else dtype.highest)

    def first_winners(self, source: Array) -> Array:
        """Where in each row the result is first found."""
        best = self.pick.reduce(source, -1, keepdims=True)
        wins = (source == best) | (source != source)
        if source.dtype.kind not in "iu" and np.count_nonzero(best) < best.size:
            negative = np.signbit(source)
            wins &= (best != 0) | (negative == self.merge_signs.reduce(negative, -1, keepdims=True))
        return np.asarray(wins.argmax(-1))


LARGEST = Extremum("largest", np.maximum, np.logical_and)
SMALLEST = Extremum("smallest", np.minimum, np.logical_or)
