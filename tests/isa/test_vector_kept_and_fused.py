"""The kept mask and scale, fused arithmetic, 4-bit integers and reductions of a whole vector."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import asmvm

RNG = np.random.default_rng(0)
CHIPS = pytest.mark.parametrize("arch", ["2201", "3510"])
A, B, C = RNG.integers(-9, 10, (3, 256)).astype("f4")
ZEROS = np.zeros(256, "f4")


def run(lines, arch="3510", **tiles):
    """Loads a tile from each array, and gives what each holds afterwards."""
    kinds = {
        name: f"{'bf' if array.dtype.kind == 'V' else array.dtype.kind}{8 * array.itemsize}[{array.size}]"
        for name, array in tiles.items()
    }
    text = [f".inout g_{name} {kind}\n.tile {name} ub {kind}" for name, kind in kinds.items()]
    text += [
        *(f"COPY {name}, g_{name}" for name in tiles),
        lines,
        *(f"COPY g_{name}, {name}" for name in tiles),
    ]
    kernel = asmvm.assemble("\n".join(text), arch=arch, sync="auto")
    result = kernel.run({f"g_{name}": array.copy() for name, array in tiles.items()})
    assert not result.diagnostics
    return {name: result.outputs[f"g_{name}"] for name in tiles}


@CHIPS
@pytest.mark.parametrize(
    ("lines", "lanes"),
    [
        ("SET_MASK 5\nVDUP z, 1, repeat=2", [0, 2, 64, 66]),
        ("SET_MASK 5\nVDUP z, 1, mask=1, repeat=2", [0, 64]),
        ("SET_MASK 5\nVDUP z, 1, count=3", range(3)),
        ("SET_MASK_MODE counter\nSET_MASK 70\nVDUP z, 1, repeat=4\nSET_MASK_MODE normal", range(70)),
        ("SET_MASK_MODE counter\nSET_MASK 6\nSET_MASK_MODE normal\nVDUP z, 1, repeat=1", [1, 2]),
        ("SET_MASK_MODE counter\nSET_MASK 6\nRESET_MASK\nVDUP z, 1, repeat=2", range(128)),
    ],
)
def test_the_kept_mask(arch, lines, lanes):
    assert np.flatnonzero(run(lines, arch, z=ZEROS)["z"]).tolist() == list(lanes)


def test_the_high_word_of_the_mask_serves_the_upper_lanes():
    found = run("SET_MASK 1, 2\nVDUP z, 1, repeat=1", z=ZEROS.astype("f2"))["z"]
    assert np.flatnonzero(found).tolist() == [0, 65]


@pytest.mark.parametrize(
    ("mnemonic", "arch", "source", "result", "expected"),
    [
        ("VADDRELU", "2201", "i2", "i2", np.maximum(A + B, 0)),
        ("VSUBRELU", "2201", "f2", "f2", np.maximum(A - B, 0)),
        ("VABSSUB", "3510", "f4", "f4", abs(A - B)),
        ("VPRELU", "3510", "f4", "f4", np.where(A > 0, A, A * B)),
        ("VMLA", "2201", "f2", "f4", A * B + C),
        ("VMADD", "2201", "f4", "f4", A * C + B),
        ("VMADDRELU", "3510", "f2", "f2", np.maximum(A * C + B, 0)),
        ("VADDRELUCONV", "2201", "f4", "f2", np.maximum(A + B, 0)),
        ("VSUBRELUCONV", "3510", "i2", "i1", np.maximum(A - B, 0)),
        ("VMULCONV", "2201", "f2", "u1", np.maximum(A * B, 0)),
        ("VEXPSUB", "3510", "f2", "f4", np.exp(np.float64(A - B))),
    ],
)
def test_fused_arithmetic(mnemonic, arch, source, result, expected):
    before = C.astype("i4").astype(result)
    found = run(f"{mnemonic} z, a, b, count=200", arch, z=before, a=A.astype(source), b=B.astype(source))["z"]
    assert_allclose(found[:200], expected[:200], rtol=1e-6)
    assert_array_equal(found[200:], before[200:])


@pytest.mark.parametrize("factor", ["0.5", "element=half"])
def test_a_scaled_tie_is_rounded_away_from_zero(factor):
    ties = np.float32([4098, -4098, 4102, 3] * 4)
    found = run(f"VMULSCAST z, a, {factor}", z=np.zeros(16, "f2"), a=ties, half=np.full(8, 0.5, "f4"))["z"]
    assert found[:4].tolist() == [2050, -2050, 2052, 1.5]


@pytest.mark.parametrize("dtype", ["i4", "u4"])
def test_a_long_product_may_replace_its_factors(dtype):
    a, b = RNG.integers(0, 2**32, (2, 72)).astype(dtype)
    found = run("VMULL a, b, a, b", a=a, b=b)
    joined = [(int(high) << 32) + int(low) % 2**32 for low, high in zip(found["a"], found["b"], strict=True)]
    assert joined == [int(x) * int(y) for x, y in zip(a, b, strict=True)]


@pytest.mark.parametrize(("dtype", "mode"), [("f2", "floor"), (ml_dtypes.bfloat16, "ceil"), ("f4", "rint")])
def test_rounding_to_whole_numbers(dtype, mode):
    found = run(f"VTRUNC a, a, {mode}", a=(A / 4).astype(dtype))["a"]
    assert_array_equal(found.astype("f4"), getattr(np, mode)(A / 4))


@CHIPS
def test_four_bit_integers_are_clamped_and_packed(arch):
    lines = "VCAST_TO_I4 packed, a, ceil\nVCAST_FROM_I4 z, packed, mask=6, repeat=2, rep=[1, 2]"
    found = run(lines, arch, packed=np.zeros(128, "u1"), a=np.float16(A - 0.5), z=np.zeros(32, "f2"))
    whole = A.clip(-8, 7).astype(int)
    assert_array_equal(found["packed"], whole[::2] % 16 + whole[1::2] % 16 * 16)
    assert_array_equal(found["z"].reshape(2, 16), np.pad(whole.reshape(2, 128)[:, :6], [(0, 0), (0, 10)]))


@CHIPS
def test_the_kept_scale_serves_until_one_is_given(arch):
    lines = "SET_DEQ_SCALE 0.25\nVCAST x, a\nVCAST y, a, scale=2\nVADDDEQRELU z, a, b\nVDUP a, 0\nVDUP b, 0"
    halves = ZEROS.astype("f2")
    found = run(lines, arch, x=halves, y=halves, z=halves, a=np.int32(A), b=np.int32(B))
    assert_array_equal([found[name] for name in "xyz"], [A / 4, A * 2, np.maximum(A + B, 0) / 4])


def word(scale, offset, signed):
    return int(np.float32(scale).view("u4")) | offset % 512 << 37 | signed << 46


@CHIPS
def test_dequantising_fills_half_of_each_block(arch):
    lines = f"""SET_DEQ_SCALE word={word(20, -3, True)}
        VDEQ z, a, count=256
        VDEQ z, a, table=t, half=high, count=256"""
    table = np.array([word(0.5, lane, True) for lane in range(16)], "u8").view("u4")
    found = run(lines, arch, z=np.zeros(512, "i1"), a=np.int16(A), t=table)["z"].reshape(16, 2, 16)
    assert_array_equal(found[:, 0].ravel(), (A * 20 - 3).clip(-128, 127))
    assert_array_equal(found[:, 1], np.rint(A / 2).reshape(16, 16) + np.arange(16))


@CHIPS
@pytest.mark.parametrize(
    ("extent", "covered"),
    [
        ("count=200", np.arange(200)),
        ("mask=3, repeat=4, rep=[2]", np.add.outer([0, 16, 32, 48], range(3)).ravel()),
    ],
)
def test_totals(arch, extent, covered):
    lines = f""".tile tmp ub f32[64]
        VREDSUM s, a, tmp, {extent}
        VREDMAX most, a, tmp, value_index, {extent}
        VREDMIN least, a, tmp, {extent}"""
    found = run(lines, arch, s=ZEROS[:8], most=ZEROS[:8], least=ZEROS[:8], a=A)
    assert found["s"][:2].tolist() == [A[covered].sum(), 0]
    assert (found["most"][0], found["most"].view("u4")[1]) == (A[covered].max(), covered[A[covered].argmax()])
    assert found["least"][:2].tolist() == [A[covered].min(), 0]


def test_without_scratch_the_repeats_are_added_in_turn():
    # 2**24 + 1 is a tie that rounds back, so ones count only if they meet each other first.
    a = ZEROS.copy()
    a[::64] = 2**24, 0, 1, 1
    lines = ".tile tmp ub f32[8]\nVREDSUM turn, a\nVREDSUM tree, a, tmp"
    found = run(lines, "2201", turn=ZEROS[:8], tree=ZEROS[:8], a=a)
    assert (found["turn"][0], found["tree"][0]) == (2**24, 2**24 + 2)


DECLARATIONS = """
.out  y f32[8]
.tile f ub f32[256], fill=1
.tile g ub f32[256], fill=1
.tile small ub f32[8], fill=1
.tile h ub f16[256], fill=1
.tile i ub i32[256], fill=1
.tile j ub i32[256], fill=1
.tile s ub i16[128], fill=1
.tile bytes ub u8[256], fill=1
"""
COUNTING = "SET_MASK_MODE counter\n{}\nSET_MASK_MODE normal"


def codes(lines, arch):
    try:
        found = (
            asmvm.assemble(f"{DECLARATIONS}{lines}\nCOPY y, g, count=8", arch=arch, sync="auto")
            .run()
            .diagnostics
        )
    except asmvm.KernelError as error:
        found = error.diagnostics
    return [each.code for each in found]


@pytest.mark.parametrize(
    ("arch", "lines", "legal", "illegal", "code"),
    [
        ("2201", "SET_MASK_MODE {}", "normal", "counter", "leftover-mode"),
        ("3510", COUNTING.format("SET_MASK {}\nVDUP f, 0, repeat=1"), 8, -1, "mask-mode"),
        ("2201", COUNTING.format("SET_MASK 8\nVDUP f, 0, {}"), "repeat=1", "mask=8", "mask-mode"),
        ("2201", COUNTING.format("SET_MASK {}\nVDUP f, 0, repeat=1"), 256, 257, "out-of-bounds"),
        ("2201", "SET_DEQ_SCALE {}\nVCAST h, i", 1, "word=1", "operand"),
        ("2201", "SET_DEQ_SCALE {}\nVDEQ bytes, s, count=128", "word=1", 1, "operand"),
        ("2201", "VADDRELUCONV {}, f, f", "h", "bytes", "unsupported-dtype"),
        ("2201", "VCAST_TO_I4 bytes, h, count={}", 6, 7, "operand"),
        ("3510", "VCAST_FROM_I4 h, bytes, mask=[{}, 0]", 12, 6, "operand"),
        ("2201", "VCAST_TO_I4 bytes, h, {}", "trunc", "odd", "operand"),
        ("2201", "VCAST_FROM_I4 h, bytes, {}", "none", "rint", "operand"),
        ("3510", "VTRUNC h, h, {}", "round", "odd", "operand"),
        ("3510", "VEXPSUB {}, h, h", "f", "h", "unsupported-dtype"),
        ("3510", "VMULL i, {}, j, j", "j", "i", "alias"),
        ("2201", "VREDMAX f, f, small, {}", "value", "value_index", "out-of-bounds"),
        ("2201", "VREDSUM small, f, {}", "f", "g", "uninit"),
    ],
)
def test_both_sides_of_a_rule(arch, lines, legal, illegal, code):
    assert codes(lines.format(legal), arch) == []
    assert codes(lines.format(illegal), arch) == [code]


def _selected_at(offset):
    tiles = {"d": ZEROS, "a": A, "b": B, "bits": np.arange(64, dtype="u1"), "at": np.full(8, offset, "u4")}
    return run("VSEL d, bits, a, b, offset=at", "2201", **tiles)["d"]


@pytest.mark.parametrize("offset", [0, 32])
def test_a_select_finds_its_bits_at_an_offset(offset):
    bits = np.unpackbits(np.arange(offset, offset + 32, dtype="u1"), bitorder="little")
    assert_array_equal(_selected_at(offset), np.where(bits, A, B))


@pytest.mark.parametrize(("offset", "code"), [(8, "misaligned"), (64, "out-of-bounds")])
def test_the_offset_of_a_select_starts_a_block_of_its_bits(offset, code):
    with pytest.raises(asmvm.KernelError, match=code):
        _selected_at(offset)


@pytest.mark.parametrize(("count", "expected"), [(63, ["uninit"]), (64, [])])
def test_a_byte_is_defined_once_both_of_its_lanes_are(count, expected):
    lines = f""".tile fresh ub f16[64]
        .tile packed ub u8[32] @ g
        VDUP fresh, 1, count={count}
        VCAST_TO_I4 packed, fresh"""
    assert codes(lines, "2201") == expected


@pytest.mark.parametrize("kind", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_shifts_by_a_count_for_each_lane(kind):
    values = np.random.default_rng(0).integers(0, 256, 256 * int(kind[1]), "u1").view(kind)
    counts = (np.arange(256) % (8 * values.itemsize)).astype(f"i{kind[1]}")
    found = run("VSHLV x, a, b\nVSHRV y, a, b", x=values, y=values, a=values, b=counts)
    assert_array_equal(found["x"], values << counts.view(kind))
    assert_array_equal(found["y"], values >> counts.view(kind))


@CHIPS
def test_the_compare_mask_register_holds_16_bytes(arch):
    source = np.arange(1, 33, dtype="u1")
    found = run(".tile m spr u8[32]\nVMOVMASK m, a\nVMOVMASK z, m", arch, z=0 * source, a=source)
    assert_array_equal(found["z"], np.where(source <= 16, source, 0))


@pytest.mark.parametrize("mnemonic", ["RADDC", "RSUBC"])
def test_a_carry_is_only_of_integers(mnemonic):
    with pytest.raises(asmvm.KernelError, match="takes 32-bit integers"):
        asmvm.assemble(f".vreg f32 a\n.preg f32 p\nVF\n{mnemonic} p, a, a, a, p\nENDVF", arch="cpu")
