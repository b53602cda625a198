"""LOAD3D, which lays the windows of a convolution out as a matrix, and the registers that it obeys."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Array,
    ControlRegister,
    Either,
    Fault,
    InstructionSet,
    OneOf,
    Region,
    SetControl,
    Takes,
    Target,
    Tile,
    Within,
    Work,
    measures,
    move,
)
from asmvm_isa.conditions import of_size
from asmvm_isa.cube.fractals import FRACTAL_BYTES, axes, distinct, fields, require_aligned
from asmvm_isa.numeric.im2col import Im2col, Slide
from asmvm_isa.operands import nothing, round_up
from asmvm_isa.traits import CubeUnit

instructions = InstructionSet("Loads for convolutions")

Side = Literal["left", "right"]


class FeatureMap(NamedTuple):
    height: int
    width: int
    pad: tuple[int, ...]


class Settings(NamedTuple):
    left: FeatureMap | None = None
    right: FeatureMap | None = None
    padding: int = 0
    repeat: int = 1
    repeat_stride: int = 0
    repeat_along: str = "m"
    pitch: int = 0
    boundary: int = 0
    second: "Settings | None" = None
    """The padding and repeats that `TIMG2COL` uses for the right side, on a chip that has two sets."""


Kept = Annotated[Settings, ControlRegister("the settings of LOAD3D", Settings())]


@instructions.define("SET_LOAD3D_MAP", rules=[fields(15, "height width")])
def set_map(
    target: Target,
    height: int,
    width: int,
    *,
    pad: tuple[int, ...] = (0, 0, 0, 0),
    side: Side = "left",
    kept: Kept,
) -> SetControl:
    """Describe the feature map that `LOAD3D` reads, with `pad=[left, right, top, bottom]` around it.

    There are two such registers, of which `side` names one.
    """
    described = FeatureMap(height, width, _checked("pad", pad, "left, right, top, bottom", 0, 255))
    return SetControl(kept._replace(left=described) if side == "left" else kept._replace(right=described))


@instructions.define("SET_LOAD3D_PADDING", rules=[fields(32, "bits")])
def set_padding(target: Target, bits: int, *, kept: Kept) -> SetControl:
    """Set the bits of the element with which `LOAD3D` pads. They start as 0."""
    return SetControl(kept._replace(padding=bits))


@instructions.define("SET_LOAD3D_REPEAT", rules=[fields(8, "count"), fields(16, "stride")])
def set_repeat(
    target: Target, count: int, *, stride: int = 0, along: Literal["m", "k"] = "m", kept: Kept
) -> SetControl:
    """Have `LOAD3D` take `count` blocks, `stride` fractals apart, and join them. A core starts with one."""
    return SetControl(kept._replace(repeat=count, repeat_stride=stride, repeat_along=along))


@instructions.define("SET_LOAD3D_PITCH", rules=[fields(16, "fractals")])
def set_pitch(target: Target, fractals: int, *, kept: Kept) -> SetControl:
    """Set the fractals from one column of fractals to the next in what `LOAD3D` writes."""
    return SetControl(kept._replace(pitch=fractals))


@instructions.define(
    "SET_LOAD3D_BOUNDARY",
    rules=[Either(OneOf(measures.value("address"), (0,)), Within(measures.value("address"), least=1024))],
)
def set_boundary(target: Target, address: int, *, kept: Kept) -> SetControl:
    """Have `LOAD3D` go on from the start of L1 when it reaches that address. With 0, it never does."""
    return SetControl(kept._replace(boundary=address))


@instructions.define(
    "LOAD3D",
    pipe="MTE1",
    rules=[
        fields(16, "channels m k k_start"),
        fields(15, "m_start"),
        fields(1, "transpose"),
        of_size("src", 1, 2, 4),
    ],
)
def load3d(
    target: Target,
    dst: Annotated[Tile, Takes("l0a l0b", aligned=False)],
    src: Annotated[Tile, Takes("l1")],
    *,
    channels: int,
    m: int,
    k: int,
    m_start: int = 0,
    k_start: int = 0,
    filter_: tuple[int, ...] = (1, 1),
    stride: tuple[int, ...] = (1, 1),
    dilation: tuple[int, ...] = (1, 1),
    transpose: int = 0,
    side: Side = "left",
    kept: Kept,
) -> Work:
    """Load `m` rows and `k` columns, from `m_start` and `k_start`, of the im2col matrix of a feature map.

    `src` is `[channels / C0, height, width, C0]`, where C0 elements make 32 bytes, and `SET_LOAD3D_MAP` gives
    the rest. The matrix has a row for each place of the filter, with the columns `[channels / C0, filter
    height, filter width, C0]`. `filter`, `stride` and `dilation` are `[height, width]`. With their defaults,
    the matrix is simply `src` read as `nz`.

    The block arrives in the layout of its memory, as `MMAD` wants it; in L0A, `transpose=1` transposes it.
    Whole fractals are written, and what lies outside the block or the matrix is undefined.
    """
    described = kept.left if side == "left" else kept.right
    if described is None:
        message = f"nothing has described the {side} feature map, so a chip would use an earlier kernel's"
        setting = "SET_LOAD3D_MAP" if target.mnemonic == "LOAD3D" else "SETFMATRIX"
        raise Fault("operand", message, help=f"put `{setting} height, width` before this")
    taps = _checked("filter", filter_, "height, width", 0, 511)
    if not all((described.height, described.width, channels, m, k, kept.repeat, *taps)):
        return nothing()
    require_aligned(dst)
    stride = _checked("stride", stride, "height, width", 1, 63)
    dilation = _checked("dilation", dilation, "height, width", 1, 255)
    left, right, top, bottom = described.pad
    width = BLOCK_BYTES // src.dtype.size
    matrix = Im2col(
        Slide(described.height, top, bottom, taps[0], stride[0], dilation[0]),
        Slide(described.width, left, right, taps[1], stride[1], dilation[1]),
        channels,
        _group(channels, width),
    )
    _check_block(matrix, width, m_start, k_start, k)
    # L0B holds its factor column by column, which is to hold the transpose row by row.
    turns = bool(transpose) or dst.space == "l0b"
    m_count, k_count = (kept.repeat, 1) if kept.repeat_along == "m" else (1, kept.repeat)
    rows = _Lines(m_start, m, matrix.shape[0], FRACTAL_ROWS, m_count, kept.repeat_stride)
    columns = _Lines(k_start, k, matrix.shape[1], width, k_count, kept.repeat_stride)
    if turns:
        block = _destination(target, dst, columns.total, rows.total, kept.pitch).transposed()
    else:
        block = _destination(target, dst, rows.total, columns.total, kept.pitch)
    return _gather(block, src, matrix, rows.numbers(block.shape[0]), columns.numbers(block.shape[1]), kept)


class _Lines(NamedTuple):
    """The rows, or the columns, that are taken from the matrix."""

    start: int
    length: int
    limit: int
    per_fractal: int
    repeat: int
    stride: int

    @property
    def total(self) -> int:
        return self.repeat * round_up(self.length, self.per_fractal)

    def numbers(self, room: int) -> Array:
        """The number of the line that lands in each place, or -1 for none."""
        block, within = np.divmod(np.arange(room), self.total // self.repeat)
        numbers = self.start + block * self.stride * self.per_fractal + within
        return np.where((block < self.repeat) & (within < self.length) & (numbers < self.limit), numbers, -1)


def _checked(option: str, values: tuple[int, ...], meaning: str, least: int, most: int) -> tuple[int, ...]:
    if len(values) != len(meaning.split()) or not all(least <= value <= most for value in values):
        message = f"`{option}` is {list(values)}, but the chip takes [{meaning}], each from {least} to {most}"
        raise Fault("operand", message, help="keep it in range", at=option)
    return values


def _group(channels: int, width: int) -> int:
    """How many channels of a pixel lie together."""
    rest = channels % width
    if rest not in (0, 4, 8, 16):
        message = f"`channels` is {channels}, but the chip takes whole groups of {width}, and then 4, 8 or 16"
        raise Fault("operand", message, help=f"pad the channels to a multiple of {width}", at="channels")
    if rest and channels > width:
        message = "LOAD3D of whole groups of channels and then a part of one is not modelled"
        raise Fault("not-modelled", message, help=f"pad the channels to a multiple of {width}", at="channels")
    return rest or width


def _check_block(matrix: Im2col, width: int, m_start: int, k_start: int, k: int) -> None:
    rows, columns = matrix.shape
    if m_start >= rows or k_start >= columns:
        message = f"the block starts at [{m_start}, {k_start}], outside the matrix of [{rows}, {columns}]"
        raise Fault("operand", message, help="check the feature map, `channels` and `filter`")
    if k_start % width or (k % width and k_start + k < columns):
        message = f"columns {k_start} to {k_start + k} of {columns} start or end within a fractal"
        raise Fault("operand", message, help=f"make `k_start` and `k` multiples of {width}")


def _destination(target: Target, dst: Tile, rows: int, columns: int, pitch: int) -> Region:
    size = dst.dtype.size
    rows, columns = round_up(rows, FRACTAL_ROWS), round_up(columns, BLOCK_BYTES // size)
    if dst.owner.space.layout == "zz":
        down, across = axes(size, rows, columns, columns * size * FRACTAL_ROWS, FRACTAL_BYTES)
    else:
        if not (pitch or target.arch.trait(CubeUnit).needs_load3d_pitch):
            pitch = rows // FRACTAL_ROWS
        down, across = axes(size, rows, columns, FRACTAL_BYTES, pitch * FRACTAL_BYTES)
    setting = "SET_LOAD3D_PITCH" if target.mnemonic == "LOAD3D" else "SET_IMG2COL_RPT"
    return distinct(dst.strided(down + across), f"the pitch of `{setting}`").reshaped(rows, columns)


def _gather(block: Region, src: Tile, matrix: Im2col, rows: Array, columns: Array, kept: Settings) -> Work:
    size = src.dtype.size
    sources = matrix.sources(rows, columns)
    is_void = (rows < 0)[:, None] | (columns < 0)
    is_read = (sources >= 0) & ~is_void
    offsets = sources * size
    if kept.boundary:
        if src.offset >= kept.boundary:
            message = f"`{src.name}` starts at {src.offset:,}, past the boundary of {kept.boundary:,}"
            raise Fault("operand", message, help="add `SET_LOAD3D_BOUNDARY 0`", at=src.name)
        offsets = (src.offset + offsets) % kept.boundary - src.offset
    if is_read.all():
        return move(block, _evenly_spaced(src, offsets) or src.picked(offsets))
    from_source = is_read[~is_void]
    padding = np.array([kept.padding], "<u4").view(src.dtype.numpy)[0]

    def kernel(values: Array, out: Array) -> None:
        out[...] = padding
        out[from_source] = values

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        spoiled = np.zeros_like(from_source)
        spoiled[from_source] = undefined[0] != 0
        return spoiled

    void = [block.where(is_void)] if is_void.any() else []
    return Work(kernel, [src.picked(offsets[is_read])], [block.where(~is_void)], flow, scratch=void)


def _evenly_spaced(src: Tile, offsets: Array) -> Region | None:
    """The same elements by strides, if they are a block of an `nz` matrix. That is much faster to run."""
    (rows, columns), size, first = offsets.shape, src.dtype.size, int(offsets[0, 0])
    width = BLOCK_BYTES // size
    pitch = int(offsets[0, width % columns]) - first
    down, across = axes(size, rows, columns, FRACTAL_BYTES, pitch)
    region = Region(src.owner, src.dtype, offsets.shape, first, tuple(down + across))
    if pitch < 0 or not np.array_equal(region.element_offsets(), offsets.ravel()):
        return None
    return src.strided(region.dims, skip=first)
