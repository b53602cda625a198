"""Instructions that say where a tile lies and how much of it counts. They touch no memory."""

from typing import Annotated

from asmvm.model.instructions import Sets, TileName
from asmvm.model.work import Rebind
from asmvm.plugin import Fault, InstructionSet, Target

instructions = InstructionSet("Tile placement")


@instructions.define("TASSIGN")
def assign(target: Target, tile: Annotated[TileName, Sets(address=True)], address: int) -> Rebind:
    """Give a tile an address in its memory. Work that was issued earlier keeps the old one."""
    if tile.copy is not None:
        name = tile.tile.name
        raise Fault(
            "operand", f"the slots of `{name}` move together", help=f"write `TASSIGN {name}, e`", certain=True
        )
    return Rebind(tile.tile, address=address)


@instructions.define("TSETVALID")
def set_valid(target: Target, tile: Annotated[TileName, Sets(valid=True)], rows: int, cols: int) -> Rebind:
    """Set the valid region of a tile, or of one of its slots."""
    return Rebind(tile.tile, valid=(rows, cols), copy=tile.copy)
