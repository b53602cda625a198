"""Which bytes of global memory an access is taken to touch."""

import itertools

import pytest

import asmvm
from asmvm.checks.races.stripes import stripes_of
from asmvm.model.dtypes import I64
from asmvm.model.regions import Region

ROWS, COLUMNS = 64, 64
"""A buffer of 16 KiB, which is several pages of the checker's index."""


def codes(text):
    declarations = f"""
    .inout z    f32[{ROWS + 1}, {COLUMNS}] = 0
    .tile  line ub f32[1, {COLUMNS}], fill=1
    .tile  all  ub f32[{ROWS}, {COLUMNS}], fill=2
    .tile  edge ub f32[{ROWS}, 8], fill=3
    """
    try:
        found = asmvm.assemble(declarations + text, arch="3510", sync="manual").run([]).diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return [each.code for each in found]


@pytest.mark.parametrize("tile", ["all", "edge"])
@pytest.mark.parametrize("row", [0, 31, ROWS - 1, ROWS])
def test_a_large_access_races_with_a_small_one_anywhere_in_it(tile, row):
    small, large = f"TSTORE z[{row}, 0], line", f"TLOAD {tile}, z[0, 0]"
    expected = ["race"] if row < ROWS else []
    assert codes(f"{small}\n{large}") == expected
    assert codes(f"{large}\n{small}") == expected


def test_stripes_hold_exactly_the_bytes_of_a_three_dimensional_region():
    dtype, offset = I64, 24
    for shape in [(2, 3, 2), (3, 2, 1), (2, 2, 4)]:
        for strides in itertools.product([0, 8, 16, 24, 32, 48, 72, 200], repeat=3):
            region = Region(None, dtype, shape, offset, tuple(zip(shape, strides, strict=True)))
            found = {
                start + run * stride + byte
                for start, length, stride, runs in stripes_of(region)
                for run in range(runs)
                for byte in range(length)
            }
            assert found == {
                offset + i * strides[0] + j * strides[1] + k * strides[2] + byte
                for i, j, k, byte in itertools.product(*map(range, shape), range(dtype.size))
            }, (shape, strides)
