"""Tells a person where a debugger is and why it stopped."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from asmvm.api.compare import format_element
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.render import Span
from asmvm.diagnostics.source import Location, Source
from asmvm.program.results import KernelError
from asmvm.tools.debugger.files import SessionFiles
from asmvm.tools.debugger.places import TYPED
from asmvm.tools.debugger.scripts import Scripts
from asmvm.tools.debugger.session import Debugger
from asmvm.tools.debugger.stops import Breakpoint, Point, ReadWatchpoint, Stop, Watchpoint
from asmvm.tools.debugger.views import values

_LINES_AROUND = 5
_HEADLINES = {"start": "at the start", "interrupted": "interrupted"}


@dataclass
class Console:
    debugger: Debugger
    write: Callable[[Iterable[Span]], None]
    report: Callable[[Iterable[Diagnostic]], None]
    conclude: Callable[[], None]
    """Judges a run that has come to its end."""
    files: SessionFiles = field(default_factory=SessionFiles)
    has_shown_error: bool = False
    """Of the kernel, as opposed to a mistake in a command. Going back does not undo it."""
    has_failed_to_save: bool = False
    scripts: Scripts = field(default_factory=Scripts)
    recording: tuple[Point, list[str]] | None = None
    """The point whose commands are being typed, with those so far."""
    displays: dict[int, tuple[str, str | None]] = field(default_factory=dict)
    """What is printed after every move, with its form."""
    _displays_made: int = 0
    _listed: tuple[Source, int] | None = None
    """The last line that `list` has shown since the place was."""

    def say(self, text: str, role: str = "") -> None:
        self.write([(text, role)])

    def complain(self, mistake: Fault | KernelError) -> None:
        nowhere = Location(Source(TYPED, ""))
        self.report([mistake.located(nowhere)] if isinstance(mistake, Fault) else mistake.diagnostics)

    def view(self, lines: Callable[..., list[list[Span]]], *arguments: object) -> None:
        for line in lines(self.debugger._focus, *arguments):
            self.write(line)

    def execute(self, text: str) -> None:
        self._tell(self.debugger.execute(text))

    def save(self, text: str, path: str) -> None:
        try:
            self.files.check_save(text, path)
            self.debugger.save(text, path)
        except (Fault, KernelError):
            self.has_failed_to_save = True
            raise
        self.files.saved.append(path)
        self.say(f"{text} was written to {path}")

    def stopped(self, stop: Stop, *, backwards: bool = False) -> None:
        commands = stop.point.commands if stop.point else []
        is_silent = commands[:1] == ["silent"]
        self.scripts.moved(commands[is_silent:])
        self._tell(replace(stop, point=None, message="") if is_silent else stop, backwards=backwards)
        if self.debugger.finished:
            self.conclude()
        if not is_silent and (self.debugger.where() or not self.debugger.finished):
            self.show_place()
            self.show_displays()

    def display(self, text: str, form: str | None) -> None:
        self._show_display(self._displays_made + 1, values.printed(self.debugger._focus, text, form))
        self._displays_made += 1
        self.displays[self._displays_made] = text, form

    def show_displays(self) -> None:
        for number, (text, form) in self.displays.items():
            try:
                self._show_display(number, values.printed(self.debugger._focus, text, form))
            except (Fault, KernelError) as mistake:
                cause = mistake if isinstance(mistake, Fault) else mistake.diagnostics[0]
                self.say(f"{number}: {text} has no value here: {cause.message}", "dim")

    def _show_display(self, number: int, lines: list[list[Span]]) -> None:
        for line in ([(f"{number}: ", "gutter"), *lines[0]], *lines[1:]):
            self.write(line)

    def _tell(self, stop: Stop, *, backwards: bool = False) -> None:
        for line in stop.printed:
            self.say(line)
        self.report(stop.diagnostics)
        self.has_shown_error |= any(each.severity == "error" for each in stop.diagnostics)
        headline = _HEADLINES.get(stop.reason, "")
        if isinstance(stop.point, Watchpoint):
            verb = "the next instruction changes it" if backwards else "changed"
            headline = f"{describe(stop.point)}: {verb}{_change(stop.old, stop.new)}"
        elif stop.point:
            headline = describe(stop.point)
        is_ahead = backwards and isinstance(stop.point, ReadWatchpoint)
        if text := ": ".join(filter(None, [headline, "about to be " * is_ahead + stop.message])):
            self.say(text, "note")

    def show_place(self, *, with_callers: bool = False) -> None:
        """Macro calls are always named, since a line of a macro alone does not say where the run is."""
        debugger, self._listed = self.debugger, None
        if not (place := debugger.where()):
            self.say("the run has ended" if debugger.finished else f"core {debugger.core} is at its end")
            return
        facts = [f"step {debugger.steps:,}", *[f"core {debugger.core} ({place.core})"] * bool(place.core)]
        facts += [f"{name} = {value}" for name, value in place.counters]
        facts += [f"frame {debugger.frame}"] * bool(debugger.frame)
        gutter = f"{os.path.basename(place.file)}:{place.line}  "
        code = " ".join(place.source.split())
        self.write([(gutter, "gutter"), (code, "code"), (f"  [{', '.join(facts)}]", "dim")])
        own, *outer = debugger._frames[debugger.frame :]
        for call in (frame.place for frame in outer if with_callers or frame.level == own.level):
            gutter = f"  from {os.path.basename(call.source.name)}:{call.line}  "
            self.write([(gutter, "dim"), (" ".join(call.text.split()), "code")])
        if (stuck := debugger._stuck) and not debugger.frame:
            self.say(f"{stuck.agent.pipe} is stuck here{self._issued_since(stuck.site.pc)}", "note")

    def _issued_since(self, pc: int) -> str:
        """A wait holds up only its own pipe, so the scalar unit may be far ahead."""
        core, site = self.debugger._core, self.debugger._site
        if core.pc - pc in (0, 1) and not any(
            pipe.queue for pipe in core.pipes.values() if pipe is not core.scalar
        ):
            return ""
        there = f"line {site.location.line}" if site else "the end"
        return f"; issue went on to {there}, and the registers are as it left them"

    def show_source(self, line: int | None) -> None:
        """A line number is the main file's, as it is for `break`. With none, a second call goes on."""
        debugger, main = self.debugger, self.debugger._focus.machine.program.source
        here = debugger._frames[debugger.frame].place if debugger._frames else Location(main)
        source = main if line else self._listed[0] if self._listed else here.source
        lines = source.text.removesuffix("\n").split("\n")
        if self._listed and not line:
            first = asked = self._listed[1] + 1
            last = first + 2 * _LINES_AROUND
        else:
            asked = line or here.line or len(lines)
            first, last = max(1, asked - _LINES_AROUND), asked + _LINES_AROUND
        if asked > len(lines):
            raise Fault("input", f"there is no line {asked}", help=f"the last is {len(lines)}")
        self._listed = source, min(last, len(lines))
        for number in range(first, self._listed[1] + 1):
            mark = "->" if (source, number) == here[:2] else ""
            self.write([(f"{mark:2}{number:>4} | ", "gutter"), (lines[number - 1].expandtabs(4), "code")])


def describe(point: Point) -> str:
    if isinstance(point, Breakpoint):
        core = "" if point.core is None else f" core {point.core}"
        return f"{'temporary ' * point.is_temporary}breakpoint {point.number}, {point.text}{core}"
    return f"{'read ' * isinstance(point, ReadWatchpoint)}watchpoint {point.number}, {point.text}"


def _change(old: Any, new: Any) -> str:
    before, after = np.asarray(old), np.asarray(new)
    if before.size == 1:
        return f" from {format_element(before.flat[0])} to {format_element(after.flat[0])}"
    # By bits, so that a NaN equals itself.
    bits = f"u{before.itemsize}"
    changed = np.argwhere(before.view(bits) != after.view(bits))
    first = tuple(changed[0].tolist())
    count = wording.count(len(changed), "element")
    return f" in {count}, first at {wording.shape(first)}{_change(before[first], after[first])}"
