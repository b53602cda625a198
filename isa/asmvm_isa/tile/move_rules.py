"""What the routines of TMOV, TEXTRACT and TINSERT ask of their operands, path by path."""

from collections.abc import Sequence

from asmvm.model.measures import (
    columns,
    dtype,
    layout,
    row_bytes,
    rows,
    shape,
    valid_columns,
    valid_row_bytes,
    valid_rows,
    valid_shape,
    value,
)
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
    RulesOfChip,
    Same,
    Within,
    measures,
    when,
)
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.tile.fixpipe import holds_sums, sum_type
from asmvm_isa.tile.fractal_rules import (
    block,
    destination_in,
    fractal,
    in_layout_of_memory,
    laid_out,
    source_in,
    square,
)

_WITHIN_UB = source_in("ub"), destination_in("ub")
_UB_TO_L1 = source_in("ub"), destination_in("l1")
_L0C_TO_L1 = source_in("l0c"), destination_in("l1")
_L0C_TO_UB = source_in("l0c"), destination_in("ub")
_TO_L0 = destination_in("l0a l0b")

_FACTOR_TYPES = "f16 bf16 f32 i8 f8e4m3 f8e5m2"
_UNCHANGED = "the routine copies bytes, and does not change their layout"
_NOTHING = "the routine has no branch for this, and copies nothing"
_ROUNDED_DOWN = "the routine counts in whole fractals, and would start somewhere else"

_height = measures.Property("number of rows", measures.declared(lambda tile: tile.capacity[0]), rows.fix)
"""Unlike `rows`, it sees through a window."""
_valid_size = measures.Property(
    "number of valid elements", lambda tile: None if tile.is_address else tile.size, is_declared=False
)
_valid_bytes = measures.Property(
    "size in bytes of the valid region",
    lambda tile: None if tile.is_address else tile.size * tile.dtype.size,
    "give `{name}` a valid region of {wanted} bytes",
    is_declared=False,
)
_width = measures.Property("number of columns", measures.declared(lambda tile: tile.capacity[1]), columns.fix)


def _types(operand: str, names: str) -> Rule:
    return OneOf(dtype(operand), names, code="unsupported-dtype")


def _type_lists(*rules: Rule) -> RulesOfChip:
    """The Kirins, which accumulate in f16, have lists of their own, which are not modelled."""
    return lambda arch: tile_routines(*rules)(arch) if sum_type(arch) == "f32" else ()


def _register_type_lists(*rules: Rule) -> RulesOfChip:
    return lambda arch: _type_lists(*register_routines(*rules)(arch))(arch)


# From L1 to L0A and L0B.

_FROM_MATRIX = _TO_L0, Within(_height("src"), least=2)
_FROM_VECTOR = destination_in("l0a"), OneOf(_height("src"), (1,))
_TRANSPOSING = (destination_in("l0a"), laid_out("src", "zn")), (destination_in("l0b"), laid_out("src", "nz"))


def _transposing(*rules: Rule) -> list[Rule]:
    return [each for path in _TRANSPOSING for each in when((*_FROM_MATRIX[1:], *path), *rules)]


_INTO_L0 = tile_routines(
    *when(_FROM_MATRIX, laid_out("src", "nz zn")),
    *when(destination_in("l0b"), Within(_height("src"), least=2, help="declare `{src}` in whole fractals")),
    *when(
        _FROM_VECTOR,
        OneOf(layout("src"), "row zz zn", help="declare `{src}` with `layout=row`"),
        MultipleOf(columns("src dst"), fractal("src")),
    ),
    *when(
        (*_FROM_MATRIX, laid_out("src", "nz")),
        MultipleOf(rows("src"), FRACTAL_ROWS),
        MultipleOf(columns("src"), block("src")),
    ),
    *when(
        (*_FROM_MATRIX, laid_out("src", "zn")),
        MultipleOf(rows("src"), block("src")),
        MultipleOf(columns("src"), FRACTAL_ROWS),
    ),
    *when(
        (*_FROM_MATRIX[1:], destination_in("l0a")),
        MultipleOf(rows("dst"), FRACTAL_ROWS),
        MultipleOf(columns("dst"), block("dst")),
    ),
    *when(
        destination_in("l0b"), MultipleOf(rows("dst"), block("dst")), MultipleOf(columns("dst"), FRACTAL_ROWS)
    ),
)
_IS_LOOSE = OneOf(measures.compact("dst"), "none row_plus_one row_aligned_padding")
_IS_WIDE = Within(measures.element_size("src"), least=2)
_SQUARES = MultipleOf(rows("src dst") + columns("src dst"), square("src"))
_TRANSPOSED_SHAPES = [
    memory_routines(*_transposing(MultipleOf(rows("src") + columns("src"), square("src")))),
    # The routines for a compact tile, which 8-bit tiles take too, round its valid shape up themselves.
    tile_routines(*_transposing(*when((_IS_LOOSE, _IS_WIDE), _SQUARES))),
]
_L0_LAYOUTS = when(_TO_L0, *in_layout_of_memory("dst"))

