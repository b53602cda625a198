"""What the routines of reductions and broadcasts share: vectors, whole blocks and full rows."""

from asmvm.plugin import BLOCK_BYTES, Target, Tile
from asmvm_isa.operands import round_up


def lanes_of(target: Target, tile: Tile) -> int:
    return target.arch.vector_bytes // tile.dtype.size


def copied_columns(columns: int, *tiles: Tile) -> int:
    """How many columns a copy of whole blocks covers."""
    rounded = round_up(columns, BLOCK_BYTES // tiles[0].dtype.size)
    return max(columns, min(rounded, *(tile.capacity[1] for tile in tiles)))


def has_full_width(tile: Tile) -> bool:
    """Whether all its columns are valid at compile time, for which some routines have a shorter path."""
    is_constant = tile.owner.fixed_valid_shape is not None and not (tile.is_window or tile.is_address)
    return is_constant and tile.columns == tile.capacity[1]
