"""What a kernel costs for being C++: the wait after an edit, and the speed of its loops.

Run `python benchmarks/cpp.py`. It exits with 1 if a ratio misses its target.
"""

from harness import Figure, best_seconds, ratios, report

# isort: split
import itertools
import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import asmvm

TRIPS = 20_000

TILES_IN_CPP = """
#include <pto/pto-inst.hpp>
using namespace pto;

template <pipe_t From, pipe_t To>
AICORE inline void handOver() {
    set_flag(From, To, EVENT_ID0);
    wait_flag(From, To, EVENT_ID0);
}

__global__ AICORE void scale(__gm__ float* z, __gm__ float* x, int trips) {
    Tile<TileType::Vec, float, 8, 64> band;
    TASSIGN(band, 0x0);
    for (int i = 0; i < trips; ++i) {
        GlobalTensor<float, Shape<1, 1, 1, 8, 64>, Stride<1, 1, 1, 64, 1>> from(x + i * 512), to(z + i * 512);
        TLOAD(band, from);
        handOver<PIPE_MTE2, PIPE_V>();
        TMULS(band, band, 2.0f);
        handOver<PIPE_V, PIPE_MTE3>();
        TSTORE(to, band);
        handOver<PIPE_MTE3, PIPE_MTE2>();
    }
}
"""
TILES_IN_ASSEMBLY = f"""
.include "handoff.inc"
.inout z f32[{8 * TRIPS}, 64]
.inout x f32[{8 * TRIPS}, 64]
.param trips i32
.tile  band ub f32[8, 64]

FOR i, 0, trips
    TLOAD   band, x[8 * i, 0]
    handoff MTE2, V
    TMULS   band, band, 2.0
    handoff V, MTE3
    TSTORE  z[8 * i, 0], band
    handoff MTE3, MTE2
ENDFOR
"""
SCALARS_IN_CPP = """
#include <pto/pto-inst.hpp>

__global__ AICORE void running_sum(__gm__ int* z, __gm__ int* x, int trips) {
    int sum = 0;
    for (int i = 0; i < trips; ++i) {
        sum += x[i];
        z[i] = sum;
    }
}
"""
SCALARS_IN_ASSEMBLY = f"""
.inout z i32[{TRIPS}]
.inout x i32[{TRIPS}]
.param trips i32
.reg   i32 sum, value

FOR i, 0, trips
    LD value, x[i]
    sum += value
    ST z[i], sum
ENDFOR
"""


def after_an_edit(folder: Path) -> Iterator[Figure]:
    """Each edit changes the code, so that nothing but the headers comes from the cache."""
    command = Path(sysconfig.get_path("scripts"), "asmvm")
    path, factors = folder / "edited.cpp", itertools.count(3)

    def run(file: object) -> None:
        subprocess.run([command, "run", str(file)], check=True, capture_output=True)

    def edit_and_run() -> None:
        path.write_text(TILES_IN_CPP.replace("2.0f", f"{next(factors)}.0f"))
        run(path)

    rowsum, edited, unchanged = best_seconds(partial(run, "rowsum"), edit_and_run, partial(run, path))
    yield Figure("edit to verdict, over rowsum", edited / rowsum, 2.0)
    print(f"  {edited:.2f} s in C++, and {rowsum:.2f} s in assembly")
    yield Figure("unchanged file, over rowsum", unchanged / rowsum, 2.0)


def long_loop(label: str, path: Path, texts: tuple[str, str], x: np.ndarray, expected: np.ndarray) -> Figure:
    path.write_text(texts[1])
    inputs = {"z": np.zeros_like(x), "x": x, "trips": TRIPS}
    runs = [partial(kernel.run, inputs) for kernel in (asmvm.assemble(texts[0]), asmvm.load(path))]
    for run in runs:
        np.testing.assert_array_equal(run().outputs["z"], expected)
    return Figure(f"{label}, over assembly", *ratios(*runs), 1.5)


def figures(folder: Path) -> Iterator[Figure]:
    yield from after_an_edit(folder)
    generator = np.random.default_rng(0)
    x = generator.standard_normal((8 * TRIPS, 64), np.float32)
    yield long_loop("tile loop", folder / "tiles.cpp", (TILES_IN_ASSEMBLY, TILES_IN_CPP), x, 2 * x)
    n = generator.integers(-9, 9, TRIPS, np.int32)
    yield long_loop("scalar loop", folder / "sum.cpp", (SCALARS_IN_ASSEMBLY, SCALARS_IN_CPP), n, n.cumsum())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ASMVM_CACHE_DIR"] = scratch
        sys.exit(report(figures(Path(scratch))))
