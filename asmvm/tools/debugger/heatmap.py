"""Draws an array in the terminal: as a heat map, or as a table of its elements."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from asmvm.diagnostics import wording
from asmvm.diagnostics.render import Span
from asmvm.model.dtypes import Array
from asmvm.tools.debugger.queries import Reading

Line = list[Span]

# Height tells the levels apart without colour; with it, they run from blue to yellow.
_LEVELS = list(
    zip("▁▂▃▄▅▆▇█", [role for role in ("gutter", "note", "success", "warning") for _ in "ab"], strict=True)
)
_OUTSIDE, _INFINITE, _NAN, _UNDEFINED = ("·", ""), ("I", "error"), ("N", "error"), ("?", "message")
_MOST_ROWS = 16
_MOST_IN_ONE_ROW = 256
_GAP: Span = "...", "gutter"


def heat_map(seen: Reading, width: int, height: int) -> list[Line]:
    """Where a character stands for several elements, it shows the worst, so that none hides."""
    with np.errstate(all="ignore"):
        values = _as_rows(seen.values).astype(np.float64)
    outside = _as_rows(seen.outside)
    undefined = _as_rows(seen.undefined) & ~outside
    known = ~outside & ~undefined
    margin = len(_row_label(seen, len(values) - 1))
    down, across = -(-len(values) // max(height, 1)), -(-values.shape[1] // max(width - margin - 2, 1))
    rows, columns = np.arange(0, len(values), down), np.arange(0, values.shape[1], across)

    def pooled(combine: np.ufunc, array: Array) -> Array:
        return np.asarray(combine.reduceat(combine.reduceat(array, rows, axis=0), columns, axis=1))

    is_finite = known & np.isfinite(values)
    finite = np.where(is_finite, values, np.nan)
    lows, highs = pooled(np.fmin, finite), pooled(np.fmax, finite)
    low, high = np.fmin.reduce(lows, axis=None), np.fmax.reduce(highs, axis=None)
    shares = (np.where(-lows > highs, lows, highs) - low) / (high - low or 1)
    codes = np.minimum(np.nan_to_num(shares) * len(_LEVELS), len(_LEVELS) - 1).astype(int)
    specials = [
        (_OUTSIDE, "outside the valid region", outside, np.logical_and),
        (_INFINITE, "infinite", known & np.isinf(values), np.logical_or),
        (_NAN, "NaN", known & np.isnan(values), np.logical_or),
        (_UNDEFINED, "undefined", undefined, np.logical_or),
    ]
    glyphs, legend = list(_LEVELS), []
    if is_finite.any():
        scale = [(f"{low:.6g} ", ""), *_LEVELS, (f" {high:.6g}", "")]
        legend.append(scale if low < high else [_LEVELS[0], (f" {low:.6g}", "")])
    for glyph, meaning, where, combine in specials:
        codes[pooled(combine, where)] = len(glyphs)
        glyphs.append(glyph)
        if count := int(np.count_nonzero(where)):
            legend.append([glyph, (f" {meaning} ({count:,})", "")])
    if down * across > 1:
        pool = wording.shape((down, across))
        legend.append([(f"each character is {pool} elements, and shows the largest in magnitude", "")])
    left = seen.origin[-1] if seen.origin else 0
    ruler = "".join(f"{left + column:<8}" for column in columns[::8].tolist()).rstrip()
    picture = [
        [(f"{_row_label(seen, row):>{margin}} ", "gutter"), *[glyphs[code] for code in line]]
        for row, line in zip(rows.tolist(), codes.tolist(), strict=True)
    ]
    return [[(" " * (margin + 1) + ruler[: max(width - margin - 1, 1)], "gutter")], *picture, *legend]


def table(seen: Reading, spell: Callable[[Any], str], width: int) -> list[Line]:
    """One row is wrapped. Of several, the ends are kept, as far as there is room."""
    values, undefined, outside = map(_as_rows, (seen.values, seen.undefined, seen.outside))
    height, length = values.shape
    left = seen.origin[-1]

    def cell(row: int | None, column: int | None) -> Span:
        if row is None or column is None:
            return _GAP
        text, role = ("?", "warning") if undefined[row, column] else (spell(values[row, column]), "")
        return f"({text})" if outside[row, column] else text, role

    rows = _ends(height, _MOST_ROWS)
    columns = _ends(length, _MOST_IN_ONE_ROW)
    size = 1 + max(len(str(left + length - 1)), *[len(cell(r, c)[0]) for r in rows for c in columns])
    margin = len(seen.element(seen.values.size - 1)) if height == 1 else len(_row_label(seen, height - 1))
    room = max((width - max(margin, 3) - 1) // size, 3)

    def line(label: str, cells: list[Span]) -> Line:
        aligned = [(f" {text:>{size - 1}}", role) for text, role in cells]
        return [(f"{label:>{margin}} ", "gutter"), *aligned]

    if height == 1:
        return [
            line(seen.element(part[0]), [cell(0, column) for column in part]) if part else [_GAP]
            for part in _wrapped(length, 1 << room.bit_length() - 1)
        ]
    columns = _ends(length, room)
    heading = line("", [_GAP if c is None else (str(left + c), "gutter") for c in columns])
    body = [
        [_GAP] if row is None else line(_row_label(seen, row), [cell(row, column) for column in columns])
        for row in rows
    ]
    return [heading, *body]


def _wrapped(length: int, room: int) -> Iterator[range]:
    """The stretches that share a line; an empty one where some are left out."""
    for line in _ends(-(-length // room), _MOST_IN_ONE_ROW // room + 1):
        yield range(0) if line is None else range(line * room, min(line * room + room, length))


def _ends(count: int, most: int) -> list[int | None]:
    """All the positions if they fit, or else the first and the last with `None` between."""
    if count <= most:
        return list(range(count))
    return [*range(most // 2), None, *range(count - (most - 1) // 2, count)]


def _as_rows(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1] if array.ndim else 1)


def _row_label(seen: Reading, row: int) -> str:
    return ",".join(map(str, seen.indices(row * seen.values.shape[-1])[:-1])) if seen.values.ndim else ""
