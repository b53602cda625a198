"""The computing instructions on registers, each against a reference that goes lane by lane."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest

import asmvm
from asmvm.model.symbols import MaskRegister, VectorRegister
from asmvm.plugin import Target, built_in
from asmvm_isa import dtypes
from asmvm_isa.register import compare, convert, rearrange, reduce
from asmvm_isa.traits import VectorUnit

CHIP = built_in("3510")
TYPES = {dtype.name: dtype.numpy for dtype in dtypes.ALL if not dtype.is_encoded}
NAMES = {numpy: name for name, numpy in TYPES.items()}
# One bit for each byte, so that a lane which reads any bit but its first goes wrong.
BITS = (np.random.default_rng(0).random(256) < 0.7).astype(np.uint8)
FULL = np.ones(256, np.uint8)


def offered(*mnemonics):
    return [(mnemonic, name) for mnemonic in mnemonics for name in CHIP.ops[mnemonic]]


def is_float(dtype):
    return dtype.kind not in "iu"


def sample(name, seed, positive=False):
    dtype, rng = TYPES[name], np.random.default_rng(seed)
    if is_float(dtype):
        return rng.uniform(0.1 if positive else -8, 8, 256 // dtype.itemsize).astype(dtype)
    return rng.integers(0, 256, 256, np.uint8).view(dtype)


def numbers(array):
    return (array.astype(np.float64) if is_float(array.dtype) else array).tolist()


def vector(values, dtype):
    """Floats round and integers wrap. The lanes after the last value are 0."""
    values = [*values, *[0] * (256 // dtype.itemsize - len(values))]
    if is_float(dtype):
        return np.array([float(value) for value in values]).astype(dtype)
    return np.array([int(value) % 2**64 for value in values], np.uint64).astype(dtype)


def masked(values, dtype, bits=BITS, others=None):
    others = [0] * len(values) if others is None else numbers(others)
    return vector([v if bits[i * dtype.itemsize] else others[i] for i, v in enumerate(values)], dtype)


def run(code, bits=BITS, saturate=None, arch="3510", **registers):
    """The registers after `code`, which also has the mask `p`, and `q` for its own use."""
    names, registers = list(registers), {**registers, "bits": bits}
    lines = [
        ".sync auto",
        f".in x u8[{256 * len(registers)}]",
        f".out z u8[{256 * len(registers)}]",
        f".tile given ub u8[{256 * len(registers)}]",
        f".tile found ub u8[{256 * len(registers)}]",
        ".preg u8 p, q, every",
        *(f".vreg {NAMES[array.dtype]} {name}" for name, array in registers.items()),
        "COPY given, x",
        "VF",
        "RMASK every, all",
        *(f"RLOAD {name}, given[{256 * i}]" for i, name in enumerate(registers)),
        "RCMP p, bits, 0, every, ne",
        code,
        *(f"RSTORE found[{256 * i}], {name}, every" for i, name in enumerate(registers)),
        "ENDVF",
        "COPY z, found",
    ]
    data = np.concatenate([array.view(np.uint8) for array in registers.values()])
    result = asmvm.assemble("\n".join(lines), arch=arch, saturate=saturate).run({"x": data})
    assert not result.diagnostics
    rows = result.outputs["z"].reshape(-1, 256)
    return {name: row.view(registers[name].dtype) for name, row in zip(names, rows, strict=False)}


def assert_bits(found, expected):
    unsigned = f"u{expected.itemsize}"
    np.testing.assert_array_equal(found.view(unsigned), expected.view(unsigned))


def divide(a, b):
    return a / b if isinstance(a, float) else math.trunc(Fraction(a, b))


BINARY = {
    "RADD": operator.add,
    "RSUB": operator.sub,
    "RMUL": operator.mul,
    "RDIV": divide,
    "RMAX": max,
    "RMIN": min,
    "RAND": operator.and_,
    "ROR": operator.or_,
    "RXOR": operator.xor,
    "RSHL": operator.lshift,
    "RSHR": operator.rshift,
}
WITH_SCALAR = {f"{name}S": BINARY[name] for name in ("RADD", "RMUL", "RMAX", "RMIN", "RSHL", "RSHR")}
WITH_SCALAR["RLRELU"] = lambda a, b: a if a > 0 else a * b
EXACT_UNARY = {"RABS": abs, "RNEG": operator.neg, "RRELU": lambda a: max(a, 0), "RSQRT": math.sqrt}
FUSED = {
    "RMULADDDST": ("b", lambda d, a, b: a * b + d),
    "RMULDSTADD": ("b", lambda d, a, b: d * a + b),
    "RAXPY": ("3", lambda d, a, b: a * 3 + d),
}


@pytest.mark.parametrize(("mnemonic", "name"), offered(*BINARY))
def test_binary(mnemonic, name):
    d, a, b = (sample(name, seed) for seed in (1, 2, 3))
    if mnemonic.startswith("RSH"):
        b = (np.arange(a.size) * 5 % (8 * a.itemsize + 3)).astype(f"i{a.itemsize}")
    values = list(map(BINARY[mnemonic], numbers(a), numbers(b)))
    merges = mnemonic in ("RADD", "RMAX", "RMIN")
    merge = f"{mnemonic} kept, a, b, p, merge=merging\n" if merges else ""
    found = run(f"{merge}{mnemonic} d, a, b, p\n{mnemonic} a, a, b, every", d=d, kept=d, a=a, b=b)
    assert_bits(found["d"], masked(values, a.dtype))
    assert_bits(found["a"], vector(values, a.dtype))
    assert_bits(found["kept"], masked(values, a.dtype, others=d) if merges else d)


@pytest.mark.parametrize(("mnemonic", "name"), offered(*WITH_SCALAR))
def test_with_a_scalar(mnemonic, name):
    a = sample(name, 1)
    expected = masked([WITH_SCALAR[mnemonic](value, 3) for value in numbers(a)], a.dtype)
    assert_bits(run(f"{mnemonic} a, a, 3, p", a=a)["a"], expected)


@pytest.mark.parametrize(("mnemonic", "name"), offered(*EXACT_UNARY))
def test_unary(mnemonic, name):
    a = sample(name, 1, positive=mnemonic == "RSQRT")
    expected = masked(list(map(EXACT_UNARY[mnemonic], numbers(a))), a.dtype)
    assert_bits(run(f"{mnemonic} a, a, p", a=a)["a"], expected)


@pytest.mark.parametrize(("mnemonic", "name"), offered("REXP", "RLN"))
def test_transcendental(mnemonic, name):
    a = sample(name, 1, positive=True)
    expected = masked(list(map(math.exp if mnemonic == "REXP" else math.log, numbers(a))), a.dtype)
    np.testing.assert_array_max_ulp(run(f"{mnemonic} a, a, p", a=a)["a"], expected, 4)


@pytest.mark.parametrize("name", CHIP.ops["RNOT"])
def test_not_flips_bits_and_never_saturates(name):
    bits = sample(f"u{8 * TYPES[name].itemsize}", 1)
    bits[:8] = 0
    found = run("RNOT a, a, p", saturate=True, a=bits.view(TYPES[name]))
    assert_bits(found["a"], masked([~value for value in numbers(bits)], bits.dtype))


@pytest.mark.parametrize(("mnemonic", "name"), offered(*FUSED))
def test_fused(mnemonic, name):
    d, a, b = (sample(name, seed) for seed in (1, 2, 3))
    operand, formula = FUSED[mnemonic]
    expected = masked(list(map(formula, numbers(d), numbers(a), numbers(b))), d.dtype)
    assert_bits(run(f"{mnemonic} d, a, {operand}, p", d=d, a=a, b=b)["d"], expected)


@pytest.mark.parametrize(("saturate", "expected"), [(False, math.inf), (True, 65504)])
def test_f16_saturates_in_a_run_that_does(saturate, expected):
    found = run("RADD a, a, a, every", saturate=saturate, a=np.full(128, 60000, np.float16))
    assert (found["a"] == expected).all()


@pytest.mark.parametrize("name", CHIP.ops["RDUP"])
def test_duplicate(name):
    a = sample(name, 1)
    code = "RDUP b, 3\nRDUP c, 3, p\nRDUP d, 3, p, merge=merging\nRDUP e, a, p\nRDUP a, a"
    found, threes, firsts = run(code, a=a, b=a, c=a, d=a, e=a), [3] * a.size, numbers(a)[:1] * a.size
    assert_bits(found["b"], vector(threes, a.dtype))
    assert_bits(found["c"], masked(threes, a.dtype))
    assert_bits(found["d"], masked(threes, a.dtype, others=a))
    assert_bits(found["e"], masked(firsts, a.dtype))
    assert_bits(found["a"], vector(firsts, a.dtype))


@pytest.mark.parametrize("name", CHIP.ops["RMOV"])
def test_move_reinterprets(name):
    d, s = sample(name, 1), sample("u16", 2)
    unsigned = np.dtype(f"u{d.itemsize}")
    found = run("RMOV d, s\nRMOV f, s, p, merge=merging", d=d, f=d, s=s)
    found["e"] = run("RMOV e, s, p", arch="cpu", e=d, s=s)["e"]
    assert_bits(found["d"], s)
    assert_bits(found["e"], masked(numbers(s.view(unsigned)), unsigned))
    assert_bits(found["f"], masked(numbers(s.view(unsigned)), unsigned, others=d.view(unsigned)))


@pytest.mark.parametrize("name", CHIP.ops["RARANGE"])
def test_arange(name):
    d = sample(name, 1)
    assert_bits(run("RARANGE d, -5", d=d)["d"], vector(range(-5, d.size - 5), d.dtype))


@pytest.mark.parametrize(("mnemonic", "name"), offered("RINTLV", "RDINTLV"))
def test_interleaves_may_overwrite_their_sources(mnemonic, name):
    a, b = sample(name, 1), sample(name, 2)
    joined = numbers(a) + numbers(b)
    woven = [value for pair in zip(numbers(a), numbers(b), strict=True) for value in pair]
    expected = woven if mnemonic == "RINTLV" else joined[::2] + joined[1::2]
    found = run(f"{mnemonic} b, a, a, b", a=a, b=b)
    assert numbers(found["b"]) + numbers(found["a"]) == expected


@pytest.mark.parametrize("name", CHIP.ops["RPACK"])
def test_pack(name):
    s = sample(name, 1)
    d = sample(f"u{4 * s.itemsize}", 2)
    found = run("RPACK d, s\nRPACK e, s, high", d=d, e=d, s=s)
    assert_bits(found["d"], vector(numbers(s), d.dtype))
    assert_bits(found["e"], vector([0] * s.size + numbers(s), d.dtype))


@pytest.mark.parametrize("name", CHIP.ops["RUNPACK"])
def test_unpack(name):
    s = sample(name, 1)
    d = sample(f"{name[0]}{16 * s.itemsize}", 2)
    found = run("RUNPACK d, s\nRUNPACK e, s, high", d=d, e=d, s=s)
    assert numbers(found["d"]) + numbers(found["e"]) == numbers(s)


@pytest.mark.parametrize("name", CHIP.ops["RCMP"])
def test_compare_and_select(name):
    a, b = sample(name, 1), sample(name, 2)
    a[::5] = b[::5] = 3
    if is_float(a.dtype):
        a[1:4] = math.nan
    modes = ("eq", "ne", "lt", "le", "gt", "ge")
    cases = {f"{mode}_{other}": (mode, other) for mode in modes for other in ("b", "3")}
    code = [f"RCMP q, a, {other}, p, {mode}\nRSEL {d}, {d}, b, q\n" for d, (mode, other) in cases.items()]
    chosen = sample(name, 3)
    found = run("".join(code), a=a, b=b, **dict.fromkeys(cases, chosen))
    for d, (mode, other) in cases.items():
        truths = map(getattr(operator, mode), numbers(a), numbers(b) if other == "b" else [3] * a.size)
        expected = [(chosen if holds and BITS[i * a.itemsize] else b)[i] for i, holds in enumerate(truths)]
        assert_bits(found[d], np.array(expected))


def test_compare_clears_the_bits_between_lanes():
    code = "RCMP p, a, a, p, eq\nRDUP d, 1, p"
    assert numbers(run(code, FULL, a=sample("f32", 1), d=sample("u8", 2))["d"]) == [1, 0, 0, 0] * 64


def converted(value, wanted):
    if is_float(wanted):
        return value
    return min(max(round(value), np.iinfo(wanted).min), np.iinfo(wanted).max)


PAIRS = [
    (source, wanted)
    for source, all_ in CHIP.trait(VectorUnit).casts.items()
    for wanted in all_
    if (source, wanted) not in (("f32", "f32"), ("i32", "f16"))
]


@pytest.mark.parametrize(("mnemonic", "name"), offered("RTRUNC"))
@pytest.mark.parametrize(
    ("mode", "to_whole"), [("rint", round), ("floor", math.floor), ("trunc", math.trunc)]
)
def test_rounding_to_whole_numbers(mnemonic, name, mode, to_whole):
    s = sample(name, 1)
    expected = [math.copysign(to_whole(value), value) for value in numbers(s)]
    assert_bits(run(f"RTRUNC s, s, p, round={mode}", s=s)["s"], masked(expected, s.dtype))


@pytest.mark.parametrize(("source", "wanted"), PAIRS)
def test_cast_in_every_layout(source, wanted):
    s, d = sample(source, 1), sample(wanted, 2)
    if not is_float(s.dtype):
        s[::3] = np.arange(s[::3].size)
    ratio = max(s.size, d.size) // min(s.size, d.size)
    layouts = ("zero", "one", "two", "three")[:ratio]
    code = "\n".join(f"RCAST d_{layout}, s, p, layout={layout}" for layout in layouts)
    found, values = run(code, s=s, **{f"d_{layout}": d for layout in layouts}), numbers(s)
    for k, layout in enumerate(layouts):
        expected = [0] * d.size
        for i in range(min(s.size, d.size)):
            to, at = (i, ratio * i + k) if d.size < s.size else (ratio * i + k, i)
            if BITS[at * s.itemsize]:
                expected[to] = converted(values[at], d.dtype)
        assert_bits(found[f"d_{layout}"], vector(expected, d.dtype))


@pytest.mark.parametrize(
    ("source", "value", "wanted", "options", "expected"),
    [
        ("f16", 257, "u8", "", 255),
        ("f16", 257, "u8", ", sat=on", 255),
        ("f16", 257, "u8", ", sat=off", 1),
        ("f32", 1e6, "f16", "", math.inf),
        ("f32", 1e6, "f16", ", sat=on", 65504),
        ("f32", 500, "f8e4m3", ", sat=on", 448),
        ("f32", 500, "f8e4m3", ", sat=off", math.nan),
        ("f32", 2.5, "i32", ", round=rint", 2),
        ("f32", 2.5, "i32", ", round=round", 3),
        ("f32", -2.5, "i32", ", round=floor", -3),
        ("f32", 1 + 2**-20, "bf16", ", round=ceil", 1 + 2**-7),
    ],
)
def test_cast_modes(source, value, wanted, options, expected):
    found = run(f"RCAST d, s, every{options}", d=sample(wanted, 1), s=vector([value], TYPES[source]))
    np.testing.assert_equal(numbers(found["d"])[0], expected)


def tree_sum(values, dtype):
    if len(values) == 1:
        return values[0]
    total = tree_sum(values[: len(values) // 2], dtype) + tree_sum(values[len(values) // 2 :], dtype)
    return float(dtype.type(total)) if is_float(dtype) else total


@pytest.mark.parametrize(("mnemonic", "name"), offered("RREDUCE", "RREDUCE_BLOCK"))
def test_reduce(mnemonic, name):
    s, total = sample(name, 1), sample({"i16": "i32", "u16": "u32"}.get(name, name), 2)
    code = "\n".join(f"{mnemonic} d_{op}, s, p, {op}" for op in ("sum", "max", "min"))
    found, values = run(code, s=s, d_sum=total, d_max=s, d_min=s), numbers(s)
    width = s.size if mnemonic == "RREDUCE" else s.size // 8

    def groups(neutral):
        terms = [value if BITS[i * s.itemsize] else neutral for i, value in enumerate(values)]
        return [terms[start : start + width] for start in range(0, s.size, width)]

    assert_bits(found["d_sum"], vector([tree_sum(group, s.dtype) for group in groups(0)], total.dtype))
    for pick, neutral in ((max, -math.inf), (min, math.inf)):
        expected = vector([pick(group) for group in groups(neutral)], s.dtype)
        if mnemonic == "RREDUCE":
            expected.view(f"u{s.itemsize}")[1] = groups(neutral)[0].index(numbers(expected)[0])
        assert_bits(found[f"d_{pick.__name__}"], expected)


@pytest.mark.parametrize(
    ("values", "bits", "best", "index"),
    [([1, 7, 7], FULL, 7, 1), ([9, 1, math.nan, math.nan], FULL, math.nan, 2), ([1], 0 * FULL, -math.inf, 0)],
)
def test_the_first_winner_is_reported(values, bits, best, index):
    found = run("RREDUCE s, s, p, max", bits, s=vector(values, TYPES["f32"]))["s"]
    np.testing.assert_equal((found[0], found.view(np.uint32)[1]), (best, index))


@pytest.mark.parametrize("arch", ["5102", "3003", "3113"])
def test_other_chips_with_registers(arch):
    a = sample("f32", 1)
    assert_bits(run("RADD a, a, a, every", arch=arch, a=a)["a"], a + a)


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("RINTLV f, f, f, f", "operand", "two different"),
        ("RSUB f, f, f, p, merge=merging", "operand", "no option"),
        ("RADD f, f, h, p", "operand", "one type"),
        ("RMUL b, b, b, p", "unsupported-dtype", "does not take u8"),
        ("RSHL b, b, i, p", "operand", "8-bit integers"),
        ("RSHLS i, i, -1, p", "operand", "other way"),
        ("RCAST f, h, p, layout=two", "operand", "layout=one"),
        ("RCAST f, b, p", "unsupported-dtype", "by way of f16"),
        ("RREDUCE i, i, p, sum", "operand", ".vreg i32"),
        ("RREDUCE b, b, p, max", "unsupported-dtype", "does not take u8"),
        ("RPACK f, i", "unsupported-dtype", "`u8`"),
    ],
)
def test_bad_operands(line, code, words):
    with pytest.raises(asmvm.KernelError) as raised:
        run(line, f=sample("f32", 1), h=sample("f16", 1), b=sample("u8", 1), i=sample("i16", 1))
    assert [each.code for each in raised.value.diagnostics] == [code]
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("definition", "operands", "spoiled"),
    [
        (rearrange.broadcast, "f32 f32", [range(64)]),
        (rearrange.move, "f32 f32", [[0, 5, 6]]),
        (rearrange.interleave, "f32 f32 f32 f32", [[0, 10, 12], []]),
        (rearrange.deinterleave, "f32 f32 f32 f32", [[0, 3], [2]]),
        (rearrange.pack, "u16 u32 high", [[64, 69, 70]]),
        (rearrange.unpack, "u32 u16 high", [[]]),
        (compare.select, "f32 f32 f32 p", [[5, 6]]),
        (convert.convert, "f16 f32 p one", [[11, 13]]),
        (convert.convert, "f32 f16 p zero", [[3]]),
        (reduce.whole, "f32 f32 p max", [[0, 1]]),
        (reduce.by_block, "f32 f32 p sum", [[0]]),
    ],
)
def test_where_undefined_lanes_go(definition, operands, spoiled):
    """Lanes 0, 5 and 6 of the first source are undefined, and the mask has only lane 0 off."""
    types = {dtype.name: dtype for dtype in dtypes.ALL if not dtype.is_encoded}
    mask = {"p": MaskRegister("p", None, dtypes.U8)}
    arguments = [
        VectorRegister(word, None, types[word]) if word in types else mask.get(word, word)
        for word in operands.split()
    ]
    plan = definition(Target("", CHIP), *arguments)
    undefined = [np.zeros(256 // lanes.dtype.size, lanes.dtype.bits) for lanes in plan.inputs]
    undefined[0][[0, 5, 6]] = 1
    found = plan.flow(undefined, [np.arange(each.size) > 0 for each in undefined])
    for flags, output, expected in zip(
        found if isinstance(found, tuple) else [found], plan.outputs, spoiled, strict=True
    ):
        assert np.flatnonzero(np.broadcast_to(flags, 256 // output.dtype.size)).tolist() == list(expected)
