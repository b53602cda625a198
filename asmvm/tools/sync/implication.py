"""Tells whether a leaner program still orders what the race check alone cannot vouch for."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from asmvm.hardware.cores import Core
from asmvm.model.work import Action
from asmvm.program.sites import EnterLoop, Jump, Site
from asmvm.tools.sync.exercise import Exercise, work_sites
from asmvm.tools.sync.footprints import unseen_conflicts
from asmvm.tools.sync.recording import Recorder, recorded
from asmvm.tools.sync.trials import Draft, Trial

_CoreKey = tuple[int, int]


class _Order(Recorder):
    """For each issue, how many issues of each of its rivals are known to be complete.

    Sites are named by their position among the work sites, which dropping a flag does not change.
    Where control passes over one of `rare`, that one is taken to have issued.
    """

    def __init__(self, draft: Draft, trial: Trial, rivals: list[list[int]], rare: set[int]) -> None:
        self._sites = work_sites(draft.program_for(trial))
        self._positions: dict[Site, int] = {site: position for position, site in enumerate(self._sites)}
        self._rivals, self._rare = rivals, sorted(rare)
        self._stamps: dict[tuple[_CoreKey, int], list[int]] = defaultdict(list)
        self.complete: dict[_CoreKey, list[list[int]]] = defaultdict(list)
        self.met: set[int] = set()
        super().__init__(draft, trial)

    def action(self, core: Core, site: Site, action: Action) -> Action:
        if site in self._positions:
            action = partial(self._issuing, core, self._positions[site], action)
        elif isinstance(site, EnterLoop) or (isinstance(site, Jump) and not site.is_call):
            action = partial(self._passing, core, site, action)
        return super().action(core, site, action)

    def _issuing(self, core: Core, position: int, action: Action) -> int | None:
        self._note(core, position)
        return action()

    def _passing(self, core: Core, site: Site, action: Action) -> int | None:
        target = action()
        first = bisect_right(self._rare, site.pc, key=lambda position: self._sites[position].pc)
        last = bisect_left(self._rare, target or 0, key=lambda position: self._sites[position].pc)
        for position in self._rare[first:last]:
            skipped = self._sites[position]
            if skipped.pipe in core.pipes:
                self._note(core, position)
                pipe = core.pipes[skipped.pipe]
                pipe.stamp += pipe.unit
        return target

    def _note(self, core: Core, position: int) -> None:
        key, pipe = (core.block.index, core.position), core.pipes[str(self._sites[position].pipe)]
        self.met.add(position)
        self.complete[key].append(
            [
                bisect_right(stamps, pipe.known & core.pipes[str(self._sites[rival].pipe)].mask)
                for rival in self._rivals[position]
                if (stamps := self._stamps.get((key, rival)))
            ]
        )
        self._stamps[key, position].append(pipe.stamp + pipe.unit)


class Baseline:
    """The order that a program has, between the instructions that may conflict beyond the trials."""

    def __init__(
        self, draft: Draft, trials: Sequence[Trial], tosses: Sequence[Trial], exercise: Exercise
    ) -> None:
        self._orders: list[tuple[partial[_Order], _Order]] = []
        unmet = {site.location for site in work_sites(draft.program) if not exercise.has_run(site)}
        for trial in trials:
            program = draft.program_for(trial)
            sites, rivals = work_sites(program), unseen_conflicts(program, exercise)
            if any(rivals):
                rare = {position for position, site in enumerate(sites) if exercise.is_rare(site)}
                record = partial(_Order, trial=trial, rivals=rivals, rare=rare)
                order = record(draft)
                self._orders.append((record, order))
                unmet -= {sites[position].location for position in order.met}
        self._is_blind = bool(self._orders and unmet)
        """Some instruction neither ran nor was passed over, as in a subroutine that nothing called."""
        self._races = {toss: recorded(draft, toss).races for toss in tosses}

    def is_implied_by(self, leaner: Draft) -> bool:
        return (
            not self._is_blind
            and all(_agree(order, record(leaner)) for record, order in self._orders)
            and all(Recorder(leaner, toss).races <= races for toss, races in self._races.items())
        )


def _agree(one: _Order, other: _Order) -> bool:
    """A long run is recorded only in part, so one may have got further."""
    return all(
        ours == theirs
        for core, issues in one.complete.items()
        for ours, theirs in zip(issues, other.complete[core], strict=False)
    )
