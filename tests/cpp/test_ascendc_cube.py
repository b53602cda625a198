"""Ascend C's products with scales and with packed parameters, against numpy."""

from pathlib import Path

import ml_dtypes
import numpy as np

import asmvm

SOURCE = Path(__file__).with_name("ascendc") / "cube.asc"


def test_mx_and_bit_mode_products():
    random = np.random.default_rng(0)
    codes, scales = random.integers(0, 16, (32, 64), "u1"), random.integers(126, 129, (32, 2), "u1")
    x = np.append(codes[:, ::2] + 16 * codes[:, 1::2], scales)
    h = random.integers(-4, 5, (2, 16, 16)).astype("f2")
    result = asmvm.load(SOURCE, arch="3510").run({"y": np.zeros(512, "f4"), "x": x, "h": h.ravel()})
    assert not result.diagnostics
    factors = codes.view(ml_dtypes.float4_e2m1fn).astype(float) * 2 ** (scales.repeat(32, 1) - 127.0)
    expected = [factors[:16] @ factors[16:].T, np.pad(h[0, :15], [(1, 0), (0, 0)]).astype(float) @ h[1]]
    np.testing.assert_array_equal(result.outputs["y"].reshape(2, 16, 16), expected)
