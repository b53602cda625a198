"""Ascend C's copies and atomics, against slices of numpy arrays."""

from pathlib import Path

import numpy as np

import asmvm

SOURCE = Path(__file__).with_name("copies.asc")
X = np.arange(128, dtype=np.float32)


def run(entry, arch, y):
    result = asmvm.load(SOURCE, entry=entry, arch=arch).run({"x": X, "y": y})
    assert not result.diagnostics
    return result.outputs["y"]


def test_padding_slices_fractals_and_an_atomic_store():
    found = run("layouts", "2201", np.ones(192, np.float32))
    padded = np.pad(X[:12].reshape(2, 6)[:, :5], [(0, 0), (1, 2)], constant_values=2.5)
    sliced = X[:120].reshape(4, 30)[1::2, np.r_[2:10, 13:21]]
    np.testing.assert_array_equal(found[:64] - 1, [*padded.ravel(), *sliced.ravel(), *X[:8], *X[16:24]])
    np.testing.assert_array_equal(found[64:], X)


def test_five_axes_loops_and_scalar_atomics():
    found = run("axes", "3510", np.ones(98, np.float32))
    np.testing.assert_array_equal(found[:32], X[:32].reshape([2] * 5).T.ravel())
    looped = [[*X[outer + 25 * inner :][:6], 0, 0] for outer in range(3) for inner in range(2)]
    counted = np.pad(found[:32].reshape(2, 16)[:, :3], [(0, 0), (0, 5)], constant_values=-1)
    np.testing.assert_array_equal(found[32:], [*np.ravel(looped), *counted.ravel(), 2.5, 4])


def test_made_up_bytes_are_floats_and_as_long_as_the_copies_reach():
    outputs = asmvm.load(SOURCE, entry="layouts", arch="2201").run({}, seed=0).outputs
    assert {(each.dtype.name, each.size) for each in outputs.values()} == {("float32", 128), ("float32", 192)}
