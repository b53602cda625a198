"""Chooses the sizes on which a program is mended and checked."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from asmvm.model.expressions import Const
from asmvm.model.program import EnterLoop, Jump, Program
from asmvm.model.symbols import Constant, Parameter
from asmvm.results import KernelError
from asmvm.synchronise.outline import Outline
from asmvm.synchronise.recording import Recorder
from asmvm.synchronise.trials import Bench, Trial

_TRIP_COUNTS = (0, 1, 2, 3, 4, 5)
_MOST_UNITS = 4
_MOST_MIXED_NAMES = 4
_MOST_EVENTS = 100_000
"""The search ends when its runs have issued this much in all."""
_PATIENCE = 3
"""A series ends after this many sizes in a row that run and reach nothing new."""
_COSTLY = 1000
"""A run counts once more for every so many issues."""
_COINS = 4


class _Reach(NamedTuple):
    coverage: set[tuple[Any, ...]]
    length: int


def choose(bench: Bench) -> tuple[list[Trial], list[Trial]]:
    """Sizes that each reach something new, and then forced branches if some went only one way."""
    reached = _explore(bench)
    trials: list[Trial] = []
    covered: set[tuple[Any, ...]] = set()
    for trial in sorted(reached, key=lambda trial: (bool(trial.sizes), reached[trial].length)):
        if not trials or not reached[trial].coverage <= covered:
            trials.append(trial)
            covered |= reached[trial].coverage
    tests = [
        (site.location.source.name, site.location.line)
        for site in bench.program.sites
        if isinstance(site, Jump)
        and site.mnemonic in ("IF", "ELIF")
        and not site.surroundings.in_vector_function
    ]
    is_one_sided = any((*test, taken) not in covered for test in tests for taken in (False, True))
    tosses = range(_COINS if is_one_sided or (tests and bench.program.can_poll) else 0)
    trials = trials or [Trial()]
    fullest = max(trials, key=lambda trial: len(reached[trial].coverage)) if reached else trials[0]
    return trials, [fullest._replace(coin=coin) for coin in tosses]


def _explore(bench: Bench) -> dict[Trial, _Reach]:
    """What each size reaches, for those on which nothing but the ordering is wrong."""
    outline = Outline(bench.program.source)
    reached: dict[Trial, _Reach] = {}
    covered: set[tuple[Any, ...]] = set()
    tried: set[Trial] = set()
    events = 0
    for series, patience in _series(bench.program):
        idle = 0
        for trial in series:
            if trial in tried or idle >= patience or (reached and events > _MOST_EVENTS):
                continue
            tried.add(trial)
            try:
                run = Recorder(bench, outline, trial)
            except KernelError:
                continue
            events += run.length
            if not run.errors:
                reached[trial] = _Reach(run.coverage, run.length)
                # Sizes below the written one may all be too small for a second trip.
                is_small = run.length < next(iter(reached.values())).length
                idle = 0 if is_small or not run.coverage <= covered else idle + 1 + run.length // _COSTLY
                covered |= run.coverage
    return reached


def _series(program: Program) -> Iterator[tuple[list[Trial], int]]:
    """Sizes that should give each loop from no trip to several, with and without a remainder."""
    yield [Trial()], 1
    names, units = _steering_names(program), _units(program)
    for unit in sorted(units):
        sizes = [*(count * unit for count in _TRIP_COUNTS[:3]), 2 * unit + 1]
        sizes += [count * unit for count in _TRIP_COUNTS[3:]]
        for group in (*([name] for name in names), *[names] * (len(names) > 1)):
            yield [Trial(tuple((name, size) for name in group)) for size in sizes], _PATIENCE
    mixed = names[:_MOST_MIXED_NAMES]
    if len(mixed) > 1:
        # One number may count the trips while another says how much of each tile is valid.
        extent = max((extent for tile in program.tiles for extent in tile.capacity), default=1)
        numbers = {each.name for each in program.parameters}
        corners = product(*([0, 2 * units[0], *[2 * extent] * (name in numbers)] for name in mixed))
        trials = [Trial(tuple(zip(mixed, sizes, strict=True))) for sizes in corners]
        yield trials, len(trials)


def _steering_names(program: Program) -> list[str]:
    """The integer parameters, and the constants on which a loop or a branch may depend."""
    numbers = [p.name for p in program.parameters if isinstance(p, Parameter) and not p.dtype.is_float]
    outline = Outline(program.source)
    texts = [site.location.text for site in program.sites if isinstance(site, EnterLoop | Jump)]
    words = set(re.findall(r"\w+", " ".join(texts)))
    # A name also steers through what is computed from it, and through a macro's argument.
    definitions = []
    for node in outline.at_line.values():
        mentioned = re.findall(r"\w+", node.statement.rest)
        if node.statement.operator:
            definitions.append((node.statement.word, mentioned))
        elif node.word in (".const", "mov", "add", "sub", "mul", "div") and mentioned:
            definitions.append((mentioned[0], mentioned))
    for site in program.sites:
        if isinstance(site, EnterLoop | Jump):
            words.update(
                word for _, call in site.surroundings.calls for word in re.findall(r"\w+", call.text)
            )
    while more := {word for name, mentioned in definitions if name in words for word in mentioned} - words:
        words |= more
    steering = sorted(name for name in words if isinstance(program.names.get(name), Constant))
    sized = [name for buffer in program.buffers for name in buffer.size_names if name in steering]
    return list(dict.fromkeys([*numbers, *(filter(None, sized) if sized else steering)]))


def _units(program: Program) -> list[int]:
    """How much one more trip may take: the loops' steps, and then the tiles' extents."""
    steps = {
        abs(int(site.step.value))
        for site in program.sites
        if isinstance(site, EnterLoop) and isinstance(site.step, Const)
    }
    extents = {extent for tile in program.tiles for extent in tile.capacity}
    return list(dict.fromkeys([*sorted({1, *steps}, reverse=True), *sorted(extents)]))[:_MOST_UNITS]
