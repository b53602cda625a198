"""3003: Kirin X90, a small register-based core whose f16 products accumulate in f16."""

from asmvm.plugin import Architecture, op_table
from asmvm_ascend import casts, costs, kirin, parts, routines
from asmvm_isa.traits import VectorUnit

_OWN_OPS = op_table(
    {
        "any": "SET_IMG2COL_PADDING SET_IMG2COL_RPT",
        "f16 f32 i8 u8 i16 u16 i32 u32": "TINSERT",
        "f16 f32 i8": "TIMG2COL",
        "f16 f32 i8 u8 i16 u16 i32 u32 i64": "VCAST",
    }
)

ARCHITECTURE = Architecture(
    name="3003",
    summary="Kirin X90",
    aliases=("kirinx90", "x90", "dav_l300"),
    number=3003,
    spaces=parts.on_one_core(
        parts.ub(128, usable=118),
        parts.l1(1024),
        parts.l0a(64, layout="zz"),
        parts.l0b(64),
        parts.l0c(128),
        parts.bias(1),
        parts.fb(6),
    ),
    pipes=parts.PIPES,
    paths=parts.UNSPLIT_PATHS,
    ops=kirin.OPS | _OWN_OPS,
    rules=kirin.RULES,
    barred_flags=parts.BARRED_FLAGS,
    registers=parts.REGISTERS,
    doubtful_pipes=parts.DOUBTFUL_PIPES,
    event_ids=4,
    ordered_pipes=frozenset({"V"}),
    compiler_edges=parts.SCALAR_EDGES,
    costs=costs.OF_3510,
    traits=(
        parts.NOT_MODELLED,
        kirin.TILE_ROUTINES,
        VectorUnit(casts=casts.VECTOR_OF_3003),
        routines.COPIES_OF_KIRIN,
        routines.VECTORS_OF_KIRIN,
    ),
    notes=(
        *kirin.NOTES,
        "TLOAD is accepted, although for a plain tile the vendor's routine calls one that its headers "
        "never include.",
    ),
)
