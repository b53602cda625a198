"""Device memory between launches: what is allocated, what has been written, and who may still be using it."""

import bisect
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from asmvm import limits
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic, Fault, Note
from asmvm.diagnostics.source import Location
from asmvm.model.dtypes import Array
from asmvm.model.hosts import Stream
from asmvm.tools.device.streams import Call, Streams

_FIRST_ADDRESS = 0x12 << 40
_END = 0x13 << 40
_PAGE = 4096


class Use(NamedTuple):
    call: Call
    start: int
    touched: Array
    """A flag for each byte from `start` on."""
    writes: bool

    def meets(self, other: "Use") -> bool:
        low, high = sorted((self, other), key=lambda use: use.start)
        above = low.touched[high.start - low.start :][: high.touched.size]
        return (self.writes or other.writes) and bool((above & high.touched[: above.size]).any())


@dataclass(eq=False)
class Allocation:
    address: int
    size: int
    place: Location
    data: Array
    """With the padding."""
    written: Array
    """A flag for each byte."""
    freed_at: Location | None = None
    pending: list[Use] = field(default_factory=list)
    """The uses that the host has not waited for."""
    withheld: list[tuple[Diagnostic, Array]] = field(default_factory=list)
    """Reports of undefined data that a launch stored, with its bytes. They count once those are copied."""

    @property
    def note(self) -> Note:
        return Note.at(self.place, f"{wording.count(self.size, 'byte')} are allocated here")


