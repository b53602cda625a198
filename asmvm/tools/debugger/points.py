"""The breakpoints and watchpoints of a session."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from asmvm.assembler.inspection import reads_elements
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.expressions import Expr
from asmvm.program.results import KernelError
from asmvm.tools.debugger import reads
from asmvm.tools.debugger.places import Focus, mistakes_in
from asmvm.tools.debugger.stops import Breakpoint, Point, ReadWatchpoint, Watchpoint, reader

AnyPoint = TypeVar("AnyPoint", bound=Point)


class Points:
    """In the order of their numbers, which are never used again."""

    def __init__(self) -> None:
        self.all: list[Point] = []
        self._made = 0

    def enabled(self, kind: type[AnyPoint]) -> list[AnyPoint]:
        return [point for point in self.all if isinstance(point, kind) and point.is_enabled]

    def numbered(self, number: int | None) -> Sequence[Point]:
        """One point, or with `None`, all."""
        found = [point for point in self.all if number in (None, point.number)]
        with mistakes_in(number):
            if number is not None and not found:
                numbers = [point.number for point in self.all]
                hint = f"choose {wording.listing(numbers, 'or')}" if numbers else "none is set"
                raise Fault("operand", f"there is no point {number}", help=hint)
        return found

    def add_breakpoint(
        self, focus: Focus, where: str, sites: dict[int, int], condition: str | None, core: int | None
    ) -> Breakpoint:
        """If `focus` has a depth, the condition has the names of the function in which a site was named."""
        text = f"{where} if {condition}" if condition else where
        point = Breakpoint(self._made + 1, text, dict.fromkeys(sites), core, sites, condition=condition)
        return self._add(_bound(point, focus))

    def add_watchpoint(self, focus: Focus, text: str) -> Watchpoint:
        return self._add(_bound(Watchpoint(self._made + 1, text, lambda: None), focus))

    def add_read_watchpoint(self, focus: Focus, text: str) -> ReadWatchpoint:
        return self._add(_bound(ReadWatchpoint(self._made + 1, text, lambda *_: False), focus))

    def adopt(self, other: "Points", focus: Focus) -> None:
        """Take over the points of a program of which this one is an extension."""
        self.all, self._made = [_bound(point, focus) for point in other.all], other._made

    def _add(self, point: AnyPoint) -> AnyPoint:
        self.all.append(point)
        self._made += 1
        return point


def _bound(point: AnyPoint, focus: Focus) -> AnyPoint:
    """A copy that looks at the machine of `focus`."""
    point = dataclasses.replace(point)
    with mistakes_in(point.text):
        if isinstance(point, Watchpoint):
            point.read = reader(focus, point.text)
        elif isinstance(point, ReadWatchpoint):
            point.meets = reads.meeting(focus, point.text)
        elif isinstance(point, Breakpoint) and point.condition:
            tests = dict(_conditions(focus, point.condition, point.depths))
            point.conditions = {pc: test.compile() for pc, test in tests.items()}
            point.reads_elements = any(map(reads_elements, tests.values()))
    return point


def _conditions(focus: Focus, text: str, depths: Mapping[int, int]) -> Iterator[tuple[int, Expr]]:
    """For the sites that can see its names, of which there must be one."""
    mistakes = []
    for pc, depth in depths.items():
        try:
            with mistakes_in(text):
                there = focus._replace(pc=pc, depth=None if focus.depth is None else depth)
                yield pc, there.prompt().number(text)
        except KernelError as mistake:
            mistakes.append(mistake)
    if len(mistakes) == len(depths):
        raise mistakes[-1]
