"""Finds the set or the wait that a flag lacks, and where it belongs.

In the text, a flag's sets and waits alternate. A *forward* flag is set and then waited for within one trip.
A *backward* flag is waited for early in a trip and set late in it, so it also needs a set before its loop
and a wait after it. Where the alternation breaks, and how the loops lie there, tells which line is missing.
This reads the text and not the run, so branches that each have a set or a wait can hide the answer.
"""

from collections.abc import Sequence
from typing import NamedTuple

from asmvm.diagnostics.source import Location
from asmvm.hardware.cores import Core
from asmvm.hardware.flags import Flag
from asmvm.hardware.local_queues import local_queues_of
from asmvm.model.plans import FlagPlan, SetFlag, WaitFlag
from asmvm.program.sites import Assign, Issue, Jump, Site
from asmvm.program.structure import Span, structure_of


class Addition(NamedTuple):
    """Lines to add next to a place."""

    location: Location
    after: bool
    lines: Sequence[str]
    pc: int
    """The site that they would come before."""


class Unpaired(NamedTuple):
    site: Issue
    """The set that has no wait, or the wait that has no set."""
    additions: Sequence[Addition]
    """Empty if no line can be given."""
    is_at_loop_edge: bool = False
    """Whether the missing line is the set before a loop, or the wait after it."""

    def guards(self, work: Site) -> bool:
        """Whether the wait that is to be added would come before that work."""
        return self.additions[0].pc <= work.pc


class FlagUses:
    """The sets and waits that may name one flag, in the order of the text."""

    def __init__(self, flag: Flag) -> None:
        self._flag, self._program = flag, flag.core.block.program
        self._structure = structure_of(self._program)
        self._siblings = [each for each in flag.core.parts_of(Flag) if each.name[:2] == flag.name[:2]]
        self._is_set = {
            site: isinstance(plan, SetFlag)
            for site, plan in self._structure.orderings_of(flag.core.kind)
            if isinstance(plan, FlagPlan) and self._may_name(site, plan)
        }
        self._sites = list(self._is_set)

    def _may_name(self, site: Issue, plan: FlagPlan) -> bool:
        flag = self._flag
        if (plan.source, plan.destination) != flag.name[:2]:
            return False
        if not _variables(site):
            return plan.event == flag.event
        return site.pc in flag.named_at or not any(site.pc in each.named_at for each in self._siblings)

    def missing_wait(self) -> Unpaired | None:
        if self._surplus(self._sites) <= 0:
            return None
        pairs = zip(self._sites, [*self._sites[1:], None], strict=True)
        site, following = next(
            (one, other) for one, other in pairs if self._is_set[one] and (not other or self._is_set[other])
        )
        if following and (loop := self._unbalanced_loop(following, without=site)):
            return Unpaired(following, self._wait_within(following, loop.first, following.pc))
        if loop := self._backward_loop(site):
            return Unpaired(site, self._at_edge(loop, site, after=True), is_at_loop_edge=True)
        loops = self._structure.loops_around(site)
        end = min([following.pc if following else len(self._program.sites), *(each.last for each in loops)])
        return Unpaired(site, self._wait_within(site, site.pc, end))

    def missing_set(self) -> Unpaired | None:
        pairs = zip([None, *self._sites], self._sites, strict=False)
        gaps = (
            (one, other)
            for one, other in pairs
            if not self._is_set[other] and not (one and self._is_set[one])
        )
        if not (gap := next(gaps, None)):
            return None
        previous, site = gap
        if previous and (loop := self._unbalanced_loop(previous, without=site)):
            return Unpaired(previous, self._set_within(previous, loop))
        is_short = self._surplus(self._sites) < 0
        if loop := self._backward_loop(site):
            additions = self._at_edge(loop, site, after=False)
            last_wait = [] if is_short else self._at_edge(loop, site, after=True)
            return Unpaired(site, additions and [*additions, *last_wait], is_at_loop_edge=True)
        return Unpaired(site, self._beside(site, site, after=False)) if is_short else None

    def unissued_set(self) -> Issue | None:
        return next(
            (site for site in self._sites if self._is_set[site] and site.pc >= self._flag.core.pc), None
        )

    def _surplus(self, sites: Sequence[Issue]) -> int:
        return sum(1 if self._is_set[site] else -1 for site in sites)

    def _within(self, loop: Span) -> list[Issue]:
        return [site for site in self._sites if loop.holds(site)]

    def _unbalanced_loop(self, site: Issue, without: Issue) -> Span | None:
        """The loop around `site` that has one more of its kind than of the other, and does some work."""
        loop = next(iter(self._structure.loops_around(site)), None)
        if not loop or loop.holds(without) or not self._work(loop.first, loop.last):
            return None
        return loop if self._surplus(self._within(loop)) == (1 if self._is_set[site] else -1) else None

    def _backward_loop(self, site: Issue) -> Span | None:
        """The outermost loop around `site` whose trips begin with a wait and end with a set."""
        found = None
        for loop in self._structure.loops_around(site):
            inside = self._within(loop)
            if self._is_set[inside[0]] or self._surplus(inside):
                break
            found = loop
        return found

    def _work(self, start: int, end: int, pipe: str | None = None) -> list[Issue]:
        sites = (site for site in self._program.sites[start:end] if isinstance(site, Issue))
        return [site for site in sites if site.pipe and pipe in (None, site.pipe)]

    def _wait_within(self, set_: Issue, start: int, end: int) -> list[Addition]:
        """Before the first work that it could guard, or else next to its set."""
        follows = start == set_.pc
        for work in self._work(start, end, self._flag.destination)[:1]:
            anchor = self._program.sites[self._structure.extent(work, set_).first]
            if (anchor.pc > set_.pc) == follows and (found := self._beside(anchor, set_, after=False)):
                return found
        return self._beside(set_, set_, after=follows)

    def _set_within(self, wait: Issue, loop: Span) -> list[Addition]:
        """After the last work of a trip that the next trip could overtake."""
        work = [wait, *self._work(wait.pc, loop.last, self._flag.source)][-1]
        start, end, _ = self._structure.extent(work, wait)
        if not isinstance(self._program.sites[start], Jump):
            return self._beside(self._program.sites[end], wait, after=True)
        # The end of a branch has no site, so the line goes before what follows it.
        return self._beside(self._program.sites[end + 1], wait, after=False)

    def _beside(self, anchor: Site, partner: Issue, *, after: bool) -> list[Addition]:
        """The other half of `partner` next to `anchor`, if it would name the same flag there."""
        spelling, calls = self._program.spelling, partner.surroundings.calls
        start, end = sorted((anchor.pc + after, partner.pc))
        variables = _variables(partner)
        if any(_advances(site, variables) for site in self._program.sites[start:end]):
            return []
        if self._structure.extent(partner, anchor)[:2] != (partner.pc, partner.pc):
            return []
        if anchor.surroundings.calls[: len(calls)] != calls and (variables or self._is_shared(partner)):
            return []
        place, own = _seen_from(anchor, partner), _seen_from(partner, anchor)
        is_later = anchor.pc + after > partner.pc
        if place.source is own.source and place.line != own.line and is_later != (place.line > own.line):
            return []  # A compiler has laid the code out in another order than the text.
        line = spelling.statement((WaitFlag if self._is_set[partner] else SetFlag)(*self._flag.name))
        if variables or self._is_shared(partner):
            line = spelling.other_half(partner.location)
        return [Addition(place, after, [line], anchor.pc + after)] if line else []

    def _is_shared(self, site: Issue) -> bool:
        """Whether its line is also that of other sites, as in a macro or an unrolled loop."""
        orderings = self._structure.orderings
        return any(other is not site and other.location == site.location for other, _ in orderings)

    def _at_edge(self, loop: Span, site: Issue, *, after: bool) -> list[Addition]:
        """A set before the loop, or a wait after it, for each id that `site` names and that lacks one."""
        anchor = self._program.sites[loop.last if after else loop.first]
        if isinstance(self._program.sites[loop.last], Jump) and not after and not isinstance(anchor, Jump):
            return []  # A line before the first instruction would follow the loop's label.
        ends = [self._is_set[self._sites[0]], self._is_set[self._sites[-1]]]
        plans = [
            (WaitFlag if after else SetFlag)(*each.name)
            for each in sorted(self._siblings, key=lambda each: each.event)
            if site.pc in each.named_at and FlagUses(each).ends() == ends
        ]
        lines = [self._program.spelling.statement(plan) for plan in plans]
        return [Addition(_seen_from(anchor, site), after, lines, anchor.pc + after)] if lines else []

    def ends(self) -> list[bool]:
        """Whether the first use is a set, and whether the last is."""
        return [self._is_set[site] for site in self._sites[:1] + self._sites[-1:]]


