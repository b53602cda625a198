"""How a command ended, for a person or as JSON."""

import enum
from dataclasses import dataclass, field
from typing import Any

import click

from asmvm.cli import terminal
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.render import Span
from asmvm.diagnostics.source import Location, Source

COMMAND_LINE = Location(Source("<command line>", ""))


class Status(enum.IntEnum):
    """The exit status. The last two are what a shell reports for SIGINT and SIGPIPE."""

    CLEAN = 0
    FAULT = 1
    BAD_CALL = 2
    INTERRUPTED = 130
    CLOSED_PIPE = 141


def about_the_call(fault: Fault) -> Diagnostic:
    return fault.located(COMMAND_LINE)


@dataclass
class Outcome:
    status: Status = Status.CLEAN
    diagnostics: list[Diagnostic] = field(default_factory=list)
    summary: list[list[Span]] = field(default_factory=list)
    """The lines that a person reads after the diagnostics."""
    fields: dict[str, Any] = field(default_factory=dict)
    """What the JSON object has in their place."""

    def show(self, *, as_json: bool) -> None:
        if as_json:
            import json

            diagnostics = [diagnostic.as_json() for diagnostic in self.diagnostics]
            report = {"ok": self.status is Status.CLEAN, "diagnostics": diagnostics, **self.fields}
            click.echo(json.dumps(report, indent=2, allow_nan=False))
            return
        terminal.show_diagnostics(self.diagnostics)
        for line in self.summary:
            terminal.write(line)


def out_of_memory() -> Diagnostic:
    fault = Fault("limit", "this computer ran out of memory", help="use smaller buffers or fewer blocks")
    return about_the_call(fault)
