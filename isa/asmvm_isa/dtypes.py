"""The element types of the Ascend chips, with their spellings in C++."""

import ml_dtypes
import numpy as np

from asmvm.plugin import I64, DType
from asmvm_isa import encodings

F16 = DType("f16", np.float16, ("half", "float16_t", "float16"))
BF16 = DType("bf16", ml_dtypes.bfloat16, ("bfloat16_t", "bfloat16"))
F32 = DType("f32", np.float32, ("float", "float32_t", "float32"))
F8E4M3 = DType("f8e4m3", ml_dtypes.float8_e4m3fn, ("float8_e4m3_t", "fp8_e4m3fn_t"))
F8E5M2 = DType("f8e5m2", ml_dtypes.float8_e5m2, ("float8_e5m2_t", "fp8_e5m2_t"))
I8 = DType("i8", np.int8, ("int8_t",))
U8 = DType("u8", np.uint8, ("uint8_t",))
I16 = DType("i16", np.int16, ("int16_t",))
U16 = DType("u16", np.uint16, ("uint16_t",))
I32 = DType("i32", np.int32, ("int32_t",))
U32 = DType("u32", np.uint32, ("uint32_t",))
U64 = DType("u64", np.uint64, ("uint64_t",))

F8E8M0 = DType(
    "f8e8m0",
    ml_dtypes.float8_e8m0fnu,
    ("float8_e8m0_t", "fp8_e8m0_t"),
    values=encodings.E8M0,
    fractal_columns=2,
)
"""The scales of the MX formats."""
# ml_dtypes has no hif8, and gives a float of 4 bits a whole byte, so arrays of these hold their codes.
HIF8 = DType("hif8", np.uint8, ("hifloat8_t",), values=encodings.HIF8)
F4E2M1X2 = DType("f4e2m1x2", np.uint8, ("float4_e2m1x2_t", "fp4x2_e2m1_t"), values=encodings.E2M1_PAIRS)
F4E1M2X2 = DType("f4e1m2x2", np.uint8, ("float4_e1m2x2_t", "fp4x2_e1m2_t"), values=encodings.E1M2_PAIRS)

ENCODED = (F8E8M0, HIF8, F4E2M1X2, F4E1M2X2)
ALL = (F16, BF16, F32, F8E4M3, F8E5M2, I8, U8, I16, U16, I32, U32, I64, U64, *ENCODED)

__all__ = [
    "ALL",
    "BF16",
    "ENCODED",
    "F4E1M2X2",
    "F4E2M1X2",
    "F8E4M3",
    "F8E5M2",
    "F8E8M0",
    "F16",
    "F32",
    "HIF8",
    "I8",
    "I16",
    "I32",
    "I64",
    "U8",
    "U16",
    "U32",
    "U64",
]

WIDER_SUMS = {I16: I32, U16: U32}
"""The types that a vector unit sums into a wider one."""
