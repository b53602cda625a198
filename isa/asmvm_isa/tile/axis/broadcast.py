"""Spreading one value for each row, or for each column, across a tile."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    DType,
    Fault,
    InstructionSet,
    Region,
    Stackable,
    Steps,
    Target,
    Tile,
    Work,
    common_shape,
    flows,
)
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Kernel, Operation
from asmvm_isa.operands import AnyVec, Precision, Vec, assign, nothing, round_up, style_of, works_in_memory
from asmvm_isa.steps import by_repeats, by_rows, by_strips
from asmvm_isa.tile.axis import broadcast_rules
from asmvm_isa.tile.routines import (
    THROUGH_SCALAR_UNIT,
    copied_columns,
    flat_scratch,
    has_full_width,
    lanes_of,
)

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
    "MAX": arithmetic.MAX,
    "MIN": arithmetic.MIN,
    "EXPDIF": Operation("exp(a - b)", _exponential_of_difference, "float"),
}


@instructions.define("TROWEXPAND", pipe="V", rules=broadcast_rules.OF_ROW_EXPANSION)
def trowexpand(target: Target, dst: Vec, src: Vec) -> Work:
    """Fill each valid row of `dst` with that row's element in column 0 of `src`.

    2201 reads each element on S, between flags 0 from V to S and from S to V, and writes bytes in
    pairs. It needs no flags if both tiles are always wholly valid, `dst` is one 32-byte block wide, and
    `src` is one column of 16-bit or 32-bit elements. Then, and on `cpu`, `src` may also be a single row,
    with an element for each row of `dst`.
    """
    rows, columns = common_shape(dst)
    if not dst.size:
        return nothing()
    on_vector_unit = works_in_memory(target) and _fills_blocks(dst, src)
    is_lying = src.owner.capacity[0] == 1 < rows
    if is_lying and not on_vector_unit and style_of(target) != "ideal":
        raise Fault(
            "operand",
            f"TROWEXPAND on {target.arch.name} reads one row of `{src.name}` for each of the {rows} rows "
            f"of `{dst.name}`, but `{src.name}` has only one",
            help="read it as a column: "
            f"`.tile column ub {src.dtype}[{src.capacity[1]}, 1] @ {src.name}, layout=col`",
            at=src.name,
        )
    line = src.shaped(1, rows).transposed() if is_lying else src.shaped(rows, 1)
    work = Work(Stackable(assign), [line], [dst], flows.unchanged, overlap=by_rows)
    if works_in_memory(target) and not on_vector_unit:
        work.flags_before, work.read_early = THROUGH_SCALAR_UNIT, [line]
        if dst.dtype.size == 1:
            work.outputs = [dst.shaped(rows, min(columns + columns % 2, dst.capacity[1]))]
    return work


@instructions.family(
    {f"TROWEXPAND{name}": operation for name, operation in _OPERATIONS.items()},
    pipe="V",
    rules=broadcast_rules.OF_ROW_OPERATIONS,
)
def row_operation(
    operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec, tmp: AnyVec | None = None
) -> Work:
    """Compute `{.formula}` over the valid region of `dst`, where `b` has one value for each row.

    `b` is one `col` column, or a `row` tile one 32-byte block wide, whose block repeats along the row. If
    only `b` has the valid shape of `dst`, `a` is spread instead. 2201 first spreads a column, into `tmp`
    or else into the reserved top of UB, and then runs a barrier on V.
    """
    rows, columns = common_shape(dst)
    if not dst.size:
        return nothing()
    block = BLOCK_BYTES // dst.dtype.size
    if _goes_by_valid_shapes(target, a):
        swapped = a.shape != dst.shape
    else:
        swapped = a.columns < b.columns == columns and a.columns in (1, block)
    wide, narrow = (b, a) if swapped else (a, b)
    is_block = narrow.layout == "row" and (narrow.columns == block or style_of(target) != "ideal")
    spread = narrow.shaped(rows, min(block, columns) if is_block else 1)
    inputs = [wide.shaped(rows, columns), spread]
    kernel = operation.kernel(dst.dtype, target.saturate)
    work = Work(Stackable(kernel), inputs[::-1] if swapped else inputs, [dst], flows.by_element)
    work.overlap = _row_steps(target, dst, wide, spread)
    work = _with_inner_barrier(operation, target, work)
    if spread.columns not in (1, columns):
        return _repeating_blocks(work, kernel, columns)
    if works_in_memory(target) and narrow.layout == "col":
        work.read_early, work.written_early = [spread], []
        if tmp is None:
            work.borrows = "ub"
        else:
            blocks = round_up(rows, _ROWS_PER_REPEAT) if rows <= _MOST_ROWS_AT_ONCE else _ROWS_PER_PASS
            work.scratch = work.written_early = [flat_scratch(target, tmp, blocks * BLOCK_BYTES)]
        if operation is _OPERATIONS["EXPDIF"]:
            # The subtraction reads the wide operand and the scratch, and a second barrier follows it.
            work.read_between, work.is_scratch_early = [inputs[0], *work.scratch], True
    return work


@instructions.define(
    "TROWEXPANDDIV", pipe="V", domain=arithmetic.DIV.domain, rules=broadcast_rules.OF_ROW_OPERATIONS
)
def row_quotient(
    target: Target, dst: Vec, a: Vec, b: Vec, tmp: AnyVec | None = None, *, precision: Precision = "default"
) -> Work:
    """Compute `a / b` over the valid region of `dst`, with the operands of `TROWEXPANDADD`.

    `precision` is that of `TDIV`.
    """
    return row_operation(arithmetic.DIV, target, dst, a, b, tmp)


@instructions.define("TCOLEXPAND", pipe="V", rules=broadcast_rules.OF_COLUMN_EXPANSION)
def tcolexpand(target: Target, dst: Vec, src: Vec) -> Work:
    """Fill each valid row of `dst` with row 0 of `src`. 2201 copies whole 32-byte blocks."""
    rows, columns = common_shape(dst)
    if not dst.size:
        return nothing()
    if works_in_memory(target):
        columns = copied_columns(columns, dst, src)
    work = Work(Stackable(assign), [src.shaped(1, columns)], [dst.shaped(rows, columns)], flows.unchanged)
    # A tile's own row survives being spread over that tile.
    if (src.offset - dst.offset) % _pitch(dst) == 0:
        work.overlap = "any"
    elif not works_in_memory(target):
        work.overlap = by_strips(lanes_of(target, dst))
    return work


@instructions.family(
    {f"TCOLEXPAND{name}": operation for name, operation in _OPERATIONS.items()},
    pipe="V",
    rules=broadcast_rules.OF_COLUMN_OPERATIONS,
)
def column_operation(operation: Operation, target: Target, dst: Vec, a: Vec, b: Vec) -> Work:
    """Compute `{.formula}` over the valid region of `dst`, where row 0 of `b` serves every row.

    If `a` does not have the valid shape of `dst`, row 0 of `a` is spread instead; on `cpu`, only if `a`
    is a single row.
    """
    rows, columns = common_shape(dst)
    if not dst.size:
        return nothing()
    swapped = a.shape != dst.shape if _goes_by_valid_shapes(target, a) else a.rows == 1 and b.rows == rows
    tall, short = (b, a) if swapped else (a, b)
    line = short.shaped(1, columns)
    inputs = [tall.shaped(rows, columns), line]
    order = _order(target, dst, down_first=works_in_memory(target) and has_full_width(dst))
    work = Work(
        Stackable(operation.kernel(dst.dtype, target.saturate)),
        inputs[::-1] if swapped else inputs,
        [dst],
        flows.by_element,
        # Every row reads the line again, so its last reading counts.
        overlap=lambda region: order(dst)[-1:] if region is line else order(region),
    )
    return _with_inner_barrier(operation, target, work)


@instructions.define(
    "TCOLEXPANDDIV", pipe="V", domain=arithmetic.DIV.domain, rules=broadcast_rules.OF_COLUMN_OPERATIONS
)
def column_quotient(target: Target, dst: Vec, a: Vec, b: Vec, *, precision: Precision = "default") -> Work:
    """Compute `a / b` over the valid region of `dst`, with the operands of `TCOLEXPANDADD`.

    `precision` is that of `TDIV`.
    """
    return column_operation(arithmetic.DIV, target, dst, a, b)


def _with_inner_barrier(operation: Operation, target: Target, work: Work) -> Work:
    """A `memory` routine takes the exponential in `dst`, after a barrier that follows the subtraction."""
    if operation is _OPERATIONS["EXPDIF"] and works_in_memory(target):
        return replace(work, read_early=work.inputs, written_early=work.outputs)
    return work


def _pitch(tile: Tile) -> int:
    return tile.owner.capacity[1] * tile.dtype.size


def _fills_blocks(dst: Tile, src: Tile) -> bool:
    """Whether a `memory` routine spreads `src` with one vector instruction, a block for each element."""
    is_whole = all(tile.shape == tile.owner.capacity == tile.owner.fixed_valid_shape for tile in (dst, src))
    line = (1, dst.rows) if src.layout == "row" else (dst.rows, 1)
    return is_whole and dst.dtype.size in (2, 4) and _pitch(dst) == BLOCK_BYTES and src.shape == line


def _goes_by_valid_shapes(target: Target, a: Tile) -> bool:
    """Whether the operand to spread is chosen as a routine chooses it. An address has no shape to go by."""
    return style_of(target) != "ideal" and not a.is_address


def _order(target: Target, dst: Tile, *, down_first: bool) -> Steps:
    """One vector in each step, along the rows or else down each strip of columns."""
    lanes = lanes_of(target, dst)
    if down_first:
        return lambda region: by_strips(lanes)(region) * dst.rows + by_rows(region)
    return by_repeats(lanes)


def _row_steps(target: Target, dst: Tile, wide: Tile, spread: Tile) -> Steps:
    in_memory = works_in_memory(target)
    fits_repeats = max(_pitch(dst), _pitch(wide)) <= broadcast_rules.LONGEST_REPEAT_STRIDE
    is_tall = dst.columns // lanes_of(target, dst) <= dst.rows
    order = _order(target, dst, down_first=in_memory and fits_repeats and is_tall)

    def steps(region: Region) -> Array:
        if region is not spread or not in_memory:
            return order(region)
        # A column is spread into scratch beforehand; a block is read again for every vector of its row.
        is_read_first = spread.layout == "col" and dst.rows <= _MOST_ROWS_AT_ONCE
        return np.zeros(1, int) if is_read_first else order(dst)[:, -1:]

    return steps


def _repeating_blocks(work: Work, kernel: Kernel, columns: int) -> Work:
    """The same work, where one input is a block that repeats along each row."""

    def widened(arrays: Sequence[Array]) -> list[Array]:
        return [array.take(np.arange(columns), axis=1, mode="wrap") for array in arrays]

    return replace(
        work,
        kernel=lambda a, b, out: kernel(*widened((a, b)), out),
        flow=lambda undefined, values: flows.by_element(widened(undefined), values),
    )
