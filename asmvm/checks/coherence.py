"""The faults of the scalar data cache: stale lines, lost updates and stores that nothing drains.

They are judged from the ordering of fills, write-backs and other accesses, not from the values seen. No line
is ever evicted, and only global memory is cached.
"""

from asmvm.checks import fixes
from asmvm.checks.findings import Findings
from asmvm.checks.races.accesses import (
    Access,
    Publication,
    agent_of,
    has_seen,
    moment_of,
    precedes,
    share_core,
    use_of,
)
from asmvm.checks.races.global_memory import BufferHistory, arrival_of
from asmvm.checks.races.stripes import Stripe, StripeIndex, covers, first_shared
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.program.sites import Program
from asmvm.support.state import State


class LineHistory(State):
    """What is known about one cached line."""

    def __init__(self, stripe: Stripe, fill: Access, signals: list[tuple[Stripe, Access]]) -> None:
        self.stripe = stripe
        self.fill = fill
        self.signals = signals
        """In a signal buffer, the stores that the fill saw."""
        self.seen: dict[int, Access] = {}
        """Those of them that a load has read, by identity: the line is no older than they are."""
        self.stores: dict[Stripe, Access] = {}
        self.publication = Publication(is_cached=True)

    def note_seen(self, stores: list[Access]) -> None:
        self.seen.update({id(store): store for store in stores})


class Unflushed(State):
    """A core's writes to memory that no drain has waited for."""

    def __init__(self) -> None:
        self.publications: list[Publication] = []
        self.restart()

    def restart(self) -> None:
        self.publications.clear()
        self.behind_barrier = 0
        """The stamp of S at the latest barrier over all pipes."""


def is_own_cached_store(write: Access, other: Access) -> bool:
    publication = use_of(write).publication
    return bool(publication and publication.is_cached and agent_of(write) == agent_of(other))


def _line(access: Access, reported: Access) -> str:
    return use_of(access).site.location.seen_from(use_of(reported).site.location)


