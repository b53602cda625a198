"""The debugger as an object: moves, points, edits and the scratchpad."""

import threading

import numpy as np
import pytest

import asmvm
from asmvm import Debugger, KernelError
from asmvm.tools.debugger.scratchpad import Scratchpad

PROGRAM = """.sync auto
.inout z f32[8] = 1
.tile t ub f32[8]
.reg n
.macro bump by
    n += by
    TADDS t, t, by
.endm
TLOAD t, z
FOR i, 0, 3
    bump 2
    ; no code

    CALL report
ENDFOR
TSTORE z, t
HALT
report: PRINT n
RET
"""


def debug(text=PROGRAM, **options):
    return Debugger(asmvm.assemble(text), **options)


@pytest.fixture
def d():
    return debug()


def test_step_enters_what_next_passes_over(d):
    d.step(2)
    assert (d.where().line, d.where().counters, d.where().calls[0][0]) == (6, [("i", 0)], "bump")
    d.next()
    assert (d.where().line, d.value("n")) == (14, 2)
    assert (d.next().printed, d.where().line) == (["2"], 15)


@pytest.mark.parametrize(("inside", "after"), [(7, 14), ("report", 15)])
def test_finish_leaves_a_macro_or_a_subroutine(d, inside, after):
    d.until(inside)
    d.finish()
    assert d.where().line == after


@pytest.mark.parametrize(("where", "line"), [(11, 6), ("<text>:12", 14), ("report", 18), ("tadds", 7)])
def test_breakpoints_work_both_ways(d, where, line):
    point = d.break_at(where, "i == 1")
    for move in (d.resume, d.reverse):
        assert (move().point, d.where().line, d.value("i")) == (point, line, 1)
        assert (d.resume().reason, d.where()) == ("end", None)
    d.delete(point.number)
    assert (d.reverse().reason, d.steps) == ("start", 0)


def test_a_breakpoint_can_be_for_one_core():
    d = debug(".blocks 3\n.reg n\nn = BLOCK_IDX\nn += 1")
    d.break_at(4, core=2)
    d.resume()
    assert (d.core, d.value("n")) == (2, 2)


def test_a_watchpoint_stops_after_a_change_and_backwards_before_it(d):
    d.watch("z[2:4]")
    stop = d.resume()
    assert (stop.old.tolist(), stop.new.tolist(), d.where().line) == ([1, 1], [7, 7], 17)
    assert (d.reverse().reason, d.where().line) == ("watchpoint", 16)


def test_replays_print_nothing(d, capsys):
    assert d.resume().printed == ["2", "4", "6"]
    assert d.back(2).printed == d.resume().printed == []
    assert capsys.readouterr().out == ""


def test_it_stops_at_each_diagnostic_and_comes_back_from_a_fatal_one():
    d = debug(".inout z f32[8] = 1\n.tile t ub f32[8]\n.reg n\nTLOAD t, z\nTADD t, t, t\nn = 5\nASSERT !n")
    assert ([each.code for each in d.resume().diagnostics], d.where().line) == (["race"], 6)
    assert ([each.code for each in d.resume().diagnostics], d.value("n")) == (["assert"], 5)
    d.back()
    assert (d.finished, d.where().line, len(d.diagnostics)) == (False, 7, 1)
    d.set("n", 0)
    assert d.resume().reason == "end"


def test_it_catches_the_instruction_that_makes_a_nan(d):
    d.step()
    d.set("t[3]", "inf")
    d.catch_nan()
    assert d.execute("TADD t, t, t").reason == "step"
    assert d.execute("TSUB t, t, t").reason == "nan"
    d = debug(PROGRAM.replace("bump 2", "TMULS t, t, 1e30"))
    d.catch_nan()
    assert (d.resume().reason, d.value("i")) == ("nan", 1)


def test_edits_last_until_the_run_goes_back_past_them(d):
    d.until(16)
    d.execute("FOR k, 0, 2\nbump 5\nENDFOR")
    d.set("t[0]", -1)
    d.resume()
    d.back()
    assert d.result().outputs["z"].tolist() == [-1, *[17] * 7]
    for undo in (lambda: d.back(5), d.restart):
        undo()
        d.resume()
        assert d.result().outputs["z"].tolist() == [7] * 8


def test_an_element_that_is_set_is_defined(d):
    d.set("t[1]", 4)
    assert np.flatnonzero(~d.undefined("t")).tolist() == [1]


@pytest.mark.parametrize("method", ["execute", "watch", "until", "break_at", "value"])
@pytest.mark.parametrize("text", ["(", "nope", "t[99]", "1 / n", ".reg x", "n = 9\nASSERT 0", "JMP report"])
def test_a_mistake_changes_nothing(d, method, text):
    with pytest.raises(KernelError):
        getattr(d, method)(text)
    assert d.resume().printed == ["2", "4", "6"]


def test_the_scratchpad_keeps_what_works():
    pad = Scratchpad(sync="auto")
    pad.execute(".tile t ub f32[8], fill=1")
    assert pad.execute("PRINT 1").printed == ["1"]
    pad.set("t[0]", 5)
    with pytest.raises(asmvm.KernelError, match="never closed"):
        pad.execute("FOR i, 0, 2")
    for wrong in ("ASSERT 0", "nope", "HALT"):
        with pytest.raises(KernelError):
            pad.execute(wrong)
    assert pad.execute("FOR i, 0, 2\nTADD t, t, t\nENDFOR").printed == []
    assert pad.value("t").tolist() == [20, *[4] * 7]


def test_cancel_ends_an_endless_run():
    d = debug(".reg n\nWHILE 1\nn += 1\nENDWHILE")
    threading.Timer(0.2, d.cancel).start()
    assert (d.resume().reason, d.finished) == ("interrupted", False)


def test_a_typed_wait_that_would_stall_is_undone():
    d = debug(".reg n\nn = 1")
    with pytest.raises(KernelError, match="wait"):
        d.execute("wait_flag V, S, 0")
    assert (d.resume().reason, d.diagnostics) == ("end", [])


def test_a_tile_can_be_watched_before_it_has_an_address():
    d = Debugger(asmvm.assemble(".tile a ub f32[1, 8], fill=0\nTASSIGN a, 64\nTEXPANDS a, 3\nNOP"))
    d.watch("a[0, 1]")
    stop = d.resume()
    assert (stop.old, stop.new, d.where().line) == (0, 3, 4)
