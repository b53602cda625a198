"""The debugger as an object, with no input or output of its own."""

import os
from collections.abc import Callable, Container, Mapping
from functools import partial
from typing import Any, TypeVar

from asmvm.api.inputs import Inputs
from asmvm.api.kernel import Kernel, on_devices, start
from asmvm.assembler.prompt import Prompt
from asmvm.checks.races.last_writer import Author
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.source import CallChain, Location
from asmvm.hardware.cores import Core
from asmvm.model.dtypes import Array, Number
from asmvm.model.expressions import Evaluator
from asmvm.model.front_ends import Translated
from asmvm.program.results import KernelError, Result
from asmvm.program.sites import Site
from asmvm.tools.debugger import frames, places, queries
from asmvm.tools.debugger.editing import Editor
from asmvm.tools.debugger.places import Focus, Where, mistakes_in
from asmvm.tools.debugger.snapshots import Snapshot
from asmvm.tools.debugger.stepping import Goal, Stepper, number_of
from asmvm.tools.debugger.stops import Breakpoint, Stop, Watchpoint, reader

Seen = TypeVar("Seen")


class Debugger:
    """Runs a kernel forwards and backwards. It rests just before an instruction.

    A mistake in any text raises `KernelError` and changes nothing.
    """

    def __init__(self, kernel: Kernel, inputs: Inputs = None, **options: Any) -> None:
        """The arguments are those of `Kernel.run`."""
        kernel = on_devices(kernel, options.get("devices"))
        self._machine = start(
            kernel, inputs, program_for=partial(kernel._assemble, is_editable=True), **options
        )
        self._stepper = Stepper(self._machine)
        self._editor = Editor(self._machine)
        self._core = self._machine.current or self._machine.cores()[0]
        self._points_made = 0
        source, sites = kernel._source, self._machine.program.sites
        self._has_functions = isinstance(source, Translated)
        self._starts = list(
            frames.starts(sites, source.function) if isinstance(source, Translated) else places.starts(sites)
        )
        self._depth: int | None = None
        """Before an inlined call that is yet to be entered, how many calls lead to its line."""

    # State

    @property
    def steps(self) -> int:
        """How many instructions have been issued, on all cores together."""
        return self._machine.steps

    @property
    def finished(self) -> bool:
        return self._machine.finished

    @property
    def core(self) -> int:
        """The selected core, numbered through all blocks and devices. A move selects the next to issue."""
        return number_of(self._core)

    @core.setter
    def core(self, number: int) -> None:
        cores = {number_of(core): core for core in self._machine.cores()}
        with mistakes_in(number):
            if number not in cores:
                hint = f"choose {wording.listing(cores, 'or')}; blocks start one by one"
                raise Fault("operand", f"core {number} is not running", help=hint)
        self._core, self._depth = cores[number], None

    @property
    def device(self) -> int:
        """That of the selected core, whose buffers the names mean. To set it selects its first core."""
        return self._core.block.device

    @device.setter
    def device(self, number: int) -> None:
        cores = {core.block.device: core for core in reversed(self._machine.cores())}
        with mistakes_in(number):
            if number not in cores:
                hint = f"choose {wording.listing(sorted(cores), 'or')}"
                raise Fault("operand", f"there is no device {number}", help=hint)
        self._core, self._depth = cores[number], None

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The assembler's warnings, and what the run has found up to here."""
        return self._machine.findings.diagnostics()

    def where(self) -> Where | None:
        """What the selected core issues next, or the instruction that was fatal; `None` at its end."""
        if not (site := self._site):
            return None
        counters, calls = self._core.moment(site).counters, self._calls
        source, line = frames.place_at(site, len(calls))[:2]
        return Where(source.name, line, source.lines[line - 1], self._core.name, counters, calls)

    def result(self) -> Result:
        """A copy of the outputs so far."""
        result = self._machine.result()
        result.outputs = {name: array.copy() for name, array in result.outputs.items()}
        result.diagnostics = self.diagnostics
        return result

    def names(self) -> list[str]:
        """The names that are visible here, with the program's labels and macros."""
        program = self._machine.program
        return sorted({*Prompt(program, self._core.pc).names(), *program.labels})

    @property
    def _site(self) -> Site | None:
        sites, pc = self._machine.program.sites, self._core.pc
        return sites[pc] if pc < len(sites) else None

    @property
    def _calls(self) -> CallChain:
        """Those that have been entered."""
        return self._site.surroundings.calls[: self._depth] if self._site else ()

    @property
    def _focus(self) -> Focus:
        return Focus(self._machine, self._core, self._depth)

    # Moving

    def step(self, n: int = 1) -> Stop:
        """Issue `n` instructions, on whichever cores have their turn. To enter a function counts as one,
        and so does a whole routine."""
        if self._machine.program.call_numbers:
            return self._repeat(self._step_over_routine, n)
        return self._issue(n)

    def _step_over_routine(self) -> Stop:
        call = self._site and frames.library_call(self._site)
        if not (self._site and call) or self._calls != self._site.surroundings.calls:
            return self._issue(1)
        return self._leave(len(self._core.calls), lambda site: frames.library_call(site) != call)

    def _issue(self, n: int) -> Stop:
        if _count(n) and self._site and self._calls != self._site.surroundings.calls:
            self._depth, n = len(self._calls) + 1, n - 1
            if not n:
                return Stop("step")
        return self._arrive(self._stepper.forward(n))

    def next(self, n: int = 1) -> Stop:
        """Issue `n` statements of the selected core; a call, or a macro call that begins here, is one."""
        return self._repeat(self._next_line if self._has_functions else self._next_statement, n)

    def previous(self, n: int = 1) -> Stop:
        """Go back `n` statements of the selected core, over calls as `next` goes."""
        return self._repeat(self._previous_line, n)

    def finish(self) -> Stop:
        """Run to the end of the innermost macro call or function, or else of the subroutine."""
        depth, calls = len(self._core.calls), self._calls
        with mistakes_in():
            if not (depth or calls):
                raise Fault("operand", "this is in no macro or subroutine", help="`continue` runs to the end")
        if self._has_functions and calls:
            return self._next_line(outwards=1)
        return self._leave(depth if calls else depth - 1, partial(_is_outside, calls, ()))

    def until(self, where: int | str) -> Stop:
        """Run until any core comes to a place, written as for `break_at`."""
        with mistakes_in(where):
            depths = places.sites_named(self._machine.program, self._starts, where)
        return self._at_depth(self._run_until(lambda core, site: site.pc in depths), depths)

    def resume(self) -> Stop:
        """Run to the next breakpoint, watchpoint or diagnostic, or to the end."""
        return self._arrive(self._stepper.forward())

    def back(self, n: int = 1) -> Stop:
        """Undo `n` instructions, and any change that was made by hand after them."""
        return self._arrive(self._stepper.back(_count(n)))

    def reverse(self) -> Stop:
        """Go back to the latest breakpoint, or to just before the latest change to a watched value."""
        return self._arrive(self._stepper.reverse())

    def restart(self) -> Stop:
        """Go to the start, forgetting changes made by hand and keeping the points."""
        self._stepper.history.restart()
        return self._arrive(Stop("start"))

    def cancel(self) -> None:
        """End the move in progress. A signal handler may call this."""
        self._stepper.is_cancelled = True

    def _repeat(self, move: Callable[[], Stop], n: int) -> Stop:
        stop, printed = Stop("step"), []
        for _ in range(_count(n)):
            stop = move()
            printed += stop.printed
            if stop.reason != "step":
                break
        stop.printed = printed
        return stop

    def _next_statement(self) -> Stop:
        sites, pc = self._machine.program.sites, self._core.pc
        begun = self._site and places.calls_begun(sites, pc)
        is_out = partial(_is_outside, begun[0] if begun else (), places.rest_of_line(sites, pc))
        return self._leave(len(self._core.calls), is_out)

    def _next_line(self, outwards: int = 0) -> Stop:
        depths = self._line_starts(self._calls[: len(self._calls) - outwards])
        return self._at_depth(self._leave(len(self._core.calls), lambda site: site.pc in depths), depths)

    def _previous_line(self) -> Stop:
        calls, number, depth = self._calls, self.core, len(self._core.calls)
        if calls and not self._has_functions:
            calls = calls[: len(calls) - len(places.calls_begun(self._machine.program.sites, self._core.pc))]
        depths = self._line_starts(calls)

        def is_there(core: Core, site: Site) -> bool:
            return site.pc in depths and number_of(core) == number and len(core.calls) <= depth

        return self._at_depth(self._arrive(self._stepper.reverse(is_there)), depths)

    def _line_starts(self, calls: CallChain) -> dict[int, int]:
        """The sites that begin a line of the function that `calls` lead to, or of one that called it."""
        sites = self._machine.program.sites
        return {
            pc: depth
            for pc, depth, place in self._starts
            if isinstance(place, Location) and depth == frames.shared_calls(sites[pc], calls)
        }

    def _at_depth(self, stop: Stop, depths: Mapping[int, int]) -> Stop:
        if self._has_functions and self._depth is None and stop.reason in ("step", "breakpoint"):
            self._depth = depths.get(self._core.pc)
        return stop

    def _leave(self, depth: int, is_far_enough: Callable[[Site], bool]) -> Stop:
        """Run until the selected core is at most `depth` CALLs deep, and at such a site."""
        own, number = self._core, self.core
        has_issued = own is self._machine.current

        def is_out(core: Core, site: Site) -> bool:
            nonlocal has_issued
            if own.has_ended or number_of(own) != number:
                return True
            if core is not own or not has_issued:
                has_issued |= core is own
                return False
            return len(core.calls) <= depth and is_far_enough(site)

        return self._run_until(is_out)

    def _run_until(self, goal: Goal) -> Stop:
        return self._arrive(self._stepper.forward(goal=goal))

    def _arrive(self, stop: Stop) -> Stop:
        cores = self._machine.cores()
        self._core = self._machine.current or (self._core if self._core in cores else cores[0])
        self._depth = None
        return self._at_depth(stop, stop.point.depths if isinstance(stop.point, Breakpoint) else {})

    # Stopping

    @property
    def points(self) -> list[Breakpoint | Watchpoint]:
        points: list[Breakpoint | Watchpoint] = [*self._stepper.breakpoints, *self._stepper.watchpoints]
        return sorted(points, key=lambda point: point.number)

    def break_at(self, where: int | str, condition: str | None = None, core: int | None = None) -> Breakpoint:
        """Stop before a line, a `file:line`, a label, a mnemonic, or each call of a macro or a function.

        A line with no instruction stands for the next that has one. Where the condition's names are
        not visible, it does not stop.
        """
        with mistakes_in(where):
            sites = places.sites_named(self._machine.program, self._starts, where)
            cores = self._machine.core_count
            if core is not None and core not in range(cores):
                raise Fault("operand", f"there is no core {core}", help=f"the last is {cores - 1}")
        conditions = self._compiled(condition, sites) if condition else dict.fromkeys(sites)
        text = f"{where} if {condition}" if condition else str(where)
        self._points_made += 1
        point = Breakpoint(self._points_made, text, conditions, core, sites)
        self._stepper.breakpoints.append(point)
        self._machine.unlink()
        return point

    def watch(self, text: str) -> Watchpoint:
        """Stop when a value changes. It stays with the selected core and the present address."""
        point = self._watchpoint(self._points_made + 1, text)
        self._points_made += 1
        self._stepper.watchpoints.append(point)
        self._machine.unlink()
        return point

    def delete(self, number: int | None = None) -> None:
        """Remove one breakpoint or watchpoint, or all."""
        stepper, numbers = self._stepper, [point.number for point in self.points]
        with mistakes_in(number):
            if number not in (None, *numbers):
                hint = f"choose {wording.listing(numbers, 'or')}" if numbers else "none is set"
                raise Fault("operand", f"there is no point {number}", help=hint)
        stepper.breakpoints = [point for point in stepper.breakpoints if number not in (None, point.number)]
        stepper.watchpoints = [point for point in stepper.watchpoints if number not in (None, point.number)]
        self._machine.unlink()

    def catch_nan(self, on: bool = True) -> None:
        """Stop after an instruction makes a NaN or an infinity that its inputs did not have."""
        self._stepper.catches_nan = on
        self._machine.unlink()

    def _watchpoint(self, number: int, text: str) -> Watchpoint:
        with mistakes_in(text):
            return Watchpoint(number, text, reader(self._focus, text))

    def _compiled(self, condition: str, sites: Mapping[int, int]) -> dict[int, Evaluator | None]:
        conditions: dict[int, Evaluator | None] = {}
        for pc, depth in sites.items():
            try:
                with mistakes_in(condition):
                    conditions[pc] = Prompt(self._machine.program, pc, depth).number(condition).compile()
            except KernelError:
                if pc == [*sites][-1] and not conditions:
                    raise
        return conditions

    # Changing

    def set(self, target: str, value: Number | str) -> None:
        """Give a scalar register or one element a number, or the value of an expression."""
        with mistakes_in(f"{target} = {value}"):
            self._editor.set(self._core, target, str(value))
        self._stepper.history.edited()

    def execute(self, text: str) -> Stop:
        """Run instructions, macro calls or operator lines now, on the selected core. They are no steps.

        What the checks find comes in the `Stop`. A fatal fault raises `KernelError` and changes nothing.
        """
        stepper, core = self._stepper, self._core
        before = Snapshot(self._machine)
        try:
            with mistakes_in(text):
                if self.finished or core.has_ended:
                    raise Fault("operand", "this core has ended", help="go `back` first, or `restart`")
                stop = stepper.observe(lambda: self._editor.execute(core, text, lambda: stepper.is_cancelled))
        except KernelError:
            before.restore()
            raise
        finally:
            self._machine.unlink()
        stepper.history.edited()
        return stop

    # Queries

    def value(self, text: str) -> Any:
        """The value of an expression, or a copy of what a reference holds."""
        return self._query(queries.value, text)

    def undefined(self, text: str) -> Any:
        """Which elements of a reference are undefined."""
        return self._query(queries.undefined, text)

    def who(self, text: str) -> list[Author]:
        """What last wrote a reference."""
        return self._query(queries.who, text)

    def diff(self, text: str, expected: str | os.PathLike[str] | Array) -> queries.Difference:
        """Compare a reference with an array or a file."""
        return self._query(queries.diff, text, expected)

    def save(self, text: str, path: str | os.PathLike[str]) -> None:
        """Write what a reference holds to a file."""
        self._query(queries.save, text, path)

    def _query(self, function: Callable[..., Seen], text: str, *more: object) -> Seen:
        with mistakes_in(text):
            return function(self._focus, text, *more)


def _is_outside(calls: CallChain, passed: Container[int], site: Site) -> bool:
    return not (site.pc in passed or (calls and places.is_within(site, calls)))


def _count(n: int) -> int:
    with mistakes_in(n):
        if n < 0:
            raise Fault("operand", "a count cannot be negative", help="`back` goes back, and `step` forward")
    return n
