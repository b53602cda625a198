"""Reports, `asmvm sync` and the debugger, on C++."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import asmvm
from asmvm.cli import main
from asmvm.plugin import built_in, fixes, plans
from asmvm_cpp.spelling import CppSpelling

PROGRAMS = Path(__file__).parents[2] / "programs" / "cpp"
HEAD = """\
#include <pto/pto-inst.hpp>
using namespace pto;
using Band = Tile<TileType::Vec, float, 8, 64>;
using Rows = GlobalTensor<float, Shape<1, 1, 1, 8, 64>, Stride<1, 1, 1, 64, 1>>;
"""
UNORDERED = f"""{HEAD}
__global__ AICORE void scale(__gm__ float* z, __gm__ float* x, int bands) {{
    Band tiles[2];
    TASSIGN(tiles[0], 0x0);
    TASSIGN(tiles[1], 0x800);
    const float turn = FACTOR;
    for (int i = 0; i < bands; ++i) {{
        Rows from(x + i * 512), to(z + i * 512);
        TLOAD(tiles[i % 2], from);
        TMULS(tiles[i % 2], tiles[i % 2],
              turn);
        TSTORE(to, tiles[i % 2]);
    }}
}}
"""
CALLING = f"""{HEAD}
AICORE inline void triple(Band& tile, int i) {{
    TMULS(tile, tile, 1.5f);
    pipe_barrier(PIPE_V);
    TMULS(tile, tile, 2.0f + i - 100);
    pipe_barrier(PIPE_V);
}}

__global__ AICORE void powers(int trips) {{
    Band band;
    TASSIGN(band, 0x0);
    TEXPANDS(band, 1.0f);
    for (int i = 0; i < trips; ++i) {{
        pipe_barrier(PIPE_V);
        triple(band, 100);
        pipe_barrier(PIPE_ALL);
    }}
}}
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="k.cpp"):
    Path(name).write_bytes(text.encode())
    return name


def cli(capsys, *words):
    with pytest.raises(SystemExit) as caught:
        main(words)
    return caught.value.code, *capsys.readouterr()


def assert_scales(path, factor, **settings):
    x = np.arange(7 * 512, dtype=np.float32)
    kernel = asmvm.load(path, **settings)
    result = kernel.run({"z": np.zeros_like(x), "x": x, "bands": 7}, schedule=1)
    assert result.diagnostics == []
    np.testing.assert_array_equal(result.outputs["z"], factor * x)


def test_a_race_names_the_tile_the_call_and_the_trip_and_its_help_can_be_pasted():
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.load(PROGRAMS / "faulty" / "reload.cpp").run(seed=0)
    race = caught.value.diagnostics[0]
    assert all(words in str(race) for words in ("`band`", "in this call of `fetch`", "(i = 1)"))
    where, *added = race.help.splitlines()
    assert where == f"before line {race.line}, add"
    lines = (PROGRAMS / "faulty" / "reload.cpp").read_text().splitlines()
    lines[race.line - 1 : race.line - 1] = added
    assert asmvm.load(saved("\n".join(lines))).run(seed=0).diagnostics == []


def test_sync_amends_the_file_and_keeps_the_overlap(capsys):
    text = UNORDERED.replace("\n", "\r\n")
    status, summary, _ = cli(capsys, "sync", saved(text), "-D", "FACTOR=3", "-o", "k.cpp")
    assert status == 0, summary
    new = Path("k.cpp").read_bytes().decode().splitlines(keepends=True)
    assert [line for line in new if "flag" not in line and "turn2" not in line] == text.splitlines(True)
    # Both tiles start free, so a load need not wait for the store just before it.
    assert "    set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID1);\r\n" in new
    assert_scales("k.cpp", 3, defines={"FACTOR": 3})


def test_sync_puts_a_set_beside_its_wait_where_a_function_is_shared():
    text = f"""{HEAD}
AICORE inline void work(Band& in, Rows& from, Rows& to, bool loads) {{
    if (loads) TLOAD(in, from);
    TMULS(in, in, 2.0f);
    if (!loads) TSTORE(to, in);
}}
__global__ AICORE void scale(__gm__ float* z, __gm__ float* x, int bands) {{
    Band band;
    TASSIGN(band, 0x0);
    for (int i = 0; i < bands; ++i) {{
        Rows from(x + i * 512), to(z + i * 512);
        work(band, from, to, true);
        work(band, from, to, false);
    }}
}}
"""
    result = asmvm.sync(asmvm.load(saved(text)))
    assert result.remaining == []
    assert {fix.location.source.name for fix in result.fixes} == {"k.cpp"}
    assert_scales(saved(result.text), 4)


def test_sync_restores_a_wait_with_the_authors_own_id():
    text = (PROGRAMS / "add.cpp").read_text()
    lacking = [line for line in text.split("\n") if "wait_flag(PIPE_MTE3, PIPE_V, id)" not in line]
    result = asmvm.sync(asmvm.load(saved("\n".join(lacking))))
    assert result.remaining == []
    added = [line.strip() for line in result.text.split("\n") if line not in lacking]
    assert added == ["wait_flag(PIPE_MTE3, PIPE_V, (event_t)id);"]


