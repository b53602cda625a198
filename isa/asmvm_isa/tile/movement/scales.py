"""Moving tiles of MX scales, whose fractals hold two scales for each of 16 lines.

A line is a row of the left factor, in the layout `zz`, or a column of the right one, in `nn`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Array,
    Fault,
    InstructionSet,
    MultipleOf,
    Region,
    Rules,
    Takes,
    Target,
    Tensor,
    Tile,
    Work,
    common_shape,
    lay_out,
    measures,
    move,
    when,
)
from asmvm_isa.conditions import laid_out, of_type, set_to, supported
from asmvm_isa.dtypes import F8E8M0
from asmvm_isa.numeric.microscaling import PAIR
from asmvm_isa.operands import AnyVec, nothing, round_up, scratch_bytes, style_of
from asmvm_isa.tile.cube.packing import pitch_fault

instructions = InstructionSet("Moves of MX scales")

Arrangement = Literal["a_zz", "a_nd", "a_dn", "b_nn", "b_nd", "b_dn"]


def _oriented(tile: Tile, first: int, second: int) -> tuple[int, int]:
    """Turns rows and columns into lines and groups, and back."""
    return (first, second) if tile.layout == "zz" else (second, first)


def _by_lines(tile: Tile, line: int, group: int, lines: int, groups: int) -> Region:
    part = tile.window(*_oriented(tile, line, group), *_oriented(tile, lines, groups))
    return part if tile.layout == "zz" else part.transposed()


def _and_zeros(dst: Region, src: Region, zeroed: Region) -> Work:
    if not zeroed.size:
        return move(dst, src)

    def kernel(source: Array, out: Array, rest: Array) -> None:
        out[...] = source
        rest.view(np.uint8)[...] = 0

    inputs = [src.reshaped(*dst.shape).viewed_as(dst.dtype)]
    return Work(kernel, inputs, [dst, zeroed], lambda undefined, _: (undefined[0], np.array(False)))


_LOAD_RULES: Rules = [
    of_type("dst src", "f8e8m0"),
    *when(set_to("mx", "a_zz a_nd a_dn"), laid_out("dst", "zz")),
    *when(set_to("mx", "b_nn b_nd b_dn"), laid_out("dst", "nn")),
]


@instructions.define("TLOAD_MX", pipe="MTE2", rules=_LOAD_RULES)
def tload_mx(
    target: Target,
    dst: Annotated[Tile, Takes("l1")],
    src: Annotated[Tensor, Takes(typed=False)],
    mx: Arrangement,
) -> Work:
    """Load MX scales into fractals, from global memory that is arranged as `mx` says.

    A line is a row of the left factor or a column of the right one, and its scales come in pairs.
    For `a_nd` and `b_dn`, `src` is `[lines, pairs, 2]` or `[lines, scales]`, and for `a_dn` and `b_nd` it
    is `[pairs, lines, 2]`. These fill the whole pairs of the valid region of `dst`, and zero the rest of
    the last 16 lines. For `a_zz` and `b_nn` it is `[lines / 16, pairs, 16, 2]`, and all of it is copied.

    A tile of one row is loaded with `TLOAD`.
    """
    if dst.owner.capacity[0] == 1:
        message = f"`{dst.name}` has one row, and so no fractals"
        raise Fault("operand", message, help="load it with `TLOAD`", at=dst.name, certain=True)
    dims = [(1, 0)] * 5 + list(src.dims)
    if mx in ("a_zz", "b_nn"):
        outer, inner, (pairs, _), (height, _), (width, _) = dims[-5:]
        _require_arranged(src, mx, (height, width) == (FRACTAL_ROWS, PAIR), "[lines / 16, pairs, 16, 2]")
        lines = outer[0] * inner[0] * FRACTAL_ROWS
        _by_lines(dst, 0, 0, lines, pairs * PAIR)  # Refuses what does not fit.
        run, pitch = (pairs * BLOCK_BYTES, 1), FRACTAL_ROWS * _oriented(dst, *dst.owner.capacity)[1]
        return move(dst.strided([(lines // FRACTAL_ROWS, pitch), run]), src.strided([outer, inner, run]))
    lines, groups = _oriented(dst, *common_shape(dst))
    pairs = groups // PAIR
    if not lines * pairs:
        return nothing()
    if mx in ("a_nd", "b_dn"):
        is_matrix = len(src.dims) == 2
        _require_arranged(src, mx, is_matrix or dims[-1][0] == PAIR, "[lines, pairs, 2]")
        source = src.strided([(lines, dims[-2 if is_matrix else -3][1]), (pairs * PAIR, 1)])
    else:
        _require_arranged(src, mx, dims[-1][0] == PAIR, "[pairs, lines, 2]")
        source = src.strided([(lines, PAIR), (pairs, dims[-3][1]), (PAIR, 1)])
    spare = min(-lines % FRACTAL_ROWS, _oriented(dst, *dst.capacity)[0] - lines)
    rest = _by_lines(dst, lines, 0, spare, pairs * PAIR)
    return _and_zeros(_by_lines(dst, 0, 0, lines, pairs * PAIR), source, rest)


def _require_arranged(src: Tensor, mx: Arrangement, holds: bool, shape: str) -> None:
    if not holds or src.dims[-1][1] != 1:
        message = f"with `{mx}`, `{src.name}` must be {shape}, and its last stride 1"
        raise Fault("operand", message, help="declare a `.view` of that shape", at=src.name)


_TO_FRACTALS_RULES: Rules = [
    laid_out("src", "row"),
    laid_out("dst", "zz"),
    of_type("dst", "f8e8m0"),
    supported("src", "f8e8m0 u8 hif8"),
    *when(set_to("groups", "cols"), MultipleOf(measures.valid_columns("dst"), PAIR)),
    *when(
        set_to("groups", "rows"),
        MultipleOf(measures.valid_rows("src"), PAIR),
        MultipleOf(measures.valid_columns("src"), BLOCK_BYTES),
    ),
]


@instructions.define("TMOV_MX", pipe="V", rules=_TO_FRACTALS_RULES)
def tmov_mx(
    target: Target,
    dst: AnyVec,
    src: Annotated[Tile, Takes("ub", typed=False)],
    tmp: AnyVec,
    groups: Literal["cols", "rows"] = "cols",
) -> Work:
    """Arrange the scales that a quantiser left in `src` in fractals, packed from the start of `dst`.

    `src` is read as flat storage. With `groups=cols` it has the valid shape of `dst`; the routine first
    zeroes the rows of `src` that fill up the last 16, and works in `tmp`. With `groups=rows` it has its own
    valid shape, and is transposed.
    """
    lines, count = common_shape(dst) if groups == "cols" else common_shape(src)[::-1]
    if not lines * count:
        return nothing()
    height = round_up(lines, FRACTAL_ROWS)
    dst.flat(height * count)  # Refuses a tile that is too small.
    result = _packed(dst, height, count)
    if groups == "rows":
        return move(result, src.strided([(lines, 1), (count, lines)]))
    spare = src.flat((height - lines) * count, skip=lines * count, dtype=F8E8M0)
    source = src.strided([(lines, count), (count, 1)], dtype=F8E8M0)

    def kernel(scales: Array, out: Array, *zeroed: Array) -> None:
        out[:lines] = scales
        for part in (out[lines:], *zeroed):
            part.view(np.uint8)[...] = 0

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, ...]:
        return np.pad(undefined[0], ((0, height - lines), (0, 0))), *[np.array(False)] * bool(spare.size)

    work = Work(kernel, [source], [result, spare] if spare.size else [result], flow, overlap="never")
    if style_of(target) != "ideal":
        # An index of 16 bits for each fractal, between two blocks of them.
        work.scratch = [scratch_bytes(tmp, 2 * BLOCK_BYTES + 2 * (height * count // BLOCK_BYTES))]
    return work


def _packed(tile: Tile, rows: int, columns: int) -> Tile:
    """That shape in whole fractals, from where `tile` starts and with no gaps."""
    layout = lay_out(tile.layout, max(rows, PAIR), columns, 1, PAIR)
    capacity = round_up(rows, layout.rows.period), round_up(columns, layout.columns.period)
    owner = replace(tile.owner, layout=layout, capacity=capacity, alias_of=tile.owner)
    return Tile(owner, tile.offset, (0, 0), (rows, columns))


def packed_scales(target: Target, scales: Tile, rows: int, columns: int) -> Tile:
    """Where a product finds that many. It takes their pitch from its own depth."""
    declared = scales.shaped(rows, columns)
    if scales.owner.capacity[0] == 1:
        return declared
    lines, groups = _oriented(scales, rows, columns)
    is_compact = scales.owner.compact == "normal"
    pitch = _oriented(scales, *(scales.shape if is_compact else scales.owner.capacity))[1]
    if style_of(target) != "ideal" and lines > FRACTAL_ROWS and pitch != round_up(groups, PAIR):
        clash = round_up(groups, PAIR), pitch, "scales"
        raise pitch_fault(scales, target.mnemonic, clash, may_be_compact=not is_compact)
    if not is_compact:
        return declared
    return _packed(scales, *_oriented(scales, lines, max(pitch, groups))).shaped(rows, columns)


def into_scale_memory(target: Target, dst: Tile, src: Tile, row: int, col: int) -> Work:
    """TMOV or TEXTRACT from L1. A chip fills the declared shape, or the valid fractals of a compact tile."""
    if style_of(target) == "ideal":
        part = src.window(row, col, *dst.shape)
        return move(packed_scales(target, dst, *dst.shape), part)
    if (dst.owner.capacity[0] == 1) != (src.owner.capacity[0] == 1):
        message = f"{target.mnemonic} keeps the order of the scales, but only one of these tiles has fractals"
        raise Fault("operand", message, help="declare both with one row, or neither", at=dst.name)
    if dst.owner.capacity[0] == 1:
        # The routine counts the start in fractals, each of which it takes for a pair.
        start = col // PAIR * BLOCK_BYTES
        return move(dst.shaped(1, dst.columns), src.window(row, start, 1, dst.columns))
    if dst.owner.compact == "normal":
        lines, groups = _oriented(dst, *dst.shape)
        dst = _packed(dst, *_oriented(dst, round_up(lines, FRACTAL_ROWS), groups - groups % PAIR))
        shape = dst.rows, dst.columns
    else:
        shape = (dst.rows, dst.columns) if dst.is_window else dst.capacity
    rows, columns = min(shape[0], src.capacity[0] - row), min(shape[1], src.capacity[1] - col)
    return move(dst.shaped(rows, columns), src.window(row, col, rows, columns))
