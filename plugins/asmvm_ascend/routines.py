"""What the vendor's copy and vector routines have in common among chips."""

from dataclasses import replace

from asmvm_isa.traits import CopyUnit, VectorRoutines

_FRACTALS = {"l0a": 512, "l0b": 512}
"""L0A and L0B are filled by LoadData, not DataCopy."""

COPIES_OF_2201 = CopyUnit(
    atomics=dict.fromkeys(("add", "max", "min"), "f16 bf16 f32 i8 i16 i32"),
    padded_paths={"gm": "ub", "ub": "gm"},
    units={**_FRACTALS, "bias": 64, "fb": 128},
    aligns_to_elements=True,
    widest_gap_in_bytes=2**32 - 1,
    takes_negative_gaps=False,
    pads_without_margins=False,
    packs_runs=False,
)
COPIES_OF_3510 = replace(
    COPIES_OF_2201,
    engine_writes_to_peers=False,
    padded_paths={"gm": "ub l1", "ub": "gm"},
    widest_gap_in_bytes=2**40 - 1,
    widest_gap_in_blocks=2**16 - 1,
    takes_negative_gaps=True,
    pads_without_margins=True,
    packs_runs=True,
)
COPIES_OF_3102 = replace(
    COPIES_OF_2201,
    atomics={},
    padded_paths={"gm": "ub l1", "ub": "gm", "l1": "gm"},
    pads_without_margins=True,
)
COPIES_OF_KIRIN = replace(COPIES_OF_3102, units=_FRACTALS)

VECTORS_OF_2201 = VectorRoutines(limits_shifts=True, select_modes_with_barrier=(0, 2))
VECTORS_OF_3510 = VectorRoutines(counted_sizes=(1, 8))
VECTORS_OF_KIRIN = replace(VECTORS_OF_3510, orders="value_index index_value")
