"""Tiles that lie in the top of a memory, which the vendor's library keeps for itself."""

from functools import partial

from asmvm.checks.findings import Findings
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault, Note
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.model.symbols import DeclaredTile


def check_reserved(core: Core, findings: Findings, space: str, moment: Moment) -> None:
    """Called for an instruction that works in the reserved top of `space`."""
    program = core.block.program
    for tile in program.tiles:
        if tile.space.name == space and tile.space.reserved:
            end = tile.address.compile()(core.slots) + tile.size
            if end > max(tile.space.size - tile.space.reserved, tile.size):
                # An alias is mended with the tile that it follows, so a family is reported once.
                findings.at(moment, "clobbered", partial(_fault, tile, end, moment), key=tile.family)


def _fault(tile: DeclaredTile, end: int, moment: Moment) -> Fault:
    space = tile.space
    return Fault(
        "clobbered",
        f"{moment.site.mnemonic} works in the top {wording.size(space.reserved)} of {space.name.upper()}, "
        f"so on the chip it may overwrite `{tile.name}`",
        help=f"the vendor's library keeps all from {space.size - space.reserved:#x} on; "
        f"place `{tile.name}` below that",
        notes=[Note.at(tile.location.narrowed(tile.name), f"`{tile.name}` ends at {end:#x}")],
    )
