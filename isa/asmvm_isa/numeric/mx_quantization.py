"""The arithmetic of quantising to an MX format, in which a group of elements shares a power of two."""

from typing import Literal

import numpy as np

from asmvm.plugin import Array, DType
from asmvm_isa.dtypes import BF16, F4E2M1X2, F8E4M3, F16, F32
from asmvm_isa.numeric import casts

Algorithm = Literal["ocp", "nv"]

_FRACTION_BITS = 23
_BIAS = 127
_NAN = 255
_SMALLEST_SCALE = 2.0**-_BIAS


def shared_exponents(maxima: Array, element: DType, algorithm: Algorithm) -> Array:
    """The f8e8m0 codes for groups with these greatest magnitudes, which are f32.

    `ocp` aligns a maximum's exponent with the format's highest, so the maximum may saturate. `nv` takes the
    least scale under which it does not.
    """
    largest = casts.largest(element)
    if algorithm == "ocp":
        codes = np.maximum((maxima.view(np.int32) >> _FRACTION_BITS) - int(np.log2(largest)), 0)
    else:
        ratios = maxima * (np.float32(1) / np.float32(largest))
        rounded_up = (ratios.view(np.uint32) + ((1 << _FRACTION_BITS) - 1)) >> _FRACTION_BITS
        codes = np.where(ratios > _SMALLEST_SCALE, np.minimum(rounded_up, _NAN - 1), 0)
    return np.where(np.isnan(maxima), _NAN, codes).astype(np.uint8)


def reciprocals(exponents: Array) -> Array:
    powers = np.ldexp(1.0, _BIAS - exponents.astype(np.int32))
    return np.where(exponents == _NAN, np.nan, powers).astype(np.float32)


def elements(scaled: Array, element: DType) -> Array:
    """The bytes of f32 values, rounded to even and saturated. In 4 bits, NaN becomes the largest value."""
    largest = casts.largest(element)
    clamped = np.clip(scaled, -largest, largest)
    if element is F4E2M1X2:
        return casts.encode(np.nan_to_num(clamped, nan=largest), element)
    return np.where(np.isnan(scaled), np.float32("nan"), clamped).astype(F8E4M3.numpy).view(np.uint8)


def stored_bits(values: Array, source: DType, *, as_bf16: bool) -> Array:
    """Maxima or reciprocals as the routines keep them. For an f16 source that may be a truncated bf16."""
    if source is F32:
        return values.view(np.uint32)
    if source is BF16 or as_bf16:
        return (values.view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(F16.numpy).view(np.uint16)
