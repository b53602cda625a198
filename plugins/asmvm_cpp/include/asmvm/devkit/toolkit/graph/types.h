// The element types of the toolkit's graph engine, which asc-devkit's tiling functions take.
#pragma once

namespace ge {

enum DataType {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE, DT_BOOL,
    DT_BF16 = 27, DT_UNDEFINED, DT_INT4, DT_HIFLOAT8 = 34, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT8_E8M0,
    DT_FLOAT4_E2M1 = 40, DT_FLOAT4_E1M2,
};

// In bytes, or -1 for a type that fills no whole number of them.
inline int GetSizeByDataType(DataType type) {
    switch (type) {
        case DT_INT64: case DT_UINT64: case DT_DOUBLE: return 8;
        case DT_FLOAT: case DT_INT32: case DT_UINT32: return 4;
        case DT_FLOAT16: case DT_BF16: case DT_INT16: case DT_UINT16: return 2;
        case DT_UNDEFINED: case DT_INT4: case DT_FLOAT4_E2M1: case DT_FLOAT4_E1M2: return -1;
        default: return 1;
    }
}

}  // namespace ge
