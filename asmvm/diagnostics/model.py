"""What is wrong with a program, as data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from asmvm.diagnostics.source import Location

Severity = Literal["error", "warning"]


@dataclass(repr=False)
class Note:
    """A remark at a place in the program. Without a place of its own, `line` is its diagnostic's."""

    message: str
    file: str = ""
    line: int = 0
    column: int = 0
    length: int = 0
    source_line: str = ""
    """The text of that line; empty for a remark that points at nothing."""

    @classmethod
    def at(cls, location: Location, message: str) -> "Note":
        source, line, column, length = location
        return cls(message, source.name, line, column, length, source.lines[line - 1] if line else "")

    def as_json(self) -> dict[str, Any]:
        return {"message": self.message, "file": self.file, "line": self.line, "column": self.column}

    def __repr__(self) -> str:
        return f"<note {self.file}:{self.line}: {self.message}>"


@dataclass(repr=False)
class Diagnostic:
    """One fault. `str()` renders it; `count` says how often a loop or another core repeated it."""

    code: str
    severity: Severity
    message: str
    place: Note
    """Where it is, and the words under the carets."""
    help: str = ""
    notes: list[Note] = field(default_factory=list)
    count: int = 1
    fixes: Sequence[Any] = field(default=(), compare=False)
    """What the help says to add, as `Fix` records."""

    @property
    def file(self) -> str:
        return self.place.file

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def column(self) -> int:
        return self.place.column

    def as_json(self) -> dict[str, Any]:
        return self.place.as_json() | {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            "help": self.help,
            "notes": [note.as_json() for note in self.notes],
            "count": self.count,
        }

    def __str__(self) -> str:
        from asmvm.diagnostics.render import plain

        return plain(self)

    def __repr__(self) -> str:
        return f"<{self.severity}[{self.code}] {self.file}:{self.line}: {self.message}>"


class OpenBlock(Diagnostic):
    """Of a block that lacks its end. More lines could mend it, so a prompt asks for them."""


class Fault(Exception):
    """Something wrong with the current statement; whoever knows that statement's place reports it.

    `at` is the word of the statement to put the carets under, and `label` is written beside them.
    `certain` says that no value of the operands could have avoided the fault, so the assembler
    reports it even in code that may never run.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        help: str = "",
        at: str | None = None,
        label: str = "",
        notes: Iterable[Note] = (),
        severity: Severity = "error",
        certain: bool = False,
        fixes: Sequence[Any] = (),
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.help = help
        self.at = at
        self.label = label
        self.fixes = fixes
        self.notes = list(notes)
        self.severity: Severity = severity
        self.certain = certain or code in ("unsupported-op", "unsupported-dtype", "not-modelled")
        self.others: Sequence[Fault] = ()
        """More faults of the same statement, such as the other end of a copy."""

    def remark(self, text: str) -> None:
        self.notes.append(Note(text))

    def located(self, location: Location, context: Iterable[Note] = ()) -> Diagnostic:
        place = Note.at(location.narrowed(self.at), self.label)
        notes = [
            note if note.file else Note(note.message, place.file, place.line, place.column)
            for note in (*self.notes, *context)
        ]
        message, own = map(location.source.reworded, (self.message, self.help))
        hint = "\n".join(filter(None, (own, location.source.helps.get(self.code))))
        return Diagnostic(self.code, self.severity, message, place, hint, notes, fixes=self.fixes)


class Unclosed(Fault):
    """The text ends inside a block."""

    def __init__(self, block: str, *, help: str, at: str | None = None) -> None:
        super().__init__("syntax", f"this {block} is never closed", help=help, at=at)

    def located(self, location: Location, context: Iterable[Note] = ()) -> Diagnostic:
        return OpenBlock(**vars(super().located(location, context)))
