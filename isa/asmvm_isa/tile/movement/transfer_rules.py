"""What the library's loads and stores ask of a tile and of its window in global memory.

The library labels a tensor ND (row after row) or DN (column after column), and never reads the stride
within such a line. A view has only strides, so it is ND if its column stride is 1 and DN if its row
stride is. A single row or column can be both.
"""

from asmvm.plugin import (
    BLOCK_BYTES,
    DEBUG_ASSERT,
    Either,
    MultipleOf,
    OneOf,
    Rule,
    Rules,
    Same,
    Within,
    measures,
    when,
)
from asmvm_isa.conditions import (
    constant_shape,
    laid_out,
    lies_in,
    of_size,
    of_type,
    pairs_in_blocks,
    set_to,
    supported,
)
from asmvm_isa.dtypes import F8E8M0
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.tile.movement import transfer_measures as moved

_ACROSS = {"row": "column", "column": "row"}
ATOMIC_TYPES = "f16 bf16 f32 i8 i16 i32"
_MOST_BURSTS = 4095
_MOST_L1_LINES = 16384
_UINT16_MAX = 2**16 - 1
_UINT32_MAX = 2**32 - 1


def _two_dimensional(tensor: str) -> Rule:
    return Within(moved.row_dimensions(tensor), most=1)


def _is_nd(tensor: str, layout: str) -> Rule:
    return OneOf(
        moved.stride(tensor, "column"),
        (1,),
        why="the routine moves each row as one run of bytes",
        help=f"use a view whose last stride is 1; a transposed view needs a tile with `layout={layout}`",
    )


def _is_dn(tensor: str, layout: str) -> Rule:
    return OneOf(
        moved.stride(tensor, "row"),
        (1,),
        why="the routine moves each column as one run of bytes",
        help=f"use a transposed view, with `strides=[1, n]`, or a tile with `layout={layout}`",
    )


def _line_by_line(tile: str, tensor: str) -> list[Rule]:
    """For the layouts without fractals."""
    return [
        *pairs_in_blocks(tile),
        *when(laid_out(tile, "row"), _is_nd(tensor, "col"), _long_enough(tile, tensor, "row")),
        *when(
            laid_out(tile, "col"),
            _is_dn(tensor, "row"),
            _two_dimensional(tensor),
            _long_enough(tile, tensor, "column"),
        ),
    ]


def _valid(tile: str, line: str) -> measures.Measures:
    return measures.valid_rows(tile) if line == "row" else measures.valid_columns(tile)


def _same_shape(tile: str, tensor: str, code: str = "operand") -> Rule:
    why = "the routine moves as many rows, or in the layout `col` columns, as the window has"
    return Same(measures.valid_shape(tile), moved.window_shape(tensor), code=code, why=why)


def _long_enough(tile: str, tensor: str, line: str) -> Rule:
    across = _ACROSS[line]
    why = f"the routine moves whole valid {line}s, and would pass the end of the window's"
    return Within(moved.window_extent(tensor, across), least=_valid(tile, across), why=why)


def _burst_limits(tile: str, tensor: str, layout: str, line: str, *l1_conditions: Rule) -> list[Rule]:
    """What fits the fields of the copy instructions that the memory routines use."""
    in_blocks = f"a copy to or from L1 counts whole {BLOCK_BYTES}-byte blocks, and drops the remainder"
    gap = moved.gap(tensor, line)
    return when(
        laid_out(tile, layout),
        Within(moved.bursts(tensor, line), most=_MOST_BURSTS, why="the copy counts its bursts in 12 bits"),
        *when(
            lies_in(tile, "ub"), Within(gap, least=0, most=_UINT32_MAX, why="the gap has 32 bits, unsigned")
        ),
        *when(
            (lies_in(tile, "l1"), *l1_conditions),
            MultipleOf(moved.length_in_bytes(tensor, line) + gap, BLOCK_BYTES, why=in_blocks),
            Within(gap, least=0, most=_UINT16_MAX * BLOCK_BYTES, why="the gap in blocks has 16 bits"),
        ),
    )


def _nd_to_nz_limits(line: str) -> list[Rule]:
    """The same for the copy that cuts lines into fractals."""
    return [
        Within(
            moved.stride("src", line), most=_UINT16_MAX, why=f"the stride has 16 bits: other {line}s are read"
        ),
        Within(moved.length("src", line), most=_UINT16_MAX, why="the length has 16 bits"),
        Within(moved.stride("src", line), least=1, code=DEBUG_ASSERT),
    ]