_L0_OFFSETS = [
    tile_routines(
        *when(_FROM_VECTOR, MultipleOf(value("col"), fractal("src"), why=_ROUNDED_DOWN)),
        *when(
            (*_FROM_MATRIX, laid_out("src", "nz")), MultipleOf(value("col"), block("src"), why=_ROUNDED_DOWN)
        ),
        *when(
            (*_FROM_MATRIX, laid_out("src", "zn")),
            MultipleOf(value("row"), block("src"), why=_ROUNDED_DOWN),
            MultipleOf(value("col"), FRACTAL_ROWS, why=_ROUNDED_DOWN),
        ),
    ),
    memory_routines(
        *_transposing(MultipleOf(value("row col"), square("src"), why=_ROUNDED_DOWN)),
        *when(
            (destination_in("l0a"), laid_out("src", "nz")),
            MultipleOf(value("row"), FRACTAL_ROWS, code=DEBUG_ASSERT),
        ),
    ),
    register_routines(
        *when((_TO_L0, laid_out("src", "nz")), MultipleOf(value("row"), FRACTAL_ROWS, why=_ROUNDED_DOWN))
    ),
]


# From L1 to BIAS and FB.


def _table_types(arch: Architecture) -> Sequence[Rule]:
    sums = sum_type(arch)
    widened = when((destination_in("bias"), OneOf(dtype("src"), "f16")), _types("dst", sums))
    return [
        *tile_routines(*widened)(arch),
        *register_routines(*when(destination_in("bias"), _types("dst", f"{sums} i32")))(arch),
    ]


_INTO_TABLES = [
    _table_types,
    _type_lists(*when(destination_in("fb"), _types("dst", "i64 u64"))),
    tile_routines(
        *when(
            destination_in("bias fb"),
            OneOf(rows("src"), (1,), help="declare `{src}` and `{dst}` with one row"),
        ),
        *when(destination_in("fb"), MultipleOf(row_bytes("dst"), 128)),
    ),
    memory_routines(
        *when(
            destination_in("bias"),
            MultipleOf(row_bytes("src"), 64),
            *when(
                OneOf(dtype("src"), "bf16"),
                OneOf(
                    dtype("dst"),
                    "bf16",
                    why="this routine widens only f16",
                    help="keep the bias in f16 or f32",
                ),
            ),
        )
    ),
    register_routines(*when(destination_in("bias"), MultipleOf(row_bytes("dst"), 64))),
]

# From L0C.

_FROM_L0C = [
    holds_sums,
    tile_routines(*when(source_in("l0c"), laid_out("src", "nz"))),
    memory_routines(
        *when(
            _L0C_TO_L1,
            _types("src", "f32"),
            _types("dst", "f16 bf16"),
            laid_out("dst", "nz"),
            MultipleOf(row_bytes("dst"), BLOCK_BYTES),
        )
    ),
    register_routines(
        *when(
            source_in("l0c"),
            laid_out("dst", "row col nz"),
            *when(laid_out("dst", "row"), MultipleOf(row_bytes("dst"), BLOCK_BYTES)),
            *when(laid_out("dst", "col"), MultipleOf(_height("dst"), block("dst"))),
        )
    ),
]
_L0C_INTO_FRACTALS = register_routines(*when(_L0C_TO_L1, laid_out("dst", "nz")))

# From UB.


def _whole_rows(operand: str, of: str) -> Rule:
    return Same(
        _width(of),
        valid_columns(operand),
        why="the routine copies one run of consecutive bytes",
        help=f"declare `{{{of}}}` as wide as the valid region of `{{{operand}}}`",
    )


