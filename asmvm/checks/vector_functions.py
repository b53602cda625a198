"""Races inside a vector function. To the other pipes, the whole function is one instruction.

Each access has a bit. A set of them, as an integer, flows along register dependences and fences,
and says which accesses are complete before an instruction.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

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

Record = tuple[int, int, int, "Accessor", Trips]
"""An access: its number, its first byte, a bit for each of its bytes from there, and its moment."""


class Dependences(State):
    """What precedes a register's value, and what precedes or is a reader of that value."""

    __slots__ = ("of_readers", "of_value")

    def __init__(self) -> None:
        self.of_value = self.of_readers = 0


class Accessor(NamedTuple):
    site: Issue
    tile: DeclaredTile
    kind: AccessKind

    @property
    def writes(self) -> bool:
        return self.kind.endswith("store")


class Function(State):
    """The vector function that a core's pipe is running."""

    def __init__(self, checker: Checker, core: Core, pipe: Pipe) -> None:
        self.checker, self.core, self.pipe = checker, core, pipe
        self.registers: dict[object, Dependences] = {}
        self.loads: dict[int, dict[Hashable, Record]] = {}
        self.stores: dict[int, dict[Hashable, Record]] = {}
        self.touched: dict[Accessor, tuple[Trips, list[tuple[int, int]]]] = {}
        self.done = dict.fromkeys(_KINDS, 0)
        self.fenced = dict.fromkeys(_KINDS, 0)
        self._watchers: Cache[Hashable, Watcher] = Cache()
        self.restart()

    def restart(self) -> None:
        self.count = 0
        for table in (self.loads, self.stores, self.touched):
            table.clear()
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
        self, accessor: Accessor, data: Sequence[Lanes], masks: Sequence[Lanes] = ()
    ) -> Callable[[int, int, Trips], None]:
        """Accesses that use the same data register are ordered, whether they read it or write it."""
        kind, writes, registers, controls = accessor.kind, accessor.writes, self._of(data), self._of(masks)
        own = self.stores if writes else self.loads
        tables = (self.stores, self.loads) if writes else (self.stores,)
        is_checked, is_scalar = self.core.block.program.sync != "auto", kind.startswith("scalar")
        touched, done, fenced, site = self.touched, self.done, self.fenced, accessor.site

        def access(start: int, covered: int, trips: Trips) -> None:
            before = fenced[kind]
            if is_scalar:
                before |= done["scalar load"] | done["scalar store"]
            for register in registers:
                before |= register.of_value | register.of_readers
            for register in controls:
                before |= register.of_value
            number, self.count = self.count, self.count + 1
            if covered:
                (touched.get(accessor) or touched.setdefault(accessor, (trips, [])))[1].append(
                    (start, covered)
                )
            if covered and is_checked:
                record = number, start, covered, accessor, trips
                for bucket in range(
                    start >> _BUCKET_BITS, (start + covered.bit_length() - 1 >> _BUCKET_BITS) + 1
                ):
                    for table in tables:
                        if bucket in table:
                            for earlier in table[bucket].values():
                                if not before >> earlier[0] & 1:
                                    self._compare(earlier, record)
                    (own.get(bucket) or own.setdefault(bucket, {}))[site, start, covered] = record
            before |= 1 << number
            done[kind] |= before
            for register in (*registers, *controls) if writes else ():
                register.of_readers |= before
            for register in () if writes else registers:
                register.of_value = before

        return access

    def _compare(self, earlier: Record, later: Record) -> None:
        low = min(earlier[1], later[1])
        shared = earlier[2] << earlier[1] - low & later[2] << later[1] - low
        if not shared:
            return
        first, second = (Moment(each[3].site, each[4], self.pipe.agent) for each in (earlier, later))
        one, other, address = earlier[3], later[3], low + (shared & -shared).bit_length() - 1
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
        for accessor, (trips, accesses) in self.touched.items():
            key = accessor, tuple(accesses)
            watch = self._watchers.get(key) or self._watchers.keep(key, self._watcher(accessor, accesses))
            watch(trips, 0)
        self.restart()

    def _watcher(self, accessor: Accessor, accesses: list[tuple[int, int]]) -> Watcher:
        region = _region(accessor.tile, accesses)
        work = Work(None, [], [region]) if accessor.writes else Work(None, [region], [])
        work.barrier_after = True
        return self.checker.watcher(self.core, self.pipe, accessor.site, work)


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
