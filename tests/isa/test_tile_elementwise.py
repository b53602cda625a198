"""Elementwise tile instructions and TCVT, run as programs and compared with plain numpy."""

from fractions import Fraction

import numpy as np
import pytest

import asmvm
from asmvm.api.kernel import Kernel
from asmvm.assembler import Settings
from asmvm.diagnostics.source import Source
from asmvm.program.binding import bind
from asmvm.program.sites import Issue
from asmvm_isa import dtypes
from asmvm_isa.numeric import arithmetic, half

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TYPES = {dtype.name: dtype for dtype in dtypes.ALL if not dtype.is_encoded}
SHAPE = (4, 32)


def program(body, source="f32", result=None, arch="cpu"):
    """`body` runs between loading the tiles `a` and `b` and storing `d`."""
    result = result or source
    return f"""
    .arch {arch}
    .sync auto
    .in   x {source}[4, 32]
    .in   y {source}[4, 32]
    .out  z {result}[4, 32]
    .tile a ub {source}[4, 32] @ 0
    .tile b ub {source}[4, 32] @ 0x1000
    .tile d ub {result}[4, 32] @ 0x2000
    .tile t ub {source}[4, 32] @ 0x3000
    .tile m ub u8[4, 32] @ 0x4000
    .tile w ub u8[5, 32] @ 0x5000
    TLOAD a, x
    TLOAD b, y
    {body}
    TSTORE z, d
    """


def run(body, x, y=None, result=None, arch="cpu", saturate=False):
    source = next(name for name, dtype in TYPES.items() if dtype.numpy == x.dtype)
    kernel = Kernel(Source("test", program(body, source, result, arch)), Settings(saturate=saturate))
    return kernel.run([x, x if y is None else y])


def compute(*arguments, **options):
    result = run(*arguments, **options)
    assert not result.diagnostics
    return result.outputs["z"]


def codes(body, source="f32", **options):
    try:
        found = run(body, *operands(source), **options).diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return sorted({diagnostic.code for diagnostic in found})


def operands(name):
    rng, dtype = np.random.default_rng(1), TYPES[name]
    if dtype.is_float:
        return (rng.standard_normal((2, *SHAPE)) * 3).astype(dtype.numpy)
    x = rng.integers(dtype.lowest, dtype.highest, SHAPE, dtype.numpy)
    return x, rng.integers(1, 8, SHAPE, dtype.numpy)


def tiled(values, name):
    return np.resize(np.array(values, TYPES[name].numpy), SHAPE)


ANY_TYPE = {
    "TADD": lambda a, b: a + b,
    "TSUB": lambda a, b: a - b,
    "TMUL": lambda a, b: a * b,
    "TMAX": lambda a, b: np.where(a > b, a, b),
    "TMIN": lambda a, b: np.where(a < b, a, b),
    "TREM": lambda a, b: a % b,
    "TFMOD": np.fmod,
}
BITWISE = {
    "TAND": lambda a, b: a & b,
    "TOR": lambda a, b: a | b,
    "TXOR": lambda a, b: a ^ b,
    "TSHL": lambda a, b: a << b,
    "TSHR": lambda a, b: a >> b,
}
BINARY = [
    *[(op, name, rule) for op, rule in ANY_TYPE.items() for name in ("f32", "f16", "bf16", "i32")],
    *[(op, name, rule) for op, rule in BITWISE.items() for name in ("i16", "u8")],
    *[("TDIV", name, lambda a, b: a / b) for name in ("f32", "f16")],
    ("TDIV", "i32", lambda a, b: np.trunc(a / b)),
]


@pytest.mark.parametrize(("op", "name", "rule"), BINARY, ids=[f"{op}-{name}" for op, name, _ in BINARY])
def test_with_a_tile_and_with_a_scalar(op, name, rule):
    x, y = operands(name)
    assert np.array_equal(compute(f"{op} d, a, b", x, y), rule(x, y))
    assert np.array_equal(compute(f"{op}S d, a, 3", x), rule(x, np.full_like(x, 3)))


