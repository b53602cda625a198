// The compiler reads what compiler/tilings.py derives from the checkout in place of this file.
#error "kernel_tiling.h needs `--library` with a checkout of asc-devkit"
