"""Changes a run by hand: sets a value, or runs typed instructions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from asmvm.assembler.builder import Builder, Reach
from asmvm.assembler.control import Control
from asmvm.assembler.driver import Driver
from asmvm.assembler.operands import names_storage, register
from asmvm.assembler.scope import Scope
from asmvm.assembler.storage import storage
from asmvm.assembler.values import Resolver, converted
from asmvm.checks.definedness.scalars import ScalarTaints
from asmvm.diagnostics.model import Fault
from asmvm.diagnostics.report import Report, Stopped
from asmvm.diagnostics.source import Source
from asmvm.hardware.cores import Core
from asmvm.hardware.data_cache import DataCache
from asmvm.hardware.pipes import TaskFailed
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import DType, Number
from asmvm.model.overflow import overflows, range_hint
from asmvm.model.symbols import DeclaredTile
from asmvm.program.binding import check_within_memory
from asmvm.program.results import KernelError
from asmvm.program.sites import Jump, Return, Site
from asmvm.syntax import lines
from asmvm.tools.debugger.places import TYPED, scope_at, term_at


class Editor:
    def __init__(self, driver: Driver, machine: Machine) -> None:
        self._driver = driver
        self._machine = machine
        self._numbers_used = 1
        """Typed sites are numbered on from the program's end, because the checks tell sites by number."""

    def set(self, core: Core, target: str, value: str) -> None:
        """Behind the checks' back: it is no access, and races with nothing."""
        builder = self._driver.builder
        term = term_at(builder, core.pc, target)

        def value_as(dtype: DType) -> Number:
            expression = Resolver(builder).number(term_at(builder, core.pc, value))
            if overflows(dtype, given := expression.compile()(core.variables)):
                raise Fault("operand", f"{dtype} cannot hold {given}", help=range_hint(dtype))
            number: Number = converted(expression, dtype).compile()(core.variables)
            return number

        if not names_storage(term):
            symbol = register(term)
            core.variables[symbol.variable.index] = value_as(symbol.dtype)
            for taints in core.parts_of(ScalarTaints):
                taints.set(symbol.variable.index, None)
            return
        element = storage(Resolver(builder), term, element=True).evaluate(core.variables)
        check_within_memory(element, builder.program)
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

    def execute(self, core: Core, text: str, is_cancelled: Callable[[], bool]) -> None:
        """After a `KernelError`, it is for the caller to put the machine back."""
        builder, variables = self._driver.builder, len(core.variables)
        with _borrowed(builder):
            sites = self._assemble(core, Source(TYPED, text))
            core.variables += builder.program.variables[variables:]
        if sites:
            self._run(core, sites, is_cancelled)
        del core.variables[variables:]

    def _assemble(self, core: Core, source: Source) -> list[Site]:
        driver, builder = self._driver, self._driver.builder
        program = builder.program
        statements = list(lines.statements(source))
        for statement in statements:
            if statement.word.startswith("."):
                hint = "put it in the program, or use `asmvm debug` with no file"
                fault = Fault("syntax", f"`{statement.word}` cannot be added to a running program", help=hint)
                raise KernelError([fault.located(statement.location)])
        here = program.sites[min(core.pc, len(program.sites) - 1)]
        builder.surroundings, builder.reach = here.surroundings._replace(calls=()), Reach.ALWAYS
        builder.report, builder.later, driver.control = Report(), [], Control(builder)
        scope, storage_before = Scope(scope_at(builder, core.pc)), len(program.tiles) + len(program.buffers)
        program.sites += [here] * self._numbers_used
        first = builder.next_pc
        with suppress(Stopped):
            driver.run(statements, scope)
            driver.control.close_all()
            for location, surroundings, check in builder.later:
                with builder.reporting(location, surroundings):
                    check()
        if builder.report.failed:
            raise KernelError(builder.report.diagnostics())
        if len(program.tiles) + len(program.buffers) > storage_before:
            message = "this declares storage, for which a running program has no room"
            raise Fault("operand", message, help="type its instructions, on tiles that are there")
        sites = program.sites[first:]
        if any(_leaves(site, first) for site in sites):
            raise Fault("operand", "typed code cannot jump into the program", help="move with `until`")
        self._numbers_used += len(sites)
        return sites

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


def _leaves(site: Site, first: int) -> bool:
    is_far = isinstance(site, Jump) and (site.target < first or site.is_call)
    return is_far or isinstance(site, Return) or site.mnemonic == "HALT"


@contextmanager
def _borrowed(builder: Builder) -> Iterator[None]:
    """Whatever is assembled meanwhile is taken out of the program again."""
    program = builder.program
    growing: list[list[Any]] = [program.sites, program.variables, builder.scopes, builder.reaches]
    growing += [program.tiles, program.buffers, program.parameters]
    lengths = [len(each) for each in growing]
    try:
        yield
    finally:
        for each, length in zip(growing, lengths, strict=True):
            del each[length:]
