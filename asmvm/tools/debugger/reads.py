"""Notices the instructions that read what `rwatch` watches."""

from collections.abc import Callable, Iterable

import numpy as np

from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.registers import contents_of
from asmvm.machine.events import Listener, RegisterEffect
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.machine.view import located
from asmvm.model.dtypes import BYTE
from asmvm.model.plans import Plan, ScalarLoad
from asmvm.model.regions import Region
from asmvm.model.register_work import Load, Scattered
from asmvm.model.symbols import Buffer
from asmvm.model.work import Work
from asmvm.program.arguments import Argument, StorageArgument
from asmvm.program.sites import Issue, Site
from asmvm.tools.debugger.places import Focus
from asmvm.tools.debugger.stops import ReadWatchpoint, Stop, once_placed

Meets = Callable[[Core, Region, int], bool]

_MOST_WATCHED = 1 << 24


class ReadWatcher(Listener):
    """Wraps every effect, since one may be queued already when a point is set."""

    def __init__(self, hit: Callable[[Stop], None]) -> None:
        self.points: list[ReadWatchpoint] = []
        self._hit = hit

    @property
    def sees_every_step(self) -> bool:
        return bool(self.points)

    def effect(self, core: Core, site: Issue, work: Work, effect: Effect) -> Effect:
        def watched(shift: int) -> None:
            effect(shift)
            if self.points:
                self._notice(core, site, work.inputs, shift)

        return watched

    def register_effect(self, core: Core, site: Site, plan: Plan, effect: RegisterEffect) -> RegisterEffect:
        if isinstance(plan, ScalarLoad):

            def load_scalar(element: Region) -> None:
                effect(element)
                if self.points:
                    self._notice(core, site, [element], 0)

            return load_scalar
        if not (isinstance(plan, Load) or (isinstance(plan, Scattered) and not plan.writes)):
            return effect

        def load(base: int, start: int, trips: object) -> None:
            # A gather may overwrite its own indices.
            read = _loaded(core, plan, base, start) if self.points else None
            effect(base, start, trips)
            if read:
                self._notice(core, site, [read], 0)

        return load

    def _notice(self, core: Core, site: Site, regions: Iterable[Region], shift: int) -> None:
        for point in self.points:
            if any(point.meets(core, region, shift) for region in regions):
                self._hit(
                    Stop("watchpoint", point, message=f"read by {site.shown} on line {site.location.line}")
                )


def _loaded(core: Core, plan: Load | Scattered, base: int, start: int) -> Region:
    """Without the bytes past the tile, which a later mask drops."""
    if isinstance(plan, Load):
        offsets = np.arange(plan.size)
    else:
        offsets = plan.locate(*[contents_of(core, each.register).view(each) for each in plan.guides])
    offsets = offsets[(offsets >= 0) & (start + offsets < base + plan.at.tile.layout.size)]
    return Region(plan.at.tile, BYTE, offsets.shape, start, picks=offsets)


def meeting(focus: Focus, text: str) -> Meets:
    """What a read watchpoint tests regions with."""
    if not isinstance(argument := focus.argument(text), StorageArgument):
        hint = "name a tile, a buffer, or a part of one; `watch` follows a register"
        raise Fault("operand", f"`{text}` is not in a memory", help=hint)
    placed = once_placed(focus, argument, _placed_meeting)
    return lambda core, region, shift: bool((meets := placed()) and meets(core, region, shift))


def _placed_meeting(focus: Focus, argument: Argument) -> Meets:
    watched, start = located(focus.machine, focus.core, argument)
    if watched.size > _MOST_WATCHED:
        raise Fault("limit", f"this has over {_MOST_WATCHED:,} elements", help="watch a window of it")
    home, size = _home(focus.core, watched), watched.dtype.size
    starts = np.sort(watched.element_offsets() + start)

    def meets(core: Core, region: Region, shift: int) -> bool:
        if not (region.size and watched.size) or _home(core, region) != home:
            return False
        shift *= isinstance(region.owner, Buffer)
        low, high = region.span
        if high + shift <= starts[0] or low + shift >= starts[-1] + size:
            return False
        read = region.element_offsets() + shift
        first = np.searchsorted(starts, read - size, side="right")
        return bool((first < np.searchsorted(starts, read + region.dtype.size)).any())

    return meets


def _home(core: Core, region: Region) -> object:
    """Equal for two regions in one memory. Cores go by number, since later blocks take over their objects."""
    if isinstance(region.owner, Buffer):
        return region.owner
    holder = core.holder(region.owner.space)
    return holder.block.index, holder.position, region.owner.space.name
