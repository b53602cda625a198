"""The intrinsics that copy flat storage, and the routines of L1 that they bring to light."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

SOURCE = Path(__file__).with_name("intrinsics.cpp")
TABLE = np.arange(32 * 16, dtype=np.float32).reshape(32, 16)


def run(entry, arch, size, **inputs):
    result = asmvm.load(SOURCE, entry=entry, arch=arch).run({"y": np.zeros(size, np.float32), **inputs})
    assert not result.diagnostics
    return result.outputs["y"]


def test_bursts_keep_their_gaps_and_strides():
    expected = np.zeros((2, 4, 8), np.float32)
    expected[0], expected[1, :, :3] = TABLE[:4, :8], TABLE[:4, :3]
    np.testing.assert_array_equal(run("bursts", "3510", 64, x=TABLE.ravel()), expected.ravel())


def test_rows_are_gathered_into_l1_beside_a_fill():
    rows = np.array([5, 99, 0, 31, -1, 5, 32, 7] * 2, np.int32)
    found = run("gathered", "2201", 256 + 24, x=TABLE.ravel(), rows=rows)
    gathered = np.where(((rows >= 0) & (rows < 32))[:, None], TABLE[rows % 32], 0)
    np.testing.assert_array_equal(found[:256], np.ravel(np.split(gathered, 2, axis=1)))
    np.testing.assert_array_equal(found[256:], np.repeat([1, 2, 1], 8))


def test_a_product_arrives_in_fractals_of_16_columns():
    a, b = TABLE[:16] % 5, TABLE.reshape(16, 32) % 3
    found = run("wide", "3510", 512, a=a.ravel(), b=b.ravel())
    np.testing.assert_array_equal(found, np.ravel(np.split(a @ b, 2, axis=1)))


def test_pointers_in_the_wrong_order_are_refused():
    with pytest.raises(asmvm.KernelError, match="destination of this intrinsic must lie in UB"):
        run("swapped", "2201", 8)
