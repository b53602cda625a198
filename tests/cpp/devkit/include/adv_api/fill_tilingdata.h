#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(ValueTiling)
TILING_DATA_FIELD_DEF(int64_t, number);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(FillTiling)
TILING_DATA_FIELD_DEF(uint16_t, is_cube);
// TILING_DATA_FIELD_DEF(uint64_t, withdrawn);
TILING_DATA_FIELD_DEF_ARR(uint16_t, 3, sizes);
TILING_DATA_FIELD_DEF_STRUCT(ValueTiling, value);
END_TILING_DATA_DEF;

}  // namespace optiling
