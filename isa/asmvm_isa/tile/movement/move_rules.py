"""What the routines of TMOV, TEXTRACT and TINSERT ask of their operands, path by path."""

from collections.abc import Iterable

from asmvm.plugin import (
    BLOCK_BYTES,
    DEBUG_ASSERT,
    FRACTAL_ROWS,
    Architecture,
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
    height,
    laid_out,
    left_out,
    lies_in,
    of_size,
    set_to,
    several_rows,
    supported,
    width,
)
from asmvm_isa.libraries import Library, memory_routines, register_routines, tile_routines
from asmvm_isa.tile.cube.fixpipe import holds_sums
from asmvm_isa.tile.cube.fractal_rules import block
from asmvm_isa.tile.movement import move_rules_l1 as from_l1

_WITHIN_UB = lies_in("src", "ub"), lies_in("dst", "ub")
_UB_TO_L1 = lies_in("src", "ub"), lies_in("dst", "l1")
_L0C_TO_L1 = lies_in("src", "l0c"), lies_in("dst", "l1")
_L0C_TO_UB = lies_in("src", "l0c"), lies_in("dst", "ub")

_FACTOR_TYPES = "f16 bf16 f32 i8 f8e4m3 f8e5m2 hif8 f8e8m0 f4e2m1x2 f4e1m2x2"
_UNCHANGED = "the routine copies bytes, and does not change their layout"
_NOTHING = "the routine has no branch for this, and copies nothing"

_valid_size = measures.Property(
    "number of valid elements", lambda tile: None if tile.is_address else tile.size, is_declared=False
)
_valid_bytes = measures.Property(
    "size in bytes of the valid region",
    lambda tile: None if tile.is_address else tile.size * tile.dtype.size,
    "give `{name}` a valid region of {wanted} bytes",
    is_declared=False,
)
_valid_columns_kind = measures.Property(
    "number of valid columns",
    lambda tile: (
        None
        if tile.is_window or tile.is_address
        else "variable"
        if tile.owner.has_dynamic_columns
        else "constant"
    ),
    "give `{name}` constant valid columns; if only its valid rows vary, declare it `dynamic_rows`",
    is_declared=False,
)
_register_type_lists = Library(lambda arch: from_l1.type_lists.is_on(arch) and register_routines.is_on(arch))

# From L0C.

_FROM_L0C = [
    holds_sums,
    tile_routines.when(lies_in("src", "l0c"), laid_out("src", "nz")),
    memory_routines.when(
        _L0C_TO_L1,
        laid_out("dst", "nz"),
        MultipleOf(measures.row_bytes("dst"), BLOCK_BYTES),
    ),
    register_routines.when(
        lies_in("src", "l0c"),
        laid_out("dst", "row col nz"),
        *when(laid_out("dst", "row"), MultipleOf(measures.row_bytes("dst"), BLOCK_BYTES)),
        *when(laid_out("dst", "col"), MultipleOf(height("dst"), block("dst"))),
    ),
]
ROUNDED_INTO_L1 = memory_routines.when(
    (*_L0C_TO_L1, left_out("quant")), supported("src", "f32"), supported("dst", "f16 bf16")
)
EXTRACTED_SUMS = from_l1.type_lists.when(
    (lies_in("src", "l0c"), left_out("quant")), supported("dst", _FACTOR_TYPES)
)
_L0C_INTO_FRACTALS = register_routines.when(_L0C_TO_L1, laid_out("dst", "nz"))

# From UB.


def _whole_rows(operand: str, of: str) -> Rule:
    return Same(
        width(of),
        measures.valid_columns(operand),
        why="the routine copies one run of consecutive bytes",
        help=f"declare `{{{of}}}` as wide as the valid region of `{{{operand}}}`",
    )


_INTO_L1 = register_routines.when(
    _UB_TO_L1,
    laid_out("src", "row nz", why=_NOTHING),
    Same(
        measures.layout("src dst"),
        why=_UNCHANGED,
        help="lay both out alike; a `TMOV` within UB turns `row` into `nz`",
    ),
    *when(
        laid_out("src", "row"),
        MultipleOf(_valid_bytes("dst"), BLOCK_BYTES),
        *when(several_rows("dst"), _whole_rows("dst", "dst"), _whole_rows("dst", "src")),
    ),
)


