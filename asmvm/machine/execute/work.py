"""Work on a pipe: where its operands lie, what checks it, and what gives it effect."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from asmvm.checks.checker import Watcher
from asmvm.checks.routines import is_internal
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.moments import Moment, Trips, trips_reader
from asmvm.hardware.pipes import Pipe, Task, always
from asmvm.machine.execute import remote_copies
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.execute.global_operands import has_several_tensors, link_by_place
from asmvm.machine.execute.locks import Gate
from asmvm.machine.execute.numpy_calls import Effect, effect_of
from asmvm.machine.execute.routines import between_flags
from asmvm.machine.polling import Polling
from asmvm.machine.run import Run
from asmvm.model.expressions import Const, Expr, Variable, Variables
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Action, Work
from asmvm.program.aliasing import overlaps
from asmvm.program.arguments import TensorArgument
from asmvm.program.sites import Issue, Site

if TYPE_CHECKING:
    from asmvm.machine.execute.vector_functions import Linker

Locator = Callable[[Variables], int]

_LARGEST_SIGNAL = 256
_REMEMBERED_INDICES = 16


def varying_parts(site: Issue) -> list[Expr]:
    """What its plan depends on, less the parts that follow from variables which are parts themselves."""
    parts = [part for argument in site.arguments for part in argument.parts if not isinstance(part, Const)]
    named = {part.index for part in parts if isinstance(part, Variable)}
    if not named:
        return parts
    return [part for part in parts if isinstance(part, Variable) or not named.issuperset(part.variables())]


def link_work(at: CoreSite, work: Work, values: Sequence[Any]) -> Action:
    if work.is_empty:
        return _working(at, work, None)
    if has_several_tensors(values):
        return link_by_place(at, values, lambda placed: with_flags(at, placed, None))
    return with_flags(at, work, locator(at.run, at.site, work, values))


def with_flags(at: CoreSite, work: Work, locate: Locator | None) -> Action:
    action = _working(at, work, locate)
    return between_flags(at, work, action) if work.flags_before or work.flags_after else action


def register_linker(run: Run, core: Core, site: Site) -> "Linker":
    # Most programs have no vector function, and start sooner without this module.
    from asmvm.machine.execute.vector_functions import Linker

    return Linker(run, core, site)


def assignment(variables: Variables, values: Mapping[int, Any]) -> Action:
    changes = list(values.items())
    if len(changes) == 1:
        return partial(variables.__setitem__, *changes[0])

    def assign() -> None:
        for index, value in changes:
            variables[index] = value

    return assign


def locator(run: Run, site: Issue, work: Work, values: Sequence[Any]) -> Locator | None:
    """Finds where the instruction's one operand in global memory starts, and checks its bounds."""
    regions = [region for region in work.regions if isinstance(region.owner, Buffer) and region.size]
    if not regions:
        return None
    ((argument, tensor),) = [
        pair for pair in zip(site.arguments, values, strict=True) if isinstance(pair[0], TensorArgument)
    ]
    assert isinstance(argument, TensorArgument)
    size = run.memory.arrays[tensor.owner].nbytes
    first, *others = [argument.locator(tensor, region, size) for region in dict.fromkeys(regions)]
    return (lambda variables: [locate(variables) for locate in (first, *others)][0]) if others else first  # noqa: RUF015


def announced_effect(run: Run, core: Core, site: Issue, work: Work) -> Effect:
    """What gives a work effect, and tells those who poll or listen."""
    effect: Effect = (lambda shift: None) if work.is_empty else effect_of(work, partial(run.memory_of, core))
    for region in work.outputs:
        if run.program.can_poll and isinstance(region.owner, Buffer) and region.size:
            effect = _announced(effect, run.memory, region.owner, region)
    return run.listeners.effect(core, site, work, effect)


def _carried_out(run: Run, core: Core, pipe: Pipe, site: Issue, work: Work) -> tuple[Watcher | None, Effect]:
    """What checks a work, and what then gives it effect."""
    effect = announced_effect(run, core, site, work)
    return run.checker.watcher(core, pipe, site, work) if run.checker and not work.is_empty else None, effect


def _is_plain_store(work: Work) -> bool:
    is_copy = work.kernel is None and not (work.atomic or work.is_empty)
    return is_copy and isinstance(work.outputs[0].owner, Buffer)


