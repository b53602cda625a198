"""Why a debugger stops: breakpoints, watchpoints, and the record of one stop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from asmvm.diagnostics.model import Diagnostic
from asmvm.model.expressions import Evaluator

Reason = Literal["step", "breakpoint", "watchpoint", "diagnostic", "nan", "start", "end", "interrupted"]


@dataclass(eq=False)
class Breakpoint:
    number: int
    text: str
    """As it was asked for."""
    conditions: dict[int, Evaluator | None] = field(repr=False)
    """For each site that it stands on."""
    core: int | None = None


@dataclass(eq=False)
class Watchpoint:
    number: int
    text: str
    read: Callable[[], Any] = field(repr=False)
    """The present value, or `None` while its core is not running."""
    value: Any = field(default=None, repr=False)


@dataclass
class Stop:
    reason: Reason
    point: Breakpoint | Watchpoint | None = None
    old: Any = None
    new: Any = None
    """Of a watchpoint, in the direction of the run, whichever way the debugger moved."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """Those that this move has brought."""
    message: str = ""
    printed: list[str] = field(default_factory=list)
    """The lines that PRINT wrote on the way."""
