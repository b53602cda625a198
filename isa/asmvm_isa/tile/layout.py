"""Cutting, transposing and padding tiles, and what the vendor's routines ask of a tile's layout."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    BY_PATH,
    FRACTAL_ROWS,
    Array,
    Fault,
    InstructionSet,
    Region,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
    move,
)
from asmvm_isa.operands import AnyVec, Vec
from asmvm_isa.tile.transfer import AnyTile, check_conversion, converting_copy, pad_value, padded_copy
from asmvm_isa.traits import TileRoutines

instructions = InstructionSet("Tile layout")

Mat = Annotated[Tile, Takes("l1")]


@instructions.define("TEXTRACT", pipe=BY_PATH)
def textract(target: Target, dst: AnyTile, src: Tile, row: int = 0, col: int = 0) -> Work:
    """Copy the valid region of `dst` from the part of `src` that starts at `row` and `col`.

    Paths and conversions are those of `TMOV`. `dst` may lie within `src`.
    """
    check_conversion(target, dst, src)
    part = src.window(row, col, *common_shape(dst)) if dst.size else src.window(0, 0, 0, 0)
    return replace(converting_copy(target, dst, part), overlap="any")


@instructions.define("TINSERT", pipe=BY_PATH)
def tinsert(target: Target, dst: AnyTile, src: Tile, row: int = 0, col: int = 0) -> Work:
    """Copy the valid region of `src` to the part of `dst` that starts at `row` and `col`.

    Paths and conversions are those of `TMOV`. The rest of `dst` is left alone.
    """
    check_conversion(target, dst, src)
    shape = common_shape(src)
    return converting_copy(target, dst.window(row, col, *shape), src) if src.size else nothing()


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


def nothing() -> Work:
    """What an instruction does on an empty region."""
    return Work(lambda: None, [], [])


def style_of(target: Target) -> str:
    return target.arch.trait(TileRoutines).style


def require_row_layout(target: Target, *tiles: Tile) -> None:
    """A chip's routine steps through these operands row by row."""
    for tile in tiles:
        if tile.layout != "row" and style_of(target) != "ideal":
            raise Fault(
                "operand",
                f"`{tile.name}` has layout `{tile.layout}`, but {target.mnemonic} on {target.arch.name} "
                "needs `row` there",
                help=f"declare `{tile.name}` with `layout=row`",
                at=tile.name,
                certain=True,
            )


def flat_scratch(target: Target, tmp: Tile, size: int) -> Region:
    """The first `size` bytes of a scratch tile of any shape."""
    count = -(-size // tmp.dtype.size)
    if size > tmp.capacity_bytes:
        raise _too_small(target, tmp, f"{size:,} bytes", f"{tmp.capacity_bytes:,}", f"[{count}]")
    return tmp.flat(count)


def row_scratch(target: Target, tmp: Tile, rows: int, row_bytes: int) -> Region:
    """The start of each of a scratch tile's first rows."""
    columns = -(-row_bytes // tmp.dtype.size)
    height, width = (tmp.rows, tmp.columns) if tmp.is_window else tmp.capacity
    if rows > height or columns > width:
        needed = f"[{rows}, {columns}]"
        raise _too_small(target, tmp, needed, f"[{height}, {width}]", needed)
    require_row_layout(target, tmp)
    return tmp.window(0, 0, rows, columns)


def _too_small(target: Target, tmp: Tile, needed: str, present: str, shape: str) -> Fault:
    return Fault(
        "operand",
        f"{target.mnemonic} on {target.arch.name} writes {needed} of scratch, "
        f"but `{tmp.name}` has only {present}",
        help=f"declare it at least as large as `.tile {tmp.name} ub {tmp.dtype}{shape}`",
        at=tmp.name,
    )
