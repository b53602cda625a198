"""The rules of products and moves, each on both sides of its boundary."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import asmvm

BOTH = "2201 3510"


def diagnostics(text, arch, sync="auto"):
    try:
        return asmvm.assemble(text, arch=arch, sync=sync).run(seed=0).diagnostics
    except asmvm.KernelError as error:
        return error.diagnostics


def program(case, side):
    """Tiles and instructions are separated by `;`, and `<legal|illegal>` marks the boundary."""
    lines = re.sub(r"<(.*?)\|(.*?)>", rf"\{side}", case).split("; ")
    return "\n".join(f".tile {line}, fill=1" if line[0].islower() else line for line in lines)


FACTORS = "a l0a f16[16,16]; b l0b f16[16,16]"
TO_L0A = "d l0a f16[16,16]; s l1 f16[32,32]"

# The chips, a phrase of the message, and the program.
ERRORS = [
    (
        "2201",
        "pitch of 16 columns",
        "a l0a f16[32,32], valid=[32,<17|16>]; b l0b f16[32,16]; c l0c f32[32,16]; TMATMUL c, a, b",
    ),
    (
        "3510",
        "pitch of 16 rows",
        "a l0a f16[32,32], valid=[<17|16>,32]; b l0b f16[32,16]; c l0c f32[32,16]; TMATMUL c, a, b",
    ),
    (
        BOTH,
        "packs `b`",
        "a l0a f16[16,32]; b l0b f16[32,32], valid=[32,16]<, compact=normal|>; "
        "c l0c f32[16,16]; TMATMUL c, a, b",
    ),
    (BOTH, "packs `c`", "a l0a f16[16,16]; b l0b f16[16,<16|32>]; c l0c f32[32,32]; TMATMUL c, a, b"),
    (
        BOTH,
        "its valid rows",
        "a l0a f16[32,16]; b l0b f16[16,32]; c l0c f32[64,32], valid=[<32|16>,32], compact=normal; "
        "TMATMUL c, a, b",
    ),
    (BOTH, "address", f"{FACTORS}; c l0c f32[16,16]; e l0c f32[16,16]< @ c|>; TMATMUL_ACC c, e, a, b"),
    (BOTH, "address", f"{FACTORS}; c l0c f32[16,16]; e l0c f32[16,16]; TGEMV_ACC c, <c|e>, a, b"),
    (BOTH, "consecutive", "a l0a f16[<1|16>,256]; b l0b f16[32,16]; c l0c f32[16,16]; TGEMV c, a, b"),
    (BOTH, "has none", "a l0a f16[1,32]; b l0b f16[32,16]; c l0c f32[16,16]; <TGEMV|TMATMUL> c, a, b"),
    (
        BOTH,
        "4,095",
        "a l0a i8[1,4096]; b l0b i8[4096,16], valid=[<4095|4096>,16]; c l0c i32[16,16]; TGEMV c, a, b",
    ),
    (BOTH, "rows of `s`", f"{FACTORS}; c l0c f32[16,16]; s bias f32[<1|2>,16]; TMATMUL_BIAS c, a, b, s"),
    ("3510", "layout of `c`", f"{FACTORS}; c l0c f32[16,16], layout=<nz|zz>; TMATMUL c, a, b"),
    (BOTH, "declared shape", "d l0a f16[16,16]; s l1 f16[<16|32>,16]; TMOV d, s"),
    ("2201", "declared shape", "d ub f32[8,8]; s ub f32[8,<8|16>]; TMOV d, s"),
    (BOTH, "layout of `s`", "d l0b f16[16,16]; s l1 f16[16,16], layout=<zn|row>; TMOV d, s"),
    (BOTH, "layout of `d`", "d l0a f16[16,16], layout=<nz|zn>; s l1 f16[16,16]; TMOV d, s"),
    (BOTH, "multiple of 256", "d l0a f16[1,<256|128>]; s l1 f16[1,<256|128>], layout=row; TMOV d, s"),
    (BOTH, "multiple of 16", "d l0b f32[<16|8>,16]; s l1 f32[16,16]; TEXTRACT d, s"),
    (BOTH, "a product packs", "d l0b i8[64,64], valid=[64,32]; s l1 i8[64,64], layout=<nz|zn>; TMOV d, s"),
    (
        "2201",
        "transposes",
        "d l0a f32[32,32], valid=[32,<9|8>], compact=normal; s l1 f32[32,32], layout=zn; TMOV d, s",
    ),
    (BOTH, "type of `d`", "d bias <f32|f16>[1,32]; s l1 f16[1,32]; TMOV d, s"),
    ("2201", "type of `d`", "d bias f32[1,32]; s l1 <f16|bf16>[1,32]; TMOV d, s"),
    (BOTH, "multiple of 64", "d bias f32[1,<16|8>]; s l1 f32[1,<16|8>]; TMOV d, s"),
    (BOTH, "multiple of 128", "d fb u64[1,<16|8>]; s l1 u64[1,<16|8>]; TMOV d, s"),
    (BOTH, "type of `d`", "d fb <u64|u32>[1,32]; s l1 <u64|u32>[1,32]; TMOV d, s"),
    ("2201", "type of `d`", "d l1 <f16|f32>[16,16]; s l0c f32[16,16]; TMOV d, s"),
    (BOTH, "layout of `d`", "d l1 f16[16,16], layout=<nz|zn>; s l0c f32[16,16]; TMOV d, s"),
    (BOTH, "`phase`", "d l1 f16[16,16]; s l0c f32[16,16]; TMOV d, s<|, phase=final>"),
    (
        BOTH,
        "ignores `compact`",
        "d l1 f16[32,32], valid=[16,32]; s l0c f32[32,32], valid=[<17|16>,32], compact=normal; TMOV d, s",
    ),
    (BOTH, "layout of `d`", "d ub f32[8,8], layout=<row|col>; s ub f32[8,8]; TMOV d, s"),
    (
        "2201",
        "valid shape",
        "d ub f32[8,8], layout=col; s ub f32[8,8], layout=col, valid=[<8|4>,8]; TMOV d, s",
    ),
    (
        "3510",
        "pitch of 16 rows",
        "d ub f16[32,32], layout=nz, valid=[<17|16>,32]; s ub f16[32,32]; TMOV d, s",
    ),
    ("3510", "layout of `d`", "d l1 f16[16,32]; s ub f16[16,32], layout=<nz|row>; TMOV d, s"),
    (BOTH, "`col`", f"{TO_L0A}; TEXTRACT d, s, 0, <16|8>"),
    ("3510", "`row`", f"{TO_L0A}; TEXTRACT d, s, <16|8>, 0"),
    ("2201", "`row`", "d l0b i8[32,32]; s l1 i8[64,32]; TEXTRACT d, s, <32|16>, 0"),
    (BOTH, "i16", "d l0a <f16|i16>[16,16]; s l1 <f16|i16>[16,16]; TEXTRACT d, s"),
    (BOTH, "memory of `d`", "d bias f32[1,16]; s l1 f32[1,16]; <TMOV|TEXTRACT> d, s"),
    ("2201", "`col`", "d ub f32[8,8]; s ub f32[8,16]; TEXTRACT d, s, 0, <8|4>"),
    ("2201", "valid row", "d ub i8[8,32], valid=[8,<4|3>]; s ub i8[8,32]; TEXTRACT d, s"),
    ("3510", "u32", "d ub <i32|u32>[8,8]; s ub <i32|u32>[8,8]; TEXTRACT d, s"),
    ("3510", "layout of `d`", "d ub f32[16,16], layout=<row|nz>; s l0c f32[16,16]; TEXTRACT d, s"),
    (BOTH, "rows of `d`", "d ub f32[<8|9>,8], valid=[4,8]; s ub f32[8,8]; TEXTRACT d, s"),
    (BOTH, "columns of `s`", "d ub f32[8,8]; s ub f32[8,<8|16>], valid=[8,8]; TINSERT d, s"),
    (BOTH, "memory of `s`", "d l0a f16[16,16]; s l1 f16[16,16]; <TMOV|TINSERT> d, s"),
    (BOTH, "outside", "d l1 f16[32,16]; s l0c f32[16,16]; TINSERT d, s, <16|17>, 0"),
    ("3510", "`row`", "d l1 f16[32,16], layout=zn; s ub f16[16,16], layout=zn; TINSERT d, s, <16|8>, 0"),
    (BOTH, "type of `s`", ".out z f16[16,16]; s l0c <f32|f16>[16,16]; TSTORE z, s"),
    (
        BOTH,
        "stride",
        ".out z f32[256]; .view v f32[16,16] @ z, strides=[<16,1|1,16>]; s l0c f32[16,16]; TSTORE v, s",
    ),
]

WARNINGS = [
    f"{TO_L0A}; TEXTRACT d, s, <16|8>, 0",
    "d l0a f16[16,32], valid=[16,16]; s l1 f16[16,32]; TEXTRACT d, s, 0, <0|16>",
    "d ub f16[16,16], layout=nz; s ub f16[32,16], layout=nz; TEXTRACT d, s, <16|8>, 0",
]


@pytest.mark.parametrize(
    ("arch", "phrase", "case"), [(arch, *rest) for archs, *rest in ERRORS for arch in archs.split()]
)
def test_errors(arch, phrase, case):
    assert diagnostics(program(case, 1), arch) == []
    found = diagnostics(program(case, 2), arch)[0]
    assert found.severity == "error"
    assert phrase in found.message


@pytest.mark.parametrize("case", WARNINGS)
def test_what_only_a_debug_build_of_2201_checks_is_a_warning(case):
    assert diagnostics(program(case, 1), "2201") == []
    assert [each.code for each in diagnostics(program(case, 2), "2201")] == ["debug-assert"]


@pytest.mark.parametrize(
    "case", [case for _, phrase, case in ERRORS if phrase not in ("outside", "its valid rows", "`phase`")]
)
def test_cpu_has_none_of_these_rules(case):
    assert diagnostics(program(case, 2), "cpu") == []


@pytest.mark.parametrize("arch", BOTH.split())
def test_a_compact_accumulator_is_packed_in_memory(arch):
    x = np.arange(16 * 32).reshape(16, 32) % 50
    text = """
        .in x f16[16, 32]
        .out y f32[16, 32]
        .out z f32[16, 32]
        .tile staged l1 f16[16, 32]
        .tile a l0a f16[16, 16], fill=1
        .tile b l0b f16[16, 32]
        .tile tall l0c f32[64, 32], valid=[16, 32], compact=normal
        .tile short l0c f32[16, 32] @ tall
        TLOAD staged, x
        TMOV b, staged
        TMATMUL tall, a, b
        TSTORE y, tall
        TSTORE z, short"""
    result = asmvm.assemble(text, arch=arch, sync="auto").run([x.astype(np.float16)])
    assert result.diagnostics == []
    for output in "yz":
        assert_array_equal(result.outputs[output], np.ones((16, 16)) @ x)


@pytest.mark.parametrize(("arch", "columns"), [("2201", 8), ("3510", 5)])
def test_a_move_within_ub_copies_the_bits_that_are_valid_in_both(arch, columns):
    text = """
        .out z i32[8, 16]
        .tile s ub f32[8, 16], valid=[3, 16], fill=1
        .tile d ub i32[8, 16], valid=[8, 5], fill=0
        TMOV d, s
        TSTORE z, d[0:8, 0:16]"""
    expected = np.zeros((8, 16), np.float32)
    expected[:3, :columns] = 1
    assert_array_equal(asmvm.assemble(text, arch=arch, sync="auto").run().outputs["z"], expected.view("i4"))


@pytest.mark.parametrize("arch", BOTH.split())
@pytest.mark.parametrize(
    ("line", "expected"), [("TMOV t[0:7, :], t[1:8, :]", []), ("TMOV t[1:8, :], t[0:7, :]", ["alias"])]
)
def test_rows_may_move_up_in_place_but_not_down(arch, line, expected):
    assert [each.code for each in diagnostics(f".tile t ub f32[8, 8], fill=1\n{line}", arch)] == expected


@pytest.mark.parametrize("arch", BOTH.split())
@pytest.mark.parametrize("mnemonic", ["TEXTRACT", "TINSERT"])
@pytest.mark.parametrize(("event", "is_clean"), [(1, True), (0, False)])
def test_a_single_element_goes_through_event_0(arch, mnemonic, event, is_clean):
    operands = "one, all" if mnemonic == "TEXTRACT" else "all, one"
    text = f"""
        .tile all ub f32[8, 8], fill=1
        .tile one ub f32[1, 8], valid=[1, 1], fill=1
        set_flag V, S, {event}
        {mnemonic} {operands}, 3, 3
        wait_flag V, S, {event}"""
    assert (diagnostics(text, arch, sync=None) == []) == is_clean


@pytest.mark.parametrize(("arch", "rows"), [("2201", 16), ("3510", 1)])
def test_a_product_of_one_row_fills_a_fractal_on_2201(arch, rows):
    text = """
        .out z f32[16, 16]
        .tile a l0a f16[16, 16], valid=[1, 16], fill=1
        .tile b l0b f16[16, 16], fill=1
        .tile c l0c f32[16, 16], fill=0
        TMATMUL c, a, b
        TSTORE z, c"""
    z = asmvm.assemble(text, arch=arch, sync="auto").run().outputs["z"]
    assert z[:, 0].tolist() == [16] * rows + [0] * (16 - rows)
