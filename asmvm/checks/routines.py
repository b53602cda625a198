"""Tells the faults of a routine's own work, which are not reported, from those of its caller."""

from asmvm.checks.races.accesses import moment_of
from asmvm.checks.races.cells import Cell, Shadow, is_on_chip
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.model.regions import Region
from asmvm.model.work import Work


def is_internal(fault: Fault, core: Core, work: Work, moment: Moment) -> bool:
    """For a fault of a work that is about to run."""
    if not moment.site.surroundings.routine:
        return False
    return fault.code == "truncated" or (fault.code == "alias" and _overwrites_own_data(core, work, moment))


def _overwrites_own_data(core: Core, work: Work, moment: Moment) -> bool:
    """If the bytes at risk come from outside the call, it is the caller's operands that overlap."""
    shadow = core.find(Shadow)
    if shadow is None:  # A run without checks keeps no record of who wrote what.
        return True

    def cells(regions: list[Region]) -> set[Cell]:
        footprints = [shadow.footprint(region) for region in regions if is_on_chip(region)]
        for footprint in footprints:
            footprint.refresh(shadow)
        return {cell for footprint in footprints for cell in footprint.cells}

    # Looking up one operand may split the cells of another.
    cells([*work.regions])
    at_risk = cells([*work.inputs]) & cells([*work.outputs, *work.scratch])
    return any(cell.write and moment.shares_call(moment_of(cell.write)) for cell in at_risk)
