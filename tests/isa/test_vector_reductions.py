"""The vector reductions and VBRCB, against a model that walks the lanes one by one."""

import math

import numpy as np
import pytest

import asmvm
from asmvm.registry import installed
from asmvm_isa.dtypes import ALL

TYPES = {dtype.name: dtype.numpy for dtype in ALL if not dtype.is_encoded}
REDUCTIONS = ["VCADD", "VCMAX", "VCMIN", "VCGADD", "VCGMAX", "VCGMIN"]
SKIP_MASKED_BLOCKS = {"1001", "2002", "2201"}
BYTES = 2048


def offered(mnemonics):
    return [
        (name, mnemonic, dtype)
        for name, chip in installed().architectures.items()
        for mnemonic in mnemonics
        for dtype in TYPES
        if chip.offers(mnemonic, dtype)
    ]


def run(line, x, result, arch="2201", **options):
    """What `d` holds after the line; every one of its bytes was 0x11 before."""
    source = next(name for name, numpy in TYPES.items() if numpy == x.dtype)
    text = f""".sync auto
    .in x {source}[{x.size}]
    .out z u8[{BYTES}]
    .tile a ub {source}[{x.size}] @ 0x1000
    .tile bytes ub u8[{BYTES}] @ 0, fill=0x11
    .tile d ub {result}[{BYTES // TYPES[result].itemsize}] @ bytes
    COPY a, x
    {line}
    COPY z, bytes"""
    outcome = asmvm.assemble(text, arch=arch, **options).run({"x": x})
    assert not outcome.diagnostics
    return outcome.outputs["z"].view(TYPES[result])


def untouched(dtype):
    return np.full(BYTES, 0x11, np.uint8).view(TYPES[dtype])


