"""Ascend C's queues, pools and tensors, and the words in which their misuse is reported."""

import functools
from pathlib import Path

import numpy as np
import pytest

import asmvm

SOURCE = Path(__file__).parent / "ascendc" / "queues.asc"
X = np.random.default_rng(0).standard_normal((9, 64), np.float32)


@functools.cache
def load(entry, arch="2201"):
    return asmvm.load(SOURCE, entry=entry, arch=arch)


def run_with(misuse):
    return load("misuses").run({"z": np.zeros(64, "f4"), "x": X, "misuse": misuse})


def test_without_a_misuse():
    result = run_with(0)
    assert result.diagnostics == []
    np.testing.assert_array_equal(result.outputs["z"], 2 * X[0] + 1)


def test_a_buffer_that_is_kept_is_a_warning():
    with pytest.warns(asmvm.KernelWarning, match="add a `FreeTensor`"):
        assert [each.code for each in run_with(6).diagnostics] == ["leak"]


@pytest.mark.parametrize(
    ("misuse", "code", "words"),
    [
        (1, "queue", "every `DeQue` needs an earlier `EnQue`"),
        (2, "unowned", "move the `FreeTensor` after its last use"),
        (3, "queue", "`a` is freed twice"),
        (4, "queue", "`a` is a buffer of `in`, not of `out`"),
        (5, "unowned", "ask for more in the `InitBuffer` of `in`"),
        (7, "race", "DataCopy on MTE3 reads `b` while Adds on V"),
        (7, "race", "b = out.DeQue<float>();"),
        (8, "unowned", "ask for more in the `InitBuffer` of `scratch`"),
        (9, "unowned", "ask for more in the `InitBuffer` of `scratch`"),
        (10, "unowned", "ask for more in the `InitBuffer` of `out`"),
    ],
)
def test_a_misuse_is_reported_in_ascend_c(misuse, code, words):
    with pytest.raises(asmvm.KernelError) as raised:
        run_with(misuse)
    found = raised.value.diagnostics
    assert any(each.code == code and words in f"{each.message} {each.help}" for each in found), raised.value


@pytest.mark.parametrize(("arch", "top"), [("2201", 192 * 1024 - 128), ("3510", 248 * 1024)])
def test_arrays_of_queues_pools_and_the_stack_buffer(arch, top):
    shapes = np.array([56, 2, 3, 4, 1 << 32 | 2, 5, 6, 0, 0], "u8")
    inputs = {"z": np.zeros_like(X), "x": X, "facts": np.zeros(5, "i8"), "list": shapes, "count": 3}
    result = load("storage", arch).run(inputs)
    assert result.diagnostics == []
    np.testing.assert_array_equal(result.outputs["z"], X)
    used = 256 + 288 + 288 + 256
    assert result.outputs["facts"].tolist() == [1, used, (top - used) // 4, 1, 6]


def test_arrays_of_tensors_among_the_members_of_one_object():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-9, 10, shape).astype("f2") for shape in ((16, 96), (96, 32)))
    kernel = asmvm.load(SOURCE.with_name("member_arrays.asc"))
    result = kernel.run({"c": np.zeros((16, 32), "f4"), "a": a, "b": b, "k": 96})
    assert result.diagnostics == []
    np.testing.assert_array_equal(result.outputs["c"], a.astype(float) @ b.astype(float))
