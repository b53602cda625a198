"""3102: Ascend 610Lite, a close relative of 3002."""

import dataclasses

from asmvm.plugin import op_table
from asmvm_ascend import arch_3002, casts, parts, routines
from asmvm_isa.traits import VectorRoutines, VectorUnit

ARCHITECTURE = arch_3002.ARCHITECTURE.derive(
    name="3102",
    summary="Ascend 610Lite",
    aliases=("dav_m310", *parts.ascend("610lite")),
    number=3102,
    spaces=parts.on_one_core(parts.ub(256, usable=184)),
    ops={**op_table({"f16 f32 i8 u8 i16 i32": "VCAST"}), "DCCI": None, "VBRCB": None, "VCMPS": None},
    traits=(
        VectorUnit(casts=casts.OF_3102),
        dataclasses.replace(routines.COPIES_OF_3102, padded_sizes=(1, 2, 4)),
        VectorRoutines(orders="value_index value", limits_shifts=True),
    ),
    notes=(
        *parts.NOTES,
        *parts.NOTES_WITHOUT_TILES,
        "Its V instructions are loops over registers, so compares and reductions follow 3510. No source "
        "says that V keeps its order, so conflicting ones need a barrier, as on 2201.",
        "The manual does not cover it: the orders of VCMAX and VCMIN and the limit of a shift follow 3002.",
        "FB is the sum of four sub-buffers, of 2, 1, 1 and 2 KiB.",
        "UB is 256 KiB, as in the vendor's library; its host-side copy check has 248.",
        "That it has one kind of core is inferred: the vendor builds split cores only for 2201 and 3510.",
    ),
)
