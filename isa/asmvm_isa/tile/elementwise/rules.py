"""What the elementwise routines ask of their operands. Each function takes the operands' names."""

from asmvm.plugin import (
    DEBUG_ASSERT,
    Either,
    OneOf,
    Rule,
    RulesOfChip,
    Same,
    Within,
    measures,
    when,
)
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.tile.shape_rules import declared_kind

DOES_NOTHING = "a release build of the routine then does nothing, and reports nothing"
BY_ROWS = "the routine steps through it as if it were stored by rows"
_AS_ONE_RUN = "the routine goes through a tile of another layout correctly only as one unbroken run"
_MASK_BITS = 64
_MASK_WORDS = 2


def row_major(tiles: str) -> RulesOfChip:
    return tile_routines(OneOf(measures.layout(tiles), "row"))


def same_valid_shape(tiles: str) -> Rule:
    return Same(measures.valid_shape(tiles), code=DEBUG_ASSERT)


def row_major_and_alike(tiles: str) -> list[RulesOfChip]:
    return [row_major(tiles), tile_routines(same_valid_shape(tiles))]


def any_one_layout(tiles: str) -> list[Rule]:
    """For a routine that asserts no layout, and steps by rows unless its tiles are wholly valid."""
    rules: list[Rule] = [Same(measures.layout(tiles), why="the routine pairs elements by their addresses")]
    for tile in tiles.split():
        rules += when(
            OneOf(measures.layout(tile), "col nz"),
            Same(measures.columns(tile), measures.valid_columns(tile), why=_AS_ONE_RUN),
            Either(
                Same(measures.rows(tile), measures.valid_rows(tile)),
                OneOf(measures.columns(tile), (1,)),
                why=_AS_ONE_RUN,
            ),
        )
    return rules


def with_scalar(tiles: str, *, may_skip: bool = False, checks_rows: bool = True) -> list[RulesOfChip]:
    """With `may_skip`, a `memory` routine runs only on equal valid shapes.

    Without `checks_rows`, a `register` routine asserts only that the valid columns agree.
    """
    alike = same_valid_shape(tiles)
    return [
        tile_routines(*any_one_layout(tiles)),
        memory_routines(Same(measures.valid_shape(tiles), why=DOES_NOTHING) if may_skip else alike),
        register_routines(alike if checks_rows else Same(measures.valid_columns(tiles), code=DEBUG_ASSERT)),
    ]


def remainder_scratch_words(columns: int) -> int:
    """A row of quotients, and then a bit for each."""
    return columns + -(-columns // _MASK_BITS) * _MASK_WORDS


_remainder_scratch = measures.Property(
    "room for a row and its sign bits",
    measures.declared(lambda tile: remainder_scratch_words(tile.capacity[1])),
)
_rows_and_one = measures.Property(
    "number of valid rows, plus one,",
    lambda tile: (rows := measures.valid_rows.read(tile)) and rows + 1,
    is_declared=False,
)

UNARY = row_major_and_alike("dst a")
BINARY = row_major_and_alike("dst a b")
SCALAR = with_scalar("dst a")
SCALAR_OR_NOTHING = with_scalar("dst a", may_skip=True)
SCALAR_BY_COLUMNS = with_scalar("dst a", checks_rows=False)
SCALAR_REMAINDER = [memory_routines(OneOf(measures.layout("dst a"), "row")), *SCALAR]

AXPY = [
    *SCALAR_OR_NOTHING,
    register_routines(OneOf(measures.layout("dst"), "row", why=BY_ROWS)),
    memory_routines(
        *when(
            (OneOf(measures.dtype("dst"), "f32"), OneOf(measures.dtype("a"), "f16")),
            OneOf(measures.layout("dst"), "row", why=BY_ROWS),
        )
    ),
]

XOR_SCRATCH = memory_routines(
    Same(measures.dtype("dst tmp")), OneOf(measures.layout("tmp"), "row"), same_valid_shape("dst tmp")
)
PRELU_SCRATCH = memory_routines(
    OneOf(measures.dtype("tmp"), "u8"),
    OneOf(measures.layout("tmp"), "row"),
    Within(measures.valid_rows("tmp"), least=_rows_and_one("dst"), code=DEBUG_ASSERT),
)
REMAINDER_SCRATCH = memory_routines(
    Within(measures.valid_columns("tmp"), least=_remainder_scratch("dst"), code=DEBUG_ASSERT)
)
SCALAR_REMAINDER_SCRATCH = memory_routines(
    Within(measures.valid_columns("tmp"), least=measures.valid_columns("dst"), code=DEBUG_ASSERT)
)
POWER = [
    memory_routines(*when(OneOf(measures.dtype("dst"), "f32"), same_valid_shape("dst tmp"))),
    register_routines(
        *when(
            OneOf(measures.keyword("precision"), "high_precision"),
            OneOf(measures.dtype("dst"), "f16 bf16 f32", code="unsupported-dtype"),
        ),
        *when(
            OneOf(measures.dtype("dst"), "bf16"),
            OneOf(measures.keyword("precision"), "high_precision", code="unsupported-dtype"),
        ),
    ),
]
FILL = [
    register_routines(*when(OneOf(measures.element_size("dst"), (8,)), OneOf(measures.layout("dst"), "row"))),
    memory_routines(
        *when(
            (
                OneOf(declared_kind("dst"), "static"),
                OneOf(measures.layout("dst"), "row"),
                Within(measures.valid_rows("dst"), least=2),
            ),
            Same(
                measures.columns("dst"),
                measures.valid_columns("dst"),
                why="the routine fills one unbroken run of that many elements, not the valid region",
                help="make the valid shape of `{dst}` dynamic, or fill a window of it",
            ),
        )
    ),
]
