"""What the debugger costs: running under it, going back, and the memory of its checkpoints.

Run `python benchmarks/debugger.py`. It exits with 1 if a figure misses its target.
"""

from harness import Figure, ratios, report

# isort: split
import sys
import time
from collections.abc import Iterator

import asmvm
from asmvm.tools.debugger.snapshots import total_bytes

# Eleven instructions a trip.
SQUARE = """
.include "handoff.inc"
.param trips i64
.inout x f32[4096, 64] = 1
.tile  band ub f32[16, 64]

FOR trip, 0, trips
    TLOAD   band, x[trip % 256 * 16, 0]
    handoff MTE2, V
    TMUL    band, band, band
    handoff V, MTE3
    TSTORE  x[trip % 256 * 16, 0], band
    handoff MTE3, MTE2
    ASSERT  trip < trips
ENDFOR
"""


def finished(kernel: asmvm.Kernel, trips: int, condition: str | None = None) -> asmvm.Debugger:
    debugger = asmvm.Debugger(kernel, {"trips": trips})
    if condition:
        debugger.break_at("TMUL", condition)
    assert debugger.resume().reason == "end"
    return debugger


def figures() -> Iterator[Figure]:
    kernel = asmvm.assemble(SQUARE)
    plain, conditional = ratios(
        lambda: kernel.run({"trips": 10_000}),
        lambda: finished(kernel, 10_000),
        lambda: finished(kernel, 10_000, "trip < 0"),
        rounds=3,
    )
    yield Figure("continue", plain, 2.0)
    yield Figure("continue, conditional breakpoint", conditional, 2.0)
    began = time.perf_counter()
    debugger = finished(kernel, 91_000)
    run, backs = time.perf_counter() - began, []
    # The cost depends on how near a checkpoint is, so take the worst of several places.
    for steps in (1, *[1700] * 10):
        began = time.perf_counter()
        debugger.back(steps)
        backs.append(time.perf_counter() - began)
    yield Figure("back after a million, % of the run", 100 * max(backs) / run, 5.0)
    snapshots = [each.snapshot for each in debugger._stepper.history.checkpoints]
    yield Figure("MiB of checkpoints", total_bytes(snapshots) / 2**20, 512.0)


if __name__ == "__main__":
    sys.exit(report(figures()))
