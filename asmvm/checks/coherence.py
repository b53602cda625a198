"""The faults of the scalar data cache. They are judged from the ordering, not from the values seen."""

from asmvm.checks.findings import Findings
from asmvm.checks.races.accesses import Access, Publication, has_seen, moment_of, precedes
from asmvm.checks.races.global_memory import BufferHistory, arrival_of
from asmvm.checks.races.stripes import Stripe, StripeIndex, covers, first_shared
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.model.expressions import Const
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


def _line(access: Access, reported: Access) -> str:
    return access[3].site.location.seen_from(reported[3].site.location)


def _mend(access: Access, element: str, where: str, *, drain: bool) -> str:
    """The help that has the line of a scalar access flushed, in what its chip offers."""
    site = access[3].site
    arch = site.target.arch
    if not arch.offers("DCCI"):
        return f"{arch.name} has no `DCCI`; keep `LD` and `ST` off this line, and copy it through a tile"
    operand = site.arguments[0 if access[3].writes else 1]
    moves = not all(isinstance(part, Const) for part in operand.parts)
    lines = [
        f"{where}, add" + " a `DCCI` with the same operand, or" * moves,
        "DCCI ENTIRE" if moves else f"DCCI {element.strip('`')}",
    ]
    return "\n".join(lines + ["DSB ALL"] * (drain and arch.has_drain))


def _keep_apart(store: Access, write: Access, element: str) -> str:
    if precedes(store, write):
        return _mend(store, element, "right after this store", drain=True)
    if precedes(write, store):
        return _mend(store, element, "to drop the older copy, just before this store", drain=False)
    if store[5][:2] == write[5][:2]:
        pipe = write[5].pipe
        order = f"give each write a line of its own, or put a flag between S and {pipe}"
        return f"{order} and flush the line between the two writes"
    bypass = ", or store with `ST_DEV`" * store[3].site.target.arch.offers("ST_DEV")
    return f"give each core a line of its own{bypass}"


class Coherence(State):
    """The cache checks of one buffer."""

    def __init__(self, findings: Findings, history: BufferHistory) -> None:
        self.findings = findings
        self.history = history
        self.write_backs: StripeIndex[LineHistory] = StripeIndex()

    def _is_in_line(self, write: Access, line: LineHistory) -> bool:
        """Whether the ordering promises that a cached line holds a write."""
        arrives_before = self.history.arrives_before
        return (
            _is_own_cached_store(write, line.fill)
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
            if precedes(write, access) and write[3] is not access[3]
        ]
        covering = [write for other, write, _ in found if covers(other, stripe)]
        for _, write, byte in found:
            if any(later is not write and precedes(write, later) for later in covering):
                continue
            publication = write[3].publication
            if line and _is_own_cached_store(write, access):
                continue
            is_visible = self._is_in_line(write, line) if line else history.arrives_before(write, access)
            if is_visible:
                if publication and not history.buffer.signal:
                    self._check_drained(core, write, publication, access, byte)
            elif line and history.arrives_before(write, access):
                self._stale_copy(write, access, line.fill, byte)
            elif line or not any(write is seen for _, _, seen, _ in history.signals.meeting(stripe)):
                self._still_dirty(write, access, byte)

    def _still_dirty(self, write: Access, read: Access, byte: int) -> None:
        store, load, element = moment_of(write), moment_of(read), self.history.element_at(byte)
        fault = Fault(
            "stale-cache",
            f"{load.site.mnemonic} misses a store to {element}, which may still be in the scalar cache",
            help=_mend(write, element, f"right after the store on {_line(write, read)}", drain=True),
            label=load.label("reads memory"),
            notes=store.notes("writes only its core's cache"),
        )
        self.findings.between(load, store, fault.code, lambda: fault)

    def _stale_copy(self, write: Access, read: Access, fill: Access, byte: int) -> None:
        store, load, element = moment_of(write), moment_of(read), self.history.element_at(byte)
        fault = Fault(
            "stale-cache",
            f"{load.site.mnemonic} reads {element} from a line that may be older than a write to it",
            help=_mend(read, element, "just before this load", drain=False),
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
            if not (store[5] == access[5] or self.history.arrives_before(store, access)):
                self._lost_update(line, stripe, access, byte)

    def write_back(self, line: LineHistory) -> None:
        """Judge a write-back against the writes that have run."""
        for index in (self.history.writes, self.history.atomics):
            for other, _, write, byte in index.meeting(line.stripe):
                if not self._is_in_line(write, line):
                    self._lost_update(line, other, write, byte)
        self.write_backs.put(line.stripe, line.fill[5], line)

    def _lost_update(self, line: LineHistory, stripe: Stripe, write: Access, byte: int) -> None:
        for own, store in line.stores.items():
            is_ordered = precedes(store, write) or precedes(write, store)
            if first_shared(own, stripe) is not None and not is_ordered:
                return  # The two race, and that is reported.
        own, store = next(iter(line.stores.items()))
        first, second, name = moment_of(store), moment_of(write), self.history.element_at
        fault = Fault(
            "lost-update",
            f"writing back the cache line of {name(own[0])} can undo the write to {name(byte)}",
            help=f"a line goes back whole, all {store[3].site.target.arch.cache_line_bytes} bytes; "
            + _keep_apart(store, write, name(own[0])),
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
            help=_mend(
                store, element, "this run writes nothing back at its end; after the store", drain=False
            ),
        )
        self.findings.at(moment_of(store), fault.code, lambda: fault)
