"""Checks a vector function when it ends. To the other pipes, the whole function is one instruction.

While it runs, its instructions only log themselves. Most functions are then cleared by where their accesses
lie, and their order is never worked out. Nor is it for one that repeats a run which had no race. Only one
race is shown for each pair of instructions.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from asmvm.checks import fixes
from asmvm.checks.checker import Checker, Watcher
from asmvm.checks.definedness.registers import RegisterTaints
from asmvm.checks.races.register_order import Accessor, Record, Step, races
from asmvm.checks.races.register_uses import Use, blocks_on, partial_uses
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment, Trips
from asmvm.hardware.pipes import Pipe
from asmvm.model.dtypes import BYTE, Array
from asmvm.model.layout import BLOCK_BYTES
from asmvm.model.regions import Region
from asmvm.model.register_work import AccessKind, Fence
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Work
from asmvm.program.sites import Issue
from asmvm.support.state import Cache, State


@dataclass
class _Path:
    """The steps that a run of a function took, and what follows from them alone. Most runs repeat one."""

    trace: list[Step]
    chosen: dict[int, int]
    accessors: list[Accessor]
    uses: list[Use]
    race_free: Cache[tuple[Watcher, ...], bool] = field(default_factory=Cache)
    """By the watchers of a run, each of which stands for one accessor's accesses, in order."""


class Function(State):
    """The vector function that a core's pipe is running."""

    def __init__(self, checker: Checker, core: Core, pipe: Pipe) -> None:
        self.checker, self.core, self.pipe = checker, core, pipe
        self.taints = RegisterTaints(checker.contents(core))
        self.trace: list[Step] = []
        self.blocks = core.block.program.arch.vector_bytes // BLOCK_BYTES
        self._chosen: dict[int, int] = {}
        """By position in `trace`: the blocks of its registers that a step takes, unless it takes all."""
        self.accessors: dict[Hashable, Accessor] = {}
        self._footprints: Cache[Hashable, tuple[range, Watcher | None]] = Cache()
        self._paths: Cache[tuple[Step, int], _Path] = Cache()
        """The latest, by first step and length."""

    def restart(self) -> None:
        self._reset(self._active())

    def _reset(self, active: Sequence[Accessor]) -> None:
        for accessor in active:
            accessor.records.clear()
        self.trace.clear()
        self._chosen.clear()
        self.taints.restart()

    def _active(self) -> list[Accessor]:
        return [step for step in dict.fromkeys(self.trace) if isinstance(step, Accessor)]

    def accessor(
        self,
        site: Issue,
        tile: DeclaredTile,
        kind: AccessKind,
        registers: tuple[Hashable, ...],
        masks: tuple[Hashable, ...] = (),
    ) -> Accessor:
        """For each access, add this to `trace` and a record to its `records`."""
        key = site, tile, kind, registers, masks
        return self.accessors.setdefault(key, Accessor(*key))

    def choose(self, active: Array) -> None:
        """The latest step takes only these lanes of its registers."""
        if (taken := blocks_on(active, self.blocks)) != (1 << self.blocks) - 1:
            self._chosen[len(self.trace) - 1] = taken

    def end(self) -> None:
        if not self.trace:
            return self.restart()
        path = self._path()
        for load, index, used in path.uses:
            start, loaded, when = load.records[index]
            load.records[index] = start, loaded & used, when
        hulls: dict[Accessor, range] = {}
        watchers = []
        for accessor in path.accessors:
            starts, covered, trips = zip(*accessor.records, strict=True)
            key = accessor, starts, covered
            hull, watch = self._footprints.get(key) or self._footprints.keep(key, self._footprint(accessor))
            if watch:
                hulls[accessor] = hull
                watchers.append(watch)
                watch(trips[0], 0)
        if self.core.block.program.sync != "auto" and not path.race_free.get(tuple(watchers)):
            found = list(races(self.trace, suspects)) if (suspects := _suspects(hulls)) else []
            path.race_free.keep(tuple(watchers), not found)
            for race in found:
                self._report(*race)
        return self._reset(path.accessors)

    def _path(self) -> _Path:
        trace, chosen = self.trace, self._chosen
        key = trace[0], len(trace)
        path = self._paths.get(key)
        if path and path.trace == trace and path.chosen == chosen:
            return path
        uses = list(partial_uses(trace, chosen, self.blocks)) if chosen else []
        return self._paths.keep(key, _Path(trace.copy(), chosen.copy(), self._active(), uses))

    def _footprint(self, accessor: Accessor) -> tuple[range, Watcher | None]:
        """From the lowest byte that it touched to the highest, and their check against the other pipes."""
        accesses = sorted({(start, covered) for start, covered, _ in accessor.records if covered})
        if not accesses:
            return range(0), None
        region = _region(accessor.tile, accesses)
        work = Work(None, [], [region]) if accessor.writes else Work(None, [region], [])
        work.barrier_after = True
        order = self.checker.watcher(self.core, self.pipe, accessor.site, work, has_flow=False)
        contents = self.taints.contents

        def watch(trips: Trips, shift: int) -> None:
            if accessor.writes:
                contents.written_in_place(region, self.taints.stored.get(accessor.tile))
            else:
                contents.check_owner(region, Moment(accessor.site, trips, self.pipe.agent))
            order(trips, shift)

        return range(*region.span), watch

    def _report(self, one: Accessor, earlier: Record, other: Accessor, later: Record, address: int) -> None:
        first = Moment(one.site, earlier[2], self.pipe.agent)
        second = Moment(other.site, later[2], self.pipe.agent)
        spelling = self.core.block.program.spelling
        advice = fixes.add_before(spelling, other.site.location, Fence([one.kind], [other.kind]))
        fault = Fault(
            "race",
            f"{other.site.shown} {'writes' if other.writes else 'reads'} `{other.tile.name}` while "
            f"{one.site.shown} may still be {'writing' if one.writes else 'reading'} the same bytes",
            help=advice.text,
            fixes=advice.fixes,
            label=second.label(f"a {other.kind}"),
            notes=first.notes(f"a {one.kind}"),
        )
        fault.remark(
            f"both touch {other.tile.space.name.upper()} {address:#x}; inside a VF, "
            f"only `{spelling.role('fence')}` or a dependence through registers orders two accesses"
        )
        self.checker.findings.between(second, first, fault.code, lambda: fault)


