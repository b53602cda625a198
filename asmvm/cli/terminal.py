"""Writes to the user: results to standard output, diagnostics to standard error."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import click

from asmvm.diagnostics import render
from asmvm.diagnostics.model import Diagnostic

_STYLES: dict[str, dict[str, Any]] = {
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "success": {"fg": "green", "bold": True},
    "message": {"bold": True},
    "gutter": {"fg": "blue", "bold": True},
    "note": {"fg": "cyan", "bold": True},
    "help": {"fg": "green", "bold": True},
}


def write(spans: Iterable[render.Span], *, err: bool = False) -> None:
    """Write one or more lines. Click drops the colour unless the stream is a terminal."""
    styles = {} if os.environ.get("NO_COLOR") else _STYLES
    pieces = ((render.printable(text), styles.get(role)) for text, role in spans)
    click.echo("".join(click.style(text, **style) if style else text for text, style in pieces), err=err)


def say(text: str, role: str = "") -> None:
    write([(text, role)])


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        write(render.spans(diagnostic), err=True)


def show_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say(indent + "  ".join(map(str.ljust, row, widths)).rstrip())
