"""The narrow floats in tiles: their conversions, their moves and MX products."""

import ml_dtypes
import numpy as np
import pytest

import asmvm

E2M1, E4M3, E8M0 = ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e8m0fnu
RNG = np.random.default_rng(0)


def run(text, arch="3510", **inputs):
    lines = [line.strip() for part in text.splitlines() for line in part.split(";") if line.strip()]
    steps = [each for line in lines for each in ([line] if line[0] == "." else [line, "pipe_barrier ALL"])]
    return asmvm.assemble("\n".join(steps), arch=arch).run(inputs).outputs


def paired(codes):
    return codes[:, ::2] | codes[:, 1::2] << 4


def converted(values, source, result, width, options="", rows=1):
    text = f"""
        .in x {source}[{rows}, {values.size // rows}]; .out y {result}[{rows}, {width}]
        .tile a ub {source}[{rows}, {values.size // rows}]; .tile b ub {result}[{rows}, {width}]
        TLOAD a, x; TCVT b, a{options}; TSTORE y, b
    """
    return run(text, x=values.reshape(rows, -1))["y"].ravel()


HIF8_CODES = {0: 0, 1: 0x08, 1.125: 0x09, 2: 0x10, 0.5: 0x18, 4: 0x20, 16: 0x40, 256: 0x60, -1: 0x88}
HIF8_CODES |= {2.0**15: 0x6E, 2.0**-15: 0x7E, 2.0**-16: 0x07, 2.0**-22: 0x01, np.inf: 0x6F, np.nan: 0x80}


def test_hif8_decodes():
    codes = np.resize(np.uint8([*HIF8_CODES.values()]), 32)
    np.testing.assert_array_equal(converted(codes, "hif8", "f32", 32), np.resize([*HIF8_CODES], 32))


def test_hif8_rounds_ties_away_whatever_the_mode():
    codes = HIF8_CODES | {1.0625: 0x09, 1.06: 0x08, 40959: 0x6E, 40960: 0x6F, 2.0**-23: 1, -(2.0**-24): 0}
    got = converted(np.resize(np.float32([*codes]), 32), "f32", "hif8", 32, ", trunc")
    np.testing.assert_array_equal(got, np.resize([*codes.values()], 32))


def test_4_bit_floats_convert_in_pairs():
    values = (np.arange(-64, 64) / 8).astype(ml_dtypes.bfloat16)
    rounded = np.clip(values.astype(float), -6, 6).astype(E2M1)
    pairs = converted(values, "bf16", "f4e2m1x2", 32, rows=2)
    np.testing.assert_array_equal(pairs, paired(rounded.view("u1")[None])[0])
    np.testing.assert_array_equal(
        converted(pairs, "f4e2m1x2", "bf16", 128).astype(float), rounded.astype(float)
    )


def test_rows_of_half_a_block_move_only_whole():
    text = ".in x {0}; .out y {0}; .tile t ub {0}; TLOAD t, x; TSTORE y, t".format("f4e2m1x2[4, 16]")
    x = np.arange(64, dtype="u1").reshape(4, 16)
    np.testing.assert_array_equal(run(text, x=x)["y"], x)
    with pytest.raises(asmvm.KernelError, match="32-byte boundary"):
        run(text.replace("TLOAD t, x", "TSETVALID t, 4, 8; TLOAD t, x[0, 0]"), x=x)


def test_4_bit_floats_round_by_the_mode():
    values = np.resize([0.3, -0.3, 1.74, 9], 64).astype(ml_dtypes.bfloat16)
    assert converted(values, "bf16", "f4e1m2x2", 32, ", floor")[:2].tolist() == [0xA1, 0x76]


