"""Links the loads and stores whose bytes do not lie side by side."""

import numpy as np

from asmvm.diagnostics.model import Fault
from asmvm.hardware.moments import Trips
from asmvm.hardware.registers import contents_of
from asmvm.machine.execute.register_memory import Move, Mover, outside
from asmvm.machine.execute.register_sites import registers_of
from asmvm.model.dtypes import Array
from asmvm.model.register_work import Scattered


class Gatherer(Mover):
    def scattered(self, plan: Scattered) -> Move:
        tile, memory = plan.at.tile, self.core.memory(plan.at.tile.space)
        data, guides = contents_of(self.core, plan.data.register).bytes, [self.view(x) for x in plan.guides]
        function = self.function
        accessor = self.accessor(
            tile, "vector store" if plan.writes else "vector load", registers_of([plan.data]), *plan.guides
        )
        if function:
            function.taints.registers(plan.data, *plan.guides)

        def move(base: int, start: int, trips: Trips) -> None:
            moment = self.moment(trips)
            if function and (trail := function.taints.doubt(plan.guides, plan.flow, self.view)):
                raise trail.fault("this finds its addresses from undefined data")
            offsets = plan.locate(*guides)
            moved = np.flatnonzero(offsets >= 0)
            addresses, end = start + offsets[moved], base + tile.layout.size
            if moved.size and (reach := int(addresses.max()) + 1) > (end if plan.writes else memory.size):
                raise outside(tile, start - base, reach - start)
            if function and accessor:
                function.trace.append(accessor)
                accessor.records.append((*_covered(addresses[addresses < end], start), trips))
                (function.taints.scatter if plan.writes else function.taints.gather)(
                    plan, moment, moved, addresses
                )
            if plan.writes:
                memory[addresses] = data[moved]
                if (memory[addresses] != data[moved]).any():
                    raise Fault(
                        "operand",
                        f"two lanes store different values to one place in `{tile.name}`",
                        help="the chip keeps either of them; mask one off, or give each a place of its own",
                        at=tile.name,
                    )
            else:
                data.fill(0)
                data[moved] = memory[addresses]

        return move


def _covered(addresses: Array, start: int) -> tuple[int, int]:
    """The first byte, and a bit for each byte from there."""
    if not addresses.size:
        return start, 0
    first = int(addresses.min())
    touched = np.zeros(int(addresses.max()) + 1 - first, bool)
    touched[addresses - first] = True
    return first, int.from_bytes(np.packbits(touched, bitorder="little").data, "little")
