"""The loops and branches of a program and its ordering instructions, for reports that place a line."""

from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from asmvm.diagnostics.model import Fault
from asmvm.model.instructions import Kind
from asmvm.model.plans import Plan
from asmvm.program.arguments import StorageArgument
from asmvm.program.binding import bind
from asmvm.program.sites import Issue, Jump, Program, RepeatLoop, Site, VectorBoundary


class Span(NamedTuple):
    """The sites from `first` to `last`, which are a loop, a branch or a vector function."""

    first: int
    last: int
    is_loop: bool

    def holds(self, site: Site) -> bool:
        return self.first <= site.pc <= self.last


class Structure:
    def __init__(self, program: Program) -> None:
        loops = [
            Span(site.loop.pc if isinstance(site, RepeatLoop) else site.target, site.pc, True)
            for site in program.jumps_back
        ]
        branches = [
            Span(site.pc, site.target - 1, False)
            for site in program.sites
            if isinstance(site, Jump) and not site.is_call and site.target > site.pc
        ]
        ends = [site.pc for site in program.sites if isinstance(site, VectorBoundary)]
        functions = [Span(first, last, False) for first, last in zip(ends[::2], ends[1::2], strict=False)]
        self._spans = sorted([*loops, *branches, *functions], key=lambda span: span.last - span.first)
        self.orderings: list[tuple[Issue, Plan]] = [
            (site, plan)
            for site in program.sites
            if isinstance(site, Issue) and (plan := _ordering_plan(site, program))
        ]
        """Each with one of its plans. Where an operand varies, that has only a sample of it."""

    def orderings_of(self, kind: str | None) -> list[tuple[Issue, Plan]]:
        """Those that a core of that kind may run."""
        return [(site, plan) for site, plan in self.orderings if site.surroundings.section in (None, kind)]

    def loops_around(self, site: Site) -> list[Span]:
        """The innermost first."""
        return [span for span in self._spans if span.is_loop and span.holds(site)]

    def extent(self, site: Site, level: Site) -> Span:
        """The site, with every span around it that `level` is outside of."""
        first = last = site.pc
        for span in self._spans * 2:  # An ELSE leads on to its IF, which may be the shorter.
            if span.first <= last and first <= span.last and not span.holds(level):
                first, last = min(first, span.first), max(last, span.last)
        return Span(first, last, False)


def _ordering_plan(site: Issue, program: Program) -> Plan | None:
    moves_data = any(isinstance(argument, StorageArgument) for argument in site.arguments)
    if moves_data and not any(operand.kind is Kind.QUEUE for operand in site.form.operands):
        return None
    with suppress(Fault):
        return bind(site, program.variables, program)[0]
    return next((plan for plan, _ in site.plans.values()), None)


_known: WeakKeyDictionary[Program, Structure] = WeakKeyDictionary()


def structure_of(program: Program) -> Structure:
    if program not in _known:
        _known[program] = Structure(program)
    return _known[program]
