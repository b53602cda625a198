"""What stops the debugger: elements, reads, NaNs and deadlocks, also where loops are replayed."""

import numpy as np
import pytest

import asmvm
from asmvm import Debugger, KernelError
from asmvm.machine.fast.replay import Replayer

TRIPS = 1500
SUMMING = f""".sync auto
.in x f32[{TRIPS}, 8]
.out z f32[{TRIPS}, 8]
.tile a ub f32[1, 8]
.tile total ub f32[1, 8], fill=0
FOR i, 0, {TRIPS}
    TLOAD a, x[i, 0]
    TADD total, total, a
    TSTORE z[i, 0], total
ENDFOR
"""
FLAGGED = f""".in x f32[{TRIPS}, 8]
.out z f32[{TRIPS}, 8]
.tile a ub f32[1, 8]
.tile total ub f32[1, 8], fill=0
FOR i, 0, {TRIPS}
    TLOAD a, x[i, 0]
    set_flag MTE2, V, 0
    wait_flag MTE2, V, 0
    TADD total, total, a
    set_flag V, MTE3, 0
    wait_flag V, MTE3, 0
    TSTORE z[i, 0], total
    set_flag MTE3, MTE2, 0
    wait_flag MTE3, MTE2, 0
ENDFOR
"""
X = np.ones((TRIPS, 8), np.float32)


def debug(text, inputs=None, **options):
    return Debugger(asmvm.assemble(text), inputs, **options)


@pytest.fixture
def replayed(monkeypatch):
    """How many instructions each replay has issued."""
    counts, replay = [], Replayer.replay

    def counting(self, budget):
        replay(self, budget)
        counts.append(self.issued)

    monkeypatch.setattr(Replayer, "replay", counting)
    return counts


@pytest.mark.parametrize("text", [SUMMING, FLAGGED], ids=["auto", "flags"])
@pytest.mark.parametrize(
    ("set_point", "total"),
    [
        (lambda d: d.break_at("TADD", "i == 1200"), 1200),
        (lambda d: d.break_at("TSTORE", "total[0, 3] == 1201"), 1201),
        (lambda d: d.watch("z[1200, 2]"), 1201),
        (lambda d: d.watch("total[0, 0] > 1200"), 1201),
        (lambda d: d.watch_reads("x[1200, 7]"), 1200),
    ],
    ids=["counter", "element", "watch", "expression", "read"],
)
def test_points_stop_in_a_replayed_loop_after_going_back(replayed, text, set_point, total):
    d = debug(text, {"x": X})
    d.resume()
    d.back(d.steps // 3)
    assert sum(replayed) > d.steps
    point = set_point(d)
    assert (d.resume().point, d.value("i"), d.value("total[0, 0]")) == (point, 1200, total)
    here = d.steps
    d.back(300)
    assert (d.resume().point, d.steps) == (point, here)
    d.step(100)
    assert (d.reverse().point, d.value("i")) == (point, 1200)
    d.enable(point.number, on=False)
    assert d.resume().reason == "end"
    np.testing.assert_array_equal(d.result().outputs["z"], X.cumsum(axis=0))


def test_hits_are_ignored_both_ways_and_once_each():
    d = debug(FLAGGED, {"x": X})
    point = d.break_at("TADD", "i % 100 == 0")
    d.ignore(point.number, 12)
    assert (d.resume().point, d.value("i")) == (point, 1200)
    d.ignore(point.number, 3)
    assert (d.reverse().point, d.value("i")) == (point, 800)
    assert (d.go_to(1 + 10 * 1001).reason, d.value("total[0, 0]")) == ("step", 1001)
    assert (d.go_to(1 + 10 * 7).reason, d.value("total[0, 0]")) == ("step", 7)


def test_a_temporary_breakpoint_on_the_first_line_stops_one_run():
    d = debug(".reg n\nn = 1\nn = 2")
    point = d.break_at(2, temporary=True)
    assert (d.run().point, d.steps, d.points) == (point, 0, [])
    assert d.run().reason == "end"


def test_a_condition_reads_the_core_that_comes_to_it():
    d = debug(".sync auto\n.blocks 3\n.tile a ub i32[8]\nTEXPANDS a, BLOCK_IDX\nNOP", schedule=1)
    d.break_at(5, "a[1] == 2")
    assert (d.resume().reason, d.core) == ("breakpoint", 2)


REGISTERS = """.arch 3510
.sync auto
.tile a ub f32[128], fill=1e30
.tile index ub u32[64], fill=70
.vreg f32 v, w
.vreg u32 at
.preg f32 p
.reg n
VF
RMASK p, all
RLOAD v, a[0]
RLOAD at, index[0]
RGATHER w, a[0], at, p
RMUL w, v, v, p
ENDVF
LD n, a[100]
NOP
"""


@pytest.mark.parametrize(("element", "lines"), [(63, [11]), (70, [13]), (100, [16]), (64, [])])
def test_register_and_scalar_loads_are_reads(element, lines):
    d = debug(REGISTERS)
    d.watch_reads(f"a[{element}]")
    for line in lines:
        assert d.resume().message.endswith(f"on line {line}")
    assert d.resume().reason == "end"


def test_a_read_that_was_queued_before_the_point_was_set():
    d = debug(".tile a ub f32[8], fill=1\nwait_flag S, V, 0\nTADD a, a, a\nset_flag S, V, 0\nNOP")
    d.until(4)
    d.watch_reads("a[7]")
    assert d.resume().message == "read by TADD on line 3"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (REGISTERS, "RMUL on line 14 made inf in `w`, first at [0]"),
        (".reg f32 r, s\nr = 1e30\ns = r * r\nr = s + 1", "line 3 made inf in `s`"),
        (".reg f32 r\n.tile h ub f16[16]\nr = 1e9\nST h[1], r", "ST on line 4 made inf in `h`"),
        (".reg f16 r\n.tile a ub f32[8], fill=1e9\nLD r, a[0]", "LD on line 3 made inf in `r`"),
    ],
    ids=["vector", "assignment", "store", "load"],
)
def test_catch_nan_covers_registers(text, message):
    d = debug(text)
    d.catch_nan()
    assert d.resume().message.endswith(message)
    assert d.resume().reason == "end"


def test_a_lane_is_a_number():
    d = debug(REGISTERS)
    d.until(14)
    assert d.value("at[3] + p[0]") == 71
    with pytest.raises(KernelError, match="no lane 64"):
        d.value("v[64]")


def test_a_deadlock_rests_on_the_stuck_wait():
    d = debug(
        FLAGGED.replace("set_flag MTE2, V, 0", "IF i < 2\nset_flag MTE2, V, 0\nENDIF").replace("1500", "4"),
        seed=0,
    )
    assert d.resume().diagnostics[0].code == "deadlock"
    assert (d.where().source.strip(), d.where().counters) == ("wait_flag MTE2, V, 0", [("i", 2)])
    d.back()
    assert d.where().source == "ENDFOR"


def test_an_undefined_lane_that_is_off_hides_no_overflow():
    d = debug(
        ".arch 3510\n.sync auto\n.tile a ub f32[64]\n.vreg f32 v\n.preg f32 p\n"
        "TEXPANDS a[0:8], 1e30\nVF\nRMASK p, vl8\nRLOAD v, a[0]\nRMUL v, v, v, p\nENDVF"
    )
    d.catch_nan()
    assert "RMUL" in d.resume().message
