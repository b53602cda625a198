"""Whether a number that a person gives for a type would turn into quite another."""

import math
import sys

import ml_dtypes

from asmvm.model.dtypes import DType, Number


def overflows(dtype: DType, value: Number) -> bool:
    """Rounding is no overflow, and an integer may be given by its bits, signed or not."""
    if not dtype.is_float:
        span = 1 << 8 * dtype.size
        return not -span // 2 <= value < span
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        return True
    if math.isnan(value):
        return False
    held = dtype.narrow(value)
    return held != value and not math.isfinite(held)


def range_hint(dtype: DType) -> str:
    if not dtype.is_float:
        return f"give an integer from {dtype.lowest} to {dtype.highest}"
    largest = float(ml_dtypes.finfo(dtype.numpy).max)  # type: ignore[no-untyped-call, unused-ignore]
    infinity = "; write `inf` or `-inf` for an infinity" if dtype.highest == math.inf else ""
    return f"the largest {dtype} is {largest:g}{infinity}"
