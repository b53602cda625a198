"""How a checked register loop compares with the same numpy calls on 64 lanes.

Run `python benchmarks/registers.py`. It exits with 1 if a ratio misses its target.
"""

from harness import Figure, ratios, report

# isort: split
import sys
from collections.abc import Iterator

import numpy as np

import asmvm

TARGET = 6
LANES, COUNT, PASSES = 64, 16384, 40
KERNEL = f"""
.arch 3510
.in   x f32[{COUNT}]
.in   y f32[{COUNT}]
.out  z f32[{COUNT}]
.tile a ub f32[{COUNT}]
.tile b ub f32[{COUNT}]
.tile d ub f32[{COUNT}]
.vreg f32 u, v, w
.preg f32 p
TLOAD a, x
TLOAD b, y
pipe_barrier ALL
FOR turn, 0, {PASSES}
    VF
        RMASK p, all
        FOR i, 0, {COUNT}, {LANES}
            RLOAD  u, a[i]
            RLOAD  v, b[i]
            RADD   w, u, v, p
            RSTORE d[i], w, p
        ENDFOR
    ENDVF
ENDFOR
pipe_barrier ALL
TSTORE z, d
"""


def figures() -> Iterator[Figure]:
    x, y = np.random.default_rng(0).standard_normal((2, COUNT), np.float32)
    z, (u, v, w) = np.empty_like(x), np.empty((3, LANES), np.float32)

    def plain() -> None:
        for _ in range(PASSES):
            for i in range(0, COUNT, LANES):
                u[:] = x[i : i + LANES]
                v[:] = y[i : i + LANES]
                np.add(u, v, w)
                z[i : i + LANES] = w

    kernel = asmvm.assemble(KERNEL)
    np.testing.assert_array_equal(kernel.run([x, y]).outputs["z"], x + y)
    (ratio,) = ratios(plain, lambda: kernel.run([x, y]), rounds=15)
    yield Figure("load, load, add, store, checks on", ratio, TARGET)


if __name__ == "__main__":
    sys.exit(report(figures()))
