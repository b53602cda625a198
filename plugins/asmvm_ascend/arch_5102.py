"""5102: MC62, with the vector unit of 3510 and the cube unit on one core."""

import dataclasses

from asmvm_ascend import arch_3510, casts, parts, routines
from asmvm_isa.traits import VectorUnit

ARCHITECTURE = dataclasses.replace(
    arch_3510.ARCHITECTURE,
    name="5102",
    summary="MC62, MC32DM11A",
    aliases=("dav_m510", "mc62", "mc32dm11a"),
    number=5102,
    spaces=parts.on_one_core(
        parts.ub(248, usable=248),
        parts.l1(1024),
        parts.l0a(64, layout="nz"),
        parts.l0b(64),
        parts.l0c(256),
        parts.bias(4),
        parts.fb(6),
    ),
    paths=arch_3510.PATHS,
    core_kinds=(),
    cores=None,
    ops=parts.EXTENDED_OPS | parts.CACHE_BYPASS | parts.REGISTER_OPS | arch_3510.VECTOR_OPS,
    rules={},
    traits=(
        VectorUnit(casts=casts.VECTOR_OF_3510),
        routines.COPIES_OF_3510,
        dataclasses.replace(routines.VECTORS_OF_3510, orders="value_index value"),
    ),
    notes=(
        *parts.NOTES,
        parts.REGISTER_NOTE,
        *parts.NOTES_WITHOUT_TILES,
        "BIAS is 4 KiB, as in the host-side debugger; the host-side copy check has 1. The debugger's UB of "
        "256 KiB and L1 of 512 are not followed.",
        "FB is the sum of four sub-buffers, of 2, 1, 1 and 2 KiB.",
        "That it has one kind of core is inferred: the vendor builds split cores only for 2201 and 3510.",
        "Compares, reductions and the layout of L0A follow 3510.",
        "VBRCB has the types documented for 3510; the vendor's code checks only their size.",
        "The types hif8 and fp4 are left out.",
    ),
)
