"""No schedule changes what a routine computes, although nothing within it is ordered."""

from pathlib import Path

import numpy as np

import asmvm

PROGRAM = Path(__file__).parents[1] / "verdicts" / "routines" / "pipes_within_a_call.asm"


def test_a_call_keeps_its_order_under_every_schedule():
    kernel, x = asmvm.load(PROGRAM, arch="2201"), np.arange(64, dtype=np.float32)
    expected = (x + 1) * 2
    expected[1] = expected[0]
    for schedule in range(1, 9):
        np.testing.assert_array_equal(kernel.run({"x": x}, schedule=schedule).outputs["z"], expected)
