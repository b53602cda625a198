"""Copying plain matrices from global memory into fractals."""

from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Array,
    InstructionSet,
    Region,
    Takes,
    Target,
    Tensor,
    Tile,
    Work,
    move,
)
from asmvm_isa.operands import nothing, round_up
from asmvm_isa.vector.copy_rules import ND2NZ_RULES, written_once

instructions = InstructionSet("Copies into fractals")


@instructions.define("COPY_ND2NZ", pipe="MTE2", rules=ND2NZ_RULES)
def copy_nd2nz(
    target: Target,
    dst: Annotated[Tile, Takes("l1")],
    src: Tensor,
    *,
    rows: int,
    cols: int,
    src_stride: int | None = None,
    src_layout: Literal["row", "col"] = "row",
    strip_stride: int | None = None,
    row_stride: int = 1,
    matrices: int = 1,
    src_matrix_stride: int = 0,
    dst_matrix_stride: int = 0,
) -> Work:
    """Copy `matrices` of `rows` x `cols` into flat storage in L1, cut into strips one 32-byte block wide.

    In global memory, rows start `src_stride` elements apart (`cols` by default). With `src_layout=col`,
    columns do (`rows` by default).

    In L1, the rows of a strip are `row_stride` blocks apart, and strips `strip_stride` blocks; the defaults
    give the layout `nz`, with `rows` rounded up to 16. The rest of the last strip's blocks gets 0.
    Both matrix strides are in elements.
    """
    if not (matrices and rows and cols):
        return nothing()
    size = dst.dtype.size
    width = BLOCK_BYTES // size
    strips, rest = divmod(cols, width)
    if src_layout == "row":
        down, across = (cols if src_stride is None else src_stride) * size, size
    else:
        down, across = size, (rows if src_stride is None else src_stride) * size
    strip_step = (round_up(rows, FRACTAL_ROWS) if strip_stride is None else strip_stride) * BLOCK_BYTES
    from_rows = [(matrices, src_matrix_stride * size), (rows, down)]
    to_rows = [(matrices, dst_matrix_stride * size), (rows, row_stride * BLOCK_BYTES)]
    out = dst.strided([*to_rows, (strips + bool(rest), strip_step), (width, size)])
    if rest:
        return written_once(target, _widened(out, src.strided([*from_rows, (cols, across)])))
    return written_once(
        target, move(out, src.strided([*from_rows, (strips, width * across), (width, across)]))
    )


def _widened(dst: Region, src: Region) -> Work:
    """Copy each row of `src` to the start of the longer one that the last two axes of `dst` make."""

    def widen(values: Array) -> Array:
        wide = np.zeros((*src.shape[:-1], dst.shape[-2] * dst.shape[-1]), values.dtype)
        wide[..., : src.shape[-1]] = values
        return wide.reshape(dst.shape)

    def kernel(values: Array, out: Array) -> None:
        out[...] = widen(values)

    return Work(kernel, [src], [dst], lambda undefined, _: widen(undefined[0]))
