"""Filling the cube core's memories, a fractal at a time."""

from typing import Annotated

from asmvm.plugin import (
    BLOCK_BYTES,
    BY_PATH,
    FRACTAL_ROWS,
    Array,
    InstructionSet,
    MultipleOf,
    OneOf,
    Reference,
    Takes,
    Target,
    Tile,
    Within,
    Work,
    measures,
    move,
    when,
)
from asmvm_isa.conditions import lies_in, of_size, of_type
from asmvm_isa.cube.fractals import FRACTAL_BYTES, axes, distinct, fields, lattice, require_aligned
from asmvm_isa.cube.nibbles import HAS_NIBBLES, move_transposed
from asmvm_isa.numeric.nibbles import PER_BYTE
from asmvm_isa.operands import nothing

instructions = InstructionSet("Loads of the cube unit")

Destination = Annotated[Tile, Takes("l1 l0a l0b", aligned=False)]
Factor = Annotated[Tile, Takes("l0a l0b", aligned=False)]
InL1 = Annotated[Tile, Takes("l1")]

_TRANSPOSES = OneOf(measures.value("transpose"), (1,))
_SOURCES = [
    lies_in("src", "gm l1"),
    *when(_TRANSPOSES, lies_in("src", "l1", why="only a load from L1 transposes")),
]
_LINE = [fields(16, "start src_stride dst_gap"), fields(8, "repeat")]
_NIBBLES = [fields(1, "nibbles"), *when(HAS_NIBBLES, of_type("src", "i8 u8"))]


