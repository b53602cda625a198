"""What the debugger shows of a stopped machine, and whom a failed `--expect` names."""

import json
import subprocess
import sys

import numpy as np
import pytest

import asmvm
from asmvm.diagnostics.model import Fault
from asmvm.tools.debugger.session import Debugger
from asmvm.tools.debugger.views import activity, memory, values

BANDS = """\
.sync auto
.in x f32[8, 8]
.out z f32[8, 8]
.tile a ub f32[4, 8] @ 0, valid=[2, 8]
.tile b ub f32[4, 8] @ 64
.tile c ub f32[8] @ 512, fill=1
FOR i, 0, 3
    TLOAD a, x[2 * i, 0]
    TSTORE z[2 * i, 0], a
ENDFOR
TSTORE z[1:2, :], c
"""
X = np.arange(64, dtype=np.float32).reshape(8, 8)


@pytest.fixture(autouse=True)
def terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")


def stopped(text, line=None, inputs=None, **options):
    debugger = Debugger(asmvm.assemble(text), inputs, **options)
    if line:
        debugger.until(line)
    while not (line or debugger.finished):
        debugger.resume()
    return debugger


def seen(view, debugger, *arguments):
    lines = ("".join(text for text, _ in line) for line in view(debugger._focus, *arguments))
    return "\n".join(" ".join(line.split()) for line in lines)


@pytest.fixture
def bands():
    return stopped(BANDS, inputs={"x": X})


def test_values_are_copies_and_know_what_is_undefined(bands):
    bands.value("a")[...] = 0
    np.testing.assert_array_equal(bands.value("a"), X[4:6])
    assert bands.value("x[1, 2]") == 10
    assert bands.undefined("z").all(axis=1).tolist() == [False] * 6 + [True] * 2


def test_print_marks_what_is_undefined_or_outside(bands):
    text = seen(values.printed, bands, "a[1:3, 0:2]")
    assert "valid [2, 8] of [4, 8]" in text
    assert "1 40 41\n2 (?) (?)" in text


@pytest.mark.parametrize(
    ("text", "form", "wanted"),
    [
        ("c[0]", "x", "0x3f800000"),
        ("c[0]", "u32", str(0x3F800000)),
        ("c[0:2]", "u16", f"0 {0x3F80} 0 {0x3F80}"),
        ("0x40000000", "f32", "= 2"),
        ("250 + 5", "x", "0xff"),
    ],
)
def test_print_in_other_forms(bands, text, form, wanted):
    assert seen(values.printed, bands, text, form).endswith(wanted)


def test_large_arrays_fit_the_terminal_and_hide_no_nan():
    x = np.random.default_rng(0).normal(size=(300, 500)).astype(np.float32)
    x[100, 100], x[200, 400] = np.nan, np.inf
    debugger = stopped(".in x f32[300, 500]\nNOP", inputs={"x": x})
    for view in (values.printed, values.shown):
        lines = view(debugger._focus, "x")
        assert len(lines) < 24
        assert max(sum(len(text) for text, _ in line) for line in lines) <= 80
    picture = "".join(line for line in seen(values.shown, debugger, "x").splitlines() if line[0].isdigit())
    assert (picture.count("N"), picture.count("I")) == (1, 1)


def test_heat_map_shows_a_tile_to_its_capacity(bands):
    assert "2 ········\n3 ········" in seen(values.shown, bands, "a")
    assert "? undefined (32)" in seen(values.shown, bands, "b")


def test_who_follows_partial_overwrites(bands):
    assert [(each.line, each.counters, len(each.elements)) for each in bands.who("z")] == [
        (9, (("i", 0),), 8),
        (11, (), 8),
        (9, (("i", 1),), 16),
        (9, (("i", 2),), 16),
        (None, (), 16),
    ]
    assert "TLOAD wrote a[0:2, 0:8] (i = 2)\nline 8" in seen(values.authors, bands, "a")
    assert [bands.who(text)[0].kind for text in ("b", "c", "x[0, 0]")] == ["nothing", "fill", "input"]


