"""A fix as data, and the spelling that writes it in a program's own language."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from asmvm.diagnostics.source import Location, Source
from asmvm.model.architecture import Architecture
from asmvm.model.dtypes import DType
from asmvm.model.plans import Plan

Role = Literal[
    "set flag", "wait flag", "fence", "wait for cores", "core barrier",
    "load", "store", "uncached load", "uncached store", "flush", "drain",
    "push", "pop", "free", "clear tile", "place tile", "set valid shape",
    "declare queue", "allocate", "enqueue", "dequeue", "free buffer", "drain queue", "take lock",
]  # fmt: skip
"""What a help needs an instruction for, when it cannot give a whole plan."""


class CrossFlag(NamedTuple):
    """One end of a flag between the cores of a block."""

    pipe: str
    event: int
    waits: bool
    among_alike: bool
    """Whether it joins cores of one kind."""


class Turn(NamedTuple):
    """A variable that counts a loop's trips round and round, so that they can take turns on event ids."""

    name: str
    period: int
    advances: bool
    """Whether this moves it on. Otherwise it is declared, as 0."""


class Fix(NamedTuple):
    """Plans to add just before a line, or just after it."""

    plans: Sequence[Plan | CrossFlag | Turn]
    location: Location
    after: bool = False


class Spelling:
    """How a language writes what helps and `sync` propose. This one, of no language, only describes it."""

    amends = False
    """Whether it has `amended`, so that `sync` writes its language and not assembly."""

    def plan(self, plan: Plan | CrossFlag) -> str:
        """As a sentence quotes it: a flag, a barrier, a lock, a fence, a drain or a whole cache's flush."""
        return repr(plan)

    def statement(self, plan: Plan | CrossFlag) -> str:
        """As a line of a program."""
        return self.plan(plan)

    def other_half(self, location: Location) -> str:
        """The wait for the set there, or the set for the wait, with its operands as written. Or nothing."""
        return ""

    def role(self, role: Role, operand: str = "") -> str:
        """The instruction that has this role, alone or with the queue or element that it is to name."""
        return f"{role} {operand}".rstrip()

    def queue_call(self, role: Role, queue: str, tile: str, dtype: DType) -> str:
        """The line that allocates, enqueues, dequeues or frees a tile's buffer."""
        return self.role(role, f"{tile}, {queue}" if role in ("allocate", "dequeue") else f"{queue}, {tile}")

    def instruction(self, mnemonic: str, location: Location) -> str:
        """What a report calls an instruction that comes from there."""
        return mnemonic

    def is_offered(self, role: Role, arch: Architecture) -> bool:
        return True

    def place(self, location: Location, *, after: bool = False) -> str:
        """Where a help says that lines are to go, to be next to the statement there."""
        return f"{'after' if after else 'before'} line {location.line}"

    def reworded(self, text: str) -> str:
        """A message or a help, with this language's terms for any assembly that it quotes."""
        return text

    def counterpart(self, name: str) -> str:
        """A help that says what a name from another language is called in this one, or nothing."""
        return ""

    def amended(self, source: Source, added: Sequence[Fix]) -> str:
        """The text of a file with these fixes, which are all in it, written in."""
        raise NotImplementedError