def _part_within_ub(part: str, whole: str) -> Rules:
    """For TEXTRACT and TINSERT, which differ in which operand is the part."""
    by_rows, by_fractals = laid_out("src", "row"), laid_out("src", "nz")
    # Only a part that is one element at compile time goes to the scalar unit, which needs no alignment.
    is_many = Either(Within(_valid_size(part), least=2), OneOf(measures.valid_shape_kind(part), "variable"))
    no_taller = Within(measures.rows(part), most=measures.rows(whole))
    on_a_block = MultipleOf(
        measures.value("col"), block("src"), why="the copy needs an address on a 32-byte boundary"
    )
    return (
        tile_routines.when(
            _WITHIN_UB,
            laid_out("src", "row nz"),
            Same(measures.layout("src dst")),
            Within(measures.columns(part), most=measures.columns(whole)),
            *when(by_rows, no_taller),
            *when((by_fractals, is_many), on_a_block),
        ),
        memory_routines.when(
            _WITHIN_UB,
            MultipleOf(measures.row_bytes("src dst"), BLOCK_BYTES),
            *when(is_many, MultipleOf(measures.valid_row_bytes(part), 2), *when(by_rows, on_a_block)),
            *when(
                of_size(part, 1),
                OneOf(
                    _valid_columns_kind(part),
                    "constant",
                    why="the routine asserts at compile time that a valid row has an even number of bytes",
                ),
            ),
            *when(
                by_fractals,
                no_taller,
                MultipleOf(measures.rows("src dst"), FRACTAL_ROWS),
                *when(is_many, MultipleOf(measures.value("row"), FRACTAL_ROWS, code=DEBUG_ASSERT)),
            ),
        ),
    )


_SAME_SHAPE = Same(
    measures.shape("src dst"),
    help="declare `{dst}` and `{src}` with one shape, or take a part with `TEXTRACT`",
)
_AS_BYTES = "the routine steps through both tiles as if their layout were `row`"
_IS_MATRIX = Within(height("src"), least=2), Within(width("src"), least=2)


def _from_rows_within_ub(arch: Architecture) -> Iterable[Rule]:
    """Rows can be turned into the layout of either factor."""
    left = [space.layout for space in arch.spaces if space.name == "l0a"]
    layouts = OneOf(measures.layout("dst"), tuple(dict.fromkeys(["row", "nz", "zn", *left])), why=_UNCHANGED)
    return register_routines.when((*_WITHIN_UB, *_IS_MATRIX, laid_out("src", "row")), layouts)(arch)


MOVE_RULES: Rules = (
    _register_type_lists(
        *when(from_l1.TO_L0, supported("dst", _FACTOR_TYPES)),
        *when(_UB_TO_L1, supported("dst", _FACTOR_TYPES)),
    ),
    _from_rows_within_ub,
    memory_routines(
        lies_in("dst", "ub l1 l0a l0b bias fb", help="only a product writes to L0C"), _SAME_SHAPE
    ),
    register_routines(
        *when((lies_in("src", "l1"), from_l1.IS_UNPACKED), _SAME_SHAPE),
        *when((lies_in("src", "l1"), from_l1.IS_PACKED), from_l1.SAME_NUMBERS),
        *from_l1.L0_LAYOUTS,
    ),
    *from_l1.INTO_SCALES,
    # This routine looks only at the order within a fractal.
    memory_routines(
        *when(lies_in("dst", "l0a"), laid_out("dst", "zz nz")),
        *when(lies_in("dst", "l0b"), laid_out("dst", "zn nn")),
    ),
    from_l1.INTO_L0,
    *from_l1.TRANSPOSED_SHAPES,
    *from_l1.INTO_TABLES,
    *_FROM_L0C,
    tile_routines.when(
        _L0C_TO_L1,
        set_to(
            "phase",
            "unspecified",
            why="the routine for this path has no unit flag",
            help="drop `phase`, and order M and FIX with flags",
        ),
    ),
    _INTO_L1,
    memory_routines.when(
        (*_WITHIN_UB, *_IS_MATRIX),
        Same(measures.layout("src dst"), why=_UNCHANGED, help="lay both out alike; `TTRANS` transposes"),
        *when(
            laid_out("src", "col nz nn"),
            Same(measures.shape("src"), measures.valid_shape("src dst"), why=_AS_BYTES),
        ),
        *when(
            laid_out("src", "zz zn"),
            Same(measures.columns("src"), measures.valid_columns("src dst"), why=_AS_BYTES),
        ),
    ),
    register_routines(
        *when(
            (*_WITHIN_UB, *_IS_MATRIX),
            laid_out("src", "row col zz zn", why=_AS_BYTES),
            *when(laid_out("src", "col zz zn"), Same(measures.layout("src dst"), why=_UNCHANGED)),
            *when(
                laid_out("src", "zz zn"),
                Same(
                    measures.columns("src"),
                    measures.columns("dst"),
                    measures.valid_columns("src dst"),
                    why=_AS_BYTES,
                ),
            ),
        ),
        *when(
            (*_WITHIN_UB, laid_out("src", "row")),
            *when(laid_out("dst", "nz zn"), supported("dst", f"{_FACTOR_TYPES} u8 i32")),
            *when(
                laid_out("dst", "zn"),
                MultipleOf(measures.rows("src") + measures.valid_rows("dst"), block("src")),
                MultipleOf(measures.columns("src"), FRACTAL_ROWS),
                Same(
                    width("src dst"),
                    measures.valid_columns("dst"),
                    why="the routine takes the valid columns for the pitch of both",
                ),
            ),
        ),
    ),
)

