"""The element types of the Ascend chips, with their spellings in C++."""

import ml_dtypes
import numpy as np

from asmvm.plugin import I64, DType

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

ALL = (F16, BF16, F32, F8E4M3, F8E5M2, I8, U8, I16, U16, I32, U32, I64, U64)

__all__ = [
    "ALL",
    "BF16",
    "F8E4M3",
    "F8E5M2",
    "F16",
    "F32",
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
