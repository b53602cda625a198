"""A `.pto` file through the Python interface, the commands and the debugger."""

import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import asmvm
from asmvm import registry
from asmvm.cli import main
from asmvm.plugin import FrontEnd, Line, Location, Translation, hookimpl

TILE = "!pto.tile_buf<vec, 1x32xf32>"
PART = "!pto.partition_tensor_view<1x32xf32>"
VIEW = "!pto.tensor_view<?x?xf32>"
FUNCTION = f"""\
  func.func @double(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %rows: index) {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %xs = pto.make_tensor_view %x, shape = [%rows, %c32], strides = [%c32, %c1] : {VIEW}
    %zs = pto.make_tensor_view %z, shape = [%rows, %c32], strides = [%c32, %c1] : {VIEW}
    %row = pto.alloc_tile : {TILE}
    scf.for %i = %c0 to %rows step %c1 {{
      %from = pto.partition_view %xs, offsets = [%i, %c0], sizes = [%c1, %c32] : {VIEW} -> {PART}
      %into = pto.partition_view %zs, offsets = [%i, %c0], sizes = [%c1, %c32] : {VIEW} -> {PART}
      pto.tload ins(%from : {PART})
                outs(%row : {TILE})
      pto.tadd ins(%row, %row : {TILE}, {TILE}) outs(%row : {TILE})
      pto.tstore ins(%row : {TILE}) outs(%into : {PART})
    }}
    return
  }}
"""
DOUBLE = f'module attributes {{pto.target_arch = "a5"}} {{\n{FUNCTION}}}\n'
BOTH = f"module {{\n{FUNCTION}{FUNCTION.replace('@double', '@square').replace('tadd', 'tmul')}}}\n"
LOAD, ADD = 12, 14
X = np.arange(96, dtype=np.float32)
INPUTS = {"x": X, "z": np.zeros_like(X), "rows": 3}
ARGUMENTS = "--in", "x=x.npy", "--in", "z=x.npy", "--in", "rows=3"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("double.pto").write_text(DOUBLE)
    Path("both.pto").write_text(BOTH)
    np.save("x.npy", X)


@pytest.fixture
def cli(capsys):
    def call(*words):
        with pytest.raises(SystemExit) as caught:
            main(words)
        return caught.value.code, *capsys.readouterr()

    return call


def test_arrays_size_the_buffers_and_the_kernel_pickles():
    kernel = pickle.loads(pickle.dumps(asmvm.load("double.pto")))
    assert (kernel.arch, [each.name for each in kernel.parameters]) == ("3510", ["x", "z", "rows"])
    for rows in (3, 1):
        x = X[: 32 * rows]
        result = kernel.run([x, np.zeros_like(x), rows])
        np.testing.assert_array_equal(result.outputs["z"], 2 * x)
    assert any("order" in assumption for assumption in result.assumptions)


def test_overrides_and_a_race_on_the_files_own_lines():
    kernel = pickle.loads(pickle.dumps(asmvm.load("double.pto", arch="a3", sync="manual")))
    assert kernel.arch == "2201"
    with pytest.raises(asmvm.KernelError) as caught:
        kernel.run(INPUTS)
    race = caught.value.diagnostics[0]
    assert (race.code, race.file, race.line) == ("race", "double.pto", ADD)
    assert LOAD in [note.line for note in race.notes]
    assert "pto.tadd ins(" in str(race)


def test_entry_picks_a_function(cli):
    np.testing.assert_array_equal(asmvm.load("both.pto", entry="square").run(INPUTS).outputs["z"], X * X)
    assert cli("run", "both.pto", "--entry", "square", *ARGUMENTS, "--out", "z=z.npy")[0] == 0
    np.testing.assert_array_equal(np.load("z.npy"), X * X)
    status, _, err = cli("check", "both.pto", "--entry", "sqare")
    assert (status, "square" in err) == (2, True)
    assert cli("run", "rowsum", "--entry", "square")[0] == 2


def test_import_runs_to_the_same_bits(cli):
    status, text, _ = cli("import", "both.pto", "--entry", "square")
    assert (status, cli("import", "both.pto", "--entry", "square", "-o", "k.asm")[0]) == (0, 0)
    assert Path("k.asm").read_text() == text
    np.testing.assert_array_equal(asmvm.load("k.asm").run(INPUTS).outputs["z"], X * X)


