"""How far some runs have exercised a program's statements, loops and rings of slots."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from asmvm.diagnostics.model import Fault
from asmvm.model.expressions import Const, Variables, compile_all
from asmvm.program.arguments import AddressArgument, TileArgument
from asmvm.program.sites import EnterLoop, Issue, Program, Site
from asmvm.tools.sync.ordering import ordering_plan
from asmvm.tools.sync.outline import Node, Outline

ENOUGH_RUNS = 3
"""A first trip, a steady one and a last."""
ENOUGH_LAPS = 2

Place = tuple[tuple[str, int], ...]
"""A statement's line, after those of the calls that led to it. It is the same at every size."""


class Gap(NamedTuple):
    """Something that no run exercised."""

    file: str
    line: int
    text: str
    reason: str


def place_of(site: Site) -> Place:
    # Which of its branches a routine takes is its own affair.
    own = site.surroundings.routine or site
    locations = (*(call for _, call in site.surroundings.calls), own.location)
    return tuple((location.source.name, location.line) for location in locations)


def work_sites(program: Program, start: int = 0, stop: int | None = None) -> list[Issue]:
    """The instructions that flags and barriers are there to order."""
    sites = program.sites[start:stop]
    return [site for site in sites if isinstance(site, Issue) and site.pipe and not ordering_plan(site)]


def tile_operands(site: Issue) -> Iterator[tuple[int, TileArgument]]:
    for position, argument in enumerate(site.arguments):
        tile = argument.place if isinstance(argument, AddressArgument) else argument
        if isinstance(tile, TileArgument):
            yield position, tile


class Ring:
    """Counts how often one core's operand has come back to the same bytes of a memory."""

    def __init__(self, operand: TileArgument) -> None:
        self._start_of = compile_all(operand.parts[:4])
        self._latest: Hashable = None
        self._visits: Counter[Hashable] = Counter()
        self.laps = 0

    def visit(self, variables: Variables) -> None:
        try:
            start = self._start_of(variables)
        except Fault:  # The instruction itself reports it.
            return
        if start != self._latest:
            self._latest = start
            self.laps = max(self.laps, self._visits[start])
            self._visits[start] += 1


class Exercise:
    """The most that any one core did in any one run, counted up to what is enough."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.runs: Counter[Place] = Counter()
        self.laps: Counter[tuple[Place, int]] = Counter()
        """For each operand that is not always in the same place."""
        self.trips: Counter[Node] = Counter()

    def include(self, other: "Exercise") -> None:
        self.runs |= other.runs
        self.laps |= other.laps
        self.trips |= other.trips

    def milestones(self) -> set[tuple[Hashable, ...]]:
        counters = (("runs", self.runs), ("laps", self.laps), ("most trips", self.trips))
        return {(kind, key, n) for kind, each in counters for key, most in each.items() for n in range(most)}

    def has_run(self, site: Site) -> bool:
        return self.runs[place_of(site)] > 0

    def has_lapped(self, site: Issue, position: int) -> bool:
        return self.laps[place_of(site), position] >= ENOUGH_LAPS

    def unlapped(self, site: Issue) -> list[str]:
        """The tiles whose slots it has not gone round twice."""
        return [
            operand.name
            for position, operand in tile_operands(site)
            if not isinstance(operand.parts[1], Const) and not self.has_lapped(site, position)
        ]

    def is_rare(self, site: Site) -> bool:
        """Whether it never ran, or ran less often than its loops might make it."""
        runs = self.runs[place_of(site)]
        return not runs or (runs < ENOUGH_RUNS and self._may_repeat(site))

    def short_loops(self, sites: Iterable[Site]) -> list[Node]:
        """Of the loops around these sites, those that have not come round."""
        loops = {node for site in sites for node in self.outline.path(site) if node.is_loop}
        short = [loop for loop in loops if self.trips[loop] < (1 if _is_literal(loop) else 2)]
        return sorted(short, key=lambda loop: loop.line)

    def gaps(self, program: Program) -> list[Gap]:
        """Loops, and then what else fell short outside them. Nothing is added within a vector function."""
        sites = [site for site in work_sites(program) if not site.surroundings.in_vector_function]
        loops = self.short_loops(work_sites(program))
        reasons = {loop.statement.location: _TRIPS[self.trips[loop]] for loop in loops}
        counted = set[Site](sites)
        for site in program.sites:
            if isinstance(site, EnterLoop) and site.location.source.name != self.outline.source.name:
                body = [each for each in program.sites[site.pc : site.exit] if each in counted]
                if body and all(self.runs[place_of(each)] < 2 for each in body):
                    reasons[site.location] = _TRIPS[1]
        short = set(loops)
        for site in sites:
            if short.isdisjoint(self.outline.path(site)):
                if not self.has_run(site):
                    reasons[site.location] = "never ran"
                elif (tiles := self.unlapped(site)) and self._may_repeat(site):
                    reasons[site.location] = f"did not go twice round the slots of `{tiles[0]}`"
        return [Gap(at.source.name, at.line, at.text.strip(), reason) for at, reason in reasons.items()]

    def _may_repeat(self, site: Site) -> bool:
        """Whether it stands in a loop that another size could make longer."""
        loops = [node for node in self.outline.path(site) if node.is_loop]
        return len(site.surroundings.counters) > len(loops) or not all(map(_is_literal, loops))


_TRIPS = ("this loop made no whole trip", "this loop never came round")


def _is_literal(loop: Node) -> bool:
    """Whether its bounds are plain numbers, so that every size gives it the same trips."""
    return loop.word == "for" and not re.search(r"\b[^\W\d]", loop.statement.rest.partition(",")[2])
