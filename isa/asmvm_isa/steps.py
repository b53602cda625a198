"""The orders in which routines go through their operands, which decide what may overlap."""

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Array, Region, Steps

REPEAT_BYTES = 8 * BLOCK_BYTES
"""What the vector unit takes in one step: a repeat, or a register."""
MOST_REPEATS = 255
_MOST_STEPS_IN_A_ROW = 1 << 12


def by_repeats(elements: int) -> Steps:
    """Row by row, and so many elements of a row in each step."""

    def steps(region: Region) -> Array:
        *leading, columns = region.shape
        rows = np.arange(region.size // columns).reshape(*leading, 1)
        return rows * _MOST_STEPS_IN_A_ROW + np.arange(columns) // elements

    return steps


def by_rows(region: Region) -> Array:
    return np.arange(region.shape[0])[:, None]


def by_strips(lanes: int) -> Steps:
    """So many columns in each step, in all rows at once."""
    return lambda region: np.arange(region.shape[1]) // lanes


def by_flat_repeats(elements: int) -> Steps:
    """So many elements in each step, with no break at the end of a row."""
    return lambda region: np.arange(region.size).reshape(region.shape) // elements