@pytest.mark.parametrize("name", ["f32", "f16"])
@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("TEXPANDS d, -1.5", lambda a, b: np.full_like(a, -1.5)),
        ("TABS d, a", lambda a, b: abs(a)),
        ("TNEG d, a", lambda a, b: -a),
        ("TRELU d, a", lambda a, b: a * (a > 0)),
        ("TEXP d, a", lambda a, b: np.exp(a)),
        ("TLOG d, a", lambda a, b: np.log(a)),
        ("TSQRT d, a", lambda a, b: a**0.5),
        ("TRSQRT d, a", lambda a, b: a**-0.5),
        ("TRSQRT d, a, t", lambda a, b: a**-0.5),
        ("TRECIP d, a", lambda a, b: 1 / a),
        ("TDIVS d, 2.0, a", lambda a, b: 2 / a),
        ("TLRELU d, a, 0.25", lambda a, b: np.where(a > 0, a, a / 4)),
        ("TPRELU d, a, b, w", lambda a, b: np.where(a > 0, a, a * b)),
        ("TSUBRELU d, a, b", lambda a, b: np.clip(a - b, 0, None)),
        ("TMOV d, b\nTEXPANDS t, 2\nTMULADDDST d, a, t", lambda a, b: a * 2 + b),
        ("TEXPANDS d, 2\nTFUSEDMULADD d, a, b", lambda a, b: 2 * a + b),
        ("TEXPANDS d, 2\nTFUSEDMULADDRELU d, a, b", lambda a, b: np.clip(2 * a + b, 0, None)),
        ("TEXPANDS d, 2\nTAXPY d, a, 4", lambda a, b: 4 * a + 2),
        ("TCMPS m, a, 1, gt\nTSELS d, m, a, t, -7", lambda a, b: np.where(a > 1, a, -7)),
        ("TCMPS m, a, 1, mode=le\nTSELS d, m, b, -7", lambda a, b: np.where(a <= 1, b, -7)),
        ("TCMP(m, a, b, CmpMode::LT);\nTSEL d, m, a, b, t", np.minimum),
    ],
)
def test_float_instructions(body, rule, name):
    x, y = operands(name)
    expected = rule(x.astype("f8"), y.astype("f8")).astype(x.dtype)
    np.testing.assert_allclose(compute(body, x, y, arch="2201"), expected, rtol=3 * np.finfo(x.dtype).eps)


def test_not():
    x, _ = operands("i16")
    assert np.array_equal(compute("TNOT d, a", x), -1 - x)


def test_integer_division_at_its_edges():
    x, y = tiled([-7, 7, 5, -(2**31)], "i32"), tiled([2, -2, 0, -1], "i32")
    assert compute("TDIV d, a, b", x, y)[0, :4].tolist() == [-3, -3, -1, -(2**31)]


@pytest.mark.parametrize("name", ["f32", "f16", "bf16"])
@pytest.mark.parametrize(("op", "negative"), [("TMAX", [False, False, True]), ("TMIN", [True, True, True])])
def test_extrema_order_zeros_and_keep_nan(op, negative, name):
    x, y = tiled([0.0, -0.0, -0.0, np.nan, 1], name), tiled([-0.0, 0.0, -0.0, 1, np.nan], name)
    z = compute(f"{op} a, a, b\nTMULS d, a, 1", x, y)[0].astype("f4")
    assert np.signbit(z[:3]).tolist() == negative
    assert np.isnan(z[3:5]).all()


def test_only_16_bit_floats_saturate_and_only_when_asked():
    x, y = tiled([60000, -60000, np.nan, 1], "f16"), tiled([60000, -60000, 1, 1], "f16")
    np.testing.assert_equal(compute("TADD d, a, b", x, y)[0, :4], [np.inf, -np.inf, np.nan, 2])
    assert compute("TADD d, a, b", x, y, saturate=True)[0, :4].tolist() == [65504, -65504, 0, 2]
    assert np.isinf(compute("TADD d, a, a", tiled([3e38], "f32"), saturate=True)).all()


