"""Finds the accesses to global memory that conflict: at least one a write, and not both atomic."""

import numpy as np

from asmvm.checks.accesses import Access, precedes
from asmvm.checks.races import Races, Side
from asmvm.checks.stripes import Stripe, StripeIndex, covers
from asmvm.diagnostics import wording
from asmvm.hardware.cores import Core
from asmvm.model.dtypes import Array
from asmvm.model.symbols import Buffer
from asmvm.state import State


class BufferHistory(State):
    """The accesses to one buffer that a later one could still race with."""

    def __init__(self, races: Races, buffer: Buffer, array: Array) -> None:
        self.races = races
        self.buffer = buffer
        self.shape = array.shape
        self.writes: StripeIndex[Access] = StripeIndex()
        self.atomics: StripeIndex[Access] = StripeIndex()
        self.reads: StripeIndex[Access] = StripeIndex()

    def read(self, core: Core, stripe: Stripe, access: Access) -> None:
        self._check(core, stripe, access, False, self.writes, self.atomics)
        self.reads.put(stripe, (access[3].site, access[5]), access)

    def update(self, core: Core, stripe: Stripe, access: Access) -> None:
        self._check(core, stripe, access, True, self.writes, self.reads)
        self.atomics.put(stripe, (access[3].site, access[5]), access)

    def write(self, core: Core, stripe: Stripe, access: Access) -> None:
        start = stripe[0]
        for index in (self.writes, self.reads, self.atomics):
            if start < index.end:
                for other, key, earlier, byte in index.meeting(stripe):
                    if not precedes(earlier, access):
                        self._conflict(core, index, earlier, access, True, byte)
                    if covers(stripe, other):
                        index.remove(other, key)
        self.writes.put(stripe, None, access)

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
        name = self.buffer.name
        first, second = Side(earlier, name, index is not self.reads), Side(later, name, writing)
        self.races.conflict(core, earlier, later, lambda: (first, second, self.element_at(byte)))

    def element_at(self, byte: int) -> str:
        position = np.unravel_index(byte // self.buffer.dtype.size, self.shape)
        return f"`{self.buffer.name}{wording.shape(position)}`"
