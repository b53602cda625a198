#error "no program needs this file, though it calls GetFillTiling(shape, tiling)"
