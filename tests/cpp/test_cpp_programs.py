"""The packaged C++ programs, against numpy."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import asmvm
from asmvm.testing import assert_verdict

PROGRAMS = Path(__file__).parents[2] / "programs" / "cpp"


def normal(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def run(name, arch, inputs, **defines):
    result = asmvm.load(PROGRAMS / f"{name}.cpp", arch=arch, defines=defines).run(inputs)
    assert result.diagnostics == []
    return result.outputs


@pytest.mark.parametrize("path", sorted(PROGRAMS.rglob("*.cpp")), ids=lambda path: path.stem)
def test_first_line_is_a_summary(path):
    assert re.fullmatch(r"// [A-Z].*\.", path.read_text(encoding="utf-8").splitlines()[0])


@pytest.mark.parametrize(("arch", "element", "dtype"), [("2201", "float", "f4"), ("3510", "half", "f2")])
def test_add(arch, element, dtype):
    x, y = (normal(5 * 16, 64, dtype=dtype, seed=seed) for seed in (1, 2))
    outputs = run("add", arch, {"z": np.zeros_like(x), "x": x, "y": y, "bands": 5}, T=element)
    np.testing.assert_array_equal(outputs["z"], x + y)


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_add_in_ascend_c(arch):
    x, y = (normal(7 * 256, seed=seed) for seed in (1, 2))
    outputs = run("ascendc_add", arch, {"z": np.zeros_like(x), "x": x, "y": y, "tiles": 7})
    np.testing.assert_array_equal(outputs["z"], x + y)


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_softmax_with_a_short_last_band(arch):
    x = normal(37, 128)
    expected = np.exp(x.astype(float)) / np.exp(x.astype(float)).sum(axis=1, keepdims=True)
    outputs = run("softmax", arch, {"y": np.zeros_like(x), "x": x, "rows": 37})
    np.testing.assert_allclose(outputs["y"], expected, rtol=1e-5)


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_matmul(arch):
    a, b = normal(64, 256, dtype="f2"), normal(256, 32, dtype="f2", seed=1)
    outputs = run("matmul", arch, {"c": np.zeros((64, 32), "f4"), "a": a, "b": b})
    np.testing.assert_allclose(outputs["c"], a.astype(float) @ b.astype(float), atol=1e-3)


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_matmul_in_ascend_c(arch):
    a, b = normal(32, 128, dtype="f2"), normal(128, 48, dtype="f2", seed=1)
    outputs = run("ascendc_matmul", arch, {"c": np.zeros((32, 48), "f4"), "a": a, "b": b})
    np.testing.assert_allclose(outputs["c"], a.astype(float) @ b.astype(float), atol=1e-3)


@pytest.mark.parametrize("path", sorted(PROGRAMS.glob("faulty/*.cpp")), ids=lambda path: path.stem)
def test_a_faulty_program_is_reported_at_its_marks(path):
    assert ";!" in path.read_text(encoding="utf-8")
    assert_verdict(path)


def test_the_whole_program_fails_on_a_race_that_its_comparison_misses():
    command = [sys.executable, "-m", "asmvm", "exec", PROGRAMS / "whole_program.cpp", "-D", "HASTY"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "0 wrong of 1024\n"), done.stderr
    assert "set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);" in done.stderr