_INTO_L1 = register_routines(
    *when(
        _UB_TO_L1,
        OneOf(layout("src"), "row nz", why=_NOTHING),
        Same(
            layout("src dst"),
            why=_UNCHANGED,
            help="lay both out alike; a `TMOV` within UB turns `row` into `nz`",
        ),
        *when(
            laid_out("src", "row"),
            MultipleOf(_valid_bytes("dst"), BLOCK_BYTES),
            *when(Within(valid_rows("dst"), least=2), _whole_rows("dst", "dst"), _whole_rows("dst", "src")),
        ),
    )
)


def _part_within_ub(part: str, whole: str) -> Rules:
    """For TEXTRACT and TINSERT, which differ in which operand is the part."""
    by_rows, by_fractals = laid_out("src", "row"), laid_out("src", "nz")
    is_many = Within(_valid_size(part), least=2)
    no_taller = Within(rows(part), most=rows(whole))
    on_a_block = MultipleOf(value("col"), block("src"), why="the copy needs an address on a 32-byte boundary")
    return (
        tile_routines(
            *when(
                _WITHIN_UB,
                laid_out("src", "row nz"),
                Same(layout("src dst")),
                Within(columns(part), most=columns(whole)),
                *when(by_rows, no_taller),
                *when((by_fractals, is_many), on_a_block),
            )
        ),
        memory_routines(
            *when(
                _WITHIN_UB,
                MultipleOf(row_bytes("src dst"), BLOCK_BYTES),
                *when(is_many, MultipleOf(valid_row_bytes(part), 2), *when(by_rows, on_a_block)),
                *when(
                    by_fractals,
                    no_taller,
                    MultipleOf(rows("src dst"), FRACTAL_ROWS),
                    *when(is_many, MultipleOf(value("row"), FRACTAL_ROWS, code=DEBUG_ASSERT)),
                ),
            )
        ),
    )


_SAME_SHAPE = Same(
    shape("src dst"), help="declare `{dst}` and `{src}` with one shape, or take a part with `TEXTRACT`"
)
_AS_BYTES = "the routine steps through both tiles as if their layout were `row`"
_IS_MATRIX = Within(_height("src"), least=2), Within(_width("src"), least=2)


def _from_rows_within_ub(arch: Architecture) -> Sequence[Rule]:
    """Rows can be turned into the layout of either factor."""
    left = [space.layout for space in arch.spaces if space.name == "l0a"]
    layouts = OneOf(layout("dst"), tuple(dict.fromkeys(["row", "nz", "zn", *left])), why=_UNCHANGED)
    return register_routines(*when((*_WITHIN_UB, *_IS_MATRIX, laid_out("src", "row")), layouts))(arch)


MOVE_RULES: Rules = (
    _register_type_lists(
        *when(_TO_L0, _types("dst", _FACTOR_TYPES)), *when(_UB_TO_L1, _types("dst", _FACTOR_TYPES))
    ),
    _from_rows_within_ub,
    memory_routines(
        OneOf(measures.space("dst"), "ub l1 l0a l0b bias fb", help="only a product writes to L0C"),
        _SAME_SHAPE,
    ),
    register_routines(*when(source_in("l1"), _SAME_SHAPE), *_L0_LAYOUTS),
    # This routine looks only at the order within a fractal.
    memory_routines(
        *when(destination_in("l0a"), laid_out("dst", "zz nz")),
        *when(destination_in("l0b"), laid_out("dst", "zn nn")),
    ),
    _INTO_L0,
    *_TRANSPOSED_SHAPES,
    *_INTO_TABLES,
    *_FROM_L0C,
    tile_routines(
        *when(
            _L0C_TO_L1,
            OneOf(
                measures.keyword("phase"),
                "unspecified",
                why="the routine for this path has no unit flag",
                help="drop `phase`, and order M and FIX with flags",
            ),
        )
    ),
    _INTO_L1,
    memory_routines(
        *when(
            (*_WITHIN_UB, *_IS_MATRIX),
            Same(layout("src dst"), why=_UNCHANGED, help="lay both out alike; `TTRANS` transposes"),
            *when(laid_out("src", "col nz nn"), Same(shape("src"), valid_shape("src dst"), why=_AS_BYTES)),
            *when(laid_out("src", "zz zn"), Same(columns("src"), valid_columns("src dst"), why=_AS_BYTES)),
        )
    ),
    register_routines(
        *when(
            (*_WITHIN_UB, *_IS_MATRIX),
            OneOf(layout("src"), "row col zz zn", why=_AS_BYTES),
            *when(laid_out("src", "col zz zn"), Same(layout("src dst"), why=_UNCHANGED)),
            *when(
                laid_out("src", "zz zn"),
                Same(columns("src"), columns("dst"), valid_columns("src dst"), why=_AS_BYTES),
            ),
        ),
        *when(
            (*_WITHIN_UB, laid_out("src", "row")),
            *when(laid_out("dst", "nz zn"), _types("dst", f"{_FACTOR_TYPES} u8 i32")),
            *when(
                laid_out("dst", "zn"),
                MultipleOf(rows("src") + valid_rows("dst"), block("src")),
                MultipleOf(columns("src"), FRACTAL_ROWS),
                Same(
                    _width("src dst"),
                    valid_columns("dst"),
                    why="the routine takes the valid columns for the pitch of both",
                ),
            ),
        ),
    ),
)

