"""What a compiler's front end needs: call chains, the user's names, defines and include folders."""

import pickle
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import asmvm
from asmvm import registry
from asmvm.cli import main
from asmvm.plugin import FrontEnd, Line, Location, Source, Translation, hookimpl

MAIN = "int count;\nfor (row...) {\n  twice(a);\n}\ndone();\n"
HEADER = "void twice() {\n  first();\n  add(a);\n}\nvoid add() {\n  TADD(a, a, a);\n}\n"


def at(source, line):
    return Location(source, line, 1, len(source.lines[line - 1]))


def translate(source, entry, arch, request):
    """Stands for a compiler that has inlined `twice` and `add`, and renamed everything."""
    path = Path(request.include[0]) / "lib.h"
    header = Source(path.name, path.read_text())
    twice = (("twice", at(source, 3)),)
    variables = {"count": "r1 * 2", "row": "v7", "a": "t0"}
    fill = "" if request.defines.get("UNDEFINED") else ", fill=1"
    lines = [
        Line(".const TRIPS = 2\n.reg r1\n.out z f32[1, 8]", at(source, 1)),
        Line(f".sync auto\n.tile t0 ub f32[1, 8]{fill}", at(source, 1)),
        Line("FOR v7, 0, TRIPS", at(source, 2)),
        Line("r1 += 1", at(header, 2), twice, variables),
        Line("TADD t0, t0, t0\nTSTORE z, t0", at(header, 6), (*twice, ("add", at(header, 3))), variables),
        Line("ENDFOR", at(source, 4), variables=variables),
        Line("NOP", at(source, 5)),
    ]
    names = {"t0": "a", "v7": "row", "z": "ignored"}
    helps = {"uninit": "see the toy's manual"}
    return Translation(lines, helps=helps, names=names, files=[str(path)], defines=["UNDEFINED"])


@pytest.fixture(autouse=True)
def toy(monkeypatch, tmp_path):
    plugin = SimpleNamespace(asmvm_front_ends=hookimpl(lambda: [FrontEnd([".toy", ".TOYS"], translate)]))
    registry.installed()
    ours = {name: lambda name=name: sys.modules[name] for name in ("asmvm_isa", "asmvm_ascend")}
    plugins = registry.Registry(ours | {"toy": lambda: plugin})
    monkeypatch.setattr(registry, "installed", lambda: plugins)
    monkeypatch.chdir(tmp_path)
    Path("lib").mkdir()
    Path("lib/lib.h").write_text(HEADER)
    for name in ("k.toy", "k.toys"):
        Path(name).write_text(MAIN)


def cli(capsys, *words):
    with pytest.raises(SystemExit) as caught:
        main(words)
    return caught.value.code, *capsys.readouterr()


@pytest.mark.parametrize("file", ["k.toy", "k.toys"])
def test_defines_that_it_does_not_take_override_constants(file):
    kernel = asmvm.load(file, include="lib", defines={"UNDEFINED": 0, "TRIPS": 3})
    assert pickle.loads(pickle.dumps(kernel)).run().outputs["z"].tolist() == [[8] * 8]
    with pytest.raises(asmvm.KernelError, match="`OTHER` cannot be overridden"):
        asmvm.load(file, include="lib", defines={"OTHER": 1})


def test_a_diagnostic_shows_the_calls_and_the_users_names():
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.load("k.toy", include=[Path("lib")], defines={"UNDEFINED": 1}).run()
    found = caught.value.diagnostics[0]
    assert (found.code, found.file, found.line) == ("uninit", "lib.h", 6)
    calls = [(note.message, note.file, note.line) for note in found.notes if "call" in note.message]
    assert calls[-2:] == [("in this call of `add`", "lib.h", 3), ("in this call of `twice`", "k.toy", 3)]
    assert "`a[0, 0:8]`" in found.message and "t0" not in str(found)
    assert found.help.endswith("see the toy's manual")


def test_the_debugger_follows_the_calls_and_reads_the_users_variables():
    debugger = asmvm.Debugger(asmvm.load("k.toy", include="lib"))
    debugger.until("lib.h:6")
    where = debugger.where()
    assert [(name, place.line) for name, place in where.calls] == [("twice", 3), ("add", 3)]
    assert where.counters == [("row", 0)]
    assert [debugger.value(text) for text in ("count + 1", "row", "a[0, 0]")] == [3, 0, 1]
    debugger.until("twice")
    assert [name for name, _ in debugger.where().calls] == ["twice"]
    debugger.finish()
    assert (debugger.where().file, debugger.where().line, debugger.where().calls) == ("k.toy", 4, ())
    assert debugger.value("count") == 4


@pytest.mark.parametrize("command", [["import", "-o", "lib/lib.h"], ["run", "--out", "z=lib/lib.h"]])
def test_no_output_overwrites_a_file_that_it_read(capsys, command):
    status, _, error = cli(capsys, command[0], "k.toy", "-I", "lib", *command[1:])
    assert (status, Path("lib/lib.h").read_text()) == (2, HEADER)
    assert "which is read too" in error


def test_assembly_includes_from_the_folders_after_its_own(capsys):
    Path("k.asm").write_text('.include "n.inc"\nPRINT N\n')
    Path("lib/n.inc").write_text(".const N = 41")
    assert "41" in cli(capsys, "run", "k.asm", "-I", "lib")[1]
    Path("n.inc").write_text(".const N = 42")
    assert "42" in cli(capsys, "run", "k.asm", "-I", "lib")[1]
    assert "there is no folder `lbi`" in cli(capsys, "run", "k.asm", "-I", "lbi")[2]
