"""Powers, products, index reductions, partial operations and quantization against plain numpy."""

import functools

import numpy as np
import pytest

import asmvm
from plain_lanes import CHIPS, OLD, Case, assert_cases, is_float, numbers, numpy_type, offered

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SHAPE = ROWS, COLUMNS = 6, 160
PART = np.s_[:4, :37]
PARTIAL = {"TPARTADD": np.add, "TPARTMUL": np.multiply, "TPARTMAX": np.maximum, "TPARTMIN": np.minimum}
SEARCHES = {
    "TROWARGMAX": np.argmax,
    "TROWARGMIN": np.argmin,
    "TCOLARGMAX": np.argmax,
    "TCOLARGMIN": np.argmin,
}
CHOICES = {"TPARTARGMAX": np.greater, "TPARTARGMIN": np.less}
NARROWED = {"TADDRELUCONV": np.add, "TSUBRELUCONV": np.subtract}


def for_every_offer(*mnemonics, archs=CHIPS):
    offers = [
        (arch, name, mnemonic)
        for arch in archs
        for name, names in offered(arch, mnemonics.__contains__).items()
        for mnemonic in names
    ]
    assert {mnemonic for *_, mnemonic in offers} == set(mnemonics)
    return pytest.mark.parametrize(("arch", "name", "mnemonic"), offers)


def whole_numbers(name, low, high, count=2):
    """Arrays of i64, whose values the type holds exactly."""
    return np.random.default_rng(0).integers(0 if name[0] == "u" else low, high, (count, *SHAPE))


def tiles(name, **arrays):
    return {tile: (name, array.astype(numpy_type(name))) for tile, array in arrays.items()}


def case(line, name, expected, inexact=False):
    """`expected` is the top left corner of the destination."""
    padded = np.full(SHAPE, OLD, expected.dtype)
    padded[: expected.shape[0], : expected.shape[1]] = expected
    return Case(line, name, SHAPE, numbers(padded), inexact)


def as_columns(*names):
    return "".join(f".tile {n}s ub f32[8, 1] @ {n}, layout=col, valid=[{SHAPE[0]}, 1]\n" for n in names)


def declare(name, tile="tmp"):
    return f".tile {{d}}_{tile} ub {name}{list(SHAPE)}\n"


@for_every_offer("TADDC", "TSUBC", "TADDSC", "TSUBSC", archs=["cpu"])
def test_three_terms(arch, name, mnemonic):
    a, b = whole_numbers(name, -2, 3)
    middle, value = ("2", 2) if "SC" in mnemonic else ("b", b)
    expected = a + (value if "ADD" in mnemonic else -value) + OLD
    expected = expected.astype(float) if is_float(name) else expected
    assert_cases(arch, tiles(name, a=a, b=b), [case(f"{mnemonic} {{d}}, a, {middle}, {{d}}", name, expected)])


@for_every_offer("TPOW", "TPOWS")
def test_powers(arch, name, mnemonic):
    a, b = whole_numbers(name, -3, 8)
    if is_float(name):
        a, b = a / 4, b / 2
    operand, powers = ("b", b) if mnemonic == "TPOW" else ("3", np.full_like(b, 3))
    if is_float(name):
        expected = a**powers
    else:
        expected = np.vectorize(lambda x, y: int(int(x) ** int(y)) if x or y >= 0 else 0)(a, powers)
    line = f"{declare(name)}{mnemonic} {{d}}, a, {operand}, {{d}}_tmp"
    line += ", precision=high_precision" * (name == "bf16")
    assert_cases(arch, tiles(name, a=a, b=b), [case(line, name, expected, inexact=True)])


