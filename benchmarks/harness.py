"""Timing for the benchmarks: ratios within one run, so that the machine's own speed cancels out.

Import this before numpy, which reads the number of BLAS threads when it loads.
"""

import os
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

# Products the size of a tile are slower, and far noisier, on several threads.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")

Job = Callable[[], object]


class Figure(NamedTuple):
    name: str
    ratio: float
    target: float
    """The highest ratio that passes."""


def best_seconds(*jobs: Job, rounds: int = 7) -> list[float]:
    """Each job's best time. They take turns, so that a busy spell slows them all."""
    turns = [[_seconds(job) for job in jobs] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


def ratios(baseline: Job, *jobs: Job, rounds: int = 7) -> list[float]:
    """Each job's best time over the baseline's."""
    unit, *bests = best_seconds(baseline, *jobs, rounds=rounds)
    return [best / unit for best in bests]


def report(figures: Iterable[Figure]) -> int:
    """Print each figure as it is measured. The result is an exit status: 1 if any missed its target."""
    print(f"{'':36}{'ratio':>8}{'target':>8}")
    status = 0
    for name, ratio, target in figures:
        missed = ratio > target
        print(f"{name:36}{ratio:8.2f}{target:8.1f}{'  missed' if missed else ''}", flush=True)
        status |= missed
    return status


def _seconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start
