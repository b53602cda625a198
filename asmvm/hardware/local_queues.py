"""The queues within one core, and the event ids that they and the program have taken."""

import enum
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment, Trips
from asmvm.model.expressions import Variables
from asmvm.model.plans import Plan
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile, LocalQueue
from asmvm.model.work import FlagName
from asmvm.program.sites import Site
from asmvm.support.state import State


class Phase(enum.Enum):
    AVAILABLE = "free"
    HELD = "held"
    QUEUED = "enqueued"


class Slot(State):
    """One buffer of a queue. Its phase follows the order of issue."""

    def __init__(self, ring: "Ring", address: int, lock: int | None) -> None:
        self.ring, self.address, self.end = ring, address, address + ring.size
        self.lock = lock
        """The buffer id that hands it over, if flags do not."""
        self.phase = Phase.AVAILABLE if ring.queue.pipes else Phase.HELD
        self.since: tuple[Site, Trips] | None = None
        """What last changed its phase."""
        self.route: tuple[str, str] | None = None
        """The pipes between which it was last handed over."""
        self.flag: FlagName | None = None
        """What its last handover set, until that is waited for."""
        self.own_events: dict[tuple[str, str], int] = {}
        """The ids that it keeps for good, as in a queue of depth 0."""

    def changed(self, core: Core) -> Moment | None:
        return self.since and Moment(*self.since, core.scalar.agent)


class Ring(State):
    """What one pass over a queue's declaration has made."""

    def __init__(
        self, queue: LocalQueue, addresses: Sequence[int], size: int, first_lock: int | None, pool: int
    ) -> None:
        self.queue, self.size, self.pool = queue, size, pool
        self.slots = [
            Slot(self, address, None if first_lock is None else first_lock + number)
            for number, address in enumerate(addresses)
        ]
        self.cursor = 0
        """Where the search for a free slot starts."""
        self.enqueued: deque[Slot] = deque()

    def slot_at(self, address: int) -> Slot | None:
        return next((slot for slot in self.slots if slot.address <= address < slot.end), None)


class LocalQueues(State):
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self.rings: dict[int, Ring] = {}
        """By the number that a queue's name stands for."""
        self.given: dict[DeclaredTile, Slot] = {}
        """The slot that each tile was last given."""
        self.events: set[FlagName] = set()
        """The event ids that are taken."""
        self.handovers: list[Plan] | None = None
        """While an instruction is recorded: the flags, barriers and buffer ids that it uses."""

    def restart(self) -> None:
        self.rings.clear()
        self.given.clear()
        self.events.clear()

    def slots(self) -> Iterator[Slot]:
        return (slot for ring in self.rings.values() for slot in ring.slots)

    def given_to(self, tile: DeclaredTile) -> Slot | None:
        """The buffer in which a queue has put a tile, unless that has been moved since."""
        slot = self.given.get(tile)
        return slot if slot and slot.address == self._variables[tile.address_variable.index] else None

    def slot_of(self, region: Region) -> Slot | None:
        """The buffer that a region's tile was given, or else one in which the region starts."""
        tile = region.owner
        if not isinstance(tile, DeclaredTile):
            return None
        return self.given_to(tile.leader) or next(iter(self.slots_at(tile, region.offset)), None)

    def slots_at(self, tile: DeclaredTile, address: int) -> list[Slot]:
        """In the tile's memory. There are several where pools share bytes."""
        rings = [ring for ring in self.rings.values() if ring.queue.space is tile.space]
        return [slot for ring in rings if (slot := ring.slot_at(address))]

    def pending_flags(self) -> set[FlagName]:
        """Those that a queue has set, and will wait for itself."""
        return {slot.flag for slot in self.slots() if slot.flag}

    def state(self) -> "QueueState":
        positions = {slot: position for position, slot in enumerate(self.slots())}
        rings = [
            (number, ring.queue, ring.size, ring.pool, *[(slot.address, slot.lock) for slot in ring.slots])
            for number, ring in self.rings.items()
        ]
        return QueueState(
            tuple(rings),
            tuple(
                [(ring.cursor, *map(positions.__getitem__, ring.enqueued)) for ring in self.rings.values()]
            ),
            tuple([(slot.phase, slot.route, slot.flag, *slot.own_events.items()) for slot in positions]),
            tuple([(tile, positions.get(slot, slot)) for tile, slot in self.given.items()]),
            frozenset(self.events),
        )

    def restore(self, state: "QueueState") -> None:
        """Take on a state of the same rings."""
        slots = list(self.slots())
        for ring, (cursor, *enqueued) in zip(self.rings.values(), state.orders, strict=True):
            ring.cursor, ring.enqueued = cursor, deque([slots[number] for number in enqueued])
        for slot, (phase, route, flag, *own_events) in zip(slots, state.slots, strict=True):
            slot.phase, slot.route, slot.flag, slot.own_events = phase, route, flag, dict(own_events)
        for tile, given in state.given:
            self.given[tile] = slots[given] if isinstance(given, int) else given
        self.events.clear()
        self.events.update(state.events)


class QueueState(NamedTuple):
    """Equal for two states, of any blocks, from which the same instructions do the same."""

    rings: tuple[object, ...]
    orders: tuple[tuple[int, ...], ...]
    """Each ring's cursor, and the slots that are enqueued in it."""
    slots: tuple[tuple[Any, ...], ...]
    given: tuple[tuple[DeclaredTile, int | Slot], ...]
    """Slots go by their position, unless their queue has been declared again since."""
    events: frozenset[FlagName]


def local_queues_of(core: Core) -> LocalQueues:
    return core.part(LocalQueues, lambda: LocalQueues(core.variables))
