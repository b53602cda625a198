"""The faults of the scalar data cache. They are judged from the ordering, not from the values seen."""

from asmvm.checks.accesses import Access, Publication, has_seen, moment_of, precedes
from asmvm.checks.buffers import BufferHistory
from asmvm.checks.findings import Findings
from asmvm.checks.stripes import Stripe, StripeIndex, covers, first_shared
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.state import State


class LineHistory(State):
    """What is known about one cached line."""

    def __init__(self, stripe: Stripe, fill: Access, signals: list[tuple[Stripe, Access]]) -> None:
        self.stripe = stripe
        self.fill = fill
        self.signals = signals
        """In a signal buffer, the stores that the fill saw."""
        self.stores: dict[Stripe, Access] = {}
        self.publication = Publication(is_cached=True)


class Unflushed(State):
    """A core's writes to memory that no `DSB` has waited for."""

    def __init__(self) -> None:
        self.publications: list[Publication] = []
        self.restart()

    def restart(self) -> None:
        self.publications.clear()
        self.behind_barrier = 0
        """The stamp of S at the latest barrier over all pipes."""


def _is_own_cached_store(write: Access, other: Access) -> bool:
    publication = write[3].publication
    return bool(publication and publication.is_cached and write[5] == other[5])


def _reached_memory_before(write: Access, other: Access) -> bool:
    publication = write[3].publication
    return has_seen(other, write, publication.written_back) if publication else precedes(write, other)


class Coherence(State):
    """The cache checks of one buffer."""

    def __init__(self, findings: Findings, history: BufferHistory) -> None:
        self.findings = findings
        self.history = history
        self.write_backs: StripeIndex[LineHistory] = StripeIndex()

    def read(self, core: Core, stripe: Stripe, access: Access, line: LineHistory | None = None) -> None:
        """Judge a read against the writes that are ordered before it; `line` is where it hit."""
        history = self.history
        found = [
            (other, write, byte)
            for index in (history.writes, history.atomics)
            for other, _, write, byte in index.meeting(stripe)
            if precedes(write, access) and write[3] is not access[3]
        ]
        covering = [write for other, write, _ in found if covers(other, stripe)]
        for _, write, byte in found:
            if any(later is not write and precedes(write, later) for later in covering):
                continue
            if line and (
                _is_own_cached_store(write, access) or any(write is seen for _, seen in line.signals)
            ):
                continue
            publication = write[3].publication
            if publication and not _reached_memory_before(write, access):
                if not any(write is seen for _, _, seen, _ in history.signals.meeting(stripe)):
                    self._still_dirty(write, access, byte)
            elif line and not _reached_memory_before(write, line.fill):
                self._stale_copy(write, access, line.fill, byte)
            elif publication and not history.buffer.signal:
                self._check_drained(core, write, publication, access, byte)

    def _still_dirty(self, write: Access, read: Access, byte: int) -> None:
        store, load, element = moment_of(write), moment_of(read), self.history.element_at(byte)
        fault = Fault(
            "stale-cache",
            f"{load.site.mnemonic} misses a store to {element}, which may still be in the scalar cache",
            help=f"after the store, before the flag that orders it, add\nDCCI {element.strip('`')}\nDSB ALL",
            label=load.label("reads memory"),
            notes=store.notes("writes only its core's cache"),
        )
        self.findings.between(load, store, fault.code, lambda: fault)

    def _stale_copy(self, write: Access, read: Access, fill: Access, byte: int) -> None:
        store, load, element = moment_of(write), moment_of(read), self.history.element_at(byte)
        fault = Fault(
            "stale-cache",
            f"{load.site.mnemonic} reads {element} from a line that may be older than a write to it",
            help=f"just before this load, add\nDCCI {element.strip('`')}",
            label=load.label("reads the cached copy"),
            notes=[*store.notes("this write is missed"), *moment_of(fill).notes("this cached the line")],
        )
        self.findings.between(load, store, fault.code, lambda: fault)

    def _check_drained(self, core: Core, write: Access, done: Publication, read: Access, byte: int) -> None:
        if (
            write[5] == read[5]
            or not core.block.program.arch.has_drain
            or has_seen(read, write, done.drained)
        ):
            return
        if (
            write[5][:2] == read[5][:2]
            and done.written_back <= core.part(Unflushed, Unflushed).behind_barrier
        ):
            return
        store, load = moment_of(write), moment_of(read)
        fault = Fault(
            "missing-dsb",
            f"this store to {self.history.element_at(byte)} may still be on its way when the signal arrives",
            help=f"after the {'DCCI' if done.is_cached else 'store'}, and before the signal, add\nDSB ALL",
            label=store.label("nothing waits for this to reach memory"),
            notes=load.notes("this relies on it"),
            severity="warning",
        )
        self.findings.between(store, load, fault.code, lambda: fault)

    def write(self, core: Core, stripe: Stripe, access: Access) -> None:
        """Judge a write against the write-backs that have run."""
        for _, _, line, byte in self.write_backs.meeting(stripe):
            store = next(iter(line.stores.values()))
            if not (store[5] == access[5] or has_seen(access, store, line.publication.written_back)):
                self._lost_update(line, stripe, access, byte)

    def write_back(self, line: LineHistory) -> None:
        """Judge a write-back against the writes that have run."""
        for index in (self.history.writes, self.history.atomics):
            for other, _, write, byte in index.meeting(line.stripe):
                if not (_is_own_cached_store(write, line.fill) or _reached_memory_before(write, line.fill)):
                    self._lost_update(line, other, write, byte)
        self.write_backs.put(line.stripe, line.fill[5], line)

    def _lost_update(self, line: LineHistory, stripe: Stripe, write: Access, byte: int) -> None:
        for own, store in line.stores.items():
            is_ordered = precedes(store, write) or precedes(write, store)
            if first_shared(own, stripe) is not None and not is_ordered:
                return  # The two race, and that is reported.
        if any(write is seen for _, seen in line.signals):
            return
        own, store = next(iter(line.stores.items()))
        first, second, name = moment_of(store), moment_of(write), self.history.element_at
        same_core = first.agent[:2] == second.agent[:2]
        fault = Fault(
            "lost-update",
            f"writing back the cache line of {name(own[0])} can undo the write to {name(byte)}",
            help=f"a line goes back whole, all {line.stripe[1]} bytes; "
            + (
                "put `DCCI` and `DSB ALL` between the two writes"
                if same_core
                else "give each core a line of its own, or store with `ST_DEV`"
            ),
            label=first.label("dirties the whole line"),
            notes=second.notes("writes the same line"),
        )
        self.findings.between(first, second, fault.code, lambda: fault)

    def left_dirty(self, line: LineHistory) -> None:
        own, store = next(iter(line.stores.items()))
        element = self.history.element_at(own[0])
        fault = Fault(
            "stale-cache",
            f"the store to {element} is still in the scalar cache when the kernel ends",
            help=f"nothing writes lines back at the end of this run; add\nDCCI {element.strip('`')}",
        )
        self.findings.at(moment_of(store), fault.code, lambda: fault)
