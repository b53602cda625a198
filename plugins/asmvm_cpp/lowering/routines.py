"""Puts the lines that come from each call of a vendor's library into `.routine` blocks.

The optimiser may mingle a call's branches with the code around it, so a call can need several blocks. They
have one name, and a register that counts the trips of the loops around them tells one call from the next.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from asmvm_cpp.ir.debug import Node
from asmvm_cpp.ir.graph import Loop
from asmvm_cpp.lowering.listing import Entry
from asmvm_cpp.lowering.state import Lowering

_OPENERS = ("IF", "FOR", "WHILE")
_ARMS = ("ELIF", "ELSE")
_CLOSERS = ("ENDIF", "ENDFOR", "ENDWHILE")
_JUMPS = ("JMP", "BREAK", "CONTINUE", "HALT")


def repeats_calls(core: Lowering, loop: Loop, own: Node | None) -> bool:
    """Whether a loop that belongs to the call `own`, or to none, makes other calls on each trip."""
    instructions = (each for block in loop.blocks for each in block.instructions)
    return core.origins.has_library and any(
        (origin := core.origins.of(core.debug.node(each.location))) and origin.routine not in (None, own)
        for each in instructions
        if each.opcode in ("load", "store") or each.callee == "asmvm_begin"
    )


def count_calls(core: Lowering) -> None:
    """Makes the calls that follow others than those so far."""
    core.assign(_counter(core), f"{_counter(core)} + 1")


def _counter(core: Lowering) -> str:
    core.call_counter = core.call_counter or core.register("calls")
    return core.call_counter


@dataclass
class _Statement:
    """A line, or a block from its first line to its last."""

    first: Entry
    rest: list["_Statement"] = field(default_factory=list)
    workers: set[Node | None] = field(default_factory=set)
    """The calls that do work in it; `None` stands for the user's own code."""

    @property
    def routine(self) -> Node | None:
        """The call that all of it belongs to."""
        own = self.first.origin.routine
        return own if (self.rest or self.workers) and self.workers <= {own} else None

    @property
    def may_be_anyones(self) -> bool:
        """Arithmetic is moved about freely, and no check sees it."""
        return not (self.rest or self.workers) and _word(self.first) not in _ARMS + _CLOSERS

    def entries(self) -> Iterator[Entry]:
        yield self.first
        for statement in self.rest:
            yield from statement.entries()


def _word(entry: Entry) -> str:
    return str(entry.text).partition(" ")[0]


def _statements(core: Lowering, entries: Iterator[Entry]) -> Iterator[_Statement]:
    """Up to and with the line that closes the open block."""
    for entry in entries:
        word = _word(entry)
        if word in _OPENERS:
            rest = list(_statements(core, entries))
            yield _Statement(entry, rest, {worker for each in rest for worker in each.workers})
        elif entry.assigns:
            yield _Statement(entry, workers={None} if entry.assigns == core.call_counter else set())
        elif word in _ARMS + _CLOSERS + _JUMPS or word.endswith(":"):
            yield _Statement(entry)
        else:
            yield _Statement(entry, workers={entry.origin.routine})
        if word in _CLOSERS:
            return


class _Writer:
    def __init__(self, core: Lowering) -> None:
        self._core = core
        self._names: dict[Node, str] = {}

    def sequence(self, statements: list[_Statement]) -> Iterator[Entry]:
        start = 0
        while start < len(statements):
            first, end = statements[start], start + 1
            if routine := first.routine:
                for position in range(end, len(statements)):
                    if statements[position].routine is routine:
                        end = position + 1
                    elif not statements[position].may_be_anyones:
                        break
                yield from self._block(routine, statements[start:end])
            else:
                yield first.first
                yield from self.sequence(first.rest)
            start = end

    def _block(self, routine: Node, statements: list[_Statement]) -> Iterator[Entry]:
        core, first = self._core, statements[0].first
        if routine not in self._names:
            shown = first.origin.library[0][0]
            self._names[routine] = core.names.claim(shown, shown)
        yield first._replace(text=f".routine {self._names[routine]}, {_counter(core)}")
        for statement in statements:
            yield from (entry._replace(depth=entry.depth + 1) for entry in statement.entries())
        yield first._replace(text=".endroutine")


def with_routines(core: Lowering, entries: Iterable[Entry]) -> list[Entry]:
    if not core.origins.has_library:
        return list(entries)
    return list(_Writer(core).sequence(list(_statements(core, iter(entries)))))
