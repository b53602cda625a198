"""Scalar loads and stores, and the instructions of the data cache."""

from collections.abc import Callable

import numpy as np

from asmvm.checks import scalar as checks
from asmvm.checks.races.conflicts import compiler_edges
from asmvm.hardware.cores import Core
from asmvm.hardware.data_cache import DataCache, Line
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.execute.work import register_linker
from asmvm.machine.polling import Polling
from asmvm.machine.run import Run
from asmvm.model.dtypes import Array
from asmvm.model.plans import ScalarLoad, ScalarStore, ScalarUpdate
from asmvm.model.references import Element
from asmvm.model.symbols import Buffer, DeclaredTile
from asmvm.model.work import Action


def cache_of(core: Core) -> DataCache:
    return core.part(DataCache, lambda: DataCache(core.block.program.arch.cache_line_bytes))


def _pieces(run: Run, core: Core, element: Element, cached: bool) -> list[tuple[Array, Line | None]]:
    """Where an element's bytes are, filling the lines that it needs. It may straddle two."""
    buffer, start, size = element.owner, element.offset, element.dtype.size
    # What nothing writes is never stale, so it needs no copy.
    if not (cached and isinstance(buffer, Buffer) and buffer.role != "in"):
        return [(run.memory_of(core, element)[start : start + size], None)]
    cache = cache_of(core)
    pieces: list[tuple[Array, Line | None]] = []
    for first in cache.starts(start, size):
        line = cache.lines.get((buffer, first))
        if line is None:
            home = run.memory.bytes_of(buffer)[first : first + cache.line_bytes]
            line = cache.lines[buffer, first] = Line(buffer, first, home)
        pieces.append((line.data[max(0, start - first) : start + size - first], line))
    return pieces


def load(at: CoreSite, plan: ScalarLoad) -> Action:
    run, core, site, register, element = at.run, at.core, at.site, plan.register, plan.element
    lines = cache_of(core).lines
    hit: Line | None = None

    def access() -> None:
        nonlocal hit
        lines_before = len(lines)
        pieces = _pieces(run, core, element, plan.cached)
        hit = pieces[0][1] if len(lines) == lines_before else None
        if run.checker and not site.surroundings.in_vector_function:
            for _, line in pieces:
                checks.load(run.checker, core, site, element, line)
        if run.checker and checks.follow_load(run.checker, core, site, element, register.variable.index):
            run.unlink()
        data = pieces[0][0] if len(pieces) == 1 else np.concatenate([piece for piece, _ in pieces])
        value = data.view(element.dtype.numpy).item()
        core.variables[register.variable.index] = register.dtype.narrow(value)

    def issue() -> None:
        _in_order(at, element, access, writes=False)
        core.part(Polling, Polling).loaded(run, core, site, element, hit)

    return issue


def store(at: CoreSite, plan: ScalarStore) -> Action:
    run, core, site, element = at.run, at.core, at.site, plan.element

    def access() -> None:
        data = element.dtype.scalar(plan.value).reshape(1).view(np.uint8)
        if run.checker:
            checks.follow_store(run.checker, core, site, element)
        for piece, line in _pieces(run, core, element, plan.cached):
            if run.checker and not site.surroundings.in_vector_function:
                checks.store(run.checker, core, site, element, line)
            if line:
                line.is_dirty = True
                piece[...] = data[: piece.size]
            elif isinstance(element.owner, Buffer):
                run.memory.overwrite(piece, data)
            else:
                if not (site.surroundings.in_vector_function or site.surroundings.routine):
                    run.scheduler.note_store(core, element.owner.space, element.offset, data.size)
                piece[...] = data
            data = data[piece.size :]

    return lambda: _in_order(at, element, access, writes=True)


def update(at: CoreSite, plan: ScalarUpdate) -> Action:
    run, core, site, register, element = at.run, at.core, at.site, plan.register, plan.element

    def issue() -> None:
        [(place, _)] = _pieces(run, core, element, cached=False)
        if run.checker:
            is_first = register and checks.follow_load(
                run.checker, core, site, element, register.variable.index
            )
            checks.update(run.checker, core, site, element)
            if is_first:
                run.unlink()
        old = place.view(element.dtype.numpy)
        if register:
            core.variables[register.variable.index] = register.dtype.narrow(old.item())
        run.memory.overwrite(place, plan.change(old).reshape(1).view(np.uint8))
        core.part(Polling, Polling).loaded(run, core, site, element, None)

    return issue


def _in_order(at: CoreSite, element: Element, access: Callable[[], None], *, writes: bool) -> None:
    """Under `.sync ascendc`, the compiler's flag stalls issue until conflicting work has left its queue.

    So does the work of the same call of a routine, against which nothing is reported.
    """
    core = at.core
    if at.site.surroundings.in_vector_function and isinstance(element.owner, DeclaredTile):
        linker = register_linker(at.run, core, at.site)
        return linker.scalar_access(element.owner, element.offset, element.dtype.size, writes, access)
    may_follow_call = at.site.surroundings.routine and any(pipe.queue for pipe in core.pipes.values())
    if core.block.program.sync != "ascendc" and not may_follow_call:
        return access()

    def attempt() -> bool:
        for pipe in core.pipes.values():
            has_flag = (pipe.name, core.scalar.name) in compiler_edges(core)
            for task in pipe.queue if has_flag or may_follow_call else ():
                follows = has_flag or (task.moment and task.moment.shares_call(core.moment(at.site)))
                if follows and task.work and task.work.may_conflict(element, writes):
                    return False
        access()
        return True

    return at.submit(core.scalar, attempt)


def _write_home(run: Run, line: Line) -> None:
    run.memory.overwrite(run.memory.bytes_of(line.buffer)[line.start :][: line.data.size], line.data)


def flush(run: Run, core: Core, element: Element | None = None) -> None:
    """Write back and drop the line that holds an element, or every line."""
    cache = cache_of(core)
    keys = [(element.owner, next(cache.starts(element.offset, 1)))] if element else list(cache.lines)
    for buffer, start in keys:
        line = cache.lines.pop((buffer, start), None) if isinstance(buffer, Buffer) else None
        if line and line.is_dirty:
            _write_home(run, line)
            if run.checker:
                checks.write_back(run.checker, core, line)


def drain(at: CoreSite) -> Action:
    return lambda: checks.drain(at.core) if at.run.checker else None


def salvage(run: Run, core: Core) -> None:
    """Put a stopped core's cached stores among the outputs so far, and judge nothing."""
    for line in cache_of(core).lines.values():
        if line.is_dirty:
            _write_home(run, line)


def end(run: Run, core: Core) -> None:
    """What becomes of the cache when its core's program ends."""
    if run.options.flush_at_end:
        run.flushed_at_end.update(line.buffer for line in cache_of(core).lines.values() if line.is_dirty)
        flush(run, core)
    elif run.checker:
        for line in cache_of(core).lines.values():
            if line.is_dirty:
                run.checker.coherence[line.buffer].left_dirty(line.history)
