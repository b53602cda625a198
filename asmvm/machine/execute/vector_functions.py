"""Links the instructions of a vector function. They issue like any others, to the registers' pipe."""

from collections.abc import Callable, Hashable

import numpy as np

from asmvm.checks.races.register_order import Computation
from asmvm.hardware.moments import Trips, trips_reader
from asmvm.hardware.pipes import Task
from asmvm.hardware.registers import RegisterState, Streams, contents_of
from asmvm.machine.execute.register_gathers import Gatherer
from asmvm.machine.execute.register_memory import Mover
from asmvm.machine.execute.register_sites import RegisterSite, registers_of
from asmvm.model import flows
from asmvm.model.dtypes import Array
from asmvm.model.expressions import Const
from asmvm.model.register_work import Compute, Count, Fence, Flush, Load, RegisterWork, Scattered, Store
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Action, Work, unguarded
from asmvm.program.sites import Issue
from asmvm.support.state import Cache

_SCALAR_UNIT = "the scalar unit"
"""Stands for all scalar registers in a dependence."""


class _UnknownFootprint(Work):
    def may_conflict(self, other: object, writes: bool) -> bool:
        return True


def _memoized(
    kernel: Callable[..., object], tidy: Callable[[], None], mask: RegisterState
) -> Callable[..., None]:
    """For a kernel that makes a mask from a count alone. Every row counts down alike."""
    made: Cache[int, tuple[bytes, int]] = Cache()
    into = mask.bytes.data

    def make(count: int, out: Array) -> None:
        if known := made.get(count):
            into[:], mask.full_from = known
        else:
            kernel(count, out)
            tidy()
            made.keep(count, (into.tobytes(), mask.full_from))

    return make


