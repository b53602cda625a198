"""Spreading one value for each row, or for each column, across a tile."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asmvm.model.work import Stackable
from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    DType,
    Fault,
    InstructionSet,
    Region,
    Target,
    Tile,
    Work,
    common_shape,
    flows,
)
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Kernel, Operation
from asmvm_isa.operands import AnyVec, Vec, nothing, require_row_layout, style_of
from asmvm_isa.tile.scratch import flat_scratch

instructions = InstructionSet("Tile broadcasts")

_ROWS_PER_REPEAT = 8
_MOST_ROWS_AT_ONCE = 255
_ROWS_PER_PASS = 240
"""How many rows a `memory` routine spreads into its scratch at a time, when there are more than the most."""


def _exponential_of_difference(dtype: DType) -> Kernel:
    subtract, exponential = arithmetic.SUB.kernel(dtype), arithmetic.EXP.kernel(dtype)

    def kernel(a: Array, b: Array, out: Array) -> None:
        subtract(a, b, out)
        exponential(out, out)

    return kernel


_OPERATIONS = {
    "ADD": arithmetic.ADD,
    "SUB": arithmetic.SUB,
    "MUL": arithmetic.MUL,
    "DIV": arithmetic.DIV,
    "MAX": arithmetic.MAX,
    "MIN": arithmetic.MIN,
    "EXPDIF": Operation("exp(a - b)", _exponential_of_difference, "float"),
}


@instructions.define("TROWEXPAND", pipe="V")
def trowexpand(target: Target, dst: Vec, src: Vec) -> Work:
    """Fill each valid row of `dst` with that row's element in column 0 of `src`.

    `src` may also be a single row, with an element for each row of `dst`.
    """
    rows, _ = common_shape(dst)
    if not dst.size:
        return nothing()
    require_row_layout(target, dst)
    lying = src.owner.capacity[0] == 1 < rows
    return _spread(dst, src, src.shaped(1, rows).transposed() if lying else src.shaped(rows, 1))


@instructions.family({f"TROWEXPAND{name}": operation for name, operation in _OPERATIONS.items()}, pipe="V")
def row_operation(
    operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec, tmp: AnyVec | None = None
) -> Work:
    """Compute `{.formula}` over the valid region of `dst`, where `b` has one value for each row.

    `b` is one column, or a `row` tile one 32-byte block wide, whose block repeats along the row. If
    `b` is the wide operand, `a` is spread instead. 2201 first spreads a column, into `tmp` or else into
    the reserved top of UB, and then runs a barrier on V.
    """
    rows, columns = common_shape(dst)
    if not dst.size:
        return nothing()
    swapped = a.columns < b.columns == columns and a.columns in (1, BLOCK_BYTES // a.dtype.size)
    wide, narrow = (b, a) if swapped else (a, b)
    require_row_layout(target, dst, wide)
    spread = narrow.shaped(rows, _spread_width(target, narrow))
    inputs = [wide.shaped(rows, columns), spread]
    kernel = operation.kernel(dst.dtype, target.saturate)
    work = Work(Stackable(kernel), inputs[::-1] if swapped else inputs, [dst], flows.by_element)
    if spread.columns not in (1, columns):
        return _repeating_blocks(work, kernel, columns)
    if style_of(target) == "memory" and narrow.layout == "col":
        work.read_early = [spread]
        if tmp is None:
            work.borrows = "ub"
        else:
            blocks = rows + -rows % _ROWS_PER_REPEAT if rows <= _MOST_ROWS_AT_ONCE else _ROWS_PER_PASS
            work.scratch = [flat_scratch(target, tmp, blocks * BLOCK_BYTES)]
    return work


@instructions.define("TCOLEXPAND", pipe="V")
def tcolexpand(target: Target, dst: Vec, src: Vec) -> Work:
    """Fill each valid row of `dst` with row 0 of `src`."""
    _, columns = common_shape(dst)
    if not dst.size:
        return nothing()
    require_row_layout(target, dst, src)
    return _spread(dst, src, src.shaped(1, columns))


@instructions.family({f"TCOLEXPAND{name}": operation for name, operation in _OPERATIONS.items()}, pipe="V")
def column_operation(operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec) -> Work:
    """Compute `{.formula}` over the valid region of `dst`, where row 0 of `b` serves every row.

    If `a` is a single row and `b` is the tall operand, `a` is spread instead.
    """
    rows, columns = common_shape(dst)
    if not dst.size:
        return nothing()
    require_row_layout(target, dst, a, b)
    heights = (1, rows) if a.rows == 1 and b.rows == rows else (rows, 1)
    inputs = [tile.shaped(height, columns) for tile, height in zip((a, b), heights, strict=True)]
    return Work(Stackable(operation.kernel(dst.dtype, target.saturate)), inputs, [dst], flows.by_element)


def _spread(dst: Tile, src: Tile, line: Region) -> Work:
    """A tile's own first column or row survives being spread over that tile."""
    in_place = (dst.offset, dst.owner.layout) == (src.offset, src.owner.layout)
    return Work(Stackable(_assign), [line], [dst], flows.unchanged, overlap="any" if in_place else "exact")


def _assign(source: Array, out: Array) -> None:
    out[...] = source


def _spread_width(target: Target, narrow: Tile) -> int:
    block = BLOCK_BYTES // narrow.dtype.size
    if narrow.layout == "row" and narrow.columns == block:
        return block
    if narrow.columns > 1 and style_of(target) != "ideal":
        raise Fault(
            "operand",
            f"{target.mnemonic} spreads one column or one block of {block} elements, "
            f"but `{narrow.name}` has {narrow.columns} valid columns",
            help=f"declare it as `{narrow.dtype}[{narrow.capacity[0]}, 1], layout=col`",
            at=narrow.name,
        )
    return 1


def _repeating_blocks(work: Work, kernel: Kernel, columns: int) -> Work:
    """The same work, where one input is a block that repeats along each row."""

    def widened(arrays: Sequence[Array]) -> list[Array]:
        return [array.take(np.arange(columns), axis=1, mode="wrap") for array in arrays]

    return replace(
        work,
        kernel=lambda a, b, out: kernel(*widened((a, b)), out),
        flow=lambda undefined, values: flows.by_element(widened(undefined), values),
    )
