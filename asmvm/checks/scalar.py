"""What the checks are told of one core's scalar loads, stores and cache instructions."""

from collections.abc import Sequence

from asmvm.checks.checker import Checker, refreshed
from asmvm.checks.coherence import LineHistory, Unflushed, is_own_cached_store
from asmvm.checks.definedness.memory import ALL_BITS
from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.checks.races.accesses import Access, Publication, Use, agent_of, precedes, stamp_of
from asmvm.checks.races.cells import Holding
from asmvm.checks.races.on_chip import OnChipCheck
from asmvm.checks.races.stripes import Stripe, first_shared
from asmvm.hardware.cores import Core
from asmvm.hardware.data_cache import Line
from asmvm.hardware.moments import trips_reader
from asmvm.model.references import Element
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer, DeclaredTile
from asmvm.model.work import Work
from asmvm.program.sites import Issue

_DEFINED = Holding.DEFINED


def _access(core: Core, use: Use) -> Access:
    scalar = core.scalar
    unit, mask = (scalar.unit, scalar.mask) if use.writes else (core.load_unit, core.load_mask)
    trips = trips_reader(use.site)(core.variables)
    return (scalar.known & mask) + unit, mask, scalar.known, use, trips, scalar.agent, scalar.far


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


def _follow_store(checker: Checker, core: Core, site: Issue, element: Element) -> None:
    contents = checker.contents(core)
    if contents.scalars or not isinstance(element.owner, Buffer):
        contents.follow(Work(None, [], [element]), core.moment(site), 0)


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


def _load(checker: Checker, core: Core, site: Issue, element: Element, line: Line | None) -> None:
    use = Use(site, [element], ())
    access, stripe = _access(core, use), _stripe(element)
    if not isinstance(element.owner, Buffer):
        OnChipCheck(checker.races, core, use, site).watcher(core.scalar)((), access=access)
    elif history := checker.histories.get(element.owner):
        history.read(core, stripe, access)
        coherence = checker.coherence[element.owner]
        if line:
            is_fill = line.history is None
            cached = _history(checker, core, line, access)
            seen = [store for other, store in cached.signals if first_shared(other, stripe) is not None]
            if is_fill:
                cached.note_seen(seen)
            coherence.read(core, stripe, refreshed(core, access), cached)
            if seen:
                cached.note_seen(seen)
                history.acquire(core, access, seen)
        else:
            coherence.read(core, stripe, refreshed(core, access))
            history.acquire_from(core, stripe, access)
    core.count_load(stamp_of(access))


def _store(checker: Checker, core: Core, site: Issue, element: Element, line: Line | None) -> None:
    use = Use(site, (), [element])
    access, stripe = _access(core, use), _stripe(element)
    if isinstance(element.owner, Buffer):
        history = checker.histories[element.owner]
        history.write(core, stripe, access)
        checker.coherence[element.owner].write(core, stripe, refreshed(core, access))
        if line:
            cached = _history(checker, core, line, access)
            cached.stores[stripe], use.publication = access, cached.publication
        else:
            use.publication = Publication(is_cached=False, written_back=stamp_of(access))
            core.part(Unflushed, Unflushed).publications.append(use.publication)
            history.release(core, stripe, access)
    else:
        OnChipCheck(checker.races, core, use, site).watcher(core.scalar)((), access=access)
    core.scalar.tick()


