"""Tiles that lie in the top of a memory, which the vendor's library keeps for itself."""

from collections.abc import Iterator

from asmvm.checks.definedness.provenance import Trail
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.model.dtypes import BYTE
from asmvm.model.expressions import Variable, compile_all
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile


class Borrowed(Trail):
    """Marks the bytes of a tile in which a routine has worked since they were written."""

    @classmethod
    def by(cls, routine: Moment) -> "Borrowed":
        return cls(Note.at(routine.site.location, "this works in those bytes"), "", (routine,))


class Reserve:
    """The reserved top of one memory of a core."""

    def __init__(self, core: Core, space: str) -> None:
        self._variables = core.variables
        self._tiles = [tile for tile in core.block.program.tiles if tile.space.name == space]
        indices = {index for tile in self._tiles for index in tile.address.variables()}
        self._placement_of = compile_all([Variable(index) for index in indices])
        self._placement: object = None
        self._parts: list[Region] = []

    def restart(self) -> None:
        """What it remembers follows from the variables alone."""

    def parts(self) -> list[Region]:
        """What each tile now has in it. The tiles are visited only if one has moved."""
        placement = self._placement_of(self._variables)
        if placement != self._placement:
            self._placement, self._parts = placement, list(self._overlaps())
        return self._parts

    def _overlaps(self) -> Iterator[Region]:
        for tile in self._tiles:
            address = tile.address.compile()(self._variables)
            start = max(address, tile.space.size - tile.space.reserved)
            size = min(address + tile.size, tile.space.size) - start
            if size > 0:
                yield Region(tile, BYTE, (size,), start, ((size, 1),))


def reserve_of(core: Core, space: str) -> Reserve:
    return core.part((Reserve, space), lambda: Reserve(core, space))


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
