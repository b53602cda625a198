"""What the shadows must hold for a trace to be judged as it was when it was recorded."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from asmvm.checks.checker import Checker
from asmvm.checks.races.accesses import Access, Use, precedes
from asmvm.checks.races.cells import Cell, Footprint, Holding, Shadow, is_on_chip
from asmvm.checks.races.global_memory import BufferHistory
from asmvm.checks.races.on_chip import MOST_CELLS
from asmvm.checks.races.stripes import Stripe, StripeIndex, covers, first_shared, stripes_of
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Work

Holdings = tuple[Any, ...]
contents_of = attrgetter("holding", "owner", "displaced", "sharers", "trail")
Group = int
"""The cells that lie in the same footprints of a trace. It has a bit for each of those."""


class Mismatch(Exception):
    """Stepping might find or change something that the trace does not."""


class CellGroups:
    """The cells that some works touch. A cell that is split later leaves both halves in its group."""

    def __init__(self, shadow: Shadow, works: Sequence[Work], uses: Sequence[Use]) -> None:
        self.shadow = shadow
        touched = [*[work.regions for work in works], *[(*use.reads, *use.writes) for use in uses]]
        footprints = {id(each): shadow.footprint(each) for each in filter(is_on_chip, chain(*touched))}
        self._bits = {each: 1 << n for n, each in enumerate(dict.fromkeys(footprints.values()))}
        self._bit_of = {region: self._bits[footprint] for region, footprint in footprints.items()}
        self._written: list[Footprint] = [
            footprints[id(region)] for use in uses for region in use.writes if is_on_chip(region)
        ]
        self.verified: object = None
        """The `contents_version` at which the cells last held what they must. No replay changes it."""
        self._merges = shadow.merges
        self._lists: dict[tuple[Group, ...], list[Cell]] = {}
        self._settled: dict[Group, list[Holdings]] = {}
        """What the cells of each group may hold: the works have been seen to leave that as it is."""
        self._regroup()

    def within(self, regions: Sequence[Region]) -> list[Group]:
        bits = sum({self._bit_of.get(id(each), 0) for each in regions})
        return [group for group in self._groups if group & bits]

    def orders_writes(self, group: Group) -> bool:
        return self._groups[group][0].space.orders_writes

    def cells(self, groups: Sequence[Group]) -> list[Cell]:
        """A list that `verify` keeps up to date."""
        return self._lists.setdefault(tuple(groups), [cell for each in groups for cell in self._groups[each]])

    def settle(self, works: Sequence[Work], before: dict[Cell, Holdings]) -> None:
        """The works have just run. They must have read only defined data, and have changed no contents."""
        undefined = set()
        for group, cells in self._groups.items():
            settled = self._settled[group] = []
            for cell in cells:
                if (contents := contents_of(cell)) != before.get(cell) or cell.holding is Holding.MIXED:
                    raise Mismatch
                settled += [contents] * (contents not in settled)
                if cell.holding is Holding.UNDEFINED:
                    undefined.add(group)
        for work in works:
            if not undefined.isdisjoint(self.within(work.inputs)):
                raise Mismatch
            undefined.difference_update(self.within(work.outputs))
            undefined.update(self.within(work.scratch))

    def verify(self) -> None:
        if self._version is not self.shadow.version:
            self._regroup()
        for group, settled in self._settled.items():
            for cell in self._groups[group]:
                if contents_of(cell) not in settled:
                    raise Mismatch
        self.verified = self.shadow.contents_version

    def _regroup(self) -> None:
        # After a merge, looking up a footprint could split a cell sooner than stepping does.
        if self.shadow.merges != self._merges:
            raise Mismatch
        bits: dict[Cell, Group] = {}
        for footprint, bit in self._bits.items():
            footprint.refresh(self.shadow)
            for cell in footprint.cells:
                bits[cell] = bits.get(cell, 0) | bit
        if any(len(footprint.cells) > MOST_CELLS for footprint in self._written):
            raise Mismatch
        self._version = self.shadow.version
        self._groups: dict[Group, list[Cell]] = {}
        for cell, group in bits.items():
            self._groups.setdefault(group, []).append(cell)
        for groups, cells in self._lists.items():
            cells[:] = [cell for group in groups for cell in self._groups[group]]


class GlobalAccess(NamedTuple):
    """One stripe that a work touches in a buffer that can be written. It moves, so it is judged each time."""

    history: BufferHistory
    stripe: Stripe
    kind: str
    """`read`, `write` or `update`."""
    rivals: list[StripeIndex[Access]]
    """The records that it can conflict with."""

    def may_conflict(self, other: "GlobalAccess") -> bool:
        return self.history is other.history and (self.kind != other.kind or self.kind == "write")

    def require_ordered(self, stripe: Stripe, access: Access) -> list[Callable[[], None]]:
        """For a write, it gives what removes each record that the write covers."""
        removals: list[Callable[[], None]] = []
        for index in self.rivals:
            for other, key, earlier, _ in index.meeting(stripe) if stripe[0] < index.end else ():
                if not precedes(earlier, access):
                    raise Mismatch
                if self.kind == "write" and covers(stripe, other):
                    removals.append(partial(index.remove, other, key))
        return removals


def global_accesses(checker: Checker, use: Use, atomic: bool) -> list[GlobalAccess]:
    accesses = []
    for buffer, region, writes in checker.global_regions(use, atomic):
        history, kind = checker.histories[buffer], "read" if not writes else "update" if atomic else "write"
        indices = {"write": history.writes, "read": history.reads, "update": history.atomics}
        rivals = [index for other, index in indices.items() if other != kind or kind == "write"]
        accesses += [GlobalAccess(history, stripe, kind, rivals) for stripe in stripes_of(region)]
    return accesses


def require_disjoint(a: Stripe, b: Stripe) -> None:
    if first_shared(a, b) is not None:
        raise Mismatch


def doubtful_loads(checker: Checker, work: Work) -> list[tuple[BufferHistory, Stripe]]:
    """What it reads in global memory that nothing may have written."""
    return [
        (checker.histories[region.owner], stripe)
        for region in work.inputs
        if isinstance(region.owner, Buffer) and not checker.memory.starts_defined(region.owner)
        for stripe in stripes_of(region)
    ]
