"""What the vendor's broadcasts ask of their operands.

Where `a` and `b` are combined, a routine spreads `b` if `a` has the valid shape of `dst`, and else `a`.
"""

from collections.abc import Callable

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
from asmvm_isa.conditions import alike, constant_shape, full_width, given, height, laid_out, several_rows
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.steps import MOST_REPEATS, REPEAT_BYTES

LONGEST_REPEAT_STRIDE = 255 * BLOCK_BYTES

_valid_blocks = measures.Property(
    "number of 32-byte blocks in a valid row",
    lambda tile: (size := measures.valid_row_bytes.read(tile)) and -(-size // BLOCK_BYTES),
    "give `{name}` as many valid columns as the result has",
    is_declared=False,
)

_SPREADS_B = Same(measures.valid_shape("dst a"))
_SPREADS_A = Different(measures.valid_shape("dst a"))


def _either_way(rules_for: Callable[[str, str], list[Rule]]) -> list[Rule]:
    """`rules_for` takes the operand that is taken whole, and the one that is spread."""
    return [*when(_SPREADS_B, *rules_for("a", "b")), *when(_SPREADS_A, *rules_for("b", "a"))]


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
            (
                several_rows("dst"),
                *full_width("dst"),
                Within(measures.row_bytes("dst"), most=REPEAT_BYTES - 1),
            ),
            Same(
                measures.row_bytes(f"dst {whole}"),
                why="for rows shorter than a register, the routine uses one pitch for both",
            ),
        ),
    ]


def _column_for_scratch(whole: str, spread: str) -> list[Rule]:
    hint = f"drop `{{tmp}}`, or declare `{{{spread}}}` as one column, with `layout=col`"
    return when(given("tmp"), laid_out(spread, "col", help=hint))


OF_ROW_EXPANSION = [
    tile_routines(laid_out("dst", "row"), laid_out("src", "row col")),
    memory_routines(
        Either(Same(measures.valid_rows("dst src")), OneOf(height("src"), (1,)), code=DEBUG_ASSERT)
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
        *_either_way(_row_operands),
    ),
    memory_routines(
        *when((_SPREADS_A, laid_out("a", "row"), several_rows("dst")), _dense_blocks("a")),
        *when(
            (_SPREADS_B, laid_out("b", "row"), several_rows("dst")),
            *when(Different(measures.valid_shape("dst b")), _dense_blocks("b")),
            # Of two sources with the shape of the result, it spreads the one with the shorter rows.
            Either(_dense_blocks("b"), _dense_blocks("a"), help=_as_column("b")),
        ),
        *_either_way(_column_for_scratch),
    ),
    register_routines(*_either_way(_row_operands_in_registers)),
]

OF_COLUMN_EXPANSION = [
    tile_routines(laid_out("dst src", "row")),
    # Its routine copies whole blocks, and shipped kernels rely on the rest of the last one.
    memory_routines(Within(_valid_blocks("src"), least=_valid_blocks("dst"), code=DEBUG_ASSERT)),
    register_routines(alike(measures.valid_columns("dst src"))),
]


def _in_8_bits(sizes: measures.Measures, most: int) -> Rule:
    why = "for a result of full width, the routine passes this to the vector unit in 8 bits"
    hint = "declare `{dst}` one block wider than its valid columns, or use smaller tiles"
    return Within(sizes, most=most, why=why, help=hint)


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
        (*full_width("dst"), several_rows("dst")),
        _in_8_bits(measures.valid_rows("dst"), MOST_REPEATS),
        *_either_way(
            lambda whole, _: [_in_8_bits(measures.row_bytes(f"dst {whole}"), LONGEST_REPEAT_STRIDE)]
        ),
    ),
]
