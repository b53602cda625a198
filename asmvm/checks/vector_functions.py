"""Races inside a vector function. To the other pipes, the whole function is one instruction.

Each access has a bit. A set of them, as an integer, flows along register dependences and fences,
and says which accesses are complete before an instruction.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from asmvm.checks.checker import Checker, Watcher
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment, Trips
from asmvm.hardware.pipes import Pipe
from asmvm.model.dtypes import BYTE
from asmvm.model.program import Issue
from asmvm.model.regions import Region
from asmvm.model.register_work import AccessKind, Fence, Lanes
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Work
from asmvm.state import Cache, State

_BUCKET_BITS = 8
_KINDS: tuple[AccessKind, ...] = ("vector load", "vector store", "scalar load", "scalar store")

_MOST_UNJUDGED = 4096
"""Each access keeps a set as long as the function so far, until it is judged."""

Record = tuple[int, int, int, int, Trips]
"""An access: its first byte, a bit for each of its bytes from there, its own bit's number, the set
of accesses that precede it (all, once it is judged), and its trips."""


class Dependences(State):
    """What precedes a register's value, and what precedes or is a reader of that value."""

    __slots__ = ("of_readers", "of_value")

    def __init__(self) -> None:
        self.of_value = self.of_readers = 0


@dataclass(eq=False)
class Accessor(State):
    """A load or store, and its accesses in the current function."""

    site: Issue
    tile: DeclaredTile
    kind: AccessKind
    records: list[Record] = field(default_factory=list)

    @property
    def writes(self) -> bool:
        return self.kind.endswith("store")

    @property
    def hull(self) -> range:
        """The bytes from its lowest to its highest, or a few more."""
        starts, covered, *_ = zip(*self.records, strict=True)
        return range(min(starts), max(starts) + max(covered).bit_length())


