#include "adv_api/tiling_api.h"

namespace AscendC {

void GetFillTiling(const ge::Shape& shape, optiling::FillTiling& tiling) {
    const uint16_t sizes[] = {0, uint16_t(shape.GetShapeSize()), 0};
    tiling.set_sizes(sizes);
    tiling.value.set_number(Doubled(shape.GetDim(0)));
}

}  // namespace AscendC
