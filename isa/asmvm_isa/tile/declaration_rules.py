"""What the library's `Tile` type asks of a declaration. A chip lists these under `.tile` in its rules."""

from asmvm.model.symbols import DeclaredTile
from asmvm.plugin import BLOCK_BYTES, FRACTAL_ROWS, MultipleOf, OneOf, Rule, Within, measures, when

_rank = measures.Property("number of dimensions", measures.declared(lambda tile: tile.rank))
_fractal_rows = measures.Property("height of a fractal", measures.declared(lambda tile: _fractal(tile)[0]))
_fractal_columns = measures.Property("width of a fractal", measures.declared(lambda tile: _fractal(tile)[1]))


def _fractal(tile: DeclaredTile) -> tuple[int, int]:
    length = tile.space.fractal_columns or BLOCK_BYTES // tile.dtype.size
    return (length, FRACTAL_ROWS) if tile.layout.name[1] == "n" else (FRACTAL_ROWS, length)


_ROUND_UP = "round the shape of `{tile}` up to whole fractals, and give the present one as `valid=`"

# A tile of one dimension is flat storage, as Ascend C has it.
WHOLE_FRACTALS: list[Rule] = when(
    (OneOf(measures.layout("tile"), "nz zn zz nn"), OneOf(_rank("tile"), (2,))),
    MultipleOf(measures.columns("tile"), _fractal_columns("tile"), help=_ROUND_UP),
    *when(
        (OneOf(measures.space("tile"), "l1 l0a l0b l0c"), Within(measures.rows("tile"), least=2)),
        MultipleOf(measures.rows("tile"), _fractal_rows("tile"), help=_ROUND_UP),
    ),
)
