"""Quantising copies out of L0C, and the MX quantisers, against numpy and ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import asmvm

RNG = np.random.default_rng(7)
A, B = RNG.integers(-4, 5, (2, 32, 32)).astype(np.int8)
SUMS = A.astype(np.int32) @ B
SCALES = (2.0 ** RNG.integers(-3, 3, 32)).astype(np.float32)
WORDS = SCALES.view(np.uint32).astype(np.uint64)
HALF, SIGNED = 0x3F000000, 1 << 46
PRODUCT = """
.tile a1 l1 i8[32, 32]; .tile b1 l1 i8[32, 32]; .tile w1 l1 u64[1, 32], layout=row
.tile a0 l0a i8[32, 32]; .tile b0 l0b i8[32, 32]; .tile c l0c i32[32, 32]; .tile fp fb u64[1, 32]
TLOAD a1, a; TLOAD b1, b; TLOAD w1, w; TMOV a0, a1; TMOV b0, b1; TMOV fp, w1; TMATMUL c, a0, b0
"""
INPUTS = ".in a i8[32, 32]; .in b i8[32, 32]; .in w u64[1, 32]\n"
both_chips = pytest.mark.parametrize("arch", ["2201", "3510"])


def run(text, arch="3510", **inputs):
    return asmvm.assemble(text.replace("; ", "\n"), arch=arch, sync="auto").run(inputs)


def result(*arguments, **inputs):
    outcome = run(*arguments, **inputs)
    assert not outcome.diagnostics
    return outcome.outputs


def codes(function, *arguments, **inputs):
    try:
        return {each.code for each in function(*arguments, **inputs).diagnostics}
    except asmvm.KernelError as error:
        return {each.code for each in error.diagnostics}


def on_cube(body, output="f16[32, 32]", arch="3510", vector="", before=""):
    vector = vector and f"; .core vector; IF SUBBLOCK_IDX == 0; {vector}; ENDIF"
    text = f"{INPUTS}.inout z {output} = 0; {before}\n.core cube{PRODUCT}{body}{vector}"
    return run(text, arch, a=A, b=B, w=WORDS[None])


def stored(*arguments, **options):
    outcome = on_cube(*arguments, **options)
    assert not outcome.diagnostics
    return outcome.outputs["z"]


@both_chips
@pytest.mark.parametrize(
    ("body", "dtype", "expected"),
    [
        (f"TSTORE z, c, quant={HALF}", "f16", SUMS / 2),
        (f"TSTORE z, c, quant={0x40800000 | SIGNED}", "i8", np.clip(SUMS * 4, -128, 127)),
        (f"TSTORE z, c, quant={HALF | 3 << 37}, activation=relu", "u8", np.rint(SUMS.clip(0) / 2) + 3),
        ("TSTORE_FP z, c, fp; TSTORE_FP z, c, fp, atomic=add", "f16", 2 * SUMS * SCALES),
    ],
)
def test_stores(arch, body, dtype, expected):
    assert_array_equal(stored(body, f"{dtype}[32, 32]", arch), expected)


@pytest.mark.parametrize(
    ("line", "shape", "expected"),
    [
        (f"TMOV u, c, quant={HALF}", "32, 32", SUMS / 2),
        ("TMOV_FP u, c, fp, activation=relu", "32, 32", SUMS.clip(0) * SCALES),
        (f"TEXTRACT u, c, 16, 16, quant={HALF}", "16, 16", SUMS[16:, 16:] / 2),
        ("TEXTRACT_FP u, c, fp, 0, 16", "32, 16", (SUMS * SCALES)[:, 16:]),
        (f"TINSERT u, c, 0, 0, quant={HALF}", "32, 32", SUMS / 2),
        ("TINSERT_FP u, c, fp, 0, 16", "32, 48", np.pad(SUMS * SCALES, [(0, 0), (16, 0)])),
    ],
)
def test_moves(line, shape, expected):
    body, vector = f"{line}; set_cross_flag FIX, 0, mode=4", "wait_cross_flag MTE3, 0, mode=4; TSTORE z, u"
    before = f".tile u ub f16[{shape}], fill=0"
    assert_array_equal(stored(body, f"f16[{shape}]", vector=vector, before=before), expected)


def test_a_split_insertion_gives_each_core_its_half_and_cannot_quantise():
    body = "TINSERT u, c, 0, 16, to=rows; set_cross_flag FIX, 0, mode=4"
    vector, before = "wait_cross_flag MTE3, 0, mode=4; TSTORE z, u", ".tile u ub i32[16, 48], fill=0"
    found = stored(body, "i32[16, 48]", vector=vector, before=before)
    assert_array_equal(found, np.pad(SUMS[:16], [(0, 0), (16, 0)]))
    body, before = body.replace("to=", f"quant={HALF}, to="), before.replace("i32", "f16")
    with pytest.raises(asmvm.KernelError, match="cannot quantise"):
        on_cube(body, "f16[16, 48]", vector=vector, before=before)


def test_ties_go_away_from_zero_in_hif8():
    # From 16 to 32 its values are 4 apart: 16 is 0x40, and 20 is 0x41.
    text = f".out z hif8[16, 32]; .tile c l0c f32[16, 32], fill=36; TSTORE z, c, quant={HALF}"
    assert_array_equal(result(text)["z"], 0x41)


def pushed(body, dtype="f16", split="none"):
    before = f".queue q c2v {dtype}[32, 32], slots=2, split={split}"
    vector = f".tile u ub {dtype}[32, 32]; TPOP u, q; TSTORE z, u; TFREE q"
    return on_cube(body, f"{dtype}[32, 32]", vector=vector, before=before)


@pytest.mark.parametrize(
    ("body", "dtype", "expected"),
    [
        ("SET_QUANT_SCALAR 0.5, signed=1; TPUSH q, c, quant=scalar", "i8", np.rint(SUMS / 2)),
        ("TPUSH q, c, fp", "f16", SUMS * SCALES),
        ("TPUSH q, c, activation=relu", "i32", SUMS.clip(0)),
    ],
)
def test_pushes(body, dtype, expected):
    outcome = pushed(body, dtype)
    assert not outcome.diagnostics
    assert_array_equal(outcome.outputs["z"], expected)


def test_a_push_needs_its_word_or_its_table():
    assert codes(pushed, "TPUSH q, c, quant=scalar") == {"operand"}
    assert codes(pushed, ".tile other fb u64[1, 32]; TPUSH q, c, other") == {"uninit"}


@pytest.mark.parametrize(
    ("arch", "body", "dtype", "expected"),
    [
        ("3510", f"TSTORE z, c, quant={HALF}", "bf16", set()),
        ("2201", f"TSTORE z, c, quant={HALF}", "bf16", {"unsupported-dtype"}),
        ("3510", "TSTORE z, c", "f16", {"operand"}),
        ("3510", ".tile other fb u64[1, 32]; TSTORE_FP z, c, other", "f16", {"uninit"}),
        ("3510", ".tile short fb u64[1, 16], fill=0; TSTORE_FP z, c, short", "f16", {"out-of-bounds"}),
        ("3510", f"TMOV a0, a1, quant={HALF}", "f16", {"operand"}),
    ],
)
def test_faults_of_copies(arch, body, dtype, expected):
    assert codes(on_cube, body, f"{dtype}[32, 32]", arch) == expected


X = (RNG.normal(size=(64, 64)) * 2.0 ** RNG.integers(-6, 6, (64, 1))).astype(ml_dtypes.bfloat16)
TYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
FORMATS = {"mxfp8": (ml_dtypes.float8_e4m3fn, 448, 8), "mxfp4_e2m1": (ml_dtypes.float4_e2m1fn, 6, 2)}


def reference(x, form, algorithm):
    """The codes and exponents for groups along the rows."""
    element, largest, highest = FORMATS[form]
    groups = x.astype(np.float64).reshape(len(x), -1, 32)
    top = np.abs(groups).max(-1)
    power = np.floor(np.log2(top)) - highest if algorithm == "ocp" else np.ceil(np.log2(top / largest))
    scaled = np.clip(groups / 2 ** power[..., None], -largest, largest)
    return scaled.astype(element).view(np.uint8).reshape(x.shape), power + 127


def packed(nibbles, form):
    return nibbles if form == "mxfp8" else nibbles[:, ::2] | nibbles[:, 1::2] << 4


def quantizer(line, source, exponents, form="mxfp8", scaling=256, valid="64, 64", place=""):
    result = "u8[64, 64]" if form == "mxfp8" else "f4e2m1x2[64, 32]"
    return f"""
        .in x {source}[{valid}]; .out q {result}; .out e u8[{exponents}]
        .tile s ub {source}[64, 64], valid=[{valid}]; .tile d ub {result} {place}
        .tile t ub u8[{"64, 32" if exponents == "64, 2" else exponents}], valid=[{exponents}]
        .tile m ub {source}[1, 128]; .tile r ub {source}[1, {scaling}]
        TLOAD s, x; {line}, quant_type={form}; TSTORE q, d; TSTORE e, t
    """


CASES = [("f32", "mxfp8"), ("f16", "mxfp8"), ("bf16", "mxfp4_e2m1")]
ROWS, COLUMNS = "TQUANT_MX d, s, t, m, r", "TQUANT_DN d, s, t, m, r"


@pytest.mark.parametrize(("source", "form"), CASES)
@pytest.mark.parametrize(("algorithm", "exponents"), [("ocp", "1, 128"), ("nv", "64, 2")])
def test_groups_along_rows(source, form, algorithm, exponents):
    x = X.astype(TYPES[source])
    found = result(quantizer(f"{ROWS}, scale_alg={algorithm}", source, exponents, form), x=x)
    elements, powers = reference(x, form, algorithm)
    assert_array_equal(found["q"], packed(elements, form))
    assert_array_equal(found["e"].ravel(), powers.ravel())


@pytest.mark.parametrize(("source", "form"), CASES)
@pytest.mark.parametrize("interleave", [0, 1])
def test_groups_down_columns(source, form, interleave):
    x, line = X.astype(TYPES[source]), f"{COLUMNS}, interleave={interleave}"
    found = result(quantizer(line, source, "1, 128" if interleave else "2, 64", form), x=x)
    elements, powers = reference(x.T, form, "ocp")
    assert_array_equal(found["q"], packed(elements.T, form))
    assert_array_equal(found["e"].ravel(), (powers if interleave else powers.T).ravel())


@pytest.mark.parametrize(("algorithm", "infinite"), [("ocp", 247), ("nv", 254)])
def test_special_groups(algorithm, infinite):
    x = np.zeros((64, 64), np.float32)
    x[0, 0], x[0, 32] = np.nan, -np.inf
    found = result(quantizer(f"{ROWS}, scale_alg={algorithm}", "f32", "1, 128"), x=x)
    assert found["e"].ravel()[:3].tolist() == [255, infinite, 0]
    assert found["q"][0, [1, 32, 33]].tolist() == [0x7F, 0xFE, 0]


@pytest.mark.parametrize(
    ("line", "source", "exponents", "options", "expected"),
    [
        (ROWS, "f32", "1, 128", {"scaling": 128}, {"out-of-bounds"}),
        (ROWS, "f16", "1, 128", {"scaling": 128}, set()),
        (ROWS, "f32", "1, 128", {"valid": "64, 48"}, {"uninit"}),
        (ROWS, "f16", "1, 128", {"valid": "64, 48"}, set()),
        (ROWS, "f32", "1, 128", {"place": "@ s"}, set()),
        (COLUMNS, "f32", "2, 64", {"place": "@ s"}, {"alias"}),
        (COLUMNS, "f32", "2, 64", {"valid": "48, 64"}, {"uninit"}),
        (COLUMNS, "f32", "2, 96", {}, {"operand"}),
        (f"{COLUMNS}, interleave=1", "f32", "2, 64", {}, {"operand"}),
        (ROWS, "f32", "1, 128", {"form": "mxfp4_e2m1"}, {"unsupported-dtype"}),
        (f"{ROWS}, scale_alg=nv", "f16", "1, 128", {"form": "mxfp4_e2m1"}, {"operand"}),
    ],
)
def test_faults_of_quantizers(line, source, exponents, options, expected):
    rows, columns = map(int, options.get("valid", "64, 64").split(","))
    x = X[:rows, :columns].astype(TYPES[source])
    assert codes(run, quantizer(line, source, exponents, **options), x=x) == expected
