"""What the vendor's reductions ask of their operands."""

from asmvm.plugin import DEBUG_ASSERT, OneOf, Rule, Same, Within, measures, when
from asmvm_isa.conditions import alike, full_width, laid_out, of_type, same_valid_shape, set_to
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.steps import REPEAT_BYTES


def row_results(names: str) -> list[Rule]:
    """For the tiles that receive one element for each row of `src`."""
    rules: list[Rule] = [laid_out("src", "row"), laid_out(names, "row col")]
    for name in names.split():
        rules += when(laid_out(name, "col"), OneOf(measures.columns(name), (1,)))
    return [*rules, alike(measures.valid_rows(f"src {names}"))]


def column_results(names: str) -> list[Rule]:
    """For the tiles that receive one element for each column of `src`."""
    return [laid_out(f"{names} src", "row"), alike(measures.valid_columns(f"src {names}"))]


_SCRATCH_IN_ROWS = laid_out("tmp", "row", why="the routine steps through it row by row")
LONG_ROW_SCRATCH = when(Within(measures.valid_row_bytes("src"), least=REPEAT_BYTES + 1), _SCRATCH_IN_ROWS)
"""A `memory` routine keeps the partial results of a row of several repeats in a row of `tmp`."""

OF_ROWS = [tile_routines(*row_results("dst"))]
OF_ROWS_BY_REPEATS = [*OF_ROWS, memory_routines.when(of_type("src", "f16 f32"), *LONG_ROW_SCRATCH)]
OF_COLUMNS = [tile_routines(*column_results("dst"))]
OF_COLUMN_SUMS = [
    *OF_COLUMNS,
    # The routine would take a `tmp` of any type, but the vendor's compiler and manual do not.
    memory_routines(laid_out("tmp", "row"), Same(measures.dtype("src tmp"))),
    register_routines.when(set_to("binary", "true"), _SCRATCH_IN_ROWS),
    tile_routines.when(
        set_to("binary", "true"),
        Within(measures.row_bytes("tmp"), least=measures.valid_row_bytes("src"), code=DEBUG_ASSERT),
    ),
]
OF_PAIRS = [
    tile_routines(laid_out("dst src", "row"), same_valid_shape("dst src")),
    memory_routines.when(
        (*full_width("dst"), *full_width("src"), Within(measures.valid_row_bytes("dst"), least=REPEAT_BYTES)),
        OneOf(
            measures.valid_rows("dst"),
            (1,),
            why="for such tiles the routine puts the rows of the result four times too far apart",
            help="declare `{dst}` one block wider than its valid columns",
        ),
    ),
]