def _mirroring(run: Run, core: Core, pipe: Pipe, site: Issue, work: Work) -> tuple[Watcher | None, Effect]:
    """The same for a mirrored copy, whose verdict depends on the bits that it finds."""
    (write, effect), checker = _carried_out(run, core, pipe, site, work), run.checker
    if not (write and checker):
        return None, effect
    rewrite = checker.watcher(core, pipe, site, work, rewrites=True)
    (source,), (destination,) = work.inputs, work.outputs
    here, there = run.memory_of(core, source), run.memory_of(core, destination)

    def watch(trips: Trips, shift: int) -> None:
        is_there = source.read(here).tobytes() == destination.read(there, shift=shift).tobytes()
        (rewrite if is_there else write)(trips, shift)

    return watch, effect


def _narrowing(run: Run, core: Core, pipe: Pipe, site: Issue, work: Work) -> tuple[Watcher | None, Effect]:
    """The same for a work that is known only once its indices are, so that watching it also does it."""
    narrow, index = work.narrow, work.inputs[0]
    assert narrow
    memory = run.memory_of(core, index)

    @lru_cache(_REMEMBERED_INDICES)
    def linked(data: bytes) -> tuple[Work, list[Fault], Watcher | None, Effect]:
        exact = narrow(np.frombuffer(data, index.dtype.numpy).reshape(index.shape))
        link = _narrowing if exact.narrow else _carried_out
        return exact, list(overlaps(exact, site.shown)), *link(run, core, pipe, site, exact)

    def perform(trips: Trips, shift: int) -> None:
        moment = Moment(site, trips, pipe.agent)
        if run.checker and (trail := run.checker.contents(core).read(index, moment)):
            run.findings.at(moment, "uninit", partial(trail.fault, f"`{index.name}` holds undefined indices"))
        exact, faults, watch, effect = linked(index.read(memory).tobytes())
        _report_unless_internal(run, core, exact, moment, faults)
        if watch:
            watch(trips, shift)
        effect(shift)

    return perform, lambda shift: None


def report_all(run: Run, moment: Moment, faults: Sequence[Fault]) -> None:
    for fault in faults:
        run.findings.at(moment, fault.code, lambda: fault, fault.message)  # noqa: B023


def _report_unless_internal(
    run: Run, core: Core, work: Work, moment: Moment, faults: Sequence[Fault]
) -> None:
    report_all(run, moment, [fault for fault in faults if not is_internal(fault, core, work, moment)])


def _working(at: CoreSite, work: Work, locate: Locator | None) -> Action:
    run, core, site = at.run, at.core, at.site
    assert site.pipe
    variables, trips_of, pipe = core.variables, trips_reader(site), core.pipe_for_work(site.pipe)
    if work.narrow and not work.is_empty:
        watch, effect = _narrowing(run, core, pipe, site, work)
    elif work.mirrored or (core.kind in run.program.mirrored_kinds and _is_plain_store(work)):
        watch, effect = _mirroring(run, core, pipe, site, work)
    elif remote_copies.is_remote(core, work):
        watch, effect = remote_copies.carried_out(run, core, pipe, site, work)
    else:
        watch, effect = _carried_out(run, core, pipe, site, work)
        if run.program.jumps_back:
            run.linked_works.keep((core, site, work), (locate, effect))

    def perform(trips: Trips, shift: int) -> None:
        if work.faults:
            _report_unless_internal(run, core, work, Moment(site, trips, pipe.agent), work.faults)
        if watch:
            watch(trips, shift)
        effect(shift)

    gate = Gate(core, pipe, work.handshake) if work.handshake else None

    def submit(shift: int) -> None:
        moment = core.moment(site, pipe)
        action = partial(perform, moment.trips, shift)
        attempt = partial(gate.attempt, action) if gate else always(action)
        run.scheduler.submit(core, pipe, Task(moment, attempt, work, gate.bits if gate else None))

    def issue() -> None:
        shift = locate(variables) if locate else 0
        if pipe.busy:
            return submit(shift)
        if watch:
            watch(trips_of(variables), shift)
        effect(shift)
        return None

    action: Action = (lambda: submit(locate(variables) if locate else 0)) if work.faults or gate else issue
    polled = [region for region in work.inputs if isinstance(region.owner, Buffer) and region.owner.signal]
    if not polled or work.atomic:
        return action

    def poll() -> None:
        action()
        core.part(Polling, Polling).loaded(run, core, site, polled[0], None)

    return poll


def _announced(effect: Effect, memory: GlobalMemory, buffer: Buffer, stored: Region) -> Effect:
    """A small store may be a polling loop's own, which must not keep that loop awake."""
    is_small, data = stored.size * stored.dtype.size <= _LARGEST_SIGNAL, memory.bytes_of(buffer)

    def store(shift: int) -> None:
        before = is_small and stored.read(data, shift=shift).tobytes()
        effect(shift)
        memory.version += not is_small or before != stored.read(data, shift=shift).tobytes()

    return store
