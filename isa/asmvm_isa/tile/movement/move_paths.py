"""The paths of moves, and the measures that their rules share."""

from asmvm.plugin import measures
from asmvm_isa.conditions import lies_in
from asmvm_isa.libraries import Library, register_routines, tile_routines
from asmvm_isa.tile.cube.fixpipe import sum_type

WITHIN_UB = lies_in("src", "ub"), lies_in("dst", "ub")
UB_TO_L1 = lies_in("src", "ub"), lies_in("dst", "l1")
L0C_TO_L1 = lies_in("src", "l0c"), lies_in("dst", "l1")
L0C_TO_UB = lies_in("src", "l0c"), lies_in("dst", "ub")
TO_L0 = lies_in("dst", "l0a l0b")

FACTOR_TYPES = "f16 bf16 f32 i8 f8e4m3 f8e5m2"
UNCHANGED = "the routine copies bytes, and does not change their layout"
NOTHING = "the routine has no branch for this, and copies nothing"
ROUNDED_DOWN = "the routine counts in whole fractals, and would start somewhere else"

height = measures.Property(
    "number of rows", measures.declared(lambda tile: tile.capacity[0]), measures.rows.fix
)
"""Unlike `rows`, it sees through a window."""
valid_size = measures.Property(
    "number of valid elements", lambda tile: None if tile.is_address else tile.size, is_declared=False
)
valid_bytes = measures.Property(
    "size in bytes of the valid region",
    lambda tile: None if tile.is_address else tile.size * tile.dtype.size,
    "give `{name}` a valid region of {wanted} bytes",
    is_declared=False,
)
width = measures.Property(
    "number of columns", measures.declared(lambda tile: tile.capacity[1]), measures.columns.fix
)


type_lists = Library(lambda arch: tile_routines.is_on(arch) and sum_type(arch) == "f32")
"""The Kirins, which accumulate in f16, have lists of their own, which are not modelled."""
register_type_lists = Library(lambda arch: type_lists.is_on(arch) and register_routines.is_on(arch))