def test_multiply_add_rounds_once():
    # The product lies halfway between two f32 values, and the addend is too small even for f64.
    a, c, out = np.array([1 + 2**-12], "f4"), np.array([2.0**-80], "f4"), np.empty(1, "f4")
    arithmetic.MUL_ADD.kernel(dtypes.F32)(a, a, c, out)
    assert Fraction(out.item()) == 1 + Fraction(1, 2**11) + Fraction(1, 2**23)


@pytest.mark.parametrize(("fast", "plain"), [(half.add, np.add), (half.subtract, np.subtract)])
@pytest.mark.parametrize("end", [0x7800, 0x7C00, 0x8000], ids=["small", "finite", "all"])
def test_fast_f16_has_the_bits_of_numpy(fast, plain, end):
    bits = np.arange(65536).astype("u2")
    a = bits[bits & 0x7FFF < end].view("f2")
    shuffled = np.random.default_rng(2).permutation(a)
    for b in (shuffled, a, -a, np.roll(a, 1), np.roll(a, 11 * 1024), np.array(0.1, "f2")):
        out = a.copy()
        fast(out, b, out)
        assert np.array_equal(out.view("u2"), plain(a, b).view("u2"))


@pytest.mark.parametrize(
    ("mode", "bits"),
    [("eq", 0b0010), ("ne", 0b1101), ("lt", 0b0001), ("le", 0b0011), ("gt", 0b0100), ("ge", 0b0110)],
)
def test_comparisons_pack_the_first_column_into_the_lowest_bit(mode, bits):
    z = compute(f"TEXPANDS d, 9\nTCMPS d, a, 2, {mode}", tiled([1, 2, 3, np.nan], "f32"), result="u8")
    assert z.tolist() == [[bits * 0x11] * 4 + [9] * 28] * 4


def test_only_the_valid_region_is_written():
    x, y = operands("f32")
    expected = np.ones(SHAPE, "f4")
    expected[:3, :5] = (x + y)[:3, :5]
    body = "TEXPANDS d, 1\nTSETVALID d, 3, 5\nTADD d, a, b\nTSETVALID d, 4, 32"
    assert np.array_equal(compute(body, x, y), expected)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("", [-2, 0, 2, 3]),
        (", round=round", [-3, 1, 2, 3]),
        (", RoundMode::CAST_FLOOR", [-3, 0, 1, 2]),
        (", t, RoundMode::CAST_CEIL, SaturationMode::ON", [-2, 1, 2, 3]),
        (", trunc", [-2, 0, 1, 2]),
    ],
)
def test_tcvt_modes(mode, expected):
    z = compute(f"TCVT d, a{mode}", tiled([-2.5, 0.5, 1.5, 2.75], "f32"), result="i32", arch="2201")
    assert z[0, :4].tolist() == expected


def test_tcvt_wraps_unless_told_not_to():
    x = tiled([257], "f16")
    assert (compute("TCVT d, a, sat=on", x, result="u8") == 255).all()
    assert (compute("TCVT d, a", x, result="u8") == 1).all()


def test_tcvt_narrows_in_place():
    x, _ = operands("f32")
    z = compute(".tile h ub f16[4, 32] @ a\nTCVT h, a\nTCVT d, h", x)
    assert np.array_equal(z, x.astype("f2"))


@pytest.mark.parametrize(
    ("body", "options", "expected"),
    [
        ("TCVT d, a", {"result": "i8", "arch": "2201"}, ["unsupported-dtype"]),
        ("TEXP d, a", {"source": "i32"}, ["unsupported-dtype"]),
        ("TCMP m, a, b, lt\nTSEL d, m, a, b", {"source": "i32", "arch": "2201"}, ["unsupported-dtype"]),
        ("TCMP m, a, b, lt\nTSEL d, m, a, b", {"source": "i32", "arch": "3510"}, []),
        ("TCMP m[0:2, :], a, b, lt", {}, ["operand"]),
        ("TAXPY d, a, 2", {"result": "f16"}, ["operand"]),
        ("TREM d, a, b, t[0:1, 0:8]", {"arch": "2201"}, ["operand"]),
    ],
)
def test_verdicts(body, options, expected):
    assert codes(body, **options) == expected