class Coherence(State):
    """The cache checks of one buffer."""

    def __init__(self, program: Program, findings: Findings, history: BufferHistory) -> None:
        self.program = program
        self.findings = findings
        self.history = history
        self.write_backs: StripeIndex[LineHistory] = StripeIndex()

    def _is_in_line(self, write: Access, line: LineHistory) -> bool:
        """Whether the ordering promises that a cached line holds a write."""
        arrives_before = self.history.arrives_before
        return (
            is_own_cached_store(write, line.fill)
            or arrives_before(write, line.fill)
            or any(
                arrival_of(write) == arrival_of(seen) or arrives_before(write, seen)
                for seen in line.seen.values()
            )
        )

    def read(self, core: Core, stripe: Stripe, access: Access, line: LineHistory | None = None) -> None:
        """Judge a read against the writes that are ordered before it; `line` is where it hit."""
        history = self.history
        found = [
            (other, write, byte)
            for index in (history.writes, history.atomics)
            for other, _, write, byte in index.meeting(stripe)
            if precedes(write, access) and use_of(write) is not use_of(access)
        ]
        covering = [write for other, write, _ in found if covers(other, stripe)]
        for _, write, byte in found:
            if any(later is not write and precedes(write, later) for later in covering):
                continue
            publication = use_of(write).publication
            if line and is_own_cached_store(write, access):
                continue
            is_visible = self._is_in_line(write, line) if line else history.arrives_before(write, access)
            if is_visible:
                if publication and not (history.buffer.signal or use_of(write).is_signal):
                    self._check_drained(core, write, publication, access, byte)
            elif line and history.arrives_before(write, access):
                self._stale_copy(write, access, line.fill, byte)
            elif line or not any(write is seen for _, _, seen, _ in history.signals.meeting(stripe)):
                self._still_dirty(write, access, byte)

    def _still_dirty(self, write: Access, read: Access, byte: int) -> None:
        store, load, element = moment_of(write), moment_of(read), self.history.element_at(byte)
        fault = Fault(
            "stale-cache",
            f"{load.site.shown} misses a store to {element}, which may still be in the scalar cache",
            help=fixes.flush(
                self.program, write, element, f"right after the store on {_line(write, read)}", drain=True
            ),
            label=load.label("reads memory"),
            notes=store.notes("writes only its core's cache"),
        )
        self.findings.between(load, store, fault.code, lambda: fault)

    def _stale_copy(self, write: Access, read: Access, fill: Access, byte: int) -> None:
        store, load, element = moment_of(write), moment_of(read), self.history.element_at(byte)
        fault = Fault(
            "stale-cache",
            f"{load.site.shown} reads {element} from a line that may be older than a write to it",
            help=fixes.flush(self.program, read, element, "just before this load", drain=False),
            label=load.label("reads the cached copy"),
            notes=[*store.notes("this write is missed"), *moment_of(fill).notes("this cached the line")],
        )
        self.findings.between(load, store, fault.code, lambda: fault)

    def _check_drained(self, core: Core, write: Access, done: Publication, read: Access, byte: int) -> None:
        has_drain = self.program.arch.has_drain
        if agent_of(write) == agent_of(read) or not has_drain or has_seen(read, write, done.drained):
            return
        if share_core(write, read) and done.written_back <= core.part(Unflushed, Unflushed).behind_barrier:
            return
        store, load = moment_of(write), moment_of(read)
        fault = Fault(
            "missing-dsb",
            f"this store to {self.history.element_at(byte)} may still be on its way when the signal arrives",
            help=fixes.for_undrained_store(self.program.spelling, done.is_cached),
            label=store.label("nothing waits for this to reach memory"),
            notes=load.notes("this relies on it"),
            severity="warning",
        )
        self.findings.between(store, load, fault.code, lambda: fault)

    def write(self, core: Core, stripe: Stripe, access: Access) -> None:
        """Judge a write against the write-backs that have run."""
        for _, _, line, byte in self.write_backs.meeting(stripe):
            store = next(iter(line.stores.values()))
            if not (agent_of(store) == agent_of(access) or self.history.arrives_before(store, access)):
                self._lost_update(line, stripe, access, byte)

    def write_back(self, line: LineHistory) -> None:
        """Judge a write-back against the writes that have run."""
        for index in (self.history.writes, self.history.atomics):
            for other, _, write, byte in index.meeting(line.stripe):
                if not self._is_in_line(write, line):
                    self._lost_update(line, other, write, byte)
        self.write_backs.put(line.stripe, agent_of(line.fill), line)

    def _lost_update(self, line: LineHistory, stripe: Stripe, write: Access, byte: int) -> None:
        for own, store in line.stores.items():
            is_ordered = precedes(store, write) or precedes(write, store)
            if first_shared(own, stripe) is not None and not is_ordered:
                return  # The two race, and that is reported.
        own, store = next(iter(line.stores.items()))
        first, second, name = moment_of(store), moment_of(write), self.history.element_at
        are_signals = use_of(store).is_signal and use_of(write).is_signal
        fault = Fault(
            "lost-update",
            f"writing back the cache line of {name(own[0])} can undo the write to {name(byte)}",
            help=f"a line goes back whole, all {self.program.arch.cache_line_bytes} bytes; "
            + fixes.for_lost_update(self.program, store, write, name(own[0])),
            label=first.label("dirties the whole line"),
            notes=second.notes("writes the same line"),
            severity="warning" if are_signals else "error",
        )
        if are_signals:
            size = self.program.arch.cache_line_bytes
            fault.help = f"keep signals that different cores set {size} bytes apart, or add to them"
            fault.remark("the line is held only briefly, and the vendor's own tests do this")
        self.findings.between(first, second, fault.code, lambda: fault, key=are_signals)

    def left_dirty(self, line: LineHistory) -> None:
        own, store = next(iter(line.stores.items()))
        element = self.history.element_at(own[0])
        message = f"the store to {element} is still in the scalar cache when the kernel ends"
        where = "this run writes nothing back at its end; after the store"
        hint = fixes.flush(self.program, store, element, where, drain=False)
        fault = Fault("stale-cache", message, help=hint)
        self.findings.at(moment_of(store), fault.code, lambda: fault)
