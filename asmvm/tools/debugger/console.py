"""Tells a person where a debugger is and why it stopped."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from asmvm.api.compare import format_element
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.render import Span
from asmvm.diagnostics.source import Location, Source
from asmvm.program.results import KernelError
from asmvm.tools.debugger import frames
from asmvm.tools.debugger.files import SessionFiles
from asmvm.tools.debugger.places import TYPED
from asmvm.tools.debugger.session import Debugger
from asmvm.tools.debugger.stops import Breakpoint, Stop, Watchpoint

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
        self._tell(stop, backwards=backwards)
        if self.debugger.finished:
            self.conclude()
        if self.debugger.where() or not self.debugger.finished:
            self.show_place()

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
        if text := ": ".join(filter(None, [headline, stop.message])):
            self.say(text, "note")

    def show_place(self, *, with_callers: bool = False) -> None:
        """Macro calls are always named, since a line of a macro alone does not say where the run is."""
        debugger = self.debugger
        if not (place := debugger.where()):
            self.say("the run has ended" if debugger.finished else f"core {debugger.core} is at its end")
            return
        facts = [f"step {debugger.steps:,}", *[f"core {debugger.core} ({place.core})"] * bool(place.core)]
        facts += [f"{name} = {value}" for name, value in place.counters]
        gutter = f"{os.path.basename(place.file)}:{place.line}  "
        code = " ".join(place.source.split())
        self.write([(gutter, "gutter"), (code, "code"), (f"  [{', '.join(facts)}]", "dim")])
        sites, returns = debugger._focus.machine.program.sites, debugger._focus.core.calls
        callers = [call for _, call in reversed(place.calls)]
        callers += [sites[pc - 1].location for pc in reversed(returns) if with_callers]
        for call in callers:
            gutter = f"  from {os.path.basename(call.source.name)}:{call.line}  "
            self.write([(gutter, "dim"), (" ".join(call.text.split()), "code")])

    def show_source(self, line: int | None) -> None:
        """A line number is the main file's, as it is for `break`."""
        program, site = self.debugger._focus.machine.program, self.debugger._site
        here = frames.place_at(site, len(self.debugger._calls)) if site else Location(program.source)
        source = program.source if line else here.source
        lines = source.text.removesuffix("\n").split("\n")
        middle = line or here.line or len(lines)
        if middle > len(lines):
            raise Fault("input", f"there is no line {middle}", help=f"the last is {len(lines)}")
        for number in range(max(1, middle - _LINES_AROUND), min(len(lines), middle + _LINES_AROUND) + 1):
            mark = "->" if (source, number) == here[:2] else ""
            self.write([(f"{mark:2}{number:>4} | ", "gutter"), (lines[number - 1].expandtabs(4), "code")])


def describe(point: Breakpoint | Watchpoint) -> str:
    if isinstance(point, Watchpoint):
        return f"watchpoint {point.number}, {point.text}"
    return f"breakpoint {point.number}, {point.text}{'' if point.core is None else f' core {point.core}'}"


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
