"""Scalar accesses that are bound once, and only recorded when plain, must leave what stepping does."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from ml_dtypes import bfloat16

import asmvm
from asmvm.api.kernel import start
from asmvm.checks import scalar
from asmvm.checks.races.cells import Shadow
from asmvm.machine.execute import dispatch

HEAD = """
.in    x i32[2, 16]
.inout z i32[2, 16] = 0
.out   y i32[2, 16]
.inout flag i32[16] = 0, signal
.view  raw u8[128] @ z
.view  odd i32[16] @ raw[34]
.tile  a ub i32[2, 16] @ 0, slots=2
.tile  half ub i16[2, 32] @ a
.tile  other ub i32[2, 16] @ 0
.tile  fresh ub i32[2, 16] @ 0x400
.reg   n, m
"""
PLACES = [
    *(
        f"{name}[{{row}}, {{column}}]"
        for name in ("a[0]", "a[0]", "a[i % 2]", "half", "other", "fresh", *"zzy")
    ),
    "odd[{column} + 5]",
    "flag[{column}]",
]
COLUMNS = ["i", "i", "i", "3 - i", "i / 2", "n & 3", "i + 4 * BLOCK_IDX", "2"]
OTHER_LINES = [
    "TLOAD a[0], x",
    "TLOAD other, x",
    "TLOAD a[0], z",
    "TSTORE z, a[0]",
    "TSTORE y, fresh",
    "TADD a[1], a[0], a[0]",
    "pipe_barrier ALL",
    "pipe_barrier ALL",
    "DCCI ENTIRE",
    "DCCI ENTIRE\nDSB\nSYNCALL",
    "ATOMIC_ADD m, z[0, i], 1",
    "LD n, x[0, i]",
    "LD_DEV n, z[0, i]",
    "ST_DEV z[0, i], n",
    "m += n > 0 ? 1 : 2",
]
OPENINGS = ["", "TLOAD a[0], x", *["TLOAD a[0], x\nTLOAD a[1], x\npipe_barrier ALL"] * 3]


@st.composite
def programs(draw):
    def pick(choices):
        return draw(st.sampled_from(choices))

    places = [pick(PLACES).format(row=pick("001"), column=pick(COLUMNS)) for _ in range(2)]

    def line():
        place = pick(places)
        return pick([f"LD n, {place}", f"ST {place}, {pick(['i', 'n + 1'])}", pick(OTHER_LINES)])

    loops = ["\n".join(["FOR i, 0, 4", *[line() for _ in range(3)], "ENDFOR"]) for _ in range(2)]
    return "\n".join([HEAD, pick(OPENINGS), "FOR turn, 0, 2", *loops, "ENDFOR"])


def outcome(kernel, **options):
    machine = start(kernel, seed=0, **options)
    machine.run()
    result, cores = machine.result(), machine.cores()
    cells = [cell for core in cores for shadow in core.parts_of(Shadow) for cell in shadow.cells.values()]
    return (
        {name: array.tobytes() for name, array in result.outputs.items()},
        list(map(str, result.diagnostics)),
        result.steps,
        [(core.variables, [(pipe.stamp, pipe.known) for pipe in core.pipes.values()]) for core in cores],
        [sorted(history.writes.stripes()) for history in machine.checker.histories.values()],
        [(cell.size, cell.holding, cell.owner, cell.displaced) for cell in cells],
        [[each[:3] + each[4:6] for each in (cell.write, *cell.reads.values()) if each] for cell in cells],
    )


def assert_as_stepped(text, sync="manual", **options):
    kernel = asmvm.assemble(text, arch="3510" if "ATOMIC" in text else "2201", sync=sync)
    fast = outcome(kernel, fast=True, **options)
    assert fast == outcome(kernel, fast=False, **options)
    return "\n".join(fast[1])


@settings(max_examples=40, phases=[Phase.generate])
@given(
    programs(),
    st.sampled_from(["manual", "manual", "ascendc", "auto"]),
    st.sampled_from([1, 1, 3]),
    st.sampled_from([None, None, 1]),
)
def test_the_shortcuts_change_nothing(text, sync, blocks, schedule):
    assert_as_stepped(text, sync, blocks=blocks, schedule=schedule)


def each(line):
    return f"FOR i, 0, 4\n{line}\nENDFOR\n"


LOADED = "TLOAD a[0], x\npipe_barrier ALL\n"
STORED = each("ST z[0, i], i")


@pytest.mark.parametrize(
    ("code", "blocks", "text"),
    [
        ("race", 1, "TLOAD a[0], x\n" + each("LD n, a[0][0, i]")),
        ("race", 1, "TLOAD a[0], x\n" + each("ST a[0][0, i], i")),
        ("race", 1, LOADED + "TSTORE y, a[0]\n" + each("ST a[0][0, i], i")),
        ("race", 1, LOADED + each("ST a[0][0, i], i") + "TSTORE y, a[0]"),
        ("race", 1, LOADED + "LD n, z[0, 0]\nTSTORE z, a[0]\n" + each("LD n, z[0, i]")),
        ("race", 2, "IF BLOCK_IDX\nST z[0, 3], 1\nELSE\n" + each("LD n, z[0, i]") + "ENDIF"),
        ("race", 1, LOADED + STORED + "TSTORE z, a[0]\nST z[1, 15], 1\n" + each("LD n, z[0, i]")),
        ("race", 1, LOADED + "ST z[1, 15], 1\nTLOAD a[0], z\n" + STORED),
        ("race", 2, STORED),
        ("stale-cache", 1, "LD n, z[0, 0]\nATOMIC_ADD m, z[0, 2], 1\n" + each("LD n, z[0, i]")),
        ("clobbered", 1, LOADED + each("ST other[0, i], i") + each("LD n, a[0][0, i]")),
        ("uninit", 1, each("LD n, fresh[0, i]\nST z[0, i], n")),
        ("uninit", 1, "ST y[0, 0], 1\n" + each("LD n, y[0, i]\nST z[0, i], n")),
        ("uninit", 1, LOADED + each("LD n, fresh[0, i]\nST a[0][0, i], n\nLD m, a[0][0, i]\nST z[0, i], m")),
        ("uninit", 1, each("ST half[0, 2 * i], i\nLD n, a[0][0, i]\nST z[0, i], n")),
        *[
            ("out-of-bounds", 1, LOADED + each(f"LD n, {place}"))
            for place in (
                *("a[0][0, 13 + i]", "a[0][1, 2 - i]", "a[0][i, 0]", "a[i][0, 0]", "a[0][i % 2, 13 + i]"),
                *("z[0, 13 + i]", "z[1, 2 - i]", "x[i, 0]"),
            )
        ],
    ],
)
def test_a_fault_is_worded_as_when_stepped(code, blocks, text):
    assert f"[{code}]" in assert_as_stepped(HEAD + text, blocks=blocks)


def test_a_plain_load_clears_what_an_undefined_one_left():
    text = LOADED + each("LD n, fresh[0, i]\nLD n, a[0][0, i]\nST z[0, i], n")
    assert "[uninit]" not in assert_as_stepped(HEAD + text)


TYPES = {"i8": "i1", "u16": "u2", "i32": "i4", "u64": "u8", "f16": "f2", "bf16": bfloat16, "f32": "f4"}


@pytest.mark.parametrize("dtype", TYPES)
def test_values_pass_through_tiles_and_across_the_ends_of_lines(dtype):
    text = f"""
    .in    x {dtype}[32]
    .inout raw u8[320] = 0
    .out   y {dtype}[32]
    .view  skewed {dtype}[32] @ raw[57]
    .tile  a ub {dtype}[1, 32]
    .reg   {dtype} v
    FOR i, 0, 32
        LD v, x[i]
        ST a[0, 31 - i], v
    ENDFOR
    FOR i, 0, 32
        LD v, a[0, i]
        ST skewed[i], v
        LD v, skewed[i]
        ST y[i], v
    ENDFOR
    """
    x = (np.arange(32) * 7 - 100).astype(TYPES[dtype])
    outputs = asmvm.assemble(text).run({"x": x}).outputs
    assert outputs["y"].tobytes() == outputs["raw"][57 : 57 + x.nbytes].tobytes() == x[::-1].tobytes()


def test_a_plain_loop_is_never_bound_or_judged_afresh(monkeypatch):
    monkeypatch.delenv("ASMVM_FAST", raising=False)
    monkeypatch.setattr(dispatch, "_action", None)
    monkeypatch.setattr(scalar, "_on_chip", None)
    text = HEAD + each("ST a[0][0, i], i + 5\nLD n, a[0][0, i / 2]\nST z[0, i], n")
    assert asmvm.assemble(text).run(seed=0, allow=["unwritten"]).outputs["z"][0, :4].tolist() == [5, 5, 6, 6]


@pytest.mark.parametrize("between", ["TLOAD long, wide", "FOR j, 0, 64\nST short[0, 2 * j], j\nENDFOR"])
def test_an_element_whose_cell_has_been_merged_or_split_is_found_again(between):
    text = f"""
    .in   wide i32[1, 64]
    .out  y i32[1, 64]
    .tile long ub i32[1, 64] @ 0
    .tile short ub i16[1, 128] @ long
    .reg  n
    FOR turn, 0, 2
        pipe_barrier ALL
        IF turn
            {between}
        ENDIF
        pipe_barrier ALL
        FOR i, 0, 64
            ST long[0, i], i
        ENDFOR
    ENDFOR
    TSTORE y, long
    """
    assert "[race]" in assert_as_stepped(text)


def test_a_store_replaces_the_narrower_ones_that_it_covers():
    assert "[race]" not in assert_as_stepped(HEAD + each("ST raw[i], 1") + STORED)
