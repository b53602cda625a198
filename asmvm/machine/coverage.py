"""Which lines a run has issued, and which of its loops have made a second trip."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import groupby
from typing import NamedTuple

from asmvm.hardware.cores import Core
from asmvm.machine.events import Guard, Interrupt, Listener
from asmvm.model.work import Action
from asmvm.program.sites import Jump, Program, RepeatLoop, Section, Site
from asmvm.support.state import State


class _Loop(NamedTuple):
    head: Site
    has_test_at_head: bool
    """If so, the jump back is taken after the last trip too, and only the test tells of another."""


class Coverage(Listener, State):
    """A site is watched only until it has nothing more to tell, so long loops pay nothing."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.issued: set[int] = set()
        self.repeated: set[_Loop] = set()
        self._returning: set[tuple[Core, _Loop]] = set()
        """The cores that are between a jump back and the test that it leads to."""
        self._closed_by = {site.pc: _loop_closed_by(site, program) for site in program.jumps_back}
        self._tested_by = {loop.head.pc: loop for loop in self._closed_by.values() if loop.has_test_at_head}

    @property
    def sees_every_step(self) -> bool:
        return False

    def guard(self, core: Core, site: Site) -> Guard | None:
        return partial(self._follows_trips, site) if self._follows_trips(site) else None

    def action(self, core: Core, site: Site, action: Action) -> Action:
        if site.pc in self.issued and not self._follows_trips(site):
            return action
        return partial(self._watch, core, site, action)

    def _watch(self, core: Core, site: Site, action: Action) -> int | None:
        was_issued = site.pc in self.issued
        self.issued.add(site.pc)
        try:
            if self._follows_trips(site):
                return (self._close if site.pc in self._closed_by else self._test)(core, site, action)
            core.code[site.pc] = action
            return action()
        except Interrupt:
            if not was_issued:
                self.issued.discard(site.pc)
                core.code[site.pc] = partial(self._watch, core, site, action)
            raise

    def _follows_trips(self, site: Site) -> bool:
        """Whether the site could still show that a loop comes round."""
        loop = self._closed_by.get(site.pc) or self._tested_by.get(site.pc)
        return loop is not None and loop not in self.repeated

    def _close(self, core: Core, site: Site, jump: Action) -> int | None:
        loop = self._closed_by[site.pc]
        if (target := jump()) and loop.has_test_at_head:
            self._returning.add((core, loop))
        elif target:
            self.repeated.add(loop)
        return target

    def _test(self, core: Core, site: Site, leave: Action) -> int | None:
        loop, target = self._tested_by[site.pc], leave()
        if (core, loop) in self._returning and not target:
            self.repeated.add(loop)
        self._returning.discard((core, loop))
        return target

    def lines_not_run(self) -> list[tuple[int, int]]:
        """The first and last line of each stretch. A line has run if any of its expansions has."""
        sites = self.program.sites[1:]
        if len(self.issued) == len(sites):
            return []
        has_run: dict[int, bool] = defaultdict(bool)
        for site in sites:
            for line in () if _is_punctuation(site) else self._own_lines(site):
                has_run[line] |= site.pc in self.issued
        stretches = [list(lines) for ran, lines in groupby(sorted(has_run), has_run.get) if not ran]
        return [(lines[0], lines[-1]) for lines in stretches]

    def loops_not_repeated(self) -> list[int]:
        """The lines of the loops that were reached but never made a second trip."""

        def lines(loops: Iterable[_Loop]) -> set[int]:
            heads = [loop.head for loop in loops if not loop.head.surroundings.routine]
            return {line for head in heads for line in self._own_lines(head)[-1:]}

        reached = [loop for loop in self._closed_by.values() if loop.head.pc in self.issued]
        return sorted(lines(reached) - lines(self.repeated))

    def _own_lines(self, site: Site) -> list[int]:
        """In the program's own file: the macro calls that lead to the site, and then the site."""
        places = [*(place for _, place in site.surroundings.calls), site.location]
        return [place.line for place in places if place.source is self.program.source and place.line]


def _loop_closed_by(site: Jump | RepeatLoop, program: Program) -> _Loop:
    if isinstance(site, RepeatLoop):
        return _Loop(site.loop, has_test_at_head=False)
    head = program.sites[site.target]
    is_exit = isinstance(head, Jump) and head.condition is not None and head.target > site.pc
    return _Loop(head, has_test_at_head=is_exit and site.condition is None)


def _is_punctuation(site: Site) -> bool:
    """Whether it only ends the block before it, so that its not running says nothing of its line."""
    if isinstance(site, Jump):
        return site.condition is None and site.mnemonic in ("ELSE", "ELIF", "ENDWHILE")
    return isinstance(site, RepeatLoop | Section)
