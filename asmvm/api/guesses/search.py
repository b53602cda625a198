"""Searches for scalars that take each loop round and keep each access within its bounds."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from asmvm import limits
from asmvm.api.guesses.dependence import Dependence
from asmvm.api.guesses.survey import Load, Survey, Surveyor, is_whole_buffer
from asmvm.api.inputs import RANDOM_INTEGERS, is_fill, scalar_value
from asmvm.model.dtypes import Array, DType, Number
from asmvm.model.expressions import Const, Expr
from asmvm.model.symbols import Buffer, Parameter, View
from asmvm.program.arguments import TensorArgument
from asmvm.program.sites import Assign, EnterLoop, Issue, Jump, Program

TRIPS = 3
"""Two trips show a race with the trip before; the third comes back to the first of two slots."""

_CANDIDATES = sorted({0, 5, 7, 9, *(factor << shift for factor in (1, 3) for shift in range(17))})
_DATA_FLOORS = (1, 16, 128, 1024)
_LARGEST_SIZE = 2**31 - 1
_AMPLE_TRIPS = 32
"""Once all the loops of a count are this long, a greater count would only cost time."""
_ROUNDS = 3
_SEARCH_STEPS = 200_000
"""Counted in steps and not in seconds, so that every computer makes the same guesses."""


class Guesses(NamedTuple):
    scalars: dict[str, Number]
    lengths: dict[str, int]
    """By the name of the constant, for those that differ from the program's."""
    floors: dict[str, int]
    """The least random integer of each buffer in which that is not 0."""
    members: dict[str, dict[int, DType]]
    """For each buffer of bytes whose length is guessed, the type of the scalar read at each offset."""


class _Trial(NamedTuple):
    scalars: dict[Parameter, Number]
    floors: dict[Buffer, int]
    survey: Survey

    @property
    def score(self) -> tuple[int, int]:
        found = self.survey
        trips = sum(min(count, TRIPS) for count in found.trips.values())
        return trips, len(found.reached - found.faulty)

    def improves_on(self, other: "_Trial") -> bool:
        """It may not break an instruction that was sound, nor hide a fault by going round it."""
        new, old = self.survey, other.survey
        breaks = new.faulty & (old.reached - old.faulty)
        hides = (old.faulty & old.reached) - new.reached
        mends = old.faulty - new.faulty
        return not breaks and not hides and (bool(mends) or self.score > other.score)


def guess(program: Program, given: Mapping[str, Any], blocks: int) -> Guesses:
    if not any(_is_open(each, given) for each in program.parameters):
        return Guesses({}, {}, {}, {})
    return _Search(program, given, blocks).run()


def _is_open(symbol: Buffer | Parameter, given: Mapping[str, Any]) -> bool:
    if symbol.name not in given:
        return symbol.is_guess
    return isinstance(symbol, Buffer) and is_fill(symbol, given[symbol.name])


