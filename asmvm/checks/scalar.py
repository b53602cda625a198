"""What the checks are told of one core's scalar loads, stores and cache instructions."""

from collections.abc import Callable, Sequence

from asmvm.checks.checker import Checker, refreshed
from asmvm.checks.coherence import LineHistory, Unflushed, is_own_cached_store
from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.checks.races.accesses import Access, Publication, Use, agent_of, precedes, stamp_of, use_of
from asmvm.checks.races.cells import Holding
from asmvm.checks.races.on_chip import OnChipCheck
from asmvm.checks.races.stripes import Stripe, first_shared
from asmvm.hardware.cores import Core
from asmvm.hardware.data_cache import Line
from asmvm.hardware.moments import Trips, trips_reader
from asmvm.model.references import Element
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer, DeclaredTile
from asmvm.model.work import Work
from asmvm.program.sites import Issue

Lines = Sequence[Line | None]
"""The cached lines that hold an element, or `UNCACHED`."""
UNCACHED: Lines = (None,)

_DEFINED = Holding.DEFINED


def _access(core: Core, use: Use, trips: Trips) -> Access:
    scalar = core.scalar
    unit, mask = (scalar.unit, scalar.mask) if use.writes else (core.load_unit, core.load_mask)
    return (scalar.known & mask) + unit, mask, scalar.known, use, trips, scalar.agent, scalar.far


def _on_chip(checker: Checker, core: Core, access: Access) -> None:
    use = use_of(access)
    OnChipCheck(checker.races, core, use, use.site).watcher(core.scalar)((), access=access)


def _stripe(element: Element) -> Stripe:
    return element.offset, element.dtype.size, 0, 1


def taints_of(checker: Checker, core: Core) -> ScalarTaints:
    return core.part(ScalarTaints, lambda: ScalarTaints(checker.contents(core)))


def follow_load(checker: Checker, core: Core, site: Issue, element: Element, variable: int) -> bool:
    """Carry the element's definedness to a register. True if it is this core's first undefined one."""
    moment = core.moment(site)
    trail = checker.contents(core).read(element, moment)
    is_first = ScalarTaints not in core.parts
    if trail or not is_first:
        taints_of(checker, core).set(variable, trail and trail.through(moment))
    return bool(trail) and is_first


def _history(checker: Checker, core: Core, line: Line, access: Access) -> LineHistory:
    """A line that has none is being filled by this access."""
    if line.history is None:
        stripe = line.start, line.data.size, 0, 1
        seen = [
            (other, store) for other, _, store, _ in checker.histories[line.buffer].signals.meeting(stripe)
        ]
        line.history = LineHistory(stripe, refreshed(core, access), seen)
    history: LineHistory = line.history
    return history


class ScalarChecks:
    """Checks the loads or the stores of one instruction on one core.

    Nearly every access is plain: it meets defined data of its own, and follows all that it meets. With
    `has_shortcuts`, such an access is only recorded. Any other is judged in full.
    """

    def __init__(self, checker: Checker, core: Core, site: Issue, has_shortcuts: bool) -> None:
        self.checker, self.core, self.site, self.has_shortcuts = checker, core, site, has_shortcuts
        self.contents, self.trips_of = checker.contents(core), trips_reader(site)
        self.in_vector_function = site.surroundings.in_vector_function
        """Such a function keeps the order of its own accesses."""

    def load(self, element: Element, lines: Lines, variable: int) -> bool:
        """True if it brings this core's first undefined value."""
        core, owner, is_plain = self.core, element.owner, False
        for line in () if self.in_vector_function else lines:
            use = Use(self.site, (element,), ())
            access = _access(core, use, self.trips_of(core.variables))
            if isinstance(owner, Buffer):
                is_plain = self.has_shortcuts and self._plain_buffer_load(owner, element, line, access)
                if not is_plain:
                    self._buffer_load(owner, _stripe(element), line, access)
            else:
                is_plain = self.has_shortcuts and self._plain_tile_load(owner, element, access)
                if not is_plain:
                    _on_chip(self.checker, core, access)
            core.count_load(stamp_of(access))
        if is_plain and ScalarTaints not in core.parts:
            return False
        return follow_load(self.checker, core, self.site, element, variable)

    def _plain_tile_load(self, tile: DeclaredTile, element: Element, access: Access) -> bool:
        cell = self.contents.shadow.cell_of(tile.space, element.offset, element.dtype.size)
        if not cell or cell.holding is not _DEFINED or (cell.displaced and tile.family in cell.displaced):
            return False
        if cell.write and not precedes(cell.write, access):
            return False
        cell.reads[self.site] = access
        return True

    def _plain_buffer_load(self, buffer: Buffer, element: Element, line: Line | None, access: Access) -> bool:
        history, stripe = self.checker.histories.get(buffer), _stripe(element)
        if not history:
            return True
        if buffer.signal or not (line and line.history) or history.atomics.end:
            return False
        agent = agent_of(access)
        for _, _, write, _ in () if history.sole_storer == agent else history.writes.meeting(stripe):
            if not is_own_cached_store(write, access):
                return False
        if not (self.checker.memory.starts_defined(buffer) or history.is_defined(stripe, 0)):
            return False
        history.reads.put(stripe, (self.site, agent), access)
        return True

    def _buffer_load(self, buffer: Buffer, stripe: Stripe, line: Line | None, access: Access) -> None:
        checker, core = self.checker, self.core
        if not (history := checker.histories.get(buffer)):
            return
        history.read(core, stripe, access)
        coherence = checker.coherence[buffer]
        if line:
            is_fill = line.history is None
            cached = _history(checker, core, line, access)
            seen = [store for other, store in cached.signals if first_shared(other, stripe) is not None]
            if is_fill:
                cached.note_seen(seen)
            coherence.read(core, stripe, refreshed(core, access), cached)
            if seen and buffer.signal:
                cached.note_seen(seen)
                history.acquire(core, access, seen)
        else:
            coherence.read(core, stripe, refreshed(core, access))
            history.acquire_from(core, stripe, access)

    def store(self, element: Element, lines: Lines, is_signal: bool = False) -> None:
        core, owner = self.core, element.owner
        if self.in_vector_function:
            return self._follow_store(element)
        for line in lines:
            use = Use(self.site, (), (element,), is_signal=is_signal, overtakes=core.unjoined_store)
            access = _access(core, use, self.trips_of(core.variables))
            if isinstance(owner, Buffer):
                if self.contents.scalars:
                    self._follow_store(element)
                self._buffer_store(owner, _stripe(element), line, access)
            elif not (self.has_shortcuts and self._plain_tile_store(owner, element, access)):
                self._follow_store(element)
                _on_chip(self.checker, core, access)
            core.scalar.tick()
        return None

    def _follow_store(self, element: Element) -> None:
        self.contents.follow(Work(None, [], [element]), self.core.moment(self.site), 0)

    def _plain_tile_store(self, tile: DeclaredTile, element: Element, access: Access) -> bool:
        cell = self.contents.shadow.cell_of(tile.space, element.offset, element.dtype.size)
        if not cell or cell.trail or self.contents.scalars:
            return False
        if cell.write and not precedes(cell.write, access):
            return False
        for read in cell.reads.values():
            if not precedes(read, access):
                return False
        if cell.holding is not _DEFINED or cell.owner is not tile or cell.sharers:
            self.contents.fill(element)
        cell.reads.clear()
        cell.write = access
        return True

    def _buffer_store(self, buffer: Buffer, stripe: Stripe, line: Line | None, access: Access) -> None:
        checker, core, use = self.checker, self.core, use_of(access)
        history = checker.histories[buffer]
        (history.write_cached if line and self.has_shortcuts else history.write)(core, stripe, access)
        checker.coherence[buffer].write(core, stripe, refreshed(core, access))
        if line:
            cached = _history(checker, core, line, access)
            cached.stores[stripe], use.publication = access, cached.publication
        else:
            use.publication = Publication(is_cached=False, written_back=stamp_of(access))
            core.part(Unflushed, Unflushed).publications.append(use.publication)
            history.release(core, stripe, access)


