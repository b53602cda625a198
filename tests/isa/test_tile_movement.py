"""Loads, stores, moves, cuts, transposes and padding, against plain numpy."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import asmvm

ARCHS = ["2201", "3510", "cpu"]


def run(text, arch="2201", **inputs):
    return asmvm.assemble(text, arch=arch, sync="auto").run(inputs).outputs["z"]


def codes(text, arch="2201", sync="auto"):
    try:
        result = asmvm.assemble(text, arch=arch, sync=sync).run(seed=0)
    except asmvm.KernelError as error:
        return [diagnostic.code for diagnostic in error.diagnostics]
    return [diagnostic.code for diagnostic in result.diagnostics]


def numbered(*shape, dtype=np.float32):
    return np.arange(1, 1 + np.prod(shape)).reshape(shape).astype(dtype)


@pytest.mark.parametrize("layout", ["row", "col", "nz", "zn", "zz", "nn"])
@pytest.mark.parametrize(("rows", "columns"), [(32, 48), (19, 21), (1, 5)])
def test_a_ragged_window_survives_every_layout(layout, rows, columns):
    x = numbered(40, 60)
    text = f"""
        .in x f32[40, 60]
        .out z f32[{rows}, {columns}]
        .tile t ub f32[32, 48], layout={layout}, valid=[{rows}, {columns}]
        TLOAD t, x[3, 7]
        TSTORE z, t"""
    assert_array_equal(run(text, "cpu", x=x), x[3 : 3 + rows, 7 : 7 + columns])


def test_a_fractal_load_lays_out_real_bytes():
    x = numbered(32, 32, dtype=np.float16)
    text = """
        .in x f16[32, 32]
        .out z f16[32, 32]
        .tile t ub f16[32, 32], layout=nz
        .tile raw ub f16[32, 32] @ t
        TLOAD t, x
        TSTORE z, raw"""
    assert_array_equal(run(text, "cpu", x=x).ravel(), np.concatenate([x[:, :16], x[:, 16:]]).ravel())


def test_a_tile_address_takes_the_shape_of_the_window():
    x = numbered(2, 3, 8)
    text = """
        .in x f32[2, 3, 8]
        .out z f32[8, 16]
        .tile t ub f32[8, 16], fill=0
        TLOAD t[1, 8], x
        TSTORE z, t"""
    assert_array_equal(run(text, x=x), np.pad(x.reshape(6, 8), ((1, 1), (8, 0))))


def test_a_padded_load_completes_only_the_last_block():
    x = numbered(2, 5)
    text = """
        .in x f32[2, 5]
        .out z f32[2, 16]
        .tile t ub f32[2, 16], valid=[2, 5], pad=max, fill=0
        TLOAD t, x
        TSTORE z, t[0:2, 0:16]"""
    assert_array_equal(run(text, x=x), np.hstack([x, np.full((2, 3), np.inf), np.zeros((2, 8))]))


@pytest.mark.parametrize(("mode", "combine"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
def test_atomic_stores_combine_and_do_not_race(mode, combine):
    old = numbered(4, 8)
    text = f"""
        .inout z f32[4, 8]
        .tile t ub f32[4, 8], fill=9
        TSTORE z, t, atomic={mode}
        TSTORE z, t, atomic={mode}"""
    assert_array_equal(asmvm.assemble(text).run([old]).outputs["z"], combine(combine(old, 9), 9))


@pytest.mark.parametrize(("name", "dtype"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
@pytest.mark.parametrize(("option", "before"), [("", 0), (", atomic=add", 1)])
def test_a_store_from_the_accumulator_rounds(name, dtype, option, before):
    text = f"""
        .inout z {name}[20, 24] = 1
        .tile c l0c f32[32, 32], valid=[20, 24], fill=0.3
        TSTORE z, c{option}"""
    assert_array_equal(run(text), np.full((20, 24), dtype(np.float32(0.3)) + dtype(before)))


@pytest.mark.parametrize("arch", ARCHS)
def test_move_covers_the_destinations_valid_region(arch):
    x = numbered(8, 24)
    text = """
        .in x f32[8, 24]
        .out z f32[8, 24]
        .tile a ub f32[8, 24]
        .tile b ub f32[8, 24], valid=[5, 11], fill=0
        TLOAD a, x
        TMOV b, a
        TSTORE z, b[0:8, 0:24]"""
    columns = 16 if arch == "2201" else 11  # It copies whole 32-byte blocks.
    assert_array_equal(run(text, arch, x=x), np.pad(x[:5, :columns], ((0, 3), (0, 24 - columns))))


@pytest.mark.parametrize("place", ["", "@ a"])
def test_extract_cuts_a_part_even_into_its_source(place):
    x = numbered(8, 32)
    text = f"""
        .in x f32[8, 32]
        .out z f32[6, 16]
        .tile a ub f32[8, 32]
        .tile b ub f32[6, 16] {place}
        TLOAD a, x
        TEXTRACT b, a, 1, 8
        TSTORE z, b"""
    assert_array_equal(run(text, x=x), x[1:7, 8:24])


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize(("rows", "columns"), [(16, 32), (5, 27), (1, 9), (7, 1)])
def test_transpose(arch, rows, columns):
    x = numbered(rows, columns, dtype=np.int16)
    text = f"""
        .in x i16[{rows}, {columns}]
        .out z i16[{columns}, {rows}]
        .tile a ub i16[16, 32], valid=[{rows}, {columns}]
        .tile b ub i16[32, 16], valid=[{columns}, {rows}]
        .tile tmp ub i16[16, 32]
        TLOAD a, x
        TTRANS b, a, tmp
        TSTORE z, b"""
    assert_array_equal(run(text, arch, x=x), x.T)


@pytest.mark.parametrize(("pad", "value"), [("zero", 0), ("min", -np.inf), ("max", np.inf)])
@pytest.mark.parametrize("place", ["", "@ a"])
@pytest.mark.parametrize(("rows", "columns"), [(5, 11), (8, 3), (8, 16), (0, 0)])
def test_fillpad_defines_the_whole_tile(pad, value, place, rows, columns):
    x = numbered(8, 16)
    text = f"""
        .in x f32[8, 16]
        .out z f32[8, 16]
        .tile a ub f32[8, 16], valid=[{rows}, {columns}]
        .tile b ub f32[8, 16] {place}, pad={pad}
        TLOAD a, x[0, 0]
        TFILLPAD b, a
        TSTORE z, b"""
    expected = np.full_like(x, value)
    expected[:rows, :columns] = x[:rows, :columns]
    assert_array_equal(run(text, x=x), expected)


def test_fillpad_zeroes_around_a_matrix_in_l1():
    text = """
        .out z f16[32, 32]
        .tile a l1 f16[32, 32], valid=[19, 5], fill=2
        .tile raw l1 f16[32, 32] @ a, layout=row
        TFILLPAD a, a
        TSTORE z, raw"""
    got = np.hstack(run(text).reshape(2, 32, 16))
    assert_array_equal(got, np.pad(np.full((19, 16), 2), ((0, 13), (0, 16))))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("TLOAD a, x[0:16, 0:8]", ["operand"]),
        ("TLOAD a[0, 0], x[0, 0]", ["operand"]),
        ("TMOV h, a", ["operand"]),
        ("TSTORE x, h", ["operand"]),
        ("TSTORE x, a, phase=final", ["operand"]),
        ("TEXTRACT b, a, 1, 0", ["out-of-bounds"]),
        ("TFILLPAD b, a", ["operand"]),
        ("TTRANS b, a, small", ["operand"]),
        ("TTRANS b, a, h[0:0, 0:0]", ["operand"]),
    ],
)
def test_faults(line, expected):
    text = """
        .inout x f32[16, 16]
        .tile a ub f32[16, 16], fill=1
        .tile b ub f32[16, 16]
        .tile h ub f16[16, 16], fill=1
        .tile small ub f32[8]
    """
    assert codes(text + line) == expected