class Function(State):
    """The vector function that a core's pipe is running."""

    def __init__(self, checker: Checker, core: Core, pipe: Pipe) -> None:
        self.checker, self.core, self.pipe = checker, core, pipe
        self.registers: dict[object, Dependences] = {}
        self.accessors: dict[Hashable, Accessor] = {}
        self.active: list[Accessor] = []
        self.done = dict.fromkeys(_KINDS, 0)
        self.fenced = dict.fromkeys(_KINDS, 0)
        self._watchers: Cache[Hashable, Watcher] = Cache()
        self.restart()

    def restart(self) -> None:
        self.count = 0
        while self.active:
            self.active.pop().records.clear()
        for kind in _KINDS:
            self.done[kind] = self.fenced[kind] = 0
        for register in self.registers.values():
            register.of_value = register.of_readers = 0

    def _of(self, operands: Sequence[Lanes]) -> list[Dependences]:
        return [self.registers.setdefault(lanes.register, Dependences()) for lanes in operands]

    def computing(self, inputs: Sequence[Lanes], outputs: Sequence[Lanes]) -> Callable[[], None]:
        sources, destinations = self._of(inputs), self._of(outputs)

        def compute() -> None:
            before = 0
            for register in sources:
                before |= register.of_value
            for register in destinations:
                before |= register.of_value | register.of_readers
            for register in sources:
                register.of_readers |= before
            for register in destinations:
                register.of_value = before

        return compute

    def fence(self, fence: Fence) -> None:
        for later in fence.later:
            for earlier in fence.earlier:
                self.fenced[later] |= self.done[earlier]

    def accessing(
        self,
        site: Issue,
        tile: DeclaredTile,
        kind: AccessKind,
        data: Sequence[Lanes],
        masks: Sequence[Lanes] = (),
    ) -> Callable[[int, int, Trips], None]:
        """Accesses that use the same data register are ordered, whether they read it or write it."""
        accessor = self.accessors.setdefault((site, tile, kind), Accessor(site, tile, kind))
        writes, records, done, fenced = accessor.writes, accessor.records, self.done, self.fenced
        registers, controls = self._of(data), self._of(masks)
        if kind.startswith("scalar"):
            registers = [self.registers.setdefault("the scalar unit", Dependences())]
        readers = (*registers, *controls)

        def access(start: int, covered: int, trips: Trips) -> None:
            before = fenced[kind]
            for register in registers:
                before |= register.of_value | register.of_readers
            for register in controls:
                before |= register.of_value
            self.count = number = self.count + 1
            if covered:
                if not records:
                    self.active.append(accessor)
                records.append((start, covered, number, before, trips))
            before |= 1 << number
            done[kind] |= before
            if writes:
                for register in readers:
                    register.of_readers |= before
            else:
                for register in registers:
                    register.of_value, register.of_readers = before, 0
            if not number % _MOST_UNJUDGED:
                self._judge()
                for each in self.active:
                    each.records[:] = [(*record[:3], -1, record[4]) for record in each.records]

        return access

    def _judge(self) -> None:
        """Most functions are cleared by where their accesses lie, or by how they are chained."""
        if self.core.block.program.sync == "auto":
            return None
        hulls = {accessor: accessor.hull for accessor in self.active}
        suspects = [
            accessor
            for accessor, hull in hulls.items()
            if any(
                (accessor.writes or other.writes)
                and max(hull.start, theirs.start) < min(hull.stop, theirs.stop)
                and (other is not accessor or not _is_ascending(accessor.records))
                for other, theirs in hulls.items()
            )
        ]
        ordered = sorted(
            ((record, each) for each in suspects for record in each.records), key=lambda e: e[0][2]
        )
        earlier = 0
        for record, _ in ordered:
            if earlier & record[3] != earlier:
                return self._replay(ordered)
            earlier |= 1 << record[2]
        return None

    def _replay(self, accesses: list[tuple[Record, Accessor]]) -> None:
        buckets: dict[int, dict[Hashable, tuple[Record, Accessor]]] = {}
        for record, accessor in accesses:
            start, covered, _, before, _ = record
            for bucket in range(
                start >> _BUCKET_BITS, (start + covered.bit_length() - 1 >> _BUCKET_BITS) + 1
            ):
                latest = buckets.setdefault(bucket, {})
                for earlier, other in latest.values():
                    if not before >> earlier[2] & 1 and (accessor.writes or other.writes):
                        self._compare(earlier, other, record, accessor)
                latest[accessor, start, covered] = record, accessor

    def _compare(self, earlier: Record, one: Accessor, later: Record, other: Accessor) -> None:
        low = min(earlier[0], later[0])
        shared = earlier[1] << earlier[0] - low & later[1] << later[0] - low
        if not shared:
            return
        first, second = (
            Moment(one.site, earlier[4], self.pipe.agent),
            Moment(other.site, later[4], self.pipe.agent),
        )
        address = low + (shared & -shared).bit_length() - 1
        kinds = ", ".join(
            each.kind.replace("vector", "vec").replace(" ", "_").upper() for each in (one, other)
        )
        fault = Fault(
            "race",
            f"{other.site.mnemonic} {'writes' if other.writes else 'reads'} `{other.tile.name}` while "
            f"{one.site.mnemonic} may still be {'writing' if one.writes else 'reading'} the same bytes",
            help=f"before line {other.site.location.line}, add\nmem_bar {kinds}",
            label=second.label(f"a {other.kind}"),
            notes=first.notes(f"a {one.kind}"),
        )
        fault.remark(
            f"both touch {other.tile.space.name.upper()} {address:#x}; inside a VF, "
            "only `mem_bar` or a dependence through registers orders two accesses"
        )
        self.checker.findings.between(second, first, fault.code, lambda: fault)

    def end(self) -> None:
        """Check all that each instruction touched against the other pipes."""
        self._judge()
        for accessor in self.active:
            key = accessor, *[record[:2] for record in accessor.records]
            watch = self._watchers.get(key) or self._watchers.keep(key, self._watcher(accessor))
            watch(accessor.records[0][4], 0)
        self.restart()

    def _watcher(self, accessor: Accessor) -> Watcher:
        region = _region(accessor.tile, [record[:2] for record in accessor.records])
        work = Work(None, [], [region]) if accessor.writes else Work(None, [region], [])
        work.barrier_after = True
        return self.checker.watcher(self.core, self.pipe, accessor.site, work)


def _is_ascending(records: list[Record]) -> bool:
    return all(a[0] + a[1].bit_length() <= b[0] for a, b in pairwise(records))


def _region(tile: DeclaredTile, accesses: list[tuple[int, int]]) -> Region:
    low, high = accesses[0][0], accesses[0][0]
    for start, covered in accesses:
        if not low <= start <= high or covered & (covered + 1):
            break
        high = max(high, start + covered.bit_length())
    else:
        return Region(tile, BYTE, (high - low,), low, ((high - low, 1),))
    low, every = min(start for start, _ in accesses), 0
    for start, covered in accesses:
        every |= covered << start - low
    packed = np.frombuffer(every.to_bytes(-(-every.bit_length() // 8), "little"), np.uint8)
    picks = np.flatnonzero(np.unpackbits(packed, bitorder="little"))
    return Region(tile, BYTE, picks.shape, low, picks=picks)
