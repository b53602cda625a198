"""What many blocks cost in time, and what checking a large buffer costs in memory.

Run `python benchmarks/cores.py`. It exits with 1 if a figure misses its target.
"""

from harness import Figure, ratios, report

# isort: split
import math
import multiprocessing
import resource
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

import asmvm

MIB = 2**20
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024

# Squares the first 64 columns in place. The blocks take the bands of rows in turn.
SQUARE = """
.include "handoff.inc"
.const BARRIER_AT_END = 0
.inout x f32[?, ?]
.tile  band ub f32[64, 64]

FOR row, BLOCK_IDX * 64, dim(x, 0), BLOCK_NUM * 64
    TLOAD   band, x[row, 0]
    handoff MTE2, V
    TMUL    band, band, band
    handoff V, MTE3
    TSTORE  x[row, 0], band
    handoff MTE3, MTE2
ENDFOR
.if BARRIER_AT_END
    SYNCALL
.endif
"""


def many_blocks(label: str, *, barrier: bool) -> Iterator[Figure]:
    """The same 1,536 bands on 48 blocks and on one. A barrier keeps all the blocks alive at once."""
    x = np.random.default_rng(0).standard_normal((48 * 32 * 64, 64), np.float32)
    run = partial(asmvm.assemble(SQUARE, defines={"BARRIER_AT_END": int(barrier)}).run, [x])
    np.testing.assert_array_equal(run(blocks=48).outputs["x"], x * x)
    for check in (False, True):
        (ratio,) = ratios(partial(run, blocks=1, check=check), partial(run, blocks=48, check=check))
        yield Figure(f"{label}, checks {'on' if check else 'off'}", ratio, math.inf if barrier else 1.5)


def peak_mib(check: bool, blocks: int) -> float:
    """This process's peak memory after touching 64 of the 6,400 columns of a 400 MiB buffer."""
    x = np.full((16384, 6400), 3, np.float32)
    squared = asmvm.assemble(SQUARE).run([x], blocks=blocks, check=check).outputs["x"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_UNIT / MIB
    np.testing.assert_array_equal(squared[:, :64], 9)
    return peak


def shadow_memory(blocks: int) -> Figure:
    # A peak never falls, so each measurement gets a process of its own.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        unchecked, checked = (pool.apply(peak_mib, (check, blocks)) for check in (False, True))
    return Figure("MiB added by checking 1% of 400", checked - unchecked, 50.0)


def figures() -> Iterator[Figure]:
    yield from many_blocks("48 blocks", barrier=False)
    yield from many_blocks("48 blocks and SYNCALL", barrier=True)
    yield shadow_memory(blocks=48)


if __name__ == "__main__":
    sys.exit(report(figures()))
