"""TIMG2COL and its settings, which are the tile library's way to LOAD3D and its registers."""

from typing import Annotated, Any, Literal

from asmvm.plugin import (
    BLOCK_BYTES,
    InstructionSet,
    OneOf,
    Same,
    SetControl,
    Takes,
    Target,
    Tile,
    Work,
    common_shape,
    measures,
)
from asmvm_isa.conditions import laid_out
from asmvm_isa.cube import windows
from asmvm_isa.cube.fractals import fields
from asmvm_isa.cube.windows import Kept, Settings, Side
from asmvm_isa.libraries import memory_routines, register_routines
from asmvm_isa.operands import round_up, style_of

instructions = InstructionSet("Tile convolutions")


def _is_second(target: Target, side: Side) -> bool:
    """Whether the padding and the repeats have registers of their own for that side."""
    return side == "right" and style_of(target) != "memory"


@instructions.define("SETFMATRIX", rules=[fields(15, "height width")])
def set_map(
    target: Target,
    height: int,
    width: int,
    *,
    pad: tuple[int, ...] = (0, 0, 0, 0),
    side: Side = "left",
    kept: Kept,
) -> SetControl:
    """Describe the feature map that `TIMG2COL` reads, with `pad=[left, right, top, bottom]` around it.

    It sets the same two registers as `SET_LOAD3D_MAP`, of which `side` names one.
    """
    return windows.set_map(target, height, width, pad=pad, side=side, kept=kept)


@instructions.define("SET_IMG2COL_PADDING", rules=[fields(32, "bits")])
def set_padding(target: Target, bits: int, *, side: Side = "left", kept: Kept) -> SetControl:
    """Set the bits of the element with which `TIMG2COL` pads. On 2201 both sides share them."""
    return SetControl(_changed(target, kept, side, padding=bits))


@instructions.define("SET_IMG2COL_RPT", rules=[fields(8, "count"), fields(16, "stride pitch")])
def set_repeat(
    target: Target,
    count: int,
    *,
    stride: int = 0,
    along: Literal["m", "k"] = "m",
    pitch: int = 0,
    side: Side = "left",
    kept: Kept,
) -> SetControl:
    """Have `TIMG2COL` take `count` blocks, `stride` fractals apart. On 2201 both sides share the setting.

    3510 also needs `pitch`, the fractals from one column of fractals of the destination to the next.
    """
    changes = {"repeat": count, "repeat_stride": stride, "repeat_along": along, "pitch": pitch}
    return SetControl(_changed(target, kept, side, **changes))


def _changed(target: Target, kept: Settings, side: Side, **changes: Any) -> Settings:
    if _is_second(target, side):
        return kept._replace(second=(kept.second or Settings())._replace(**changes))
    return kept._replace(**changes)


@instructions.define(
    "TIMG2COL",
    pipe="MTE1",
    rules=[
        Same(measures.dtype("dst"), measures.dtype("src")),
        fields(16, "channels column"),
        fields(15, "row"),
        OneOf(measures.value("transpose"), (0, 1)),
        memory_routines(laid_out("dst", "zz")),
        register_routines(laid_out("dst", "nz")),
    ],
)
def timg2col(
    target: Target,
    dst: Annotated[Tile, Takes("l0a")],
    src: Annotated[Tile, Takes("l1")],
    row: int = 0,
    column: int = 0,
    *,
    channels: int,
    filter_: tuple[int, ...] = (1, 1),
    stride: tuple[int, ...] = (1, 1),
    dilation: tuple[int, ...] = (1, 1),
    transpose: int = 0,
    side: Side = "left",
    kept: Kept,
) -> Work:
    """Fill the valid region of `dst` from the im2col matrix of a feature map, starting at `row` and `column`.

    `src` is flat storage of `[channels / C0, height, width, C0]`, and `SETFMATRIX` gives the rest. The
    matrix and the options are those of `LOAD3D`. The valid columns are rounded up to 32 bytes, and the
    fractals are packed by the valid shape, or on 3510 by the pitch of `SET_IMG2COL_RPT`.
    """
    rows, columns = common_shape(dst)
    if _is_second(target, side):
        kept = (kept.second or Settings())._replace(right=kept.right, boundary=kept.boundary)
    return windows.load3d(
        target,
        dst,
        src,
        channels=channels,
        m=rows,
        k=round_up(columns, BLOCK_BYTES // dst.dtype.size),
        m_start=row,
        k_start=column,
        filter_=filter_,
        stride=stride,
        dilation=dilation,
        transpose=transpose,
        side=side,
        kept=kept,
    )
