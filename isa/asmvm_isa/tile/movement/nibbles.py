"""Transposing floats of 4 bits on their way into L0A or L0B, which pairs them along the other axis."""

from collections.abc import Sequence

from asmvm.plugin import BLOCK_BYTES, Array, Fault, Target, Tile, Work, common_shape
from asmvm_isa.numeric.nibbles import PER_BYTE, paired, unpacked
from asmvm_isa.operands import nothing, round_up, style_of
from asmvm_isa.tile.cube.packing import is_compact, packed

_SQUARE = BLOCK_BYTES * PER_BYTE
"""The side, in numbers, of what a chip transposes at a time."""


def transposes_pairs(dst: Tile, src: Tile) -> bool:
    """Whether a move changes the axis along which two numbers share a byte."""
    is_factor = dst.space in ("l0a", "l0b") and src.owner.capacity[0] > 1
    return src.dtype.packing > 1 and is_factor and _pairs_rows(dst) != _pairs_rows(src)


def _pairs_rows(tile: Tile) -> bool:
    return tile.layout in ("col", "zn", "nn")


def transposing_move(target: Target, dst: Tile, src: Tile, row: int, col: int) -> Work:
    """`row` and `col` count the elements of `src`."""
    rows, columns = common_shape(dst)
    if not rows * columns:
        return nothing()
    # Oriented so that `src` is paired along its columns, and `dst` along its rows.
    step = -1 if _pairs_rows(src) else 1
    (depth, width), (top, left) = (rows, columns)[::step], (row, col)[::step]
    room = src.capacity[::step]
    src.window(row, col, *(depth * PER_BYTE, -(-width // PER_BYTE))[::step])  # Refuses a part outside.
    if style_of(target) != "ideal":
        if top % _SQUARE or left % BLOCK_BYTES or room[0] % _SQUARE:
            raise Fault(
                "operand",
                f"{target.mnemonic} transposes `{src.name}` in squares of {_SQUARE} by {_SQUARE} numbers",
                help=f"declare `{src.name}` in whole squares, and start at the corner of one",
                at=src.name,
            )
        dst = packed(dst, rows, columns)
        depth, width = dst.capacity[::step]
        depth, width = min(depth, (room[0] - top) // PER_BYTE), min(width, (room[1] - left) * PER_BYTE)
    elif is_compact(dst):
        dst = packed(dst, rows, columns)
    part = src.window(row, col, *(depth * PER_BYTE, round_up(width, PER_BYTE) // PER_BYTE)[::step])
    result = dst.shaped(*(depth, width)[::step])

    def turned(pairs: Array) -> Array:
        numbers = unpacked(pairs if step == 1 else pairs.T)[:, :width]
        return paired(numbers.T).T if step == 1 else paired(numbers.T)

    def kernel(pairs: Array, out: Array) -> None:
        out[...] = turned(pairs)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return turned(undefined[0])

    return Work(kernel, [part], [result], flow)