def _suspects(hulls: dict[Accessor, range]) -> list[Accessor]:
    return [
        accessor
        for accessor, hull in hulls.items()
        if any(
            other is not accessor
            and (accessor.writes or other.writes)
            and max(hull.start, theirs.start) < min(hull.stop, theirs.stop)
            for other, theirs in hulls.items()
        )
    ]


def _region(tile: DeclaredTile, ascending: Sequence[tuple[int, int]]) -> Region:
    low = high = ascending[0][0]
    for start, covered in ascending:
        if start > high or covered & (covered + 1):
            break
        high = max(high, start + covered.bit_length())
    else:
        return Region(tile, BYTE, (high - low,), low, ((high - low, 1),))
    every = 0
    for start, covered in ascending:
        every |= covered << start - low
    packed = np.frombuffer(every.to_bytes(-(-every.bit_length() // 8), "little"), np.uint8)
    picks = np.flatnonzero(np.unpackbits(packed, bitorder="little"))
    # The rows of a tile are the usual case, and strides are far cheaper to look up than picks.
    gaps = np.flatnonzero(np.diff(picks) > 1)
    width = int(gaps[0]) + 1 if gaps.size else picks.size
    if picks.size % width == 0:
        rows, stride = picks.size // width, int(picks[width % picks.size] - picks[0])
        if np.array_equal(picks.reshape(rows, width), picks[:width] + stride * np.arange(rows)[:, None]):
            return Region(tile, BYTE, picks.shape, low + int(picks[0]), ((rows, stride), (width, 1)))
    return Region(tile, BYTE, picks.shape, low, picks=picks)
