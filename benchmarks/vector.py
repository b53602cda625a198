"""How the count form of a vector instruction compares with the tile instruction, on the same data.

Run `python benchmarks/vector.py`. It exits with 1 if a ratio misses its target.
"""

from harness import Figure, ratios, report

# isort: split
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

import asmvm

TARGET = 1.2
KERNEL = """
.const ROWS = 32768
.in   x {dtype}[ROWS, 64]
.out  z {dtype}[ROWS, 64]
.tile a ub {dtype}[64, 64]
.tile d ub {dtype}[64, 64]
FOR row, 0, ROWS, 64
    TLOAD a, x[row, 0]
    pipe_barrier ALL
    {line}
    pipe_barrier ALL
    TSTORE z[row, 0], d
ENDFOR
"""


def compare(operation: str, operands: str, dtype: str) -> Iterator[Figure]:
    x = np.random.default_rng(0).standard_normal((32768, 64)).astype(f"float{dtype[1:]}")
    lines = f"T{operation} {operands}", f"V{operation} {operands}, count=64 * 64"
    kernels = [asmvm.assemble(KERNEL.format(dtype=dtype, line=line)) for line in lines]
    np.testing.assert_array_equal(*(kernel.run([x]).outputs["z"] for kernel in kernels))
    for check in (False, True):
        (ratio,) = ratios(*(partial(kernel.run, [x], check=check) for kernel in kernels), rounds=15)
        yield Figure(f"V{operation} {dtype}, checks {'on' if check else 'off'}", ratio, TARGET)


def figures() -> Iterator[Figure]:
    yield from compare("ADD", "d, a, a", "f32")
    yield from compare("ADD", "d, a, a", "f16")
    yield from compare("MULS", "d, a, 3", "f32")
    yield from compare("EXP", "d, a", "f32")


if __name__ == "__main__":
    sys.exit(report(figures()))