class _Search:
    def __init__(self, program: Program, given: Mapping[str, Any], blocks: int) -> None:
        self._program, self._given = program, given
        self._dependence = Dependence(program)
        self._parameters = [each for each in program.parameters if isinstance(each, Parameter)]
        self._guessed = [each for each in self._parameters if _is_open(each, given)]
        self._free = [each for each in self._guessed if not each.dtype.is_float]
        self._open = [
            each
            for each in program.buffers
            if _is_open(each, given) and each.size_names[0] not in program.defines
        ]
        self._capacities = {buffer: self._capacity(buffer) for buffer in program.buffers}
        self._surveyor = Surveyor(program, blocks, self._capacities)
        self._surveys: dict[tuple[object, ...], tuple[Survey, int]] = {}
        """Each with the steps that it took. Later rounds come back to many of the same values."""
        self._loops = [site for site in program.sites if isinstance(site, EnterLoop)]
        tensors = [
            argument
            for site in program.sites
            if isinstance(site, Issue)
            for argument in site.arguments
            if isinstance(argument, TensorArgument)
        ]
        self._views = {each.view for each in tensors}
        self._moving = {each.view for each in tensors if not isinstance(each.position[0], Const)}
        self._given_range = cache(lambda name: (int(given[name].min()), int(given[name].max())))
        self._given_bytes = cache(lambda name: _bytes_of(given[name]))

    def run(self) -> Guesses:
        start = {p: scalar_value(p, self._given.get(p.name, p.default or 0)) for p in self._parameters}
        best = self._improved(self._grown(self._filling_arrays(self._try(start, {}))))
        # A declared length leaves room for what a sample misses; an index may peak before the last trip.
        if any(_declared_length(view.buffer) == 1 for view in best.survey.ends if view.buffer in self._open):
            self._surveyor.extend(best.survey, best.scalars, partial(self._data_range, best.floors))
        return Guesses(
            {each.name: best.scalars[each] for each in self._guessed},
            self._lengths(best.survey),
            {buffer.name: floor for buffer, floor in best.floors.items()},
            {each.name: best.survey.loaded.get(each, {}) for each in self._open if each.dtype.size == 1},
        )

    def _capacity(self, buffer: Buffer) -> int:
        if buffer in self._open:
            return limits.GM_BYTES
        if buffer.name in self._given and self._given[buffer.name].ndim:
            return int(self._given[buffer.name].nbytes)
        return _declared_length(buffer) * buffer.dtype.size

    def _try(
        self, scalars: dict[Parameter, Number], floors: dict[Buffer, int], *, is_quick: bool = False
    ) -> _Trial:
        key = tuple(scalars.values()), tuple(floors.items()), is_quick
        if key in self._surveys:
            # It counts again, so that what is remembered has no say in where the search ends.
            self._surveyor.steps += self._surveys[key][1]
        else:
            before = self._surveyor.steps
            survey = self._surveyor.survey(scalars, partial(self._data_range, floors), is_quick=is_quick)
            self._surveys[key] = survey, self._surveyor.steps - before
        return _Trial(scalars, floors, self._surveys[key][0])

    def _data_range(self, floors: dict[Buffer, int], load: Load | None) -> tuple[int, int]:
        if load and (value := self._given_integer(load)) is not None:
            return value, value
        buffer = load.buffer if load else None
        if buffer and buffer.name in self._given and not buffer.dtype.is_float:
            return self._given_range(buffer.name) if self._given[buffer.name].size else (0, 0)
        if buffer and buffer.default == 0:
            return 0, 0
        floor = floors.get(buffer, 0) if buffer else 0
        return floor, floor + RANDOM_INTEGERS - 1

    def _given_integer(self, load: Load) -> int | None:
        """What a load reads, if the range of the whole array would say little of it."""
        array, size = self._given.get(load.buffer.name), load.dtype.size
        if array is None or not array.ndim or load.dtype.is_float:
            return None
        is_member = load.is_fixed or size != array.itemsize
        if not is_member or not 0 <= load.offset <= array.nbytes - size:
            return None
        return int(self._given_bytes(load.buffer.name)[load.offset :][:size].view(load.dtype.numpy)[0])

    def _with(self, trial: _Trial, parameters: Sequence[Parameter], value: int) -> _Trial:
        changes = {each: min(value, each.dtype.highest) for each in parameters}
        return self._try(trial.scalars | changes, trial.floors)

    def _filling_arrays(self, trial: _Trial) -> _Trial:
        """A scalar that sizes a view of a given array is the largest that the array has room for."""
        settled: set[Parameter] = set()
        for parameter in self._free:
            views = [
                view
                for view in self._views
                if view.buffer not in self._open and parameter in self._dependence.of(view.shape)
            ]
            if not views:
                continue
            sizes = range(min(_LARGEST_SIZE, int(parameter.dtype.highest)) + 1)
            too_large = bisect_left(sizes, True, key=partial(self._overflows, trial, parameter, views))
            if too_large < len(sizes):
                trial = self._with(trial, [parameter], max(too_large - 1, 1))
                if too_large > 1 and all(len(self._free_in(view)) == 1 for view in views):
                    settled.add(parameter)
        # With a smaller value, part of the array would be passed over in silence.
        self._free = [each for each in self._free if each not in settled]
        return trial

    def _overflows(self, trial: _Trial, parameter: Parameter, views: list[View], size: int) -> bool:
        found = self._try(trial.scalars | {parameter: size}, trial.floors, is_quick=True).survey
        # A view that is larger than all of memory is refused where it is declared.
        faults = (self._program.sites[pc] for pc in found.faulty - trial.survey.faulty)
        is_refused = size > _CANDIDATES[-1] and any(isinstance(site, Assign) for site in faults)
        return is_refused or any(found.ends.get(view, 0) > self._capacities[view.buffer] for view in views)

    def _free_in(self, view: View) -> list[Parameter]:
        return [each for each in self._dependence.of(view.shape) if each in self._free]

    def _grown(self, trial: _Trial, held: Sequence[Parameter] = ()) -> _Trial:
        """The trial with its views large enough for their windows, if that is an improvement."""
        grown = trial
        for _ in range(_ROUNDS):
            sizes: dict[Parameter, Number] = {}
            for dimension, factor in grown.survey.shortfalls.items():
                for each in self._dependence.of([dimension]):
                    if each in self._free and each not in held:
                        size = max(int(grown.scalars[each]), 1) * math.ceil(factor)
                        sizes[each] = min(max(size, sizes.get(each, 0)), each.dtype.highest, _LARGEST_SIZE)
            if not sizes:
                break
            grown = self._try(grown.scalars | sizes, grown.floors)
            if grown.improves_on(trial):
                trial = grown
        return trial

    def _short_loops(self, trial: _Trial) -> list[EnterLoop]:
        def is_short(loop: EnterLoop) -> bool:
            is_variable = bool(self._dependence.of([loop.start, loop.stop, loop.step]))
            trips = trial.survey.trips
            return loop.pc not in trips or (is_variable and trips[loop.pc] < TRIPS)

        return [loop for loop in self._loops if is_short(loop)]

    def _moves(self, trial: _Trial) -> Iterator[tuple[Parameter, ...]]:
        """The parameters worth changing, alone or, as for a product, together."""
        of, short = self._dependence.of, self._short_loops(trial)
        for loop in short:
            yield from ((each,) for each in of([loop.stop]))
            yield tuple(of([loop.stop]))
        if trial.survey.faulty:
            yield from ((each,) for each in self._free)
            yield tuple(each for each in self._free if not trial.scalars[each])
        if any(loop.pc not in trial.survey.trips for loop in short):
            conditions = [s.condition for s in self._program.sites if isinstance(s, Jump) and s.condition]
            yield from ((each,) for each in of(conditions))
        for loop in short:
            yield from ((each,) for each in of([loop.start, loop.step]))

    def _improved(self, best: _Trial) -> _Trial:
        last_step = self._surveyor.steps + _SEARCH_STEPS
        for _ in range(_ROUNDS):
            before = best
            moves = (tuple(each for each in move if each in self._free) for move in self._moves(best))
            for move in dict.fromkeys(filter(None, moves)):
                most_trips = best.score[0]
                for value in _CANDIDATES:
                    if self._surveyor.steps > last_step or move[0] not in self._wanted(best):
                        break
                    trial = self._grown(self._with(best, move, value), move)
                    if trial.score[0] > most_trips:
                        most_trips = trial.score[0]
                        trial = self._followed(trial, best, move)
                    if trial.improves_on(best):
                        best = trial
                    trips = [trial.survey.trips[each.pc] for each in self._loops_to(move[0])]
                    if min(trips, default=0) > _AMPLE_TRIPS:
                        break
            best = self._with_sound_data(best)
            if best is before:
                break
        return best

    def _followed(self, trial: _Trial, best: _Trial, move: Sequence[Parameter]) -> _Trial:
        """More trips may need another scalar to follow, as a length follows its count of blocks."""
        read: list[Expr] = []
        for pc in trial.survey.faulty - best.survey.faulty:
            if isinstance(site := self._program.sites[pc], Assign):
                read += site.values
            elif isinstance(site, Issue):
                read += [part for argument in site.arguments for part in argument.parts]
        followers = [each for each in self._dependence.of(read) if each in self._free and each not in move]
        trials = (self._with(trial, [each], value) for each in followers for value in _CANDIDATES)
        return next((each for each in trials if each.improves_on(best)), trial)

    def _loops_to(self, parameter: Parameter) -> list[EnterLoop]:
        return [loop for loop in self._loops if parameter in self._dependence.of([loop.stop])]

    def _wanted(self, trial: _Trial) -> set[Parameter]:
        return {each for move in self._moves(trial) for each in move}

    def _with_sound_data(self, best: _Trial) -> _Trial:
        """Raises the random integers of a buffer where small ones are a zero divisor or a negative index."""
        for buffer in self._open:
            if buffer not in best.survey.loaded or buffer.dtype.is_float or buffer.name in self._given:
                continue
            for floor in _DATA_FLOORS:
                if not best.survey.faulty or floor + RANDOM_INTEGERS > buffer.dtype.highest:
                    break
                trial = self._grown(self._try(best.scalars, best.floors | {buffer: floor}))
                if trial.improves_on(best) and trial.survey.faulty < best.survey.faulty:
                    best = trial
        return best

    def _lengths(self, survey: Survey) -> dict[str, int]:
        lengths = {}
        for buffer in self._open:
            views = [view for view in self._views if view.buffer is buffer]
            declared = _declared_length(buffer)
            length = -(-max((survey.ends.get(view, 0) for view in views), default=0) // buffer.dtype.size)
            # A survey sees all of a view that stays in place, but only a sample of other accesses.
            is_exact = any(self._dependence.of(view.shape) for view in views) and all(
                view in survey.ends and not is_whole_buffer(view) and view not in self._moving
                for view in views
            )
            length = max(length, 1 if is_exact else declared)
            if length != declared:
                lengths[str(buffer.size_names[0])] = length
        return lengths


def _bytes_of(array: Array) -> Array:
    return array.astype(array.dtype.newbyteorder("="), copy=False).ravel().view("u1")


def _declared_length(buffer: Buffer) -> int:
    return math.prod(int(size.value) for size in buffer.shape if isinstance(size, Const))
