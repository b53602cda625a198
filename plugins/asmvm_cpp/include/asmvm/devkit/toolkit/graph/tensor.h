// The shape of the toolkit's graph engine, which asc-devkit's tiling functions take.
#pragma once

// The library's sources count on the toolkit's header to bring these in.
#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "types.h"

namespace ge {

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& extents) : extents(extents) {}
    size_t GetDimNum() const { return extents.size(); }
    int64_t GetDim(size_t axis) const { return axis < extents.size() ? extents[axis] : 0; }
    std::vector<int64_t> GetDims() const { return extents; }
    // A negative extent is not known yet, and then neither is the size.
    int64_t GetShapeSize() const {
        int64_t size = !extents.empty();
        for (int64_t extent : extents) {
            if (extent < 0) return -1;
            size *= extent;
        }
        return size;
    }

private:
    std::vector<int64_t> extents;
};

}  // namespace ge
