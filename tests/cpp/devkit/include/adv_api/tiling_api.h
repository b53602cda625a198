#pragma once

#include "fill_tilingdata.h"

namespace AscendC {

void GetFillTiling(const ge::Shape& shape, optiling::FillTiling& tiling);
int32_t Doubled(int32_t number);

}  // namespace AscendC
