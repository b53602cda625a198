"""What the elementwise routines ask of their operands. Each function takes the operands' names."""

from asmvm.plugin import DEBUG_ASSERT, Either, OneOf, Rule, RulesOfChip, Same, Within, measures, when
from asmvm_isa.conditions import (
    alike,
    all_columns_valid,
    laid_out,
    of_size,
    of_type,
    same_valid_shape,
    set_to,
    several_rows,
    supported,
)
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines

DOES_NOTHING = "a release build of the routine then does nothing, and reports nothing"
BY_ROWS = "the routine steps through it as if it were stored by rows"
_AS_ONE_RUN = "the routine goes through a tile of another layout correctly only as one unbroken run"
_MASK_BITS = 64
_MASK_WORDS = 2


def row_major(tiles: str) -> RulesOfChip:
    return tile_routines(laid_out(tiles, "row"))


def row_major_and_alike(tiles: str) -> list[RulesOfChip]:
    return [row_major(tiles), tile_routines(same_valid_shape(tiles))]


def any_one_layout(tiles: str) -> list[Rule]:
    """For a routine that asserts no layout, and steps by rows unless its tiles are wholly valid."""
    rules: list[Rule] = [Same(measures.layout(tiles), why="the routine pairs elements by their addresses")]
    for tile in tiles.split():
        rules += when(
            laid_out(tile, "col nz"),
            all_columns_valid(tile, why=_AS_ONE_RUN),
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
    same_shape = same_valid_shape(tiles)
    return [
        tile_routines(*any_one_layout(tiles)),
        memory_routines(Same(measures.valid_shape(tiles), why=DOES_NOTHING) if may_skip else same_shape),
        register_routines(same_shape if checks_rows else alike(measures.valid_columns(tiles))),
    ]


def remainder_scratch_words(columns: int) -> int:
    """A row of quotients, and then a bit for each."""
    return columns + -(-columns // _MASK_BITS) * _MASK_WORDS


_remainder_scratch = measures.Property(
    "room for a row and its sign bits",
    measures.declared(lambda tile: remainder_scratch_words(tile.capacity[1])),
)
_declared_kind = measures.Property(
    "valid shape", measures.declared(lambda tile: "static" if tile.is_static else None)
)
"""For what goes wrong only with a static one, and so is right in a program that does not say."""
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
SCALAR_REMAINDER = [memory_routines(laid_out("dst a", "row")), *SCALAR]

AXPY = [
    *SCALAR_OR_NOTHING,
    register_routines(laid_out("dst", "row", why=BY_ROWS)),
    memory_routines.when((of_type("dst", "f32"), of_type("a", "f16")), laid_out("dst", "row", why=BY_ROWS)),
]

XOR_SCRATCH = memory_routines(
    Same(measures.dtype("dst tmp")), laid_out("tmp", "row"), same_valid_shape("dst tmp")
)
PRELU_SCRATCH = memory_routines(
    of_type("tmp", "u8"),
    laid_out("tmp", "row"),
    Within(measures.valid_rows("tmp"), least=_rows_and_one("dst"), code=DEBUG_ASSERT),
)
REMAINDER_SCRATCH = memory_routines(
    Within(measures.valid_columns("tmp"), least=_remainder_scratch("dst"), code=DEBUG_ASSERT)
)
SCALAR_REMAINDER_SCRATCH = memory_routines(
    Within(measures.valid_columns("tmp"), least=measures.valid_columns("dst"), code=DEBUG_ASSERT)
)
POWER = [
    memory_routines.when(of_type("dst", "f32"), same_valid_shape("dst tmp")),
    register_routines(
        *when(set_to("precision", "high_precision"), supported("dst", "f16 bf16 f32")),
        *when(of_type("dst", "bf16"), set_to("precision", "high_precision", code="unsupported-dtype")),
    ),
]
_FILLED_AS_ONE_RUN = memory_routines.when(
    (OneOf(_declared_kind("dst"), "static"), laid_out("dst", "row"), several_rows("dst")),
    all_columns_valid(
        "dst",
        why="the routine fills one unbroken run of that many elements, not the valid region",
        help="make the valid shape of `{dst}` dynamic, or fill a window of it",
    ),
)
FILL = [register_routines.when(of_size("dst", 8), laid_out("dst", "row")), _FILLED_AS_ONE_RUN]
SPREAD_SCALAR = [*UNARY, _FILLED_AS_ONE_RUN]
"""For a routine that starts by filling `dst` with the number."""
