"""A result, and the summary of it, say what the run did not exercise."""

import json

import pytest
from click.testing import CliRunner

import asmvm
from asmvm.cli import check, run
from asmvm.tools.debugger.session import Debugger

BRANCHES = """.param n i64 = 1
FOR i, 0, n
  IF i == 900
    NOP
    ; Between two lines that never run.
    NOP
  ELSE
    NOP
  ENDIF
ENDFOR
"""
STORE = ".out z i32[1]\n.inout w i32[1] = 0\nST z[0], 1\n"


def gaps(text, inputs=None, **options):
    result = asmvm.assemble(text).run(inputs, **options)
    return result.lines_not_run, result.loops_not_repeated


@pytest.mark.parametrize(
    ("n", "expected"),
    [
        (0, ([(3, 8)], [2])),
        (1, ([(4, 6)], [2])),
        (2, ([(4, 6)], [])),
        (900, ([(4, 6)], [])),
        (2000, ([], [])),
    ],
)
def test_lines_and_loops_follow_the_trips(n, expected):
    assert gaps(BRANCHES, {"n": n}) == expected


@pytest.mark.parametrize(
    "loop",
    [
        "WHILE k < n\nk += 1\nENDWHILE",
        "top: k += 1\nBLT k, n, top",
        "top: BGE k, n, out\nk += 1\nJMP top\nout:",
        "FOR j, 0, 5\nIF j + 1 == n\nBREAK\nENDIF\nENDFOR",
    ],
)
@pytest.mark.parametrize(("n", "expected"), [(1, [5]), (2, [])])
def test_entering_a_loop_again_is_not_coming_round(loop, n, expected):
    assert gaps(f".param n i64\n.reg k\nFOR i, 0, 3\nk = 0\n{loop}\nENDFOR", {"n": n})[1] == expected


@pytest.mark.parametrize(("blocks", "expected"), [(1, [(2, 2)]), (3, [])])
def test_any_block_may_run_a_line(blocks, expected):
    assert gaps("IF BLOCK_IDX == 2\nNOP\nENDIF", blocks=blocks)[0] == expected


def test_included_lines_stand_at_their_calls(tmp_path):
    (tmp_path / "h.inc").write_text(".macro maybe c\nIF c\nNOP\nENDIF\n.endm\n")
    (tmp_path / "k.asm").write_text('.include "h.inc"\n.reg k\nmaybe k\nHALT\nmaybe k\n')
    assert asmvm.load(tmp_path / "k.asm").run().lines_not_run == [(5, 5)]


def test_a_translated_kernel_is_told_by_its_own_lines(tmp_path):
    (tmp_path / "k.pto").write_text("""module attributes {pto.target_arch = "a5"} {
      func.func @k(%n: index) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        scf.for %i = %c0 to %n step %c1 {
          pto.barrier <PIPE_ALL>
        }
        return
      }
    }""")
    result = asmvm.load(tmp_path / "k.pto").run({"n": 0})
    assert (result.lines_not_run, result.loops_not_repeated) == ([(6, 6)], [5])


def test_the_debugger_forgets_what_it_steps_back_over():
    debugger = Debugger(asmvm.assemble(BRANCHES), {"n": 2000})
    debugger.break_at(4)
    debugger.resume()
    assert debugger.result().lines_not_run == [(4, 6)]
    debugger.step()
    assert debugger.result().lines_not_run == [(6, 6)]
    debugger.back()
    assert debugger.result().lines_not_run == [(4, 6)]
    debugger.restart()
    debugger.step()
    assert debugger.result().loops_not_repeated == [2]


@pytest.mark.parametrize(("ending", "expected"), [("", ["z"]), ("DCCI z[0]", [])])
def test_outputs_that_rely_on_the_last_flush_are_named(ending, expected):
    assert asmvm.assemble(STORE + ending).run().flushed_at_end == expected


@pytest.mark.parametrize("command", [run.command, check.command])
def test_the_summary_says_it_all(tmp_path, command):
    path = tmp_path / "k.asm"
    path.write_text(BRANCHES + STORE)
    words = [str(path), "--sync", "auto"]
    verdict, *remarks = CliRunner().invoke(command, words).output.splitlines()
    assert verdict.endswith(" finished, ordering not checked")
    assert "flush of the scalar cache at the end, for stores to z;" in remarks[-3]
    assert remarks[-2:] == ["  never ran: lines 4-6", "  never came round: the loop on line 2"]
    report = json.loads(CliRunner().invoke(command, [*words, "--json"]).output)
    expected = {
        "ordering_checked": False,
        "lines_not_run": [[4, 6]],
        "loops_not_repeated": [2],
        "flushed_at_end": ["z"],
        "library": None,
    }
    assert expected.items() <= report.get("verdicts", [report])[0].items()


@pytest.mark.parametrize(
    ("sync", "checks", "expected"), [("ascendc", True, True), ("auto", True, False), ("manual", False, False)]
)
def test_a_result_says_whether_ordering_was_checked(sync, checks, expected):
    assert asmvm.assemble("NOP", sync=sync).run(check=checks).ordering_checked is expected