def _fits_length(line: str) -> Rule:
    short = Within(moved.length("src", line), most=_UINT16_MAX)
    return Either(short, _several(line), why="the length has 16 bits")


def _several(line: str) -> Rule:
    """A tile of one line goes to L1 by the copy that cuts fractals, which takes any length."""
    axis = ("row", "column").index(line)
    count = measures.Property(f"number of {line}s", measures.declared(lambda tile: tile.capacity[axis]))
    return Within(count("dst"), least=2)


_IS_NO_SCALE = OneOf(
    measures.Property("kind of element", lambda tile: "scale" if tile.dtype is F8E8M0 else "number")("dst"),
    "number",
)
_EIGHT_BYTES = of_size("dst", 8)

LOAD_IS_ND = _is_nd("src", "zn")
"""Only some chips can also turn columns into the layout `nz`."""

LOAD_RULES: Rules = (
    Same(measures.element_size("dst src"), help="declare them alike; `TCVT` converts after the load"),
    tile_routines(
        lies_in("dst", "ub l1", help="load a tile in L1, and go on with `TMOV` or `TEXTRACT`"),
        *when(lies_in("dst", "ub"), laid_out("dst", "row col")),
        *when(
            lies_in("dst", "l1"),
            *when(_IS_NO_SCALE, laid_out("dst", "nz zn row col")),
            *when(
                laid_out("dst", "zz nn"),
                *when(of_type("dst", "f8e8m0"), OneOf(measures.rows("dst"), (1,), help="use `TLOAD_MX`")),
            ),
        ),
        *_line_by_line("dst", "src"),
        *when(laid_out("dst", "zn"), _is_dn("src", "nz")),
        *when(laid_out("dst", "nz zn"), _two_dimensional("src")),
    ),
    memory_routines(
        *when(_EIGHT_BYTES, laid_out("dst", "row col")),
        *when(
            (lies_in("dst", "ub"), laid_out("dst", "row")), Within(measures.rows("dst"), most=_MOST_BURSTS)
        ),
        *_burst_limits("dst", "src", "row", "row", _several("row")),
        *_burst_limits("dst", "src", "col", "column", _several("column")),
        *when(laid_out("dst", "nz"), LOAD_IS_ND, *_nd_to_nz_limits("row")),
        *when(laid_out("dst", "zn"), *_nd_to_nz_limits("column")),
        *when((lies_in("dst", "l1"), laid_out("dst", "row")), _fits_length("row")),
        *when((lies_in("dst", "l1"), laid_out("dst", "col")), _fits_length("column")),
        *when(laid_out("dst", "row col"), _same_shape("dst", "src", code=DEBUG_ASSERT)),
    ),
    register_routines(
        *when(_EIGHT_BYTES, laid_out("dst", "row col zn"), OneOf(measures.pad("dst"), "zero none")),
        *when(
            (lies_in("dst", "ub"), laid_out("dst", "row"), constant_shape("dst")), _same_shape("dst", "src")
        ),
        *when(laid_out("dst", "nz"), _long_enough("dst", "src", "row")),
        *when((laid_out("dst", "nz"), of_type("dst", "f4e2m1x2 f4e1m2x2")), LOAD_IS_ND),
        *when(laid_out("dst", "zn"), _long_enough("dst", "src", "column")),
        *when(lies_in("dst", "l1"), Within(measures.rows("dst"), most=_MOST_L1_LINES)),
        *when(
            laid_out("dst", "nz"),
            Either(LOAD_IS_ND, _is_dn("src", "nz"), help="use a view in which one of the strides is 1"),
        ),
    ),
)

STORE_RULES: Rules = (
    *when(
        lies_in("src", "ub l1"),
        Same(measures.element_size("src dst"), help="declare them alike, or convert with `TCVT` first"),
    ),
    tile_routines(
        *when(lies_in("src", "ub l1"), laid_out("src", "row col"), *_line_by_line("src", "dst")),
        _same_shape("src", "dst", code=DEBUG_ASSERT),
        *when(set_to("atomic", "add max min"), supported("dst", ATOMIC_TYPES)),
    ),
    memory_routines(
        *_burst_limits("src", "dst", "row", "row"), *_burst_limits("src", "dst", "col", "column")
    ),
)
