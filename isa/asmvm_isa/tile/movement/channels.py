"""Changing the format of a feature map, or of a convolution's filters, within UB."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Array,
    Fault,
    InstructionSet,
    OneOf,
    Region,
    Same,
    Target,
    Tile,
    Work,
    measures,
    move,
)
from asmvm_isa.conditions import of_size
from asmvm_isa.libraries import register_routines
from asmvm_isa.operands import AnyVec, nothing, round_up, works_in_memory
from asmvm_isa.tile.routines import S_TO_V, finished_on_scalar_unit, flat_scratch, through_scalar_unit

instructions = InstructionSet("Formats of convolutions")

Format = Literal["nc1hwc0", "nchw", "fractal_z", "fractal_z_3d"]
_AXES = ("n", "channels", "pixels")
_LONGEST_VECTOR_ROW = 255 * BLOCK_BYTES


@instructions.define(
    "TTRANS_CONV",
    pipe="V",
    rules=[
        of_size("src", 1, 2, 4),
        Same(measures.dtype("dst"), measures.dtype("src")),
        register_routines(OneOf(measures.value("to"), "nc1hwc0 fractal_z")),
    ],
)
def ttrans_conv(
    target: Target,
    dst: AnyVec,
    src: AnyVec,
    tmp: AnyVec,
    *,
    to: Format,
    shape: tuple[int, ...],
    c0: int,
    depth: int = 1,
    filters: int | None = None,
) -> Work:
    """Convert flat storage of `shape=[n, channels, pixels]`, as the library's TTRANS does a `ConvTile`.

    Channels go in groups of `c0`. `to=nc1hwc0` turns each group from `[c0, pixels]` into `[pixels, c0]`,
    and on 2201 `to=nchw` turns it back; the last group is moved whole. `to=fractal_z` takes NC1HWC0 to
    `[groups, pixels, filters, c0]`. On 2201, `to=fractal_z_3d` takes `[n, channels, depth, pixels]` to
    `[depth, groups, pixels, filters, c0]`, with zeros for missing channels. Both leave the filters beyond `n`
    as they are; `filters` is `n` rounded up to 16 by default.

    On 2201 a group that is turned passes through `tmp`. Where rows are not whole blocks of 32 bytes, S moves
    them instead, between flags 0 from V and back.
    """
    if len(shape) != len(_AXES) or min(*shape, depth) < 0 or c0 < 1:
        message = f"`shape` is {list(shape)}, `depth` is {depth} and `c0` is {c0}"
        raise Fault("operand", message, help="give `shape=[n, channels, pixels]`, and no size below 1")
    count, channels, pixels = shape
    filters = round_up(count, FRACTAL_ROWS) if filters is None else filters
    if filters < count:
        message = f"`filters` is {filters}, but there are {count}"
        raise Fault("operand", message, help=f"make it at least {count}", at="filters")
    if not all((*shape, depth)):
        return nothing()
    groups = -(-channels // c0)
    if to == "fractal_z_3d":
        return _filters_in_depth(target, dst, src, tmp, (count, channels, depth, pixels), c0, filters)
    if to == "fractal_z":
        lines = groups * pixels
        written = _packed(dst, lines, filters, c0, counts=(lines, count, c0))
        work = replace(move(written, _packed(src, count, lines, c0, order=(1, 0, 2))), overlap="never")
        is_scalar = works_in_memory(target) and c0 * src.dtype.size % BLOCK_BYTES
        return through_scalar_unit(work) if is_scalar else work
    rows, columns = (c0, pixels) if to == "nc1hwc0" else (pixels, c0)
    turned = _packed(src, count * groups, rows, columns, order=(0, 2, 1))
    work = replace(move(_packed(dst, count * groups, columns, rows), turned), overlap="never")
    if not works_in_memory(target):
        return work
    if not _turns_on_vector_unit(src, rows, columns):
        return through_scalar_unit(work)
    scratch = [flat_scratch(target, tmp, _staged_bytes(src, rows, columns))]
    return replace(
        work, scratch=scratch, written_early=scratch, overlap="any" if dst.offset == src.offset else "never"
    )


def _packed(
    tile: Tile, *extents: int, order: Sequence[int] | None = None, counts: Sequence[int] | None = None
) -> Region:
    """The tile's storage as an array without gaps, cut to `counts` and with its axes in `order`."""
    steps = [tile.dtype.size * math.prod(extents[axis + 1 :]) for axis in range(len(extents))]
    dims = list(zip(counts or extents, steps, strict=True))
    return tile.strided([dims[axis] for axis in order or range(len(dims))])


def _turns_on_vector_unit(tile: Tile, rows: int, columns: int) -> bool:
    down, across = rows * tile.dtype.size, columns * tile.dtype.size
    return not (down % BLOCK_BYTES or across % BLOCK_BYTES) and across <= _LONGEST_VECTOR_ROW


def _staged_bytes(tile: Tile, rows: int, columns: int) -> int:
    band = BLOCK_BYTES if tile.dtype.size == 1 else FRACTAL_ROWS
    return columns * round_up(rows, band) * tile.dtype.size


def _filters_in_depth(
    target: Target, dst: Tile, src: Tile, tmp: Tile, shape: tuple[int, int, int, int], c0: int, filters: int
) -> Work:
    count, channels, depth, pixels = shape
    size, groups = src.dtype.size, -(-channels // c0)
    lines = depth * groups * pixels

    def arranged(values: Array) -> Array:
        whole = np.pad(values, [(0, 0), (0, groups * c0 - channels), (0, 0), (0, 0)])
        return (
            whole.reshape(count, groups, c0, depth, pixels).transpose(3, 1, 4, 0, 2).reshape(lines, count, c0)
        )

    def kernel(values: Array, out: Array) -> None:
        out[...] = arranged(values)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return arranged(np.broadcast_to(undefined[0], shape))

    written = _packed(dst, lines, filters, c0, counts=(lines, count, c0))
    work = Work(kernel, [_packed(src, *shape)], [written], flow, overlap="never")
    if not works_in_memory(target):
        return work
    # One plane of the depth at a time is gathered in `tmp`, and turned in what follows it there.
    plane = count * groups * c0 * pixels * size
    staged = _staged_bytes(src, c0, pixels) if _turns_on_vector_unit(src, c0, pixels) else plane
    scratch = [flat_scratch(target, tmp, plane + staged)]
    work = replace(work, scratch=scratch, read_early=work.inputs, early_before_flags=True)
    work.flags_before = [("MTE3", "V", 0), ("MTE3", "S", 0), S_TO_V]
    return finished_on_scalar_unit(work) if c0 * size % BLOCK_BYTES else work
