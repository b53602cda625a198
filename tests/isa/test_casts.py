"""Conversions against gfloat and exact arithmetic."""

import math
from fractions import Fraction

import gfloat
import numpy as np
import pytest
from gfloat import RoundMode, formats

from asmvm_isa.dtypes import ALL, BF16, F8E4M3, F8E5M2, F16, F32, I8, I16, I32, I64, U8, U16, U32, U64
from asmvm_isa.numeric.casts import converter

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FORMATS = {
    F16: formats.format_info_binary16,
    BF16: formats.format_info_bfloat16,
    F32: formats.format_info_binary32,
    F8E4M3: formats.format_info_ocp_e4m3,
    F8E5M2: formats.format_info_ocp_e5m2,
}
GFLOAT_MODES = {
    "rint": RoundMode.TiesToEven,
    "none": RoundMode.TiesToEven,
    "round": RoundMode.TiesToAway,
    "floor": RoundMode.TowardNegative,
    "ceil": RoundMode.TowardPositive,
    "trunc": RoundMode.TowardZero,
}
MODES = [*GFLOAT_MODES, "odd"]
INTEGERS = [dtype for dtype in ALL if not (dtype.is_float or dtype.is_encoded)]


def convert(values, source, destination, *mode, **options):
    values = np.asarray(values, source.numpy)
    out = np.empty(values.shape, destination.numpy)
    converter(source, destination, *mode, **options)(values, out)
    return out


def samples(dtype):
    """Every value of a narrow type; of a wide one, random bits and bits near each kind of tie."""
    if dtype.size <= 2:
        return np.arange(256**dtype.size).astype(dtype.bits).view(dtype.numpy)
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 256**dtype.size, 2000, dtype.bits)
    shifts = rng.integers(0, 8 * dtype.size, bits.size, dtype.bits)
    ties = bits >> shifts << shifts
    return np.concatenate([bits, bits >> shifts, ties, ties + 1, ties - 1]).view(dtype.numpy)


def assert_same_floats(actual, expected):
    actual, expected = actual.astype("f8"), expected.astype("f8")
    nan = np.isnan(expected)
    assert np.array_equal(np.isnan(actual), nan)
    assert np.array_equal(actual[~nan].view("u8"), expected[~nan].view("u8"))


def by_gfloat(wide, dtype, mode):
    if mode != "odd":
        return gfloat.round_ndarray(FORMATS[dtype], wide, GFLOAT_MODES[mode])
    truncated = by_gfloat(wide, dtype, "trunc")
    inexact = (truncated != wide) & (np.abs(wide) < FORMATS[dtype].max)
    return (truncated.astype(dtype.numpy).view(dtype.bits) | inexact).view(dtype.numpy)


def whole(value, mode):
    """A fraction rounded to an integer, by the definition of each mode."""
    low = math.floor(value)
    if low == value:
        return low
    if mode == "round":
        return math.trunc(value + Fraction(1 if value > 0 else -1, 2))
    return {"floor": low, "ceil": low + 1, "trunc": math.trunc(value), "odd": low | 1}.get(mode, round(value))


@pytest.mark.parametrize("source", [F16, BF16, I16, U16, F32, I32, U32, I8, U8, F8E4M3, F8E5M2], ids=str)
def test_to_floats_in_every_mode(source):
    values = samples(source)
    for destination in FORMATS.keys() - ({source} & {F32}):
        for mode in MODES:
            expected = by_gfloat(values.astype("f8"), destination, mode)
            assert_same_floats(convert(values, source, destination, mode), expected)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("source", [I64, U64], ids=str)
def test_64_bit_integers_round_once(source, mode):
    values = np.append(samples(source)[::10], np.array([2**60 + 2**36 + 1, 2**60 + 1], source.numpy))
    steps = [1 << max(abs(value).bit_length() - 24, 0) for value in values.tolist()]
    expected = [
        whole(Fraction(value, step), mode) * step for value, step in zip(values.tolist(), steps, strict=True)
    ]
    assert convert(values, source, F32, mode).tolist() == expected


