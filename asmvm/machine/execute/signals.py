"""Signals in global memory, which cores of any device send and await."""

from functools import partial

import numpy as np

from asmvm.checks import scalar as checks
from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.diagnostics import wording
from asmvm.machine.execute import scalar_memory
from asmvm.machine.execute.core_site import CoreSite
from asmvm.machine.polling import GiveWay, Poll, Polling, after_the_pollers
from asmvm.machine.scheduler import Pause
from asmvm.model.plans import AwaitSignals
from asmvm.model.references import Element
from asmvm.model.symbols import Buffer
from asmvm.model.work import Action


def sending(at: CoreSite, store: Action) -> Action:
    """The others get a turn before each signal, so that a wait ends at the first one that will do."""
    polling = at.core.part(Polling, Polling)

    def send() -> None:
        try:
            after_the_pollers(at.core, store)
        except Pause:
            polling.has_given_way = False
            raise
        polling.has_given_way = False

    return send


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

    def load(element: Element) -> None:
        scalar_memory.flush(run, core, element)
        line = scalar_memory.lines_of(run, cache, element)[0]
        if run.checker:
            checks.read_signal(run.checker, core, site, element, line)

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
        for element in elements:
            load(element)

    def test() -> None:
        assert plan.register
        unmet, variable = first_unmet(), plan.register.variable.index
        for element in elements[: elements.index(unmet) + 1] if unmet else elements:
            load(element)
        core.variables[variable] = plan.register.dtype.narrow(int(unmet is None))
        if taints := core.find(ScalarTaints):
            taints.set(variable, None)
        if unmet:
            polling.loaded(run, core, site, unmet, None)
            raise Pause

    return test if plan.register else wait
