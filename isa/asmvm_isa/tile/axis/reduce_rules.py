"""What the vendor's reductions ask of their operands."""

from asmvm.plugin import DEBUG_ASSERT, OneOf, Rule, Same, Within, measures, when
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.steps import REPEAT_BYTES
from asmvm_isa.tile.shape_rules import full_width


def row_results(names: str) -> list[Rule]:
    """For the tiles that receive one element for each row of `src`."""
    rules: list[Rule] = [OneOf(measures.layout("src"), "row"), OneOf(measures.layout(names), "row col")]
    for name in names.split():
        rules += when(OneOf(measures.layout(name), "col"), OneOf(measures.columns(name), (1,)))
    return [*rules, Same(measures.valid_rows(f"src {names}"), code=DEBUG_ASSERT)]


def column_results(names: str) -> list[Rule]:
    """For the tiles that receive one element for each column of `src`."""
    return [
        OneOf(measures.layout(f"{names} src"), "row"),
        Same(measures.valid_columns(f"src {names}"), code=DEBUG_ASSERT),
    ]


_SCRATCH_IN_ROWS = OneOf(measures.layout("tmp"), "row", why="the routine steps through it row by row")
LONG_ROW_SCRATCH = when(Within(measures.valid_row_bytes("src"), least=REPEAT_BYTES + 1), _SCRATCH_IN_ROWS)
"""A `memory` routine keeps the partial results of a row of several repeats in a row of `tmp`."""

OF_ROWS = [tile_routines(*row_results("dst"))]
OF_ROWS_BY_REPEATS = [
    *OF_ROWS,
    memory_routines(*when(OneOf(measures.dtype("src"), "f16 f32"), *LONG_ROW_SCRATCH)),
]
OF_COLUMNS = [tile_routines(*column_results("dst"))]
OF_COLUMN_SUMS = [
    *OF_COLUMNS,
    # The routine would take a `tmp` of any type, but the vendor's compiler and manual do not.
    memory_routines(OneOf(measures.layout("tmp"), "row"), Same(measures.dtype("src tmp"))),
    register_routines(*when(OneOf(measures.keyword("binary"), "true"), _SCRATCH_IN_ROWS)),
    tile_routines(
        *when(
            OneOf(measures.keyword("binary"), "true"),
            Within(measures.row_bytes("tmp"), least=measures.valid_row_bytes("src"), code=DEBUG_ASSERT),
        )
    ),
]
OF_PAIRS = [
    tile_routines(
        OneOf(measures.layout("dst src"), "row"), Same(measures.valid_shape("dst src"), code=DEBUG_ASSERT)
    ),
    memory_routines(
        *when(
            (
                *full_width("dst"),
                *full_width("src"),
                Within(measures.valid_row_bytes("dst"), least=REPEAT_BYTES),
            ),
            OneOf(
                measures.valid_rows("dst"),
                (1,),
                why="for such tiles the routine puts the rows of the result four times too far apart",
                help="declare `{dst}` one block wider than its valid columns",
            ),
        )
    ),
]
