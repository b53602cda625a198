"""1001: the first Ascend 910, whose vector unit moves data to and from L0C."""

from asmvm.plugin import Architecture, op_table
from asmvm_ascend import costs, parts
from asmvm_isa.traits import VectorUnit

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

_VECTOR_CASTS = {
    "f32": ("f16", "i32"),
    "f16": ("f32", "i8", "u8", "i32"),
    "i8": ("f16",),
    "u8": ("f16",),
    "i32": ("f16", "f32"),
}

ARCHITECTURE = Architecture(
    name="1001",
    summary="Atlas training series: Ascend 910, 910A, 910ProA, 910ProB, 910PremiumA",
    aliases=("dav_c100", *parts.ascend("910 910a 910b 910proa 910prob 910premiuma")),
    number=1001,
    spaces=parts.on_one_core(
        parts.ub(256, usable=248),
        parts.l1(1024),
        parts.l0a(64, layout="zz"),
        parts.l0b(64),
        parts.l0c(256),
    ),
    pipes=parts.PIPES_WITHOUT_FIX,
    paths=parts.PATHS | parts.GM_L0_PATHS | parts.UB_L1_PATHS | parts.UB_L0C_PATHS,
    ops=parts.BASE_OPS | VECTOR_OPS,
    event_ids=4,
    barred_flags=parts.BARRED_FLAGS - {("S", "FIX")},
    doubtful_pipes=parts.DOUBTFUL_PIPES - {"FIX"},
    compiler_edges=parts.SCALAR_EDGES | {("V", "V")},
    cores=32,
    has_drain=False,
    costs=costs.OF_2201,
    traits=(VectorUnit(uses_registers=False, nan_is_unequal=False, casts=_VECTOR_CASTS, select_modes=(0,)),),
    notes=(
        *parts.NOTES,
        *parts.NOTES_WITHOUT_TILES,
        "An instruction has the types that both the vendor's code and its manual allow. The code alone "
        "takes more: i16 for VSUB, VMUL, VMAX, VMIN, VABS, VADDS and VMULS, i32 for VADDS, VMULS and "
        "VRELU, f32 for VRELU.",
        "The sources do not say how it treats a NaN or a mask in a compare or a reduction; it follows 2201.",
    ),
)
