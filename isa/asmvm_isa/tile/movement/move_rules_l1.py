"""What the moves out of L1 ask of their operands."""

from collections.abc import Iterable

from asmvm.plugin import (
    DEBUG_ASSERT,
    FRACTAL_ROWS,
    Architecture,
    DeclaredTile,
    MultipleOf,
    OneOf,
    Rule,
    Same,
    Within,
    measures,
    when,
)
from asmvm_isa.conditions import height, laid_out, lies_in, of_type, packing, supported
from asmvm_isa.libraries import Library, memory_routines, register_routines, tile_routines
from asmvm_isa.numeric.microscaling import PAIR
from asmvm_isa.tile.cube.fixpipe import sum_type
from asmvm_isa.tile.cube.fractal_rules import block, fractal, in_layout_of_memory, square

TO_L0 = lies_in("dst", "l0a l0b")
type_lists = Library(lambda arch: tile_routines.is_on(arch) and sum_type(arch) == "f32")
"""The Kirins, which accumulate in f16, have lists of their own, which are not modelled."""

# From L1 to L0A and L0B.

_SEVERAL_ROWS = Within(height("src"), least=2)
_FROM_MATRIX = TO_L0, _SEVERAL_ROWS
_FROM_VECTOR = lies_in("dst", "l0a"), OneOf(height("src"), (1,))
_TRANSPOSING = (lies_in("dst", "l0a"), laid_out("src", "zn")), (lies_in("dst", "l0b"), laid_out("src", "nz"))


def _transposing(*rules: Rule) -> list[Rule]:
    return [each for path in _TRANSPOSING for each in when((_SEVERAL_ROWS, *path), *rules)]


def _in_fractals(tile: str, rows: int | measures.Measures, columns: int | measures.Measures) -> list[Rule]:
    return [MultipleOf(measures.rows(tile), rows), MultipleOf(measures.columns(tile), columns)]


def _starts_on(offsets: str, unit: int | measures.Measures) -> Rule:
    why = "the routine counts in whole fractals, and would start somewhere else"
    return MultipleOf(measures.value(offsets), unit, why=why)


INTO_L0 = tile_routines(
    *when(_FROM_MATRIX, laid_out("src", "nz zn")),
    *when(lies_in("dst", "l0b"), Within(height("src"), least=2, help="declare `{src}` in whole fractals")),
    *when(
        _FROM_VECTOR,
        laid_out("src", "row zz zn", help="declare `{src}` with `layout=row`"),
        MultipleOf(measures.columns("src dst"), fractal("src")),
    ),
    *when((*_FROM_MATRIX, laid_out("src", "nz")), *_in_fractals("src", FRACTAL_ROWS, block("src"))),
    *when((*_FROM_MATRIX, laid_out("src", "zn")), *_in_fractals("src", block("src"), FRACTAL_ROWS)),
    *when((_SEVERAL_ROWS, lies_in("dst", "l0a")), *_in_fractals("dst", FRACTAL_ROWS, block("dst"))),
    *when(lies_in("dst", "l0b"), *_in_fractals("dst", block("dst"), FRACTAL_ROWS)),
)
_IS_LOOSE = OneOf(measures.compact("dst"), "none row_plus_one row_aligned_padding")
_IS_WIDE = Within(measures.element_size("src"), least=2)
_SQUARES = MultipleOf(measures.rows("src dst") + measures.columns("src dst"), square("src"))
TRANSPOSED_SHAPES = [
    memory_routines(*_transposing(MultipleOf(measures.rows("src") + measures.columns("src"), square("src")))),
    # The routines for a compact tile, which 8-bit tiles take too, round its valid shape up themselves.
    tile_routines(*_transposing(*when((_IS_LOOSE, _IS_WIDE), _SQUARES))),
]
EXTRACTED_SQUARES = memory_routines.when((_SEVERAL_ROWS, *_TRANSPOSING[0], _IS_LOOSE), _SQUARES)
L0_LAYOUTS = when(TO_L0, *in_layout_of_memory("dst"))

L0_OFFSETS = [
    tile_routines(
        *when(_FROM_VECTOR, _starts_on("col", fractal("src"))),
        *when((*_FROM_MATRIX, laid_out("src", "nz")), _starts_on("col", block("src"))),
        *when(
            (*_FROM_MATRIX, laid_out("src", "zn")),
            _starts_on("row", block("src")),
            _starts_on("col", FRACTAL_ROWS),
        ),
    ),
    memory_routines(
        *_transposing(_starts_on("row col", square("src"))),
        *when(
            (lies_in("dst", "l0a"), laid_out("src", "nz")),
            MultipleOf(measures.value("row"), FRACTAL_ROWS, code=DEBUG_ASSERT),
        ),
    ),
    register_routines.when((TO_L0, laid_out("src", "nz")), _starts_on("row", FRACTAL_ROWS)),
]

IS_PACKED, IS_UNPACKED = Within(packing("src"), least=2), OneOf(packing("src"), (1,))


def _shape_in_numbers(tile: DeclaredTile) -> tuple[int, int]:
    (rows, columns), count = tile.capacity, tile.dtype.packing
    return (rows * count, columns) if tile.layout.name in ("col", "zn", "nn") else (rows, columns * count)


SAME_NUMBERS = Same(measures.Property("shape in numbers", measures.declared(_shape_in_numbers))("src dst"))

# From L1 to the memories of MX scales.

INTO_SCALES = [
    *when(lies_in("dst", "l0a_mx l0b_mx"), of_type("src", "f8e8m0")),
    *when(lies_in("dst", "l0a_mx"), laid_out("dst src", "zz")),
    *when(lies_in("dst", "l0b_mx"), laid_out("dst src", "nn")),
]
SCALE_OFFSETS = tile_routines(
    *when(lies_in("dst", "l0a_mx"), _starts_on("row", FRACTAL_ROWS), _starts_on("col", PAIR)),
    *when(lies_in("dst", "l0b_mx"), _starts_on("row", PAIR), _starts_on("col", FRACTAL_ROWS)),
)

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