@pytest.mark.parametrize("inputs", [{}, {"rows": 200}, {"x": X}])
def test_import_keeps_the_assumptions(cli, inputs):
    cli("import", "both.pto", "-o", "k.asm")
    original, imported = (asmvm.load(name).run(inputs, seed=0) for name in ("both.pto", "k.asm"))
    assert imported.assumptions == original.assumptions
    assert "ran `double`; the file has 1 other kernel too" in imported.assumptions
    np.testing.assert_array_equal(imported.outputs["z"], 2 * original.outputs["x"])


def test_a_number_fills_a_pointer_whose_length_follows_a_scalar(cli):
    assert (
        cli("run", "double.pto", "--in", "x=2", "--in", "z=0", "--in", "rows=200", "--out", "z=z.npy")[0] == 0
    )
    assert np.load("z.npy").tolist() == [4] * 200 * 32


def test_a_refused_import_writes_nothing(cli):
    Path("bad.pto").write_text(DOUBLE.replace("pto.tadd ins(", "pto.tadd ins(("))
    Path("k.asm").write_text("NOP")
    status, _, err = cli("import", "bad.pto", "-o", "k.asm")
    assert (status, f"bad.pto:{ADD}:" in err) == (1, True)
    assert cli("import", "absent.pto")[0] == cli("import", "k.asm")[0] == 2
    assert cli("import", "double.pto", "--arch", "nonesuch")[0] == 2
    assert cli("import", "double.pto", "-o", "double.pto")[0] == 2
    assert (Path("k.asm").read_text(), Path("double.pto").read_text()) == ("NOP", DOUBLE)


def test_the_debugger_shows_the_files_own_lines(cli):
    Path("script").write_text(f"break {ADD}\ncontinue\ncontinue\nwhere\nlist 1\nprint row[0, 0]\nquit\n")
    _, out, _ = cli("debug", "double.pto", *ARGUMENTS, "-x", "script")
    assert f"double.pto:{ADD}  pto.tadd" in out
    assert "1 | module attributes" in out
    assert "32" in out.splitlines()[-1] + out.splitlines()[-2]


def test_assembly_does_not_import_the_parser():
    code = "import asmvm, sys; asmvm.assemble('NOP'); print([m for m in sys.modules if '.pto.' in m])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def install(monkeypatch, translate, suffix=".toy"):
    plugin = SimpleNamespace(asmvm_front_ends=hookimpl(lambda: [FrontEnd(suffix, translate)]))
    ours = {name: lambda name=name: sys.modules[name] for name in ("asmvm_isa", "asmvm_ascend", "asmvm_pto")}
    registry.installed()
    plugins = registry.Registry(ours | {"toy": lambda: plugin})
    monkeypatch.setattr(registry, "installed", lambda: plugins)
    return plugins


def each_line_twice(source, entry, arch):
    places = [Location(source, number, 1, len(text)) for number, text in enumerate(source.lines, 1)]
    return Translation([Line(place.text, place) for place in places for _ in range(2)])


def test_a_line_that_became_several_is_one_stop(cli, monkeypatch):
    install(monkeypatch, each_line_twice)
    Path("k.toy").write_text("NOP\nNOP\nNOP\nNOP\n")
    Path("script").write_text("break 2\nbreak 4\nnext\nnext\ncontinue\nquit\n")
    _, out, _ = cli("debug", "k.toy", "-x", "script")
    stops = [line for line in out.splitlines() if line.startswith("k.toy:")]
    assert stops == [f"k.toy:{line}  NOP  [step {2 * line - 2}]" for line in (1, 2, 3, 4)]


@pytest.mark.parametrize("translate", [lambda *_: 1 / 0, lambda *_: "NOP"])
def test_a_broken_front_end_is_blamed(monkeypatch, translate):
    install(monkeypatch, translate)
    Path("k.toy").write_text("NOP")
    with pytest.raises(asmvm.KernelError, match=r"error\[plugin\].*plugin `toy`"):
        asmvm.load("k.toy")


@pytest.mark.parametrize("suffix", [".PTO", ".asm", "toy"])
def test_a_suffix_that_is_taken_or_malformed(monkeypatch, suffix):
    plugins = install(monkeypatch, each_line_twice, suffix)
    assert (list(plugins.problems), list(plugins.front_ends)) == (["toy"], [".pto"])


def test_the_guide_shows_what_import_writes(cli):
    guide = (Path(__file__).parents[2] / "docs" / "pto.md").read_text()
    original, assembly = (guide.split(f"```{kind}\n")[1].split("```")[0] for kind in ("mlir", "asm"))
    Path("guide.pto").write_text(original)
    assert cli("import", "guide.pto")[1] == assembly
    x = np.arange(128, dtype=np.float32)
    np.testing.assert_array_equal(asmvm.load("guide.pto").run([x]).outputs["x"], 2 * x)