PRODUCT = """
    .in x {type}[32, {k}]; .in w {type}[128, {n}]; .in p f8e8m0[32, 4]; .in q f8e8m0[2, 64, 2]
    .out y f32[32, 64]
    .tile xs l1 {type}[32, {k}], layout=nz; .tile ws l1 {type}[128, {n}], layout=nz
    .tile ps l1 f8e8m0[32, 4], layout=zz; .tile qs l1 f8e8m0[4, 64], layout=nn
    .tile a l0a {type}[32, {k}] @ 8192; .tile b l0b {type}[{k}, 64]; .tile c l0c f32[32, 64]
    .tile sa l0a_mx f8e8m0[32, 4] @ 0, layout=zz; .tile sb l0b_mx f8e8m0[4, 64], layout=nn
    TGET_SCALE_ADDR sa, a; TGET_SCALE_ADDR sb, b
    TLOAD xs, x; TLOAD ws, w; TLOAD_MX ps, p, a_nd; TLOAD_MX qs, q, b_nd
    TMOV a, xs; TMOV b, ws; TMOV sa, ps; TMOV sb, qs
    TMATMUL_MX c, a, sa, b, sb; TMATMUL_MX_ACC c, c, a, sa, b, sb; TSTORE y, c
"""


def product_case(is_packed):
    x, w = (
        RNG.integers(-4, 5, shape).astype(E2M1 if is_packed else E4M3) for shape in ((32, 128), (128, 64))
    )
    p, q = RNG.integers(125, 130, (32, 4), "u1"), RNG.integers(125, 130, (4, 64), "u1")
    left, right = (
        x.astype(float) * 2 ** (p.repeat(32, 1) - 127.0),
        w.astype(float) * 2 ** (q.repeat(32, 0) - 127.0),
    )
    x, w = (paired(each.view("u1")) if is_packed else each for each in (x, w))
    inputs = {"x": x, "w": w, "p": p.view(E8M0), "q": q.reshape(2, 2, 64).transpose(0, 2, 1).view(E8M0)}
    sizes = {"type": "f4e2m1x2", "k": 64, "n": 32} if is_packed else {"type": "f8e4m3", "k": 128, "n": 64}
    return PRODUCT.format(**sizes), inputs, 2 * left @ right


@pytest.mark.parametrize("arch", ["3510", "cpu"])
@pytest.mark.parametrize("is_packed", [False, True])
def test_mx_product(arch, is_packed):
    text, inputs, expected = product_case(is_packed)
    np.testing.assert_array_equal(run(text, arch, **inputs)["y"], expected)


BIAS = """
    .in z f32[1, 64]; .tile zs l1 f32[1, 64], layout=row; .tile bias bias f32[1, 64]
    TLOAD zs, z; TMOV bias, zs
"""


def test_mx_product_with_a_bias():
    text, inputs, expected = product_case(is_packed=False)
    text = BIAS + text.replace("TMATMUL_MX c, a, sa, b, sb", "TMATMUL_MX_BIAS c, a, sa, b, sb, bias")
    bias = np.arange(64, dtype="f4")[None]
    np.testing.assert_array_equal(run(text, **inputs, z=bias)["y"], expected + bias)


@pytest.mark.parametrize("first", ["TGEMV_MX c, a, sa, b, sb", "TGEMV_MX_BIAS c, a, sa, b, sb, bias"])
def test_mx_product_of_a_vector(first):
    _, inputs, expected = product_case(is_packed=True)
    text = f"""{BIAS}
        .in x f4e2m1x2[32, 64]; .in w f4e2m1x2[128, 32]; .in p f8e8m0[32, 4]; .in q f8e8m0[2, 64, 2]
        .tile xs l1 f4e2m1x2[1, 512], layout=row, valid=[1, 64]; .tile ws l1 f4e2m1x2[128, 32], layout=nz
        .tile ps l1 f8e8m0[1, 4], layout=zz; .tile qs l1 f8e8m0[4, 64], layout=nn; .out y f32[1, 64]
        .tile a l0a f4e2m1x2[1, 512], valid=[1, 64]; .tile b l0b f4e2m1x2[64, 64]
        .tile sa l0a_mx f8e8m0[1, 4], layout=zz; .tile sb l0b_mx f8e8m0[4, 64], layout=nn
        .tile c l0c f32[16, 64], valid=[1, 64]
        TLOAD xs, x[0:1, :]; TLOAD ws, w; TLOAD ps, p[0:1, :]; TLOAD_MX qs, q, b_nd
        TMOV a, xs; TMOV b, ws; TMOV sa, ps; TMOV sb, qs
        {first}; TGEMV_MX_ACC c, c, a, sa, b, sb; TSTORE y, c
    """
    got = run(text, **inputs, z=np.ones((1, 64), "f4"))["y"]
    np.testing.assert_array_equal(got, expected[:1] + ("BIAS" in first))


