"""Where the elements of a matrix of fractals lie, given only an address and strides."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Fault,
    OneOf,
    Reference,
    Region,
    Remarks,
    Rule,
    Tile,
    Within,
    measures,
)
from asmvm_isa.operands import round_up
from asmvm_isa.tile.cube.fixpipe import Phase

FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES

Dims = list[tuple[int, int]]
"""Extents, each with its stride in bytes, outermost first."""

PHASES: dict[int, Phase] = {0: "unspecified", 2: "partial", 3: "final"}
"""By the value of `unit_flag`."""
UNIT_FLAG = OneOf(measures.value("unit_flag"), tuple(PHASES))


def fields(bits: int, options: str, **remarks: Unpack[Remarks]) -> Rule:
    """Options that the hardware takes in that many bits."""
    return Within(measures.value(options), least=0, most=2**bits - 1, **remarks)


def axes(size: int, rows: int, columns: int, down: int, across: int) -> tuple[Dims, Dims]:
    """The rows and the columns of whole fractals, which lie `down` and `across` bytes apart."""
    width = BLOCK_BYTES // size
    return (
        [(rows // FRACTAL_ROWS, down), (FRACTAL_ROWS, BLOCK_BYTES)],
        [(columns // width, across), (width, size)],
    )


def factor(tile: Tile, lines: int, k: int, k_align: bool = False) -> Region:
    """The rows of `a`, or the columns of `b`, to the end of their last fractal."""
    size = tile.dtype.size
    depth = round_up(k, BLOCK_BYTES // size)
    if tile.owner.space.layout == "zz":
        pitch = round_up(depth, FRACTAL_ROWS) if k_align else depth
        down, across = axes(size, lines, depth, pitch * size * FRACTAL_ROWS, FRACTAL_BYTES)
    else:
        down, across = axes(size, lines, depth, FRACTAL_BYTES, lines * BLOCK_BYTES)
    return tile.strided(down + across).reshaped(lines, depth)


def sums(
    tile: Reference, rows: int, columns: int, pitch: int, matrices: tuple[int, int] = (1, 0), skip: int = 0
) -> Region:
    """Rows in L0C, to the end of their last fractal. `matrices` is a count and a stride.

    That stride, `skip` and the `pitch` of the columns of fractals all count rows of one fractal.
    """
    (count, stride), size = matrices, tile.dtype.size
    line = FRACTAL_ROWS * size
    dims = [
        (count, stride * line),
        (rows, line),
        (columns // FRACTAL_ROWS, pitch * line),
        (FRACTAL_ROWS, size),
    ]
    return tile.strided(dims, skip=skip * line).reshaped(count * rows, columns)


def lattice(operand: Reference, dims: Sequence[tuple[int, int]], skip: int = 0) -> Region:
    """As `strided`, but a stride may be negative."""
    if all(stride >= 0 for _, stride in dims):
        return operand.strided(dims, skip=skip)
    steps = np.ix_(*[np.arange(extent) * stride for extent, stride in dims])
    return operand.picked(sum(steps, np.array(skip)))


def distinct(dst: Region, options: str) -> Region:
    """Refuse a destination that covers an element twice, since the writes come in no order."""
    is_nested, covered = dst.picks is None, dst.dtype.size
    for stride, extent in sorted((stride, extent) for extent, stride in dst.dims if extent > 1):
        is_nested = is_nested and stride >= covered
        covered += (extent - 1) * stride
    if not is_nested and np.unique(dst.element_offsets()).size < dst.size:
        message = f"this writes some elements of `{dst.name}` twice, and a chip does so in no fixed order"
        raise Fault("operand", message, help=f"make {options} large enough to keep the parts apart")
    return dst
