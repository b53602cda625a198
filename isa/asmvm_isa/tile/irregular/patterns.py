"""The forms of TGATHER and TSCATTER that take every second or fourth element."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from asmvm.plugin import (
    DEBUG_ASSERT,
    Array,
    Rule,
    Rules,
    Same,
    Target,
    Within,
    Work,
    common_shape,
    measures,
    move,
    when,
)
from asmvm_isa.conditions import (
    alike,
    all_columns_valid,
    laid_out,
    of_size,
    same_valid_shape,
    set_to,
    several_rows,
)
from asmvm_isa.libraries import memory_routines, register_routines, tile_routines
from asmvm_isa.operands import AnyVec, Vec, nothing, style_of, works_in_memory
from asmvm_isa.steps import REPEAT_BYTES, by_repeats
from asmvm_isa.tile.irregular.rearrange import rearranged
from asmvm_isa.tile.routines import S_TO_V, V_TO_S, spoiling, through_scalar_unit

Pattern = Literal["P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111"]
FIRST_AND_STEP = {
    "P0101": (0, 2),
    "P1010": (1, 2),
    "P0001": (0, 4),
    "P0010": (1, 4),
    "P0100": (2, 4),
    "P1000": (3, 4),
    "P1111": (0, 1),
}
_ALONG_ROWS, _ALONG_COLUMNS = (set_to("axis", axis) for axis in ("row", "col"))
_IS_64_BITS = of_size("src", 8)
_LANES_OF_64_BITS = 64


def _steps_by(step: int) -> Rule:
    names = tuple(name for name, (_, its_step) in FIRST_AND_STEP.items() if its_step == step)
    return set_to("pattern", names)


def _scaled_valid_shape(down: int, across: int) -> measures.Property:
    """The valid shape, with that many times the rows and the columns."""
    return measures.Property(
        f"valid shape, with {max(down, across)} times the {'rows' if down > 1 else 'columns'},",
        lambda tile: (shape := measures.valid_shape.read(tile)) and (shape[0] * down, shape[1] * across),
        is_declared=False,
    )


def _scaled(axis: Rule, small: str, large: str) -> Iterator[Rule]:
    for step in (2, 4):
        shape = _scaled_valid_shape(1, step) if axis is _ALONG_ROWS else _scaled_valid_shape(step, 1)
        yield from when((axis, _steps_by(step)), alike(shape(small) + measures.valid_shape(large)))


def _one_register_a_row() -> Iterator[Rule]:
    columns, why = measures.valid_columns("src"), "the routine gathers only one register from each row"
    for step in (1, 2, 4):
        yield from when(_steps_by(step), Within(columns, most=_LANES_OF_64_BITS * step, why=why))


GATHER_RULES: Rules = [
    Same(measures.element_size("src dst")),
    tile_routines(laid_out("dst src", "row")),
    memory_routines(
        *when(
            _ALONG_ROWS,
            all_columns_valid(
                "dst", code=DEBUG_ASSERT, why="the routine packs the rows with no gap between them"
            ),
        ),
        *_scaled(_ALONG_COLUMNS, "dst", "src"),
    ),
    register_routines.when(
        _IS_64_BITS,
        _ALONG_ROWS,
        *when(
            several_rows("src"),
            Within(
                measures.columns("dst"),
                least=measures.valid_columns("src"),
                why="the routine spaces the rows by the columns of `dst` over the pattern's step",
            ),
        ),
        *_one_register_a_row(),
    ),
]
SCATTER_RULES: Rules = [
    tile_routines(
        laid_out("dst src", "row"),
        *when(_steps_by(1), same_valid_shape("src dst")),
        *_scaled(_ALONG_ROWS, "src", "dst"),
        *_scaled(_ALONG_COLUMNS, "src", "dst"),
    ),
    memory_routines.when(
        (_ALONG_COLUMNS, of_size("src", 1)),
        set_to(
            "pattern",
            "P1111",
            why="the routine copies each row as 16-bit elements, and so twice its bytes",
            help="scatter a view of the tiles as a 16-bit type",
        ),
    ),
]


def tgather_pattern(
    target: Target, dst: AnyVec, src: Vec, *, pattern: Pattern, axis: Literal["row", "col"] = "row"
) -> Work:
    """Keep every second or fourth element of each valid row of `src`, and pack them into `dst`.

    A pattern is read from the right: `P0101` keeps columns 0, 2, ... and `P1000` keeps 3, 7, ....
    With `axis=col` it keeps whole rows, and a chip goes on to write as many rows as `src` has.
    `dst` may have another type of the same size, and may start where `src` does. On 3510 the rows of a
    64-bit type start a half or a quarter of the width of `dst` apart, and an incomplete last
    group of columns is dropped.
    """
    kept, lanes = np.zeros(common_shape(src), bool), _lanes(pattern, axis)
    step = FIRST_AND_STEP[pattern][1]
    is_spaced = style_of(target) == "register" and src.dtype.size == 8
    if is_spaced:
        lanes = np.s_[:, FIRST_AND_STEP[pattern][0] : kept.shape[1] // step * step : step]
    rows, columns = kept[lanes].shape
    kept[lanes] = True
    if not (dst.size and kept.any()):
        return nothing()
    packed = dst.shaped(rows, columns) if axis == "col" or dst.is_window else dst.flat(rows * columns)
    if is_spaced and not dst.is_window:
        packed = dst.strided([(rows, dst.owner.capacity[1] // step * 8), (columns, 8)])
    work = move(packed, src.where(kept).viewed_as(dst.dtype))
    repeats = by_repeats(REPEAT_BYTES // src.dtype.size)
    work.overlap = lambda region: repeats(src)[lanes].reshape(region.shape)
    if axis == "col" and style_of(target) != "ideal":
        return spoiling(work, dst, range(rows, min(src.rows, dst.capacity[0])), range(columns))
    return work


def tscatter_pattern(
    target: Target, dst: Vec, src: Vec, *, pattern: Pattern, axis: Literal["row", "col"] = "row"
) -> Work:
    """Clear all of `dst`, then spread `src` over the columns, or rows, that `TGATHER` would keep.

    On a chip `P1111` only copies, as `TMOV` does.
    """
    (rows, columns), step = common_shape(src), FIRST_AND_STEP[pattern][1]
    covered = dst.shaped(rows, columns * step) if axis == "row" else dst.shaped(rows * step, columns)
    if step == 1 and style_of(target) != "ideal":
        return move(covered, src)
    whole = covered if dst.is_window else dst.shaped(*dst.capacity)

    def spread(elements: Array) -> list[Array]:
        cleared = np.zeros(whole.shape, elements.dtype)
        cleared[: covered.rows, : covered.columns][_lanes(pattern, axis)] = elements
        return [cleared]

    if not src.size:
        return nothing()
    work = rearranged(spread, [src], [whole])
    if not works_in_memory(target):
        return work
    # V clears `dst` before the flag to S, and goes on to copy whole rows itself.
    work.written_early, work.early_before_flags = [whole], True
    if axis == "row":
        return through_scalar_unit(work)
    work.flags_before, work.flags_after = [V_TO_S], [S_TO_V]
    return work


def _lanes(pattern: str, axis: str) -> tuple[slice, ...]:
    first, step = FIRST_AND_STEP[pattern]
    return np.s_[:, first::step] if axis == "row" else np.s_[first::step, :]
