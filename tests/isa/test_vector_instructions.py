"""Every vector instruction, in every type that each chip offers it for, against a loop over lanes.

The cases come from the registry, so an instruction that has no reference here fails.
"""

import functools
import importlib
import math
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from asmvm_isa.traits import VectorUnit
from plain_lanes import (
    BINARY,
    CHIPS,
    COMPARISONS,
    INEXACT,
    INSTALLED,
    OLD,
    UNARY,
    Case,
    assert_cases,
    is_float,
    numbers,
    numpy_type,
    offered,
    packed,
    samples,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

REDUCTIONS = {form.mnemonic for form in importlib.import_module("asmvm_isa.vector.reduce").instructions}
"""They have a test module of their own."""
ELSEWHERE = {
    "test_vector_kept_and_fused.py": """
        VCAST_TO_I4 VCAST_FROM_I4 VADDRELU VSUBRELU VMLA VMADD VMADDRELU VADDRELUCONV VSUBRELUCONV VMULCONV
        VREDSUM VREDMAX VREDMIN VDEQ VADDDEQRELU VABSSUB VPRELU VEXPSUB VTRUNC VMULSCAST VMULL VMOVMASK
        VSHLV VSHRV""",
    "test_vector_irregular.py": """
        VGATHER VGATHERB VSCATTER VCOMPRESS VTRANSPOSE VTRANSPOSE_4D VTRANSPOSE_BLOCKS VSORT32 VMRGSORT
        VINTLV VDINTLV VCI""",
    "test_copy_modes.py": "VCOPY",
}
"""The modules that hold the references of other instructions."""
NOT_HERE = {*REDUCTIONS, "VCAST", *" ".join(ELSEWHERE.values()).split()}
WITH_SCALAR = ("ADDS", "SUBS", "MULS", "DIVS", "MAXS", "MINS", "ANDS", "ORS", "SHL", "SHR", "LRELU", "AXPY")
SCALAR, REPEATS = 2, 2
STRIDES = [(2, 16), (1, 9), (3, 0)]
"""Of blocks and of repeats, for the destination and each source."""
BITMAP = 0x0F0F_FFFF_00FF_7AB5, 0x1234_5678_9ABC_DEF1
BITS = np.random.default_rng(1).integers(0, 256, (1, 128), np.uint8)
ARITHMETIC = {"VADD": "+", "VSUB": "-", "VMUL": "*", "VDIV": "/", "VAND": "&", "VOR": "|"}
SYMBOLS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}


def every_offer(wanted):
    return [
        pytest.param(arch, name, mnemonics, id=f"{arch}-{name}")
        for arch in CHIPS
        for name, mnemonics in offered(arch, wanted).items()
    ]


