"""What the library's `Tile` type asks of a declaration. A chip lists these under `.tile` in its rules."""

from asmvm.plugin import BLOCK_BYTES, FRACTAL_ROWS, DeclaredTile, MultipleOf, Rule, measures


def _fractal(tile: DeclaredTile) -> tuple[int, int]:
    """A tile of one dimension is flat storage, as Ascend C has it, and has no fractals to fill."""
    if tile.rank == 1 or tile.layout.name in ("row", "col"):
        return 1, 1
    narrow = tile.dtype.fractal_columns if tile.layout.name in ("zz", "nn") else None
    length = tile.space.fractal_columns or narrow or BLOCK_BYTES // tile.dtype.size
    return (length, FRACTAL_ROWS) if tile.layout.name[1] == "n" else (FRACTAL_ROWS, length)


def _row_unit(tile: DeclaredTile) -> int:
    """A single row, and any number of rows in UB, may end within a fractal."""
    return 1 if tile.space.name == "ub" or tile.capacity[0] == 1 else _fractal(tile)[0]


_height = measures.Property("height of a fractal", measures.declared(_row_unit))
_width = measures.Property("width of a fractal", measures.declared(lambda tile: _fractal(tile)[1]))
_ROUND_UP = "round the shape of `{tile}` up to whole fractals, and give the present one as `valid=`"

WHOLE_FRACTALS: list[Rule] = [
    MultipleOf(measures.rows("tile"), _height("tile"), help=_ROUND_UP),
    MultipleOf(measures.columns("tile"), _width("tile"), help=_ROUND_UP),
]