class ScalarChecks:
    """Checks the loads or the stores of one instruction on one core.

    Nearly every access is plain: it meets defined data of its own, and follows all that it meets. With
    `has_shortcuts`, such an access is only recorded. Any other is judged in full.
    """

    def __init__(self, checker: Checker, core: Core, site: Issue, has_shortcuts: bool) -> None:
        self.checker, self.core, self.site = checker, core, site
        self.contents, self.trips_of = checker.contents(core), trips_reader(site)
        self.is_ordered_here = not site.surroundings.in_vector_function
        """A vector function keeps the order of its own accesses."""
        self.has_shortcuts = has_shortcuts and self.is_ordered_here

    def load(self, element: Element, lines: Sequence[Line], variable: int) -> bool:
        """`lines` hold the element, if it is cached. True if it is this core's first undefined one."""
        core, owner = self.core, element.owner
        if self.has_shortcuts:
            scalar, mask = core.scalar, core.load_mask
            known, trips = scalar.known, self.trips_of(core.variables)
            stamp = (known & mask) + core.load_unit
            access = stamp, mask, known, Use(self.site, (element,), ()), trips, scalar.agent, scalar.far
            if (
                self._plain_buffer_load(owner, _stripe(element), lines, access)
                if isinstance(owner, Buffer)
                else self._plain_tile_load(owner, element, access)
            ):
                core.count_load(stamp)
                if ScalarTaints in core.parts:
                    taints_of(self.checker, core).set(variable, None)
                return False
        for line in (lines or [None]) if self.is_ordered_here else ():
            _load(self.checker, core, self.site, element, line)
        return follow_load(self.checker, core, self.site, element, variable)

    def _plain_tile_load(self, tile: DeclaredTile, element: Element, access: Access) -> bool:
        cell = self.contents.shadow.cell_of(tile.space, element.offset, element.dtype.size)
        if not cell or cell.holding is not _DEFINED or cell.trail:
            return False
        if cell.displaced and tile.family in cell.displaced:
            return False
        if cell.write and not precedes(cell.write, access):
            return False
        cell.reads[self.site] = access
        return True

    def _plain_buffer_load(
        self, buffer: Buffer, stripe: Stripe, lines: Sequence[Line], access: Access
    ) -> bool:
        history = self.checker.histories.get(buffer)
        if not history:
            return True
        if buffer.signal or len(lines) != 1 or not lines[0].history or history.atomics.end:
            return False
        for _, _, write, _ in history.writes.meeting(stripe):
            if not is_own_cached_store(write, access):
                return False
        start, size = stripe[:2]
        is_given = self.checker.memory.starts_defined(buffer)
        if not is_given and history.defined_bits()[start : start + size].tolist().count(ALL_BITS) < size:
            return False
        history.reads.put(stripe, (self.site, agent_of(access)), access)
        return True

    def store(self, element: Element, lines: Sequence[Line]) -> None:
        tile = element.owner
        if self.has_shortcuts and isinstance(tile, DeclaredTile) and self._plain_tile_store(tile, element):
            return
        _follow_store(self.checker, self.core, self.site, element)
        for line in (lines or [None]) if self.is_ordered_here else ():
            _store(self.checker, self.core, self.site, element, line)

    def _plain_tile_store(self, tile: DeclaredTile, element: Element) -> bool:
        contents, scalar = self.contents, self.core.scalar
        cell = contents.shadow.cell_of(tile.space, element.offset, element.dtype.size)
        if not cell or cell.trail or contents.scalars:
            return False
        known, mask = scalar.known, scalar.mask
        use, trips = Use(self.site, (), (element,)), self.trips_of(self.core.variables)
        access = (known & mask) + scalar.unit, mask, known, use, trips, scalar.agent, scalar.far
        if cell.write and not precedes(cell.write, access):
            return False
        for read in cell.reads.values():
            if not precedes(read, access):
                return False
        if cell.holding is not _DEFINED or cell.owner is not tile or cell.sharers:
            contents.fill(element)
        cell.reads.clear()
        cell.write = access
        scalar.tick()
        return True


def store_of_routine(checker: Checker, core: Core, site: Issue, regions: Sequence[Region]) -> None:
    use = Use(site, (), regions)
    OnChipCheck(checker.races, core, use, site).watcher(core.scalar)((), access=_access(core, use))
    core.scalar.tick()


def update(checker: Checker, core: Core, site: Issue, element: Element) -> None:
    """It has reached memory by the time that it gives the old value, so it needs no drain."""
    assert isinstance(element.owner, Buffer)
    use = Use(site, [element], [element], is_hidden=True)
    history, coherence, stripe = (
        checker.histories[element.owner],
        checker.coherence[element.owner],
        _stripe(element),
    )
    history.acquire_from(core, stripe, _access(core, use))
    access = _access(core, use)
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
