"""`asmvm exec`: whole programs, with their launches and their calls of the runtime."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from asmvm.cli import main
from asmvm_cpp.host import stubs

HERE = Path(__file__).parent / "host"
PROGRAM = [str(HERE / "main.cpp"), str(HERE / "kernels.cpp"), str(HERE / "scaling.cpp")]
X = np.arange(128, dtype=np.float32)


@pytest.fixture
def run(capfd):
    def run(*words):
        with pytest.raises(SystemExit) as ended:
            main(["exec", *map(str, words)])
        return ended.value.code, *capfd.readouterr()

    return run


def shifted_twice():
    x = X.copy()
    x[:64] = 2.5 * x[32:96]
    x[8:72] = 2.5 * x[:64]
    return x


@pytest.mark.parametrize(
    ("what", "expected"),
    [
        ("plain", 2.5 * X),
        ("in-place", 2.5 * X),
        ("halves", np.r_[X[:64], 2.5 * X[:64]]),
        ("overlap", shifted_twice()),
        ("half-used", np.r_[2.5 * X[:64], X[64:]]),
        ("event", 6.25 * X),
        ("graph", 2.5**3 * X),
    ],
)
def test_values(run, what, expected):
    status, out, err = run(*PROGRAM, "--", what)
    assert (status, "on 2201: clean" in err) == (0, True), err
    np.testing.assert_array_equal(np.array(out.split(), np.float32), expected)


@pytest.mark.parametrize(
    ("what", "code", "line"),
    [
        ("racy", "race", "TSTORE(to, row)"),
        ("too-many", "out-of-bounds", "TLOAD(row, from)"),
        ("half-input", "uninit", "TSTORE(to, row)"),
        ("half-again", "uninit", "an earlier launch stored undefined data"),
        ("no-wait", "race", "ACL_MEMCPY_DEVICE_TO_HOST"),
        ("two-streams", "race", "scale<true>"),
        ("graph-unjoined", "race", "ACL_MEMCPY_DEVICE_TO_HOST"),
        ("freed", "out-of-bounds", "aclrtFree(z)"),
        ("past-end", "out-of-bounds", "4 bytes past its allocation"),
    ],
)
def test_a_fault_fails_a_program_that_exits_with_zero(run, what, code, line):
    status, _, err = run(*PROGRAM, "--", what)
    assert (status, f"error[{code}]" in err, line in err, "exited" in err) == (1, True, True, False), err


def test_unwritten_output_is_a_warning(run):
    status, _, err = run(*PROGRAM, "--", "half-output")
    assert (status, "warning[unwritten]: 256 of the 512 bytes" in err) == (0, True), err
    assert run(*PROGRAM, "--strict", "--", "half-output")[0] == 1
    assert "waived: 1 unwritten" in run(*PROGRAM, "--allow", "unwritten", "--", "half-output")[2]


@pytest.mark.parametrize(("what", "words"), [("fail", "status 7"), ("crash", "Segmentation fault")])
def test_the_program_fails(run, what, words):
    status, _, err = run(*PROGRAM, "--", what)
    assert (status, words in err) == (1, True), err


def test_a_kernel_may_stray_into_the_padding_that_its_chip_adds(run):
    status, _, err = run(*PROGRAM, "--", "padding")
    assert (status, "warning[out-of-bounds]: this launch reads up to 32 bytes past" in err) == (0, True), err
    assert "error[out-of-bounds]" in run(*PROGRAM, "--arch", "3510", "--", "padding")[2]


def test_every_kind_of_argument(run):
    status, out, err = run(HERE / "arguments.cpp")
    assert (status, out) == (0, f"{1 - 100 + 15 + 10} {1 - 20 + 300 + 4000} 77"), err
    assert "`out` is not in device memory" in run(HERE / "arguments.cpp", "--", "host-pointer")[2]


def test_freeing_host_memory_is_refused_with_a_warning(run):
    status, _, err = run(*PROGRAM, "--", "free-host")
    assert (status, "warning[out-of-bounds]: the pointer to free" in err) == (0, True), err


def test_gtest(run):
    status, out, _ = run(HERE / "cases.cpp", "--", "--gtest_filter=Sums.*:O?hers.*-*.Unwanted")
    verdicts = [line for line in out.splitlines() if line.startswith("[") and "." in line[:-1]]
    assert status == 1
    assert [line for line in verdicts if "RUN" not in line] == [
        "[       OK ] Sums.Right",
        "[  FAILED  ] Sums.Wrong",
        "[  SKIPPED ] Others.Skipped",
        "[  FAILED  ] Sums.Wrong",
    ]
    assert all(text in out for text in ("cases.cpp:11: Failure", "near 1", "3 and 2", "left Wrong"))
    assert "went on" not in out


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        (PROGRAM[:1], 1, "no file defines `launch(float*, float*, int, void*, bool)`"),
        (PROGRAM[1:], 1, "has no `main`"),
        ([*PROGRAM, PROGRAM[0]], 1, "more than one file defines `"),
        ([*PROGRAM, "-D", "__NPU_ARCH__=3510"], 2, "contradicts the chip"),
        ([__file__], 2, "cannot be built"),
        (["missing.cpp"], 2, "missing.cpp"),
    ],
)
def test_refusals(run, files, status, words):
    ended, _, err = run(*files)
    assert (ended, words in err) == (status, True), err


def command(*words):
    return [sys.executable, "-m", "asmvm", "exec", *PROGRAM, *words]


def test_debugger_opens_on_a_launch_and_the_program_goes_on():
    done = subprocess.run(
        command("--debug", "1", "--", "plain"),
        input="print factor * 1000\nquit\n",
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "2500" in done.stdout, "317.5" in done.stdout) == (0, True, True), done


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_behind(tmp_path, ending):
    def is_running(pid):
        try:
            return " Z " not in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return False

    with subprocess.Popen(
        command("--", "spin"),
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        program = int(process.stdout.readline())
        process.send_signal(ending)
    for _ in range(500):
        if is_running(program):
            time.sleep(0.01)
    assert not is_running(program)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("parameters", "names"),
    [
        ("void", ""),
        ("const Pair<int, 2> p, unsigned, n::T, float* __restrict x", "p asmvm_unnamed1 asmvm_unnamed2 x"),
        ("const T, int n = f(1, 2), float a[]", "asmvm_unnamed0 n a"),
        ("Ts... rest", "rest..."),
    ],
)
def test_a_stub_passes_every_parameter(parameters, names):
    text = stubs.rewrite(f'asmvm_host_kernel void k({parameters}) {{\n f("}}");\n}}\nint after;', 0)
    assert f"stub({', '.join(['0', 'typeid(asmvm_local)', *names.split()])});" in text
    assert text.split("\n")[1:] == ["", "}", "int after;"]
