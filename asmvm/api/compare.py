"""Compares an output with what was expected of it."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from asmvm.diagnostics import wording
from asmvm.model.dtypes import Array, DType

_TIGHTEST_RTOL = 1e-5
"""Leaves room for a long f32 sum that is taken in another order."""
_SMALL_RTOL = 2**-7
"""A few roundings to f16 along the way stay within it."""
_SMALL_INTEGER = 16
"""Among integers that are all below it, a difference of 1 is not small."""


class Tolerance(NamedTuple):
    """An element may be `atol + rtol * abs(expected)` away from what was expected."""

    rtol: float
    atol: float

    def __str__(self) -> str:
        return f"rtol {self.rtol:.3g}, atol {self.atol:.3g}" if any(self) else "no tolerance"


def tolerance(
    dtype: DType, expected: Array, rtol: float | None = None, atol: float | None = None
) -> Tolerance:
    """Fill in the defaults: none for integers, and about two roundings for floats.

    A fixed `atol` would let any values through where all are small, as in a softmax, so the
    default follows the size of a typical expected element.
    """
    usual = 0.0
    if dtype.is_float and not dtype.is_encoded:
        # One step of an 8-bit float is already an eighth or more.
        steps = 1 if dtype.size == 1 else 2
        epsilon = float(ml_dtypes.finfo(dtype.numpy).eps)  # type: ignore[no-untyped-call]
        usual = max(steps * epsilon, _TIGHTEST_RTOL)
    rtol = usual if rtol is None else rtol
    if atol is None:
        sizes = np.abs(_widened(expected))
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        atol = min(rtol, usual) * float(np.median(sizes)) if sizes.size else 0.0
    return Tolerance(rtol, atol)


def mismatches(got: Array, expected: Array, within: Tolerance) -> Array:
    """Which elements of two arrays of one shape are too far apart."""
    return _too_far(_errors(got, expected), expected, within).reshape(got.shape)


def difference(got: Array, expected: Array, within: Tolerance) -> str | None:
    """How `got` falls short, or nothing if it does not. NaN matches NaN, and an infinity only itself."""
    if got.shape != expected.shape:
        return f"its shape is {wording.shape(got.shape)}, but {wording.shape(expected.shape)} was expected"
    errors = _errors(got, expected)
    wrong = _too_far(errors, expected, within)
    if not (count := int(np.count_nonzero(wrong))):
        return None
    worst = np.unravel_index(np.argmax(np.where(wrong, errors, 0)), got.shape)
    verb = "differs" if count == 1 else "differ"
    found, wanted = format_element(got[worst]), format_element(expected[worst])
    return (
        f"{count:,} of {wording.count(got.size, 'element')} {verb} ({within}); "
        f"the worst, at {wording.shape(worst)}, is {found} instead of {wanted}"
    )


def may_be_rounding(dtype: DType, got: Array, expected: Array, wrong: Array) -> bool:
    """Whether every wrong element is near to what was expected, for its type and a typical element's size."""
    usual = tolerance(dtype, expected)
    if usual.rtol:
        factor = max(2, _SMALL_RTOL / usual.rtol)
        small = Tolerance(factor * usual.rtol, factor * usual.atol)
    else:
        small = Tolerance(0, int(np.abs(_widened(expected)).max() >= _SMALL_INTEGER))
    return not mismatches(got[wrong], expected[wrong], small).any()


def format_element(element: Any) -> str:
    """A numpy scalar, with the digits that tell it from its neighbours."""
    return str(element).removesuffix(".0")


def _too_far(errors: Array, expected: Array, within: Tolerance) -> Array:
    with np.errstate(all="ignore"):
        allowed = within.atol + within.rtol * np.abs(_widened(expected.ravel()))
        return np.asarray(np.isinf(errors) | (errors > allowed))


def _errors(got: Array, expected: Array) -> Array:
    """How far apart the elements are, flattened; infinitely far if only one of a pair is NaN."""
    got, expected = got.ravel(), expected.ravel()
    ours, theirs = _widened(got), _widened(expected)
    with np.errstate(all="ignore"):
        errors: Array = np.abs(ours - theirs)
    errors[np.isnan(errors)] = np.inf
    errors[(ours == theirs) | (np.isnan(ours) & np.isnan(theirs))] = 0
    if got.dtype.kind in "iu" and expected.dtype.kind in "iu":
        # An f64 cannot tell large 64-bit integers apart.
        unequal = got != expected
        errors[unequal] = np.abs(got[unequal].astype(object) - expected[unequal].astype(object))
    return errors


def _widened(array: Array) -> Array:
    with np.errstate(invalid="ignore"):  # A signalling NaN is data like any other.
        return array.astype(np.float64)
