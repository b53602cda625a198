"""What a caller gets back: a result, or an error that carries one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from asmvm.diagnostics.model import Diagnostic
from asmvm.model.dtypes import Array


@dataclass
class Result:
    """What a run produced."""

    outputs: dict[str, Array]
    """An array for each `.out` and `.inout` buffer."""
    diagnostics: list[Diagnostic]
    steps: int = 0
    """How many instructions were issued, on all cores together."""
    assumptions: list[str] = field(default_factory=list)
    """What the verdict rests on besides the program: fills, random inputs, inferred sizes."""
    waived: Mapping[str, int] = field(default_factory=dict)
    """How many diagnostics of each code were waived."""
    ordering_checked: bool = True
    """False under `.sync auto` or without `check`: the kernel may then race on the chip."""
    lines_not_run: list[tuple[int, int]] = field(default_factory=list)
    """The first and last line of each stretch of the kernel's own file that no core ran."""
    loops_not_repeated: list[int] = field(default_factory=list)
    """The lines of the loops that were reached, but never came round to a second trip."""
    flushed_at_end: list[str] = field(default_factory=list)
    """The outputs that got some of their stores only from the flush of the scalar cache at the end."""
    library: str | None = None
    """The folder of the vendor's library, if the kernel ran through it."""


class KernelError(Exception):
    """A fault in a program or its inputs. Its text is the rendered report."""

    def __init__(self, diagnostics: Sequence[Diagnostic], result: Result | None = None) -> None:
        super().__init__()
        self.diagnostics = list(diagnostics)
        """The errors, and the warnings too."""
        self.result = result
        """The outputs so far, if the run began."""

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.diagnostics, self.result), vars(self)


class BadCall(KernelError):
    """The fault is the caller's, not the program's: a file, a setting or an argument."""
