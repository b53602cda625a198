"""What the routines that transpose, pad, join, gather and sort ask of their operands, and leave behind."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import asmvm

REFUSED, WARNED, NO_TYPE, ALIAS = "operand", "debug-assert", "unsupported-dtype", "alias"
BOTH = "2201 3510"


def program(text):
    """In `d f32[8, 8]|TABS d, d`, the parts that start in lower case declare filled tiles or the table."""
    lines = []
    for part in map(str.strip, text.split("|")):
        name, _, rest = part.partition(" ")
        if name == "table":
            part = f".inout table {rest} = 0"
        elif len(name) == 1:
            part = (
                f".tile {name} {'ub ' * (not rest.startswith('l1'))}{rest}{', fill=0' * ('fill' not in rest)}"
            )
        lines.append(part)
    return "\n".join(lines)


def codes(text, arch, sync="auto"):
    try:
        found = asmvm.assemble(program(text), arch=arch, sync=sync).run(seed=0).diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return sorted({each.code for each in found})


TRANSPOSE = "t f32[16, 16]|TTRANS d, a, t"
WEAVE = "TINTERLEAVE e, d, b, a"
GATHER = "TGATHER d, a, i, t"
SORT = "a f32[1, 32], valid=[1, 20]|t f32[32]|TSORT32 d, a, i, t"
COUNT = "THISTOGRAM d, a, i, byte="
LOOKUP = "MGATHER d, table, i"
STORE = "i i32[8]|MSCATTER table, d, i, atomic="

# The chips, the code, a program with a gap, what is legal in the gap, and what is not.
RULES = [
    (BOTH, REFUSED, "d f32[16, 16]|a f32[16, 16]{}|" + TRANSPOSE, "", ", layout=col"),
    (BOTH, REFUSED, "d f32[16, 16]{}|a f32[16, 16]|" + TRANSPOSE, "", ", layout=col"),
    ("3510", REFUSED, "d u8[32, 32]|a u8[{}, 32], valid=[32, 32]|" + TRANSPOSE, "2048", "2049"),
    ("3510", REFUSED, "d u8[{}, 32]|a u8[8, 32]|" + TRANSPOSE, "2048", "2049"),
    (BOTH, REFUSED, "d f32[{}, 8], pad=zero|a f32[8, 8]|TFILLPAD d, a", "8", "9"),
    (BOTH, REFUSED, "d f32[{}, 8], pad=zero|a f32[8, 8]|TFILLPAD_INPLACE d, a", "8", "9"),
    (BOTH, REFUSED, "d f32[8, {}], pad=zero|a f32[8, 16], valid=[8, 4]|TFILLPAD_EXPAND d, a", "16", "8"),
    ("3510", REFUSED, "d f32[8, 8], valid=[{}, 8], pad=min|a f32[8, 8]|TFILLPAD d, a", "8", "7"),
    (BOTH, REFUSED, "d l1 f16[32, 32], layout={}|TFILLPAD d, d", "nz", "zn"),
    (BOTH, WARNED, "d f32[4, 16]|a f32[{}, 8]|b f32[4, 8]|TCONCAT d, a, b", "4", "5"),
    ("3510", WARNED, "d f32[4, {}]|a f32[4, 8]|b f32[4, 8]|TCONCAT d, a, b", "16", "24"),
    ("3510", REFUSED, "d f32[4, 8]|e f32[{}, 8], valid=[4, 8]|a f32[4, 8]|b f32[4, 8]|" + WEAVE, "4", "5"),
    ("3510", WARNED, "d f32[4, 8]|e f32[4, 8]|a f32[4, 8], valid=[{}, 8]|b f32[4, 8]|" + WEAVE, "4", "3"),
    ("3510", WARNED, "d f32[4, 8]|e f32[4, 8]|a f32[4, 24], valid=[4, {}]|TDEINTERLEAVE e, d, a", "17", "15"),
    ("2201", REFUSED, "d f32[8]|a f32[8]|i i32[8]|t {}[8]|" + GATHER, "i32", "u32"),
    ("2201", WARNED, "d f32[8]|a f32[8]|i i32[8]|t i32[{}]|" + GATHER, "8", "16"),
    ("2201", REFUSED, "d f16[16]|a f16[16]|i i32[16]|t i32[16]|TGATHER d, a, i{}", ", t", ""),
    (BOTH, REFUSED, "d f32[16]|a f32[16]|i {}[16]|TGATHER d, a, i", "i32", "i16"),
    ("3510", REFUSED, "d u8[32]|a u8[32]|i {}[32]|TGATHER d, a, i", "u16", "u32"),
    ("2201", WARNED, "d f32[2, {}], valid=[2, 8]|a f32[2, 16]|TGATHER d, a, pattern=P0101", "8", "16"),
    ("2201", WARNED, "d f32[{}, 8]|a f32[4, 8]|TGATHER d, a, pattern=P0101, axis=col", "2", "3"),
    ("3510", REFUSED, "d i64[4, 8]|a i64[4, 8]|TGATHER d, a, pattern=P0101, axis={}", "row", "col"),
    ("3510", REFUSED, "d i64[4, {}]|a i64[4, 8]|TGATHER d, a, pattern=P0101", "8", "4"),
    ("3510", REFUSED, "d i64[128]|a i64[{}]|TGATHER d, a, pattern=P0101", "128", "132"),
    ("2201", REFUSED, "d f32[{}]|a u8[32]|i u32[8]|TGATHERB d, a, i", "64", "56"),
    ("2201", REFUSED, "d f32[2, 64], valid=[2, 8]|a f32[8]|i u32[2, {}]|TGATHERB d, a, i", "8", "16"),
    (BOTH, REFUSED, "d f16[16]|a f16[16]|i {}[16]|TSCATTER d, a, i", "i16", "i32"),
    (BOTH, REFUSED, "d f32[16]|a f32[16]|i {}[16]|TSCATTER d, a, i", "u32", "u16"),
    (BOTH, WARNED, "d f32[2, {}]|a f32[2, 8]|TSCATTER d, a, pattern=P0010", "32", "40"),
    (BOTH, WARNED, "d f32[{}, 8]|a f32[2, 8]|TSCATTER d, a, pattern=P1010, axis=col", "4", "5"),
    (BOTH, WARNED, "d f32[{}, 8]|a f32[2, 8]|TSCATTER d, a, pattern=P1111", "2", "3"),
    ("2201", REFUSED, "d {0}[4, 32]|a {0}[2, 32]|TSCATTER d, a, pattern=P0101, axis=col", "u16", "u8"),
    (BOTH, REFUSED, "d f32[64]|i {}[32]|" + SORT, "u32", "i32"),
    (BOTH, REFUSED, "d f32[{}]|i u32[32]|" + SORT, "64", "56"),
    (BOTH, REFUSED, "d f32[{}, 256]|a f32[256]|TMRGSORT d, a, 64", "1", "2"),
    ("2201", WARNED, "d f32[256]|a f32[256]|TMRGSORT d, a, {}", "64", "32"),
    ("2201", WARNED, "d f32[256]|a f32[{}]|TMRGSORT d, a, 64", "256", "320"),
    (BOTH, REFUSED, "d f32[16]|t f32[{}, 16]|a f32[8]|b f32[8]|TMRGSORT d, t, a, b", "1", "2"),
    ("3510", REFUSED, "d u32[2, {}]|a u32[2, 32]|i u8[32]|" + COUNT + "BYTE_3", "256", "264"),
    ("3510", REFUSED, "d u32[256]|a u32[32]|i u8[{}, 32]|" + COUNT + "BYTE_1", "2", "3"),
    ("3510", REFUSED, "d u32[256]|a u32[32]|i u8[{}]|" + COUNT + "BYTE_2", "32", "64"),
    ("3510", REFUSED, "d u32[256]|a u16[32]|i u8[32, {}|" + COUNT + "BYTE_1", "1], layout=col", "32]"),
    (BOTH, REFUSED, "table f32[4, 8]|d f32[8, 8]|i i32[{}]|" + LOOKUP, "8", "16"),
    (BOTH, REFUSED, "table f32[4, 8]|d f32[8, 8], valid=[5, 8]|i i32[8], valid=[{}]|" + LOOKUP, "5", "4"),
    (BOTH, REFUSED, "table f32[4, 8]|d f32[8, 8]|i i32[{}, 8]|" + LOOKUP + ", coalesce=elem", "8", "9"),
    (BOTH, REFUSED, "table f32[4, 8]|i i32[8]|d f32[8]|MGATHER d, table[:2, :{}], i, coalesce=elem", "", "2"),
    ("2201", REFUSED, "table f32[4, 8]|d f32[8, 8]|i i32[8{}|" + LOOKUP, "]", ", 1], layout=col"),
    ("3510", REFUSED, "table f32[8]|d f32[8, 8]|i i32[8, {}|" + LOOKUP, "1], layout=col", "8], valid=[8, 1]"),
    ("3510", REFUSED, "table f32[4, {}]|d f32[8, 8]|i i32[8]|" + LOOKUP, "8", "16"),
    ("2201", REFUSED, "table f32[4, 8]|d f32[8, 8]|" + STORE + "{}", "add", "max"),
    ("2201", NO_TYPE, "table {0}[4, 8]|d {0}[8, 8]|" + STORE + "add", "i32", "u32"),
    ("3510", NO_TYPE, "table {0}[4, 16]|d {0}[8, 16]|" + STORE + "add", "f16", "i16"),
    ("3510", NO_TYPE, "table {0}[4, 16]|d {0}[8, 16]|" + STORE + "min", "f32", "f16"),
]  # fmt: skip


@pytest.mark.parametrize(("chips", "code", "text", "legal", "illegal"), RULES)
def test_both_sides_of_a_rule(chips, code, text, legal, illegal):
    for arch in chips.split():
        assert codes(text.format(legal), arch) == []
        assert codes(text.format(illegal), arch) == [code]
    assert codes(text.format(illegal), "cpu") == []


@pytest.mark.parametrize(
    ("text", "on_2201", "on_3510"),
    [
        ("a f32[16, 16]|d i32[16, 16]|" + TRANSPOSE, [], []),
        ("a f32[16, 16]|d f16[16, 16]|" + TRANSPOSE, [REFUSED], [REFUSED]),
        ("a f32[16, 16]|d f32[16, 16] @ a|" + TRANSPOSE, [], [ALIAS]),
        ("a f32[8, 8]|d f32[8, 8] @ a|" + TRANSPOSE, [ALIAS], [ALIAS]),
        ("a f32[8, 8]|d u32[8, 8], pad=max|TFILLPAD d, a", [], []),
        ("d f32[16]|a f32[8] @ d|b f32[8]|TCONCAT d, a, b", [], []),
        ("d f32[16]|b f32[8] @ d|a f32[8]|TCONCAT d, a, b", [ALIAS], [ALIAS]),
        ("a f32[4, 128]|d f32[4, 64] @ a|TGATHER d, a, pattern=P1010", [], []),
        ("a f32[4, 128]|d f32[4, 64] @ a + 512|TGATHER d, a, pattern=P1010", [ALIAS], [ALIAS]),
        ("a f32[8]|i i32[2, 8]|d f32[2, 8] @ i|TGATHER d, a, i", [], []),
        ("a f32[8]|i i32[1, 8]|TGATHER a, a, i", [ALIAS], []),
        ("a f32[2, 8]|i i32[2, 8]|TGATHER a, a, i", [ALIAS], [ALIAS]),
    ],
)
def test_types_of_one_size_and_overlaps(text, on_2201, on_3510):
    assert (codes(text, "2201"), codes(text, "3510")) == (on_2201, on_3510)


def test_64_bit_rows_are_spaced_by_the_width_of_the_destination():
    text = """.in x i64[3, 15]|.out z i64[3, 7]|a i64[4, 24], valid=[3, 15]|d i64[4, 24]
        |.tile half ub i64[4, 12] @ d, valid=[3, 7]|TLOAD a, x|TGATHER d, a, pattern=P0101|TSTORE z, half"""
    x = np.arange(45).reshape(3, 15)
    result = asmvm.assemble(program(text), arch="3510", sync="auto").run([x])
    assert_array_equal(result.outputs["z"], x[:, :14:2])


def test_a_sort_cannot_end_with_a_full_batch_of_groups():
    text = "d f16[65280]|a f16[16320], valid=[{}]|i u32[16320]|TSORT32 d, a, i"
    assert (codes(text.format(16288), "3510"), codes(text.format(16320), "3510")) == ([], [REFUSED])


def test_one_source_is_deinterleaved_in_place():
    text = "a f32[2, 256]|d f32[2, 128] @ a + {}|e f32[2, 128]|TDEINTERLEAVE e, d, a"
    assert (codes(text.format(0), "3510"), codes(text.format(512), "3510")) == ([], [ALIAS])


@pytest.mark.parametrize(("source", "expected"), [("a", []), ("b", [ALIAS])])
def test_only_the_first_of_two_sources_is_deinterleaved_in_place(source, expected):
    text = f"a f32[2, 8]|b f32[2, 8]|d f32[2, 8] @ {source}|e f32[2, 8]|TDEINTERLEAVE e, d, b, a"
    assert codes(text, "3510") == expected


@pytest.mark.parametrize(
    ("chips", "text", "kept", "spoiled"),
    [
        ("2201", "d f32[8, 16]|a f32[5, 8]|" + TRANSPOSE, "0:1, 8:16", "0:1, 0:8"),
        ("2201", "d f32[1, 24]|a f32[8]|b f32[8], valid=[3]|TCONCAT d, a, b", "0:1, 16:24", "0:1, 8:16"),
        ("2201", "d f32[1, 64], valid=[1, 8]|a f32[8]|i u32[8]|TGATHERB d, a, i", "0:1, 0:8", "0:1, 56:64"),
        ("2201", "table f32[4, 5]|d f32[8, 16], valid=[8, 5]|i i32[8]|" + LOOKUP, "0:1, 8:16", "0:1, 0:8"),
        (BOTH, "d f32[1, 24]|t f32[16]|a f32[8]|b f32[8]|TMRGSORT d, t, a, b", "0:1, 8:16", "0:1, 16:24"),
        ("3510", "d f32[4, 8]|a f32[4, 8]|TGATHER d, a, pattern=P0101, axis=col", "1:2, 0:8", "2:3, 0:8"),
    ],
)
def test_what_a_routine_writes_beyond_its_result(chips, text, kept, spoiled):
    store = f".out z f32[1, 8]|{text}|r f32[8]|TADDS r, d[{{}}], 0|TSTORE z, r"
    for arch in chips.split():
        assert codes(store.format(kept), arch) == []
        assert codes(store.format(spoiled), arch) == ["uninit"]
    assert codes(store.format(spoiled), "cpu") == []


@pytest.mark.parametrize(
    ("arch", "source_pad", "first_filled", "rows"),
    [("2201", "zero", 5, 3), ("2201", "max", 8, 3), ("3510", "max", 5, 3), ("cpu", "max", 5, 4)],
)
def test_how_far_padding_reaches(arch, source_pad, first_filled, rows):
    text = f""".out z i32[4, 16]|a i32[4, 16], valid=[2, 5], pad={source_pad}, fill=1
        |d i32[4, 16], valid=[3, 16], pad=max, fill=2|TFILLPAD d, a|TSTORE z, d[0:4, 0:16]"""
    expected = np.full((4, 16), 2)
    expected[:rows] = 2**31 - 1
    expected[:2, :first_filled] = 1
    assert_array_equal(asmvm.assemble(program(text), arch=arch, sync="auto").run().outputs["z"], expected)


@pytest.mark.parametrize(
    ("option", "height", "width"), [("", 48, 32), (", compact=row_aligned_padding", 32, 16)]
)
def test_how_far_padding_reaches_in_l1(option, height, width):
    text = f""".out z f16[48, 32]|d l1 f16[48, 32], valid=[19, 5], fill=2{option}
        |.tile whole l1 f16[48, 32] @ d, layout=row|TFILLPAD d, d|TSTORE z, whole"""
    expected = np.full((48, 32), 2)
    expected[:height, :width] = 0
    expected[:19, :16] = 2
    stored = asmvm.assemble(program(text), arch="2201", sync="auto").run().outputs["z"]
    assert_array_equal(np.hstack(stored.reshape(2, 48, 16)), expected)


TABLE = "table f32[4, 8]|d f32[8, 8]|i i32[8]|k i32[8, 8]|e f32[8, 8]"


@pytest.mark.parametrize(
    ("line", "used", "unused"),
    [
        (LOOKUP, "MTE2, V", "V, MTE3"),
        (LOOKUP, "MTE3, S", "MTE2, S"),
        ("MGATHER d, table, k, coalesce=elem", "MTE2, S", "MTE2, V"),
        ("MSCATTER table, d, i", "MTE3, MTE2", "MTE2, V"),
        ("TSCATTER e, d, k", "V, S", "MTE2, V"),
        ("TTRANS e, d, k", "S, V", "MTE2, V"),
    ],
)
def test_a_routine_uses_event_0_of_its_own_flags(line, used, unused):
    def verdict(flag):
        return codes(f"{TABLE}|set_flag {flag}|{line}|wait_flag {flag}", "2201", "manual")

    assert verdict(f"{used}, 0")
    assert verdict(f"{used}, 1") == verdict(f"{unused}, 0") == []


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("TLOAD d, x|MSCATTER table, d, i", []),
        ("TLOAD i, y|" + LOOKUP, ["race"]),
        ("MSCATTER table, d, i|TLOAD d, x", []),
        ("TSTORE x, d|" + LOOKUP, []),
        ("TSCATTER e, d, k|TSTORE x, e", ["race"]),
        ("TADDS d, d, 1|TTRANS e, d, k|TADDS e, e, 1", []),
    ],
)
def test_a_routine_orders_no_more_than_its_flags_do(lines, expected):
    assert codes(f".inout x f32[8, 8] = 0|.inout y i32[8] = 0|{TABLE}|{lines}", "2201", "manual") == expected