def test_product_of_hif8():
    numbers, codes = np.array([*HIF8_CODES][:7]), np.uint8([*HIF8_CODES.values()])
    x = RNG.integers(0, 7, (32, 32))
    text = """
        .in x hif8[32, 32]; .out y f32[32, 32]; .tile xs l1 hif8[32, 32]
        .tile a l0a hif8[32, 32]; .tile b l0b hif8[32, 32]; .tile c l0c f32[32, 32]
        TLOAD xs, x; TMOV a, xs; TMOV b, xs; TMATMUL c, a, b; TSTORE y, c
    """
    np.testing.assert_array_equal(run(text, x=codes[x])["y"], numbers[x] @ numbers[x])


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("TGET_SCALE_ADDR sa, a;", "", "a sixteenth of its address"),
        ("TGET_SCALE_ADDR sa, a;", "TGET_SCALE_ADDR sa, b;", "lie in L0B_MX"),
        ("TMOV sa, ps;", "", "undefined"),
        ("TMOV sa, ps;", "TEXTRACT sa[0:16, 0:2], ps, 0, 1;", "multiple of 2"),
        ("f8e8m0[32, 4] @ 0, layout=zz", "f8e8m0[32, 4] @ 0, layout=zz, valid=[32, 2], compact", "pitch"),
        ("TLOAD_MX ps, p, a_nd", "TLOAD ps, p", "TLOAD_MX"),
        ("q, b_nd", "q, b_nn", "must be"),
        ("TMOV b, ws", "TEXTRACT b[0:32, 0:64], ws, 32, 0", "squares of 64"),
    ],
)
def test_faults_of_an_mx_product(old, new, complaint):
    text, inputs, _ = product_case(is_packed=True)
    with pytest.raises(asmvm.KernelError, match=complaint):
        run(text.replace(old, new), **inputs)


@pytest.mark.parametrize("groups", ["cols", "rows"])
def test_scales_are_arranged_in_fractals(groups):
    scales = RNG.integers(1, 255, (32, 4), "u1")
    if groups == "cols":
        scales[20:] = 0
    stored, shape = (np.maximum(scales, 1), "1, 128") if groups == "cols" else (scales.T, "4, 32")
    text = f"""
        .in x u8[{shape}]; .out y u8[1, 128]; .tile flat ub u8[{shape}]; .tile tmp ub u8[1, 96]
        .tile zz ub f8e8m0[32, 4], layout=zz, valid=[20, 4]; .tile out ub u8[1, 128] @ zz
        TLOAD flat, x; TMOV_MX zz, flat, tmp, groups={groups}; TSTORE y, out
    """
    got = run(text, x=stored.astype("u1").reshape(1 if groups == "cols" else 4, -1))["y"]
    np.testing.assert_array_equal(got.ravel(), scales.reshape(2, 16, 2, 2).transpose(0, 2, 1, 3).ravel())


def test_no_architecture_adds_codes():
    with pytest.raises(asmvm.KernelError, match="does not take hif8"):
        run(".tile a ub hif8[1, 32]; TADD a, a, a", "cpu")


def test_printing_shows_numbers(capsys):
    run(".in x hif8[2]; PRINT x", x=np.uint8([0x09, 0x18]))
    assert "1.125 0.5" in capsys.readouterr().out
