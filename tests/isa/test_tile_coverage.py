"""Every tile instruction that is modelled, in every type that each chip offers it for.

The cases come from the registry, so an instruction fails if it has no reference here and no test elsewhere.
"""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

import asmvm
from asmvm_isa.traits import TileRoutines
from plain_lanes import (
    BINARY,
    CHIPS,
    COMPARISONS,
    INEXACT,
    INSTALLED,
    OLD,
    TYPE_NAMES,
    UNARY,
    Case,
    assert_cases,
    assert_lanes,
    is_float,
    larger,
    numbers,
    numpy_type,
    offered,
    packed,
    samples,
    smaller,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SCALAR = 2
RULES = {
    **BINARY,
    "PRELU": BINARY["LRELU"],
    "SUBRELU": lambda a, b: larger(a - b, 0.0),
    "MULADDDST": lambda a, b: a * b + OLD,
    "FUSEDMULADD": lambda a, b: OLD * a + b,
    "FUSEDMULADDRELU": lambda a, b: larger(OLD * a + b, 0.0),
    "EXPDIF": lambda a, b: np.exp(a - b),
}
FOLDS = {"SUM": RULES["ADD"], "MAX": larger, "MIN": smaller}
WITHOUT_DATA = {"TASSIGN", "TSETVALID"}
DRIVEN_BY_REGISTRY = {"test_tile_coverage", "test_definedness"}
PRODUCTS = {"TMATMUL", "TMATMUL_ACC"}


@functools.cache
def named_by_other_tests():
    others = [
        path for path in Path(__file__).parents[1].rglob("test_*.py") if path.stem not in DRIVEN_BY_REGISTRY
    ]
    return {word for path in others for word in re.findall(r"\b[A-Z][A-Z0-9_]+", path.read_text("utf-8"))}


def every_offer(wanted):
    return [
        pytest.param(arch, name, mnemonics, id=f"{arch}-{name}")
        for arch in CHIPS
        for name, mnemonics in offered(arch, wanted).items()
    ]


@functools.cache
def sources(name):
    a, b = samples(name)
    rng = np.random.default_rng(1)
    # Sums and differences of these are exact in every type, in any order.
    small = rng.integers(0, 3, a.shape).astype(a.dtype)
    return {
        "a": (name, a),
        "b": (name, b),
        "small": (name, small),
        "row": (name, rng.integers(1, 6, (1, a.shape[1])).astype(a.dtype)),
        "column": (name, np.repeat([[1], [2], [3], [5]], 32 // a.itemsize, axis=1).astype(a.dtype)),
        "square": (name, rng.integers(0, 9, (32, 32)).astype(a.dtype)),
        "bits": ("u8", rng.integers(0, 256, (4, 32), np.uint8)),
    }


@functools.cache
def cases_of(mnemonic, name, modes, style):
    arrays = {tile: array for tile, (_, array) in sources(name).items()}
    a, b, small = (numbers(arrays[tile]) for tile in ("a", "b", "small"))
    shape = rows, width = arrays["a"].shape
    word, scalar = mnemonic[1:], type(a[0])(SCALAR)
    bits = np.unpackbits(arrays["bits"], axis=1, bitorder="little")[:, :width].ravel()
    line_of = {"ROW": np.repeat(arrays["column"][:, 0], width), "COL": np.tile(arrays["row"], rows)}

    def case(operands, expected, inexact=False, name=name, shape=shape):
        line = f"{mnemonic} {{d}}, {operands}"
        if operands.endswith("_tmp"):
            line = f".tile {{d}}_tmp ub {name}{list(shape)}\n{line}"
        return Case(line, name, shape, list(expected), inexact)

    def compared(mode, other, values):
        truths = np.reshape(packed(list(map(COMPARISONS[mode], a, values))), (rows, -1))
        if style == "register":  # A mask register is stored 16 bytes at a time.
            truths = np.pad(truths, ((0, 0), (0, -truths.shape[1] % 16)))
        padded = np.pad(truths, ((0, 0), (0, 32 - truths.shape[1])), constant_values=OLD)
        return case(f"a, {other}, {mode}", numbers(padded), name="u8", shape=(rows, 32))

    is_rounded_in_steps = style != "ideal" and word.removesuffix("S") in ("REM", "FMOD")
    if is_rounded_in_steps and (is_float(name) or style == "memory"):
        return []  # tests/test_rules_elementwise.py has these, and the bits of floats.
    if is_float(name) and word.removesuffix("S") in ("AND", "OR", "XOR"):
        return []
    if style == "register" and word in ("DIV", "RECIP") and name in ("i64", "u64"):
        # The routines of pto-isa's Int64Div.hpp select 0 where the divisor is 0.
        operands, pairs = ("a, b", zip(a, b, strict=True)) if word == "DIV" else ("a", ((1, x) for x in a))
        return [case(operands, (RULES["DIV"](x, y) if y else 0 for x, y in pairs))]
    if style == "register" and name == "i64":
        word = word.replace("REM", "FMOD")  # Its remainder keeps the sign of the dividend.
    if word in UNARY:
        return [case("a", map(UNARY[word], a), UNARY[word] in INEXACT)]
    if word in ("LRELU", "AXPY") or (word.endswith("S") and word[:-1] in RULES):
        return [case(f"a, {SCALAR}", (RULES[word.removesuffix("S")](x, scalar) for x in a))]
    if "MULADD" in word:  # These products are exact, so it does not matter whether a chip rounds them.
        return [case("small, b", map(RULES[word], small, b))]
    if word in RULES:
        return [case("a, b", map(RULES[word], a, b))]
    if word[3:] == "EXPAND":
        return [case("column[:, 0:1]" if word[:3] == "ROW" else "row", numbers(line_of[word[:3]]))]
    if word[3:9] == "EXPAND":
        expected = map(RULES[word[9:]], small, numbers(line_of[word[:3]]))
        return [case(f"small, {'column' if word[:3] == 'ROW' else 'row'}", expected, word[9:] == "EXPDIF")]
    if word[:3] in line_of and word[3:] in FOLDS:
        fold = functools.partial(functools.reduce, FOLDS[word[3:]])
        tile, values = ("small", small) if word[3:] == "SUM" else ("a", a)
        if word[:3] == "COL":
            return [case(tile, (fold(values[at::width]) for at in range(width)), shape=(1, width))]
        folded = [OLD if at % width else fold(values[at : at + width]) for at in range(rows * width)]
        return [case(f"{tile}, {{d}}_tmp", folded)]
    moved = np.full(shape, OLD, arrays["a"].dtype)
    moved[:3, :32] = arrays["a"][:3, :32]
    padded = f".tile {{d}}_p ub {name}{list(shape)} @ {{d}}, pad=zero\nTFILLPAD {{d}}_p, a[0:3, 0:5]"
    references = {
        "EXPANDS": lambda: [case(str(SCALAR), [scalar] * len(a))],
        "CMP": lambda: [compared(mode, "b", b) for mode in modes],
        "CMPS": lambda: [compared(mode, SCALAR, [scalar] * len(a)) for mode in modes],
        "SEL": lambda: [case("bits, a, b", (x if bit else y for bit, x, y in zip(bits, a, b, strict=True)))],
        "SELS": lambda: [case("bits, a, 2", (x if bit else 2 for bit, x in zip(bits, a, strict=True)))],
        "LOAD": lambda: [case("in_a", a)],
        "STORE": lambda: [
            Case(
                f".work {{d}}_gm {name}{list(shape)}\nTSTORE {{d}}_gm, a\nCOPY {{d}}, {{d}}_gm",
                name,
                shape,
                a,
            )
        ],
        "MOV": lambda: [case("a", a), Case("TMOV {d}[0:3, 0:32], a", name, shape, numbers(moved))],
        "EXTRACT": lambda: [case("a, 1, 0", a[width:], shape=(rows - 1, width))],
        "TRANS": lambda: [case("square, {d}_tmp", numbers(arrays["square"].T), shape=(32, 32))],
        "FILLPAD": lambda: [
            Case(padded, name, shape, numbers(np.pad(arrays["a"][:3, :5], ((0, 1), (0, width - 5)))))
        ],
    }
    assert word in references or mnemonic in named_by_other_tests(), f"{mnemonic} has no test"
    return references.get(word, list)()


@pytest.mark.parametrize(
    ("arch", "name", "mnemonics"),
    every_offer(lambda mnemonic: mnemonic[0] == "T" and mnemonic not in {*WITHOUT_DATA, *PRODUCTS, "TCVT"}),
)
def test_in_ub(arch, name, mnemonics):
    modes = tuple(COMPARISONS)
    if arch == "2201":
        # It compares integers only for equality; tests/test_tile_elementwise.py has `ne` of a NaN.
        modes = ("lt", "le", "eq", "ge", "gt") if is_float(name) else ("eq",)
    style = INSTALLED.architecture(arch).trait(TileRoutines).style
    cases = [case for each in mnemonics for case in cases_of(each, name, modes, style)]
    assert_cases(arch, sources(name), cases)


@pytest.mark.parametrize(("arch", "name", "mnemonics"), every_offer("TCVT".__eq__))
def test_conversions(arch, name, mnemonics):
    """tests/test_casts.py has the rounding and the limits; every type holds these values exactly."""
    values = np.random.default_rng(0).integers(0, 8, (2, 64))
    results = INSTALLED.architecture(arch).trait(TileRoutines).casts[name]
    results = [result for result in results if result in TYPE_NAMES]
    cases = [Case("TCVT {d}, a", result, values.shape, numbers(values)) for result in results]
    assert cases
    assert_cases(arch, {"a": (name, values.astype(numpy_type(name)))}, cases)


@pytest.mark.parametrize(("arch", "name", "mnemonics"), every_offer(PRODUCTS.__contains__))
def test_products(arch, name, mnemonics):
    x, y = np.random.default_rng(0).integers(-4, 5, (2, 32, 32))
    total = "i32" if name == "i8" else "f16" if arch in ("3003", "3113") else "f32"
    text = f"""
        .in x {name}[32, 32]
        .in y {name}[32, 32]
        .out z {total}[32, 32]
        .tile staged l1 {name}[32, 32]
        .tile a l0a {name}[32, 32]
        .tile b l0b {name}[32, 32]
        .tile c l0c {total}[32, 32], fill={OLD}
        TLOAD staged, x
        TMOV a, staged
        TLOAD staged, y
        TMOV b, staged
        {{}} c, a, b
        TSTORE z, c"""
    for mnemonic in mnemonics:
        kernel = asmvm.assemble(text.format(mnemonic), arch=arch, sync="auto")
        got = kernel.run([x.astype(numpy_type(name)), y.astype(numpy_type(name))]).outputs["z"]
        expected = x @ y + (OLD if mnemonic == "TMATMUL_ACC" else 0)
        assert_lanes(got.ravel(), Case(mnemonic, total, got.shape, numbers(expected)))
