"""The calls of Ascend C that are several instructions, or that read a special register."""

from pathlib import Path

import numpy as np
import pytest

import asmvm


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_routines(arch):
    x = np.random.default_rng(0).permutation(160).astype(np.float32)
    kernel = asmvm.load(Path(__file__).with_name("ascendc_irregular.cpp"), arch=arch)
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