def element(operand, repeat, lane, size):
    blk, rep = STRIDES[operand]
    block, within = divmod(lane, 32 // size)
    return 32 * (repeat * rep + block * blk) // size + within


def strided(sizes, lanes):
    """The options, and for each lane that runs: its number, then its element of each operand."""
    blk, rep = map(list, zip(*STRIDES[: len(sizes)], strict=True))
    bitmap, first = BITMAP[0] | BITMAP[1] << 64, lanes - 5
    # A bitmap has only 128 bits.
    mask, on = (list(BITMAP), bitmap) if lanes <= 128 else (first, 2**first - 1)
    return f"mask={mask}, repeat={REPEATS}, blk={blk}, rep={rep}", [
        (repeat * lanes + lane, *(element(operand, repeat, lane, size) for operand, size in enumerate(sizes)))
        for repeat in range(REPEATS)
        for lane in range(lanes)
        if on >> lane & 1
    ]


def in_both_forms(line, name, shape, rule, sources, inexact=False):
    """`rule` takes the lane's number and its value in each source."""
    sizes = [numpy_type(name).itemsize, *(source.itemsize for source in sources)]
    values = [numbers(source) for source in sources]
    count = min([math.prod(shape), *map(len, values)]) - 7
    counted = f"count={count}", [(lane,) * (len(sizes) + 1) for lane in range(count)]
    for options, lanes in (counted, strided(sizes, 256 // max(sizes))):
        expected = [OLD] * math.prod(shape)
        for lane, written, *read in lanes:
            expected[written] = rule(lane, *(each[at] for each, at in zip(values, read, strict=True)))
        yield Case(f"{line}, {options}", name, shape, expected, inexact)


def bit(lane):
    return BITS[0, lane // 8] >> lane % 8 & 1


def comparisons(mnemonic, name, arch):
    a, b = samples(name)
    size, lanes, a, b = a.itemsize, a.shape[1], numbers(a), numbers(b)
    other, b = ("b", b) if mnemonic == "VCMP" else (SCALAR, [SCALAR] * len(a))
    in_memory, unit = arch in ("1001", "2002", "2201"), INSTALLED.architecture(arch).trait(VectorUnit)
    options, running = strided([size] * (3 if mnemonic == "VCMP" else 2), lanes)
    on = {lane for lane, *_ in running}

    def case(line, truths):
        return Case(line, "u8", BITS.shape, packed(truths) + [OLD] * (BITS.size - len(truths) // 8))

    for mode in ["eq"] if name in unit.equality_only else COMPARISONS:

        def holds(x, y, mode=mode):
            return COMPARISONS[mode](x, y) and not (in_memory and (x != x or y != y))

        truths, line = list(map(holds, a, b)), f"{mnemonic} {{d}}, a, {other}, {mode}"
        yield case(f"{{d}} = a {SYMBOLS[mode]} {other}", truths)
        count = 2 * lanes + 9
        tail = [] if in_memory else truths[2 * lanes : count] + [False] * (lanes - 9)
        yield case(f"{line}, count={2 * lanes if in_memory else count}", truths[: 2 * lanes] + tail)
        places = [divmod(lane, lanes) for lane in range(REPEATS * lanes)]
        truths = [
            (in_memory or lane in on) and holds(a[element(1, *place, size)], b[element(2, *place, size)])
            for lane, place in enumerate(places)
        ]
        yield case(f"{line}, {options}", truths)


def selections(name, arch):
    a, b = samples(name)
    rules = {
        0: ("b", lambda lane, x, y: x if bit(lane % a.shape[1]) else y, [a, b]),
        1: (SCALAR, lambda lane, x: x if bit(lane) else SCALAR, [a]),
        2: ("b", lambda lane, x, y: x if bit(lane) else y, [a, b]),
    }
    for mode in [0] if arch == "1001" else rules:
        other, rule, sources = rules[mode]
        yield from in_both_forms(f"VSEL {{d}}, bits, a, {other}, mode={mode}", name, a.shape, rule, sources)


@functools.cache
def arithmetic(mnemonic, name):
    a, b = samples(name)
    word = {"VLN": "LOG", "VREC": "RECIP"}.get(mnemonic, mnemonic[1:])
    scalar = float(SCALAR) if is_float(name) else SCALAR
    if word == "DUP":
        operands, sources, rule = SCALAR, [], lambda _: scalar
    elif word == "NOT" and is_float(name):
        flipped = (~a.view(f"u{a.itemsize}")).view(a.dtype)
        operands, sources, rule = "a", [flipped], lambda _, x: x
    elif word in UNARY:
        operands, sources, rule = "a", [a], lambda _, x: UNARY[word](x)
    elif word in WITH_SCALAR:
        operands, sources, rule = f"a, {SCALAR}", [a], lambda _, x: BINARY[word.removesuffix("S")](x, scalar)
    else:
        assert word in BINARY, f"{mnemonic} has no reference"
        operands, sources, rule = "a, b", [a, b], lambda _, x, y: BINARY[word](x, y)
    line = f"{mnemonic} {{d}}, {operands}"
    cases = list(in_both_forms(line, name, a.shape, rule, sources, UNARY.get(word) in INEXACT))
    if mnemonic in ARITHMETIC:
        expected = list(map(BINARY[word], numbers(a), numbers(b)))
        cases.append(Case(f"{{d}} = a {ARITHMETIC[mnemonic]} b", name, a.shape, expected))
    for each in {"VADDS": ("ADD", "SUB"), "VMULS": ("MUL",)}.get(mnemonic, ()):
        expected = [BINARY[each](x, scalar) for x in numbers(a)]
        cases.append(Case(f"{{d}} = a {ARITHMETIC[f'V{each}']} {SCALAR}", name, a.shape, expected))
    return cases


@pytest.mark.parametrize(
    ("arch", "name", "mnemonics"),
    every_offer(lambda mnemonic: mnemonic[0] == "V" and mnemonic not in NOT_HERE),
)
def test_lane_by_lane(arch, name, mnemonics):
    a, b = samples(name)
    cases = []
    for mnemonic in mnemonics:
        if mnemonic in ("VCMP", "VCMPS"):
            cases += comparisons(mnemonic, name, arch)
        else:
            cases += selections(name, arch) if mnemonic == "VSEL" else arithmetic(mnemonic, name)
    if arch in ("3510", "5102", "3003", "3113") and a.itemsize in (1, 8):
        cases = [case for case in cases if "mask=" not in case.line]
    assert_cases(arch, {"a": (name, a), "b": (name, b), "bits": ("u8", BITS)}, cases)


@pytest.mark.parametrize("module", ELSEWHERE)
def test_what_is_left_to_another_module_is_there(module):
    text = Path(__file__).with_name(module).read_text(encoding="utf-8").replace("\\n", " ")
    assert set(ELSEWHERE[module].split()) <= set(re.findall(r"\w+", text))


def converted(value, source, result, in_memory):
    """To nearest, with ties to even; tests/test_casts.py has the other modes."""
    if not is_float(result):
        limits = np.iinfo(numpy_type(result))
        return 0 if value != value else round(min(max(value, limits.min), limits.max))
    if source == result == "f32" and math.isfinite(value):
        return math.copysign(round(value), value) if round(value) or not in_memory else 0.0
    if isinstance(value, int):
        # Rounded here, since going by way of a wider float would round twice.
        digits = {"f32": 24, "f16": 11, "bf16": 8, "f8e4m3": 4, "f8e5m2": 3}[result]
        step = 1 << max(abs(value).bit_length() - digits, 0)
        return round(Fraction(value, step)) * step
    return value


@functools.cache
def casts(source, result, in_memory, is_scaled):
    def rule(_, value):
        return converted(value, source, result, in_memory)

    shape = 4, 256 // numpy_type(result).itemsize
    line = "VCAST {d}, a" + ", scale=1" * is_scaled
    return list(in_both_forms(line, result, shape, rule, [samples(source)[0]]))


@pytest.mark.parametrize(("arch", "name", "mnemonics"), every_offer("VCAST".__eq__))
def test_every_pair_of_a_cast(arch, name, mnemonics):
    unit = INSTALLED.architecture(arch).trait(VectorUnit)
    cases = [
        case
        for result, cast in unit.casts[name].items()
        for case in casts(name, result, not unit.uses_registers, cast.is_scaled)
    ]
    assert cases
    assert_cases(arch, {"a": (name, samples(name)[0])}, cases)
