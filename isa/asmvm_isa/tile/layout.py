"""Transposing and padding tiles."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Array,
    Fault,
    InstructionSet,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
    move,
)
from asmvm_isa.operands import AnyVec, Vec, nothing, style_of
from asmvm_isa.tile.scratch import flat_scratch
from asmvm_isa.tile.transfer import pad_value, padded_copy

instructions = InstructionSet("Tile layout")

Mat = Annotated[Tile, Takes("l1")]


@instructions.define("TTRANS", pipe="V")
def ttrans(target: Target, dst: Vec, src: Vec, tmp: AnyVec) -> Work:
    """Transpose the valid region of `src` into `dst`, which must not overlap it.

    On 2201 the result passes through `tmp` if the rows of `dst` are a multiple of 16 elements long,
    or 32 for one-byte types.
    """
    rows, columns = common_shape(dst)[::-1] if src.is_address else common_shape(src)
    if not (rows and columns and dst.size):
        return nothing()
    work = replace(move(dst.shaped(columns, rows), src.shaped(rows, columns).transposed()), overlap="never")
    band = BLOCK_BYTES if src.dtype.size == 1 else FRACTAL_ROWS
    if style_of(target) == "memory" and dst.owner.capacity[1] % band == 0:
        work.scratch = [flat_scratch(target, tmp, columns * (rows + -rows % band) * src.dtype.size)]
    return work


@instructions.define("TFILLPAD", pipe="V")
def tfillpad(target: Target, dst: Vec, src: Vec) -> Work:
    """Copy the valid region of `src`, and fill the rest of `dst`, to its capacity, with its `pad=` value.

    The two may be one tile, or share an address.
    """
    value = _required_pad(dst)
    rows, columns = common_shape(src)
    if not dst.size:
        return nothing()
    if not src.size:
        return _fill(_margins(dst, 0, 0), value)
    return padded_copy(dst.shaped(rows, columns), src, _margins(dst, rows, columns), value)


@instructions.define("TFILLPAD", pipe="MTE2")
def tfillpad_matrix(target: Target, dst: Mat, src: Mat) -> Work:
    """In L1, fill all of `dst` outside its valid region with zeros. `src` is the same tile."""
    if dst.pad not in (None, "zero") or dst.offset != src.offset:
        raise Fault(
            "operand",
            "in L1, TFILLPAD pads only in place, and only with zeros",
            help=f"write `TFILLPAD {dst.name}, {dst.name}`, and declare `{dst.name}` with `pad=zero`",
            at=dst.name,
        )
    return _fill(_margins(dst, *common_shape(dst)), pad_value(dst))


@instructions.define("TFILLPAD_EXPAND", pipe="V")
def tfillpad_expand(target: Target, dst: Vec, src: Vec) -> Work:
    """`TFILLPAD` into a tile that may be larger than `src`."""
    return tfillpad(target, dst, src)


@instructions.define("TFILLPAD_INPLACE", pipe="V")
def tfillpad_inplace(target: Target, dst: Vec, src: Vec) -> Work:
    """Fill `dst` outside the valid region of `src` with its `pad=` value, and copy nothing.

    The two are meant to share an address.
    """
    value = _required_pad(dst)
    return _fill(_margins(dst, *common_shape(src)), value) if dst.size else nothing()


def _required_pad(tile: Tile) -> Array:
    if tile.pad is None:
        raise Fault(
            "operand",
            f"`{tile.name}` has no pad value to fill with",
            help="declare it with `pad=zero`, `pad=min` or `pad=max`",
            at=tile.name,
            certain=True,
        )
    return pad_value(tile)


def _margins(tile: Tile, rows: int, columns: int) -> list[Tile]:
    """What lies to the right of the first rows and columns, and below them."""
    height, width = (tile.rows, tile.columns) if tile.is_window else tile.capacity
    right = tile.window(0, columns, rows, max(width - columns, 0))
    below = tile.window(rows, 0, max(height - rows, 0), width)
    return [margin for margin in (right, below) if margin.size]


def _fill(regions: list[Tile], value: Array) -> Work:
    def kernel(*outputs: Array) -> None:
        for out in outputs:
            out[...] = value

    defined = (np.array(False),) * len(regions)
    return Work(kernel, [], regions, lambda *_: defined[0] if len(defined) == 1 else defined)
