"""What the routines of reductions and broadcasts share: their steps, whole blocks and inner flags."""

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Array, Region, Steps, Target, Tile

THROUGH_SCALAR_UNIT = (("V", "S", 0), ("S", "V", 0))
"""The flags around a step that the scalar unit takes in the midst of a vector routine."""


def lanes_of(target: Target, tile: Tile) -> int:
    return target.arch.vector_bytes // tile.dtype.size


def by_rows(region: Region) -> Array:
    return np.arange(region.shape[0])[:, None]


def by_strips(lanes: int) -> Steps:
    """So many columns in each step, in all rows at once."""
    return lambda region: np.arange(region.shape[1]) // lanes


def copied_columns(columns: int, *tiles: Tile) -> int:
    """How many columns a copy of whole blocks covers."""
    rounded = columns + -columns % (BLOCK_BYTES // tiles[0].dtype.size)
    return max(columns, min(rounded, *(tile.capacity[1] for tile in tiles)))


def has_full_width(tile: Tile) -> bool:
    """Whether all its declared columns are valid, for which some routines have a shorter path."""
    return not (tile.is_window or tile.is_address) and tile.columns == tile.capacity[1]
