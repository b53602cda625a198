"""The `.routine` blocks, whose lines are a library's work within one call."""

from asmvm.assembler.control import Control, ControlBlock
from asmvm.assembler.operands import register
from asmvm.assembler.scope import Scope
from asmvm.diagnostics.model import Fault, Note, Unclosed
from asmvm.diagnostics.source import Location
from asmvm.program.sites import Routine
from asmvm.syntax.lines import Statement


class Routines:
    WORDS = (".routine", ".endroutine")

    def __init__(self, control: Control) -> None:
        self._builder, self._control = control.builder, control
        self._known: dict[tuple[str, int], Routine] = {}
        self._open: tuple[Location, ControlBlock | None] | None = None
        """Where the open block began, and the control block around it."""

    def obey(self, word: str, statement: Statement, scope: Scope) -> None:
        if word == ".routine":
            self._begin(statement, scope)
        else:
            self._end(statement)

    def close_all(self) -> None:
        if self._open:
            unclosed = Unclosed("`.routine`", help="add `.endroutine`")
            self._builder.add(unclosed, self._open[0], self._builder.surroundings)

    def _begin(self, statement: Statement, scope: Scope) -> None:
        builder = self._builder
        if self._open:
            hint = "add `.endroutine` before this line"
            raise Fault("syntax", "a `.routine` cannot stand inside another", help=hint)
        # Open even if an operand is wrong, so that its `.endroutine` is no second error.
        self._open = statement.location, self._enclosing()
        terms = [scope.term(item.value) for item in statement.operands() if item.is_bare]
        if len(statement.operands()) != 2 or len(terms) != 2 or not (name := terms[0].word):
            message = "`.routine` must be followed by a name and a register"
            raise Fault("syntax", message, help="write `.routine NAME, r`")
        number = register(terms[1]).variable.index
        routine = self._known.setdefault(
            (name, number), Routine(builder.shown(name), builder.location, number)
        )
        builder.program.call_numbers.add(number)
        builder.surroundings = builder.surroundings._replace(routine=routine)

    def _end(self, statement: Statement) -> None:
        if not self._open:
            raise Fault("syntax", "this `.endroutine` has no `.routine`", help="remove it, or open one")
        (start, enclosing), self._open = self._open, None
        self._builder.surroundings = self._builder.surroundings._replace(routine=None)
        if enclosing is not self._enclosing():
            raise Fault(
                "syntax",
                "this `.endroutine` is not in the same block as its `.routine`",
                help="take in a whole loop or condition, or give each part a `.routine` of the same name",
                notes=[Note.at(start, "opened here")],
            )
        if statement.rest.strip():
            raise Fault("syntax", "`.endroutine` takes no operand", help="remove what follows it")

    def _enclosing(self) -> ControlBlock | None:
        return self._control.blocks[-1] if self._control.blocks else None
