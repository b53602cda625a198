"""Counts, masks, repeats and strides, against the lane formula written as a loop."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asmvm

SIZE = 2048
RAMP = np.arange(SIZE, dtype=np.float32)


def run(code, arch="2201", faults=()):
    """`a` counts up from 0, `b` holds 1000 and `d` holds -1; gives `d` and the bytes of `bits`."""
    text = f""".sync auto
    .in x f32[{SIZE}]
    .out z f32[{SIZE}]
    .out packed u8[64]
    .tile a ub f32[{SIZE}]
    .tile b ub f32[{SIZE}], fill=1000
    .tile d ub f32[{SIZE}], fill=-1
    .tile bits ub u8[64], fill=0x55
    TLOAD a, x
    {code}
    TSTORE z, d
    TSTORE packed, bits"""
    result = asmvm.assemble(text, arch=arch).run({"x": RAMP}, allow=faults)
    assert (result.diagnostics, list(result.waived)) == ([], list(faults))
    return result.outputs["z"], result.outputs["packed"].tolist()


def codes(code, arch="2201"):
    with pytest.raises(asmvm.KernelError) as caught:
        run(code, arch)
    return [diagnostic.code for diagnostic in caught.value.diagnostics]


def element(repeat, lane, blk, rep):
    return 8 * (repeat * rep + lane // 8 * blk) + lane % 8


@given(
    extent=st.one_of(
        st.tuples(st.just("count"), st.integers(0, 256)),
        st.tuples(st.just("lanes"), st.integers(0, 70)),
        st.tuples(st.just("bitmap"), st.integers(0, 2**64 - 1)),
    ),
    repeats=st.integers(0, 4),
    blk=st.tuples(st.integers(1, 3), st.integers(0, 3)),
    rep=st.tuples(st.integers(0, 24), st.integers(0, 24)),
)
def test_each_lane_lands_where_the_formula_says(extent, repeats, blk, rep):
    kind, n = extent
    if kind == "count":
        options, lanes = f"count={n}", [divmod(k, 64) for k in range(n)]
    else:
        options = f"mask={n if kind == 'lanes' else f'[{n:#x}, 0]'}, repeat={repeats}"
        on = [i for i in range(64) if (i < n if kind == "lanes" else n >> i & 1)]
        lanes = [(r, i) for r in range(repeats) for i in on]
    want = np.full(SIZE, -1.0)
    for r, i in lanes:
        want[element(r, i, blk[0], rep[0])] = element(r, i, blk[1], rep[1]) + 0.5
    faults = ["debug-assert"] if kind == "lanes" and n > 64 and repeats else []
    got, _ = run(f"VADDS d, a, 0.5, {options}, blk={list(blk)}, rep={list(rep)}", faults=faults)
    np.testing.assert_array_equal(got, want)


def test_repeats_accumulate_in_turn_through_the_second_source():
    want = np.full(64, -1.0)
    for row in RAMP[:320].reshape(5, 64):
        want = row - want
    got, _ = run("VSUB d, a, d, repeat=5, rep=[0, 8, 0]")
    np.testing.assert_array_equal(got[:65], [*want, -1])


@pytest.mark.parametrize(
    ("code", "want"),
    [
        ("VADD d, d, a, repeat=2, rep=[0, 0, 8]", "alias"),
        ("VDIV d, a, d, repeat=2, rep=[0, 8, 0]", "alias"),
        ("VADD d, a, b, repeat=256", "operand"),
        ("VADD d, a, b, count=-1", "operand"),
        ("VADD d, a, b, count=8, mask=8", "operand"),
        ("VADD d, a, b, mask=[1, 2, 3]", "operand"),
        ("VADD d, a, b, repeat=1, blk=[1, 1]", "operand"),
        ("VADD d, a, b, repeat=1, blk=[0, 1, 1]", "operand"),
        ("VADD d, a, b, repeat=1, rep=[8, 8, 256]", "operand"),
        ("VADD d[0], a[0], b[0]", "operand"),
        ("VSEL d, bits, a, b, mode=1, count=64", "operand"),
        ("VADD d, a, b, repeat=33", "out-of-bounds"),
        ("VADD d[0:64], a[0:32], b", "out-of-bounds"),
        ("VSEL d, bits, a, b, count=4000000000", "out-of-bounds"),
        ("VADD d[1], a, b, count=8", "misaligned"),
        ("d = a & b", "unsupported-dtype"),
    ],
)
def test_bad_extents_are_refused(code, want):
    assert codes(code) == [want]


@pytest.mark.parametrize(
    ("arch", "code", "want"),
    [
        ("2201", "VCMP bits, a, b, lt, count=76", [255] * 8),
        ("3510", "VCMP bits, a, b, lt, count=76", [255] * 9 + [15] + [0] * 6),
        ("2201", "VCMP bits, a, b, lt, mask=4", [255] * 8),
        ("3510", "VCMP bits, a, b, lt, mask=4", [15] + [0] * 7),
        ("2201", "bits = a[0:72] < b", [255] * 8),
        ("3510", "bits = a[0:72] < b", [255] * 9 + [0] * 7),
        ("2201", "bits = a[0:16] >= 4", []),
        ("3510", "bits = a[0:16] >= 4", [240, 255] + [0] * 6),
        ("2201", "VCMP bits, a, b, lt, mask=0", [255] * 8),
    ],
)
def test_partial_compares(arch, code, want):
    faults = ["truncated"] if arch == "2201" and "mask" not in code else []
    assert run(code, arch, faults)[1] == want + [0x55] * (64 - len(want))


def test_select_modes_differ_in_the_bits_of_later_repeats():
    compare = "VCMPS bits, a, 10, lt, count=128\n"
    ramp = RAMP[:128]
    for operands, want in {
        "b, mode=0": np.where(ramp % 64 < 10, ramp, 1000),
        "7": np.where(ramp < 10, ramp, 7),
        "b": np.where(ramp < 10, ramp, 1000),
    }.items():
        got, _ = run(f"{compare}VSEL d, bits, a, {operands}, count=128")
        np.testing.assert_array_equal(got[:129], [*want, -1])


def test_the_narrow_side_of_a_cast_stays_packed():
    got, _ = run(".tile h ub f16[128]\nVCAST h, a, repeat=2\nVCAST d, h, repeat=2, rep=[16, 4]")
    np.testing.assert_array_equal(got[:192], [*range(64), *[-1] * 64, *range(64, 128)])
