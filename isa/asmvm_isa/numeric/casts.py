"""Conversions between element types, in every rounding mode."""

from collections.abc import Callable
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from asmvm.plugin import Array, DType
from asmvm_isa.dtypes import BF16, F8E8M0, F16, F32, HIF8
from asmvm_isa.numeric import half
from asmvm_isa.numeric.nibbles import paired
from asmvm_isa.traits import Rounding

Converter = Callable[[Array, Array], None]


def _round_away(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


def _round_odd(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where((whole != values) & (whole % 2 == 0), whole + np.sign(values), whole)


_TO_WHOLE: dict[str, Callable[[Array], Array]] = {
    "rint": np.rint,
    "round": _round_away,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "odd": _round_odd,
}


@cache
def converter(
    source: DType, destination: DType, mode: Rounding = "rint", *, saturate: bool = False, clamp: bool = True
) -> Converter:
    """A kernel `(values, out)` that rounds once. The two arrays may share bytes.

    `saturate` applies to float results narrower than f32; see `saturate_in_place`. Without `clamp`,
    an integer result keeps the low bits of a finite value that it cannot hold. f32 to f32 rounds to
    a whole number. The array of a packed type is shorter than the other along the last axis.
    """
    mode = "rint" if mode == "none" else mode
    if source.is_encoded:
        return _from_encoded(source, destination, mode, saturate, clamp)
    if destination.is_encoded:
        return lambda values, out: _assign(encode(_as_f64(values), destination, mode, saturate=saturate), out)
    if not destination.is_float:
        if source.is_float:
            return _float_to_integer(destination, mode, clamp)
        return _integer_to_integer(source, destination, clamp)
    convert = _to_float(source, destination, mode)
    if not saturate or destination.size >= F32.size:
        return convert
    limit = largest(destination)

    def convert_and_saturate(values: Array, out: Array) -> None:
        # A type with no infinity overflows to NaN, so limit the values before they are rounded.
        wide = _as_f64(values)
        saturate_in_place(wide, limit)
        out[...] = round_to(wide, destination, mode)

    def saturate_in_f32(values: Array, out: Array) -> None:
        limited = np.clip(values, -limit, limit)
        limited[np.isnan(limited)] = 0
        convert(limited, out)

    return saturate_in_f32 if source is F32 else convert_and_saturate


def _from_encoded(
    source: DType, destination: DType, mode: Rounding, saturate: bool, clamp: bool
) -> Converter:
    onward = (
        _assign if destination is F32 else converter(F32, destination, mode, saturate=saturate, clamp=clamp)
    )
    return lambda values, out: onward(source.decode(values), out)


def encode(values: Array, dtype: DType, mode: Rounding = "rint", *, saturate: bool = False) -> Array:
    """Floats as elements of an encoded type. Those of 4 bits always saturate, having no infinity or NaN."""
    codes, grid = _magnitudes(dtype)
    is_nan = np.isnan(values)
    is_negative = np.signbit(values) & ~is_nan
    sizes = np.where(is_nan, 0, np.abs(values)).astype(np.float64)
    # Between two neighbours, a position on the grid rounds as the value does.
    below = np.clip(np.searchsorted(grid, sizes, "right") - 1, 0, grid.size - 2)
    position = below + np.clip((sizes - grid[below]) / (grid[below + 1] - grid[below]), 0, 1)
    steps = np.abs(_TO_WHOLE[mode](np.where(is_negative, -position, position))).astype(np.intp)
    if dtype.packing > 1:
        return paired(codes[steps] | is_negative.astype(np.uint8) << 3)
    if dtype is F8E8M0:
        return np.where(np.isfinite(values), codes[steps], np.uint8(0xFF)).view(dtype.numpy)
    chosen = codes[np.minimum(steps, grid.size - 1 - saturate)]
    signs = (is_negative & (steps > 0)) | (is_nan & (not saturate))
    return np.asarray(chosen | signs.astype(np.uint8) << 7)


@cache
def _magnitudes(dtype: DType) -> tuple[Array, Array]:
    """The codes that have no sign, and their values, in ascending order."""
    count = 8 if dtype.packing > 1 else 128 if dtype is HIF8 else 255
    values = dtype.decode(np.arange(count, dtype=np.uint8))[:: dtype.packing].astype(np.float64)
    codes = np.argsort(values).astype(np.uint8)
    # The infinity of hif8 takes the place of the value after its largest.
    return codes, np.nan_to_num(values[codes], posinf=1.5 * 2**15)


def _format(dtype: DType) -> Any:
    return ml_dtypes.finfo(dtype.numpy)  # type: ignore[no-untyped-call]


def largest(dtype: DType) -> float:
    """The largest finite value of a float type."""
    if dtype.values is not None:
        return float(dtype.values[np.isfinite(dtype.values)].max())
    return float(_format(dtype).max)


def saturate_in_place(values: Array, limit: float) -> None:
    """Turn NaN into 0, and whatever lies beyond the limit into the limit."""
    values[np.isnan(values)] = 0
    values[values > limit] = limit
    values[values < -limit] = -limit


def round_to(values: Array, dtype: DType, mode: Rounding = "rint") -> Array:
    """f64 values rounded to those of a float type, still as f64; overflow is as in IEEE 754."""
    info, limit = _format(dtype), largest(dtype)
    last_place = np.maximum(np.frexp(values)[1] - 1, info.minexp) - info.nmant
    rounded = np.ldexp(_TO_WHOLE[mode](np.ldexp(values, -last_place)), last_place)
    stays_finite = np.isfinite(values)
    highest = limit if mode in ("floor", "trunc", "odd") else np.inf
    lowest = -limit if mode in ("ceil", "trunc", "odd") else -np.inf
    rounded = np.where(stays_finite & (rounded > limit), highest, rounded)
    return np.where(stays_finite & (rounded < -limit), lowest, rounded)


def sticky_sum(a: Array, b: Array) -> Array:
    """`a + b` in f64, with the last bit set if it is inexact, so that a second rounding is harmless."""
    total = a + b
    b_part = total - a
    lost = (a - (total - b_part)) + (b - b_part)
    needs_bit = np.isfinite(total) & (lost != 0) & (total.view(np.uint64) & 1 == 0)
    return np.where(needs_bit, np.nextafter(total, np.copysign(np.inf, lost)), total)


def _as_f64(values: Array) -> Array:
    """A copy that is exact, or rounds to any narrower float as the exact value would."""
    if values.itemsize < 8:
        return values.astype(np.float64)
    low = values & 0xFFFF_FFFF
    return sticky_sum((values - low).astype(np.float64), low.astype(np.float64))


def _assign(values: Array, out: Array) -> None:
    out[...] = values


def _to_float(source: DType, destination: DType, mode: Rounding) -> Converter:
    def to_whole(values: Array, out: Array) -> None:
        out[...] = _TO_WHOLE[mode](values)

    def to_nearby(values: Array, out: Array) -> None:
        out[...] = round_to(_as_f64(values), destination, mode)

    if destination is F32:
        if source is F32:
            return to_whole
        if source is F16:
            return half.widen
        if source.size < F32.size or (source.size == F32.size and mode == "rint"):
            return _assign
    if source is F32 and destination in (F16, BF16) and mode == "rint":
        return half.narrow if destination is F16 else _assign
    return to_nearby


def _float_to_integer(destination: DType, mode: Rounding, clamp: bool) -> Converter:
    lowest, highest = destination.lowest, destination.highest
    # Unlike the highest value of a 64-bit type, the one after it is an f64.
    end = float(highest + 1)

    def convert(values: Array, out: Array) -> None:
        whole = _TO_WHOLE[mode](values.astype(np.float64))
        above, below = (whole >= end, whole < lowest) if clamp else (whole == np.inf, whole == -np.inf)
        whole[~np.isfinite(whole)] = 0
        if clamp:
            out[...] = whole
        else:
            magnitude = np.fmod(np.abs(whole), 2.0**64).astype(np.uint64)
            out[...] = np.where(whole < 0, -magnitude, magnitude)
        out[above] = highest
        out[below] = lowest

    return convert


def _integer_to_integer(source: DType, destination: DType, clamp: bool) -> Converter:
    # Widening a negative value to an unsigned type gives 0 in either case.
    if not clamp and destination.size <= source.size:
        return _assign
    lowest, highest = max(source.lowest, destination.lowest), min(source.highest, destination.highest)

    def convert(values: Array, out: Array) -> None:
        out[...] = np.clip(values, lowest, highest)

    return convert
