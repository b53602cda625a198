"""Ascend C's vector calls on UB."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

SOURCES = Path(__file__).with_name("ascendc")


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_routines(arch):
    x = np.random.default_rng(0).permutation(160).astype(np.float32)
    kernel = asmvm.load(SOURCES / "irregular.asc", arch=arch)
    result = kernel.run({"x": x, "out": np.zeros(768, np.float32)})
    assert not result.diagnostics
    y = result.outputs["out"]
    np.testing.assert_array_equal(y[:160], np.sort(x)[::-1])
    np.testing.assert_array_equal(y[160:320].view(np.uint32), np.argsort(-x))
    np.testing.assert_array_equal(y[320:331], [*x[1:21:2], 0])
    assert y[336:339].tolist() == [10, 4, 7]
    np.testing.assert_array_equal(y[384:512], x[:128].reshape(16, 8)[::-1].T.ravel())
    assert y[512:536:2].tolist() == [159, 158, 157, 156, 155, 155, 154, 154, 153, 153, 152, 0]
    assert y[576:588].tolist() == [0, 1.5, 2.5, 0, 0, 0, 0, 0, 0, 65.5, 66.5, 0]
    assert y[640:669].tolist() == [*range(7, 19), 0, 0, 0, 0, *range(71, 83), 0]


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_masks_casts_and_reductions(arch):
    x = np.random.default_rng(0).integers(-12, 13, 256).astype(np.float32)
    result = asmvm.load(SOURCES / "vectors.asc", arch=arch).run({"x": x, "out": np.zeros(1024, np.float32)})
    assert not result.diagnostics
    found, expected = result.outputs["out"].reshape(16, 64), np.zeros((16, 64), np.float32)
    a, b = x[:64], x[64:128]
    expected[:2, [0, 2]] = (a - b)[[0, 2]], 2 * a[[0, 2]]
    expected[2, :5] = abs(a[:5])
    expected[3] = expected[4, :3] = x[3]
    expected[5, : 3 if arch == "2201" else 64] = 1
    expected[6] = np.where(a < b, a, 0.5)
    expected[7] = b.clip(-8, 7)
    expected[8, :4] = x.reshape(4, 64)[:, :10].sum(1)
    expected[9, :2] = a.max(), b.max()
    expected[10, :16] = x[:128].reshape(16, 8).min(1)
    expected[11] = x[:128:2] + x[1:128:2]
    expected[12, [0, 8, 16]] = x[:200].sum(), x[:200].max(), x[:200].sum()
    expected[12, 24:32] = np.maximum(a, b)[:8]
    expected.view(np.uint8)[4, 32:48] = 6 + np.arange(16)
    expected.view(np.int32)[12, 9] = x[:200].argmax()
    if arch == "3510":
        expected[13], expected[14] = np.exp(np.float64(a - b)), a // 4
        expected.view(np.int32)[15, :8] = 64
    np.testing.assert_allclose(found, expected, rtol=1e-6)
