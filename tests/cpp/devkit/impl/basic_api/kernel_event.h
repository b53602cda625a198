// A tiny library in the layout of asc-devkit, written for these tests.
#pragma once

#define ASCENDC_DEBUG_ASSERT(...)

namespace AscendC {

enum class TPosition { GM, VECIN };
constexpr int GetPhyType(TPosition position) { return int(position); }

}  // namespace AscendC
