"""Drives a machine to its end, and on a terminal shows how far a long run has come."""

import math
import sys
import time

from asmvm.diagnostics import render
from asmvm.machine.machine import Machine

_STEPS_BETWEEN_LOOKS = 2000
_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


def finish(machine: Machine) -> None:
    _advance_for(machine, _QUIET_SECONDS if sys.stderr.isatty() else math.inf)
    if not machine.finished:
        _finish_in_view(machine)


def _advance_for(machine: Machine, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not machine.finished and time.monotonic() < deadline:
        machine.advance(_STEPS_BETWEEN_LOOKS)


def _finish_in_view(machine: Machine) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    # What the kernel prints goes above the progress line, unless it is meant for a file or a pipe.
    shares_terminal = sys.stdout.isatty()
    with Live(
        console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=shares_terminal
    ) as live:
        while not machine.finished:
            places = [f"; line {note.line}: {note.message}" for note in machine.whereabouts()[:1]]
            line = render.printable(f"{machine.steps:,} instructions so far{''.join(places)}")
            live.update(Text(line, style="dim", no_wrap=True, overflow="ellipsis"), refresh=True)
            _advance_for(machine, _REFRESH_SECONDS)
