"""Cruising through a long loop must leave exactly what stepping does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asmvm
from asmvm.checks.cells import Shadow
from asmvm.kernel import start
from asmvm.machine import cruise
from asmvm.machine.run import Observer

TRIPS = 60
HEAD = f"""
.in    x f32[{TRIPS + 1}, 8]
.inout z f32[{TRIPS + 1}, 8] = 0
.tile  a ub f32[1, 8], slots=3, fill=1
.tile  b ub f32[1, 8], fill=2
.reg   n
"""
ROWS = ["i", "i", "i", "i + 1", f"{TRIPS} - i", "min(i, 40)", "i % 50"]
SLOTS = ["0", "i % 2", "(i + 1) % 2", "i % 3", "i > 45"]


class Stepping(Observer):
    """Any observer sees every step."""


@st.composite
def bodies(draw):
    def pick(choices):
        return draw(st.sampled_from(choices))

    def work():
        tile, row = f"a[{pick(SLOTS)}]", pick(ROWS)
        return pick(
            [
                ("MTE2", f"TLOAD {tile}, {pick('xxz')}[{row}, 0]"),
                ("V", f"TADD {tile}, {tile}, b"),
                ("V", f"TMAX b, b, {tile}"),
                ("MTE3", f"TSTORE z[{row}, 0], {tile}"),
            ]
        )

    works, lines = [work() for _ in range(draw(st.integers(1, 4)))], ["n += i"]
    for (pipe, line), (following, _) in zip(works, works[1:] + works[:1], strict=True):
        flag = f"{pipe}, {following}, {pick(['0', 'i % 2'])}"
        order = f"pipe_barrier {pipe}" if pipe == following else f"set_flag {flag}\nwait_flag {flag}"
        lines += [line, pick([order] * 6 + ["pipe_barrier ALL", "", f"IF i != 50\n{order}\nENDIF"])]
    return "\n".join(lines)


def outcome(kernel, observer, check):
    machine = start(kernel, seed=0, check=check)
    machine.observer = observer
    machine.run()
    core, result = machine.cores()[0], machine.result()
    cells = core.parts[Shadow].cells.values() if check else ()
    records = [
        [each[:3] + each[4:6] for each in (cell.write, *cell.reads.values()) if each] for cell in cells
    ]
    clocks = [(pipe.stamp, pipe.known) for pipe in core.pipes.values()]
    return (
        result.outputs["z"].tobytes(),
        list(map(str, result.diagnostics)),
        result.steps,
        core.slots,
        clocks,
        records,
    )


@pytest.fixture(autouse=True, scope="module")
def cruising_in_short_loops():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cruise, "LEAST_STEPS", 20)
        yield


@given(
    bodies(), st.sampled_from(["2201", "3510"]), st.sampled_from(["manual", "ascendc", "auto"]), st.booleans()
)
def test_cruising_changes_nothing(body, arch, sync, check):
    text = f"{HEAD}FOR i, 0, {TRIPS}\n{body}\nENDFOR\nTLOAD b, z[30, 0]\nTABS a[0], a[1]"
    kernel = asmvm.assemble(text, arch=arch, sync=sync)
    assert outcome(kernel, Observer(), check) == outcome(kernel, Stepping(), check)


def test_a_double_buffered_loop_is_cruised_through(monkeypatch):
    cruised, repeat = [], cruise.Period.repeat
    monkeypatch.setattr(cruise.Period, "repeat", lambda *given: cruised.append(repeat(*given)) or cruised[-1])
    x = np.arange(64 * 64 * 100 - 64, dtype=np.float32).reshape(-1, 64)
    result = asmvm.load(asmvm.source.packaged_programs() / "add.asm").run([x, x])
    assert sum(cruised) > 0.8 * result.steps
    assert not result.diagnostics
    np.testing.assert_array_equal(result.outputs["z"], x + x)