@pytest.mark.parametrize("source", [F16, BF16, F32, F8E4M3, F8E5M2], ids=str)
def test_to_integers_in_every_mode(source):
    values = samples(source)
    wide = np.nan_to_num(values.astype("f8"), nan=0, posinf=2.0**70, neginf=-(2.0**70))
    # Between two integers all that matters is the side of the half, so a few fractions stand for all.
    magnitude = np.minimum(np.abs(wide), 2.0**70)
    quarters = np.sign(wide) * (np.floor(2 * magnitude) + np.ceil(2 * magnitude))
    distinct, places = np.unique(quarters, return_inverse=True)
    fractions = [Fraction(int(count), 4) for count in distinct]
    for mode in MODES:
        rounded = np.array([whole(fraction, mode) for fraction in fractions], object)
        for destination in INTEGERS:
            expected = np.clip(rounded, destination.lowest, destination.highest).astype(destination.numpy)
            assert np.array_equal(convert(values, source, destination, mode), expected[places])


@pytest.mark.parametrize("source", INTEGERS, ids=str)
def test_between_integers(source):
    values = samples(source)
    for destination in INTEGERS:
        expected = np.clip(values.astype(object), destination.lowest, destination.highest)
        assert convert(values, source, destination).tolist() == expected.tolist()


def test_without_clamping_the_low_bits_are_kept():
    values = [257, -1, 2.0**70, np.inf, -np.inf, np.nan]
    assert convert(values, F32, U8, clamp=False).tolist() == [1, 255, 0, 255, 0, 0]
    assert convert([257, -2], I32, U8, clamp=False).tolist() == [1, 254]
    assert convert([-2, 5], I16, U32, clamp=False).tolist() == [0, 5]


@pytest.mark.parametrize(("destination", "limit"), [(F16, 65504), (F8E4M3, 448), (F8E5M2, 57344)], ids=str)
def test_saturation(destination, limit):
    result = convert([1e6, -1e6, np.inf, np.nan, 1.5], F32, destination, saturate=True)
    assert result.astype("f8").tolist() == [limit, -limit, limit, 0, 1.5]


def test_an_f32_result_never_saturates():
    assert convert([np.inf], F16, F32, saturate=True).tolist() == [np.inf]


@pytest.mark.parametrize("mode", MODES)
def test_f32_to_f32_gives_whole_numbers(mode):
    values = np.array([-2.5, -1.5, -0.25, 0.49999997, 0.5, 2.5, 3.75, 8388609], "f4")
    assert convert(values, F32, F32, mode).tolist() == [whole(Fraction(v), mode) for v in values.tolist()]


@pytest.mark.parametrize("extra", [0.0, 65536.0, -np.inf, np.nan])
def test_many_f32_round_to_f16_as_numpy_rounds_them(extra):
    """At every f16 and every tie between two, and one step to each side. `extra` may be out of range."""
    exact = np.arange(0x7C01, dtype=np.uint16).view(np.float16).astype(np.float32).clip(max=65536)
    points = np.r_[exact[:-1], (exact[:-1] + exact[1:]) / 2]
    values = np.r_[points, np.nextafter(points, 0), np.nextafter(points, np.inf)]
    values = np.r_[values, -values, np.float32(extra)]
    result = np.empty(values.shape, np.float16)
    with np.errstate(all="ignore"):
        converter(F32, F16)(values, result)
        assert result.tobytes() == values.astype(np.float16).tobytes()


def test_f16_widens_into_padded_rows():
    values = np.arange(0x7C00, dtype=np.uint16).view(np.float16).reshape(-1, 62)
    padded = np.full((len(values), 64), -1, np.float32)
    converter(F16, F32)(values, padded[:, :62])
    assert np.array_equal(padded, np.pad(values.astype(np.float32), [(0, 0), (0, 2)], constant_values=-1))


def test_every_finite_f16_widens_exactly():
    values = samples(F16)[np.isfinite(samples(F16))]
    assert_same_floats(convert(values, F16, F32), values)
