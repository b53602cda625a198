"""2002: Ascend 310P, the inference chip of the first generation."""

import dataclasses

from asmvm.plugin import Architecture, op_table
from asmvm_ascend import casts, costs, parts, routines
from asmvm_isa.traits import VectorRoutines, VectorUnit

VECTOR_OPS = op_table(
    {
        "f16 f32 i16 u16 i32 u32": "VBRCB VDUP",
        "f16 f32 i8 u8 i16 i32": "VCAST",
        "f16 f32 i16 i32": "VADD VADDS VMAX VMAXS VMIN VMINS VMUL VMULS VSUB",
        "f16 f32 i32": "VRELU",
        "f16 f32": """
            VABS VAXPY VCADD VCGADD VCGMAX VCGMIN VCMAX VCMIN VCMP VCMPS VDIV VEXP VLN VLRELU VREC VRSQRT VSEL
            VSQRT
        """,
        "i16 u16": "VAND VNOT VOR",
    }
)

ARCHITECTURE = Architecture(
    name="2002",
    summary="Atlas inference series: Ascend 310P, 610",
    aliases=("dav_m200", *parts.ascend("310p 310p1 310p3 610")),
    number=2002,
    spaces=parts.on_one_core(
        parts.ub(256, usable=248),
        parts.l1(1024),
        parts.l0a(64, layout="zz"),
        parts.l0b(64),
        parts.l0c(256),
    ),
    pipes=parts.PIPES_WITHOUT_FIX,
    paths=parts.PATHS | parts.GM_L0_PATHS | parts.UB_L1_PATHS | parts.UB_L0C_PATHS,
    ops=parts.BASE_OPS | parts.DCCI | VECTOR_OPS,
    barred_flags=parts.BARRED_FLAGS - {("S", "FIX")},
    doubtful_pipes=parts.DOUBTFUL_PIPES - {"FIX"},
    compiler_edges=parts.SCALAR_EDGES | {("V", "V")},
    cores=8,
    has_drain=False,
    costs=costs.OF_2201,
    traits=(
        VectorUnit(uses_registers=False, nan_is_unequal=False, casts=casts.OF_2002),
        dataclasses.replace(routines.COPIES_OF_2201, atomics={"add": "f16 f32 i16"}),
        VectorRoutines(
            orders="value_index index_value", select_modes_with_barrier=(0, 1, 2), broadcasts_in_reserve=True
        ),
    ),
    notes=(
        *parts.NOTES,
        *parts.NOTES_WITHOUT_TILES,
        "The vendor's type check for casts names the pairs of 2201 but for bf16. Only those with a "
        "conversion behind them are listed.",
        "The sources do not say how it treats a NaN or a mask in a compare or a reduction; it follows 2201.",
        "The extra cores that have only a vector unit are left out.",
    ),
)
