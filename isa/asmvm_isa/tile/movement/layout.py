"""Transposing and padding tiles."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Array,
    Either,
    Fault,
    InstructionSet,
    MultipleOf,
    OneOf,
    Rules,
    Same,
    Takes,
    Target,
    Tile,
    Within,
    Work,
    common_shape,
    measures,
    move,
    when,
)
from asmvm_isa.conditions import laid_out, several_rows
from asmvm_isa.libraries import register_routines, tile_routines
from asmvm_isa.operands import AnyVec, Vec, nothing, round_up, style_of, works_in_memory
from asmvm_isa.tile.movement.transfer import pad_value, padded_copy
from asmvm_isa.tile.routines import (
    V_TO_S,
    flat_scratch,
    in_whole_blocks,
    overrunning_scratch,
    spoiling,
    through_scalar_unit,
)

instructions = InstructionSet("Tile layout")

Mat = Annotated[Tile, Takes("l1")]

_elements = measures.Property(
    "number of elements",
    lambda tile: (shape := measures.shape.read(tile)) and shape[0] * shape[1],
    "declare `{name}` with {wanted} elements",
)
_SHORT_INDICES = 1 << 16
_IS_TALL = Within(measures.rows("src"), least=measures.columns("src"))
_EQUAL_SIZES = Same(measures.element_size("src dst"))

_TRANSPOSE_RULES: Rules = [
    _EQUAL_SIZES,
    tile_routines(
        laid_out("src", "row"),
        *when(several_rows("src"), laid_out("dst", "row", why="the routine writes it row by row")),
    ),
    register_routines(
        MultipleOf(measures.row_bytes("src dst"), BLOCK_BYTES),
        *when(
            Within(measures.element_size("src"), most=2),
            *when(_IS_TALL, Within(_elements("src"), most=_SHORT_INDICES)),
            Either(Within(_elements("dst"), most=_SHORT_INDICES), _IS_TALL),
        ),
    ),
]
_PADDING_RULES: Rules = [
    _EQUAL_SIZES,
    OneOf(measures.pad("dst"), "zero min max"),
    tile_routines(laid_out("dst src", "row", why="the routine pads it row by row")),
    register_routines(
        Within(
            measures.valid_rows("dst"),
            least=measures.valid_rows("src"),
            why="the routine's count of rows to fill wraps around, and it writes far beyond the tile",
        )
    ),
]
_EQUAL_SHAPES = tile_routines(
    Same(measures.shape("src dst"), help="declare `{dst}` like `{src}`, or grow it with `TFILLPAD_EXPAND`")
)


@instructions.define("TTRANS", pipe="V", rules=_TRANSPOSE_RULES)
def ttrans(target: Target, dst: AnyVec, src: Vec, tmp: AnyVec) -> Work:
    """Transpose the valid region of `src` into `dst`, which may have another type of the same size.

    On 2201 the result passes through `tmp` if the rows of `dst` are a multiple of 16 elements long,
    or 32 for one-byte types. Only then may `dst` overlap `src`, and the rest of each row's last
    32-byte block is left undefined; `tmp` gets a row for each column of the source's whole blocks.
    Otherwise S transposes, between flags 0 from V and back, and `tmp` is not touched.
    """
    rows, columns = common_shape(dst)[::-1] if src.is_address else common_shape(src)
    if not (rows and columns and dst.size):
        return nothing()
    turned = src.shaped(rows, columns).transposed().viewed_as(dst.dtype)
    work = replace(move(dst.shaped(columns, rows), turned), overlap="never")
    if not works_in_memory(target):
        return work
    band = BLOCK_BYTES if src.dtype.size == 1 else FRACTAL_ROWS
    if dst.layout != "row" or dst.owner.capacity[1] % band:
        return through_scalar_unit(work)
    row_bytes = round_up(rows, band) * src.dtype.size
    flat_scratch(target, tmp, columns * row_bytes)  # A `tmp` that cannot hold the result is an error.
    staged_rows = round_up(columns, BLOCK_BYTES // src.dtype.size)
    work.scratch, work.faults = overrunning_scratch(target, tmp, staged_rows * row_bytes)
    work = replace(work, overlap="any", read_early=work.inputs, written_early=work.scratch)
    return spoiling(work, dst, range(columns), range(rows, in_whole_blocks(dst, rows)))


@instructions.define("TFILLPAD", pipe="V", rules=[*_PADDING_RULES, _EQUAL_SHAPES])
def tfillpad(target: Target, dst: AnyVec, src: Vec) -> Work:
    """Copy the valid region of `src`, and fill the rest of each valid row of `dst` with its `pad=` value.

    A row is filled to its declared end; `cpu` also fills the rows below. The two may be one tile, or
    share an address. On 2201, if both have the same `pad=`, the rest of each row's last 32-byte block
    is taken to be padded already, as `TLOAD` leaves it, and is copied. Otherwise S pads it for one-byte
    types, after flag 0 from V.
    """
    rows, columns = _kept_shape(target, dst, src)
    if not dst.size:
        return nothing()
    if not src.size:
        return _fill(_margins(target, dst, 0, 0), pad_value(dst))
    kept = src.shaped(rows, columns).viewed_as(dst.dtype)
    copy, margins = dst.shaped(rows, columns), _margins(target, dst, rows, columns)
    work = padded_copy(copy, kept, margins, pad_value(dst))
    if not works_in_memory(target):
        return work
    # It first copies whole rows, as they are declared.
    work.read_early = work.inputs
    return _padding_in_steps(work, dst, src, [dst.shaped(rows, min(_room(src)[1], _room(dst)[1]))])


@instructions.define("TFILLPAD", pipe="MTE2", rules=[tile_routines(laid_out("dst", "nz"))])
def tfillpad_matrix(target: Target, dst: Mat, src: Mat) -> Work:
    """In L1, fill `dst` outside its valid region with zeros. `src` is the same tile.

    A chip leaves the rest of each valid row's last 32-byte block, which `TLOAD` has cleared. With
    `compact=row_aligned_padding` it fills only below those blocks, to a multiple of 16 rows.
    """
    if dst.pad not in (None, "zero") or dst.offset != src.offset:
        raise Fault(
            "operand",
            "in L1, TFILLPAD pads only in place, and only with zeros",
            help=f"write `TFILLPAD {dst.name}, {dst.name}`, and declare `{dst.name}` with `pad=zero`",
            at=dst.name,
        )
    (rows, columns), (height, width) = common_shape(dst), _room(dst)
    if style_of(target) != "ideal":
        columns = in_whole_blocks(dst, columns)
        if dst.owner.compact == "row_aligned_padding":
            height, width = min(round_up(rows, FRACTAL_ROWS), height), columns
    return _fill(_around(dst, rows, columns, height, width), pad_value(dst))


@instructions.define(
    "TFILLPAD_EXPAND",
    pipe="V",
    rules=[
        *_PADDING_RULES,
        tile_routines(
            Within(measures.rows("dst"), least=measures.rows("src")),
            Within(measures.columns("dst"), least=measures.columns("src")),
        ),
    ],
)
def tfillpad_expand(target: Target, dst: AnyVec, src: Vec) -> Work:
    """`TFILLPAD` into a tile that may be larger than `src`."""
    return tfillpad(target, dst, src)


@instructions.define("TFILLPAD_INPLACE", pipe="V", rules=[*_PADDING_RULES, _EQUAL_SHAPES])
def tfillpad_inplace(target: Target, dst: AnyVec, src: Vec) -> Work:
    """Fill what `TFILLPAD` would, and copy nothing. The two are meant to share an address."""
    margins = _margins(target, dst, *_kept_shape(target, dst, src)) if dst.size else []
    work = _fill(margins, pad_value(dst))
    if not (works_in_memory(target) and src.size and margins):
        return work
    return _padding_in_steps(work, dst, src, [])


def _padding_in_steps(work: Work, dst: Tile, src: Tile, copied: list[Tile]) -> Work:
    """A barrier follows the padding of each row's last block, or else that of the first row."""
    (rows, columns), width = common_shape(src), _room(dst)[1]
    block_end = min(in_whole_blocks(dst, columns), width)
    if dst.pad == src.pad:
        return replace(work, written_early=[*copied, *_around(dst, 1, block_end, 1, width)])
    if dst.dtype.size == 1:
        # S pads the blocks of bytes, once V is done.
        return replace(work, written_early=copied, flags_before=[V_TO_S], early_before_flags=bool(copied))
    return replace(work, written_early=[*copied, *_around(dst, rows, columns, rows, block_end)])


