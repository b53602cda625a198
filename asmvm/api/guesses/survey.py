"""Follows a program's scalar code alone, to learn how far its loops and its accesses go.

It takes a few trips of each loop, once with the least data and once with the greatest. That is a sample,
which steers the guesses; only a run gives a verdict.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import product
from operator import mul
from typing import NamedTuple

from asmvm.api.guesses.footprints import Footprint, Footprints
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import DType, Number
from asmvm.model.expressions import Const, Evaluator, Expr, Variables
from asmvm.model.symbols import Buffer, Parameter, Register, View
from asmvm.program.arguments import CORE_VALUES, TensorArgument, TileArgument
from asmvm.program.sites import (
    Assert,
    Assign,
    EnterLoop,
    Issue,
    Jump,
    Program,
    RepeatLoop,
    Return,
    Section,
)


class Load(NamedTuple):
    buffer: Buffer
    offset: int
    """In bytes."""
    dtype: DType
    is_fixed: bool
    """Whether its place is a constant, as that of a struct's member is."""


DataRange = Callable[[Load | None], tuple[int, int]]
"""The least and the greatest integer that a load may give; `None` stands for one from a tile."""

_STEPS_PER_WALK = 20_000
_CARRYING_TRIPS = 512
"""A loop that carries a value from trip to trip is taken in full up to this many."""
_REMEMBERED_ACCESSES = 4096


@dataclass
class Survey:
    reached: set[int] = field(default_factory=set)
    """By `pc`. Assertions are left out: they state what the inputs must avoid."""
    faulty: set[int] = field(default_factory=set)
    trips: Counter[int] = field(default_factory=Counter)
    """The most trips of each loop."""
    ends: dict[View, int] = field(default_factory=dict)
    """How many bytes of its buffer each view needs."""
    shortfalls: dict[Expr, float] = field(default_factory=dict)
    """For each dimension of a view that a window overruns, the factor that it falls short by."""
    loaded: dict[Buffer, dict[int, DType]] = field(default_factory=dict)
    """The buffers that scalars are read from, with the type that is read at each offset."""


