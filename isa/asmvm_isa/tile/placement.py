"""Instructions that say where a tile lies and how much of it counts. They touch no memory."""

from typing import Annotated

from asmvm.plugin import (
    DEBUG_ASSERT,
    DeclaredTile,
    Fault,
    InstructionSet,
    Rebind,
    Same,
    Sets,
    Target,
    Tile,
    TileName,
    Within,
    measures,
)
from asmvm_isa.libraries import tile_routines
from asmvm_isa.operands import AnyTile, style_of

instructions = InstructionSet("Tile placement")

_COLUMN_MAJOR = ("col", "nz", "nn")

Moved = Annotated[TileName, Sets(address=True)]


@instructions.define("TASSIGN")
def assign(target: Target, tile: Moved, address: int) -> Rebind:
    """Give a tile an address in its memory. Work that was issued earlier keeps the old one.

    A tile that was declared with a list of addresses can have one slot moved alone.
    """
    if tile.tile.slot_addresses:
        return Rebind(tile.tile, address=address, slot=tile.slot)
    return Rebind(_whole(target, tile), address=address)


@instructions.define("TSETVALID")
def set_valid(target: Target, tile: Annotated[TileName, Sets(valid=True)], rows: int, cols: int) -> Rebind:
    """Set the valid region of a tile, or of one of its slots."""
    return Rebind(tile.tile, valid=(rows, cols), slot=tile.slot)


@instructions.define("TRESHAPE")
def treshape(target: Target, dst: Moved, src: AnyTile) -> Rebind:
    """Make `dst` an alias of the bytes of `src`, under its own type, shape and layout.

    The two are equally large, and both fractal or neither. Nothing is copied.
    """
    tile = _beside(target, dst, src)
    if tile.layout.size != src.capacity_bytes:
        message = f"`{tile.name}` has {tile.layout.size:,} bytes, but `{src.name}` has {src.capacity_bytes:,}"
        hint = "declare them equally large, or take a part with `TSUBVIEW`"
        raise Fault("operand", message, help=hint, at=tile.name)
    if (tile.layout.name in ("row", "col")) != (src.layout in ("row", "col")):
        message = f"TRESHAPE cannot turn layout `{src.layout}` into `{tile.layout.name}`"
        raise Fault("operand", message, help="change the layout with `TMOV`", at=tile.name, certain=True)
    return Rebind(tile, address=src.offset, is_alias=True)


_major_order = measures.Property(
    "major order",
    measures.declared(lambda tile: "columns" if tile.layout.name in _COLUMN_MAJOR else "rows"),
    "declare `{name}` with the layout of the tile that it is a part of",
)


def _fixed_valid(noun: str, axis: int) -> measures.Property:
    """A tile's name carries no valid shape, so only one that never changes is known."""
    read = measures.declared(lambda tile: tile.fixed_valid_shape and tile.fixed_valid_shape[axis])
    return measures.Property(f"number of valid {noun}", read, f"give `{{name}}` {{wanted}} valid {noun}")


_SUBVIEW_RULES = tile_routines(
    Same(_major_order("src dst")),
    Within(measures.value("row col"), most=2**16 - 1, why="the routine takes them in 16 bits"),
    Within(_fixed_valid("rows", 0)("dst"), most=measures.valid_rows("src"), code=DEBUG_ASSERT),
    Within(_fixed_valid("columns", 1)("dst"), most=measures.valid_columns("src"), code=DEBUG_ASSERT),
)


@instructions.define("TSUBVIEW", rules=[_SUBVIEW_RULES])
def tsubview(target: Target, dst: Moved, src: AnyTile, row: int, col: int) -> Rebind:
    """Make `dst` an alias that starts at `src[row, col]`.

    It keeps its own strides: to see several rows of `src`, declare it as wide as `src`, and narrow
    it with `valid=`. In the layout `row`, `col` may run on into later rows; likewise `row` in `col`.
    A chip finds the start as if `src` had no fractals, which is right only for the first element of a
    column of fractals in `nz` and `nn`, or of a row of them in `zn` and `zz`.
    """
    tile, (rows, columns) = _beside(target, dst, src), src.owner.capacity
    if src.layout == "row" and col >= columns:
        row, col = row + col // columns, col % columns
    elif src.layout == "col" and row >= rows:
        row, col = row % rows, col + row // rows
    address = src.window(row, col, 1, 1).offset
    elements = row + col * rows if src.layout in _COLUMN_MAJOR else row * columns + col
    found = src.offset + elements * src.dtype.size
    if found != address and style_of(target) != "ideal":
        line = "column" if src.layout in _COLUMN_MAJOR else "row"
        raise Fault(
            "operand",
            f"`{src.name}[{row}, {col}]` is at {address:#x}, but TSUBVIEW on {target.arch.name} "
            f"ignores fractals and would start `{tile.name}` at {found:#x}",
            help=f"start at the first element of a {line} of fractals, or copy the part with `TEXTRACT`",
            at=src.name,
        )
    return Rebind(tile, address=address, is_alias=True)


def _whole(target: Target, name: TileName) -> DeclaredTile:
    tile = name.tile
    if name.slot is not None:
        hint = f"write `{target.mnemonic} {tile.name}, ...`"
        hint += ", or declare it with an address for each, as `@ [0, 4096]`" * (target.mnemonic == "TASSIGN")
        raise Fault("operand", f"the slots of `{tile.name}` move together", help=hint, certain=True)
    return tile


def _beside(target: Target, alias: TileName, parent: Tile) -> DeclaredTile:
    tile = _whole(target, alias)
    if tile.space.name != parent.space:
        raise Fault(
            "operand",
            f"`{tile.name}` is in {tile.space.name.upper()}, "
            f"but `{parent.name}` is in {parent.space.upper()}",
            help="an alias shares bytes, so declare both in one memory",
            at=tile.name,
            certain=True,
        )
    return tile
