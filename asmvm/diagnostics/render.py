"""Lays a diagnostic out around its source lines."""

import unicodedata
from collections.abc import Iterator

from asmvm.diagnostics.model import Diagnostic, Note

Span = tuple[str, str]
"""Text and its role: error, warning, message, gutter, code, note or help."""

_WIDEST_LINE = 160


def plain(diagnostic: Diagnostic) -> str:
    return "".join(text for text, _ in spans(diagnostic)).rstrip()


def printable(text: str) -> str:
    """`text` with nothing left in it that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else " " if c.isspace() else "\ufffd" for c in text)


def spans(diagnostic: Diagnostic) -> Iterator[Span]:
    for text, role in _layout(diagnostic):
        yield printable(text), role


def _layout(diagnostic: Diagnostic) -> Iterator[Span]:
    place = diagnostic.place
    # Two accesses may come from one macro call, which is shown once.
    distinct = {
        (note.file, note.line, note.column, note.message): note for note in (*diagnostic.notes, place)
    }
    marked = [place] * bool(place.source_line) + [
        n for n in distinct.values() if n.source_line and n is not place
    ]
    margin = " " * max((len(str(note.line)) for note in marked), default=1)
    yield f"{diagnostic.severity}[{diagnostic.code}]", diagnostic.severity
    yield f": {diagnostic.message}\n", "message"
    for file in dict.fromkeys(note.file for note in (place, *marked)):
        here = [note for note in marked if note.file == file]
        first = place if file == place.file else here[0]
        yield f"{margin}{'-->' if first is place else ':::'} ", "gutter"
        yield (f"{file}:{first.line}:{first.column}\n" if first.line else f"{file}\n"), ""
        yield from _excerpt(here, diagnostic, margin)
    remarks = [("note", note.message) for note in diagnostic.notes if not note.source_line]
    if diagnostic.count > 1:
        remarks.append(("note", f"this happened {diagnostic.count:,} times; the first is shown"))
    if diagnostic.help:
        remarks.append(("help", diagnostic.help))
    for kind, text in remarks:
        yield f"{margin} = ", "gutter"
        yield f"{kind}: ", kind
        yield text.replace("\n", f"\n{margin}     ") + "\n", ""


def _excerpt(notes: list[Note], diagnostic: Diagnostic, margin: str) -> Iterator[Span]:
    previous = None
    for note in sorted(notes, key=lambda note: note.line):
        # A very long line is shown from a little before the carets.
        skipped = max(0, note.column - _WIDEST_LINE // 2) if len(note.source_line) > _WIDEST_LINE else 0
        text, start = note.source_line[skipped : skipped + _WIDEST_LINE], note.column - 1 - skipped
        if previous is None:
            yield f"{margin} |\n", "gutter"
        elif note.line > previous + 1:
            yield "...\n", "gutter"
        if note.line != previous or skipped:
            yield f"{note.line:>{len(margin)}} | ", "gutter"
            yield text.expandtabs(4).rstrip(), "code"
            yield "\n", ""
        previous = note.line
        indent = _width(text[:start])
        marks = max(1, _width(text[: start + note.length]) - indent)
        mark, role = ("^", diagnostic.severity) if note is diagnostic.place else ("-", "note")
        yield f"{margin} | ", "gutter"
        yield f"{' ' * indent}{mark * marks} {note.message}".rstrip() + "\n", role
    if notes:
        yield f"{margin} |\n", "gutter"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text.expandtabs(4))
