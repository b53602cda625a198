"""Writes to the user: results to standard output, diagnostics to standard error."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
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
    "dim": {"dim": True},
    # Source code, by the beginning of Pygments' name for a token.
    "Comment": {"dim": True},
    "Keyword": {"fg": "magenta"},
    "Name.Function": {"fg": "blue", "bold": True},
    "Name.Label": {"bold": True},
    "Literal": {"fg": "cyan"},
}


def write(spans: Iterable[render.Span], *, err: bool = False) -> None:
    """Write one or more lines. Click drops the colour unless the stream is a terminal."""
    styles = {} if os.environ.get("NO_COLOR") else _STYLES
    if styles and (sys.stderr if err else sys.stdout).isatty():
        spans = _highlighted(spans)
    pieces = ((render.printable(text), styles.get(role)) for text, role in spans)
    click.echo("".join(click.style(text, **style) if style else text for text, style in pieces), err=err)


def _highlighted(spans: Iterable[render.Span]) -> Iterator[render.Span]:
    for text, role in spans:
        if role != "code":
            yield text, role
            continue
        from asmvm.syntax.lexer import AsmvmLexer

        for _, token, word in AsmvmLexer().get_tokens_unprocessed(text):
            yield word, next((name for name in _STYLES if ".".join(token).startswith(name)), "")


def say(text: str, role: str = "") -> None:
    write([(text, role)])


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        write(render.spans(diagnostic), err=True)


def show_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say(indent + "  ".join(map(str.ljust, row, widths)).rstrip())
