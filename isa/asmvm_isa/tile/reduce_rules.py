"""What the vendor's reductions ask of their operands."""

from asmvm.plugin import DEBUG_ASSERT, OneOf, Rule, Same, Within, measures, when
from asmvm_isa.libraries import memory_routines, tile_routines

_REPEAT_BYTES = 256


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


OF_ROWS = [tile_routines(*row_results("dst"))]
OF_COLUMNS = [tile_routines(*column_results("dst"))]
OF_COLUMN_SUMS = [
    *OF_COLUMNS,
    # The routine would take a `tmp` of any type, but the vendor's compiler and manual do not.
    memory_routines(OneOf(measures.layout("tmp"), "row"), Same(measures.dtype("src tmp"))),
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
                Same(measures.columns("dst"), measures.valid_columns("dst")),
                Same(measures.columns("src"), measures.valid_columns("src")),
                Within(measures.valid_row_bytes("dst"), least=_REPEAT_BYTES),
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
