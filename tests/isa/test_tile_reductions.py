"""Reductions and broadcasts, against sums written out one addition at a time."""

import operator
from functools import reduce

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import asmvm

ARCHS = ["2201", "3510", "cpu"]
TYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16, "i16": np.int16}


def sample(name, *shape, seed=0):
    return (np.random.default_rng(seed).standard_normal(shape) * 9).astype(TYPES[name])


def run(text, arch, *inputs):
    return asmvm.assemble(text, arch=arch, sync="auto").run(list(inputs)).outputs["z"]


def codes(text, arch="2201", sync="auto"):
    try:
        result = asmvm.assemble(text, arch=arch, sync=sync).run(seed=0)
    except asmvm.KernelError as error:
        return [diagnostic.code for diagnostic in error.diagnostics]
    return [diagnostic.code for diagnostic in result.diagnostics]


def reduce_rows(mnemonic, name, x, arch):
    rows, columns = x.shape
    width = columns + -columns % 16
    text = f"""
        .in x {name}[{rows}, {columns}]
        .out z {name}[{rows}]
        .tile a ub {name}[{rows}, {width}], valid=[{rows}, {columns}]
        .tile tmp ub {name}[{rows}, {max(width, 128)}]
        .tile s ub {name}[64, 1], layout=col, valid=[{rows}, 1]
        TLOAD a, x
        {mnemonic} s, a, tmp
        TSTORE z, s"""
    return run(text, arch, x)


def reduce_columns(line, name, x, arch):
    rows, columns = x.shape
    text = f"""
        .in x {name}[{rows}, {columns}]
        .out z {name}[{columns}]
        .tile a ub {name}[16, 80], valid=[{rows}, {columns}]
        .tile tmp ub {name}[8, 80]
        .tile s ub {name}[1, 80] @ a, valid=[1, {columns}]
        TLOAD a, x
        {line}
        TSTORE z, s"""
    return run(text, arch, x)


def in_turn(items):
    return reduce(operator.add, items)


def paired(items, odd_onto):
    sums = [items[i] + items[i + 1] for i in range(0, len(items) - 1, 2)]
    if len(items) % 2:
        sums[odd_onto] = sums[odd_onto] + items[-1]
    return sums


def tree(items, odd_onto=-1):
    return items[0] if len(items) == 1 else tree(paired(items, odd_onto), odd_onto)


def vectors_of(row):
    lanes = 256 // row.itemsize
    return list(np.pad(row, (0, -len(row) % lanes)).reshape(-1, lanes))


def row_sum_2201(row):
    vectors = vectors_of(row)
    tail = vectors.pop() if row.nbytes % 256 and len(vectors) > 1 else 0
    partial = paired(vectors, 0) if len(vectors) > 1 else vectors
    return tree(tree([partial[0] + tail, *partial[1:]]))


def row_sum_3510(row):
    return in_turn([tree(vector) for vector in vectors_of(row)])


@pytest.mark.parametrize(("arch", "oracle"), [("2201", row_sum_2201), ("3510", row_sum_3510)])
@pytest.mark.parametrize("name", ["f32", "f16"])
@pytest.mark.parametrize("columns", [1, 37, 64, 100, 128, 200, 448, 900])
def test_row_sums_follow_the_chips_order(arch, oracle, name, columns):
    x = sample(name, 5, columns)
    assert_array_equal(reduce_rows("TROWSUM", name, x, arch), [oracle(row) for row in x])


