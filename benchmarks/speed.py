"""How much slower the packaged programs are than numpy loops that do the same work, tile by tile.

Run `python benchmarks/speed.py`. It exits with 1 if a ratio misses its target.
"""

from harness import Figure, ratios, report

# isort: split
import itertools
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

import asmvm
from asmvm.plugin import Array

PROGRAMS = Path(__file__).parents[1] / "programs"


def bands(extent: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, extent, size)]


def add(x: Array, y: Array) -> Array:
    z = np.empty_like(x)
    left, right, total = (np.empty_like(x[:64]) for _ in range(3))
    for rows in bands(len(x), 64):
        left[:] = x[rows]
        right[:] = y[rows]
        z[rows] = np.add(left, right, out=total)
    return z


def softmax(x: Array) -> Array:
    y = np.empty_like(x)
    band, per_row = np.empty_like(x[:16]), np.empty_like(x[:16, :1])
    for rows in bands(len(x), 16):
        band[:] = x[rows]
        band -= np.maximum.reduce(band, axis=1, keepdims=True, out=per_row)
        np.exp(band, out=band)
        band /= np.add.reduce(band, axis=1, keepdims=True, out=per_row)
        y[rows] = band
    return y


def gemm(a: Array, b: Array) -> Array:
    (m, k), (_, n) = a.shape, b.shape
    c = np.empty((m, n), np.float32)
    for rows, columns in itertools.product(bands(m, 128), bands(n, 128)):
        product = np.zeros((128, 128), np.float32)
        for depth in bands(k, 64):
            a_staged, b_staged = a[rows, depth].copy(), b[depth, columns].copy()
            left, right = a_staged.copy(), b_staged.copy()
            product += left.astype(np.float32) @ right.astype(np.float32)
        c[rows, columns] = product
    return c


def normal(dtype: DTypeLike, rows: int, columns: int, count: int = 1) -> list[Array]:
    return list(np.random.default_rng(0).standard_normal((count, rows, columns), np.float32).astype(dtype))


def against_numpy(
    label: str, loop: Callable[..., Array], inputs: list[Array], targets: tuple[float, float], **defines: str
) -> Iterator[Figure]:
    """Time the program that is named like `loop`. The targets are for checks off and checks on."""
    run = partial(asmvm.load(PROGRAMS / f"{loop.__name__}.asm", defines=defines).run, inputs)
    (output,) = run().outputs.values()
    np.testing.assert_allclose(output, loop(*inputs), rtol=1e-4, atol=1e-4)
    measured = ratios(partial(loop, *inputs), partial(run, check=False), run)
    yield from map(Figure, (f"{label}, checks off", f"{label}, checks on"), measured, targets)


def start_up() -> Figure:
    call = partial(subprocess.run, check=True, capture_output=True)
    command = Path(sysconfig.get_path("scripts"), "asmvm")
    (ratio,) = ratios(
        partial(call, [sys.executable, "-c", "import numpy"]),
        partial(call, [command, "run", PROGRAMS / "rowsum.asm"]),
    )
    return Figure("start-up, over importing numpy", ratio, 3.0)


def growth() -> Figure:
    kernel = asmvm.load(PROGRAMS / "softmax.asm")
    (ratio,) = ratios(*(partial(kernel.run, normal(np.float32, rows, 256)) for rows in (4096, 40960)))
    return Figure("softmax of ten times the rows", ratio, 12.0)


def figures() -> Iterator[Figure]:
    yield from against_numpy("add f32", add, normal(np.float32, 65536, 64, count=2), (1.5, 2.0))
    yield from against_numpy("add f16", add, normal(np.float16, 65536, 64, count=2), (0.9, 1.0), T="f16")
    yield from against_numpy("softmax", softmax, normal(np.float32, 4096, 256), (1.5, 1.8))
    yield from against_numpy("softmax, long", softmax, normal(np.float32, 40960, 256), (1.5, 1.8))
    yield from against_numpy("gemm", gemm, normal(np.float16, 512, 512, count=2), (1.5, 1.7))
    yield start_up()
    yield growth()


if __name__ == "__main__":
    sys.exit(report(figures()))
