"""Work with several operands in global memory.

Elsewhere one shift says where a work's single such operand starts. Here each operand moves by itself,
so at issue the regions are given their true offsets, and the work is linked with no shift.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from asmvm.machine.execute.core_site import CoreSite
from asmvm.model.references import Tensor
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Action, Work
from asmvm.program.aliasing import overlaps
from asmvm.program.arguments import TensorArgument
from asmvm.program.binding import plan_for

_REMEMBERED_PLACES = 64


def has_several_tensors(values: Sequence[Any]) -> bool:
    return sum(isinstance(value, Tensor) for value in values) > 1


def link_by_place(at: CoreSite, values: Sequence[Any], link: Callable[[Work], Action]) -> Action:
    """Checks the bounds of every operand at issue, and has `link` link the work for those places."""
    site, variables = at.site, at.core.variables
    # Two operands may lie in one buffer. With a copy of its symbol each, a region's owner tells its operand.
    tagged = [_with_own_symbol(value) if isinstance(value, Tensor) else value for value in values]
    work = plan_for(site, tagged, at.run.program)
    assert isinstance(work, Work)
    buffers: dict[object, Buffer] = {}
    locators = []
    for argument, tensor, value in zip(site.arguments, tagged, values, strict=True):
        if isinstance(argument, TensorArgument) and isinstance(tensor, Tensor):
            buffers[tensor.owner], size = value.owner, at.run.memory.arrays[value.owner].nbytes
            regions = [region for region in work.regions if region.owner is tensor.owner and region.size]
            locators += [(tensor.owner, argument.locator(tensor, region, size)) for region in regions]

    @lru_cache(_REMEMBERED_PLACES)
    def linked(*shifts: tuple[object, int]) -> Action:
        placed = _placed(work, buffers, dict(shifts))
        placed.faults = [*placed.faults, *overlaps(placed, site.shown, Buffer)]
        return link(placed)

    return lambda: linked(*[(symbol, locate(variables)) for symbol, locate in locators])()


def _with_own_symbol(tensor: Tensor) -> Tensor:
    tagged = copy.copy(tensor)
    tagged.owner = copy.copy(tensor.owner)
    return tagged


def _placed(work: Work, buffers: Mapping[object, Buffer], shifts: Mapping[object, int]) -> Work:
    # A region that has two roles must stay one object.
    moved = {each: copy.copy(each) for each in (*work.regions, *work.written_early) if each.owner in buffers}
    for region in moved.values():
        region.owner, region.offset = buffers[region.owner], region.offset + shifts.get(region.owner, 0)

    def each_of(regions: Sequence[Region]) -> list[Region]:
        return [moved.get(region, region) for region in regions]

    narrow = work.narrow
    return replace(
        work,
        inputs=each_of(work.inputs),
        outputs=each_of(work.outputs),
        scratch=each_of(work.scratch),
        read_early=each_of(work.read_early),
        written_early=each_of(work.written_early),
        narrow=(lambda indices: _placed(narrow(indices), buffers, shifts)) if narrow else None,
    )
