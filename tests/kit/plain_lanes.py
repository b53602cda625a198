"""What each elementwise operation does to one lane, in Python's own numbers, and a way to compare."""

import functools
import itertools
import math
import operator
from typing import NamedTuple

import ml_dtypes
import numpy as np

import asmvm
from asmvm import registry

INSTALLED = registry.installed()
CHIPS = ["1001", "2002", "2201", "3002", "3102", "3510", "5102", "3003", "3113"]
TYPE_NAMES = list(dict.fromkeys(dtype.name for dtype in INSTALLED.types.values() if not dtype.is_encoded))
"""Those whose arrays hold numbers. tests/isa/test_tile_microscaling.py has the encoded types."""
OLD = 3
"""What a destination holds beforehand."""


def offered(arch, wanted):
    """The mnemonics that are modelled, that `wanted` accepts and that the chip offers, by type."""
    chip, table = INSTALLED.architecture(arch), {}
    for form, *_ in INSTALLED.instructions.values():
        if not form.symbol and wanted(form.mnemonic) and chip.offers(form.mnemonic):
            for dtype in INSTALLED.types_of(form, chip):
                if not dtype.is_encoded:
                    table.setdefault(dtype.name, []).append(form.mnemonic)
    return table


def numpy_type(name):
    return INSTALLED.types[name].numpy


def is_float(name):
    return name[0] not in "iu"


def divide(a, b):
    if isinstance(a, float):
        return np.float64(a) / b
    return -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a, b):
    return None if b == 0 else a % b


def truncated_remainder(a, b):
    if b == 0 or math.isinf(a):
        return None
    return math.fmod(a, b) if isinstance(a, float) else a - divide(a, b) * b


def extremum(pick):
    """A NaN wins, and -0 is below +0."""

    def rule(a, b):
        return math.nan if a != a or b != b else pick(a, b, key=lambda x: (x, math.copysign(1, x)))

    return rule


def shift(move):
    return lambda a, b: move(a, b) if 0 <= b < 8 else None


larger, smaller = extremum(max), extremum(min)

# A rule gives None where the lane's value is not documented.
BINARY = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "DIV": divide,
    "REM": remainder,
    "FMOD": truncated_remainder,
    "MAX": larger,
    "MIN": smaller,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "SHL": shift(operator.lshift),
    "SHR": shift(operator.rshift),
    "LRELU": lambda a, b: a if a > 0 else a * b,
    "AXPY": lambda a, b: a * b + OLD,
}
UNARY = {
    "ABS": abs,
    "NEG": operator.neg,
    "NOT": operator.invert,
    "RELU": lambda a: larger(a, type(a)(0)),
    "RECIP": lambda a: divide(type(a)(1), a),
    "EXP": np.exp,
    "LOG": np.log,
    "SQRT": np.sqrt,
    "RSQRT": lambda a: 1 / np.sqrt(a),
}
INEXACT = {UNARY[name] for name in ("EXP", "LOG", "RSQRT")}
COMPARISONS = {mode: getattr(operator, mode) for mode in ("lt", "le", "eq", "ne", "ge", "gt")}


@functools.cache
def samples(name):
    """Two operands of 1024 bytes as four rows: every pair of special values, then random ones."""
    rng, dtype = np.random.default_rng(0), numpy_type(name)
    count = 1024 // dtype.itemsize
    if is_float(name):
        special = [0.0, -0.0, 2, -1.5, math.inf, -math.inf, math.nan, float(ml_dtypes.finfo(dtype).max)]
        a, b = (3 * rng.standard_normal((2, count))).astype(dtype)
    else:
        limits = np.iinfo(dtype)
        special = [0, 1, 2, limits.max, limits.min, -1 if limits.min else limits.max - 1]
        a, b = rng.integers(limits.min, limits.max, (2, count), dtype)
        b[::2] &= 7  # small enough to shift by
    for lane, pair in enumerate(itertools.product(special, repeat=2)):
        a[lane], b[lane] = pair
    return a.reshape(4, -1), b.reshape(4, -1)


def narrowed(values, name):
    """Python's numbers in that type, rounded or wrapped, and masked where there is none."""
    dtype, known = numpy_type(name), [0 if value is None else value for value in values]
    if is_float(name):
        array = np.array(known, np.float64).astype(dtype)
    else:
        array = np.array([value % 256**dtype.itemsize for value in known], f"u{dtype.itemsize}").view(dtype)
    return array, np.array([value is None for value in values])


def numbers(array):
    return (array if array.dtype.kind in "iu" else array.astype(np.float64)).ravel().tolist()


def packed(truths):
    return [sum(bool(truths[at + bit]) << bit for bit in range(8)) for at in range(0, len(truths), 8)]


class Case(NamedTuple):
    """A line whose destination `{d}` is a tile of its own, and the values that it should leave there."""

    line: str
    name: str
    shape: tuple[int, int]
    expected: list
    inexact: bool = False


def assert_cases(arch, tiles, cases):
    """Run them all as one program, in which `tiles` gives each source its type and its content."""
    lines = []
    for tile, (name, array) in tiles.items():
        storage = f"{name}{list(array.shape)}"
        lines += [f".in in_{tile} {storage}", f".tile {tile} ub {storage}", f"COPY {tile}, in_{tile}"]
    for index, case in enumerate(cases):
        storage, tile = f"{case.name}{list(case.shape)}", f"d{index}"
        lines += [f".out z{index} {storage}", f".tile {tile} ub {storage}, fill={OLD}"]
        lines += [case.line.format(d=tile), f"COPY z{index}, {tile}"]
    result = asmvm.assemble("\n".join(lines), arch=arch, sync="auto").run([a for _, a in tiles.values()])
    assert result.diagnostics == []
    for case, output in zip(cases, result.outputs.values(), strict=True):
        assert_lanes(output.ravel(), case)


def assert_lanes(got, case):
    expected, unknown = narrowed(case.expected, case.name)
    right = got.view(f"u{got.itemsize}") == expected.view(f"u{got.itemsize}")
    if is_float(case.name):
        limits = ml_dtypes.finfo(got.dtype)
        got, expected = got.astype(np.float64), expected.astype(np.float64)
        right |= np.isnan(got) & np.isnan(expected)
        if case.inexact:
            right |= np.isclose(got, expected, 3 * float(limits.eps), float(limits.smallest_subnormal))
    wrong = np.flatnonzero(~(right | unknown))[:8]
    assert not wrong.size, f"{case.line}: lanes {wrong} are {got[wrong]}, not {expected[wrong]}"
