"""What linking any instruction of a vector function needs."""

from collections.abc import Callable, Hashable, Iterable

from asmvm.checks.races.register_order import Accessor
from asmvm.checks.vector_functions import Function
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment, Trips
from asmvm.hardware.pipes import Pipe, Task, always
from asmvm.hardware.registers import Held, contents_of
from asmvm.machine.run import Run
from asmvm.model.dtypes import Array
from asmvm.model.register_work import AccessKind, Compute, Lanes, Load
from asmvm.model.symbols import DeclaredTile
from asmvm.model.work import Work
from asmvm.program.sites import Issue, Site


class RegisterSite:
    """One such instruction on one core, with the pipe that runs it and the function that checks it."""

    def __init__(self, run: Run, core: Core, site: Site) -> None:
        self.run, self.core, self.site = run, core, site
        self.pipe: Pipe = core.pipe_for_work(run.program.arch.registers.pipe)
        checker = run.checker
        self.function = core.part(Function, lambda: Function(checker, core, self.pipe)) if checker else None

    def moment(self, trips: Trips) -> Moment:
        return Moment(self.site, trips, self.pipe.agent)

    def submit(self, effect: Callable[..., object], *arguments: object, work: Work | None = None) -> None:
        task = Task(self.core.moment(self.site, self.pipe), always(effect, *arguments), work)
        self.run.scheduler.submit(self.core, self.pipe, task)

    def view(self, lanes: Lanes) -> Array:
        return contents_of(self.core, lanes.register).view(lanes)

    def mask_tidier(self, plan: Compute | Load) -> Callable[[], None] | None:
        masks = [
            (contents, contents.bytes.reshape(-1, lanes.dtype.size)[:, 1:])
            for lanes in plan.outputs
            if (contents := contents_of(self.core, lanes.register)).is_mask
        ]

        def tidy() -> None:
            for contents, between in masks:
                between.fill(0)
                contents.note_mask()

        return tidy if masks else None

    def accessor(
        self, tile: DeclaredTile, kind: AccessKind, registers: tuple[Hashable, ...], *guides: Lanes | None
    ) -> Accessor | None:
        assert isinstance(self.site, Issue)
        if not self.function:
            return None
        return self.function.accessor(self.site, tile, kind, registers, registers_of(guides))

    def log(self, accessor: Accessor | None, start: int, size: int, trips: Trips) -> None:
        if self.function and accessor:
            self.function.trace.append(accessor)
            accessor.records.append((start, (1 << size) - 1, trips))

    def report_lost(self, held: Held) -> None:
        fault = Fault(
            "truncated",
            f"the last {wording.count(held.data.size, 'byte')} of this store never reach `{held.tile.name}`",
            help="flush the stream after its last store, and before storing elsewhere through it",
        )
        self.run.findings.at(held.moment, fault.code, lambda: fault)


def registers_of(operands: Iterable[Lanes | None]) -> tuple[Hashable, ...]:
    return tuple(lanes.register for lanes in operands if lanes)