def test_who_names_every_block_that_added():
    text = ".sync auto\n.blocks 2\n.inout z f32[8] = 0\n.tile c ub f32[8], fill=1\nTSTORE z, c, atomic=add"
    found = {(each.kind, each.circumstances) for each in stopped(text).who("z[3]")}
    assert found == {("atomic", "block 0"), ("atomic", "block 1")}


def test_inside_a_vector_function():
    text = (
        ".arch 3510\n.tile a ub f32[128]\n.vreg f32 v, w\n.preg f32 p\nVF\nRMASK p, all\nFOR i, 0, 2\n"
        "RDUP v, i + 5, p\nRSTORE a[64 * i], v, p\nENDFOR\nENDVF"
    )
    debugger = stopped(text, 11)
    assert debugger.value("v").tolist() == [6] * 64
    assert (debugger.undefined("v").any(), debugger.undefined("w").all()) == (False, True)
    assert "p[0] 1 1" in seen(values.printed, debugger, "p")
    assert "64 on" in seen(values.registers, debugger)
    assert debugger.who("a[70]")[0].counters == (("i", 1),)
    debugger.resume()
    assert [(each.line, each.counters) for each in debugger.who("a[70]")] == [(9, ())]


def test_diff_and_save(bands, tmp_path):
    path = str(tmp_path / "a.npy")
    bands.save("a", path)
    np.testing.assert_array_equal(np.load(path), X[4:6])
    assert not bands.diff("a", path)
    assert bands.diff("z[0:2, :]", X[:2]).wrong.sum(axis=1).tolist() == [0, 8]
    assert "x[2, 0] is 16 instead of 32" in seen(values.difference, bands, "x[2:4, :]", path)


def test_pipes_flags_cache_and_cores():
    text = (
        ".inout z i32[16] = 0\n.tile a ub f32[8]\nset_flag V, MTE3, 1\nwait_flag MTE2, V, 0\n"
        "TEXPANDS a, 1.0\nST z[2], 7\nset_flag MTE2, V, 0"
    )
    debugger = stopped(text, 7)
    assert "V waits for flag `MTE2, V, 0`; 2 queued\nline 4" in seen(activity.pipes, debugger)
    assert "MTE2, V, 0 clear, awaited by V\nflag V, MTE3, 1 set" in seen(activity.flags, debugger)
    assert "dirty [2] is 7 here, 0 in GM" in seen(memory.cache, debugger)
    assert "ready line 7" in seen(activity.cores, debugger)
    assert debugger.who("z[2]")[0].kind == "cached"


def test_memory_map(bands):
    text = seen(memory.memory_map, bands, "UB")
    assert "0x00040 to 0x000c0 b 128 bytes f32[4, 8] overlaps a" in text
    assert "0x000c0 to 0x00200 (free) 320 bytes" in text


def test_mistakes(bands):
    for view, *arguments in [(values.printed, "a", "q"), (values.shown, "1"), (memory.memory_map, "l9")]:
        with pytest.raises(Fault):
            view(bands._focus, *arguments)
    with pytest.raises(asmvm.KernelError, match="window of that shape"):
        bands.diff("a", X)
    with pytest.raises(asmvm.KernelError, match="checks off"):
        stopped(BANDS, inputs={"x": X}, check=False).who("z")


@pytest.mark.parametrize(
    ("wrong_row", "line", "words"),
    [(3, 9, "TSTORE wrote the first wrong element, `z[3, 0]` (i = 1)"), (6, 3, "nothing has written")],
)
def test_a_failed_expect_names_the_author(tmp_path, wrong_row, line, words):
    wanted = X.copy()
    wanted[1], wanted[wrong_row] = 1, -1
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "z.npy", wanted)
    (tmp_path / "k.asm").write_text(BANDS)
    call = [sys.executable, "-m", "asmvm", "run", "k.asm", "--in", "x=x.npy", "--expect", "z=z.npy", "--json"]
    call += ["--allow", "unwritten"]
    done = subprocess.run(call, cwd=tmp_path, capture_output=True, text=True, check=False)
    (failure,) = (each for each in json.loads(done.stdout)["diagnostics"] if each["code"] == "expect")
    assert failure["notes"][0]["line"] == line
    assert words in failure["notes"][0]["message"]
