"""Finds the accesses to global memory that conflict: at least one a write, and not both atomic.

Each buffer keeps the stripes of the accesses that no write has covered since, and a new access is compared
with those that it meets by vector clock. Races on a signal buffer are meant, and are not reported.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from asmvm.checks.races.accesses import NEVER, Access, Side, agent_of, has_seen, precedes, stamp_of, use_of
from asmvm.checks.races.conflicts import Races
from asmvm.checks.races.stripes import Stripe, StripeIndex, covers
from asmvm.diagnostics import wording
from asmvm.hardware.clocks import Agent, imported
from asmvm.hardware.cores import Core
from asmvm.model.dtypes import Array
from asmvm.model.symbols import Buffer
from asmvm.support.state import State

_SIGNALS_REMEMBERED = 256


def arrival_of(write: Access) -> tuple[Agent, int]:
    """The event with which a write reaches memory. The stores of one cached line share it."""
    publication = use_of(write).publication
    return agent_of(write), publication.written_back if publication else stamp_of(write)


class BufferHistory(State):
    """The accesses to one buffer that a later one could still race with."""

    def __init__(self, races: Races, buffer: Buffer, array: Array) -> None:
        self.races = races
        self.buffer = buffer
        self.shape = array.shape
        self.writes: StripeIndex[Access] = StripeIndex()
        self.atomics: StripeIndex[Access] = StripeIndex()
        self.reads: StripeIndex[Access] = StripeIndex()
        self.signals: StripeIndex[Access] = StripeIndex()
        """The signals, and in a signal buffer all stores, whose values memory holds."""
        self.before_signals: dict[Stripe, deque[tuple[int, tuple[Access, ...]]]] = {}
        """For each element, its value and its stores before each of the latest signals."""
        self.witnesses: dict[tuple[Agent, int], dict[Agent, Access]] = {}
        """In a signal buffer, each agent's first load that saw a write arrive."""
        self.sole_storer: Agent | None = None
        """The scalar unit whose cached stores are all the writes so far."""
        self._defined: Array | None = None

    def defined_bits(self) -> Array:
        """For each byte, all ones if it has been written. It is kept only once something asks."""
        if self._defined is None:
            self._defined = np.zeros(math.prod(self.shape) * self.buffer.dtype.size, np.uint8)
            for stripe in (*self.writes.stripes(), *self.atomics.stripes()):
                self._define(stripe)
        return self._defined

    def is_defined(self, stripe: Stripe, shift: int) -> bool:
        start, length, stride, runs = stripe
        bits = np.ndarray((runs, length), np.uint8, self.defined_bits(), start + shift, (stride, 1))
        # A search for one byte starts up several times faster than a reduction.
        return 0 not in bits.tobytes()

    def _define(self, stripe: Stripe) -> None:
        start, length, stride, runs = stripe
        np.ndarray((runs, length), np.uint8, self._defined, start, (stride, 1)).fill(0xFF)

    def arrives_before(self, write: Access, other: Access) -> bool:
        """Whether the ordering promises that a write is in memory when `other` runs."""
        arrival = arrival_of(write)
        return has_seen(other, write, arrival[1]) or any(
            precedes(load, other) for load in self.witnesses.get(arrival, {}).values()
        )

    def read(self, core: Core, stripe: Stripe, access: Access) -> None:
        if self.buffer.signal or use_of(access).is_signal:
            return
        self._check(core, stripe, access, False, self.writes, self.atomics)
        self.keep_read(stripe, access)

    def keep_read(self, stripe: Stripe, access: Access) -> None:
        self.reads.put(stripe, (use_of(access).site, agent_of(access)), access)

    def update(self, core: Core, stripe: Stripe, access: Access) -> None:
        self._check(core, stripe, access, True, self.writes, self.reads)
        self.keep_update(stripe, access)

    def keep_update(self, stripe: Stripe, access: Access) -> None:
        self.atomics.put(stripe, (use_of(access).site, agent_of(access)), access)
        if self._defined is not None:
            self._define(stripe)

    def write(self, core: Core, stripe: Stripe, access: Access) -> None:
        start = stripe[0]
        if start < self.writes.end or start < self.reads.end or start < self.atomics.end:
            for index in (self.writes, self.reads, self.atomics):
                for other, key, earlier, byte in index.meeting(stripe) if start < index.end else ():
                    if not precedes(earlier, access):
                        self._conflict(core, index, earlier, access, True, byte)
                    if covers(stripe, other):
                        index.remove(other, key)
        self.keep_write(stripe, access)

    def keep_write(self, stripe: Stripe, access: Access) -> None:
        self.writes.put(stripe, None, access)
        self.sole_storer = None
        if self._defined is not None:
            self._define(stripe)

    def write_cached(self, core: Core, stripe: Stripe, access: Access) -> None:
        """`write` for a scalar store into the cache. One that scatters to fresh bytes needs no search."""
        agent, (start, length, _, _) = agent_of(access), stripe
        is_sole = self.sole_storer == agent or not self.writes.end
        is_untouched = is_sole and start >= self.reads.end and not self.atomics.end
        if is_untouched and not any((bits := self.defined_bits()[start : start + length]).tobytes()):
            self.writes.put(stripe, None, access)
            bits.fill(0xFF)
        else:
            self.write(core, stripe, access)
        self.sole_storer = agent if is_sole else None

    def rewrite(self, core: Core, stripe: Stripe, access: Access) -> None:
        """A mirrored store of the bits that are there already. Either of the two may arrive last."""
        here = agent_of(access)
        for other, _, earlier, byte in self.writes.meeting(stripe):
            there = agent_of(earlier)
            is_mirror = other == stripe and (there.block, there.pipe) == (here.block, here.pipe)
            if not (is_mirror and there.core != here.core) and not precedes(earlier, access):
                self._conflict(core, self.writes, earlier, access, True, byte)
        self._check(core, stripe, access, True, self.reads, self.atomics)
        self.writes.put(stripe, here, access)
        self.sole_storer = None
        if self._defined is not None:
            self._define(stripe)

    def release(self, core: Core, stripe: Stripe, access: Access, *, atomic: bool = False) -> None:
        """A store has reached memory."""
        if self.buffer.signal or use_of(access).is_signal:
            if self.before_signals and not use_of(access).is_signal:
                self.before_signals.clear()
            for other, key, _, _ in [] if atomic else self.signals.meeting(stripe):
                if covers(stripe, other):
                    self.signals.remove(other, key)
            self.signals.put(stripe, agent_of(access), access)

    def acquire_from(self, core: Core, stripe: Stripe, access: Access) -> None:
        """A load reads memory."""
        if self.buffer.signal:
            self.acquire(core, access, self._signals_in(stripe))

    def note_signal(self, stripe: Stripe, value: int) -> None:
        """A signal is about to replace that value."""
        states = self.before_signals.setdefault(stripe, deque(maxlen=_SIGNALS_REMEMBERED))
        states.append((value, self._signals_in(stripe)))

    def _signals_in(self, stripe: Stripe) -> tuple[Access, ...]:
        return tuple([store for _, _, store, _ in self.signals.meeting(stripe)])

    def awaited(self, stripe: Stripe, load: Access, holds: Callable[[int], bool]) -> list[Access]:
        """The stores that a wait can rely on. It might have looked before those that it did not need."""
        signals = self._signals_in(stripe)
        for value, earlier in reversed(self.before_signals.get(stripe, ())):
            newer = [each for each in signals if not any(each is other for other in earlier)]
            if not holds(value) or any(precedes(each, load) for each in newer):
                break
            signals = earlier
        found = list(signals)
        for index in () if self.buffer.signal else (self.writes, self.atomics):
            plain = [store for _, _, store, _ in index.meeting(stripe) if not use_of(store).is_signal]
            found += [store for store in plain if arrival_of(store)[1] != NEVER]
        return found

    def acquire(self, core: Core, load: Access, stores: Sequence[Access]) -> None:
        """What is ordered before another core's store precedes what follows a load that sees it."""
        clocks, here, pipe = core.block.clocks, core.block.index, core.pipes[agent_of(load).pipe]
        for store in stores:
            _, mask, known, use, _, agent, far = store
            if use.is_signal:
                # Its receiver may go on to reset it with a plain store.
                known = known & ~mask | (
                    (use.overtakes - 1) & mask if use.overtakes else arrival_of(store)[1]
                )
            self.witnesses.setdefault(arrival_of(store), {}).setdefault(agent_of(load), load)
            if agent.block != here:
                core.learn(pipe, imported(clocks.exported((known, far), agent.block), here))
            elif agent.core != core.position:
                core.learn(pipe, (known, far))

    def _check(
        self, core: Core, stripe: Stripe, access: Access, writing: bool, *indices: StripeIndex[Access]
    ) -> None:
        for index in indices:
            for _, _, earlier, byte in index.meeting(stripe):
                if not precedes(earlier, access):
                    self._conflict(core, index, earlier, access, writing, byte)

    def _conflict(
        self, core: Core, index: StripeIndex[Access], earlier: Access, later: Access, writing: bool, byte: int
    ) -> None:
        if self.buffer.signal or (use_of(earlier).is_signal and use_of(later).is_signal):
            return
        name = self.buffer.name
        first, second = Side(earlier, name, index is not self.reads), Side(later, name, writing)
        self.races.conflict(core, earlier, later, lambda: (first, second, self.element_at(byte)))

    def element_at(self, byte: int) -> str:
        position = np.unravel_index(byte // self.buffer.dtype.size, self.shape)
        return f"`{self.buffer.name}{wording.shape(position)}`{self.buffer.whereabouts}"
