"""The names that a search for sizes may vary, and the values that are worth a try."""

import re
from collections.abc import Iterator
from itertools import product

from asmvm.model.expressions import Const
from asmvm.model.symbols import Constant, Parameter
from asmvm.program.sites import Assert, EnterLoop, Jump, Program
from asmvm.tools.sync.exercise import work_sites
from asmvm.tools.sync.footprints import derived_variables, parameter_variables, placing_variables
from asmvm.tools.sync.outline import Outline
from asmvm.tools.sync.trials import Trial

_TRIP_COUNTS = (0, 1, 2, 3, 4, 5)
_MOST_UNITS = 4
_MOST_MIXED_NAMES = 4
_PATIENCE = 3
"""A series ends after this many sizes in a row that run and reach nothing new."""
_SWEPT = 33
"""A parameter that chooses bytes takes every value below this."""


def small_sizes(program: Program) -> Iterator[tuple[list[Trial], int]]:
    """Sizes that should give each loop from no trip to several, with and without a remainder."""
    yield [Trial()], 1
    names, units = size_names(program), _units(program)
    for unit in sorted(units):
        sizes = [*(count * unit for count in _TRIP_COUNTS[:3]), 2 * unit + 1]
        sizes += [count * unit for count in _TRIP_COUNTS[3:]]
        for group in (*([name] for name in names), *[names] * (len(names) > 1)):
            yield [Trial().with_sizes(dict.fromkeys(group, size)) for size in sizes], _PATIENCE
    mixed = names[:_MOST_MIXED_NAMES]
    if len(mixed) > 1:
        # One number may count the trips while another says how much of each tile is valid.
        extent = max((extent for tile in program.tiles for extent in tile.capacity), default=1)
        numbers = {each.name for each in program.parameters}
        corners = product(*([0, 2 * units[0], *[2 * extent] * (name in numbers)] for name in mixed))
        trials = [Trial().with_sizes(dict(zip(mixed, sizes, strict=True))) for sizes in corners]
        yield trials, len(trials)


def size_names(program: Program) -> list[str]:
    """The integer parameters, and the steering constants: those that arrays set, if there are any."""
    numbers = [p.name for p in program.parameters if isinstance(p, Parameter) and not p.dtype.is_float]
    steering = steering_constants(program)
    sized = [name for buffer in program.buffers for name in buffer.size_names if name in steering]
    return list(dict.fromkeys([*numbers, *(filter(None, sized) if sized else steering)]))


def telling_values(program: Program, parameter: Parameter) -> list[int]:
    """Those at which a condition may turn, or an operand may land on another."""
    derived = derived_variables(program, parameter_variables([parameter]))
    conditions = [
        site.location.text
        for site in program.sites
        if isinstance(site, Jump | Assert)
        and site.condition
        and not derived.isdisjoint(site.condition.variables())
    ]
    values = [n + step for n in _numbers(program, conditions) for step in (0, 1, -1)]
    if not derived.isdisjoint(placing_variables(program)):
        values += [*range(_SWEPT), *_numbers(program, [site.location.text for site in work_sites(program)])]
    values += [-1] if values else []
    return [n for n in dict.fromkeys(values) if parameter.dtype.lowest <= n <= parameter.dtype.highest]


def _numbers(program: Program, texts: list[str]) -> list[int]:
    """The integers that are written or named in these texts."""
    numbers = set()
    for word in re.findall(r"\w+", " ".join(texts)):
        if isinstance(symbol := program.names.get(word), Constant) and isinstance(symbol.value, int):
            numbers.add(symbol.value)
        elif re.fullmatch(r"[0-9]{1,18}|0x[0-9a-fA-F]{1,16}", word):
            numbers.add(int(word, 16 if "x" in word else 10))
    return sorted(numbers)


def steering_constants(program: Program) -> list[str]:
    """Those on which a loop or a branch may depend."""
    outline = Outline(program.source)
    branches = [site for site in program.sites if isinstance(site, EnterLoop | Jump)]
    texts = [site.location.text for site in branches]
    # A name may steer through a macro's argument.
    texts += [call.text for site in branches for _, call in site.surroundings.calls]
    words = set(re.findall(r"\w+", " ".join(texts)))
    # A name also steers through what is computed from it.
    definitions = []
    for node in outline.at_line.values():
        mentioned = re.findall(r"\w+", node.statement.rest)
        if node.statement.operator:
            definitions.append((node.statement.word, mentioned))
        elif node.word in (".const", "mov", "add", "sub", "mul", "div") and mentioned:
            definitions.append((mentioned[0], mentioned))
    while more := {word for name, mentioned in definitions if name in words for word in mentioned} - words:
        words |= more
    return sorted(name for name in words if isinstance(program.names.get(name), Constant))


def _units(program: Program) -> list[int]:
    """How much one more trip may take: the loops' steps, and then the tiles' extents."""
    steps = {
        abs(int(site.step.value))
        for site in program.sites
        if isinstance(site, EnterLoop) and isinstance(site.step, Const)
    }
    extents = {extent for tile in program.tiles for extent in tile.capacity}
    return list(dict.fromkeys([*sorted({1, *steps}, reverse=True), *sorted(extents)]))[:_MOST_UNITS]
