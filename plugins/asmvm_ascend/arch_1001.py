"""1001: the first Ascend 910, whose vector unit moves data to and from L0C."""

import dataclasses

from asmvm.plugin import op_table
from asmvm_ascend import arch_2002, casts, parts, routines
from asmvm_isa.traits import VectorRoutines, VectorUnit

VECTOR_OPS = op_table(
    {
        "f16 f32 i16 u16 i32 u32": "VDUP",
        "f16 f32 i8 u8 i32": "VCAST",
        "f16 f32 i32": "VADD VMAX VMIN VMUL VSUB",
        "f16 f32": "VABS VADDS VAXPY VCMP VDIV VEXP VLN VMULS VREC VRSQRT VSEL VSQRT",
        "i16 u16": "VAND VNOT VOR",
        "f16": "VCADD VCGADD VCGMAX VCGMIN VCMAX VCMIN VRELU",
    }
)

ARCHITECTURE = dataclasses.replace(
    arch_2002.ARCHITECTURE,
    name="1001",
    summary="Atlas training series: Ascend 910, 910A, 910ProA, 910ProB, 910PremiumA",
    aliases=("dav_c100", *parts.ascend("910 910a 910b 910proa 910prob 910premiuma")),
    number=1001,
    ops=parts.BASE_OPS | VECTOR_OPS,
    event_ids=4,
    cores=32,
    traits=(
        VectorUnit(uses_registers=False, nan_is_unequal=False, casts=casts.OF_1001, select_modes=(0,)),
        dataclasses.replace(routines.COPIES_OF_2201, atomics={"add": "f32"}),
        VectorRoutines(orders="value_index", least_record_stride=1),
    ),
    notes=(
        *parts.NOTES,
        *parts.NOTES_WITHOUT_TILES,
        "An instruction has the types that both the vendor's code and its manual allow. The code alone "
        "takes more: i16 for VSUB, VMUL, VMAX, VMIN, VABS, VADDS and VMULS, i32 for VADDS, VMULS and "
        "VRELU, f32 for VRELU.",
        "The sources do not say how it treats a NaN or a mask in a compare or a reduction; it follows 2201.",
    ),
)