def _kept_shape(target: Target, dst: Tile, src: Tile) -> tuple[int, int]:
    rows, columns = common_shape(src)
    if works_in_memory(target) and dst.pad == src.pad:
        return rows, in_whole_blocks(src, columns)
    return rows, columns


def _room(tile: Tile) -> tuple[int, int]:
    return (tile.rows, tile.columns) if tile.is_window else tile.capacity


def _margins(target: Target, tile: Tile, rows: int, columns: int) -> list[Tile]:
    height, width = _room(tile)
    stops_at_valid_rows = style_of(target) != "ideal" and not tile.is_address
    return _around(tile, rows, columns, tile.rows if stops_at_valid_rows else height, width)


def _around(tile: Tile, rows: int, columns: int, height: int, width: int) -> list[Tile]:
    """What lies to the right of the first rows and columns, and below them, up to a height and width."""
    right = tile.window(0, columns, rows, max(width - columns, 0))
    below = tile.window(rows, 0, max(height - rows, 0), width)
    return [margin for margin in (right, below) if margin.size]


def _fill(regions: list[Tile], value: Array) -> Work:
    def kernel(*outputs: Array) -> None:
        for out in outputs:
            out[...] = value

    defined = (np.array(False),) * len(regions)
    return Work(kernel, [], regions, lambda *_: defined[0] if len(defined) == 1 else defined)
