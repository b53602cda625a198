"""What the vendor's reductions and broadcasts ask of their operands, and what they really touch."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import asmvm

TILES = {
    "a": "f32[16, 64]",
    "d": "f32[16, 64]",
    "t": "f32[16, 64]",
    "long": "f32[16, 128]",
    "long2": "f32[16, 128]",
    "slim": "f32[16, 32]",
    "slim2": "f32[16, 32]",
    "part": "f32[16, 64], valid=[8, 64]",
    "padded": "f32[16, 72], valid=[16, 64]",
    "column": "f32[16, 1], layout=col",
    "short": "f32[16, 1], layout=col, valid=[8, 1]",
    "columns": "f32[16, 8], layout=col, valid=[16, 1]",
    "block": "f32[16, 8]",
    "block2": "f32[16, 8]",
    "first": "f32[16, 8], valid=[16, 1], dynamic",
    "sparse": "f32[16, 16], valid=[16, 8]",
    "nz": "f32[16, 64], layout=nz, valid=[16, 1]",
    "turned": "f32[16, 64], layout=col",
    "lying": "f32[1, 16]",
    "line": "f32[1, 64]",
    "line56": "f32[1, 64], valid=[1, 56]",
    "line57": "f32[1, 64], valid=[1, 57]",
    "i": "i32[16, 1], layout=col",
    "i_line": "i32[1, 64]",
    "ints": "i32[16, 64]",
    "halves": "f16[16, 128]",
    "bytes": "u8[16, 256]",
    "more_bytes": "u8[64, 64]",
    "rows255": "f32[255, 8]",
    "rows256": "f32[256, 8]",
    "pitch255": "f32[2, 2040]",
    "pitch256": "f32[2, 2048]",
    "line2048": "f32[1, 2048]",
    "rows2049": "f16[2049, 16]",
    "rows2050": "f16[2050, 16]",
    "i16": "i32[1, 16]",
    "over": "f32[16, 64] @ long",
    "ahead": "f32[15, 64] @ a + 256",
    "over_column": "f32[16, 64] @ column",
}
OK, ERROR, WARNING, ALIAS, RACE = [], ["operand"], ["debug-assert"], ["alias"], ["race"]


def declarations(lines):
    names = set(re.findall(r"\w+", lines))
    names |= {parent for name in names & set(TILES) for parent in re.findall(r"@ (\w+)", TILES[name])}
    return "".join(f".tile {name} ub {TILES[name]}, fill=1\n" for name in TILES if name in names)


def codes(lines, arch, sync="auto"):
    try:
        found = asmvm.assemble(declarations(lines) + lines, arch=arch, sync=sync).run().diagnostics
    except asmvm.KernelError as error:
        found = error.diagnostics
    return sorted({each.code for each in found})


RULES = [
    ("TROWSUM column, a, t", OK, OK),
    ("TROWSUM first, a, t", OK, OK),
    ("TROWSUM columns, a, t", ERROR, ERROR),
    ("TROWPROD nz, a, t", ERROR, ERROR),
    ("TROWMAX column, turned, t", ERROR, ERROR),
    ("TROWMIN short, a, t", WARNING, WARNING),
    ("TROWSUM column, long, bytes", ERROR, OK),
    ("TROWSUM column, long, more_bytes", OK, OK),
    ("TROWARGMAX i, a, t", OK, OK),
    ("TROWARGMAX i, part, t", WARNING, WARNING),
    ("TROWARGMIN column, i, a, t", OK, OK),
    ("TROWARGMIN columns, i, a, t", ERROR, ERROR),
    ("TCOLSUM line, a", OK, OK),
    ("TCOLSUM line56, a", WARNING, WARNING),
    ("TCOLPROD line, turned", ERROR, ERROR),
    ("TCOLSUM line, a, turned", ERROR, OK),
    ("TCOLSUM line, a, ints, binary=true", ERROR, OK),
    ("TCOLSUM long2, long, t, binary=true", ERROR, WARNING),
    ("TCOLARGMAX i_line, a, t", OK, OK),
    ("TCOLARGMAX ints, a, t", WARNING, WARNING),
    ("TCOLARGMAX line56, i_line, a, t", WARNING, WARNING),
    ("TCOLARGMAX i_line, a, halves", ERROR, OK),
    ("TCOLARGMAX i_line, turned, t", ERROR, ERROR),
    ("TCOLARGMAX i16, rows2049, halves", OK, OK),
    ("TCOLARGMAX i16, rows2050, halves", ERROR, OK),
    ("TPAIRREDUCESUM padded, a", OK, OK),
    ("TPAIRREDUCESUM slim, slim2", OK, OK),
    ("TPAIRREDUCESUM d, a", ERROR, OK),
    ("TPAIRREDUCESUM padded, long", WARNING, WARNING),
    ("TPAIRREDUCESUM padded, turned", ERROR, ERROR),
    ("TROWEXPAND d, column", OK, OK),
    ("TROWEXPAND d, first", OK, OK),
    ("TROWEXPAND d, block", OK, ERROR),
    ("TROWEXPAND d, columns", OK, ERROR),
    ("TROWEXPAND d, nz", ERROR, ERROR),
    ("TROWEXPAND d, short", WARNING, WARNING),
    ("TROWEXPAND d, column[0:8, :]", WARNING, WARNING),
    ("TROWEXPAND block, lying", OK, ERROR),
    ("TROWEXPAND d, lying", ERROR, ERROR),
    ("TROWEXPANDDIV d, a, column, precision=high_precision", OK, OK),
    ("TROWEXPANDSUB d, column, a", OK, OK),
    ("TROWEXPANDSUB d, a, block", OK, OK),
    ("TROWEXPANDSUB d, a, first", ERROR, ERROR),
    ("TROWEXPANDSUB d, first, a", ERROR, ERROR),
    ("TROWEXPANDSUB d, a, sparse", ERROR, ERROR),
    ("TROWEXPANDSUB block, block2, sparse", OK, ERROR),
    ("TROWEXPANDMAX d, a, short", WARNING, WARNING),
    ("TROWEXPANDMAX d, short, a", WARNING, WARNING),
    ("TROWEXPANDMAX d, a, columns", OK, ERROR),
    ("TROWEXPANDMAX part, a, short", ERROR, ERROR),
    ("TROWEXPANDMUL d, a, block, t", ERROR, OK),
    ("TROWEXPANDMUL d, long[:, 0:64], column", OK, OK),
    ("TROWEXPANDMUL slim, a[:, 0:32], column", OK, ERROR),
    ("TCOLEXPAND d, line", OK, OK),
    ("TCOLEXPAND d, line57", OK, WARNING),
    ("TCOLEXPAND d, line56", WARNING, WARNING),
    ("TCOLEXPANDDIV d, a, line, precision=high_precision", OK, OK),
    ("TCOLEXPANDSUB d, line, a", OK, OK),
    ("TCOLEXPANDSUB part, a, line", ERROR, ERROR),
    ("TCOLEXPANDADD rows255, rows255, line", OK, OK),
    ("TCOLEXPANDADD rows256, rows256, line", ERROR, OK),
    ("TCOLEXPANDADD pitch255, pitch255, line2048", OK, OK),
    ("TCOLEXPANDADD pitch256, pitch256, line2048", ERROR, OK),
]


@pytest.mark.parametrize(("line", "on_2201", "on_3510"), RULES)
def test_rules(line, on_2201, on_3510):
    assert [codes(line, arch) for arch in ("2201", "3510", "cpu")] == [on_2201, on_3510, OK]


@pytest.mark.parametrize(
    ("line", "on_2201", "on_3510"),
    [
        ("TROWEXPANDMUL over, long[:, 64:128], column", OK, OK),
        ("TROWEXPANDMUL ahead, a[0:15, :], column[0:15, :]", ALIAS, ALIAS),
        ("TROWEXPANDMUL over_column, a, column", OK, ALIAS),
        ("TCOLEXPANDMUL over, long[:, 64:128], line", OK, OK),
        ("TCOLEXPANDMUL a, a, a[0:1, :]", ALIAS, ALIAS),
        ("TCOLEXPANDMUL a, a, a[15:16, :]", OK, OK),
        ("TCOLEXPAND a, a[3:4, :]", OK, OK),
        ("TROWEXPAND a, a[:, 0:1]", OK, OK),
        ("TROWEXPAND over_column, column", ALIAS, ALIAS),
        ("TCOLMAX a[3:4, :], a", ALIAS, OK),
        ("TCOLSUM a[3:4, :], a, t, binary=true", OK, OK),
        ("TPAIRREDUCESUM padded, padded", OK, OK),
    ],
)
def test_overlaps(line, on_2201, on_3510):
    assert [codes(line, arch) for arch in ("2201", "3510")] == [on_2201, on_3510]


@pytest.mark.parametrize(
    ("line", "uses_flags"),
    [
        ("TROWEXPAND d, column", True),
        ("TROWEXPAND block, column", False),
        ("TROWSUM column, a, t", False),
        ("TROWSUM i, ints, t", True),
        ("TROWPROD column, a, t", True),
        ("TROWARGMAX i, a, t", False),
        ("TROWARGMAX i, long, t", True),
        ("TROWARGMAX column, i, a, t", False),
        ("TROWARGMAX first, i, a, t", True),
    ],
)
def test_flags_of_a_routine(line, uses_flags):
    def around(event):
        return f"set_flag V, S, {event}\n{line}\nwait_flag V, S, {event}"

    assert bool(codes(around(0), "2201", "manual")) == uses_flags
    assert codes(around(1), "2201", "manual") == codes(around(0), "3510", "manual") == OK


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("TEXPANDS first, 2\nTROWEXPAND d, first", OK),
        ("TROWEXPAND d, first\nTEXPANDS first, 2", OK),
        ("TROWEXPAND d, first\nTABS a, d", RACE),
        ("TEXPANDS column, 2\nTROWEXPAND block, column", RACE),
    ],
)
def test_ordering_around_a_row_expansion(lines, expected):
    assert codes(lines, "2201", "manual") == expected


def result(line, arch, x, out="f32", name="f32"):
    shape = list(x.shape)
    text = f"""
        .in x {name}{shape}
        .out z {out}{shape}
        .tile a ub {name}{shape}
        .tile t ub {name}{shape}
        .tile d ub {out}{shape}, fill=99
        TLOAD a, x
        {line}
        TSTORE z, d"""
    return asmvm.assemble(text, arch=arch, sync="auto").run([x]).outputs["z"]


X = np.arange(64, dtype=np.float32).reshape(4, 16)


@pytest.mark.parametrize(("arch", "written"), [("2201", 8), ("3510", 5)])
def test_2201_writes_whole_blocks(arch, written):
    expected = np.full_like(X, 99)
    expected[:, :written] = X[0, :written]
    assert_array_equal(result("TCOLEXPAND d[:, 0:5], a[0:1, 0:5]", arch, X), expected)
    expected[0, :5], expected[1:] = X[:, :5].sum(0), 99
    assert_array_equal(result("TCOLSUM d[0:1, 0:5], a[:, 0:5]", arch, X), expected)


@pytest.mark.parametrize(("arch", "written"), [("2201", 6), ("3510", 5)])
def test_2201_spreads_bytes_in_pairs(arch, written):
    x = np.arange(64, dtype=np.uint8).reshape(2, 32)
    expected = np.full_like(x, 99)
    expected[:, :written] = x[:, :1]
    assert_array_equal(result("TROWEXPAND d[:, 0:5], a[:, 0:1]", arch, x, "u8", "u8"), expected)


def test_3510_packs_the_pairs_of_whole_tiles():
    expected = np.concatenate([X.reshape(-1, 2).sum(1), np.full(32, 99)])
    assert_array_equal(result("TPAIRREDUCESUM d, a", "3510", X).ravel(), expected)


@pytest.mark.parametrize(("arch", "rows"), [("2201", [3, 3, 0]), ("3510", [0, 2, 0]), ("cpu", [0, 1, 1])])
def test_column_search_among_nans_and_zeros(arch, rows):
    x = np.zeros((4, 16), np.float32)
    x[:, :3] = np.transpose([[np.nan, 1, 2, 0], [1, np.nan, 2, 0], [-0.0, 0, -1, -1]])
    assert result("TCOLARGMAX d[0:1, :], a, t", arch, x, "i32")[0, :3].tolist() == rows


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_compaction_in_place(arch):
    line = (
        ".tile packed ub f32[4, 8] @ a\nTCOLEXPANDMUL packed, a[:, 8:16], t[0:1, 0:8]\nTMOV d[:, 0:8], packed"
    )
    got = result(f"TEXPANDS t, 2\n{line}", arch, X)
    assert_array_equal(got[:, :8], X[:, 8:] * 2)