def store_of_routine(checker: Checker, core: Core, site: Issue, regions: Sequence[Region]) -> None:
    use = Use(site, (), regions, pipe=core.scalar.name)
    _on_chip(checker, core, _access(core, use, core.moment(site).trips))
    core.scalar.tick()


def note_signal(checker: Checker, core: Core, element: Element) -> None:
    """A signal is about to be sent. Its stamp will be later than any that a tool has given to S."""
    core.scalar.tick()
    assert isinstance(element.owner, Buffer)
    value = element.read(checker.memory.bytes_of(element.owner))[0]
    checker.histories[element.owner].note_signal(_stripe(element), int(value))


def read_signal(
    checker: Checker, core: Core, site: Issue, element: Element, line: Line, holds: Callable[[int], bool]
) -> None:
    """A load that fills `line`. It follows the stores that it sees, and races with none."""
    assert isinstance(element.owner, Buffer)
    use, stripe = Use(site, (element,), (), is_signal=True), _stripe(element)
    access = _access(core, use, core.moment(site).trips)
    if history := checker.histories.get(element.owner):
        cached, seen = _history(checker, core, line, access), history.awaited(stripe, access, holds)
        cached.note_seen(seen)
        checker.coherence[element.owner].read(core, stripe, access, cached)
        history.acquire(core, access, seen)
    core.count_load(stamp_of(access))


def update(checker: Checker, core: Core, site: Issue, element: Element, is_signal: bool) -> None:
    """It has reached memory by the time that it gives the old value, so it needs no drain."""
    assert isinstance(element.owner, Buffer)
    use = Use(site, [element], [element], is_hidden=True, is_signal=is_signal, overtakes=core.unjoined_store)
    trips = core.moment(site).trips
    history, coherence, stripe = (
        checker.histories[element.owner],
        checker.coherence[element.owner],
        _stripe(element),
    )
    if not is_signal:
        history.acquire_from(core, stripe, _access(core, use, trips))
    access = _access(core, use, trips)
    history.update(core, stripe, access)
    coherence.read(core, stripe, refreshed(core, access))
    coherence.write(core, stripe, refreshed(core, access))
    history.release(core, stripe, access, atomic=True)
    core.scalar.tick()


def write_back(checker: Checker, core: Core, line: Line) -> None:
    cached: LineHistory | None = line.history
    if cached and cached.stores:
        cached.publication.written_back = core.scalar.tick()
        core.part(Unflushed, Unflushed).publications.append(cached.publication)
        checker.coherence[line.buffer].write_back(cached)
        for stripe, access in cached.stores.items():
            checker.histories[line.buffer].release(core, stripe, access)


def drain(core: Core) -> None:
    pending, stamp = core.part(Unflushed, Unflushed).publications, core.scalar.tick()
    for publication in pending:
        publication.drained = stamp
    pending.clear()
