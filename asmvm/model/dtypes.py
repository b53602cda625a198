"""Element types. The plugins say which ones exist."""

import math
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Number = int | float

I64_MIN, I64_END = -(1 << 63), 1 << 63


def wrap64(value: int) -> int:
    return value if I64_MIN <= value < I64_END else (value - I64_MIN) % (1 << 64) + I64_MIN


class DType:
    """An element type: its name in programs, numpy's type for it, and other spellings.

    An encoded type is a byte that instructions move or convert, but do no arithmetic on. `values` has the
    number that each of its 256 codes stands for, or a row of numbers if a code packs several.
    `fractal_columns` is the width of its fractals in the layouts `zz` and `nn`, if that is not a block.
    """

    def __init__(
        self,
        name: str,
        numpy: DTypeLike,
        aliases: tuple[str, ...] = (),
        *,
        values: Array | None = None,
        fractal_columns: int | None = None,
    ) -> None:
        self.name = name
        self.numpy: np.dtype[Any] = np.dtype(numpy)
        self.aliases = aliases
        self.values = values
        self.is_encoded = values is not None
        self.packing = 1 if values is None else values[0].size
        """How many numbers an element holds."""
        self.fractal_columns = fractal_columns
        self.size = self.numpy.itemsize
        self.is_float = self.numpy.kind not in "iu"
        self.bits: np.dtype[Any] = np.dtype(f"u{self.size}")
        """The unsigned integer of the same width."""
        self.narrow: Callable[[Number], Number] = self._round if self.is_float else self._wrapper()
        """What a register of this type holds once a number is assigned to it."""

    def __repr__(self) -> str:
        return self.name

    @property
    def lowest(self) -> Number:
        return -self.highest if self.is_float else int(np.iinfo(self.numpy).min)

    @property
    def highest(self) -> Number:
        """Infinity, if the type has one."""
        if not self.is_float:
            return int(np.iinfo(self.numpy).max)
        if self.narrow(math.inf) == math.inf:
            return math.inf
        return float(ml_dtypes.finfo(self.numpy).max)  # type: ignore[no-untyped-call, unused-ignore]

    def scalar(self, value: Number) -> Array:
        """`value` as an array of this type with no dimensions; integers wrap."""
        if self.is_float:
            return np.array(self.narrow(value), self.numpy)
        return np.array(self.narrow(value), np.int64).astype(self.numpy)

    def decode(self, elements: Array) -> Array:
        """The numbers that elements stand for. Those of a packed type lengthen the last axis."""
        if self.values is None:
            return elements
        numbers: Array = self.values[elements.view(self.bits)]
        if self.packing == 1 or not elements.ndim:
            return numbers
        return numbers.reshape(*elements.shape[:-1], elements.shape[-1] * self.packing)

    def _round(self, value: Number) -> float:
        if isinstance(value, int) and abs(value) >> 53:
            # With the bits that an f64 lacks gathered in its last one, rounding twice equals rounding once.
            value = value & ~0x7FF | (value & 0x7FF != 0) << 11
        with np.errstate(all="ignore"):
            return float(self.numpy.type(float(value)))

    def _wrapper(self) -> Callable[[Number], int]:
        span = 1 << 8 * self.size
        # Expressions compute in i64, so a u64 is held as the i64 with the same bits.
        lowest = 0 if self.numpy.kind == "u" and self.size < 8 else -span // 2

        def wrap(value: Number) -> int:
            if isinstance(value, float):
                value = 0 if math.isnan(value) else int(min(max(value, I64_MIN), I64_END - 1))
            return (value - lowest) % span + lowest

        return wrap


I64 = DType("i64", np.int64, ("int64_t",))
"""The type of expressions and of untyped registers, whatever the plugins offer."""
BYTE = DType("byte", np.uint8)
"""For bytes whose type does not matter."""
