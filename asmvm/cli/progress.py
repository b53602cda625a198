"""On a terminal, shows how far a long job has come."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from asmvm.diagnostics import render
from asmvm.machine.machine import Machine

_STEPS_BETWEEN_LOOKS = 2000
_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


def finish(machine: Machine) -> None:
    _advance_for(machine, _quiet_seconds())
    if machine.finished:
        return
    with _live_line() as show:
        while not machine.finished:
            places = [f"; line {note.line}: {note.message}" for note in machine.whereabouts()[:1]]
            show(f"{machine.steps:,} instructions so far{''.join(places)}")
            _advance_for(machine, _REFRESH_SECONDS)


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that takes the latest status. A short job shows nothing."""
    due = time.monotonic() + _quiet_seconds()
    with ExitStack() as stack:
        opened = cache(lambda: stack.enter_context(_live_line()))

        def update(line: str) -> None:
            nonlocal due
            if time.monotonic() >= due:
                opened()(line)
                due = time.monotonic() + _REFRESH_SECONDS

        yield update


def _quiet_seconds() -> float:
    return _QUIET_SECONDS if sys.stderr.isatty() else math.inf


def _advance_for(machine: Machine, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not machine.finished and time.monotonic() < deadline:
        machine.advance(_STEPS_BETWEEN_LOOKS)


@contextmanager
def _live_line() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    # What the kernel prints goes above the progress line, unless it is meant for a file or a pipe.
    shares_terminal = sys.stdout.isatty()
    with Live(
        console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=shares_terminal
    ) as live:
        yield lambda line: live.update(
            Text(render.printable(line), style="dim", no_wrap=True, overflow="ellipsis"), refresh=True
        )
