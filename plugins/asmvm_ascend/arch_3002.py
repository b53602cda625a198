"""3002: Ascend 310B, whose vector unit has registers that a program cannot name."""

import dataclasses

from asmvm.plugin import Architecture, op_table
from asmvm_ascend import casts, costs, parts, routines
from asmvm_isa.traits import VectorRoutines, VectorUnit

VECTOR_OPS = op_table(
    {
        "f16 bf16 f32 i8 u8 i16 i32 i64": "VCAST",
        "f16 f32 i8 u8 i16 u16 i32 u32": "VNOT",
        "f16 f32 i16 u16 i32 u32": "VCMPS VDUP",
        "f16 f32 i8 i16 i32": "VABS",
        "f16 f32 i16 i32": "VADD VADDS VMAX VMAXS VMIN VMINS VMUL VMULS VSUB",
        "f16 f32 u16 u32": "VBRCB",
        "i16 u16 i32 u32": "VSHL VSHR",
        "f16 f32 i32": "VRELU",
        "f16 f32": """
            VAXPY VCADD VCGADD VCGMAX VCGMIN VCMAX VCMIN VCMP VDIV VEXP VLN VLRELU VREC VRSQRT VSEL VSQRT
        """,
        "i16 u16": "VAND VOR",
    }
)

ARCHITECTURE = Architecture(
    name="3002",
    summary="Atlas 200I/500 A2: Ascend 310B",
    aliases=("dav_m300", *parts.ascend("310b 310b1 310b2 310b3 310b4")),
    number=3002,
    spaces=parts.on_one_core(
        parts.ub(248, usable=184),
        parts.l1(1024),
        parts.l0a(64, layout="zz"),
        parts.l0b(64),
        parts.l0c(128),
        parts.bias(1),
        parts.fb(6),
    ),
    pipes=parts.PIPES,
    paths=parts.UNSPLIT_PATHS,
    ops=parts.EXTENDED_OPS | VECTOR_OPS,
    barred_flags=parts.BARRED_FLAGS,
    doubtful_pipes=parts.DOUBTFUL_PIPES,
    compiler_edges=parts.SCALAR_EDGES | {("V", "V")},
    costs=costs.OF_2201,
    traits=(
        VectorUnit(casts=casts.OF_3002),
        dataclasses.replace(
            routines.COPIES_OF_2201, atomics={"add": "f16 f32 i16 i32"}, padded_sizes=(1, 2, 4)
        ),
        VectorRoutines(orders="value_index value", limits_shifts=True, finite_f16_extrema=True),
    ),
    notes=(
        *parts.NOTES,
        *parts.NOTES_WITHOUT_TILES,
        "Its V instructions are loops over registers, so compares and reductions follow 3510. No source "
        "says that V keeps its order, so conflicting ones need a barrier, as on 2201.",
        "FB is the sum of four sub-buffers, of 2, 1, 1 and 2 KiB.",
        "UB is 248 KiB; the host-side debugger has 256.",
        "The chip can split its cube and vector units, but Ascend C cannot, so it is one core here.",
        "VNOT and VABS have the types of the vendor's code, which takes more than the manual lists.",
        "Despite the product's name, the alias `a2` means 2201.",
    ),
)
