"""What the library's loads, stores, subviews and tile type refuse, and the bytes that they really move."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import asmvm

OK, REFUSED, WARNED = [], ["operand"], ["debug-assert"]


def program(text, arch):
    return asmvm.assemble(text.replace("|", "\n"), arch=arch, sync="auto")


def codes(text, arch):
    try:
        found = program(text, arch).run(seed=0).diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return [diagnostic.code for diagnostic in found]


def numbered(*shape, dtype=np.float32):
    return np.arange(1, 1 + np.prod(shape)).reshape(shape).astype(dtype)


def transfer(line, tile, view):
    dtype = view.partition("[")[0]
    shape, _, strides = view.partition(" by ")
    option = f", strides={strides}" if strides else ""
    return f".inout x {dtype}[2200000] = 0|.view v {shape} @ x{option}|.tile t {tile}, fill=1|{line}"


# The tile, the view, and the verdicts on 2201 and 3510.
LOADS = [
    ("ub f32[8, 8]", "f32[8, 8]", OK, OK),
    ("ub f32[8, 8]", "u32[8, 8]", OK, OK),
    ("ub f32[8, 8]", "f32[8, 8] by [1, 8]", REFUSED, REFUSED),
    ("ub f32[8, 8]", "f32[8, 8] by [16, 2]", REFUSED, REFUSED),
    ("ub f32[8, 8], valid=[8, 1]", "f32[8, 1] by [16, 2]", OK, OK),
    ("ub f32[8, 8], valid=[8, 1]", "f32[8] by [3]", OK, OK),
    ("ub f32[8]", "f32[8, 1] by [2, 1]", REFUSED, REFUSED),
    ("ub f32[8, 8], layout=col", "f32[8, 8] by [1, 20]", OK, OK),
    ("ub f32[8, 8], layout=col", "f32[8, 8]", REFUSED, REFUSED),
    ("ub f32[8, 1], layout=col", "f32[8]", OK, OK),
    ("ub f32[8, 1], layout=col", "f32[8, 1] by [2, 1]", REFUSED, REFUSED),
    ("ub f32[16, 8], layout=nz", "f32[16, 8]", REFUSED, REFUSED),
    ("ub f32[8, 8]", "f32[2, 4, 8]", OK, OK),
    ("ub f32[8, 8]", "f32[8, 8] by [7, 1]", REFUSED, OK),
    ("ub f32[4095, 8]", "f32[4095, 8]", OK, OK),
    ("ub f32[4096, 8], valid=[1, 8]", "f32[8]", REFUSED, OK),
    ("ub f32[8, 4095], layout=col", "f32[8, 4095] by [1, 8]", OK, OK),
    ("ub f32[8, 4096], layout=col", "f32[8, 4096] by [1, 8]", REFUSED, OK),
    ("ub i64[4, 4], pad=zero", "i64[4, 4]", OK, OK),
    ("ub i64[4, 4], pad=min", "i64[4, 4]", OK, REFUSED),
    ("l1 i64[16, 16]", "i64[16, 16]", REFUSED, REFUSED),
    ("l1 i64[16, 16], layout=zn", "i64[16, 16] by [1, 16]", REFUSED, OK),
    ("l1 f16[16, 16]", "f16[16, 16] by [1, 16]", REFUSED, OK),
    ("l1 f16[16, 16]", "f16[16, 16] by [32, 2]", REFUSED, REFUSED),
    ("l1 f16[16, 16]", "f16[2, 8, 16]", REFUSED, REFUSED),
    ("l1 f16[16, 16]", "f16[1, 16, 16]", OK, OK),
    ("l1 f16[16, 16]", "f16[16, 16] by [65535, 1]", OK, OK),
    ("l1 f16[16, 16]", "f16[16, 16] by [65536, 1]", REFUSED, OK),
    ("l1 f16[16, 16]", "f16[16, 16] by [0, 1]", WARNED, OK),
    ("l1 f16[1, 65536]", "f16[65536]", REFUSED, OK),
    ("l1 f16[16, 16], layout=zn", "f16[16, 16] by [1, 65535]", OK, OK),
    ("l1 f16[16, 16], layout=zn", "f16[16, 16] by [1, 65536]", REFUSED, OK),
    ("l1 f16[16, 16], layout=zn", "f16[16, 16]", REFUSED, REFUSED),
    ("l1 f16[16, 16], layout=zz", "f16[16, 16]", REFUSED, REFUSED),
    ("l1 f16[2, 32], layout=row, valid=[2, 20]", "f16[2, 20] by [36, 1]", REFUSED, OK),
    ("l1 f16[1, 32], layout=row, valid=[1, 20]", "f16[20]", OK, OK),
    ("l1 f16[2, 16], layout=row", "f16[2, 16] by [20, 1]", REFUSED, OK),
    ("l1 f16[2, 16], layout=row", "f16[2, 16] by [65536 * 16, 1]", OK, OK),
    ("l1 f16[2, 16], layout=row", "f16[2, 16] by [65537 * 16, 1]", REFUSED, OK),
    ("l1 i8[16384, 1], layout=col", "i8[16384]", OK, OK),
    ("l1 i8[16416, 1], layout=col", "i8[16416]", OK, REFUSED),
    ("l1 i8[1, 65536], layout=row", "i8[65536]", REFUSED, OK),
    ("ub f32[8, 8], valid=[0, 8]", "f32[0, 8] by [16, 2]", OK, OK),
]
STORES = [
    ("ub f32[8, 8]", "i32[8, 8]", OK, OK),
    ("ub f32[8, 8]", "f32[8, 8] by [1, 8]", REFUSED, REFUSED),
    ("ub f32[8, 8], layout=col", "f32[8, 8] by [1, 8]", OK, OK),
    ("ub f32[8, 8], layout=col", "f32[8, 8]", REFUSED, REFUSED),
    ("ub f32[8, 1], layout=col", "f32[8, 1]", OK, OK),
    ("ub f32[8, 1], layout=col", "f32[8, 1] by [2, 1]", REFUSED, REFUSED),
    ("ub f32[16, 8], layout=nz", "f32[16, 8]", REFUSED, REFUSED),
    ("ub f32[4096, 8], valid=[4095, 8]", "f32[4095, 8]", OK, OK),
    ("ub f32[4096, 8]", "f32[4096, 8]", REFUSED, OK),
    ("ub f32[4096, 8]", "f32[2, 2048, 8]", OK, OK),
]


@pytest.mark.parametrize(
    ("line", "tile", "view", "on_2201", "on_3510"),
    [("TLOAD t, v", *case) for case in LOADS] + [("TSTORE v, t", *case) for case in STORES],
)
def test_layouts_and_limits(line, tile, view, on_2201, on_3510):
    text = transfer(line, tile, view)
    assert [codes(text, arch) for arch in ("2201", "3510", "cpu")] == [on_2201, on_3510, OK]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("TLOAD t, v[0, 0]", REFUSED),
        ("TLOAD t[0, 0], v", REFUSED),
        ("TLOAD t[0:8, 0:1], v[0, 0]", OK),
        ("TLOAD t[0, 0], v[:, 0:1]", OK),
    ],
)
def test_an_address_is_judged_by_the_extent_that_it_takes(line, expected):
    assert codes(transfer(line, "ub f32[8, 8]", "f32[8, 8] by [16, 2]"), "2201") == expected


@pytest.mark.parametrize(
    ("arch", "line", "tile", "view", "expected"),
    [
        ("cpu", "TLOAD t, v", "ub f32[8, 8]", "f16[8, 8]", REFUSED),
        ("cpu", "TSTORE v, t", "ub f32[8, 8]", "f16[8, 8]", REFUSED),
        ("2201", "TSTORE v, t", "l1 f16[2, 16], layout=row", "f16[2, 16]", OK),
        ("2201", "TSTORE v, t", "l1 f16[1, 16], layout=row, valid=[1, 9]", "f16[9]", REFUSED),
        ("2201", "TSTORE v, t", "l1 f16[16, 16]", "f16[16, 16]", REFUSED),
        ("2201", "TSTORE v, t, atomic=add", "ub u32[8]", "i32[8]", OK),
        ("3510", "TSTORE v, t, atomic=max", "ub i32[8]", "u32[8]", ["unsupported-dtype"]),
        ("cpu", "TSTORE v, t, atomic=add", "ub u32[8]", "u32[8]", OK),
        ("3003", "TSTORE v, t, atomic=add", "ub f32[8]", "f32[8]", REFUSED),
        ("3003", "TSTORE v, t", "l1 f16[2, 16], layout=row", "f16[2, 16]", OK),
        ("3113", "TSTORE v, t", "l1 f16[2, 16], layout=row", "f16[2, 16]", REFUSED),
        ("3113", "TLOAD t, v", "l1 f16[16, 16]", "f16[16, 16] by [1, 16]", REFUSED),
        ("3113", "TLOAD t, v", "l0a f16[16, 16]", "f16[16, 16]", REFUSED),
    ],
)
def test_types_paths_and_atomics(arch, line, tile, view, expected):
    assert codes(transfer(line, tile, view), arch) == expected


@pytest.mark.parametrize(
    ("line", "tile", "view", "on_2201", "on_3510"),
    [
        ("TLOAD t, v", "ub f32[8, 16]", "f32[4, 16]", WARNED, REFUSED),
        ("TSETVALID t, 8, 16|TLOAD t, v", "ub f32[8, 16]", "f32[4, 16]", WARNED, OK),
        ("TSETVALID t, 8, 16|TLOAD t, v", "ub f32[8, 16]", "f32[9, 16]", REFUSED, REFUSED),
        ("TSETVALID t, 8, 8|TLOAD t, v", "ub f32[8, 16]", "f32[8, 16]", WARNED, OK),
        ("TSETVALID t, 1, 8|TLOAD t, v", "ub f32[8, 16]", "f32[1, 16]", WARNED, OK),
        ("TSETVALID t, 1, 16|TLOAD t, v", "ub f32[8, 16]", "f32[1, 8]", REFUSED, REFUSED),
        ("TLOAD t, v", "l1 f16[16, 32]", "f16[10, 32]", OK, OK),
        ("TLOAD t, v", "l1 f16[16, 32]", "f16[16, 16]", OK, REFUSED),
        ("TSTORE v, t", "ub f32[8, 16]", "f32[7, 16]", WARNED, WARNED),
        ("TSTORE v, t", "ub f32[8, 16], valid=[6, 16]", "f32[7, 16]", WARNED, WARNED),
        ("TSTORE v, t", "ub f32[8, 16], valid=[8, 8]", "f32[8, 16]", WARNED, WARNED),
        ("TSTORE v, t", "ub f32[8, 16]", "f32[8, 8]", REFUSED, REFUSED),
        ("TSTORE v, t", "ub f32[8, 4], layout=col, valid=[8, 2]", "f32[8, 3] by [1, 8]", WARNED, WARNED),
    ],
)
def test_a_window_of_another_shape(line, tile, view, on_2201, on_3510):
    text = transfer(line, tile, view)
    assert [codes(text, arch) for arch in ("2201", "3510", "cpu")] == [on_2201, on_3510, REFUSED]


def test_a_load_takes_its_rows_from_the_window_and_their_length_from_the_tile():
    x = numbered(6, 16)
    text = """.in x f32[6, 16]|.out z f32[8, 16]|.tile t ub f32[8, 16], fill=0
        TSETVALID t, 2, 8|TLOAD t, x|TSTORE z, t[0:8, 0:16]"""
    assert_array_equal(program(text, "3510").run([x]).outputs["z"], np.pad(x[:, :8], ((0, 2), (0, 8))))


@pytest.mark.parametrize(("arch", "pitch"), [("2201", 12), ("3510", 20)])
def test_short_rows_keep_the_gap_of_the_window_or_its_stride(arch, pitch):
    text = """.inout z f32[3, 20] = 0|.tile t ub f32[3, 16], valid=[2, 8], fill=1|TSTORE z[:, 0:16], t"""
    expected = (np.arange(60) % pitch < 8) & (np.arange(60) < 3 * pitch)
    assert_array_equal(program(text, arch).run().outputs["z"].ravel(), expected)


def test_a_column_store_takes_its_columns_from_the_window():
    text = """.inout z f32[3, 16] = 0|.view v f32[16, 2] @ z, strides=[1, 16]
        .tile t ub f32[8, 3], layout=col, fill=1|TSTORE v, t"""
    assert_array_equal(program(text, "3510").run().outputs["z"], np.pad(np.ones((2, 8)), ((0, 1), (0, 8))))


@pytest.mark.parametrize("arch", ["2201", "3510", "cpu"])
def test_types_of_one_size_keep_their_bits(arch):
    x = numbered(2, 8) / 3
    text = ".in x f32[2, 8]|.out z u32[2, 8]|.tile t ub i32[2, 8]|TLOAD t, x|TSTORE z, t"
    assert_array_equal(program(text, arch).run([x]).outputs["z"], x.view(np.uint32))


def test_an_atomic_store_adds_in_the_type_of_memory():
    text = ".inout z f32[8] = 2|.tile t ub i32[8], fill=0x3F800000|TSTORE z, t, atomic=add"
    assert_array_equal(program(text, "2201").run().outputs["z"], np.full(8, 3))


@pytest.mark.parametrize(
    ("arch", "read", "expected"),
    [("2201", "0:4", ["uninit"]), ("3510", "0:4", ["uninit"]), ("2201", "8:12", OK), ("cpu", "0:4", OK)],
)
def test_a_load_spoils_the_rest_of_its_block(arch, read, expected):
    text = f".in x f32[3]|.out z f32[4]|.tile t ub f32[16], fill=0|TLOAD t[0:3], x|TSTORE z, t[{read}]"
    assert codes(text, arch) == expected


@pytest.mark.parametrize(("layout", "strides"), [("nz", "[5, 1]"), ("zn", "[1, 5]")])
def test_a_load_into_fractals_completes_each_block_with_zeros(layout, strides):
    x = numbered(5, 5, dtype=np.float16)
    text = f""".in x f16[5, 5]|.view v f16[5, 5] @ x, strides={strides}|.out z f16[16, 16]
        .tile t l1 f16[16, 16], layout={layout}, valid=[5, 5], pad=max, fill=7
        .tile raw l1 f16[16, 16] @ t, layout=row|TLOAD t, v|TSTORE z, raw"""
    expected = np.vstack([np.pad(x, ((0, 0), (0, 11))), np.full((11, 16), 7)])
    assert_array_equal(program(text, "2201").run([x]).outputs["z"], expected)


@pytest.mark.parametrize(("pad", "value"), [("", 0), (", pad=max", np.inf)])
def test_register_routines_pad_rows_in_l1(pad, value):
    x = numbered(1, 5)
    text = f""".in x f32[1, 5]|.out z f32[1, 8]|.tile t l1 f32[1, 8], layout=row{pad}
        .tile u ub f32[1, 8]|TLOAD t[0:1, 0:5], x|COPY u, t|TSTORE z, u"""
    got = program(text, "3113").run([x]).outputs["z"]
    assert_array_equal(got, np.pad(x, ((0, 0), (0, 3)), constant_values=value))


@pytest.mark.parametrize(
    ("window", "read", "on_2201", "on_3510"),
    [
        ("0:1, 0:24", "2:3, 0:8", ["uninit"], ["uninit"]),
        ("0:1, 0:24", "3:4, 0:8", OK, OK),
        ("0:4, 0:2", "3:4, 0:8", ["uninit"], OK),
        ("0:8, 0:2", "3:4, 0:8", ["out-of-bounds"], OK),
    ],
)
def test_a_prefetch_that_fits_goes_whole(window, read, on_2201, on_3510):
    text = f""".in x f32[8, 32]|.out z f32[1, 8]|.tile t ub f32[4, 8], fill=0
        TPREFETCH t, x[{window}]|TSTORE z, t[{read}]"""
    assert [codes(text, arch) for arch in ("2201", "3510")] == [on_2201, on_3510]


@pytest.mark.parametrize(
    ("part", "whole", "start", "expected"),
    [
        ("f32[8, 8]", "f32[16, 16]", "8, 8", OK),
        ("f32[8, 8], layout=col", "f32[16, 16]", "0, 0", REFUSED),
        ("f32[8, 8]", "f32[16, 16], valid=[8, 8]", "0, 0", OK),
        ("f32[8, 8]", "f32[16, 16], valid=[7, 8]", "0, 0", WARNED),
        ("f32[8, 8]", "f32[16, 16], valid=[8, 7]", "0, 0", WARNED),
        ("f32[16, 8], layout=nz", "f32[32, 16], layout=nz", "0, 8", OK),
        ("f32[16, 8], layout=nz", "f32[32, 16], layout=nz", "16, 0", REFUSED),
        ("i8[32]", "i8[69984]", "0, 65504", OK),
        ("i8[32]", "i8[69984]", "0, 65536", REFUSED),
    ],
)
def test_subviews(part, whole, start, expected):
    text = f".tile d ub {part}|.tile a ub {whole}|TSUBVIEW d, a, {start}"
    assert [codes(text, arch) for arch in ("2201", "3510", "cpu")] == [expected, expected, OK]


def test_a_subviews_column_runs_on_into_later_rows():
    x = numbered(4, 16)
    text = """.in x f32[4, 16]|.out z f32[8]|.tile a ub f32[4, 16]|.tile d ub f32[8]
        TLOAD a, x|TSUBVIEW d, a, 0, 40|TSTORE z, d"""
    assert_array_equal(program(text, "2201").run([x]).outputs["z"], x.ravel()[40:48])


@pytest.mark.parametrize(
    ("tile", "expected"),
    [
        ("l1 f16[16, 16]", OK),
        ("l1 f16[8, 16]", REFUSED),
        ("l1 f16[1, 16]", OK),
        ("l1 f16[1, 24]", REFUSED),
        ("l1 f16[24]", OK),
        ("l1 f32[16, 8]", OK),
        ("l0c f32[16, 8]", REFUSED),
        ("l0b f32[8, 16]", OK),
        ("l0b i8[16, 16]", REFUSED),
        ("ub f16[17, 16], layout=nz", OK),
        ("ub f16[16, 24], layout=nz", REFUSED),
    ],
)
def test_a_fractal_tile_is_whole_fractals(tile, expected):
    assert [codes(f".tile t {tile}", arch) for arch in ("2201", "3510", "cpu")] == [expected, expected, OK]
