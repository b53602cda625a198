"""What one work does to the definedness of its operands, judged by their own cells.

Nearly every work reads only defined data, and then its flow need not be followed: its outputs become defined
and its scratch undefined. Everything else is left to `Contents.follow`.
"""

from collections.abc import Callable

from asmvm.checks.definedness.memory import Contents, copies_onto_itself, scratch_trail
from asmvm.checks.definedness.provenance import Trail
from asmvm.checks.definedness.reserved import reserve_of
from asmvm.checks.races.cells import Footprint, Holding
from asmvm.checks.races.global_memory import BufferHistory
from asmvm.checks.races.stripes import Stripe, stripes_of
from asmvm.hardware.moments import Moment, Trips
from asmvm.hardware.pipes import Pipe
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Work
from asmvm.program.sites import Issue

Transfer = Callable[[Trips, int], bool]
"""`Contents.follow` for one work, given its trips and the start of its operand in global memory."""

_DEFINED = Holding.DEFINED


def transfer_of(contents: Contents, pipe: Pipe, site: Issue, work: Work) -> Transfer:
    def follow(trips: Trips, shift: int) -> bool:
        return contents.follow(work, Moment(site, trips, pipe.agent), shift)

    if copies_onto_itself(work):
        return follow
    shadow, scalars = contents.shadow, contents.scalars
    reserve = reserve_of(contents.core, work.borrows) if work.borrows else None
    sources: list[tuple[Footprint, DeclaredTile]] = []
    loads: list[tuple[BufferHistory, Stripe]] = []
    may_vary = False
    for region in work.inputs:
        if isinstance(region.owner, DeclaredTile):
            sources += [(shadow.footprint(region), region.owner.family)] if region.size else []
        elif not contents.memory.starts_defined(region.owner):
            loads += [(contents.histories[region.owner], stripe) for stripe in stripes_of(region)]
            may_vary = True
    results: list[tuple[Footprint, DeclaredTile, Holding, Region, Trail | None]] = []
    for position, region in enumerate((*work.outputs, *work.scratch)):
        if isinstance(region.owner, DeclaredTile) and region.size:
            trail = scratch_trail(region, work, site) if position >= len(work.outputs) else None
            holding = Holding.UNDEFINED if trail else _DEFINED
            results.append((shadow.footprint(region), region.owner, holding, region, trail))

    def transfer(trips: Trips, shift: int) -> bool:
        if scalars or (reserve and reserve.parts()):
            return follow(trips, shift)
        before = shadow.contents_version
        for footprint, family in sources:
            if footprint.version is not shadow.version:
                footprint.refresh(shadow)
            for cell in footprint.cells:
                if cell.holding is not _DEFINED or family in cell.displaced:
                    return follow(trips, shift)
        for history, stripe in loads:
            if not history.is_defined(stripe, shift):
                return follow(trips, shift)
        if contents.has_freed and any(map(contents.freed_cells, work.outputs)):
            return follow(trips, shift)
        for footprint, tile, holding, region, trail in results:
            if footprint.version is not shadow.version:
                footprint.refresh(shadow)
            for cell in footprint.cells:
                if cell.holding is not holding:
                    contents.fill(region, trail)
                    break
                if cell.owner is not tile or cell.sharers:
                    shadow.hand_over(cell, tile)
        return before is shadow.contents_version and not may_vary

    return transfer