def free_event(core: Core, source: str, destination: str) -> int | None:
    """An id for a new pair: one that the program never names, or else one that is not in use just now."""
    program, pipes = core.block.program, (source, destination)
    flags = [flag for flag in core.parts_of(Flag) if flag.name[:2] == pipes]
    busy = {flag.event for flag in flags if flag.unanswered}
    busy |= {name[2] for name in local_queues_of(core).events if name[:2] == pipes}
    uses = [
        (site, plan)
        for site, plan in structure_of(program).orderings
        if isinstance(plan, FlagPlan) and (plan.source, plan.destination) == pipes
    ]
    named = {flag.event for flag in flags} | {plan.event for _, plan in uses}
    events = [event for event in range(program.arch.event_ids) if event not in busy]
    if any(varies(site) for site, _ in uses):
        events.reverse()  # Ids that are computed count up from 0.
    return min(events, key=lambda event: event in named, default=None)


def varies(site: Site) -> bool:
    """Whether its id is computed, so that only its own text names the flag on every trip."""
    return bool(_variables(site))


def _variables(site: Site) -> set[int]:
    arguments = site.arguments if isinstance(site, Issue) else ()
    return {index for argument in arguments for part in argument.parts for index in part.variables()}


def _advances(site: Site, variables: set[int]) -> bool:
    """Whether it moves one of them on, as `slot = 1 - slot` does."""
    return isinstance(site, Assign) and any(
        index in variables and index in value.variables()
        for index, value in zip(site.variables, site.values, strict=True)
    )


def _seen_from(site: Site, other: Site) -> Location:
    """Its own place, or that of the outermost call which leads to it and not to `other`."""
    theirs = other.surroundings.calls
    calls = (
        call for depth, call in enumerate(site.surroundings.calls) if call not in theirs[depth : depth + 1]
    )
    return next((place for _, place in calls), site.location)
