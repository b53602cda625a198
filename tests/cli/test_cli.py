import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest

import asmvm
from asmvm.api import compare, datafiles
from asmvm.cli import main, progress
from asmvm.diagnostics.model import Fault
from asmvm.registry import catalog
from asmvm_isa import dtypes

ASMVM = [sys.executable, "-m", "asmvm"]
COPY = """\
.arch cpu
.const T = f32
.const ROWS = 2
.in   x T[ROWS, 32]
.out  y T[ROWS, 32]
.tile a ub T[1, 32], slots=ROWS
FOR i, 0, ROWS
    TLOAD a[i], x[i, 0]
    set_flag MTE2, MTE3, 0
    wait_flag MTE2, MTE3, 0
    TSTORE y[i, 0], a[i]
ENDFOR
"""
RACY = re.sub(r".*_flag.*\n", "", COPY)
X = np.arange(64, dtype=np.float32).reshape(2, 32)


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("copy.asm").write_text(COPY)
    Path("racy.asm").write_text(RACY)
    np.save("x.npy", X)


@pytest.fixture
def cli(capsys):
    def call(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return Done(stop.value.code, *capsys.readouterr())

    return call


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_summary_says_what_the_verdict_rests_on(cli):
    done = cli("run copy.asm")
    assert (done.status, done.err) == (0, "")
    assert re.match(r"copy.asm on cpu: \d+ instructions, clean\n  y f32\[2, 32\] = \[", done.out)
    assert "random" in done.out
    done = cli("run copy.asm --in x=x.npy")
    assert "[0, 1, 2, 3, 4, 5, ...]" in done.out
    assert "random" not in done.out


def test_an_unchecked_run_is_not_called_clean(cli):
    done = cli("run racy.asm --no-check")
    assert done.status == 0
    assert "not checked" in done.out
    assert "clean" not in done.out


def test_a_fault_goes_to_standard_error_and_leaves_files_alone(cli):
    Path("y.npy").write_text("precious")
    done = cli("run racy.asm --out y=y.npy")
    assert done.status == 1
    assert "error[race]" in done.err
    assert "\x1b" not in done.err + done.out
    assert "not written" in done.out
    assert Path("y.npy").read_text() == "precious"


def test_strict_fails_on_a_warning(cli):
    Path("doubtful.asm").write_text(
        ".tile l0 l0c f32[16, 16], fill=1\n.work w f32[16, 16]\nTSTORE w, l0\nTSTORE w, l0"
    )
    done = cli("run doubtful.asm")
    assert (done.status, done.err.count("warning[race]")) == (0, 1)
    assert cli("run doubtful.asm --strict").status == 1


def test_numbers_for_parameters_and_buffers(cli):
    Path("say.asm").write_text(
        ".param n i32\n.param s f32\n.in x i32[4]\n.reg r\nLD r, x[3]\nPRINT n, s, r\n"
    )
    report = strict_json(cli("run say.asm --in n=0x10 --in s=2.5 --in x=-7 --json").out)
    assert report["printed"].split() == ["16", "2.5", "-7"]
    assert cli("run say.asm --in n=1").status == 2
    assert cli("run say.asm --in n=1 --seed 3").status == 0
    assert cli("run say.asm --in x=0.5 --seed 3").status == 2


@pytest.mark.parametrize("array", [np.asfortranarray(X), X.astype(">f4")], ids=["column-major", "big-endian"])
def test_any_order_of_npy(cli, array):
    np.save("odd.npy", array)
    assert cli("run copy.asm --in x=odd.npy --out y=y.npy").status == 0
    np.testing.assert_array_equal(np.load("y.npy"), X)


@pytest.mark.parametrize("suffix", ["npy", "bin"])
@pytest.mark.parametrize(
    ("name", "kind"),
    [("bf16", ml_dtypes.bfloat16), ("f8e4m3", ml_dtypes.float8_e4m3fn), ("f8e5m2", ml_dtypes.float8_e5m2)],
)
def test_types_that_numpy_lacks_come_back(cli, name, kind, suffix):
    np.save("x.npy", X.astype(kind))
    run = f"run copy.asm -D T={name} --json"
    assert cli(f"{run} --in x=x.npy --out y=y.{suffix}").status == 0
    assert Path(f"y.{suffix}").read_bytes().endswith(X.astype(kind).tobytes())
    done = cli(f"{run} --in x=y.{suffix} --expect y=x.npy --rtol 0")
    assert done.status == 0
    assert strict_json(done.out)["outputs"]["y"]["first"] == [0, 1, 2, 3, 4, 5]


def test_a_raw_file_sizes_one_open_dimension(cli):
    np.ones((5, 32), "<f4").tofile("x.bin")
    done = cli("run copy.asm --in x=x.bin --out y=y.bin --expect y=x.bin")
    assert "ROWS = 5" in done.out
    assert Path("y.bin").read_bytes() == Path("x.bin").read_bytes()
    done = cli("run copy.asm --in x=x.bin -D ROWS=2")
    assert done.status == 2
    assert "has 640 bytes, but `x` is f32[2, 32], which takes 256 bytes" in done.err

    Path("open.asm").write_text(".const C = 32\n.inout x f32[?, C]\n")
    assert "x f32[5, 32]" in cli("run open.asm --in x=x.bin").out
    Path("two.asm").write_text(".const R = 1\n.const C = 32\n.inout x f32[R, C]\n")
    assert "-D R=... -D C=..." in cli("run two.asm --in x=x.bin").err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("absent.asm", "no such file"),
        ("folder", "directory"),
        ("rowsun", "did you mean `rowsum`?"),
        ("copy.asm --in x=absent.npy", "no such file"),
        ("copy.asm --in x=folder", "is a directory"),
        ("copy.asm --in x=copy.asm", "what format"),
        ("copy.asm --in x=empty.npy", "not a `.npy` file"),
        ("copy.asm --in x=short.npy", "cut short"),
        ("copy.asm --in x=crlf.npy", "1 byte more than"),
        ("copy.asm --in x=pickled.npy", "never unpickled"),
        ("copy.asm --in x=odd.bin", "5 bytes"),
        ("copy.asm --in x=numpy.bin", "not raw"),
        ("copy.asm --in x=wide.npy", "f32"),
        ("copy.asm --in z=x.npy", "no input `z`"),
        ("copy.asm --in x", "NAME=PATH"),
        ("copy.asm --in x=1 --in x=2", "twice"),
        ("copy.asm --out x=y.npy", "no output `x`"),
        ("copy.asm --out y=folder", "is a directory"),
        ("copy.asm --out y=absent/y.npy", "no such file"),
        ("copy.asm --expect y=absent.npy", "no such file"),
        ("copy.asm --rtol nan", "tolerance"),
        ("copy.asm --arch z80", "no architecture"),
        ("copy.asm --blocks 0", "blocks"),
        ("copy.asm --frobnicate", "--frobnicate"),
    ],
)
def test_a_wrong_call_is_explained(cli, line, cause):
    os.mkdir("folder")
    Path("empty.npy").touch()
    Path("short.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
    Path("crlf.npy").write_bytes(Path("x.npy").read_bytes().replace(b"\n", b"\r\n", 1))
    Path("numpy.bin").write_bytes(Path("x.npy").read_bytes())
    Path("odd.bin").write_bytes(bytes(5))
    np.save("pickled.npy", np.array([{}]))
    np.save("wide.npy", X.astype(np.float64))
    done = cli(f"run {line}")
    assert (done.status, done.out) == (2, "")
    assert cause in done.err
    done = cli(f"run {line} --json")
    assert (done.status, done.err) == (2, "")
    assert strict_json(done.out)["ok"] is False


def test_no_file_changes_unless_all_can():
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(Fault, match="cannot write"):
        datafiles.write({"x.npy": X + 1, "absent/y.npy": X})
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_expectation_names_the_worst_element(cli):
    wrong = X.astype(np.float64)
    wrong[0, 3] += 0.5
    wrong[1, 7] += 2
    np.save("wrong.npy", wrong)
    done = cli("run copy.asm --in x=x.npy --expect y=wrong.npy")
    assert done.status == 1
    assert "2 of 64 elements differ" in done.err
    assert "at [1, 7], is 39 instead of 41" in done.err
    assert cli("run copy.asm --in x=x.npy --expect y=wrong.npy --atol 2").status == 0
    np.save("flat.npy", X[0])
    assert cli("run copy.asm --in x=x.npy --expect y=flat.npy").status == 1


@pytest.mark.parametrize(
    ("dtype", "got", "expected", "matches"),
    [
        (dtypes.F32, [np.nan, np.inf, -0.0], [np.nan, np.inf, 0.0], True),
        (dtypes.F32, [np.nan], [1], False),
        (dtypes.F32, [1], [np.nan], False),
        (dtypes.F32, [1], [np.inf], False),
        (dtypes.F32, [-np.inf], [np.inf], False),
        (dtypes.F32, [1.001], [1], False),
        (dtypes.F16, [1.001], [1], True),
        (dtypes.BF16, [0.002, 0.001], [0.001, 0.002], False),
        (dtypes.I64, [2**62 + 1], [2**62], False),
        (dtypes.U8, [0], [255], False),
        (dtypes.U8, [], [], True),
    ],
)
def test_default_tolerance(dtype, got, expected, matches):
    got, expected = np.array(got, dtype.numpy), np.array(expected, dtype.numpy)
    assert (compare.difference(got, expected, compare.tolerance(dtype, expected)) is None) == matches


def test_json_of_a_failed_run_has_no_nan(cli):
    Path("stop.asm").write_text('.out y f32[2]\nPRINT "hello"\n.reg r\nr = BLOCK_IDX\nASSERT r, "no"\n')
    done = cli("run stop.asm --json")
    report = strict_json(done.out)
    assert (done.status, done.err, report["ok"], report["printed"]) == (1, "", False, "hello\n")
    assert [(each["code"], each["line"]) for each in report["diagnostics"]] == [("assert", 5)]
    assert report["outputs"]["y"]["first"] == ["nan", "nan"]


def test_a_long_run_shows_progress_on_a_terminal(cli, monkeypatch):
    Path("long.asm").write_text("FOR i, 0, 5000\nENDFOR\n")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    assert cli("run long.asm").err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "instructions so far" in cli("run long.asm").err


def test_colour_needs_a_terminal_and_consent(cli, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[" in cli("explain nothing").err
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in cli("explain nothing").err


def endless(*options):
    Path("endless.asm").write_text(".out y f32[1]\nFOR i, 0, 1 << 40\nPRINT i\nENDFOR\n")
    process = subprocess.Popen(
        [*ASMVM, "run", "endless.asm", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert process.stdout.readline() == "0\n"
    return process


def test_ctrl_c_says_where_the_run_was():
    with endless("--out", "y=y.npy") as process:
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=30)
    assert process.returncode == 130
    assert re.search(r"endless.asm:[34]", err)
    assert "i = " in err
    assert not Path("y.npy").exists()


def test_a_closed_pipe_is_quiet():
    with endless() as process:
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 141


def test_a_run_imports_nothing_that_it_does_not_need():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *ASMVM[1:], "run", "copy.asm"], capture_output=True, text=True
    )
    assert done.returncode == 0
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"rich", "asmvm.registry.pages", "asmvm.registry.catalog"}


def test_an_example_can_be_listed_copied_and_run(cli):
    assert re.search(r"^rowsum +\w", cli("examples").out, re.MULTILINE)
    Path("mine.asm").write_text(cli("examples rowsum").out)
    assert cli("run mine.asm").status == cli("run rowsum").status == 0
    Path("rowsum").write_text(RACY)
    assert cli("run rowsum").status == 1


def test_every_code_that_is_raised_is_explained(cli):
    sources = [*Path(asmvm.__file__).parent.rglob("*.py"), *Path(dtypes.__file__).parent.rglob("*.py")]
    raised = {
        code for path in sources for code in re.findall(r'Fault\(\s*"([a-z-]+)"', path.read_text("utf-8"))
    }
    assert {"operand", "expect"} <= raised <= set(catalog.entries())
    for code in catalog.entries():
        assert f"[{code}]" in cli(f"explain {code}").out


@pytest.mark.parametrize(
    ("line", "status", "text"),
    [
        ("", 0, "Commands:"),
        ("--version", 0, f"asmvm {asmvm.__version__}"),
        ("rnu", 2, "did you mean `run`?"),
        ("copy.asm", 2, "asmvm run copy.asm"),
        ("archs", 0, "3510"),
        ("archs a2", 0, "192 KiB"),
        ("archs z80", 2, "no architecture"),
        ("ops", 0, "TROWSUM"),
        ("ops tadd --arch a5", 0, "3510"),
        ("ops TROWSUN", 2, "did you mean `TROWSUM`?"),
        ("explain", 0, "leftover-flag"),
        ("explain error[race]", 0, "wait_flag"),
        ("explain rase", 2, "did you mean `race`?"),
        ("examples rowsun", 2, "did you mean `rowsum`?"),
    ],
)
def test_looking_things_up(cli, line, status, text):
    done = cli(line)
    assert done.status == status
    assert text in (done.err if status else done.out)