def test_sync_leaves_a_race_within_a_header_with_its_help(capsys):
    saved(UNORDERED, "scale.h")
    status, diff, report = cli(capsys, "sync", saved('#include "scale.h"\n'), "-D", "FACTOR")
    assert (status, diff) == (1, "")
    assert "set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);" in report
    assert "nor within an included file" in report


@pytest.mark.parametrize(("words", "reason"), [(["-o", "k.asm"], "ending `.cpp`"), (["--trim"], "not trim")])
def test_sync_refuses_what_it_cannot_write(capsys, words, reason):
    shutil.copy(PROGRAMS / "faulty" / "reload.cpp", "k.cpp")
    status, _, error = cli(capsys, "sync", "k.cpp", *words)
    assert status == 2
    assert reason in error


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_every_line_that_a_help_may_give_compiles(arch):
    spelling = CppSpelling(built_in(arch))
    offered = [plans.SetFlag("V", "S", 1), plans.WaitFlag("V", "S", 1), plans.Barrier("ALL")]
    offered += [plans.CacheFlush(), plans.CacheDrain()]
    offered += [fixes.CrossFlag("MTE3", 10, waits, among_alike=True) for waits in (False, True)]
    offered += [plans.AcquireLock("V", 3), plans.ReleaseLock("V", 3)] * (arch == "3510")
    lines = "\n".join([*map(spelling.statement, offered), spelling.role("flush", "x[3]")])
    text = f"#include <pto/pto-inst.hpp>\n__global__ AICORE void k(__gm__ int* x) {{\n{lines}\n}}\n"
    debugger = asmvm.Debugger(asmvm.load(saved(text), arch=arch), seed=0)
    mnemonics = ["set_flag", "wait_flag", "pipe_barrier", "DSB", "set_cross_flag", "wait_cross_flag"]
    assert [len(debugger.break_at(each).conditions) for each in (*mnemonics, "DCCI")] == [1] * 6 + [2]


def line_of(debugger):
    return debugger.where().source.strip()


def test_next_goes_over_a_call_in_both_directions():
    debugger = asmvm.Debugger(asmvm.load(saved(CALLING)), {"trips": 3})
    debugger.break_at(19, "i == 1")
    debugger.resume()
    assert (line_of(debugger), debugger.where().calls) == ("triple(band, 100);", ())
    assert [debugger.value(text) for text in ("i", "band[0, 0]")] == [1, 3]
    debugger.next()
    assert (line_of(debugger), debugger.value("band[0, 0]")) == ("pipe_barrier(PIPE_ALL);", 9)
    debugger.delete()
    debugger.previous()
    assert (line_of(debugger), debugger.value("band[0, 0]")) == ("triple(band, 100);", 3)


def test_a_function_is_entered_walked_and_left():
    debugger = asmvm.Debugger(asmvm.load(saved(CALLING)), {"trips": 2})
    debugger.until(19)
    steps = debugger.steps
    debugger.step()
    assert (line_of(debugger), debugger.steps) == ("TMULS(tile, tile, 1.5f);", steps)
    debugger.next()
    assert [debugger.value(text) for text in ("i", "tile[0, 0]")] == [100, 1.5]
    debugger.frame = 1
    assert (line_of(debugger), debugger.value("i")) == ("triple(band, 100);", 0)
    debugger.frame = 0
    debugger.finish()
    assert line_of(debugger) == "pipe_barrier(PIPE_ALL);"
    debugger.break_at("triple")
    assert [debugger.resume().reason for _ in range(2)] == ["breakpoint", "end"]


def test_a_breakpoint_on_the_kernel_stops_each_block():
    debugger = asmvm.Debugger(asmvm.load(saved(CALLING)), {"trips": 1}, blocks=2)
    debugger.break_at("powers")
    assert (debugger.resume().reason, debugger.core) == ("breakpoint", 1)


def test_expect_compares_in_the_shape_of_the_given_array(capsys):
    x = np.arange(16 * 64, dtype=np.float32).reshape(16, 64)
    np.save("x.npy", x)
    x[3, 5] = 0.5
    np.save("wrong.npy", 2 * x)
    given = [word for name in "xyz" for word in ("--in", f"{name}=x.npy")]
    status, _, error = cli(capsys, "run", "cpp/add", *given, "--in", "bands=1", "--expect", "z=wrong.npy")
    assert status == 1
    assert "TSTORE wrote the first wrong element, `z[3, 5]`" in error


def test_a_tile_of_an_array_is_chosen_by_an_expression():
    x = np.arange(3 * 16 * 64, dtype=np.float32).reshape(3, 16, 64)
    debugger = asmvm.Debugger(asmvm.load(PROGRAMS / "add.cpp"), {"z": x, "x": x, "y": -x, "bands": 3})
    debugger.break_at("TADD", "i == 2")
    debugger.resume()
    np.testing.assert_array_equal(debugger.value("left[i % 2]"), x[2])
    assert debugger.value("right[1][3, 5]") == -x[1, 3, 5]
    assert debugger.value("left[0][3, 5] - right[1][3, 5]") == float(x[2, 3, 5]) + float(x[1, 3, 5])
    with pytest.raises(asmvm.KernelError, match="`left` has no tile 2"):
        debugger.value("left[i]")
