"""reduce.inc and the programs built on it, against printed figures and a numpy model of the order."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import asmvm
import axis_reduction_model as model

PROGRAMS = Path(__file__).parents[2] / "programs"
OPERATIONS = {"SUM": np.add, "MAX": np.maximum, "MIN": np.minimum}
SUM, MAX, MIN = OPERATIONS
TYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "i32": np.int32,
    "u32": np.uint32,
    "i16": np.int16,
    "u16": np.uint16,
    "i8": np.int8,
    "u8": np.uint8,
}
SCALARS = [  # n, main block, main R of columns, main R of a row of 64 lanes, folds
    (0, 0, 1, 0, 0),
    (1, 1, 1, 1, 0),
    (2, 2, 2, 2, 1),
    (3, 2, 2, 3, 1),
    (63, 32, 32, 63, 5),
    (64, 64, 64, 64, 6),
    (65, 64, 64, 64, 6),
    (900, 512, 512, 512, 9),
    (1024, 1024, 1024, 1024, 10),
    (2000, 1024, 1024, 1024, 10),
    (32768, 32768, 32768, 32768, 15),
    (65535, 32768, 32768, 32768, 15),
    (65536, 65536, 32768, 32768, 0),
    (100000, 65536, 32768, 32768, 15),
    (2**31 - 1, 2**30, 32768, 32768, 15),
    (2**31, 0, 32768, 32768, 0),
]

either_way = pytest.mark.parametrize("keep", [0, 1], ids=["reusable", "kept"])
either_axis = pytest.mark.parametrize("axis", ["rows", "columns"])


def run_clean(kernel, inputs):
    result = kernel.run(inputs)
    assert result.diagnostics == []
    return result.outputs


def with_include(text):
    return asmvm.assemble(f'.arch 3510\n.sync auto\n.include "reduce.inc"\n{text}')


def reduce(axis, x, **defines):
    return run_clean(asmvm.load(PROGRAMS / f"reduce_{axis}.asm", defines=defines), [x])["z"]


def random_array(rng, shape, name):
    if name[0] in "iu":
        # Bell-shaped, so that the extremes differ from row to row.
        limits = np.iinfo(TYPES[name])
        return rng.integers(limits.min // 4, limits.max // 4, (4, *shape)).sum(0).astype(TYPES[name])
    return rng.standard_normal(shape).astype(TYPES[name])


def assert_matches_model(axis, x, op, name, keep):
    if axis == "rows":
        expected = np.array([model.reduce_row(OPERATIONS[op], row, keep) for row in x], x.dtype)
    else:
        expected = model.reduce_columns(OPERATIONS[op], x, keep)
    assert reduce(axis, x, OP=op, T=name, KEEP=keep).tobytes() == expected.tobytes(), (x.shape, op, keep)


def test_scalar_helpers():
    kernel = with_include("""
        .param n i64
        .out z i64[4]
        .reg block, of_columns, of_row, folds
        main_block block, n
        main_r of_columns, n, false, 64
        main_r of_row, n, true, 64
        fold_count folds, n
        ST z[0], block
        ST z[1], of_columns
        ST z[2], of_row
        ST z[3], folds
    """)
    assert [(n, *run_clean(kernel, [n])["z"]) for n, *_ in SCALARS] == SCALARS


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        *((f"reduction_type U, {t}", u) for t, u in [("bf16", "f32"), ("u8", "f16"), ("i16", "i16")]),
        *((f"unsigned_type U, {size}", u) for size, u in [(1, "u8"), (2, "u16"), (4, "u32")]),
    ],
)
def test_type_helpers(call, expected):
    assert run_clean(with_include(f"{call}\n.out z i32[1]\nST z[0], U == {expected}"), [])["z"] == 1


def test_copy_out_leaves_the_rest():
    kernel = with_include("""
        .param count u32
        .in x i16[384]
        .out z i16[384]
        .tile dst ub i16[384], fill=-7
        .tile src ub i16[384]
        COPY src, x
        VF
            copy_out i16, dst, 0, src, 0, count
        ENDVF
        COPY z, dst
    """)
    x = np.arange(384, dtype=np.int16)
    for count in (0, 1, 127, 128, 129, 384):
        np.testing.assert_array_equal(run_clean(kernel, [count, x])["z"], np.where(x < count, x, -7))


@pytest.mark.parametrize(("keep", "bits"), [(0, 0x3F3161B7), (1, 0x3F3161B9)])
def test_alternating_harmonic_series(keep, bits):
    i = np.arange(2000)
    row = ((-1.0) ** i / (i + 1)).astype(np.float32)
    assert reduce("rows", row[None], KEEP=keep).view(np.uint32) == bits
    assert model.reduce_row(np.add, row, keep).view(np.uint32) == bits


@either_way
@pytest.mark.parametrize(
    ("axis", "shape"),
    [
        *(("rows", (3, cols)) for cols in (8, 24, 32, 64, 72, 128, 4096)),
        ("rows", (1, 16584)),
        *(("columns", shape) for shape in [(1, 8), (2, 8), (5, 8), (70, 32), (64, 40), (300, 64), (40, 72)]),
    ],
    ids=str,
)
def test_sum_at_the_borders_between_paths(axis, shape, keep):
    assert_matches_model(axis, random_array(np.random.default_rng(0), shape, "f32"), SUM, "f32", keep)


@either_axis
@either_way
@pytest.mark.parametrize("name", TYPES)
def test_random_shapes(axis, keep, name):
    rng = np.random.default_rng([len(axis), keep, *name.encode()])
    size = np.dtype(TYPES[name]).itemsize
    most_rows, most_blocks = (5, 300) if axis == "rows" else (150, 24)
    for op in (SUM, MAX, MIN) if size == 4 else (MAX, MIN):
        shape = rng.integers(1, most_rows), int(most_blocks ** rng.random()) * 32 // size
        assert_matches_model(axis, random_array(rng, shape, name), op, name, keep)


@pytest.mark.parametrize("name", ["bf16", "i8"])
def test_lanes_past_a_short_row_do_not_count(name):
    x = -np.arange(1, 97).reshape(3, 32)[::-1].astype(TYPES[name])
    assert reduce("rows", x, OP=MAX, T=name).tolist() == [-65, -33, -1]


@either_axis
@either_way
def test_source_survives_only_if_kept(axis, keep):
    text = (PROGRAMS / f"reduce_{axis}.asm").read_text(encoding="utf-8")
    text += ".out after T[ROWS, COLS]\nCOPY after, source[0]"
    x = random_array(np.random.default_rng(0), (5, 200), "f32")
    after = run_clean(asmvm.assemble(text, defines={"KEEP": keep}), [x])["after"]
    assert np.array_equal(after, x) == keep


@either_axis
@pytest.mark.parametrize(
    ("cols", "defines", "reason"),
    [(12, {}, "whole blocks"), (16, {"OP": 3}, "SUM, MAX or MIN"), (16, {"T": "f16"}, "at least 32 bits")],
)
def test_refusals(axis, cols, defines, reason):
    with pytest.raises(asmvm.KernelError, match=reason):
        reduce(axis, np.ones((3, cols), TYPES[defines.get("T", "f32")]), **defines)
