"""The debugger as an object, with no input or output of its own."""

import os
from collections.abc import Callable, Container, Mapping
from functools import partial
from typing import Any, TypeVar

from asmvm.api.inputs import Inputs
from asmvm.api.kernel import Kernel, on_devices, start
from asmvm.checks.races.last_writer import Author
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.source import CallChain, Location
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Moment
from asmvm.model.dtypes import Array, Number
from asmvm.model.front_ends import Translated
from asmvm.program.results import KernelError, Result
from asmvm.program.sites import Site
from asmvm.tools.debugger import frames, places, queries
from asmvm.tools.debugger.editing import Editor
from asmvm.tools.debugger.places import Focus, Where, mistakes_in
from asmvm.tools.debugger.snapshots import Snapshot
from asmvm.tools.debugger.stepping import Goal, Stepper, number_of
from asmvm.tools.debugger.stops import Breakpoint, Point, ReadWatchpoint, Stop, Watchpoint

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
        source, sites = kernel._source, self._machine.program.sites
        self._has_functions = isinstance(source, Translated)
        self._starts = list(
            frames.starts(sites, source.function) if isinstance(source, Translated) else places.starts(sites)
        )
        self._depth: int | None = None
        """Before an inlined call that is yet to be entered, how many calls lead to its line."""
        self._frame = 0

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
        self._select(cores[number])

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
        self._select(cores[number])

    @property
    def frame(self) -> int:
        """How many calls outwards the function or macro is whose names are meant. A move selects 0."""
        return self._frame

    @frame.setter
    def frame(self, number: int) -> None:
        last = max(len(self._frames) - 1, 0)
        with mistakes_in(number):
            if number not in range(last + 1):
                hint = f"the innermost is 0 and the outermost {last}" if last else "this is in no call"
                raise Fault("operand", f"there is no frame {number}", help=hint)
        self._frame = number

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The assembler's warnings, and what the run has found up to here."""
        return self._machine.findings.diagnostics()

    def where(self) -> Where | None:
        """What the selected core issues next, the instruction that was fatal, or the wait that is stuck for
        ever; `None` at its end. In an outer frame, the call that led there."""
        if not self._frames:
            return None
        frame = self._frames[self._frame]
        counters, (source, line) = (self._stuck or self._core.moment(frame.site)).counters, frame.place[:2]
        calls = frame.site.surroundings.calls[: frame.depth]
        return Where(source.name, line, source.lines[line - 1], self._core.name, counters, calls)

    def result(self) -> Result:
        """A copy of the outputs so far."""
        result = self._machine.result()
        result.outputs = {name: array.copy() for name, array in result.outputs.items()}
        result.diagnostics = self.diagnostics
        return result

    def names(self) -> list[str]:
        """The names that are visible here, with the program's labels and macros."""
        return sorted({*self._focus.prompt().names(), *self._machine.program.labels})

    @property
    def _site(self) -> Site | None:
        sites, pc = self._machine.program.sites, self._core.pc
        return sites[pc] if pc < len(sites) else None

    @property
    def _calls(self) -> CallChain:
        """Those that have been entered."""
        return self._site.surroundings.calls[: self._depth] if self._site else ()

    @property
    def _stuck(self) -> Moment | None:
        """After a deadlock, the selected core's wait: one that was reported, or else one behind those."""
        own, reported = self._core.scalar.agent.core_key, self._machine.stuck
        waits = [pipe.queue[0].moment for pipe in self._core.pipes.values() if reported and pipe.queue]
        return next((each for each in (*reported, *waits) if each and each.agent.core_key == own), None)

    @property
    def _frames(self) -> list[frames.Frame]:
        sites = self._machine.program.sites
        if stuck := self._stuck:
            # If issue has gone on, the CALLs that led to the wait may have returned.
            returns = self._core.calls if self._core.pc - stuck.site.pc in (0, 1) else []
            return frames.backtrace(sites, stuck.site, len(stuck.site.surroundings.calls), returns)
        return frames.backtrace(sites, self._site, len(self._calls), self._core.calls) if self._site else []

    @property
    def _focus(self) -> Focus:
        if not self._frames:
            return Focus(self._machine, self._core, self._core.pc)
        frame = self._frames[self._frame]
        # A typed wait that is stuck has no scope of its own.
        pc = min(frame.site.pc, len(self._machine.program.sites))
        return Focus(self._machine, self._core, pc, frame.depth if self._frame else self._depth)

    def _select(self, core: Core) -> None:
        self._core, self._depth, self._frame = core, None, 0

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
            self._depth, self._frame, n = len(self._calls) + 1, 0, n - 1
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
        """Run to the end of the selected frame: a macro call, a function or a subroutine."""
        frame = self._frames[self._frame] if self._frames else None
        with mistakes_in():
            if not (frame and (frame.depth or frame.level)):
                raise Fault("operand", "this is in no macro or subroutine", help="`continue` runs to the end")
        calls = frame.site.surroundings.calls[: frame.depth]
        if self._has_functions and calls:
            return self._next_line(outwards=self._frame + 1)
        return self._leave(frame.level if calls else frame.level - 1, partial(_is_outside, calls, ()))

    def until(self, where: int | str) -> Stop:
        """Run until any core comes to a place, written as for `break_at`."""
        with mistakes_in(where):
            depths = places.sites_named(self._machine.program, self._starts, where)
        return self._at_depth(self._run_until(lambda core, site: site.pc in depths), depths)

    def resume(self) -> Stop:
        """Run to the next breakpoint, watchpoint or diagnostic, or to the end."""
        return self._arrive(self._stepper.forward())

    def run(self) -> Stop:
        """Restart, and resume."""
        return self._arrive(self._stepper.run())

    def go_to(self, step: int) -> Stop:
        """Go to where `steps` is that number, or to the end. No point and no diagnostic stops it."""
        return self._arrive(self._stepper.jump(_count(step)))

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
        machine, cores = self._machine, self._machine.cores()
        stuck = [
            core for at in machine.stuck for core in cores if core.scalar.agent.core_key == at.agent.core_key
        ]
        self._select(machine.current or next(iter(stuck), self._core if self._core in cores else cores[0]))
        if stop.point and stop.point.is_temporary:
            self.delete(stop.point.number)
        return self._at_depth(stop, stop.point.depths if isinstance(stop.point, Breakpoint) else {})

    # Stopping

    @property
    def points(self) -> list[Point]:
        return list(self._stepper.points.all)

    def break_at(
        self,
        where: int | str,
        condition: str | None = None,
        core: int | None = None,
        *,
        temporary: bool = False,
    ) -> Breakpoint:
        """Stop before a line, a `file:line`, a label, a mnemonic, or each call of a macro or a function.

        A line with no instruction stands for the next that has one. Where the condition's names are
        not visible, it does not stop. A temporary one stops once.
        """
        with mistakes_in(where):
            sites = places.sites_named(self._machine.program, self._starts, where)
            cores = self._machine.core_count
            if core is not None and core not in range(cores):
                raise Fault("operand", f"there is no core {core}", help=f"the last is {cores - 1}")
        focus = self._focus._replace(depth=0 if self._has_functions else None)
        point = self._stepper.points.add_breakpoint(focus, str(where), sites, condition, core)
        point.is_temporary = temporary
        return point

    def watch(self, text: str) -> Watchpoint:
        """Stop when a value changes. It stays with the selected core and the present address."""
        return self._stepper.points.add_watchpoint(self._focus, text)

    def watch_reads(self, text: str) -> ReadWatchpoint:
        """Stop when an instruction has read a byte of a reference. It stays where it is, as `watch` does."""
        return self._stepper.points.add_read_watchpoint(self._focus, text)

    def enable(self, number: int | None = None, on: bool = True) -> None:
        """Turn one point on or off, or all."""
        for point in self._stepper.points.numbered(number):
            point.is_enabled = on

    def ignore(self, number: int, count: int) -> None:
        """Pass the next `count` hits of a point, in either direction."""
        self._stepper.points.numbered(number)[0].ignored = _count(count)

    def delete(self, number: int | None = None) -> None:
        """Remove one breakpoint or watchpoint, or all."""
        for point in self._stepper.points.numbered(number):
            self._stepper.points.all.remove(point)

    def catch_nan(self, on: bool = True) -> None:
        """Stop after an instruction makes a NaN or an infinity that its inputs did not have."""
        self._stepper.catches_nan = on

    # Changing

    def set(self, target: str, value: Number | str) -> None:
        """Give a scalar register or one element a number, or the value of an expression."""
        with mistakes_in(f"{target} = {value}"):
            self._editor.set(self._focus, target, str(value))
        self._stepper.history.edited()

    def execute(self, text: str) -> Stop:
        """Run instructions, macro calls or operator lines now, on the selected core. They are no steps.

        What the checks find comes in the `Stop`. A fatal fault raises `KernelError` and changes nothing.
        """
        stepper, core, focus = self._stepper, self._core, self._focus
        before = Snapshot(self._machine)
        try:
            with mistakes_in(text):
                if self.finished or core.has_ended:
                    raise Fault("operand", "this core has ended", help="go `back` first, or `restart`")
                stop = stepper.observe(
                    lambda: self._editor.execute(focus, text, lambda: stepper.is_cancelled)
                )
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
        """Compare a reference with an array, a file or another reference."""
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
