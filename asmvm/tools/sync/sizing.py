"""Chooses the sizes on which a program is mended and checked."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from asmvm.model.symbols import Constant, Parameter
from asmvm.program.results import KernelError
from asmvm.program.sites import Jump
from asmvm.tools.sync import candidates
from asmvm.tools.sync.exercise import Exercise, work_sites
from asmvm.tools.sync.recording import Recorder, recorded
from asmvm.tools.sync.trials import Draft, Trial, is_indexed

_MOST_EVENTS = 60_000
"""Each stage of the search ends when its runs have issued this much in all."""
_COSTLY = 1000
"""A run counts once more for every so many issues, and grows no further without a reason."""
_MOST_BASES = 4
_MOST_DOUBLINGS = 12
_IDLE_DOUBLINGS = 4
"""A constant may size a buffer, so it stops growing after this many that lengthen no loop."""
_SEEDS = (1, 2, 3, None)
_COINS = 4


class _Reach(NamedTuple):
    coverage: set[tuple[Any, ...]]
    progress: set[tuple[Any, ...]]
    """The part of the coverage that says how far control got."""
    length: int
    is_partial: bool
    has_blocks_left: bool


def choose(draft: Draft) -> tuple[list[Trial], list[Trial]]:
    """Sizes that each reach something new, and then forced branches if some went only one way."""
    draft.progress.begin("choosing sizes")
    search = _Search(draft)
    reached = search.explore()
    trials: list[Trial] = []
    covered: set[tuple[Any, ...]] = set()
    for trial in sorted(reached, key=lambda trial: (trial != Trial(), reached[trial].length)):
        if (not trials or not reached[trial].coverage <= covered) and search.runs_on_all_blocks(trial):
            trials.append(trial)
            covered |= reached[trial].coverage
    tests = [
        (site.location.source.name, site.location.line)
        for site in draft.program.sites
        if isinstance(site, Jump)
        and site.mnemonic in ("IF", "ELIF")
        and not (site.surroundings.in_vector_function or site.surroundings.routine)
    ]
    is_one_sided = any((*test, taken) not in covered for test in tests for taken in (False, True))
    tosses = range(_COINS if is_one_sided or (tests and draft.program.can_poll) else 0)
    trials = trials or [Trial()]
    fullest = max(trials, key=lambda trial: len(reached[trial].coverage)) if reached else trials[0]
    return trials, [fullest._replace(coin=coin) for coin in tosses]


class _Search:
    """Starts from small sizes, and goes on from those that got furthest."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.program = draft, draft.program
        self.exercise = Exercise(draft.outline)
        self.reached: dict[Trial, _Reach] = {}
        self.tried: set[Trial] = set()
        self.covered: set[tuple[Any, ...]] = set()
        self.budget = _MOST_EVENTS

    def explore(self) -> dict[Trial, _Reach]:
        """What each size reaches, for those on which nothing but the ordering is wrong."""
        self._try_small_sizes(0)
        if self.draft.needs_values and not self.reached:  # Random indices may be out of bounds.
            self._try_small_sizes(None)
        passed: set[tuple[Any, ...]] = set()
        for _ in range(_MOST_BASES if self.reached else 0):
            ranked = sorted(
                self.reached, key=lambda t: (-len(self.reached[t].progress - passed), self.reached[t].length)
            )
            base = next(filter(self.runs_on_all_blocks, ranked))
            if self.reached[base].progress <= passed:
                break
            passed |= self.reached[base].progress
            self._vary(base)
        return self.reached

    def runs_on_all_blocks(self, trial: Trial) -> bool:
        """Most sizes show nothing new, so the blocks that are not recorded run only for one that is used."""
        reach = self.reached[trial]
        if reach.has_blocks_left:
            if Recorder(self.draft, trial, all_blocks=True).errors:
                return False
            self.reached[trial] = reach._replace(has_blocks_left=False)
        return True

    def _try_small_sizes(self, seed: int | None) -> None:
        for series, patience in candidates.small_sizes(self.program):
            idle = 0
            for trial in (each._replace(seed=seed) for each in series):
                known = len(self.covered)
                if idle < patience and trial not in self.tried and (reach := self._try(trial)):
                    # Sizes below the written one may all be too small for a second trip.
                    is_small = reach.length < next(iter(self.reached.values())).length
                    idle = 0 if is_small or len(self.covered) > known else idle + 1 + reach.length // _COSTLY

    def _vary(self, base: Trial) -> None:
        names = candidates.size_names(self.program)
        self.budget = _MOST_EVENTS
        for group in (*([name] for name in names), *[names] * (len(names) > 1)):
            self._grow(base, group)
        for name in candidates.steering_constants(self.program):
            if name not in names and self.exercise.gaps(self.program) and self._sizes_a_buffer(name):
                self._grow(base, [name])
        self.budget = _MOST_EVENTS // 2
        for seed in _SEEDS if self.draft.needs_values else ():
            self._try(base._replace(seed=seed))
        for parameter in self.program.parameters:
            if isinstance(parameter, Parameter) and not parameter.dtype.is_float:
                self.budget = _MOST_EVENTS // 2 // len(names)
                for value in candidates.telling_values(self.program, parameter):
                    self._try(base.with_sizes({parameter.name: value}))

    def _sizes_a_buffer(self, name: str) -> bool:
        locations = [buffer.location for buffer in self.program.buffers]
        return any(name in re.findall(r"\w+", at.source.lines[at.line - 1]) for at in locations)

    def _grow(self, base: Trial, names: Sequence[str]) -> None:
        """Double these sizes for as long as that may show more, and then find the largest that runs."""
        start = {name: max(1, self._value(base, name)) for name in names}
        has_constant = any(isinstance(self.program.names[name], Constant) for name in names)

        def scaled(factor: float) -> _Reach | None:
            return self._try(base.with_sizes({name: int(size * factor) for name, size in start.items()}))

        good, length, idle = 1.0, self.reached[base].length, 0
        for _ in range(_MOST_DOUBLINGS):
            if length > _COSTLY and not self._is_lacking():
                return
            if (reach := scaled(2 * good)) is None:
                break
            good, idle, length = 2 * good, (idle + 1) * (reach.length == length), reach.length
            if reach.is_partial or (has_constant and idle >= _IDLE_DOUBLINGS):
                return
        else:
            return
        bad = 2 * good
        while (bad - good) * max(start.values()) > 1:
            middle = (good + bad) / 2
            reach = scaled(middle)
            good, bad = (middle, bad) if reach else (good, middle)
            if reach and reach.length > _COSTLY and not self._is_lacking():
                return

    def _is_lacking(self) -> bool:
        exercise = self.exercise
        return any(exercise.is_rare(site) or exercise.unlapped(site) for site in work_sites(self.program))

    def _value(self, trial: Trial, name: str) -> int:
        symbol = self.program.names[name]
        assert isinstance(symbol, Constant | Parameter)
        written = symbol.value if isinstance(symbol, Constant) else symbol.default
        value = {name: written, **self.draft.numbers, **dict(trial.sizes)}[name]
        return value if isinstance(value, int) else 0

    def _try(self, trial: Trial) -> _Reach | None:
        if trial in self.tried or (self.reached and self.budget <= 0):
            return self.reached.get(trial)
        self.tried.add(trial)
        try:
            run = recorded(self.draft, trial)
            if not self.draft.needs_values and any(map(is_indexed, work_sites(run.machine.program))):
                self.draft.needs_values = True
                run = recorded(self.draft, trial)
        except KernelError:
            return None
        self.budget -= run.length
        if run.errors:
            return None
        branches = {each for each in run.coverage if each and isinstance(each[-1], bool)}
        progress = run.exercise.milestones() | branches
        self.reached[trial] = _Reach(run.coverage, progress, run.length, run.is_partial, run.has_blocks_left)
        if not run.coverage <= self.covered and not self.runs_on_all_blocks(trial):
            del self.reached[trial]
            return None
        self.covered |= run.coverage
        self.exercise.include(run.exercise)
        return self.reached[trial]


def exercised(draft: Draft, trials: Sequence[Trial]) -> Exercise:
    exercise = Exercise(draft.outline)
    for trial in trials:
        exercise.include(recorded(draft, trial).exercise)
    return exercise