@for_every_offer("TROWPROD", "TCOLPROD")
def test_products(arch, name, mnemonic):
    signs, draws = whole_numbers(name, 0, 50)
    a = np.where(draws == 0, 2, 1) * (1 if name[0] == "u" else 1 - 2 * (signs % 2))
    axis, tmp = (1, ", {d}_tmp") if mnemonic == "TROWPROD" else (0, "")
    expected = a[:5, :149].prod(axis, keepdims=True)
    line = f"{declare(name)}{mnemonic} {{d}}[0:{len(expected)}, 0:{expected.shape[1]}], a[0:5, 0:149]{tmp}"
    if (arch, axis) == ("2201", 0):
        # The rest of the last block comes from the first row.
        expected = np.hstack([expected, a[:1, 149 : 149 + -149 % (32 // numpy_type(name).itemsize)]])
    assert_cases(arch, tiles(name, a=a), [case(line, name, expected)])


@pytest.mark.parametrize("arch", ["2201", "3510", "cpu"])
def test_order_of_a_row_product(arch):
    a = np.random.default_rng(0).uniform(0.8, 1.2, (ROWS, 256)).astype(np.float16)
    if arch == "3510":
        lanes = a
        while lanes.shape[1] > 1:
            lanes = np.multiply(*np.hsplit(lanes, 2))
    else:
        lanes = functools.reduce(np.multiply, np.hsplit(a, 16)) if arch == "2201" else a
    expected = functools.reduce(np.multiply, lanes.astype(np.float32).T)[:, None]
    line = declare("f16") + "TROWPROD {d}, a, {d}_tmp"
    assert_cases(arch, tiles("f16", a=a), [case(line, "f16", expected)])


@for_every_offer(*SEARCHES)
def test_searches(arch, name, mnemonic):
    a, _ = whole_numbers(name, -9, 9)
    axis, size = int("ROW" in mnemonic), numpy_type(name).itemsize
    where = SEARCHES[mnemonic](a, axis, keepdims=True)
    part = "" if axis else "[0:1, :]"
    cases = [case(f"{declare(name)}{mnemonic} {{d}}{part}, a, {{d}}_tmp", "u32", where)]
    if size > 1:
        index = "i32" if axis else f"i{8 * size}"
        head = declare(name) + declare(name, "v") + declare(index, "i") + mnemonic
        cases.append(case(f"{head} {{d}}_v{part}, {{d}}{part}, a, {{d}}_tmp", index, where))
        line = f"{head} {{d}}{part}, {{d}}_i{part}, a, {{d}}_tmp"
        cases.append(case(line, name, np.take_along_axis(a, where, axis)))
    assert_cases(arch, tiles(name, a=a), cases)


@for_every_offer(*PARTIAL)
def test_partial(arch, name, mnemonic):
    a, b = whole_numbers(name, 1, 10)
    combined, in_place = a.copy(), a.copy()
    combined[PART], in_place[PART] = PARTIAL[mnemonic](a, b)[PART], PARTIAL[mnemonic](a, OLD)[PART]
    expectations = {
        "a, b": PARTIAL[mnemonic](a, b),
        "a, b[0:4, 0:37]": combined,
        "b[0:4, 0:37], a": combined,
        "a, b[0:0, :]": a,
    }
    if arch != "2201":
        expectations["{d}[0:4, 0:37], a"] = in_place
    cases = [case(f"{mnemonic} {{d}}, {sources}", name, each) for sources, each in expectations.items()]
    assert_cases(arch, tiles(name, a=a, b=b), cases)


@for_every_offer(*CHOICES)
def test_partial_choices(arch, name, mnemonic):
    a, b, i, j = whole_numbers(name, -5, 5, count=4)
    second = np.zeros(SHAPE, bool)
    second[PART] = CHOICES[mnemonic](b, a)[PART]
    line = declare(name, "v") + declare("i32", "i") + mnemonic + " V, a, b[0:4, 0:37], I, i, j[0:4, 0:37]"
    cases = [
        case(line.replace(" V,", " {d},").replace(" I,", " {d}_i,"), name, np.where(second, b, a)),
        case(line.replace(" V,", " {d}_v,").replace(" I,", " {d},"), "i32", np.where(second, j, i)),
    ]
    assert_cases(arch, tiles(name, a=a, b=b) | tiles("i32", i=i, j=j), cases)


@for_every_offer("TPAIRREDUCESUM")
def test_pairs(arch, name, mnemonic):
    a, _ = whole_numbers(name, -50, 50)
    expected = a[:, 0:6:2] + a[:, 1:6:2]
    assert_cases(arch, tiles(name, a=a), [case("TPAIRREDUCESUM {d}[:, 0:7], a[:, 0:7]", name, expected)])


@for_every_offer(*NARROWED)
def test_narrowed_relu(arch, name, mnemonic):
    a, b = whole_numbers(name, -200, 200) * {"f32": 301, "f16": 0.5, "i16": 1}[name]
    positive = np.maximum(NARROWED[mnemonic](a, b), 0)
    result, limit = ("f16", 65504) if name == "f32" else ("i8", 127)
    expected = np.rint(positive).clip(max=limit).astype(int)
    assert_cases(arch, tiles(name, a=a, b=b), [case(f"{mnemonic} {{d}}, a, b", result, expected)])


@pytest.mark.parametrize("arch", [arch for arch in CHIPS if offered(arch, "TQUANT".__eq__)])
@pytest.mark.parametrize("result", ["i8", "u8"])
def test_quantization(arch, result):
    a, scale, offset = whole_numbers("f32", -300, 300, count=3) / [[[2]], [[128]], [[4]]]
    scaled = a * scale[:, :1] + (offset[:, :1] if result == "u8" else 0)
    limits = np.iinfo(numpy_type(result))
    expected = np.rint(scaled).clip(limits.min, limits.max).astype(int)
    line = declare("f32") + as_columns("scale", "offset") + "TQUANT {d}, a, scales, {d}_tmp"
    sources = tiles("f32", a=a, scale=np.resize(scale[:, 0], 8), offset=np.resize(offset[:, 0], 8))
    assert_cases(arch, sources, [case(line + ", offsets" * (result == "u8"), result, expected)])


@for_every_offer("TDEQUANT")
def test_dequantization(arch, name, mnemonic):
    a, scale, offset = whole_numbers(name, -128, 128, count=3)
    expected = (a - offset[:, :1] / 2) * (scale[:, :1] / 8)
    sources = tiles(name, a=a) | tiles("f32", scale=scale / 8, offset=offset / 2)
    assert_cases(arch, sources, [case("TDEQUANT {d}, a, scale, offset", "f32", expected)])


@for_every_offer("TADDDEQRELU")
def test_dequantized_relu(arch, name, mnemonic):
    a, b = whole_numbers(name, -200_000, 200_000)
    line = declare(name) + "TADDDEQRELU {d}, a, b, 0.25, {d}_tmp"
    expected = ((a + b) / 4).clip(0, 65504)
    if arch == "2201":
        expected[(a + b) / 4 >= 65520] = np.inf
    assert_cases(arch, tiles(name, a=a, b=b), [case(line, "f16", expected)])


def codes(lines, arch, sync="auto"):
    declared = {"a": "f32", "b": "f32", "d": "f32", "tmp": "f32", "i": "i32", "q": "i8", "u": "u8"}
    head = "".join(f".tile {tile} ub {name}[8, 128], fill=1\n" for tile, name in declared.items())
    text = f"{head}.tile tiny ub f32[1, 8]\n.work z f32[8, 128]\n{lines}"
    try:
        return [each.code for each in asmvm.assemble(text, arch=arch, sync=sync).run().diagnostics]
    except asmvm.KernelError as error:
        return [each.code for each in error.diagnostics]


@pytest.mark.parametrize(
    ("lines", "on_2201", "on_3510"),
    [
        ("TPOW d, a, b, tmp\nTSTORE z, tmp", ["uninit"], []),
        ("TPOW b, a, b, tmp", ["alias"], []),
        ("TPOWS d, a, 2, tiny", ["operand"], []),
        ("TROWPROD d, a, tiny", [], []),
        ("TROWPROD a, a, tmp", ["alias"], ["alias"]),
        ("TROWARGMAX i, a, tiny", ["operand"], []),
        ("TROWARGMAX i, a[:, 0:64], tiny", [], []),
        ("TROWARGMAX d, a, tmp", ["operand"], ["operand"]),
        ("TCOLARGMIN i[0:1, :], a, tmp\nTSTORE z, tmp", ["uninit"], []),
        ("TPARTADD d, a[0:4, :], b[:, 0:8]", ["operand"], ["operand"]),
        ("TADDRELUCONV q, a, b", ["unsupported-dtype"], ["unsupported-dtype"]),
        (".tile h ub f16[8, 128] @ a\nTADDRELUCONV h, a, b", [], []),
        (".tile h ub f16[8, 128] @ a + 256\nTADDRELUCONV h, a, b", ["alias"], ["alias"]),
        (".tile s ub f32[8, 1], layout=col, fill=1\nTQUANT q, a, s", ["operand"], []),
        ("TQUANT u, a, b", ["operand"], ["operand"]),
        ("TQUANT q, a, u, b, tmp", ["operand"], ["operand"]),
    ],
)
def test_faults(lines, on_2201, on_3510):
    assert (codes(lines, "2201"), codes(lines, "3510")) == (on_2201, on_3510)


@pytest.mark.parametrize(
    ("line", "expected"),
    [("TROWPROD d, a, tmp", []), ("TPOW d, a, b, tmp", []), ("TPARTADD d, a, b", ["race"])],
)
def test_barrier_at_the_end_of_a_routine(line, expected):
    assert codes(f"{line}\nTABS b, d", "2201", sync="manual")[:1] == expected


@pytest.mark.parametrize(
    ("scratch", "after", "expected"),
    [
        ("[1, 128] @ 0x8000", "", {}),
        ("[1, 64] @ 0x8000", "", {"out-of-bounds": "warning"}),
        ("[1, 64] @ 0x8f00", "", {"alias": "error"}),
        ("[1, 64] @ 0x9f00", "TSTORE z, kept", {"out-of-bounds": "warning", "uninit": "error"}),
        ("[1, 64] @ 0x2ff00", "", {"operand": "error"}),
    ],
)
def test_a_search_of_columns_runs_past_a_small_scratch_tile(scratch, after, expected):
    text = f"""
    .out z f32[1, 64]
    .tile a ub f32[8, 64] @ 0x9000, fill=1
    .tile kept ub f32[1, 64] @ 0xa000, fill=1
    .tile i ub i32[1, 64] @ 0
    .tile tmp ub f32{scratch}
    TSTORE z, kept
    TCOLARGMAX i, a, tmp
    {after}
    """
    try:
        found = asmvm.assemble(text, arch="2201", sync="auto").run().diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    assert {each.code: each.severity for each in found}.items() >= expected.items()
    assert ("error" in expected.values()) == any(each.severity == "error" for each in found)
