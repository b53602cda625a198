"""The orders in which routines go through their operands, which decide what may overlap."""

import numpy as np

from asmvm.plugin import Array, Region, Steps

_MOST_STEPS_IN_A_ROW = 1 << 12


def by_repeats(elements: int) -> Steps:
    """Row by row, and so many elements of a row in each step."""

    def steps(region: Region) -> Array:
        *leading, columns = region.shape
        rows = np.arange(region.size // columns).reshape(*leading, 1)
        return rows * _MOST_STEPS_IN_A_ROW + np.arange(columns) // elements

    return steps