@instructions.define(
    "LOAD2D",
    pipe=BY_PATH,
    rules=[
        *_LINE,
        *_SOURCES,
        fields(1, "transpose descending"),
        *when(_TRANSPOSES, of_size("src", 2, help="use `LOAD2D_TRANSPOSE`, which pairs the fractals")),
    ],
)
def load2d(
    target: Target,
    dst: Destination,
    src: Reference,
    *,
    repeat: int = 1,
    start: int = 0,
    src_stride: int = 1,
    dst_gap: int = 0,
    transpose: int = 0,
    descending: int = 0,
) -> Work:
    """Copy `repeat` fractals of 512 bytes, whatever the layouts and valid shapes.

    The first is fractal number `start` of `src`, and each next one lies `src_stride` fractals further on,
    or further back with `descending=1`. In `dst`, `dst_gap` fractals lie between one and the next.
    `transpose=1` transposes each, for 16-bit types.
    """
    require_aligned(dst)
    size = src.dtype.size
    rows, columns = axes(size, FRACTAL_ROWS, BLOCK_BYTES // size, 0, 0)
    step = (-src_stride if descending else src_stride) * FRACTAL_BYTES
    fractal = columns + rows if transpose else rows + columns
    source = lattice(src, [(repeat, step), *fractal], start * FRACTAL_BYTES)
    return move(dst.strided([(repeat, (dst_gap + 1) * FRACTAL_BYTES), (FRACTAL_BYTES // size, size)]), source)


@instructions.define(
    "LOAD2D_TRANSPOSE",
    pipe="MTE1",
    rules=[
        *_NIBBLES,
        *when(HAS_NIBBLES, lies_in("dst", "l0b")),
        fields(18, "start src_stride"),
        fields(16, "dst_gap src_fractal_gap dst_fractal_gap"),
        fields(8, "repeat"),
        of_size("src", 1, 2, 4),
    ],
)
def load2d_transpose(
    target: Target,
    dst: Factor,
    src: InL1,
    *,
    repeat: int = 1,
    start: int = 0,
    src_stride: int = 0,
    dst_gap: int = 0,
    src_fractal_gap: int = 0,
    dst_fractal_gap: int = 0,
    nibbles: int = 0,
) -> Work:
    """Copy `repeat` squares, and transpose each. All the options count fractals of 512 bytes.

    A square of a 16-bit type is one fractal. One of an 8-bit type is two, one above the other, and one of
    a 32-bit type is two side by side; `src_fractal_gap` and `dst_fractal_gap` lie between the two.
    The other options are those of `LOAD2D`, and go by the first fractal of each square.
    With `nibbles=1` a byte is two elements of 4 bits, and a square is four fractals, one above the other.
    """
    if not repeat:
        return nothing()
    require_aligned(dst)
    size = src.dtype.size
    side = max(FRACTAL_ROWS, BLOCK_BYTES // size)
    shape = side * PER_BYTE if nibbles else side, side
    apart = (src_fractal_gap + 1) * FRACTAL_BYTES
    rows, columns = axes(size, *shape, apart, apart)
    square = rows + columns if nibbles else columns + rows
    source = src.strided([(repeat, src_stride * FRACTAL_BYTES), *square], skip=start * FRACTAL_BYTES)
    apart = (dst_fractal_gap + 1) * FRACTAL_BYTES
    rows, columns = axes(size, *shape, apart, apart)
    squares = dst.strided([(repeat, (dst_gap + 1) * FRACTAL_BYTES), *rows, *columns])
    distinct(squares, "`dst_gap` or `dst_fractal_gap`")
    if nibbles:
        return move_transposed(squares.reshaped(repeat, *shape), source.reshaped(repeat, *shape))
    return move(squares, source)


_WHOLE_SQUARES = "a transposed square is several fractals of this type"


@instructions.define(
    "LOAD2D_V2",
    pipe=BY_PATH,
    rules=[
        *_SOURCES,
        *_NIBBLES,
        fields(32, "m_start k_start"),
        fields(16, "m_step k_step dst_stride"),
        fields(1, "transpose"),
        Within(measures.value("src_stride"), least=-(2**31), most=2**31 - 1),
        of_size("src", 1, 2, 4),
        *when(lies_in("src", "l1"), fields(8, "m_step k_step")),
        *when((_TRANSPOSES, of_size("src", 1)), MultipleOf(measures.value("m_step"), 2, why=_WHOLE_SQUARES)),
        *when((_TRANSPOSES, of_size("src", 4)), MultipleOf(measures.value("k_step"), 2, why=_WHOLE_SQUARES)),
        *when((_TRANSPOSES, HAS_NIBBLES), MultipleOf(measures.value("m_step"), 4, why=_WHOLE_SQUARES)),
    ],
)
def load2d_v2(
    target: Target,
    dst: Destination,
    src: Reference,
    *,
    m_step: int,
    k_step: int,
    src_stride: int,
    dst_stride: int,
    m_start: int = 0,
    k_start: int = 0,
    transpose: int = 0,
    nibbles: int = 0,
) -> Work:
    """Copy a block of an `nz` matrix: `m_step` fractals down and `k_step` across, from `m_start`, `k_start`.

    A stride is the number of fractals from one column of fractals to the next; a negative `src_stride`
    goes leftwards. `transpose=1` transposes the whole block, and `dst_stride` is then that of the result.
    With `nibbles=1` a byte is two elements of 4 bits.
    """
    if not (m_step and k_step):
        return nothing()
    require_aligned(dst)
    size = src.dtype.size
    shape = m_step * FRACTAL_ROWS, k_step * BLOCK_BYTES // size
    rows, columns = axes(size, *shape, FRACTAL_BYTES, src_stride * FRACTAL_BYTES)
    skip = (k_start * abs(src_stride) + m_start) * FRACTAL_BYTES
    if transpose and nibbles:
        turned = shape[1] * PER_BYTE, shape[0] // PER_BYTE
        down, across = axes(size, *turned, FRACTAL_BYTES, dst_stride * FRACTAL_BYTES)
        block = distinct(dst.strided(down + across), "`dst_stride`").reshaped(*turned)
        return move_transposed(block, lattice(src, rows + columns, skip).reshaped(*shape))
    source = lattice(src, columns + rows if transpose else rows + columns, skip)
    height, width = reversed(shape) if transpose else shape
    rows, columns = axes(size, height, width, FRACTAL_BYTES, dst_stride * FRACTAL_BYTES)
    return move(distinct(dst.strided(rows + columns), "`dst_stride`"), source)


_FILL = [fields(15, "blocks repeat gap")]


@instructions.define("FILL_L1", pipe="MTE2", rules=_FILL)
def fill_l1(target: Target, dst: InL1, value: float, *, blocks: int, repeat: int = 1, gap: int = 0) -> Work:
    """Write `value` to `repeat` runs of `blocks` blocks of 32 bytes, with `gap` blocks between the runs."""
    return _fill(dst, value, repeat, blocks * BLOCK_BYTES, gap * BLOCK_BYTES)


@instructions.define("FILL_L0", pipe="MTE1", rules=_FILL)
def fill_l0(target: Target, dst: Factor, value: float, *, blocks: int, repeat: int = 1, gap: int = 0) -> Work:
    """As `FILL_L1`, in L0A or L0B, where a block is a fractal of 512 bytes."""
    require_aligned(dst)
    return _fill(dst, value, repeat, blocks * FRACTAL_BYTES, gap * FRACTAL_BYTES)


def _fill(dst: Tile, value: float, runs: int, length: int, gap: int) -> Work:
    size, scalar = dst.dtype.size, dst.dtype.scalar(value)

    def fill(out: Array) -> None:
        out[...] = scalar

    return Work(fill, [], [dst.strided([(runs, length + gap), (length // size, size)])])
