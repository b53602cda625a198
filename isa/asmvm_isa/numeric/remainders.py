"""Remainders as the tile routines compute them: through a quotient in f32, rounded after each step."""

import numpy as np

from asmvm.plugin import Array, DType
from asmvm_isa.numeric import casts
from asmvm_isa.numeric.arithmetic import Kernel

_F32_LANES = 64


def through_quotient(dtype: DType, to_whole: np.ufunc, *, corrects_sign: bool, in_memory: bool) -> Kernel:
    """`a - to_whole(a / b) * b` for floats. A 16-bit result is rounded toward zero.

    A unit that works `in_memory` never rounds to -0.
    """

    def kernel(a: Array, b: Array, out: Array) -> None:
        x, y = a.astype(np.float32), b.astype(np.float32)
        quotient = to_whole(x / y)
        rest = x - (quotient + 0 if in_memory else quotient) * y
        if rest.dtype != out.dtype:
            rest = casts.round_to(rest.astype(np.float64), dtype, "trunc")
        out[...] = _with_sign_of(rest, b, in_memory) if corrects_sign else rest

    return kernel


def integer_through_quotient(a: Array, b: Array, out: Array) -> None:
    """The floored remainder of i32 values, exact only while f32 holds them."""
    x, y = a.astype(np.float32), b.astype(np.float32)
    rest = _to_i32(x) - _to_i32(np.floor(x / y)) * _to_i32(y)
    out[...] = _to_i32(_with_sign_of(rest.astype(np.float32), y, in_memory=True))


def through_f32(values: Array) -> Array:
    """What is left of i32 values that are converted to f32 and back."""
    return _to_i32(values.astype(np.float32))


def _with_sign_of(rest: Array, divisor: Array, in_memory: bool) -> Array:
    is_wrong = rest * divisor < 0
    if in_memory and divisor.ndim == 0:
        # The routine for a number selects in the mode that uses one mask for every repeat.
        is_wrong = is_wrong[..., np.arange(rest.shape[-1]) % _F32_LANES]
    return np.where(is_wrong, rest + divisor, rest)


def _to_i32(values: Array) -> Array:
    limits = np.iinfo(np.int32)
    return np.asarray(np.nan_to_num(values.astype(np.float64)).clip(limits.min, limits.max)).astype(np.int32)
