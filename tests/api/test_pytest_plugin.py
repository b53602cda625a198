"""The pytest plugin, `asmvm.testing`, and what a sweep needs of a kernel."""

import array
import pickle
import re
import shutil
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import asmvm
from asmvm.testing import assert_close, assert_verdict

pytest_plugins = ["pytester"]

ROOT = Path(__file__).parents[2]
GUIDE = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/testing.md").read_text("utf-8"), re.DOTALL))
RACY = GUIDE["asm"].replace("; Holds on: 2201 3510", "")
CLEAN = ".const T = f32\n.inout x T[8]\n"
ONLY_OURS = ["-p", "asmvm.pytest_plugin", "-p", "no:cacheprovider"]


@pytest.fixture
def project(pytester, monkeypatch):
    """Writes files, and runs pytest on them in this process."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(files, *arguments):
        for name, text in files.items():
            (pytester.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        reports = []

        class Listener:
            def pytest_runtest_logreport(self, report):
                if report.when == "call" or not report.passed:
                    reports.append(report)

            def pytest_collectreport(self, report):
                if not report.passed:
                    reports.append(report)

        # Not `pytester.inline_run`: it forgets the modules that a run imports, and asmvm imports late.
        status = pytest.main([*ONLY_OURS, "--import-mode=importlib", *arguments], plugins=[Listener()])
        return status, {report.nodeid: report for report in reports}

    return run


def outcomes(run):
    return {name: report.outcome for name, report in run[1].items()}


@pytest.mark.parametrize(
    ("arguments", "collected"),
    [
        ([], ["test_racy.asm"]),
        (["--asmvm"], ["racy.asm", "test_racy.asm"]),
        (["racy.asm"], ["racy.asm"]),
        (["-o", "asmvm_files=clean*.asm"], ["clean.asm", "test_racy.asm"]),
    ],
)
def test_which_files_are_collected(project, arguments, collected):
    foreign = ";! brief: d\xe9but\nmov eax, 1\n".encode("latin-1")
    files = {"racy.asm": RACY, "test_racy.asm": RACY, "clean.asm": CLEAN, "test_x86.asm": foreign}
    assert outcomes(project(files, *arguments)) == {f"{name}::verdict": "passed" for name in collected}


def test_a_failure_shows_the_report_and_no_python(project):
    status, reports = project({"test_a.asm": RACY.replace(";! race", ";! alias")})
    text = reports["test_a.asm::verdict"].longreprtext
    assert status == 1
    assert "test_a.asm:7: no `alias` points at this line" in text
    assert "error[race]" in text
    assert ".py" not in text


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (RACY.replace(";! race", ""), "no line is marked `;! race`"),
        (RACY.replace(";! race", ";! rase"), "no code `rase`; did you mean `race`"),
        (RACY.replace(".if FIXED", ".if 0"), "with FIXED=1 it should be clean"),
        (RACY + "NOP ;! race", ":13: no `race` points"),
        (".out y f32[8]", "`unwritten` is reported"),
    ],
)
def test_a_wrong_verdict_is_explained(tmp_path, text, complaint):
    (tmp_path / "k.asm").write_text(text, newline="\r")
    with pytest.raises(AssertionError, match=re.escape(complaint)):
        assert_verdict(tmp_path / "k.asm")


ARCH_TESTS = {
    "test_listed.asm": GUIDE["asm"],
    "test_repeated.py": """
import pytest
def test_any(asmvm_arch, request): assert asmvm_arch is None or asmvm_arch in request.node.name
@pytest.mark.asmvm_archs("a5")
def test_one(asmvm_arch): assert asmvm_arch == "3510"
""",
}


@pytest.mark.parametrize(
    ("option", "passed", "skipped"),
    [
        ("", "test_any test_one[3510] verdict[2201] verdict[3510]", 0),
        ("a5,cpu", "test_any[3510] test_any[cpu] test_one[3510] verdict[3510]", 0),
        ("cpu", "test_any[cpu]", 2),
    ],
)
def test_repeating_over_architectures(project, option, passed, skipped):
    found = outcomes(project(ARCH_TESTS, f"--asmvm-arch={option}"))
    assert sorted(name.split("::")[1] for name in found if found[name] == "passed") == passed.split()
    assert [outcome for outcome in found.values() if outcome != "passed"] == ["skipped"] * skipped


SWEEP = {
    "any.asm": "get_buf V, 0\nrls_buf V, 0\n",
    "listed.asm": "; Holds on: 2201\nget_buf V, 0\nrls_buf V, 0\n",
    "test_sweep.py": """
