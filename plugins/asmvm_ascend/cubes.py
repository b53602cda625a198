"""The cube core's instructions on flat addresses, as each chip has them."""

from asmvm.plugin import OneOf, Rule, Space, measures, op_table, when
from asmvm_isa.conditions import lies_in, of_size, of_type, set_to
from asmvm_isa.traits import CubeUnit

SPARSE = Space("sparse", 16 * 1024, alignment=128, core="cube")
"""The indices of sparse factors: two bits for each byte of L0B."""
MX_SCALES = tuple(Space(name, 4 * 1024, alignment=32, core="cube") for name in ("l0a_mx", "l0b_mx"))
"""A byte for every 16 of L0A and L0B."""
MX_PATHS = {("l1", space.name): "MTE1" for space in MX_SCALES}

_COMMON_OPS = op_table(
    {
        "any": """
            SET_LOAD3D_MAP SET_LOAD3D_PADDING SET_LOAD3D_REPEAT SET_HF32 SET_HF32_ROUNDING SET_FIX_QUANT
            SET_FIX_TABLE SET_FIX_MATRICES CLEAR_UNIT_FLAGS
        """,
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32": "LOAD2D",
        "f16 bf16 f32 i8 u8 i32 u32": "LOAD2D_TRANSPOSE",
        "f16 bf16 f32 i16 u16 i32 u32": "FILL_L1",
        "f32 i32": "FIXPIPE",
    }
)

OPS_OF_2201 = _COMMON_OPS | op_table(
    {
        "any": "SET_LOAD3D_BOUNDARY",
        "f16 bf16 f32 i8 u8 i32 u32": "LOAD3D",
        "f16 bf16 f32 i16 u16 i32 u32": "FILL_L0",
        "f16 bf16 f32 i8": "MMAD",
        "i8": "LOAD2D_SPARSE MMAD_SPARSE",
    }
)

OPS_OF_3510 = _COMMON_OPS | op_table(
    {
        "any": "SET_LOAD3D_PITCH",
        "f16 bf16 f32 i8 u8 i16 u16 i32 u32 f8e4m3 f8e5m2": "LOAD2D_V2 LOAD3D",
        "f16 bf16 f32 i8 f8e4m3 f8e5m2 hif8": "MMAD",
        "u8 f8e4m3 f8e5m2": "MMAD_MX",
        "u8": "LOAD2D_MX",
    }
)

_QUANTISES = set_to("quant", "scalar vector")

RULES_OF_2201: dict[str, list[Rule]] = {
    "LOAD3D": when(of_size("src", 1), lies_in("dst", "l0a"), OneOf(measures.value("transpose"), (0,))),
    "MMAD": [OneOf(measures.value("gemv"), (1,), help="for one row in fractals, make `m` 16")],
    "FIXPIPE": [
        set_to("layout", "nd nz"),
        *when(lies_in("dst", "l1"), set_to("layout", "nz"), of_size("dst", 1, 2)),
        *when((_QUANTISES, of_type("src", "f32")), of_type("dst", "i8 u8")),
        *when((_QUANTISES, of_type("src", "i32")), of_type("dst", "i8 u8 i16 f16")),
    ],
}

RULES_OF_3510: dict[str, list[Rule]] = {
    "LOAD2D_TRANSPOSE": [lies_in("dst", "l0b", help="use `LOAD2D_V2`")],
    "MMAD": [OneOf(measures.value("nibbles"), (0,), help="widen the factors to i8")],
    "FIXPIPE": when((_QUANTISES, of_type("src", "i32")), of_type("dst", "i8 u8 f16 bf16")),
}

UNIT_OF_3510 = CubeUnit(hf32_bits=10, needs_load3d_pitch=True, shifts_sums=False)