EXTRACT_RULES: Rules = (
    _type_lists(
        *when(source_in("l1 l0c"), _types("dst", _FACTOR_TYPES)),
        *when(_UB_TO_L1, _types("dst", _FACTOR_TYPES)),
    ),
    _register_type_lists(*when(_WITHIN_UB, _types("dst", f"{_FACTOR_TYPES} i32"))),
    tile_routines(
        OneOf(
            measures.space("dst"),
            "ub l1 l0a l0b",
            why=_NOTHING,
            help="use `TMOV` to fill BIAS or FB; only a product writes to L0C",
        ),
        *_L0_LAYOUTS,
    ),
    _INTO_L0,
    *_TRANSPOSED_SHAPES,
    memory_routines(*when((*_FROM_MATRIX[1:], *_TRANSPOSING[0], _IS_LOOSE), _SQUARES)),
    *_L0_OFFSETS,
    *_FROM_L0C,
    _L0C_INTO_FRACTALS,
    tile_routines(
        *when(
            source_in("l0c"),
            MultipleOf(value("col"), FRACTAL_ROWS, why="FIX reads whole lines of 16 columns"),
        )
    ),
    register_routines(
        *when(_L0C_TO_UB, OneOf(layout("dst"), "row", why="the routine always writes rows")),
        *when(
            _UB_TO_L1,
            MultipleOf(value("col"), block("src")),
            *when((laid_out("src", "row"), Within(value("row"), least=1)), _whole_rows("src", "src")),
        ),
    ),
    _INTO_L1,
    *_part_within_ub("dst", "src"),
)

INSERT_RULES: Rules = (
    tile_routines(
        OneOf(measures.space("src"), "ub l0c", why=_NOTHING, help="from L1, use `TMOV` or `TEXTRACT`")
    ),
    *_FROM_L0C,
    _L0C_INTO_FRACTALS,
    tile_routines(
        *when((source_in("l0c"), laid_out("dst", "row nz")), MultipleOf(value("col"), block("dst"))),
        *when((source_in("l0c"), laid_out("dst", "col")), MultipleOf(value("row"), block("dst"))),
    ),
    register_routines(
        *when(
            _UB_TO_L1,
            OneOf(layout("src"), "row nz zn", why=_NOTHING),
            Same(layout("src dst"), why=_UNCHANGED),
            *when(laid_out("src", "row nz"), MultipleOf(value("col"), block("src"))),
            *when(laid_out("src", "zn"), MultipleOf(value("row") + valid_rows("src"), block("src"))),
            *when(
                laid_out("src", "row"),
                Either(
                    MultipleOf(valid_row_bytes("src"), BLOCK_BYTES),
                    Within(_valid_bytes("src"), most=BLOCK_BYTES),
                    why="the routine copies whole 32-byte blocks",
                ),
                *when(Within(valid_rows("src"), least=2), MultipleOf(valid_row_bytes("src"), BLOCK_BYTES)),
            ),
        )
    ),
    *_part_within_ub("src", "dst"),
)