class DeviceMemory:
    def __init__(self, report: Callable[[Diagnostic], None], allow: Collection[str]) -> None:
        self.report = report
        self.streams = Streams()
        self.waived: Counter[str] = Counter()
        self._allow = allow
        self._allocations: list[Allocation] = []
        """By address, which is never used again, so that a stale pointer is always known as such."""
        self._next = _FIRST_ADDRESS
        self._in_use = 0

    def complain(self, fault: Fault, place: Location) -> None:
        if fault.code in self._allow:
            self.waived[fault.code] += 1
        else:
            self.report(fault.located(place))

    def allocate(self, size: int, padding: int, place: Location) -> int | None:
        if self._in_use + size > limits.GM_BYTES or self._next + size > _END:
            message = f"global memory holds {wording.size(limits.GM_BYTES)} at most"
            self.complain(Fault("limit", message, help="use smaller buffers, or free some"), place)
            return None
        address = self._next
        data, written = np.zeros(size + padding, "u1"), np.zeros(size + padding, bool)
        # A use of the padding is reported as such. Were it undefined, no loop could take the fast path.
        written[size:] = True
        self._allocations.append(Allocation(address, size, place, data, written))
        self._next += (data.size // _PAGE + 2) * _PAGE
        self._in_use += size
        return address

    def free(self, address: int, place: Location) -> bool:
        if not self.allocation_at(address):
            hint = "the runtime refuses it and frees nothing; host memory has a call of its own"
            message = "the pointer to free is not in device memory"
            self.complain(Fault("out-of-bounds", message, help=hint, severity="warning"), place)
            return False
        if not (found := self.find(address, 0, "the pointer to free", place)):
            return False
        allocation, start = found
        if start:
            message = f"the pointer to free is {wording.count(start, 'byte')} into its allocation"
            self.complain(Fault("out-of-bounds", message, notes=[allocation.note]), place)
            return False
        self._use_all(allocation, self.streams.enqueue("free", place, None), 0, allocation.size, writes=True)
        allocation.data = allocation.written = np.zeros(0, "u1")
        allocation.freed_at, allocation.pending, allocation.withheld = place, [], []
        self._in_use -= allocation.size
        return True

    def write(self, address: int, data: bytes, stream: Stream, place: Location) -> bool:
        return self._store(address, len(data), np.frombuffer(data, "u1"), True, "copy", stream, place)

    def fill(self, address: int, byte: int, size: int, stream: Stream, place: Location) -> bool:
        return self._store(address, size, byte, True, "fill", stream, place)

    def copy(self, to: int, address: int, size: int, stream: Stream, place: Location) -> bool:
        if not (found := self._fetch(address, size, stream, place)):
            return False
        allocation, span = found
        return self._store(to, size, allocation.data[span], allocation.written[span], "copy", stream, place)

    def read(self, address: int, size: int, stream: Stream, place: Location) -> bytes | None:
        if not (found := self._fetch(address, size, stream, place)):
            return None
        allocation, span = found
        if missing := size - int(np.count_nonzero(allocation.written[span])):
            first = int(np.argmin(allocation.written[span]))
            fault = Fault(
                "unwritten",
                f"{missing:,} of the {size:,} bytes copied back were never written, from byte {first:,} on",
                help="they are zero here, but anything on the chip; if they matter, store or clear them",
                notes=[allocation.note],
                severity="warning",
            )
            self.complain(fault, place)
        return allocation.data[span].tobytes()

    def wait(self, waiter: Stream, stream: Stream) -> None:
        self.streams.wait(waiter, stream)

    def reachable(self, arguments: Sequence[int | bytes]) -> list[Allocation]:
        """The allocations to which a chain of pointers in memory leads, but for those that are arguments."""
        blocks = [np.frombuffer(each, "u1") for each in arguments if isinstance(each, bytes)]
        given = (self.allocation_at(each) for each in arguments if isinstance(each, int))
        blocks += [each.data for each in given if each]
        found: list[Allocation] = []
        for data in blocks:
            words = data[: data.size // 8 * 8].view("u8")
            for address in np.unique(words[(words >= _FIRST_ADDRESS) & (words < self._next)]).tolist():
                if (each := self.allocation_at(address)) and not each.freed_at and each not in found:
                    found.append(each)
                    blocks.append(each.data)
        return [each for each in found if each.address not in arguments]

    def allocation_at(self, address: int) -> Allocation | None:
        """The one that it points into, or just past."""
        index = bisect.bisect(self._allocations, address, key=lambda each: each.address) - 1
        found = self._allocations[index] if index >= 0 else None
        return found if found and address <= found.address + found.size else None

    def find(self, address: int, size: int, what: str, place: Location) -> tuple[Allocation, int] | None:
        """The allocation that holds all those bytes, and where in it they start."""
        allocation = self.allocation_at(address)
        if allocation is None:
            fault = Fault("out-of-bounds", f"{what} is not in device memory")
        elif allocation.freed_at:
            notes = [Note.at(allocation.freed_at, "it is freed here")]
            fault = Fault("out-of-bounds", f"{what} is in memory that has been freed", notes=notes)
        elif (excess := address + size - allocation.address - allocation.size) > 0:
            message = f"{what} ends {wording.count(excess, 'byte')} past its allocation"
            fault = Fault("out-of-bounds", message, notes=[allocation.note])
        else:
            return allocation, address - allocation.address
        self.complain(fault, place)
        return None

    def use(self, allocation: Allocation, use: Use) -> None:
        """Reports the earlier calls that it races with."""
        call, streams = use.call, self.streams
        allocation.pending = [each for each in allocation.pending if not streams.precedes(each.call, None)]
        for other in allocation.pending:
            if not streams.precedes(other.call, call.stream) and other.meets(use):
                remedy = "queue both on one stream, or " * (call.stream is not None)
                fault = Fault(
                    "race",
                    f"this {call.noun} does not wait for an earlier {other.call.noun} on the same memory",
                    help=f"{remedy}synchronize the stream of the {other.call.noun} before this line",
                    notes=[Note.at(other.call.place, "this may still be running"), allocation.note],
                )
                self.complain(fault, call.place)
                break
        if call.stream is not None:
            # A stream is ordered, so a later call that repeats a use stands for the earlier.
            allocation.pending = [each for each in allocation.pending if not _repeats(use, each)] + [use]

    def _use_all(self, allocation: Allocation, call: Call, start: int, size: int, *, writes: bool) -> None:
        self.use(allocation, Use(call, start, np.broadcast_to(True, size), writes))

    def _fetch(
        self, address: int, size: int, stream: Stream, place: Location
    ) -> tuple[Allocation, slice] | None:
        if not (found := self.find(address, size, "the source of the copy", place)):
            return None
        allocation, start = found
        self._use_all(allocation, self.streams.enqueue("copy", place, stream), start, size, writes=False)
        span = slice(start, start + size)
        for diagnostic, undefined in allocation.withheld:
            if (undefined[span] & ~allocation.written[span]).any():
                notes = [*diagnostic.notes, Note.at(place, "this copy takes some of them")]
                self.report(replace(diagnostic, notes=notes))
        for _, undefined in allocation.withheld:
            allocation.written[span] |= undefined[span]
        return allocation, span

    def _store(
        self,
        address: int,
        size: int,
        data: Array | int,
        written: Array | bool,
        noun: str,
        stream: Stream,
        place: Location,
    ) -> bool:
        if not (found := self.find(address, size, f"the destination of the {noun}", place)):
            return False
        allocation, start = found
        self._use_all(allocation, self.streams.enqueue(noun, place, stream), start, size, writes=True)
        allocation.data[start : start + size] = data
        allocation.written[start : start + size] = written
        return True


def _repeats(new: Use, old: Use) -> bool:
    is_alike = (new.call.stream, new.start, new.writes) == (old.call.stream, old.start, old.writes)
    return is_alike and np.array_equal(new.touched, old.touched)
