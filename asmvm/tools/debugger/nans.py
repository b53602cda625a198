"""Notices the instructions that make a NaN or an infinity which their inputs did not have."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from asmvm.hardware.cores import Core
from asmvm.hardware.registers import contents_of
from asmvm.machine.events import Listener, RegisterEffect
from asmvm.machine.execute.numpy_calls import Effect
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import Array, Number
from asmvm.model.expressions import Expr
from asmvm.model.plans import Plan, ScalarLoad, ScalarStore
from asmvm.model.regions import Region
from asmvm.model.register_work import Compute, Lanes
from asmvm.model.symbols import Buffer, Register, VectorRegister
from asmvm.model.work import Action, Work
from asmvm.program.sites import Assign, Issue, Site
from asmvm.tools.debugger.stops import Stop

Values = Callable[..., Iterable[Any]]
"""Numbers or arrays, given the arguments of an effect."""


class NanCatcher(Listener):
    """Wraps every effect, since one may be queued already when it is turned on."""

    def __init__(self, machine: Machine, hit: Callable[[Stop], None]) -> None:
        self.is_on = False
        self._machine, self._hit = machine, hit

    @property
    def sees_every_step(self) -> bool:
        return self.is_on

    def action(self, core: Core, site: Site, action: Action) -> Action:
        if not (isinstance(site, Assign) and any(value.is_float for value in site.values)):
            return action
        names = self._machine.program.names.values()
        assigned = [
            each.name
            for each in names
            if isinstance(each, Register) and each.variable.index in site.variables
        ]
        inputs = partial(_variables_of, core, site.values)
        return self._watched(
            site, assigned, action, inputs, lambda: [core.variables[n] for n in site.variables]
        )

    def effect(self, core: Core, site: Issue, work: Work, effect: Effect) -> Effect:
        def values(regions: Sequence[Region], shift: int) -> list[Array]:
            memory_of, floats = self._machine.memory_of, [each for each in regions if each.dtype.is_float]
            return [r.read(memory_of(core, r), shift=shift * isinstance(r.owner, Buffer)) for r in floats]

        names = [region.name for region in work.outputs if region.dtype.is_float]
        if not (work.kernel and names):
            return effect
        return self._watched(site, names, effect, partial(values, work.inputs), partial(values, work.outputs))

    def register_effect(self, core: Core, site: Site, plan: Plan, effect: RegisterEffect) -> RegisterEffect:
        match plan:
            case Compute() if results := _floats(plan.outputs):
                names, inputs = [each.register.name for each in results], _floats(plan.inputs)
                before = partial(_active, core, inputs, plan.selector or plan.mask)
                return self._watched(site, names, effect, before, partial(_active, core, results, plan.mask))
            case ScalarStore() if plan.element.dtype.is_float:
                assert isinstance(site, Issue)
                parts = [part for argument in site.arguments for part in argument.parts]
                return self._watched(
                    site,
                    [plan.element.name],
                    effect,
                    lambda *_: _variables_of(core, parts),
                    lambda element, value: [element.dtype.narrow(value)],
                )
            case ScalarLoad() if plan.register.dtype.is_float and plan.register.dtype != plan.element.dtype:
                return self._watched(
                    site,
                    [plan.register.name],
                    effect,
                    lambda element: [
                        self._machine.memory_of(core, element)[slice(*element.span)].view(element.dtype.numpy)
                    ],
                    lambda _: [core.variables[plan.register.variable.index]],
                )
        return effect

    def _watched(
        self, site: Site, names: Sequence[str], effect: Callable[..., Any], inputs: Values, results: Values
    ) -> Callable[..., Any]:
        def watched(*arguments: object) -> Any:
            if not self.is_on:
                return effect(*arguments)
            before = list(inputs(*arguments))
            had_nan, had_inf = (any(test(each).any() for each in before) for test in (np.isnan, np.isinf))
            outcome = effect(*arguments)
            for position, result in enumerate(() if had_nan else map(np.asarray, results(*arguments))):
                if (odd := np.isnan(result) if had_inf else ~np.isfinite(result)).any():
                    self._report(site, names[position] if position < len(names) else "", result, odd)
            return outcome

        return watched

    def _report(self, site: Site, name: str, result: Array, odd: Array) -> None:
        index = tuple(np.argwhere(odd)[0].tolist())
        culprit = "the assignment" if isinstance(site, Assign) else site.shown
        message = f"{culprit} on line {site.location.line} made {result[index]}"
        message += f" in `{name}`" * bool(name) + f", first at {list(index)}" * bool(index)
        self._hit(Stop("nan", message=message))


def _variables_of(core: Core, expressions: Iterable[Expr]) -> list[Number]:
    return [core.variables[index] for expression in expressions for index in expression.variables()]


def _floats(operands: Sequence[Lanes]) -> list[Lanes]:
    return [each for each in operands if isinstance(each.register, VectorRegister) and each.dtype.is_float]


def _active(core: Core, operands: Sequence[Lanes], mask: Lanes | None, *_: object) -> list[Array]:
    """Lanes that are off count as 0: they are often undefined, which reads as NaN."""
    arrays = [contents_of(core, each.register).view(each) for each in operands]
    if mask is None:
        return arrays
    on = contents_of(core, mask.register).view(mask)
    # Where the widths differ, a lane counts if the mask is on for any of its bytes.
    bytes_on = on.repeat(mask.dtype.size)
    return [
        np.where(bytes_on.reshape(each.size, -1).any(axis=1), each, np.zeros_like(each)) for each in arrays
    ]
