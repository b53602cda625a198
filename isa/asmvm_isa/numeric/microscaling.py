"""The arithmetic of MX products, in which groups of numbers along `k` share a power of two."""

from collections.abc import Callable, Sequence

import numpy as np

from asmvm.plugin import Array, DType
from asmvm_isa.dtypes import F8E8M0

GROUP = 32
"""Numbers that share a scale."""
PAIR = 2
"""Scales in one line of a fractal."""
STEP = GROUP * PAIR
ADDRESS_RATIO = 16
"""Of a factor's address to that of its scales."""


def product_kernel(a_type: DType, b_type: DType) -> Callable[..., None]:
    """It takes `a`, `b` transposed, their scales likewise, anything to add, and the result."""

    def kernel(left: Array, right: Array, left_scales: Array, right_scales: Array, *rest: Array) -> None:
        *starts, out = rest
        out[...] = sum(starts, _scaled(left, left_scales, a_type) @ _scaled(right, right_scales, b_type).T)

    return kernel


def product_flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """A number or a scale of `a` spoils its row of the result, and one of `b` its column."""
    left, right, left_scales, right_scales = (each.any(axis=1) for each in undefined[:4])
    spoiled: Array = np.logical_or.outer(left | left_scales, right | right_scales)
    for start in undefined[4:]:
        spoiled |= start != 0
    return spoiled


def _scaled(stored: Array, scales: Array, dtype: DType) -> Array:
    """In f64, because one factor may leave the range of f32 though the product does not."""
    values = dtype.decode(stored).astype(np.float64)
    return np.asarray(values * F8E8M0.decode(scales).repeat(GROUP, axis=1)[:, : values.shape[1]])
