"""A run laid out in estimated cycles."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from asmvm.diagnostics.model import Diagnostic
from asmvm.hardware.moments import Moment


@dataclass(eq=False)
class Span:
    """One issue of an instruction, on the track of `moment.agent`. Spans of one track do not overlap."""

    moment: Moment
    kind: Literal["work", "wait", "signal", "scalar"]
    """A `wait` is the time for which a flag, barrier or queue holds the pipe; a `signal` sets one."""
    start: float
    end: float


class Arrow(NamedTuple):
    """From a set to the wait that took it."""

    source: Span
    destination: Span


@dataclass
class Timeline:
    title: str
    cycles: float
    clock_mhz: float
    basis: str
    """Whose figures these are, in a sentence."""
    spans: list[Span] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    races: list[tuple[Span, Span]] = field(default_factory=list)
    """The first occurrence of each."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
