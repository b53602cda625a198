"""The paths of moves, and the measures that their rules share."""

from asmvm.plugin import (
    OneOf,
    Rule,
    RulesOfChip,
    measures,
)
from asmvm_isa.libraries import register_routines, tile_routines
from asmvm_isa.tile.cube.fixpipe import sum_type
from asmvm_isa.tile.cube.fractal_rules import (
    destination_in,
    source_in,
)

WITHIN_UB = source_in("ub"), destination_in("ub")
UB_TO_L1 = source_in("ub"), destination_in("l1")
L0C_TO_L1 = source_in("l0c"), destination_in("l1")
L0C_TO_UB = source_in("l0c"), destination_in("ub")
TO_L0 = destination_in("l0a l0b")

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


def of_type(operand: str, names: str) -> Rule:
    return OneOf(measures.dtype(operand), names, code="unsupported-dtype")


def type_lists(*rules: Rule) -> RulesOfChip:
    """The Kirins, which accumulate in f16, have lists of their own, which are not modelled."""
    return lambda arch: tile_routines(*rules)(arch) if sum_type(arch) == "f32" else ()


def register_type_lists(*rules: Rule) -> RulesOfChip:
    return lambda arch: type_lists(*register_routines(*rules)(arch))(arch)
