"""Changes a run by hand: sets a value, or runs typed instructions."""

from collections.abc import Callable

import numpy as np

from asmvm.assembler.values import converted
from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.report import Stopped
from asmvm.diagnostics.source import Source
from asmvm.hardware.cores import Core
from asmvm.hardware.data_cache import DataCache
from asmvm.hardware.pipes import TaskFailed
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import DType, Number
from asmvm.model.overflow import overflows, range_hint
from asmvm.model.symbols import DeclaredTile, Register
from asmvm.program.binding import check_within_memory
from asmvm.program.results import KernelError
from asmvm.program.sites import Site
from asmvm.tools.debugger.places import TYPED, Focus


class Editor:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._numbers_used = 1
        """Typed sites are numbered on from the program's end, because the checks tell sites by number."""

    def set(self, focus: Focus, target: str, value: str) -> None:
        """Behind the checks' back: it is no access, and races with nothing."""
        core, prompt = focus.core, focus.prompt()
        place = prompt.target(target)

        def value_as(dtype: DType) -> Number:
            expression = prompt.number(value)
            if overflows(dtype, given := expression.compile()(core.variables)):
                raise Fault("operand", f"{dtype} cannot hold {given}", help=range_hint(dtype))
            number: Number = converted(expression, dtype).compile()(core.variables)
            return number

        if isinstance(place, Register):
            core.variables[place.variable.index] = value_as(place.dtype)
            for taints in core.parts_of(ScalarTaints):
                taints.set(place.variable.index, None)
            return
        element = place.evaluate(core.variables)
        check_within_memory(element, self._machine.program)
        data = element.dtype.scalar(value_as(element.dtype)).reshape(1).view(np.uint8)
        memory = self._machine.memory_of(core, element)
        if not memory.flags.writeable:
            message = f"`{element.name}` is an input, which never changes"
            raise Fault("operand", message, help="set the tile that it is loaded into, or give another array")
        self._machine.memory.overwrite(memory[element.offset : element.offset + data.size], data)
        if self._machine.checker and isinstance(element.owner, DeclaredTile):
            self._machine.checker.contents(core).fill(element)
        # Or a scalar load would miss the new value, and a flush would undo it.
        for cache in (cache for each in self._machine.cores() for cache in each.parts_of(DataCache)):
            for address, byte in enumerate(data, element.offset):
                if line := cache.lines.get((element.owner, next(cache.starts(address, 1)))):
                    line.data[address - line.start] = byte

    def execute(self, focus: Focus, text: str, is_cancelled: Callable[[], bool]) -> None:
        """After a `KernelError`, it is for the caller to put the machine back."""
        core, prompt, variables = focus.core, focus.prompt(), len(focus.core.variables)
        sites, added = prompt.assemble(Source(TYPED, text), self._numbers_used)
        self._numbers_used += len(sites)
        core.variables += added
        if sites:
            self._run(core, sites, is_cancelled)
        del core.variables[variables:]

    def _run(self, core: Core, sites: list[Site], is_cancelled: Callable[[], bool]) -> None:
        try:
            self._machine.issue_extra(core, sites, is_cancelled)
        except Fault as fault:
            place = sites[core.pc - sites[0].pc].location
            raise KernelError([each.located(place) for each in (fault, *fault.others)]) from None
        except TaskFailed as failure:
            raise KernelError([failure.fault.located(failure.moment.site.location)]) from None
        except Stopped:
            raise KernelError(self._machine.findings.diagnostics()[-1:]) from None
