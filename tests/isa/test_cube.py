"""The cube core's instructions on flat addresses, against numpy."""

import re

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

import asmvm

NAMES = {"i1": "i8", "u1": "u8", "i4": "i32", "u8": "u64", "f2": "f16", "f4": "f32"}
both_chips = pytest.mark.parametrize("arch", ["2201", "3510"])


def numbers(dtype, *shape):
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(dtype)


def name_of(dtype):
    return NAMES[np.dtype(dtype).str[1:]]


def fractals(matrix, order="nz", width=None):
    """The matrix as it is stored, padded with ones."""
    width = width or 32 // matrix.itemsize
    padded = np.pad(matrix, [(0, -matrix.shape[0] % 16), (0, -matrix.shape[1] % width)], constant_values=1)
    blocks = padded.reshape(-1, 16, padded.shape[1] // width, width)
    return blocks.transpose((2, 0, 1, 3) if order == "nz" else (0, 2, 1, 3)).ravel()


def as_left(matrix, arch):
    return fractals(matrix, "zz" if arch == "2201" else "nz")


def run(arch, body, dtype, size, **staged):
    """Each keyword is staged in L1. `a`, `b` and `c` are in L0, and `z` starts as zeros."""
    first = name_of(next(iter(staged.values())).dtype)
    lines = [f".inout z {name_of(dtype)}[{size}] = 0"]
    lines += [f".tile {name} l0{name} {first}[1, 8192], layout=row" for name in "ab"]
    lines.append(f".tile c l0c {'i32' if first == 'i8' else 'f32'}[1, 8192], layout=row")
    for name, values in staged.items():
        storage = f"{name_of(values.dtype)}[{values.size}]"
        lines += [
            f".in {name}_gm {storage}",
            f".tile {name} l1 {storage}, layout=row",
            f"COPY {name}, {name}_gm",
        ]
    kernel = asmvm.assemble("\n".join([*lines, *body.split("; ")]), arch=arch, sync="auto")
    result = kernel.run({f"{name}_gm": values.ravel() for name, values in staged.items()})
    assert result.diagnostics == []
    return result.outputs["z"]


def product(arch, m, k, n, loads, options="", **staged):
    """The result of MMAD on what `loads` puts in `a` and `b`."""
    dtype = "i4" if next(iter(staged.values())).dtype == "i1" else "f4"
    body = f"{loads}; MMAD c, a, b{options}, m={m}, k={k}, n={n}; "
    body += f"FIXPIPE z, c, m={m}, n={n}, src_stride={m + -m % 16}, dst_stride={n}"
    return run(arch, body, dtype, m * n, **staged).reshape(m, n)


def whole(name, source, values):
    return f"LOAD2D {name}, {source}, repeat={values.nbytes // 512}"


def exact(left, right):
    return left.astype("f8") @ right.astype("f8")


def drained(arch, sums, body, dtype, size, **staged):
    """`c` holds `sums`, which for integers must fit in a byte, when `body` runs."""
    m, n = sums.shape
    x, y = as_left(sums, arch), fractals(np.eye(n, dtype=sums.dtype))
    start = f"{whole('a', 'x', x)}; {whole('b', 'y', y)}; MMAD c, a, b, m={m}, k={n}, n={n}"
    return run(arch, f"{start}; {body}", dtype, size, x=x, y=y, **staged)


@both_chips
@pytest.mark.parametrize("dtype", ["i1", "f2", "f4"])
def test_a_ragged_product_with_a_bias_ignores_the_padding(arch, dtype):
    left, right, bias = (
        numbers(dtype, 30, 70),
        numbers(dtype, 70, 40),
        numbers("i4" if dtype == "i1" else "f4", 48),
    )
    x, y = as_left(left, arch), fractals(right.T)
    loads = f"{whole('a', 'x', x)}; {whole('b', 'y', y)}; .tile t bias {name_of(bias.dtype)}[48]; COPY t, w"
    assert_array_equal(
        product(arch, 30, 70, 40, loads, ", t", x=x, y=y, w=bias), exact(left, right) + bias[:40]
    )


@both_chips
def test_one_row_is_read_as_consecutive_elements(arch):
    x, right = numbers("f2", 1, 256), numbers("f2", 256, 32)
    loads = "LOAD2D a, x; LOAD2D b, y, repeat=32"
    assert_array_equal(product(arch, 1, 256, 32, loads, x=x, y=fractals(right.T)), exact(x, right))


def test_descending_and_transposed_fractals_and_fills():
    x = numbers("f2", 3, 16, 16)
    loads = "LOAD2D a, x, repeat=2, start=2, src_stride=2, descending=1, transpose=1, dst_gap=1; "
    loads += "FILL_L0 a[0, 256], 3, blocks=1; LOAD2D b, y"
    expected = np.vstack([x[2].T, np.full((16, 16), 3), x[0].T])
    assert_array_equal(product("2201", 48, 16, 16, loads, x=x, y=np.eye(16, dtype="f2")), expected)


@pytest.mark.parametrize(("dtype", "order", "side"), [("i1", "nz", 32), ("f2", "nz", 16), ("f4", "zz", 16)])
def test_a_transposed_square(dtype, order, side):
    left, right = numbers(dtype, 16, side), numbers(dtype, side, side)
    x = as_left(left, "2201")
    loads = f"{whole('a', 'x', x)}; LOAD2D_TRANSPOSE b, y"
    assert_array_equal(
        product("2201", 16, side, side, loads, x=x, y=fractals(right, order)), exact(left, right)
    )


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4"])
def test_blocks_of_a_matrix(dtype):
    matrix, width = numbers(dtype, 64, 96), 32 // np.dtype(dtype).itemsize
    loads = f"LOAD2D_V2 a, x, m_start=1, m_step=3, k_step={32 // width}, src_stride=4, dst_stride=3; "
    loads += f"LOAD2D_V2 b, x, m_start=2, k_start={32 // width}, m_step=2, k_step={64 // width}, "
    loads += "src_stride=4, dst_stride=4, transpose=1"
    expected = exact(matrix[16:, :32], matrix[32:, 32:])
    assert_array_equal(product("3510", 48, 32, 64, loads, x=fractals(matrix)), expected)


@both_chips
def test_windows_with_padding_strides_and_dilation(arch):
    image, weights = numbers("f2", 2, 9, 8, 16), numbers("f2", 2 * 2 * 3 * 16, 16)
    padded = np.pad(image, [(0, 0), (1, 0), (2, 1), (0, 0)], constant_values=2)
    windows = sliding_window_view(padded, (3, 3), (1, 2))[:, ::2, :, :, ::2]
    matrix = windows.transpose(1, 2, 0, 4, 5, 3).reshape(36, -1)
    loads = "SET_LOAD3D_PITCH 2; " * (arch == "3510") + "SET_LOAD3D_MAP 9, 8, pad=[2, 1, 1, 0]; "
    loads += "SET_LOAD3D_PADDING 0x4000; LOAD2D b, y, repeat=12; "
    loads += (
        "LOAD3D a, x, channels=32, filter=[2, 3], stride=[2, 1], dilation=[2, 1], m=20, k=192, m_start=16"
    )
    result = product(arch, 20, 192, 16, loads, x=image, y=fractals(weights.T))
    assert_array_equal(result, exact(matrix[16:], weights))


def test_windows_repeat_and_wrap_at_the_boundary():
    x = numbers("f2", 48, 16)
    loads = "SET_LOAD3D_MAP 1, 96; SET_LOAD3D_REPEAT 2, stride=4; SET_LOAD3D_BOUNDARY 1536; "
    loads += ".tile low l1 f16[48, 16] @ 0, layout=row; COPY low, x_gm, count=768; "
    loads += "LOAD3D a, low, channels=16, m=16, k=16; LOAD2D b, y"
    assert_array_equal(product("2201", 32, 16, 16, loads, x=x, y=np.eye(16, dtype="f2")), x[:32])


@pytest.mark.parametrize(("arch", "bits"), [("2201", 11), ("3510", 10)])
@pytest.mark.parametrize(("mode", "steps"), [("rint", [0, 0, 1, 2]), ("round", [0, 1, 1, 2])])
def test_hf32(arch, bits, mode, steps):
    left = np.tile(1 + np.array([0.25, 0.5, 0.75, 1.5], "f4") / 2**bits, (16, 2))
    loads = f"LOAD2D a, x; LOAD2D b, y; SET_HF32 on; SET_HF32_ROUNDING {mode}"
    result = product(arch, 16, 8, 4, loads, x=left, y=np.eye(16, 8, dtype="f4"))
    assert_array_equal(result[0], 1 + np.array(steps) / 2**bits)


def test_a_sparse_product():
    left, kept = numbers("i1", 16, 64), numbers("i1", 16, 32)
    places = np.sort(np.random.default_rng(0).random((16, 16, 4)).argsort()[..., :2])
    right = np.zeros((16, 16, 4))
    np.put_along_axis(right, places, kept.reshape(16, 16, 2), -1)
    packed = ((places - [0, 1]).reshape(-1, 4) @ [1, 4, 16, 64]).astype("u1")
    body = ".tile i sparse u8[16384]; LOAD2D a, x, repeat=2; LOAD2D_SPARSE b[0, 512], y, i, w; "
    body += "MMAD_SPARSE c, a, b[0, 512], i, m=16, k=64, n=16; "
    body += "FIXPIPE z, c, m=16, n=16, src_stride=16, dst_stride=16"
    result = run("2201", body, "i4", 256, x=fractals(left), y=kept, w=packed)
    assert_array_equal(result.reshape(16, 16), exact(left, right.reshape(16, 64).T))


def paired(nibbles):
    return ((nibbles[:, ::2] & 15) + 16 * (nibbles[:, 1::2] & 15).astype("u1")).astype(nibbles.dtype)


def test_a_product_of_4_bit_integers_ignores_an_odd_last_nibble():
    left, right = np.random.default_rng(0).integers(-8, 8, (2, 64, 64)).astype("i1")
    loads = "LOAD2D a, x; LOAD2D_TRANSPOSE b, y, nibbles=1"
    result = product("2201", 16, 63, 64, loads, ", nibbles=1", x=paired(left), y=paired(right))
    assert_array_equal(result, exact(left[:16, :63], right[:63]))


def test_an_mx_product_finds_its_scales_by_its_factors_addresses():
    random = np.random.default_rng(0)
    left, right = random.integers(0, 16, (32, 128), "u1"), random.integers(0, 16, (128, 64), "u1")
    scales = random.integers(126, 129, (96, 4), "u1")
    scales[3, 1] = 255
    body = """
        .tile p l0a_mx u8[4096]; .tile q l0b_mx u8[4096]; .tile far l0a u8[1, 2048] @ 1024, layout=row
        .tile near l0b u8[1, 4096] @ 0, layout=row
        LOAD2D_V2 far, x, m_step=2, k_step=2, src_stride=2, dst_stride=2, nibbles=1
        LOAD2D_V2 near, y, m_step=8, k_step=1, src_stride=8, dst_stride=4, transpose=1, nibbles=1
        LOAD2D_MX p[64], s, x_step=2, y_step=2, src_stride=2, dst_stride=2
        LOAD2D_MX q, s, x_start=2, x_step=4, y_step=2, src_stride=2, dst_stride=2
        MMAD_MX sums, far, near, p, q, m=32, k=128, n=64, a_format=e2m1, b_format=e1m2
        FIXPIPE z, sums, m=32, n=64, src_stride=32, dst_stride=64
    """
    staged = {"x": fractals(paired(left)), "y": paired(right), "s": fractals(scales, "zz", 2)}
    result = run("3510", ".tile sums l0c f32[32, 64]" + body, "f4", 32 * 64, **staged)
    weights = scales.view(ml_dtypes.float8_e8m0fnu).astype(float).repeat(32, 1)
    a, b = left.view(ml_dtypes.float4_e2m1fn).astype(float), np.where(right < 8, 1, -1) * (right % 8) / 4
    assert_array_equal(result.reshape(32, 64), (a * weights[:32]) @ (b * weights[32:].T))


SUMS = numbers("f2", 32, 48)
STORE = "FIXPIPE z, c, m=32, n=48, src_stride=32"
ONE = 0x3F800000
SIGNED = 1 << 46


@pytest.mark.parametrize(
    ("body", "dtype", "expected"),
    [
        (f"{STORE}, dst_stride=48, relu=1", "f2", np.maximum(SUMS, 0)),
        (f"{STORE}, dst_stride=32, layout=dn", "f4", SUMS.T),
        (f"{STORE}, dst_stride=512, layout=nz", "f4", fractals(SUMS)),
        (f"{STORE}, dst_stride=256, layout=nz, channel_split=1", "f4", fractals(SUMS, width=8)),
        (
            f"SET_FIX_QUANT {ONE | SIGNED}; {STORE}, dst_stride=1024, layout=nz, quant=scalar",
            "i1",
            np.concatenate([SUMS[:, :32], SUMS[:, 32:]], axis=None),
        ),
        (
            "SET_FIX_MATRICES 3, src_stride=32, dst_stride=512; "
            "FIXPIPE z, c, m=32, n=16, src_stride=32, dst_stride=16",
            "f4",
            fractals(SUMS),
        ),
        (f"{STORE}, dst_stride=48; SET_ATOMIC add; {STORE}, dst_stride=48; SET_ATOMIC none", "f2", 2 * SUMS),
    ],
)
def test_layouts_out_of_l0c(body, dtype, expected):
    assert_array_equal(drained("3510", SUMS, body, dtype, SUMS.size), expected.ravel())


@pytest.mark.parametrize(
    ("arch", "word", "dtype", "expected"),
    [
        ("2201", 0x3F001FFF | SIGNED, "i1", lambda x: np.rint(x / 2)),
        (
            "2201",
            0x40800000 | SIGNED | (512 - 200) << 37,
            "i1",
            lambda x: np.clip(np.minimum(4 * x, 255) - 200, -128, 127),
        ),
        ("2201", 0x40000000 | 10 << 37, "u1", lambda x: np.clip(2 * x + 10, 0, 255)),
        ("2201", 0x3E800000 | 10 << 37, "f2", lambda x: x / 4),
        ("2201", 0x44800000, "f2", lambda x: np.clip(1024 * x, -65504, 65504)),
        ("2201", ONE | 1 << 36 | 2 << 32, "f2", lambda x: x // 8),
        ("3510", ONE | 1 << 36 | 2 << 32, "f2", lambda x: x),
    ],
)
def test_a_quantisation_word(arch, word, dtype, expected):
    sums = np.arange(512).reshape(16, 32).astype("i1")
    body = f"SET_FIX_QUANT {word}; FIXPIPE z, c, m=16, n=32, src_stride=16, dst_stride=32, quant=scalar"
    assert_array_equal(drained(arch, sums, body, dtype, 512), expected(sums.ravel().astype(int)))


def test_a_table_has_a_word_for_each_column():
    scales = np.arange(64, dtype="f4")
    body = ".tile t fb u64[64]; COPY t, w; SET_FIX_TABLE 128; "
    body += "FIXPIPE z, c, t, m=32, n=48, src_stride=32, dst_stride=48, quant=vector"
    result = drained("3510", SUMS, body, "f4", SUMS.size, w=scales.view("u4").astype("u8"))
    assert_array_equal(result, (SUMS * scales[16:]).ravel())


TILES = """
.inout z f32[4096] = 0
.inout h f16[4096] = 0
.tile s l1 f16[64, 64], fill=1
.tile s8 l1 i8[64, 64], fill=1
.tile s32 l1 f32[64, 64], fill=1
.tile a l0a f16[64, 64], fill=1
.tile a32 l0a f32[1, 1024], layout=row
.tile b l0b f16[64, 64], fill=1
.tile b8 l0b i8[64, 64]
.tile c l0c f32[64, 64], fill=1
.tile t bias f32[64], fill=1
"""
SQUARE = "m=16, k=16, n=16"
OUT = "m=16, n=16, src_stride=16, dst_stride=16"
MX = """.tile a8 l0a f8e4m3[1, 4096], layout=row, fill=1; .tile e8 l0b f8e5m2[1, 4096], layout=row, fill=1
.tile p l0a_mx u8[4096], fill=127; .tile q l0b_mx u8[4096], fill=127
.tile bytes l1 u8[128], layout=row, fill=1"""
MAP = "SET_LOAD3D_MAP 1, 32"

# A chip, a code, and lines in which `<legal|illegal>` marks the boundary.
BOUNDARIES = [
    ("2201", "operand", "LOAD2D <b, s|b8, s8>, transpose=1"),
    ("2201", "operand", "LOAD2D a, s, src_stride=<65535|65536>"),
    ("2201", "out-of-bounds", "LOAD2D a, s, repeat=<16|17>"),
    ("2201", "out-of-bounds", "LOAD2D a, s, repeat=2, start=<1|0>, descending=1"),
    ("2201", "misaligned", "LOAD2D a32[0, <128|64>], s32"),
    ("2201", "operand", "LOAD2D_TRANSPOSE b8, s8, repeat=2, dst_gap=<1|0>"),
    ("3510", "operand", "LOAD2D_TRANSPOSE <b|a>, s"),
    ("3510", "operand", "LOAD2D_V2 b8, s8, m_step=<2|1>, k_step=1, src_stride=4, dst_stride=2, transpose=1"),
    ("3510", "operand", "LOAD2D_V2 a, s, m_step=2, k_step=2, src_stride=4, dst_stride=<2|1>"),
    ("2201", "operand", f"<{MAP}|NOP>; LOAD3D a, s, channels=16, m=16, k=16"),
    ("2201", "operand", f"{MAP}; LOAD3D a, s, channels=32, m=16, k=<16|17>"),
    ("2201", "operand", f"{MAP}; LOAD3D a, s, channels=16, m=1, k=16, m_start=<31|32>"),
    ("2201", "operand", f"{MAP}; LOAD3D a, s, channels=<4|5>, m=16, k=16"),
    ("2201", "operand", f"{MAP}; LOAD3D a, s, channels=16, m=16, k=16, stride=[1, <1|0>]"),
    ("2201", "operand", f"{MAP}; LOAD3D <b, s|b8, s8>, channels=32, m=32, k=32"),
    ("2201", "not-modelled", f"{MAP}; LOAD3D a, s, channels=<16|20>, m=16, k=16"),
    ("3510", "operand", f"{MAP}; <SET_LOAD3D_PITCH 1|NOP>; LOAD3D a, s, channels=32, m=16, k=32"),
    ("2201", "operand", "SET_LOAD3D_BOUNDARY <1024|1023>"),
    ("2201", "uninit", f"{MAP}; LOAD3D a, s, channels=16, m=<16|15>, k=16; "
     f"MMAD c, a, b, {SQUARE}; FIXPIPE z, c, {OUT}"),
    ("2201", "operand", "LOAD2D_TRANSPOSE <b8, s8|b, s>, nibbles=1"),
    ("3510", "operand", "LOAD2D_V2 b8, s8, m_step=<4|2>, k_step=1, src_stride=4, dst_stride=4, "
     "transpose=1, nibbles=1"),
    ("2201", "operand", f"MMAD c, a, b, {SQUARE}, nibbles=<0|1>"),
    ("3510", "operand", f"{MX}; LOAD2D_MX p, bytes, x_step=2, y_step=2, src_stride=2, dst_stride=<2|1>"),
    ("3510", "operand", f"{MX}; MMAD_MX c, a8, e8, p, q, m=16, k=<64|32>, n=16"),
    ("3510", "operand", f"{MX}; MMAD_MX c, a8, e8, p, q, m=16, k=64, n=16, b_format=<declared|e2m1>"),
    ("3510", "misaligned", f"{MX}; MMAD_MX c, a8[0, <1024|512>], e8, p, q, m=16, k=64, n=16"),
    ("3510", "not-modelled", f"{MX}; MMAD_MX c, a8, e8, p, q, m=1, k=64, n=16, gemv=<0|1>"),
    ("3510", "uninit", MX.replace(", fill=127", "<, fill=127|>")
     + f"; MMAD_MX c, a8, e8, p, q, m=16, k=64, n=16; FIXPIPE z, c, {OUT}"),
    ("2201", "operand", f"MMAD c, a, b, t, {SQUARE}, accumulate=<0|1>"),
    ("2201", "operand", f"MMAD c, a, b, {SQUARE}, gemv=<1|0>"),
    ("2201", "operand", f"MMAD c, a, b, {SQUARE}, unit_flag=<2|1>"),
    ("2201", "deadlock", f"MMAD c, a, b, {SQUARE}, unit_flag=3; <CLEAR_UNIT_FLAGS c|NOP>; "
     f"MMAD c, a, b, {SQUARE}, unit_flag=2"),
    ("2201", "operand", "FIXPIPE z, c, m=16, n=16, src_stride=16, dst_stride=<16|15>"),
    ("2201", "operand", "FIXPIPE z, c, m=1, n=<16|8>, src_stride=16, dst_stride=16, layout=nz"),
    ("2201", "operand", f"FIXPIPE z, c, {OUT}, layout=<nd|dn>"),
    ("2201", "operand", f"FIXPIPE <s|s32>, c, {OUT}, layout=nz"),
    ("2201", "misaligned", f"FIXPIPE z, c[1, <0|8>], {OUT}"),
    ("3510", "operand", f"<SET_FIX_QUANT {ONE}|NOP>; FIXPIPE h, c, {OUT}, quant=scalar"),
    ("3510", "operand", f"FIXPIPE h, c, {OUT}, quant=<none|vector>"),
]  # fmt: skip


@pytest.mark.parametrize(("arch", "code", "case"), BOUNDARIES)
def test_a_rule_on_both_sides_of_its_boundary(arch, code, case):
    def codes(side):
        text = TILES + re.sub(r"<(.*?)\|(.*?)>", rf"\{side}", case).replace("; ", "\n")
        try:
            return [each.code for each in asmvm.assemble(text, arch=arch, sync="auto").run().diagnostics]
        except asmvm.KernelError as error:
            return [each.code for each in error.diagnostics]

    assert (codes(1), codes(2)) == ([], [code])
