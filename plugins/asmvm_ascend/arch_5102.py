"""5102: MC62, with the vector unit of 3510 and the cube unit on one core."""

from asmvm.plugin import Architecture, op_table
from asmvm_ascend import costs, parts
from asmvm_isa.traits import VectorUnit

VECTOR_OPS = op_table(
    {
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64 f8e4m3 f8e5m2": "VDUP",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 f8e4m3 f8e5m2": "VCAST",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "VADD VBRCB VCMP VCMPS VMAX VMIN VSEL VSUB",
        "f16 f32 i8 u8 i16 u16 i32 u32 i64 u64": "VNOT",
        "f16 bf16 f32 i16 u16 i32 u32 i64 u64": "VMUL",
        "f16 bf16 f32 i8 u8 i16 i32 i64 u64": "VADDS VMAXS VMINS",
        "f16 f32 i16 u16 i32 u32 i64 u64": "VDIV",
        "i8 u8 i16 u16 i32 u32 i64 u64": "VAND VOR VSHL VSHR",
        "f16 bf16 f32 i16 i32 i64 u64": "VMULS",
        "f16 f32 i16 u16 i32 u32": "VCADD VCMAX VCMIN",
        "f16 f32 i8 i16 i32 i64": "VABS",
        "f16 bf16 f32 i64 u64": "VAXPY",
        "f16 f32 i32 i64": "VRELU",
        "f16 f32 i64 u64": "VREC",
        "f16 f32": "VCGADD VCGMAX VCGMIN VEXP VLN VLRELU VRSQRT VSQRT",
    }
)

_VECTOR_CASTS = {
    "f32": ("f16", "bf16", "f32", "i16", "i32", "i64", "f8e4m3", "f8e5m2"),
    "f16": ("bf16", "f32", "i8", "u8", "i16", "i32"),
    "bf16": ("f16", "f32", "i32"),
    "f8e4m3": ("f32",),
    "f8e5m2": ("f32",),
    "i8": ("f16", "i16", "i32"),
    "u8": ("f16", "u16", "u32"),
    "i16": ("f16", "f32", "u8", "i32", "u32"),
    "u16": ("u8", "u32"),
    "i32": ("f16", "f32", "u8", "i16", "u16", "i64"),
    "u32": ("u8", "i16", "u16"),
    "i64": ("f32", "i32"),
}

ARCHITECTURE = Architecture(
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
    pipes=parts.PIPES,
    paths=parts.PATHS | parts.FIXPIPE_PATHS | parts.UB_L1_PATHS | {("l0c", "ub"): "FIX"},
    ops=parts.BASE_OPS
    | parts.COPY_PAD
    | parts.DCCI
    | parts.DSB
    | parts.CACHE_BYPASS
    | parts.REGISTER_OPS
    | VECTOR_OPS,
    barred_flags=parts.BARRED_FLAGS,
    registers=parts.REGISTERS,
    doubtful_pipes=parts.DOUBTFUL_PIPES,
    ordered_pipes=frozenset({"V"}),
    compiler_edges=parts.SCALAR_EDGES,
    costs=costs.OF_3510,
    traits=(VectorUnit(casts=_VECTOR_CASTS),),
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
