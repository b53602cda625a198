"""Work with several operands in global memory.

Elsewhere one shift says where a work's single such operand starts. Here each operand moves by itself,
so at issue the regions are given their true offsets, and the work is linked with no shift.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from asmvm.machine.execute.core_site import CoreSite
from asmvm.model.references import Tensor
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Action, Work
from asmvm.program.aliasing import overlaps
from asmvm.program.arguments import TensorArgument
from asmvm.program.binding import plan_for

AnyRegion = TypeVar("AnyRegion", bound=Region)
Placement = Mapping[object, tuple[Buffer, int]]
"""For the owner of each region in a plan, the real buffer and the byte at which the operand starts."""

_REMEMBERED_PLACES = 64


def has_several_tensors(values: Sequence[Any]) -> bool:
    return sum(isinstance(value, Tensor) for value in values) > 1


class Operands:
    """An instruction's operands in global memory, and its plan for them."""

    def __init__(self, at: CoreSite, values: Sequence[Any]) -> None:
        self._at = at
        self._buffers: dict[object, tuple[int, Buffer]] = {}
        """For each stand-in, the position of its operand and the real buffer."""
        self._values = [
            self._tagged(position, value) if isinstance(value, Tensor) else value
            for position, value in enumerate(values)
        ]
        self.plan = plan_for(at.site, self._values, at.run.program)

    def _tagged(self, position: int, tensor: Tensor) -> Tensor:
        """Two operands may lie in one buffer. With a stand-in each, a region's owner tells its operand."""
        stand_ins = [copy.copy(buffer) for buffer in tensor.owner.copies]
        for stand_in, buffer in zip(stand_ins, tensor.owner.copies, strict=True):
            stand_in.copies, self._buffers[stand_in] = stand_ins, (position, buffer)
        tagged = copy.copy(tensor)
        tagged.owner = stand_ins[tensor.owner.device]
        return tagged

    def link(self, regions: Sequence[Region], link: Callable[[Placement], Action]) -> Action:
        """Checks the bounds of `regions` at issue, and has `link` link the plan for those places."""
        at, locators = self._at, []
        for region in regions:
            if region.owner in self._buffers and region.size:
                position, buffer = self._buffers[region.owner]
                argument, size = at.site.arguments[position], at.run.memory.arrays[buffer].nbytes
                assert isinstance(argument, TensorArgument)
                locators.append((position, argument.locator(self._values[position], region, size)))

        @lru_cache(_REMEMBERED_PLACES)
        def linked(*shifts: tuple[int, int]) -> Action:
            starts = dict(shifts)
            return link({tag: (buffer, starts.get(n, 0)) for tag, (n, buffer) in self._buffers.items()})

        variables = at.core.variables
        return lambda: linked(*[(position, locate(variables)) for position, locate in locators])()


def link_by_place(at: CoreSite, values: Sequence[Any], link: Callable[[Work], Action]) -> Action:
    operands = Operands(at, values)
    work = operands.plan
    assert isinstance(work, Work)

    def link_placed(placement: Placement) -> Action:
        placed = placed_work(work, placement)
        placed.faults = [*placed.faults, *overlaps(placed, at.site.shown, Buffer)]
        return link(placed)

    return operands.link(work.regions, link_placed)


def placed_region(region: AnyRegion, placement: Placement) -> AnyRegion:
    moved = copy.copy(region)
    moved.owner, shift = placement[region.owner]
    moved.offset += shift
    return moved


def placed_work(work: Work, placement: Placement) -> Work:
    # A region that has two roles must stay one object.
    regions = (*work.regions, *work.written_early)
    moved = {each: placed_region(each, placement) for each in regions if each.owner in placement}

    def each_of(regions: Sequence[Region]) -> list[Region]:
        return [moved.get(region, region) for region in regions]

    narrow = work.narrow
    return replace(
        work,
        inputs=each_of(work.inputs),
        outputs=each_of(work.outputs),
        scratch=each_of(work.scratch),
        read_early=each_of(work.read_early),
        read_between=each_of(work.read_between),
        written_early=each_of(work.written_early),
        narrow=(lambda indices: placed_work(narrow(indices), placement)) if narrow else None,
    )
