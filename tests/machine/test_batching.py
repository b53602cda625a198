"""Running a loop's trips side by side must give the bits that running them in turn does."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asmvm
from asmvm.api.kernel import start
from asmvm.machine.fast import batching

pytestmark = pytest.mark.usefixtures("replay_in_short_loops")

TRIPS, ROWS = 45, 16
TYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16, "i32": np.int32}
ANY_TYPE = [
    *(f"T{name} {{0}}, {{1}}, {{2}}" for name in ("ADD", "SUB", "MUL", "DIV", "MAX", "MIN")),
    *(f"T{name} {{0}}, {{1}}" for name in ("ABS", "RELU", "MOV")),
    *(f"TROW{name} stat, {{0}}, tmp\nTROWEXPANDSUB {{1}}, {{2}}, stat" for name in ("SUM", "MAX", "MIN")),
    "TMULS {0}, {1}, 3",
    "TEXPANDS {0}, 2",
    "TCOLEXPANDMUL {0}, {1}, line",
    "TCVT wide, {0}\nTCVT {1}, wide, trunc",
    "VADD {0}, {1}, {2}",
]
FLOATS_ONLY = [
    *(f"T{name} {{0}}, {{1}}" for name in ("EXP", "LOG", "SQRT", "RSQRT", "RECIP")),
    "TPOW {0}, {1}, {2}",
    "TPOWS {0}, {1}, 0.5",
]


@pytest.fixture
def stacked(monkeypatch):
    """For each stack of trips that is tried, whether it served."""
    tries, carry_out = [], batching._Stacks.carry_out
    monkeypatch.setattr(
        batching._Stacks, "carry_out", lambda *given: tries.append(carry_out(*given)) or tries[-1]
    )
    return tries


def loop(body, dtype="f32", columns=64, arch="cpu"):
    shape, whole = f"{dtype}[{ROWS}, {columns}]", f"{dtype}[{ROWS * (TRIPS + 1)}, {2 * columns}]"
    text = f"""
    .in    x {whole}
    .inout z {whole} = 0
    .tile  a ub {shape}, fill=1
    .tile  b ub {shape}, fill=2
    .tile  c ub {shape}, fill=3
    .tile  tmp ub {shape}
    .tile  wide ub f32[{ROWS}, {columns}]
    .tile  line ub {dtype}[1, {columns}], fill=5
    .tile  stat ub {dtype}[{ROWS}, 1], layout=col
    FOR row, 0, {ROWS * TRIPS}, {ROWS}
    {body}
    ENDFOR
    """
    return asmvm.assemble(text, arch=arch, sync="auto")


def data(dtype="f32", columns=64, oddities=()):
    generator = np.random.default_rng(0)
    x = generator.uniform(0.5, 3, (ROWS * (TRIPS + 1), 2 * columns)).astype(TYPES[dtype])
    for value in oddities:
        x[generator.random(x.shape) < 0.1] = value
    return x


def same_either_way(kernel, x, check=True):
    def outcome(fast):
        machine = start(kernel, [x], check=check, fast=fast)
        machine.run()
        result, core = machine.result(), machine.cores()[0]
        memory = core.memory(machine.program.tiles[0].space)[: 1 << 18]
        return result.outputs["z"].tobytes(), memory.tobytes(), list(map(str, result.diagnostics))

    return outcome(True) == outcome(False)


@st.composite
def bodies(draw, dtype):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    def window(buffer):
        row = pick("row", "row", f"{ROWS * TRIPS} - row", "row / 2", "row * row % 97")
        return f"{buffer}[{row}, {pick(0, 0, 3)}]"

    def step():
        tiles = [pick("a", "a", "b", "c") for _ in range(3)]
        works = ANY_TYPE + FLOATS_ONLY * (dtype != "i32")
        return pick(*works, *[f"TSTORE {window('z')}, {{0}}"] * 4).format(*tiles)

    loads = [f"TLOAD {tile}, {window(pick(*'xxxxxz'))}" for tile in pick("a", "ab", "abc", "abc")]
    steps = [step() for _ in range(draw(st.integers(0, 4)))]
    return "\n".join([*loads, *steps, f"TSTORE {window('z')}, {pick(*'abc')}"])


@given(st.data(), st.sampled_from(list(TYPES)), st.sampled_from([16, 48, 144]), st.booleans())
def test_batching_changes_no_bit(choices, dtype, columns, check):
    kinds = [(), (0.0, -0.0), (np.inf, -1e-7), (np.nan, -np.nan)]
    oddities = () if dtype == "i32" else choices.draw(st.sampled_from(kinds))
    kernel = loop(choices.draw(bodies(dtype)), dtype, columns)
    assert same_either_way(kernel, data(dtype, columns, oddities), check)


@pytest.mark.parametrize("arch", ["2201", "3510"])
@pytest.mark.parametrize(("dtype", "columns"), [("f32", 40), ("f32", 200), ("f32", 512), ("f16", 400)])
def test_a_stacked_row_sum_keeps_the_order_of_its_chip(stacked, arch, dtype, columns):
    body = "TLOAD a, x[row, 0]\nTROWSUM stat, a, tmp\nTROWEXPANDDIV a, a, stat\nTSTORE z[row, 0], a"
    assert same_either_way(loop(body, dtype, columns, arch), data(dtype, columns))
    assert stacked and all(stacked)


def test_trips_that_store_a_nan_run_in_turn(stacked):
    body = "TLOAD a, x[row, 0]\nTLOAD b, x[row, 3]\nTADD a, a, b\nTSTORE z[row, 0], a"
    assert same_either_way(loop(body), data(oddities=(np.nan, -np.nan)))
    assert stacked and not any(stacked)


@pytest.mark.parametrize(
    "body",
    [
        "TLOAD a, x[row, 0]\nTADD b, b, a\nTSTORE z[row, 0], b",
        "TSTORE z[row, 0], a\nTLOAD a, x[row, 0]",
        f"TLOAD a, z[row, 0]\nTADDS a, a, 1\nTSTORE z[row + {ROWS}, 0], a",
        "TLOAD a, x[row, 0]\nTEXPANDS a[0:8, :], 7\nTSTORE z[row, 0], a",
    ],
    ids=["running sum", "load for the next trip", "through global memory", "partly overwritten"],
)
def test_trips_that_may_depend_on_one_another_are_not_stacked(stacked, body):
    assert same_either_way(loop(body), data())
    assert not stacked


def test_the_packaged_softmax_is_stacked(stacked):
    x = np.random.default_rng(0).standard_normal((2001, 256), np.float32)
    result = asmvm.load(asmvm.diagnostics.source.packaged_programs() / "softmax.asm").run([x])
    exponentials = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(result.outputs["y"], exponentials / exponentials.sum(1, keepdims=True), 1e-5)
    assert stacked and all(stacked)
