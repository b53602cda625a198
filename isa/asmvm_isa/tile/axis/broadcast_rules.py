"""What the vendor's broadcasts ask of their operands.

Where `a` and `b` are combined, a routine spreads `b` if `a` has the valid shape of `dst`, and else `a`.
"""

from asmvm.plugin import (
    BLOCK_BYTES,
    DEBUG_ASSERT,
    Different,
    Either,
    OneOf,
    Rule,
    Same,
    Within,
    measures,
    when,
)
from asmvm_isa.conditions import alike, constant_shape, full_width, laid_out, several_rows
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.steps import MOST_REPEATS, REPEAT_BYTES

LONGEST_REPEAT_STRIDE = 255 * BLOCK_BYTES

_valid_blocks = measures.Property(
    "number of 32-byte blocks in a valid row",
    lambda tile: (size := measures.valid_row_bytes.read(tile)) and -(-size // BLOCK_BYTES),
    "give `{name}` as many valid columns as the result has",
    is_declared=False,
)
_declared_rows = measures.rows._replace(read=measures.declared(lambda tile: tile.capacity[0]))
"""Also of the tile that a window is part of."""

_SPREADS_B = Same(measures.valid_shape("dst a"))
_SPREADS_A = Different(measures.valid_shape("dst a"))
_ROLES = ((_SPREADS_B, "a", "b"), (_SPREADS_A, "b", "a"))
"""Each condition, with the operand that is then taken whole and the one that is spread."""
_FULL_WIDTH = full_width("dst")


def _one_column_if_col(name: str) -> list[Rule]:
    why = "the routine steps through a `col` tile by its number of columns"
    return when(laid_out(name, "col"), OneOf(measures.columns(name), (1,), why=why))


def _as_column(name: str) -> str:
    return f"declare `{{{name}}}` as one column, with `layout=col`, or as a `row` tile one 32-byte block wide"


def _dense_blocks(name: str) -> Rule:
    why = "the routine takes consecutive blocks, one for each row"
    return OneOf(measures.row_bytes(name), (BLOCK_BYTES,), why=why, help=_as_column(name))


def _row_operands(whole: str, spread: str) -> list[Rule]:
    block = measures.valid_row_bytes(spread)
    return [
        laid_out(whole, "row"),
        laid_out(spread, "row col"),
        alike(measures.valid_rows(f"dst {spread}")),
        *when(laid_out(spread, "col"), OneOf(measures.valid_columns(spread), (1,), code=DEBUG_ASSERT)),
        *when(
            laid_out(spread, "row"),
            OneOf(block, (BLOCK_BYTES,), code=DEBUG_ASSERT, help=_as_column(spread)),
            Within(_valid_blocks(spread), most=1, help=_as_column(spread)),
            Either(
                OneOf(block, (BLOCK_BYTES,)),
                Within(measures.valid_columns("dst"), most=measures.valid_columns(spread)),
                why="the routine repeats the whole block along the row, not its first element",
                help=_as_column(spread),
            ),
        ),
    ]


def _row_operands_in_registers(whole: str, spread: str) -> list[Rule]:
    return [
        *_one_column_if_col(spread),
        *when((laid_out(spread, "row"), several_rows("dst")), _dense_blocks(spread)),
        *when(
            (several_rows("dst"), *_FULL_WIDTH, Within(measures.row_bytes("dst"), most=REPEAT_BYTES - 1)),
            Same(
                measures.row_bytes(f"dst {whole}"),
                why="for rows shorter than a register, the routine uses one pitch for both",
            ),
        ),
    ]


OF_ROW_EXPANSION = [
    tile_routines(laid_out("dst", "row"), laid_out("src", "row col")),
    memory_routines(
        Either(Same(measures.valid_rows("dst src")), OneOf(_declared_rows("src"), (1,)), code=DEBUG_ASSERT)
    ),
    register_routines(
        *when(constant_shape("src"), OneOf(measures.valid_columns("src"), (1,))),
        *_one_column_if_col("src"),
        alike(measures.valid_rows("dst src")),
    ),
]

OF_ROW_OPERATIONS = [
    tile_routines(
        laid_out("dst", "row"),
        Either(
            _SPREADS_B,
            Same(measures.valid_shape("dst b")),
            why="the routine would spread the first source, and take the second whole",
        ),
        *(rule for role, *names in _ROLES for rule in when(role, *_row_operands(*names))),
    ),
    memory_routines(
        *when((_SPREADS_A, laid_out("a", "row"), several_rows("dst")), _dense_blocks("a")),
        *when(
            (_SPREADS_B, laid_out("b", "row"), several_rows("dst")),
            *when(Different(measures.valid_shape("dst b")), _dense_blocks("b")),
            # Of two sources with the shape of the result, it spreads the one with the shorter rows.
            Either(_dense_blocks("b"), _dense_blocks("a"), help=_as_column("b")),
        ),
        *(
            rule
            for role, _, spread in _ROLES
            for rule in when(
                (role, OneOf(measures.given("tmp"), ("given",))),
                laid_out(
                    spread,
                    "col",
                    help=f"drop `{{tmp}}`, or declare `{{{spread}}}` as one column, with `layout=col`",
                ),
            )
        ),
    ),
    register_routines(
        *(rule for role, *names in _ROLES for rule in when(role, *_row_operands_in_registers(*names)))
    ),
]

OF_COLUMN_EXPANSION = [
    tile_routines(laid_out("dst src", "row")),
    # Its routine copies whole blocks, and shipped kernels rely on the rest of the last one.
    memory_routines(Within(_valid_blocks("src"), least=_valid_blocks("dst"), code=DEBUG_ASSERT)),
    register_routines(alike(measures.valid_columns("dst src"))),
]

_IN_8_BITS = "for a result of full width, the routine passes this to the vector unit in 8 bits"
_AVOID_FULL_WIDTH = "declare `{dst}` one block wider than its valid columns, or use smaller tiles"
OF_COLUMN_OPERATIONS = [
    tile_routines(
        laid_out("dst a b", "row"),
        *when(
            _SPREADS_A,
            Within(
                measures.valid_rows("b"),
                least=measures.valid_rows("dst"),
                why="the routine would spread the first source, and take the second whole",
                help="give `{a}` the valid shape of `{dst}`",
            ),
        ),
    ),
    memory_routines.when(
        (*_FULL_WIDTH, several_rows("dst")),
        Within(measures.valid_rows("dst"), most=MOST_REPEATS, why=_IN_8_BITS, help=_AVOID_FULL_WIDTH),
        *(
            rule
            for role, whole, _ in _ROLES
            for rule in when(
                role,
                Within(
                    measures.row_bytes(f"dst {whole}"),
                    most=LONGEST_REPEAT_STRIDE,
                    why=_IN_8_BITS,
                    help=_AVOID_FULL_WIDTH,
                ),
            )
        ),
    ),
]