def random(dtype):
    generator, numpy = np.random.default_rng(1), TYPES[dtype]
    if numpy.kind in "iu":
        return generator.integers(0, 256, BYTES, np.uint8).view(numpy)
    return generator.standard_normal(BYTES // numpy.itemsize).astype(numpy)


def tree(terms):
    if len(terms) == 1:
        return terms
    return tree(terms[: len(terms) // 2]) + tree(terms[len(terms) // 2 :])


def limits(dtype):
    if TYPES[dtype].kind in "iu":
        return np.iinfo(TYPES[dtype]).min, np.iinfo(TYPES[dtype]).max
    return (-448, 448) if dtype == "f8e4m3" else (-math.inf, math.inf)


def model(arch, mnemonic, x, result, masks, blk, rep, dst_rep):
    out, per_block = untouched(result), 32 // x.itemsize
    width = per_block if mnemonic.startswith("VCG") else 8 * per_block
    is_float = x.dtype.kind not in "iu"
    for repeat, mask in enumerate(masks):
        for group, first in enumerate(range(0, 8 * per_block, width)):
            lanes = range(first, min(first + width, mask))
            values = [x[(repeat * rep + i // per_block * blk) * per_block + i % per_block] for i in lanes]
            if not values and arch in SKIP_MASKED_BLOCKS:
                continue
            place = repeat * dst_rep * (8 * per_block // width) + group
            if mnemonic.endswith("ADD"):
                terms = np.zeros(width, np.float32 if arch == "cpu" and is_float else out.dtype)
                terms[: len(values)] = values
                out[place] = tree(terms)[0]
                continue
            pick = max if mnemonic.endswith("MAX") else min
            if mnemonic.startswith("VCG"):
                ends = (-65504, 65504) if (arch, result) == ("3002", "f16") else limits(result)
                out[place] = pick(values, default=ends[pick is min])
            else:
                out[2 * place] = pick(values)
                out.view(f"u{x.itemsize}")[2 * place + 1] = values.index(pick(values))
    return out


@pytest.mark.parametrize(("arch", "mnemonic", "dtype"), offered(REDUCTIONS))
def test_every_offered_reduction(arch, mnemonic, dtype):
    x = random(dtype)
    lanes = 256 // x.itemsize
    result = {"i16": "i32", "u16": "u32"}.get(dtype, dtype) if mnemonic == "VCADD" else dtype
    part = lanes // 2 + 3
    forms = {
        "": ([lanes] * 8, 1, 8, 1),
        f", count={2 * lanes + part}": ([lanes, lanes, part], 1, 8, 1),
        f", mask={part}, repeat=3, blk=[1, 2], rep=[2, 17]": ([part] * 3, 2, 17, 2),
    }
    for options, extent in forms.items():
        got = run(f"{mnemonic} d, a{options}", x, result, arch)
        assert got.tobytes() == model(arch, mnemonic, x, result, *extent).tobytes(), options


@pytest.mark.parametrize(("arch", "mnemonic", "dtype"), offered(["VBRCB"]))
def test_every_offered_broadcast(arch, mnemonic, dtype):
    x = random(dtype)
    blocks = 11 if arch == "cpu" else 24
    forms = {
        "": (64, 1, 8),
        f", count={blocks * 32 // x.itemsize}": (blocks, 1, 8),
        ", repeat=2, blk=2, rep=17": (16, 2, 17),
    }
    for options, (count, blk, rep) in forms.items():
        expected = untouched(dtype).reshape(64, -1)
        for i in range(count):
            expected[i // 8 * rep + i % 8 * blk] = x[i]
        assert run(f"{mnemonic} d, a{options}", x, dtype, arch).tobytes() == expected.tobytes(), options


def test_a_saturating_tree_drops_the_pair_that_holds_a_nan():
    x = np.array([1] * 15 + [np.nan], np.float16)
    assert run("VCGADD d, a", x, "f16", saturate=True)[0] == 14
    assert np.isnan(run("VCGADD d, a", x, "f16")[0])


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ("value_index", [0x4500, 2]),
        ("index_value", [2, 0x4500]),
        ("value", [0x4500, 0x1111]),
        ("index", [2, 0]),
    ],
)
def test_orders_and_ties(order, words):
    x = np.array([1, 0, 5, 5] * 4, np.float16)
    assert run(f"VCMAX d, a, order={order}", x, "f16").view(np.uint16)[:3].tolist() == [*words, 0x1111]


@pytest.mark.parametrize(
    ("mnemonic", "values", "index"),
    [
        ("VCMAX", [-1, -0.0, 0.0, -0.0], 2),
        ("VCMAX", [-1, -0.0, -2, -0.0], 1),
        ("VCMIN", [1, 0.0, -0.0, 0.0], 2),
        ("VCMIN", [1, 0.0, 2, 0.0], 1),
        ("VCMAX", [np.inf, 1, np.nan, np.nan], 2),
        ("VCMIN", [-np.inf, np.nan, 1, np.nan], 1),
    ],
)
def test_zeros_and_nans(mnemonic, values, index):
    x = np.array(values * 2, np.float32)
    assert run(f"{mnemonic} d, a", x, "f32").view(np.uint32)[:2].tolist() == [x.view(np.uint32)[index], index]


def test_a_masked_lane_never_wins_a_tie():
    x = np.full(64, -np.inf, np.float32)
    assert run("VCMAX d, a, mask=[0b1100, 0]", x, "f32").view(np.uint32)[1] == 2


def test_in_place():
    x = np.arange(128, dtype=np.float32)
    got = run("VCMAX a, a, order=index_value\nCOPY d, a, count=8", x, "f32")
    assert got[1:4:2].tolist() == [63, 127]


def test_with_no_stride_the_last_record_stays():
    x = np.arange(128, dtype=np.float32)
    got = run("VCADD d, a, mask=64, repeat=2, rep=[0, 8]", x, "f32")
    assert got[:2].tolist() == [x[64:].sum(), untouched("f32")[1]]


@pytest.mark.parametrize("extent", ["count=0", "mask=0, repeat=1", "mask=8, repeat=0"])
@pytest.mark.parametrize("mnemonic", REDUCTIONS)
def test_an_empty_extent_does_nothing(mnemonic, extent):
    assert run(f"{mnemonic} d, a, {extent}", random("f32"), "f32").tobytes() == untouched("f32").tobytes()


def codes(body, arch="2201"):
    tiles = ".tile a ub f32[128], fill=1\n.tile d ub f32[64]\n.tile h ub i16[128], fill=1\n"
    try:
        return [each.code for each in asmvm.assemble(tiles + body, arch=arch).run().diagnostics]
    except asmvm.KernelError as error:
        return [each.code for each in error.diagnostics]


@pytest.mark.parametrize(
    ("body", "arch", "expected"),
    [
        ("VCADD d[1], a", "2201", []),
        ("VCMAX d[1], a", "2201", ["misaligned"]),
        ("VCMAX d[2], a", "2201", []),
        ("VCMAX d[1], a, order=value", "2201", []),
        ("VCGADD d[4], a", "2201", ["misaligned"]),
        ("VCADD d, a[1], count=8", "2201", ["misaligned"]),
        ("VCADD d[63], a", "2201", ["out-of-bounds"]),
        ("VCADD d, a, count=129", "2201", ["out-of-bounds"]),
        ("VCADD d, a[0]", "2201", ["operand"]),
        ("VCADD h, a", "2201", ["operand"]),
        ("VCADD h, h", "3510", ["operand"]),
        ("VBRCB d, a, count=65", "cpu", ["out-of-bounds"]),
        ("VBRCB d, a, count=8, repeat=1", "2201", ["operand"]),
        ("VCADD d, a\nST d[1], 0", "2201", ["race"]),
        ("VCADD d, a\nST d[2], 0", "2201", []),
        ("VCADD d, a, mask=5, repeat=2\nST a[68], 0", "2201", ["race"]),
        ("VCADD d, a, mask=5, repeat=2\nST a[69], 0", "2201", []),
        ("VCGMAX d, a, mask=9, repeat=1\nST d[2], 0", "2201", []),
        ("VCGMAX d, a, mask=9, repeat=1\nST d[2], 0", "3510", ["race"]),
    ],
)
def test_operands_and_footprints(body, arch, expected):
    assert codes(body, arch) == expected