class Surveyor:
    def __init__(self, program: Program, blocks: int, capacities: Mapping[Buffer, int]) -> None:
        """`capacities` has the bytes that each buffer may take."""
        self._program, self._blocks, self._capacities = program, blocks, capacities
        self.steps = 0
        """Of all surveys so far."""
        self._compiled: Callable[[Expr], Evaluator] = cache(lambda expression: expression.compile())
        self._evaluators: Callable[[TensorArgument], list[Evaluator]] = cache(
            lambda tensor: [self._compiled(part) for part in (*tensor.position, *tensor.parts)]
        )
        # A trial changes one or two scalars, so most accesses are as they were in the trial before.
        self._demand = lru_cache(_REMEMBERED_ACCESSES)(_demand)
        self._operands = {site.pc: _operands(site) for site in program.sites if isinstance(site, Issue)}
        self._footprints = Footprints(program)
        self._stretches: dict[int, range] = {}
        """From each instruction that a survey has only to mark as reached, to the end of a row of such."""
        for pc in reversed(self._operands):
            if not any(self._operands[pc]) and pc not in self._footprints:
                rest = self._stretches.get(pc + 1)
                self._stretches[pc] = range(pc, rest.stop if rest else pc + 1)
        writes = [
            (site.pc, variable)
            for site in program.sites
            if isinstance(site, Assign)
            for variable in site.variables
        ]
        self._carrying = {
            loop.pc
            for loop in program.sites
            if isinstance(loop, EnterLoop)
            and {variable for pc, variable in writes if pc < loop.pc}
            & {variable for pc, variable in writes if loop.pc < pc < loop.exit}
        }
        self._taken_in_full = self._carrying

    def survey(
        self, scalars: Mapping[Parameter, Number], data: DataRange, *, is_quick: bool = False
    ) -> Survey:
        """A quick one samples even the loops that carry a value."""
        found, kinds = Survey(), self._program.kinds
        self._taken_in_full = set() if is_quick else self._carrying
        for kind, end in product(dict.fromkeys(kinds), (0, 1)):
            variables = self._start(
                scalars,
                kind,
                end * (self._blocks - 1),
                end * (kinds.count(kind) - 1),
                end * (self._program.devices - 1),
            )
            self._walk(found, kind, variables, data, end)
        return found

    def extend(self, found: Survey, scalars: Mapping[Parameter, Number], data: DataRange) -> None:
        """Adds every trip of the short loops, core by core, for as many steps as one walk has."""
        kinds, last_step = self._program.kinds, self.steps + _STEPS_PER_WALK
        self._taken_in_full = {pc for pc, trips in found.trips.items() if trips <= _CARRYING_TRIPS}
        for block, (position, kind) in product(range(self._blocks), enumerate(kinds)):
            if self.steps < last_step:
                variables = self._start(scalars, kind, block, kinds[:position].count(kind))
                self._walk(found, kind, variables, data, 1)

    def _start(
        self, scalars: Mapping[Parameter, Number], kind: str | None, block: int, core: int, device: int = 0
    ) -> Variables:
        variables = list(self._program.variables)
        variables[: len(CORE_VALUES)] = block, self._blocks, core, self._program.kinds.count(kind), device
        for parameter, value in scalars.items():
            variables[parameter.variable.index] = value
        return variables

    def _walk(self, found: Survey, kind: str | None, variables: Variables, data: DataRange, end: int) -> None:
        sites, compiled, pc = self._program.sites, self._compiled, 1
        counters: dict[int, Iterator[int]] = {}
        returns: list[int] = []
        last_step = self.steps + _STEPS_PER_WALK
        while pc < len(sites) and self.steps < last_step:
            if pc in self._stretches:
                stretch = self._stretches[pc][: last_step - self.steps]
                found.reached.update(stretch)
                self.steps, pc = self.steps + len(stretch), stretch.stop
                continue
            site, pc = sites[pc], pc + 1
            self.steps += 1
            if not isinstance(site, (Assert, Issue)):
                found.reached.add(site.pc)
            try:
                if isinstance(site, Issue):
                    self._issue(found, site, variables, data, end)
                elif isinstance(site, Assign):
                    values = [compiled(value)(variables) for value in site.values]
                    if site.check:
                        site.check(*values)
                    for variable, value in zip(site.variables, values, strict=True):
                        variables[variable] = value
                elif isinstance(site, Jump) and (not site.condition or compiled(site.condition)(variables)):
                    returns += [pc] * site.is_call
                    pc = site.target
                elif isinstance(site, (EnterLoop, RepeatLoop)):
                    loop = site.loop if isinstance(site, RepeatLoop) else site
                    if loop is site:
                        counters[loop.pc] = self._sample(found, loop, variables)
                    count = next(counters.get(loop.pc, iter(())), None)
                    if count is not None:
                        variables[loop.counter.variable.index] = count
                    pc = loop.exit if count is None else loop.pc + 1
                elif isinstance(site, Section) and site.kind != kind:
                    pc = site.end
                elif isinstance(site, Return):
                    pc = returns.pop() if returns else len(sites)
                elif isinstance(site, Assert) and not compiled(site.condition)(variables):
                    found.faulty.add(site.pc)
                    return
            except Fault:
                found.faulty.add(site.pc)
                if not isinstance(site, Issue):
                    return

    def _sample(self, found: Survey, loop: EnterLoop, variables: Variables) -> Iterator[int]:
        start, stop, step = (self._compiled(each)(variables) for each in (loop.start, loop.stop, loop.step))
        trips = max(0, -((start - stop) // step)) if step else 0
        found.trips[loop.pc] = max(found.trips[loop.pc], trips)
        # Deep in a nest, a third sample would multiply the cost.
        leading = (
            _CARRYING_TRIPS if loop.pc in self._taken_in_full else 2 - (len(loop.surroundings.counters) > 1)
        )
        taken = range(trips) if trips <= leading else [*range(leading), trips - 1]
        return (start + trip * step for trip in taken)

    def _issue(self, found: Survey, site: Issue, variables: Variables, data: DataRange, end: int) -> None:
        tensors, tiles, register = self._operands[site.pc]
        if register:
            load = self._load(tensors[0], variables) if tensors else None
            variables[register.variable.index] = register.dtype.narrow(data(load)[end])
            if load:
                found.loaded.setdefault(load.buffer, {})[load.offset] = load.dtype
        footprint = self._footprints.of(site, variables)
        # An instruction that is left with nothing to do is as good as passed by.
        if not footprint.is_empty:
            found.reached.add(site.pc)
        if footprint.is_faulty:
            found.faulty.add(site.pc)
        for tensor in tensors:
            if not self._fits(found, tensor, variables, footprint):
                found.faulty.add(site.pc)
        for tile in tiles:
            tile.evaluate(variables)

    def _load(self, tensor: TensorArgument, variables: Variables) -> Load:
        view, rank = tensor.view, len(tensor.view.shape)
        evaluators, split = self._evaluators(tensor), len(tensor.position)
        offset, *starts = [each(variables) for each in evaluators[:split]]
        strides = [each(variables) for each in evaluators[split + rank : split + 2 * rank]]
        is_fixed = all(isinstance(part, Const) for part in tensor.position)
        return Load(view.buffer, offset + sum(map(mul, starts, strides)), view.dtype, is_fixed)

    def _fits(
        self, found: Survey, tensor: TensorArgument, variables: Variables, footprint: Footprint
    ) -> bool:
        view, values = tensor.view, tuple([each(variables) for each in self._evaluators(tensor)])
        needed, is_inside, shortfalls = self._demand(tensor, values, footprint.ends.get(view.buffer, 0))
        found.ends[view] = max(found.ends.get(view, 0), needed)
        for dimension, factor in shortfalls:
            found.shortfalls[dimension] = max(found.shortfalls.get(dimension, 0), factor)
        return is_inside and needed <= self._capacities[view.buffer]


class _Demand(NamedTuple):
    """What one access asks of its view."""

    needed: int
    """Bytes of the buffer."""
    is_inside: bool
    shortfalls: list[tuple[Expr, float]]


def _demand(tensor: TensorArgument, values: tuple[int, ...], reach: int) -> _Demand:
    """`values` are those of its position and then of its parts. `reach` is the end of its footprint."""
    view, rank, split = tensor.view, len(tensor.view.shape), len(tensor.position)
    (offset, *starts), parts = values[:split], values[split:]
    shape, strides = parts[:rank], parts[rank : 2 * rank]
    extents = (1,) * rank if tensor.is_address else parts[2 * rank : 3 * rank]
    stops = tuple([start + extent for start, extent in zip(starts, extents, strict=True)])
    if is_whole_buffer(view) and view.buffer.is_guess:
        shape = stops
    needed = offset + sum(map(mul, shape, strides)) - sum(strides) + view.dtype.size
    needed = max(needed, offset + sum(map(mul, starts, strides)) + reach)
    shortfalls = [
        (dimension, stop / max(size, 1))
        for dimension, size, stop in zip(view.shape, shape, stops, strict=True)
        if stop > size
    ]
    return _Demand(needed, min(offset, *starts, *extents) >= 0 and not shortfalls, shortfalls)


def is_whole_buffer(view: View) -> bool:
    """Its name cannot tell, since a front end may show a view under that of its buffer."""
    return view.shape is view.buffer.shape


def _operands(site: Issue) -> tuple[list[TensorArgument], list[TileArgument], Register | None]:
    """Its places in global memory, its parts of tiles that move, and the register that it sets."""
    tensors = [each for each in site.arguments if isinstance(each, TensorArgument)]
    tiles = [
        each
        for each in site.arguments
        if isinstance(each, TileArgument) and (each.is_window or each.is_address)
        if any(True for part in each.parts[2:] for _ in part.variables())
    ]
    first = site.arguments[0].build() if site.arguments and not site.arguments[0].parts else None
    return tensors, tiles, first if isinstance(first, Register) else None