EXTRACT_RULES: Rules = (
    from_l1.type_lists(
        *when(lies_in("src", "l1"), supported("dst", _FACTOR_TYPES)),
        *when(_UB_TO_L1, supported("dst", _FACTOR_TYPES)),
    ),
    tile_routines(
        lies_in(
            "dst",
            "ub l1 l0a l0b l0a_mx l0b_mx",
            why=_NOTHING,
            help="use `TMOV` to fill BIAS or FB; only a product writes to L0C",
        ),
        *from_l1.L0_LAYOUTS,
    ),
    from_l1.INTO_L0,
    *from_l1.TRANSPOSED_SHAPES,
    from_l1.EXTRACTED_SQUARES,
    *from_l1.L0_OFFSETS,
    *from_l1.INTO_SCALES,
    from_l1.SCALE_OFFSETS,
    *_FROM_L0C,
    _L0C_INTO_FRACTALS,
    tile_routines.when(
        lies_in("src", "l0c"),
        MultipleOf(measures.value("col"), FRACTAL_ROWS, why="FIX reads whole lines of 16 columns"),
    ),
    register_routines(
        *when(_L0C_TO_UB, laid_out("dst", "row", why="the routine always writes rows")),
        *when(
            _UB_TO_L1,
            MultipleOf(measures.value("col"), block("src")),
            *when(
                (laid_out("src", "row"), Within(measures.value("row"), least=1)), _whole_rows("src", "src")
            ),
        ),
    ),
    _INTO_L1,
    *_part_within_ub("dst", "src"),
)

EXTRACT_PAIR_RULES: Rules = (
    tile_routines(
        laid_out("src", "row"),
        laid_out("first second", "nz"),
        MultipleOf(measures.row_bytes("first second src"), BLOCK_BYTES),
    ),
    memory_routines(OneOf(measures.compact("first second"), "none normal")),
)

INSERT_RULES: Rules = (
    tile_routines(lies_in("src", "ub l0c", why=_NOTHING, help="from L1, use `TMOV` or `TEXTRACT`")),
    *_FROM_L0C,
    _L0C_INTO_FRACTALS,
    tile_routines.when(
        lies_in("src", "l0c"),
        *when(laid_out("dst", "row nz"), MultipleOf(measures.value("col"), block("dst"))),
        *when(laid_out("dst", "col"), MultipleOf(measures.value("row"), block("dst"))),
    ),
    register_routines.when(
        _UB_TO_L1,
        laid_out("src", "row nz zn", why=_NOTHING),
        Same(measures.layout("src dst"), why=_UNCHANGED),
        *when(laid_out("src", "row nz"), MultipleOf(measures.value("col"), block("src"))),
        *when(
            laid_out("src", "zn"),
            MultipleOf(measures.value("row") + measures.valid_rows("src"), block("src")),
        ),
        *when(
            laid_out("src", "row"),
            Either(
                MultipleOf(measures.valid_row_bytes("src"), BLOCK_BYTES),
                Within(_valid_bytes("src"), most=BLOCK_BYTES),
                why="the routine copies whole 32-byte blocks",
            ),
            *when(several_rows("src"), MultipleOf(measures.valid_row_bytes("src"), BLOCK_BYTES)),
        ),
    ),
    *_part_within_ub("src", "dst"),
)