@pytest.mark.parametrize(
    ("body", "races"),
    [
        ("TCMP m, a, b, lt\nTSEL d, m, a, b, t", False),
        ("TSQRT t, a\nTRECIP d, t", False),
        ("TSQRT t, a\nTNEG d, t", True),
        ("TSQRT t, a\nTREM d, t, b, w", True),
    ],
)
def test_barriers_inside_a_routine_count(body, races):
    text = program(f"pipe_barrier ALL\n{body}\npipe_barrier ALL", arch="2201")
    kernel = asmvm.assemble(text, sync="manual")
    if races:
        with pytest.raises(asmvm.KernelError, match="race"):
            kernel.run(seed=0)
    else:
        assert not kernel.run(seed=0).diagnostics


def work_of(body, **options):
    """What the one instruction of `body` tells the checkers."""
    assembled = asmvm.assemble(program(body, **options))._program
    site = [site for site in assembled.sites if isinstance(site, Issue)][-2]
    return bind(site, assembled.variables, assembled)[0]


@pytest.mark.parametrize(("arch", "spans"), [("2201", [(0x3000, 0x3100)]), ("3510", [])])
def test_tmp_is_scratch_only_where_the_routine_uses_it(arch, spans):
    assert [region.span for region in work_of("TXOR d, a, b, t", source="i16", arch=arch).scratch] == spans


def test_an_undefined_element_spoils_one_bit_of_a_comparison():
    undefined = np.zeros((2, *SHAPE), "u4")
    undefined[1, 2, 10] = 0xFF
    spoiled = work_of("TCMP m, a, b, lt").flow(undefined, operands("f32"))
    assert spoiled.tolist() == [[0] * 4, [0] * 4, [0, 0b100, 0, 0], [0] * 4]


def test_a_select_follows_the_chosen_lane():
    bits, unsure = np.zeros((2, 4, 4), "u1")
    first, second = np.zeros((2, *SHAPE), "u4")
    bits[0, 0] = 0b0101
    first[0, 0:2] = second[0, 2:4] = 1
    unsure[3, 1] = 0b10
    spoiled = work_of("TSEL d, m, a, b").flow([unsure, first, second], [bits, *operands("f32")])
    assert np.argwhere(spoiled).tolist() == [[0, 0], [0, 3], [3, 9]]


@pytest.mark.parametrize(
    "body",
    [
        "TMOV d, b\nTAXPY d, a, 3.3",
        "TMOV d, b\nVAXPY d, a, 3.3, count=128",
        "TMOV d, b\nTEXPANDS t, 3.3\nTMULADDDST d, a, t",
        "TEXPANDS d, 3.3\nTFUSEDMULADD d, a, b",
    ],
)
@pytest.mark.parametrize(("arch", "rounds_product"), [("2201", True), ("3510", False)])
def test_a_product_of_f16_is_rounded_before_the_sum_on_2201(body, arch, rounds_product):
    x, y = operands("f16")
    factor = np.float16(3.3)
    stepwise, fused = x * factor + y, (x.astype("f8") * float(factor) + y).astype("f2")
    assert (stepwise != fused).any()
    found = compute(body, x, y, arch=arch)
    np.testing.assert_array_equal(found, stepwise if rounds_product else fused)


@pytest.mark.parametrize(
    ("body", "arch", "rounds_root"),
    [("TRSQRT d, a, t", "2201", True), ("TRSQRT d, a", "3510", True), ("TRSQRT d, a", "2201", False)],
)
def test_reciprocal_root_by_division_rounds_twice(body, arch, rounds_root):
    x = np.abs(operands("f16")[0])
    stepwise, exact = np.float16(1) / np.sqrt(x), (x.astype("f8") ** -0.5).astype("f2")
    assert (stepwise != exact).any()
    np.testing.assert_array_equal(compute(body, x, arch=arch), stepwise if rounds_root else exact)