import asmvm, pytest
@pytest.fixture
def kernel(asmvm_arch): return asmvm.load("any.asm", arch=asmvm_arch)
def test_clean(kernel): kernel.run()
def test_faulty(asmvm_arch): asmvm.assemble("ASSERT 0", arch=asmvm_arch).run()
""",
}


@pytest.mark.parametrize(("options", "lacking"), [([], "failed"), (["--asmvm-skip-unsupported"], "skipped")])
def test_a_sweep_can_skip_chips_that_lack_an_instruction(project, options, lacking):
    run = project(SWEEP, "-o", "asmvm_files=*.asm", "--asmvm-arch=2201,3510", *options)
    assert outcomes(run) == {
        "any.asm::verdict[2201]": lacking,
        "any.asm::verdict[3510]": "passed",
        "listed.asm::verdict[2201]": "failed",
        "test_sweep.py::test_clean[2201]": lacking,
        "test_sweep.py::test_clean[3510]": "passed",
        "test_sweep.py::test_faulty[2201]": "failed",
        "test_sweep.py::test_faulty[3510]": "failed",
    }
    report = run[1]["test_sweep.py::test_faulty[3510]"].longreprtext
    assert "error[assert]" in report
    assert set(re.findall(r"(\w+\.py):\d+", report)) == {"test_sweep.py"}


MARKED_CPP = """\
// Holds on: 2201
__global__ void k(int* z) {
    int n = 0;! n;
#ifndef FIXED
    z[-1] = n;  // ;! out-of-bounds
#else
    z[0] = n;
#endif
}
"""


def test_marks_work_in_the_comments_of_other_languages(project):
    lines = (ROOT / "tests/pto/row_softmax.pto").read_text().splitlines()
    files = {
        "test_k.cpp": MARKED_CPP,
        "test_unfixed.cpp": MARKED_CPP.replace("z[0]", "z[-2]"),
        "test_k.pto": "\n".join([*lines, "// ;! race"]),
        "test_k.txt": "// ;! race",
    }
    run = project(files)
    assert outcomes(run) == {
        "test_k.cpp::verdict[2201]": "passed",
        "test_unfixed.cpp::verdict[2201]": "failed",
        "test_k.pto::verdict": "failed",
    }
    assert f"test_k.pto:{len(lines) + 1}: no `race` points" in run[1]["test_k.pto::verdict"].longreprtext


def test_an_unknown_architecture_is_a_usage_error(project, capsys):
    assert project({}, "--asmvm-arch=z80") == (pytest.ExitCode.USAGE_ERROR, {})
    assert "no architecture `z80`" in capsys.readouterr().err


def test_another_project_pays_nothing(pytester):
    pytester.makefile(".asm", boot="mov eax, 1 ;! race")
    pytester.makepyfile("""
        import sys
        def test_light(pytestconfig):
            assert pytestconfig.pluginmanager.has_plugin("asmvm")
            loaded = {name for name in sys.modules if name.startswith(("asmvm", "numpy", "lark"))}
            assert loaded == {"asmvm", "asmvm.pytest_plugin"}
    """)
    pytester.runpytest_subprocess("-p", "no:hypothesispytest").assert_outcomes(passed=1)


def test_the_guides_sweep_spreads_over_processes(pytester):
    shutil.copy(ROOT / "programs/add.asm", pytester.path)
    pytester.makepyfile(test_add=GUIDE["python"])
    arguments = GUIDE["sh"].partition(" pytest ")[2].split()
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:hypothesispytest", *arguments]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert "12 passed" in output
    assert set(re.findall(r"\[(gw\d)\].*PASSED", output)) == {"gw0", "gw1"}


@pytest.mark.parametrize(
    ("dtype", "near", "far"),
    [(np.float32, 1e-5, 1e-4), (np.float16, 2e-3, 1e-2), (ml_dtypes.bfloat16, 2e-2, 0.1), (np.int8, 0, 1)],
)
def test_the_tolerance_follows_the_type(dtype, near, far):
    assert_close(np.ones(3, dtype), [1 + near] * 3)
    assert_close(np.ones(3, dtype), [1 + far] * 3, atol=1.01 * far)
    with pytest.raises(AssertionError, match="3 of 3 elements differ"):
        assert_close(np.ones(3, dtype), [1 + far] * 3)


def test_a_difference_is_located_as_the_guide_shows():
    got = np.ones((4, 8), np.float32)
    got[3, 6:] = 0
    with pytest.raises(AssertionError) as failure:
        assert_close(got, np.ones((4, 8)))
    assert str(failure.value) == GUIDE["text"].rstrip()


@pytest.mark.parametrize(
    ("got", "expected"),
    [([np.nan], [1.0]), ([1.0], [[1.0]]), (1.0, 2.0), ([True], [False]), ([2**60], [2**60 + 1])],
)
def test_what_never_matches(got, expected):
    assert_close(got, got)
    with pytest.raises(AssertionError):
        assert_close(got, expected)


@pytest.mark.parametrize(
    "names", [["programs/softmax.asm", "programs/handoff.inc"], ["tests/pto/row_softmax.pto"]]
)
def test_a_pickled_kernel_needs_no_files(tmp_path, names):
    copies = [Path(shutil.copy(ROOT / name, tmp_path)) for name in names]
    kernel = asmvm.load(copies[0], arch="3510")
    pickled = pickle.dumps(kernel)
    for copy in copies:
        copy.write_text("spoilt")
    result = pickle.loads(pickle.dumps(pickle.loads(pickled).run(seed=1)))
    assert result.outputs["y"].tobytes() == kernel.run(seed=1).outputs["y"].tobytes()


def test_a_pickled_error_keeps_its_report_and_outputs():
    with pytest.raises(asmvm.KernelError) as caught:
        asmvm.assemble(RACY).run([np.ones((8, 128), np.float32)])
    caught.value.add_note("case 7")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (str(error), error.__notes__) == (str(caught.value), ["case 7"])
    assert (error.result.outputs["y"] == 1).all()


def test_threads_may_share_a_kernel():
    kernel = asmvm.load(ROOT / "programs/softmax.asm")
    inputs = np.random.default_rng(0).standard_normal((4, 1600, 256), np.float32)
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda x: kernel.run([x]).outputs["y"], inputs))
    assert_close(outputs, np.exp(inputs) / np.exp(inputs).sum(axis=2, keepdims=True))


VALUES = np.arange(8, dtype=np.float32)


class WithArray:
    def __array__(self, dtype=None, copy=None):
        return VALUES


class WithDlpack:
    __dlpack__ = VALUES.__dlpack__
    __dlpack_device__ = VALUES.__dlpack_device__


@pytest.mark.parametrize("given", [WithArray(), WithDlpack(), array.array("f", range(8)), VALUES.data])
def test_array_likes_are_inputs(given):
    assert asmvm.assemble(CLEAN).run([given]).outputs["x"].tolist() == list(range(8))


class Tensor:
    """Refuses what a torch tensor that requires a gradient refuses."""

    def __init__(self, values):
        self.values, self.dtype = values, f"torch.{values.dtype.name}"

    def detach(self):
        return self

    def element_size(self):
        return self.values.itemsize

    def view(self, dtype):
        return Tensor(self.values.view(dtype))

    def numpy(self, force=False):
        if not force or not issubclass(self.values.dtype.type, np.number):
            raise TypeError("cannot convert")
        return self.values


@pytest.mark.parametrize(
    ("name", "dtype"), [("f32", np.float32), ("bf16", ml_dtypes.bfloat16), ("f8e5m2", ml_dtypes.float8_e5m2)]
)
def test_tensors_are_inputs(monkeypatch, name, dtype):
    torch = types.SimpleNamespace(Tensor=Tensor, int16=np.int16, uint8=np.uint8)
    monkeypatch.setitem(sys.modules, "torch", torch)
    result = asmvm.assemble(CLEAN, defines={"T": name}).run([Tensor(VALUES.astype(dtype))])
    assert result.outputs["x"].tolist() == list(range(8))


def test_what_is_no_array_is_refused():
    with pytest.raises(asmvm.KernelError, match="not an array, but a set"):
        asmvm.assemble(CLEAN).run([{1.0}])
