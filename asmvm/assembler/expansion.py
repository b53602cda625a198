"""Keeps macros and includes from expanding without end, and says so before the time is spent."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from asmvm import limits
from asmvm.assembler.builder import Builder
from asmvm.assembler.macros import Sizes, unconditional
from asmvm.assembler.scope import Macro
from asmvm.diagnostics.source import Source
from asmvm.syntax import lines

_WORTH_FORESEEING = 10
"""Smaller macros add too little to pay for reading their file twice."""


class Expansion:
    """Counts what has been expanded, and what is sure to be.

    The size of a plain macro follows from its text. That of a recursive call, of a call through an
    argument or of an include within an include shows only as it is made, so those get less room.
    """

    def __init__(self, builder: Builder, macros: Mapping[str, Macro]) -> None:
        self.builder = builder
        self.calls: list[Macro] = []
        """The macros that are being expanded, outermost first."""
        self._most, self._least = Sizes(macros, iter), Sizes(macros, unconditional)
        self._statements = 0
        self._promised = 0
        """The statements that the calls outside any `.if` or macro will give."""
        self._calls_ahead: dict[Source, Counter[str]] = {}
        self._unforeseen_depth = self._unforeseen_statements = self._multiplied_terms = 0

    def forget_sizes(self) -> None:
        """A new macro may be one that the others call."""
        self._most.clear()
        self._least.clear()

    def start_line(self) -> None:
        """Each statement of the main file has its own allowance of unforeseen work."""
        self._unforeseen_statements = self._multiplied_terms = 0

    def count_statement(self, *, is_assembled: bool) -> None:
        self._statements += 1
        self._require_room(self._statements)
        self._unforeseen_statements += is_assembled and self._unforeseen_depth > 0
        if self._unforeseen_statements > limits.UNFORESEEN_STATEMENTS:
            self.builder.refuse(
                "recursive or indirect macro calls and repeated includes may expand one line "
                f"to {limits.UNFORESEEN_STATEMENTS:,} statements",
                "use a loop instead",
            )

    def count_terms(self, terms: int) -> None:
        if self._unforeseen_depth or (self.calls and terms > limits.LONG_STATEMENT_TERMS):
            self._multiplied_terms += terms
        if self._multiplied_terms > limits.MULTIPLIED_TERMS:
            self.builder.refuse(
                f"macro arguments may expand one line to {limits.MULTIPLIED_TERMS:,} terms",
                "put the argument in a `.const` or a register before passing it on",
            )

    @contextmanager
    def entering(self, *, is_unforeseen: bool) -> Iterator[None]:
        self._unforeseen_depth += is_unforeseen
        try:
            yield
        finally:
            self._unforeseen_depth -= is_unforeseen

    @contextmanager
    def calling(self, macro: Macro, *, is_indirect: bool) -> Iterator[None]:
        recurses = macro in self.calls
        if len(self.calls) >= limits.MACRO_DEPTH:
            ending = f"`{macro.name}` calls itself: end that with `.if`, or use a loop"
            self.builder.refuse(
                f"macro calls may nest {limits.MACRO_DEPTH} deep", ending if recurses else "flatten them"
            )
        size = self._least.of(macro)
        if not self.calls and size >= _WORTH_FORESEEING:
            self._promised += size * self._calls_in(self.builder.location.source).pop(macro.name, 0)
        self._require_room(max(self._statements + self._most.of(macro), self._promised))
        self.calls.append(macro)
        try:
            with self.entering(is_unforeseen=recurses or is_indirect):
                yield
        finally:
            self.calls.pop()

    def _calls_in(self, source: Source) -> Counter[str]:
        """How often each word starts a statement that is sure to be assembled."""
        if source not in self._calls_ahead:
            sure = unconditional(lines.statements(source))
            self._calls_ahead[source] = Counter(each.word for each in sure if not each.operator)
        return self._calls_ahead[source]

    def _require_room(self, statements: int) -> None:
        if statements > limits.EXPANDED_STATEMENTS:
            self.builder.refuse(
                f"a program may expand to {limits.EXPANDED_STATEMENTS:,} statements", "use a loop instead"
            )
