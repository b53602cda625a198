"""Scalar loads and stores, and the instructions of the data cache."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from asmvm.checks import scalar as checks
from asmvm.checks.races.conflicts import compiler_edges
from asmvm.hardware.cores import Core
from asmvm.hardware.data_cache import DataCache, Line
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.execute.work import register_linker
from asmvm.machine.polling import Polling
from asmvm.machine.run import Run
from asmvm.model.dtypes import I64, Array, Number
from asmvm.model.plans import ScalarLoad, ScalarStore, ScalarUpdate
from asmvm.model.references import Element
from asmvm.model.symbols import Buffer, DeclaredTile
from asmvm.model.work import Action


def cache_of(core: Core) -> DataCache:
    return core.part(DataCache, lambda: DataCache(core.block.program.arch.cache_line_bytes))


def _is_cached(plan: ScalarLoad | ScalarStore) -> bool:
    """What nothing writes is never stale, so it needs no copy."""
    return plan.cached and isinstance(plan.element.owner, Buffer) and plan.element.owner.role != "in"


def lines_of(run: Run, cache: DataCache, element: Element) -> list[Line]:
    """The cached lines that hold an element, filled if need be. It may straddle two."""
    buffer = element.owner
    assert isinstance(buffer, Buffer)
    within = element.offset % cache.line_bytes
    line = cache.lines.get((buffer, element.offset - within))
    if line and within + element.dtype.size <= cache.line_bytes:
        return [line]
    lines = []
    for first in cache.starts(element.offset, element.dtype.size):
        line = cache.lines.get((buffer, first))
        if line is None:
            home = run.memory.bytes_of(buffer)[first : first + cache.line_bytes]
            line = cache.lines[buffer, first] = Line(buffer, first, home)
        lines.append(line)
    return lines


def _at_every_byte(memory: Array, dtype: np.dtype[Any]) -> Array:
    """The element that starts at each byte."""
    return np.ndarray((memory.size - dtype.itemsize + 1,), dtype, memory, 0, (1,))


def _checks_of(at: CoreSite) -> checks.ScalarChecks | None:
    checker, options = at.run.checker, at.run.options
    return checks.ScalarChecks(checker, at.core, at.site, options.uses_fast_paths) if checker else None


def loader(at: CoreSite, plan: ScalarLoad) -> Callable[[Element], None]:
    """Carries out the plan on its own element, or on any other of the same operand."""
    run, core, site, dtype = at.run, at.core, at.site, plan.element.dtype.numpy
    variables, register, narrow = core.variables, plan.register.variable.index, plan.register.dtype.narrow
    cache, checked, polling = cache_of(core), _checks_of(at), core.part(Polling, Polling)
    read = _at_every_byte(run.memory_of(core, plan.element), dtype).item
    hit: Line | None = None

    def from_memory(element: Element) -> None:
        if checked and checked.load(element, checks.UNCACHED, register):
            run.unlink()
        variables[register] = narrow(read(element.offset))

    def from_cache(element: Element) -> None:
        nonlocal hit
        lines_before = len(cache.lines)
        lines = lines_of(run, cache, element)
        hit = lines[0] if len(cache.lines) == lines_before else None
        if checked and checked.load(element, lines, register):
            run.unlink()
        data = lines[0].data if len(lines) == 1 else np.concatenate([line.data for line in lines])
        variables[register] = narrow(np.frombuffer(data, dtype, 1, element.offset - lines[0].start).item())

    load = run.listeners.register_effect(core, site, plan, from_cache if _is_cached(plan) else from_memory)
    access = _in_order(at, plan.element, load, writes=False)

    def issue(element: Element) -> None:
        access(element)
        polling.loaded(run, core, site, element, hit)

    return issue


def storer(at: CoreSite, plan: ScalarStore) -> Callable[[Element, Number], None]:
    """Carries out the plan with its own element and value, or with any others of the same operands."""
    run, core, around, owner = at.run, at.core, at.site.surroundings, plan.element.owner
    narrow, size = plan.element.dtype.narrow, plan.element.dtype.size
    # A u64 is held as the i64 with the same bits.
    dtype = I64.numpy if plan.element.dtype.numpy == np.uint64 else plan.element.dtype.numpy
    cache, checked, memory = cache_of(core), _checks_of(at), run.memory_of(core, plan.element)
    elements, staged = _at_every_byte(memory, dtype), np.empty(1, dtype)
    data = staged.view(np.uint8)
    may_be_late = not (around.in_vector_function or around.routine)

    def to_tile(element: Element, value: Number) -> None:
        if checked:
            checked.store(element, checks.UNCACHED)
        if may_be_late and isinstance(owner, DeclaredTile):
            run.scheduler.note_store(core, owner.space, element.offset, size)
        elements[element.offset] = narrow(value)

    def to_memory(element: Element, value: Number) -> None:
        if checked:
            checked.store(element, checks.UNCACHED)
        staged[0] = narrow(value)
        run.memory.overwrite(memory[element.offset : element.offset + size], data)

    def to_cache(element: Element, value: Number) -> None:
        lines = lines_of(run, cache, element)
        if checked:
            checked.store(element, lines, plan.is_signal)
        staged[0] = narrow(value)
        start = element.offset - lines[0].start
        for line in lines:
            line.is_dirty = True
        if len(lines) == 1:
            lines[0].data[start : start + size] = data
            return
        for byte, part in enumerate(data, start):
            lines[byte // cache.line_bytes].data[byte % cache.line_bytes] = part

    access = to_cache if _is_cached(plan) else to_memory if isinstance(owner, Buffer) else to_tile
    return _in_order(
        at, plan.element, run.listeners.register_effect(core, at.site, plan, access), writes=True
    )


def update(at: CoreSite, plan: ScalarUpdate) -> Action:
    run, core, site, register, element = at.run, at.core, at.site, plan.register, plan.element

    def issue() -> None:
        place = run.memory_of(core, element)[element.offset : element.offset + element.dtype.size]
        if run.checker:
            is_first = register and checks.follow_load(
                run.checker, core, site, element, register.variable.index
            )
            checks.update(run.checker, core, site, element, plan.is_signal)
            if is_first:
                run.unlink()
        old = place.view(element.dtype.numpy)
        if register:
            core.variables[register.variable.index] = register.dtype.narrow(old.item())
        run.memory.overwrite(place, plan.change(old).reshape(1).view(np.uint8))
        if not plan.is_signal:
            core.part(Polling, Polling).loaded(run, core, site, element, None)

    return issue


def _in_order(
    at: CoreSite, like: Element, access: Callable[..., None], *, writes: bool
) -> Callable[..., None]:
    """Under `.sync ascendc`, the compiler's flag stalls issue until conflicting work has left its queue.

    So does the work of the same call of a routine, against which nothing is reported.
    """
    core, around, tile = at.core, at.site.surroundings, like.owner
    if around.in_vector_function and isinstance(tile, DeclaredTile):
        linker = register_linker(at.run, core, at.site)
        return lambda element, *value: linker.scalar_access(
            tile, element.offset, element.dtype.size, writes, partial(access, element, *value)
        )
    has_flags = core.block.program.sync == "ascendc"
    if not (has_flags or around.routine):
        return access
    pipes, edges = list(core.pipes.values()), compiler_edges(core)
    flagged = [pipe for pipe in pipes if (pipe.name, core.scalar.name) in edges]

    def attempt(may_follow_call: bool, element: Element, *value: Number) -> bool:
        for pipe in pipes if may_follow_call else flagged:
            for task in pipe.queue:
                follows = pipe in flagged or (task.moment and task.moment.shares_call(core.moment(at.site)))
                if follows and task.work and task.work.may_conflict(element, writes):
                    return False
        access(element, *value)
        return True

    def issue(*operands: Any) -> None:
        may_follow_call = bool(around.routine and any(pipe.queue for pipe in pipes))
        if has_flags or may_follow_call:
            at.submit(core.scalar, partial(attempt, may_follow_call, *operands))
        else:
            access(*operands)

    return issue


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