class Linker(RegisterSite):
    def boundary(self) -> Action:
        """VF and ENDVF alike, since a jump may have left the previous function open."""
        work = _UnknownFootprint(None, (), (), barrier_before=True)
        self.core.part(Streams, Streams)
        return lambda: self.submit(self.close, work=work) if self.pipe.busy else self.close()

    def close(self) -> None:
        held = self.core.part(Streams, Streams).held
        while held:
            self.report_lost(held.popitem()[1])
        if self.function:
            self.function.end()

    def link(self, plan: RegisterWork) -> Action:
        match plan:
            case Compute():
                return self._compute(plan)
            case Load() | Store():
                return Mover(self.run, self.core, self.site).link(plan)
            case Scattered():
                gatherer = Gatherer(self.run, self.core, self.site)
                return gatherer.addressed(plan, gatherer.scattered(plan))
            case Count():
                return self._count(plan)
            case Flush():
                flush, trips_of = Mover(self.run, self.core, self.site).flush, trips_reader(self.site)
                return lambda: self.submit(flush, plan.stream, trips_of(self.core.variables))
        return lambda: self.submit(self._fence, plan) if self.pipe.busy else self._fence(plan)

    def _count(self, plan: Count) -> Action:
        active, function = self.view(plan.mask), self.function
        step = Computation((plan.mask.register,), (_SCALAR_UNIT,))
        if function:
            function.taints.registers(plan.mask)

        def count() -> None:
            if function:
                function.trace.append(step)
                if trail := function.taints.doubt([plan.mask], flows.spoils_all, self.view):
                    raise trail.fault("this counts the lanes of an undefined mask")
            self.core.variables[plan.into.variable.index] = plan.into.dtype.narrow(int(active.sum()))

        return lambda: self._after_pipe(count)

    def _fence(self, fence: Fence) -> None:
        if self.function:
            self.function.trace.append(fence)

    def _compute(self, plan: Compute) -> Action:
        pipe, variables, trips_of = self.pipe, self.core.variables, trips_reader(self.site)
        compute = self.run.listeners.register_effect(self.core, self.site, plan, self._computer(plan))
        if plan.countdown is None:
            return lambda: (
                self.submit(compute, trips_of(variables)) if pipe.busy else compute(trips_of(variables))
            )
        index, step = plan.countdown.register.variable.index, plan.countdown.step

        def count_down() -> None:
            left = variables[index]
            variables[index] = left - step if left > step else 0
            if pipe.busy:
                self.submit(compute, trips_of(variables), (left,))
            else:
                compute(trips_of(variables), (left,))

        return count_down

    def _computer(self, plan: Compute) -> Callable[..., None]:
        (kernel, reraise), inputs = unguarded(plan.kernel), [self.view(lanes) for lanes in plan.inputs]
        arrays = (*inputs, *(self.view(lanes) for lanes in plan.outputs))
        step = Computation(
            (*registers_of([*plan.inputs, plan.mask]), *self._scalars()),
            registers_of(plan.outputs),
            registers_of([plan.mask, plan.selector]),
            plan.merging,
            plan.by_block or plan.flow in (flows.by_element, flows.unchanged),
        )
        selector = plan.selector or (plan.mask if step.by_block else None)
        selecting = contents_of(self.core, selector.register) if selector else None
        selected, width = self.view(selector or plan.outputs[0]), selector.dtype.size if selector else 0
        function = self.function
        only = (
            np.arange(function.blocks) == plan.only_block
            if function and plan.only_block is not None
            else None
        )
        registers = function.taints.registers(*plan.inputs, *plan.outputs, plan.mask) if function else ()
        tainted = function.taints.taints.keys() if function else set()
        scalars = function.taints.contents.scalars if function else {}
        tidy = self.mask_tidier(plan)
        if tidy and plan.countdown and len(arrays) == 1 and not plan.mask:
            kernel, tidy = _memoized(kernel, tidy, contents_of(self.core, plan.outputs[0].register)), None
        mask = contents_of(self.core, plan.mask.register) if plan.mask else None
        size = plan.mask.dtype.size if plan.mask else 0
        active, result = self.view(plan.mask or plan.outputs[0]), np.empty_like(arrays[-1])
        bits = f"u{result.itemsize}"
        output_bits, result_bits = arrays[-1].view(bits), result.view(bits)
        kept = output_bits if plan.merging else np.zeros(result.shape, bits)

        def compute(trips: Trips, count: tuple[int, ...] = ()) -> None:
            if function:
                function.trace.append(step)
                if selecting and selecting.full_from > width:
                    function.choose(selected)
                elif only is not None:
                    function.choose(only)
                if scalars or not tainted.isdisjoint(registers):
                    function.taints.compute(plan, self.moment(trips), inputs, active)
            try:
                if mask is None or mask.full_from <= size:
                    kernel(*(count + arrays))
                else:
                    kernel(*count, *inputs, result)
                    output_bits[...] = np.where(active, result_bits, kept)
            except Exception as error:  # A plugin's code may raise anything.
                reraise(error)
            if tidy:
                tidy()

        return compute

    def _scalars(self) -> tuple[Hashable, ...]:
        """A number that is found at run time may have come from a scalar load."""
        assert isinstance(self.site, Issue)
        parts = [part for argument in self.site.arguments for part in argument.parts]
        return () if all(isinstance(part, Const) for part in parts) else (_SCALAR_UNIT,)

    def scalar_access(
        self, tile: DeclaredTile, start: int, size: int, writes: bool, effect: Callable[[], None]
    ) -> None:
        """A scalar access inside a function. It belongs to the function, so issue waits for the pipe."""

        trips = self.core.moment(self.site).trips

        def access() -> None:
            accessor = self.accessor(tile, "scalar store" if writes else "scalar load", (_SCALAR_UNIT,))
            self.log(accessor, start, size, trips)
            effect()

        self._after_pipe(access)

    def _after_pipe(self, effect: Callable[[], None]) -> None:
        def attempt() -> bool:
            if self.pipe.queue and self.pipe is not self.core.scalar:
                return False
            effect()
            return True

        self.run.scheduler.submit(self.core, self.core.scalar, Task(self.core.moment(self.site), attempt))
