"""Operand annotations and checks that several families share."""

from collections.abc import Sequence
from typing import Annotated, Literal

from asmvm.plugin import BLOCK_BYTES, Array, Fault, Region, Takes, Target, Tile, Work
from asmvm_isa.dtypes import F16, F32, U8
from asmvm_isa.traits import TileRoutines

Vec = Annotated[Tile, Takes("ub")]
"""A tile in UB that has the instruction's type."""
AnyVec = Annotated[Tile, Takes("ub", typed=False)]
"""A tile in UB whose type the definition checks itself, or does not care about."""
AnyResult = Annotated[Tile, Takes("ub", typed=False, written=True)]
"""The same, for an operand that is written wherever it stands in the line."""
OneElement = Annotated[Tile, Takes("ub spr", aligned=False)]
"""A tile whose first element stands for a number."""
AnyTile = Annotated[Tile, Takes(typed=False)]
Precision = Literal["default", "high_precision"]


def assign(source: Array, out: Array) -> None:
    out[...] = source


def whole_blocks(size: int) -> int:
    return round_up(size, BLOCK_BYTES)


def round_up(count: int, unit: int) -> int:
    return count + -count % unit


def is_one_element(tile: Tile) -> bool:
    """Whether a routine knows so at compile time, and may then leave the element to the scalar unit."""
    return tile.size == 1 and tile.owner.fixed_valid_shape is not None


def nothing() -> Work:
    """What an instruction does on an empty region."""
    return Work(lambda: None, [], [])


def copy_of_two(sources: Sequence[Region], destinations: Sequence[Region]) -> Work:
    """Two copies that are one instruction. Each carries its own undefined bytes."""

    def copy(first: Array, second: Array, first_out: Array, second_out: Array) -> None:
        first_out[...], second_out[...] = first, second

    return Work(copy, sources, destinations, lambda undefined, _: tuple(undefined))


def style_of(target: Target) -> str:
    return target.arch.trait(TileRoutines).style


def works_in_memory(target: Target) -> bool:
    return target.arch.trait(TileRoutines).style == "memory"


def scratch_bytes(tmp: Tile, size: int) -> Region:
    """The first bytes of `tmp`, which must have that many."""
    if size > tmp.capacity_bytes:
        raise Fault(
            "operand",
            f"this instruction works in {size} bytes of `{tmp.name}`, which has {tmp.capacity_bytes}",
            help=f"declare `{tmp.name}` larger",
            at=tmp.name,
        )
    return tmp.flat(size, dtype=U8)


def rows_of_bits(mask: Tile, rows: int, columns: int) -> Region:
    """The bytes that hold one bit for each element, each row of them in a row of `mask`."""
    row_bytes = -(-columns // 8)
    room = mask.shape if mask.is_window else mask.capacity
    if mask.layout != "row" or rows > room[0] or row_bytes > room[1] * mask.dtype.size:
        raise Fault(
            "operand",
            f"`{mask.name}` cannot hold {rows} rows of {columns} bits",
            help=f"declare `.tile {mask.name} ub u8[{rows}, {row_bytes + -row_bytes % BLOCK_BYTES}]`",
            at=mask.name,
        )
    return mask.strided([(rows, mask.owner.capacity[1] * mask.dtype.size), (row_bytes, 1)], dtype=U8)


def require_accumulable(target: Target, dst: Tile, addend: Tile) -> None:
    if addend.dtype is not dst.dtype and (addend.dtype, dst.dtype) != (F16, F32):
        raise Fault(
            "operand",
            f"{target.mnemonic} cannot add {addend.dtype} to {dst.dtype}",
            help="declare both tiles alike, or accumulate f16 in f32",
            at=addend.name,
        )
