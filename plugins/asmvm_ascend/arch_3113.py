"""3113: Kirin 9030, a small register-based core whose f16 products accumulate in f16."""

import dataclasses

from asmvm.plugin import OneOf, measures, op_table
from asmvm_ascend import arch_3003, casts, kirin, parts, routines
from asmvm_isa.traits import VectorUnit

_OWN_OPS = op_table(
    {
        "any": "SET_QUANT_SCALAR SET_QUANT_VECTOR TGET_SCALE_ADDR",
        "f16 f32 i16 u16 i32 u32": "TREM TREMS",
        "f16 f32 i8 i32": "TINSERT",
        "i8 i16": "TDEQUANT",
        "u16 u32": "THISTOGRAM",
        "f16 f32 i8 u8 i16 u16 i32 u32": "VCAST",
        "f16 f32 i8 u8 i16 i32 u32": "TCVT",
    }
)

ARCHITECTURE = dataclasses.replace(
    arch_3003.ARCHITECTURE,
    name="3113",
    summary="Kirin 9030",
    aliases=("kirin9030", "9030", "dav_l311"),
    number=3113,
    spaces=parts.on_one_core(
        parts.ub(128, usable=118),
        parts.l1(512),
        parts.l0a(32, layout="nz"),
        parts.l0b(32),
        parts.l0c(64),
        parts.bias(1),
        parts.fb(7),
    ),
    ops=kirin.OPS | _OWN_OPS,
    rules=kirin.RULES | {"TSTORE": [*kirin.RULES["TSTORE"], OneOf(measures.space("src"), "ub l0c")]},
    traits=(
        parts.NOT_MODELLED,
        dataclasses.replace(kirin.TILE_ROUTINES, casts=casts.TILE_OF_3113),
        VectorUnit(casts=casts.VECTOR_OF_3113),
        routines.COPIES_OF_KIRIN,
        routines.VECTORS_OF_KIRIN,
    ),
    notes=kirin.NOTES,
)
