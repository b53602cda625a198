"""Tiles that lie in the top of a memory, which the vendor's library keeps for itself."""

from collections.abc import Iterator

from asmvm.checks.definedness.provenance import Trail
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.model.dtypes import BYTE
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile


class Borrowed(Trail):
    """Marks the bytes of a tile in which a routine has worked since they were written."""

    @classmethod
    def by(cls, routine: Moment) -> "Borrowed":
        return cls(Note.at(routine.site.location, "this works in those bytes"), "", (routine,))


def parts_in_reserve(core: Core, space: str) -> Iterator[Region]:
    """What each tile now has in the reserved top of `space`."""
    for tile in core.block.program.tiles:
        if tile.space.name == space:
            address = tile.address.compile()(core.variables)
            start = max(address, tile.space.size - tile.space.reserved)
            size = min(address + tile.size, tile.space.size) - start
            if size > 0:
                yield Region(tile, BYTE, (size,), start, ((size, 1),))


def overwritten(tile: DeclaredTile, routine: Moment, use: Moment) -> Fault:
    space = tile.space
    return Fault(
        "clobbered",
        f"{routine.site.shown} works in the top {wording.size(space.reserved)} of {space.name.upper()}, "
        f"so on the chip it may overwrite `{tile.name}`",
        help=f"the vendor's library keeps all from {space.size - space.reserved:#x} on; "
        f"place `{tile.name}` below that",
        notes=[
            Note.at(tile.location.narrowed(tile.name), f"`{tile.name}` reaches into it"),
            *(use.notes(f"reads `{tile.name}` afterwards") if use.site is not routine.site else ()),
        ],
    )
