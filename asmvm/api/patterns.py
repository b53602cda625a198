"""Where the wrong elements of an output lie: in which rows and columns, or with which period."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from asmvm.diagnostics import wording
from asmvm.model.dtypes import Array

_MOST_LISTED = 4
_SAMPLE = 1 << 16
"""How many indices a period is chosen by."""
_COMMON_GAPS = 3


class _Cover(NamedTuple):
    """Some indices along one axis, which include all that are wrong."""

    text: str
    """Empty for the whole axis."""
    size: int


def describe(wrong: Array) -> str:
    """A sentence on an array of flags, some of which are set."""
    count = int(np.count_nonzero(wrong))
    if count == wrong.size:
        return "every element differs"
    covers = []
    for axis, noun in enumerate(_nouns(wrong.ndim)):
        others = tuple(each for each in range(wrong.ndim) if each != axis)
        covers.append(_cover(np.flatnonzero(wrong.any(axis=others)), wrong.shape[axis], noun))
    size = math.prod(cover.size for cover in covers)
    if wrong.ndim > 1 and count < size:
        # A period need not fit the rows.
        flat = _cover(np.flatnonzero(wrong), wrong.size, "element")
        if flat.size * 2 <= size and count > _MOST_LISTED:
            covers, size = [flat._replace(text=f"{flat.text}, in row-major order")], flat.size
    if not (places := "; ".join(cover.text for cover in covers if cover.text)):
        return "the wrong elements are spread over the whole output"
    return f"the wrong elements {'fill' if count == size else 'lie in'} {places}"


def _nouns(rank: int) -> list[str]:
    leading = [f"axis-{axis} position" for axis in range(rank - 2)]
    return ["element"] if rank == 1 else [*leading, "row", "column"]


def _cover(indices: Array, extent: int, noun: str) -> _Cover:
    first, last = int(indices[0]), int(indices[-1])
    if len(indices) == extent:
        return _Cover("", extent)
    if len(indices) == last - first + 1:
        return _Cover(_range(noun, first, last), len(indices))
    if len(indices) <= _MOST_LISTED:
        return _Cover(f"{noun}s {wording.listing(indices.tolist())}", len(indices))
    if period := _period(indices[:_SAMPLE], extent):
        low, high, size = _phases(indices, period)
        # Equal values hide some faults, so a period need not be wrong throughout.
        if size <= 2 * len(indices) and size < last - first + 1:
            text = f"{_range(noun, low, high)} of every {period:,}"
            is_throughout = first < period and last >= extent - period
            return _Cover(text if is_throughout else f"{text}, from {first:,} to {last:,}", size)
    is_nearly_all = last - first + 1 >= 0.9 * extent and 2 * len(indices) < extent
    is_all = last - first + 1 == extent
    return (
        _Cover("", extent) if is_all or is_nearly_all else _Cover(_range(noun, first, last), last - first + 1)
    )


def _period(indices: Array, extent: int) -> int | None:
    """The one whose wrong phases cover the fewest indices, of the likely ones."""
    starts = indices[np.r_[True, np.diff(indices) > 1]]
    gaps = [gap for gap, _ in Counter(np.diff(starts).tolist()).most_common(_COMMON_GAPS)]
    divisors = [each for each in range(2, math.isqrt(extent) + 1) if extent % each == 0]
    powers = [1 << shift for shift in range(1, extent.bit_length())]
    candidates = {*gaps, *divisors, *(extent // each for each in divisors), *powers}
    repeated = [each for each in sorted(candidates) if indices[0] // each < indices[-1] // each]
    return min(repeated, key=lambda period: _phases(indices, period)[2], default=None)


def _phases(indices: Array, period: int) -> tuple[int, int, int]:
    """The lowest and highest, and how many indices from the first to the last have one in that range."""
    phases = indices % period
    low, high, first, last = int(phases.min()), int(phases.max()), int(indices[0]), int(indices[-1])
    size = (last // period - first // period) * (high - low + 1) + last % period - first % period + 1
    return low, high, size


def _range(noun: str, first: int, last: int) -> str:
    return f"{noun} {first:,}" if first == last else f"{noun}s {first:,} to {last:,}"
