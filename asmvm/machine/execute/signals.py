"""Signals in global memory, which cores of any device send and await."""

from functools import partial

import numpy as np

from asmvm.checks import scalar as checks
from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.diagnostics import wording
from asmvm.hardware.pipes import Awaitable, always
from asmvm.machine.execute import scalar_memory
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.polling import GiveWay, Poll, Polling, after_the_pollers
from asmvm.machine.scheduler import Pause
from asmvm.model.plans import AwaitSignals
from asmvm.model.references import Element
from asmvm.model.symbols import Buffer
from asmvm.model.work import Action


class _Signals(Awaitable):
    title = "a signal"


def sending(at: CoreSite, element: Element, store: Action) -> Action:
    def send() -> int | None:
        if at.run.checker:
            checks.note_signal(at.run.checker, at.core, element)
        return store()

    def after_the_waiters() -> None:
        # Each gets to see the signal before this one, for which it may be waiting.
        at.run.scheduler.rouse()
        after_the_pollers(at.core, send)
        at.core.part(Polling, Polling).has_given_way = False

    return after_the_waiters


def draining(at: CoreSite) -> Action:
    drain = scalar_memory.drain(at)

    def issue() -> None:
        drain()
        # An empty task shows a tool when the signal has left.
        at.submit(at.core.scalar, lambda: True)

    return issue


def awaiting(at: CoreSite, plan: AwaitSignals) -> Action:
    run, core, site, buffer, dtype = at.run, at.core, at.site, plan.signals.owner, plan.signals.dtype
    assert isinstance(buffer, Buffer)
    elements = [Element(buffer, dtype, offset) for offset in plan.signals.element_offsets().tolist()]
    memory, cache, polling = (
        run.memory.bytes_of(buffer),
        scalar_memory.cache_of(core),
        core.part(Polling, Polling),
    )

    def value_of(element: Element) -> int:
        scalar_memory.flush(run, core, element)
        moment = core.moment(site)
        if run.checker and (trail := run.checker.contents(core).read(element, moment)):
            message = (
                f"this depends on a signal in `{buffer.name}`{buffer.whereabouts} that has no first value"
            )
            run.findings.at(moment, "uninit", partial(trail.fault, message))
        return int(element.read(memory)[0])

    def load_all(seen: list[Element]) -> None:
        for element in seen:
            scalar_memory.flush(run, core, element)
            line = scalar_memory.lines_of(run, cache, element)[0]
            if run.checker:
                checks.read_signal(run.checker, core, site, element, line, plan.holds)

    def first_unmet() -> Element | None:
        return next((each for each in elements if not plan.holds(value_of(each))), None)

    def wait() -> None:
        if unmet := first_unmet():
            index = np.unravel_index(unmet.offset // buffer.dtype.size, run.memory.arrays[buffer].shape)
            name = f"`{buffer.name}{wording.shape(index)}`{buffer.whereabouts}"
            awaited = f"{name} to be {plan.condition}, but it is {unmet.read(memory)[0]}"
            polling.polls = {site.pc: Poll(core.moment(site), unmet, None, awaited)}
            run.scheduler.sleeping[core] = run.memory.version
            raise GiveWay
        polling.polls.clear()
        # As a task, so that a tool sees the wait and what ends it.
        at.submit(core.scalar, always(load_all, elements), awaits=_Signals())

    def test() -> None:
        assert plan.register
        unmet, variable = first_unmet(), plan.register.variable.index
        load_all(elements[: elements.index(unmet) + 1] if unmet else elements)
        core.variables[variable] = plan.register.dtype.narrow(int(unmet is None))
        if taints := core.find(ScalarTaints):
            taints.set(variable, None)
        if unmet:
            polling.loaded(run, core, site, unmet, None)
            raise Pause

    return test if plan.register else wait
