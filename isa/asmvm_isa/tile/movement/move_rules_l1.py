"""What the moves out of L1 ask of their operands."""

from collections.abc import Iterable

from asmvm.plugin import (
    DEBUG_ASSERT,
    FRACTAL_ROWS,
    Architecture,
    MultipleOf,
    OneOf,
    Rule,
    Within,
    measures,
    when,
)
from asmvm_isa.conditions import laid_out, lies_in, of_type, supported
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.tile.cube.fixpipe import sum_type
from asmvm_isa.tile.cube.fractal_rules import block, fractal, in_layout_of_memory, square
from asmvm_isa.tile.movement.move_paths import ROUNDED_DOWN, TO_L0, height, type_lists

# From L1 to L0A and L0B.

FROM_MATRIX = TO_L0, Within(height("src"), least=2)
_FROM_VECTOR = lies_in("dst", "l0a"), OneOf(height("src"), (1,))
TRANSPOSING = (lies_in("dst", "l0a"), laid_out("src", "zn")), (lies_in("dst", "l0b"), laid_out("src", "nz"))


def _transposing(*rules: Rule) -> list[Rule]:
    return [each for path in TRANSPOSING for each in when((*FROM_MATRIX[1:], *path), *rules)]


INTO_L0 = tile_routines(
    *when(FROM_MATRIX, laid_out("src", "nz zn")),
    *when(lies_in("dst", "l0b"), Within(height("src"), least=2, help="declare `{src}` in whole fractals")),
    *when(
        _FROM_VECTOR,
        laid_out("src", "row zz zn", help="declare `{src}` with `layout=row`"),
        MultipleOf(measures.columns("src dst"), fractal("src")),
    ),
    *when(
        (*FROM_MATRIX, laid_out("src", "nz")),
        MultipleOf(measures.rows("src"), FRACTAL_ROWS),
        MultipleOf(measures.columns("src"), block("src")),
    ),
    *when(
        (*FROM_MATRIX, laid_out("src", "zn")),
        MultipleOf(measures.rows("src"), block("src")),
        MultipleOf(measures.columns("src"), FRACTAL_ROWS),
    ),
    *when(
        (*FROM_MATRIX[1:], lies_in("dst", "l0a")),
        MultipleOf(measures.rows("dst"), FRACTAL_ROWS),
        MultipleOf(measures.columns("dst"), block("dst")),
    ),
    *when(
        lies_in("dst", "l0b"),
        MultipleOf(measures.rows("dst"), block("dst")),
        MultipleOf(measures.columns("dst"), FRACTAL_ROWS),
    ),
)
IS_LOOSE = OneOf(measures.compact("dst"), "none row_plus_one row_aligned_padding")
_IS_WIDE = Within(measures.element_size("src"), least=2)
SQUARES = MultipleOf(measures.rows("src dst") + measures.columns("src dst"), square("src"))
TRANSPOSED_SHAPES = [
    memory_routines(*_transposing(MultipleOf(measures.rows("src") + measures.columns("src"), square("src")))),
    # The routines for a compact tile, which 8-bit tiles take too, round its valid shape up themselves.
    tile_routines(*_transposing(*when((IS_LOOSE, _IS_WIDE), SQUARES))),
]
L0_LAYOUTS = when(TO_L0, *in_layout_of_memory("dst"))

L0_OFFSETS = [
    tile_routines(
        *when(_FROM_VECTOR, MultipleOf(measures.value("col"), fractal("src"), why=ROUNDED_DOWN)),
        *when(
            (*FROM_MATRIX, laid_out("src", "nz")),
            MultipleOf(measures.value("col"), block("src"), why=ROUNDED_DOWN),
        ),
        *when(
            (*FROM_MATRIX, laid_out("src", "zn")),
            MultipleOf(measures.value("row"), block("src"), why=ROUNDED_DOWN),
            MultipleOf(measures.value("col"), FRACTAL_ROWS, why=ROUNDED_DOWN),
        ),
    ),
    memory_routines(
        *_transposing(MultipleOf(measures.value("row col"), square("src"), why=ROUNDED_DOWN)),
        *when(
            (lies_in("dst", "l0a"), laid_out("src", "nz")),
            MultipleOf(measures.value("row"), FRACTAL_ROWS, code=DEBUG_ASSERT),
        ),
    ),
    register_routines.when(
        (TO_L0, laid_out("src", "nz")), MultipleOf(measures.value("row"), FRACTAL_ROWS, why=ROUNDED_DOWN)
    ),
]


# From L1 to BIAS and FB.


def _table_types(arch: Architecture) -> Iterable[Rule]:
    sums = sum_type(arch)
    widened = when((lies_in("dst", "bias"), of_type("src", "f16")), supported("dst", sums))
    return [
        *tile_routines(*widened)(arch),
        *register_routines.when(lies_in("dst", "bias"), supported("dst", f"{sums} i32"))(arch),
    ]


INTO_TABLES = [
    _table_types,
    type_lists.when(lies_in("dst", "fb"), supported("dst", "i64 u64")),
    tile_routines(
        *when(
            lies_in("dst", "bias fb"),
            OneOf(measures.rows("src"), (1,), help="declare `{src}` and `{dst}` with one row"),
        ),
        *when(lies_in("dst", "fb"), MultipleOf(measures.row_bytes("dst"), 128)),
    ),
    memory_routines.when(
        lies_in("dst", "bias"),
        MultipleOf(measures.row_bytes("src"), 64),
        *when(
            of_type("src", "bf16"),
            of_type("dst", "bf16", why="this routine widens only f16", help="keep the bias in f16 or f32"),
        ),
    ),
    register_routines.when(lies_in("dst", "bias"), MultipleOf(measures.row_bytes("dst"), 64)),
]
