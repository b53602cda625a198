"""Tells the tiles that are meant to share bytes from those that a memory planner merely put together.

A compiler declares a tile for each value, so an address alone says nothing: the flow of data must.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from asmvm_pto.accesses import Access, Branches, Declaration, Event, Loop
from asmvm_pto.values import Storage, Tile

_DEEPEST_REPEATED_LOOP = 6
"""Following each loop twice doubles the work, so deeper loops come round only with those around them."""


class Span(NamedTuple):
    """A stretch of bytes."""

    origin: str
    """What it is counted from: a memory, or an address in it that is computed at run time."""
    start: int
    stop: int

    def meets(self, other: "Span") -> bool:
        return self.start < other.stop and other.start < self.stop and self.origin == other.origin

    def without(self, other: "Span") -> "list[Span]":
        if not self.meets(other):
            return [self]
        parts = self._replace(stop=other.start), self._replace(start=other.stop)
        return [part for part in parts if part.start < part.stop]


class Families:
    """Disjoint sets of tiles."""

    def __init__(self) -> None:
        self._parents: dict[Storage, Storage] = {}

    def of(self, tile: Storage) -> Storage:
        while parent := self._parents.get(tile):
            self._parents[tile] = self._parents.get(parent, parent)
            tile = parent
        return tile

    def join(self, one: Storage, other: Storage) -> None:
        if (one := self.of(one)) is not (other := self.of(other)):
            self._parents[one] = other


_Regions = tuple[object, ...]
"""The open trips and branches, outermost first."""


@dataclass(eq=False)
class _Value:
    """What one instruction wrote."""

    tile: Storage
    regions: _Regions
    sources: set[Storage]
    """The tiles that it is computed from, at any remove."""
    updates: set[Storage]
    """Those that it replaces by working in place."""
    is_read: bool = False


_Contents = dict[tuple[Span, _Value], None]
"""An ordered set of the values that some bytes may hold."""


def find_families(events: Sequence[Event], tiles: Sequence[Storage], spans: dict[Storage, Span]) -> Families:
    flow = _Flow(spans)
    for tile in tiles:
        for other in (*tile.shares[:1] * tile.is_view, *tile.copied_onto):
            flow.families.join(tile, other)
        for choice in _choices(tile, flow.spans):
            flow.families.join(tile, choice)
    flow.follow(events, ())
    for tile, value in flow.updates:
        # If the result is read under its own name too, the program wanted both values.
        if not value.is_read:
            flow.families.join(tile, value.tile)
    return flow.families


def _choices(chosen: Storage, spans: dict[Storage, Span]) -> list[Storage]:
    """Two that are live together and overlap in part stay apart, so that the overlap is reported."""
    kept = list(chosen.choices)
    for first, second in [chosen.choices] if chosen.has_live_choices else ():
        one, other = spans.get(first), spans.get(second)
        if one and other and one != other and one.meets(other):
            kept.remove(second)
    return kept


def _is_part(tile: Tile) -> bool:
    form = tile.storage.format
    return tile.starts is not None and [each.constant for each in tile.valid] != [form.rows, form.columns]


class _Flow:
    """Follows which values reach each read."""

    def __init__(self, spans: dict[Storage, Span]) -> None:
        self.spans, self.families = spans, Families()
        self.updates: list[tuple[Storage, _Value]] = []
        """The tiles that are read straight after another was computed from them in place."""
        self._contents: _Contents = {}
        self._declared_in: dict[Storage, _Regions] = {}
        self._viewed: dict[Storage, list[_Value]] = {}
        """For each tile with no value yet, the unread values that filled its bytes when it was declared."""
        self._parts: dict[Storage, set[Span]] = {}
        """For each view of several smaller tiles, their bytes."""
        self._loops = 0

    def follow(self, events: Sequence[Event], regions: _Regions) -> None:
        for event in events:
            match event:
                case Declaration(tile) if tile in self.spans:
                    self._declared_in[tile] = regions
                    self._viewed[tile] = [v for v in self._values_in(tile) if self._is_unread_in(v, tile)]
                case Access(reads, writes):
                    self._access(reads, writes, regions)
                case Loop(body):
                    self._loop(body, regions)
                case Branches():
                    self._branches(event, regions)

    def _loop(self, body: Sequence[Event], regions: _Regions) -> None:
        before = self._contents
        self._loops += 1
        for _ in range(2 if self._loops <= _DEEPEST_REPEATED_LOOP else 1):
            self.follow(body, (*regions, object()))
        self._loops -= 1
        self._contents = before | self._contents

    def _branches(self, branches: Branches, regions: _Regions) -> None:
        before, viewed, ends = self._contents, self._viewed, []
        still_empty: dict[Storage, list[_Value]] = {}
        for branch in branches:
            self._contents, self._viewed = before, dict(viewed)
            self.follow(branch, (*regions, object()))
            ends.append(self._contents)
            still_empty |= self._viewed
        self._contents, self._viewed = ends[0] | ends[1], still_empty
        # Results that both branches leave unread in the same bytes are one result.
        first, second = ([v for span, v in end if (span, v) not in before and not v.is_read] for end in ends)
        for one in first:
            for other in second:
                if min(len(one.regions), len(other.regions)) > len(regions) and self._is_unread_in(
                    other, one.tile
                ):
                    self.families.join(one.tile, other.tile)

    def _is_unread_in(self, value: _Value, tile: Storage) -> bool:
        return not value.is_read and self.spans[value.tile] == self.spans[tile]

    def _values_in(self, tile: Storage) -> list[_Value]:
        span = self.spans[tile]
        return list(dict.fromkeys(value for held, value in self._contents if held.meets(span)))

    def _named(self, operands: Iterable[Tile]) -> list[Storage]:
        """The tiles with addresses that these may stand for."""
        named = (tile for operand in operands for tile in (operand.storage, *operand.storage.shares))
        return [tile for tile in dict.fromkeys(named) if tile in self.spans]

    def _access(self, reads: Sequence[Tile], writes: Sequence[Tile], regions: _Regions) -> None:
        inputs = self._named(reads)
        read = [value for tile in inputs for value in self._read(tile, regions)]
        sources = set(inputs).union(*(value.sources for value in read), (value.tile for value in read))
        for value in read:
            value.is_read = True
        for operand in writes:
            tiles = self._named([operand])
            for tile in tiles:
                span = self.spans[tile]
                replaced = [value for value in read if self.spans[value.tile] == span]
                updates = {each for value in replaced for each in (value.tile, *value.updates)}
                is_part = _is_part(operand)
                if is_part:
                    updates |= self._continued(tile)
                is_whole = len(tiles) == 1 and not is_part
                self._contents = {
                    (part, value): None
                    for held, value in self._contents
                    for part in (held.without(span) if is_whole or value.tile is tile else [held])
                }
                self._contents[span, _Value(tile, regions, sources, updates)] = None
                self._viewed.pop(tile, None)
                self._parts.pop(tile, None)

    def _continued(self, tile: Storage) -> set[Storage]:
        """The tiles that a write to a part of this one updates. Unread values are one piecemeal result."""
        values = [value for value in self._values_in(tile) if self.spans[value.tile] == self.spans[tile]]
        for value in values:
            if not value.is_read and tile in self._viewed:
                self.families.join(tile, value.tile)
        return {value.tile for value in values} if tile in self._viewed else set()

    def _read(self, tile: Storage, regions: _Regions) -> list[_Value]:
        """The values that the read is meant to see, whose tiles become aliases of this one."""
        meant = values = self._values_in(tile)
        if tile not in self._viewed:
            meant = [value for value in values if self._is_meant_for(value, tile, regions)]
        elif (viewed := self._viewed[tile]) and all(v.regions == self._declared_in[tile] for v in values):
            # Nothing else would read what it was declared on, so a later write has destroyed that.
            meant = [value for value in viewed if not value.is_read] or values
        if tile in self._viewed and len(parts := {self.spans[value.tile] for value in meant}) > 1:
            self._parts[tile] = {part for part in parts if not part.without(self.spans[tile])} - {
                self.spans[tile]
            }
        if meant:
            self._viewed.pop(tile, None)
        for value in meant:
            self.families.join(tile, value.tile)
        return meant

    def _is_meant_for(self, value: _Value, tile: Storage, regions: _Regions) -> bool:
        """Whether it is the tile's own, or the next value of it that a trip or a branch hands on."""
        family = self.families.of(tile)
        if self.families.of(value.tile) is family or self.spans[value.tile] in self._parts.get(tile, ()):
            return True
        if self.spans[value.tile] != self.spans[tile]:
            return False
        is_update = any(self.families.of(each) is family for each in value.updates)
        if regions[: len(value.regions)] == value.regions:
            if is_update:
                self.updates.append((tile, value))
            return False
        if is_update:
            return True
        if value.is_read:
            return False
        is_derived = any(self.families.of(each) is family for each in value.sources)
        return is_derived or len(self._declared_in[value.tile]) > len(self._declared_in[tile])
