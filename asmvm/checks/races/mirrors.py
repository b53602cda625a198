"""Lets two cores that run one program copy the same bits to the same bytes of a third core's memory."""

from collections.abc import Callable, Hashable

from asmvm.checks.races.accesses import Access, agent_of, precedes
from asmvm.checks.races.on_chip import OnChipCheck
from asmvm.hardware.moments import Trips
from asmvm.hardware.pipes import Pipe
from asmvm.support.state import State


class Mirrors(State):
    def __init__(self) -> None:
        self.latest: dict[Hashable, tuple[Access, tuple[Access, ...]]] = {}
        """For each instruction and destination, its latest write, and the accesses that this hid."""

    def watcher(
        self, check: OnChipCheck, pipe: Pipe, is_there: Callable[[], bool]
    ) -> Callable[[Trips], None]:
        """For a `check` of one write. `is_there` says whether the destination has its bits already."""
        write, use = check.watcher(pipe), check.use
        key = use.site.pc, use.writes[0].geometry()

        def watch(trips: Trips) -> None:
            check.refresh()
            cells = check.written
            first, hidden = self.latest.get(key, (None, ()))
            coming: Access = pipe.stamp, pipe.mask, pipe.known, use, trips, pipe.agent, pipe.far
            # Either copy may arrive first, so each has to follow whatever came before both.
            is_mirror = (
                first is not None
                and agent_of(first).core_key != pipe.agent.core_key
                and all(cell.write is first for cell in cells)
                and all(precedes(each, coming) for each in hidden)
                and is_there()
            )
            if is_mirror:
                for cell in cells:
                    cell.write = None
            found = {id(each): each for cell in cells for each in (cell.write, *cell.reads.values()) if each}
            write(trips)
            check.refresh()
            if first and is_mirror:
                # Like a read, the first copy is now in the way only of a later write.
                for cell in cells:
                    cell.reads[key] = first
            if cells and (made := cells[0].write):
                self.latest[key] = made, (*found.values(), *hidden * is_mirror)

        return watch
