"""The parts of an output buffer that a run never wrote."""

import math
from itertools import chain

import numpy as np

from asmvm.checks.races.global_memory import BufferHistory
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import Array


def unwritten(history: BufferHistory) -> Fault | None:
    buffer, shape = history.buffer, history.shape
    starts, ends = _gaps(history, math.prod(shape) * buffer.dtype.size)
    if not starts.size:
        return None
    firsts, lasts = starts // buffer.dtype.size, (ends - 1) // buffer.dtype.size
    missing = int((lasts - firsts + 1).sum() - (firsts[1:] == lasts[:-1]).sum())
    bounds, wraps = [], np.zeros(len(firsts), bool)
    for extent, low, high in zip(
        shape, np.unravel_index(firsts, shape), np.unravel_index(lasts, shape), strict=True
    ):
        bounds.append((0, extent) if wraps.any() else (int(low.min()), int(high.max()) + 1))
        wraps |= low != high
    indices = [
        ":" if (low, high) == (0, n) else f"{low}:{high}"
        for (low, high), n in zip(bounds, shape, strict=True)
    ]
    window = f"`{buffer.name}{wording.shape(indices)}`{buffer.whereabouts}"
    first = history.element_at(int(starts[0]))
    is_whole_window = missing == math.prod(high - low for low, high in bounds)
    return Fault(
        "unwritten",
        f"{window} is never written"
        if is_whole_window
        else f"{missing:,} elements of {window} are never written, from {first} on",
        help="is a last, partial tile left out? Store it too, or declare the buffer `.inout` with a default",
        at=buffer.name,
    )


def _gaps(history: BufferHistory, size: int) -> tuple[Array, Array]:
    """Where each run of unwritten bytes starts and ends. Memory follows the stores, not the buffer."""
    stripes = [*history.writes.stripes(), *history.atomics.stripes(), (size, 0, 0, 1)]
    starts, lengths, strides, runs = np.fromiter(chain.from_iterable(stripes), np.int64).reshape(-1, 4).T
    within = np.arange(runs.sum()) - (runs.cumsum() - runs).repeat(runs)
    starts, lengths = starts.repeat(runs) + within * strides.repeat(runs), lengths.repeat(runs)
    order = starts.argsort()
    starts, reached = starts[order], np.maximum.accumulate(np.r_[0, (starts + lengths)[order][:-1]])
    is_gap = reached < starts
    return reached[is_gap], starts[is_gap]
