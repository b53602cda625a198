"""ConvTiles, and SYNCALL through a counter, in C++."""

from pathlib import Path

import numpy as np
import pytest

import asmvm

SOURCE = Path(__file__).with_name("convolution.cpp")


@pytest.mark.parametrize("arch", ["2201", "3510"])
def test_a_convolution_ends_in_planes_of_eight_channels(arch):
    rng = np.random.default_rng(0)
    image, weights = (rng.integers(-3, 4, shape).astype(np.float16) for shape in [(4, 4, 16), (3, 3, 16, 16)])
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)]).astype(np.float32)
    sums = sum(padded[y : y + 4, x : x + 4] @ weights[y, x].T for y, x in np.ndindex(3, 3))
    inputs = {"out": np.zeros(256, np.float32), "image": image.ravel(), "weights": weights.ravel()}
    got = asmvm.load(SOURCE, entry="convolve", arch=arch).run(inputs).outputs["out"]
    np.testing.assert_array_equal(got, sums.reshape(16, 2, 8).swapaxes(0, 1).ravel())


def test_blocks_meet_at_a_counter_again_and_again():
    rows = np.arange(48, dtype=np.int32)
    kernel = asmvm.load(SOURCE, entry="rotate", arch="2201")
    outputs = kernel.run({"rows": rows, "arrivals": np.zeros(16, np.int32)}, blocks=3).outputs
    np.testing.assert_array_equal(outputs["rows"], np.roll(rows, -32))
    assert outputs["arrivals"][0] == 12
