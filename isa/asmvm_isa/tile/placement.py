"""Instructions that say where a tile lies and how much of it counts. They touch no memory."""

from typing import Annotated

from asmvm.model.instructions import Sets, TileName
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Rebind
from asmvm.plugin import Fault, InstructionSet, Takes, Target, Tile

instructions = InstructionSet("Tile placement")

Moved = Annotated[TileName, Sets(address=True)]
Parent = Annotated[Tile, Takes(typed=False)]


@instructions.define("TASSIGN")
def assign(target: Target, tile: Moved, address: int) -> Rebind:
    """Give a tile an address in its memory. Work that was issued earlier keeps the old one."""
    return Rebind(_whole(target, tile), address=address)


@instructions.define("TSETVALID")
def set_valid(target: Target, tile: Annotated[TileName, Sets(valid=True)], rows: int, cols: int) -> Rebind:
    """Set the valid region of a tile, or of one of its slots."""
    return Rebind(tile.tile, valid=(rows, cols), copy=tile.copy)


@instructions.define("TRESHAPE")
def treshape(target: Target, dst: Moved, src: Parent) -> Rebind:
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


@instructions.define("TSUBVIEW")
def tsubview(target: Target, dst: Moved, src: Parent, row: int, col: int) -> Rebind:
    """Make `dst` an alias that starts at `src[row, col]`.

    It keeps its own strides: to see several rows of `src`, declare it as wide as `src`, and narrow
    it with `valid=`.
    """
    return Rebind(_beside(target, dst, src), address=src.window(row, col, 1, 1).offset, is_alias=True)


def _whole(target: Target, name: TileName) -> DeclaredTile:
    tile = name.tile
    if name.copy is not None:
        hint = f"write `{target.mnemonic} {tile.name}, ...`"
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
