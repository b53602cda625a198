"""f16 arithmetic on whole arrays, bit for bit numpy's, whose own f16 loops take one element at a time.

The bits of a finite f16, shifted into f32 position with no change of exponent, are its value times
2**-112, subnormals included. A sum needs no rescaling, and f32 has enough digits that rounding
twice is the same as rounding once.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from threading import get_ident

import numpy as np

from asmvm.plugin import Array

_WORTHWHILE = 2048
"""Below this many elements, the extra calls cost more than they save."""

# Arrays, because a ufunc converts a Python number anew at each call.
_SHIFT = np.array(13, np.uint32)
_MANTISSA = np.array(23, np.uint32)
_ONE = np.array(1, np.uint32)
_JUST_UNDER_HALF = np.array(0xFFF, np.uint32)
_SIGN_AND_MAGNITUDE = np.array(0x8FFF_FFFF, np.uint32)
_SIGN_GAP = np.array((1 << 18) - (1 << 15), np.uint32)

_SIGN = 1 << 31
_MAY_OVERFLOW = 0x7800 << 13
"""32768: two smaller magnitudes have a finite sum."""
_LEAST_EXPONENT, _GREATEST_EXPONENT = 127 - 14, 127 + 15
"""Of the normal f16 values, as an f32 stores them."""


class _Workspace:
    """Temporaries for two operands of one shape, under each type that the steps need."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        block = np.empty((2, *shape), np.int32)
        self.signed = block.ravel()
        self.unsigned = self.signed.view(np.uint32)
        self.entries = tuple(block)
        self.bits = tuple(block.view(np.uint32))
        self.floats = tuple(block.view(np.float32))

    def load(self, sources: tuple[Array, ...]) -> bool:
        """Scale the sources into `floats`, and tell whether their sums must be finite."""
        signed, unsigned, limit = self.signed, self.unsigned, _MAY_OVERFLOW
        for entry, source in zip(self.entries, sources, strict=True):
            entry[...] = source.view(np.int16)
        np.left_shift(unsigned, _SHIFT, unsigned)
        np.bitwise_and(unsigned, _SIGN_AND_MAGNITUDE, unsigned)
        # The largest positive value and the largest negative one; `argmax` starts up faster than `max`.
        return bool(signed.item(signed.argmax()) < limit and unsigned.item(unsigned.argmax()) < _SIGN + limit)


@lru_cache(maxsize=32)
def _workspace(shape: tuple[int, ...], thread: int) -> _Workspace:
    return _Workspace(shape)


def _additive(combine: np.ufunc) -> Callable[[Array, Array, Array], None]:
    def kernel(a: Array, b: Array, out: Array) -> None:
        if out.size < _WORTHWHILE or not (space := _workspace(out.shape, get_ident())).load((a, b)):
            combine(a, b, out)
            return
        first, second = space.floats
        combine(first, second, first)
        result, spare = space.bits
        # Round to nearest, ties to even.
        np.right_shift(result, _SHIFT, spare)
        np.bitwise_and(spare, _ONE, spare)
        np.add(result, spare, result)
        np.add(result, _JUST_UNDER_HALF, result)
        np.right_shift(result, _SHIFT, result)
        # Move the sign from bit 18 to bit 15. Where it is clear, the difference wraps and loses.
        np.subtract(result, _SIGN_GAP, spare)
        np.minimum(result, spare, out=result)
        out.view(np.uint16)[...] = result

    return kernel


add = _additive(np.add)
subtract = _additive(np.subtract)


def widen(source: Array, out: Array) -> None:
    """Convert f16 to f32."""
    if out.size < _WORTHWHILE:
        out[...] = source
    elif out.flags.c_contiguous:
        # No index can wrap, but that mode spares the check.
        _every_value().take(source.view(np.uint16), None, out, "wrap")
    else:
        # `take` would copy such an output twice, in and out.
        out[...] = _every_value().take(source.view(np.uint16), None, None, "wrap")


@cache
def _every_value() -> Array:
    return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


def narrow(source: Array, out: Array) -> None:
    """Convert f32 to f16, to nearest. numpy's own cast is slowest of all where results are subnormal."""
    if source.size >= _WORTHWHILE:
        sums = _rounding_addends().take(np.right_shift(source.view(np.uint32), _MANTISSA), None, None, "wrap")
        np.add(sums, source, sums)
        # `argmax` stops at a NaN.
        if not math.isnan(sums.item(sums.argmax())):
            out.view(np.uint16)[...] = sums.view(np.uint32)
            return
    out[...] = source


@cache
def _rounding_addends() -> Array:
    """For each sign and exponent, an f32 whose last place is the f16's, so that adding it does the rounding.

    Its low bits are those that the rounded digits lack to be that f16. Beyond the range of f16 it is NaN.
    """
    sign, exponent = np.divmod(np.arange(512, dtype=np.uint32), 256)
    exponent = np.maximum(exponent, _LEAST_EXPONENT)
    bits = sign << 31 | (exponent + 13) << 23 | sign << 15 | (exponent - _LEAST_EXPONENT) << 10
    return np.where(exponent <= _GREATEST_EXPONENT, bits.view(np.float32), np.float32("nan"))