@pytest.mark.parametrize(("rows", "group"), [(64, 8), (32, 8), (16, 64), (8, 64)])
def test_2201_sums_four_shapes_block_by_block(rows, group):
    x = sample("f32", rows, 8192 // rows)
    sums = np.array([tree(part) for part in x.reshape(-1, group)]).reshape(rows, -1, 8)
    assert_array_equal(reduce_rows("TROWSUM", "f32", x, "2201"), [tree(tree(blocks)) for blocks in sums])


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_cpu_rounds_a_sum_once(name):
    x = sample("i16", 6, 700).astype(TYPES[name]) * TYPES[name](4)
    expected = x.astype(np.float64).sum(axis=1).astype(TYPES[name])
    assert_array_equal(reduce_rows("TROWSUM", name, x, "cpu"), expected)


@pytest.mark.parametrize("arch", ARCHS)
def test_integer_sums_wrap(arch):
    x = np.full((3, 50), 1000, np.int16)
    assert_array_equal(reduce_rows("TROWSUM", "i16", x, arch), [50_000 - 65_536] * 3)
    assert_array_equal(reduce_columns("TCOLSUM s, a", "i16", x * 20, arch), [60_000 - 65_536] * 50)


@pytest.mark.parametrize("rows", [1, 2, 7, 14])
@pytest.mark.parametrize(
    ("arch", "line", "oracle"),
    [
        ("2201", "TCOLSUM s, a", in_turn),
        ("2201", "TCOLSUM s, a, tmp, true", lambda x: tree(x, 0)),
        (
            "3510",
            "TCOLSUM s, a",
            lambda x: in_turn([x[0], *(in_turn(x[i : i + 2]) for i in range(1, len(x), 2))]),
        ),
        ("3510", "TCOLSUM s, a, tmp, binary=true", tree),
    ],
)
def test_column_sums_follow_the_chips_order(rows, arch, line, oracle):
    x = sample("f16", rows, 70)
    assert_array_equal(reduce_columns(line, "f16", x, arch), oracle(x))


@pytest.mark.parametrize("name", ["f32", "f16", "i16"])
@pytest.mark.parametrize(("word", "oracle"), [("MAX", np.max), ("MIN", np.min)])
def test_extrema(name, word, oracle):
    x = sample(name, 7, 70)
    assert_array_equal(reduce_rows(f"TROW{word}", name, x, "2201"), oracle(x, axis=1))
    assert_array_equal(reduce_columns(f"TCOL{word} s, a", name, x, "3510"), oracle(x, axis=0))


def test_extrema_order_zeros_and_keep_nan():
    x = np.array([[0.0, -0.0], [-0.0, 0.0], [-0.0, -0.0], [0.0, 0.0], [1, np.nan]], np.float32)
    largest, smallest = (reduce_rows(mnemonic, "f32", x, "2201") for mnemonic in ("TROWMAX", "TROWMIN"))
    assert np.signbit(largest[:4]).tolist() == [False, False, True, False]
    assert np.signbit(smallest[:4]).tolist() == [True, True, True, False]
    assert np.isnan([largest[4], smallest[4]]).all()


OPERATIONS = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "DIV": np.divide,
    "MAX": np.maximum,
    "MIN": np.minimum,
    "EXPDIF": lambda a, b: np.exp(a - b),
}
LINES = {
    "column": ("TROWEXPAND", (27, 1), "[32, 1], layout=col"),
    "block": ("TROWEXPAND", (27, 16), "[32, 16]"),
    "row": ("TCOLEXPAND", (1, 90), "[1, 96]"),
}


def broadcast(kind, suffix, operands):
    mnemonic, shape, declared = LINES[kind]
    x, y = sample("f16", 27, 90) / 8, sample("f16", *shape, seed=1) / 8
    text = f"""
        .in x f16[27, 90]
        .in y f16{list(shape)}
        .out z f16[27, 90]
        .tile a ub f16[32, 96], valid=[27, 90]
        .tile b ub f16{declared}, valid={list(shape)}
        TLOAD a, x
        TLOAD b, y
        {mnemonic}{suffix} a, {operands}
        TSTORE z, a"""
    return run(text, "2201", x, y), x, np.tile(y, (27, 90))[:27, :90]


@pytest.mark.parametrize("kind", LINES)
@pytest.mark.parametrize("name", OPERATIONS)
def test_broadcast_operations(kind, name):
    got, x, y = broadcast(kind, name, "a, b")
    assert_array_equal(got, OPERATIONS[name](x, y))


@pytest.mark.parametrize("kind", LINES)
def test_the_first_operand_may_be_the_one_that_is_spread(kind):
    got, x, y = broadcast(kind, "SUB", "b, a")
    assert_array_equal(got, y - x)


@pytest.mark.parametrize("kind", ["column", "row"])
def test_expand(kind):
    got, _, y = broadcast(kind, "", "b")
    assert_array_equal(got, y)


TILES = """
    .tile a ub f32[16, 128], fill=1
    .tile b ub f32[16, 128], fill=1
    .tile tmp ub f32[16, 128], fill=0
    .tile s ub f32[16, 1], layout=col, fill=1
    .tile small ub f32[16, 8]
    .tile by_columns ub f32[16, 128], layout=col, fill=1
"""


@pytest.mark.parametrize(
    ("lines", "on_2201", "on_3510"),
    [
        ("TROWSUM s, a, small", ["operand"], []),
        ("TROWSUM s, a[0:16, 0:64], small", [], []),
        ("TROWSUM s, by_columns, tmp", ["operand"], ["operand"]),
        ("TCOLMAX a, a", [], []),
        ("TROWEXPANDSUB a, a, b", ["operand"], ["operand"]),
        ("TROWEXPANDSUB a, a, s, tmp", [], []),
        ("TROWSUM s, a, tmp \n TROWEXPANDDIV a, a, s", [], []),
        ("TMOV a, b \n TROWSUM s, a, tmp", ["race"], []),
        ("TMOV a, b \n TROWEXPANDDIV a, a, s", [], []),
        ("TROWEXPANDDIV a, a, s \n TMOV b, a", ["race"], []),
        ("TADDS s, s, 1 \n TROWEXPANDDIV a, a, s", ["race"], []),
    ],
)
def test_scratch_overlap_and_barriers(lines, on_2201, on_3510):
    assert codes(TILES + lines, "2201", "manual") == on_2201
    assert codes(TILES + lines, "3510", "manual") == on_3510
