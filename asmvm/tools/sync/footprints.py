"""Finds the pairs of instructions that may share bytes on a size, or with data, that was not tried."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from asmvm.model.expressions import Apply, Const, Expr, Variable
from asmvm.model.instructions import Kind
from asmvm.model.symbols import Parameter, Register
from asmvm.program.arguments import AddressArgument, TensorArgument, TileArgument
from asmvm.program.sites import Assign, EnterLoop, Issue, Program
from asmvm.tools.sync.exercise import Exercise, tile_operands, work_sites
from asmvm.tools.sync.trials import is_indexed, works_of

_ANYWHERE = 0, 1 << 62


class _Footprint(NamedTuple):
    """What one operand may touch, at any size."""

    memory: Hashable
    span: tuple[int, int]
    writes: bool
    is_known: bool
    """Whether the runs showed every place that it can be in."""
    formula: Hashable
    """Two operands with the same formula move together, so a few trips show whether they meet."""

    def may_meet_unseen(self, other: "_Footprint") -> bool:
        overlaps = (
            self.memory == other.memory and self.span[0] < other.span[1] and other.span[0] < self.span[1]
        )
        is_seen = (self.is_known and other.is_known) or (self.formula and self.formula == other.formula)
        return overlaps and (self.writes or other.writes) and not is_seen


def unseen_conflicts(program: Program, exercise: Exercise) -> list[list[int]]:
    """For each of the work sites, the positions of those with which runs cannot rule out a conflict."""
    sites = work_sites(program)
    loaded = derived_variables(program, _loaded_variables(program))
    chosen = loaded | derived_variables(program, parameter_variables(program.parameters))
    footprints = [list(_footprints(site, exercise, chosen, loaded)) for site in sites]
    # Alike footprints are compared once, and two known ones never.
    users: dict[Hashable, dict[_Footprint, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, ours in enumerate(footprints):
        for each in ours:
            users[each.memory][each].append(position)
    rivals: list[set[int]] = [set() for _ in sites]
    for alike in users.values():
        writing = [each for each in alike if each.writes]
        for one in (each for each in alike if not each.is_known):
            for other in filter(one.may_meet_unseen, alike if one.writes else writing):
                for a, b in product(alike[one], alike[other]):
                    rivals[a].add(b)
                    rivals[b].add(a)
    return [sorted(each) for each in rivals]


def parameter_variables(symbols: Iterable[object]) -> set[int]:
    return {each.variable.index for each in symbols if isinstance(each, Parameter)}


def derived_variables(program: Program, origins: set[int]) -> set[int]:
    """`origins`, and the variables that are computed from them."""
    flows: list[tuple[int, set[int]]] = []
    for site in program.sites:
        if isinstance(site, Assign):
            flows += zip(site.variables, (_variables([value]) for value in site.values), strict=True)
        elif isinstance(site, EnterLoop):
            flows.append((site.counter.variable.index, _variables([site.start, site.step])))
        elif isinstance(site, Issue):
            inputs = _variables([part for argument in site.arguments for part in argument.parts])
            flows += [(variable, inputs) for variable in _rebound_variables(program, site)]
    derived = set(origins)
    while more := {variable for variable, inputs in flows if not derived.isdisjoint(inputs)} - derived:
        derived |= more
    return derived


def placing_variables(program: Program) -> set[int]:
    """Those that say which bytes an instruction touches."""
    parts: list[Expr] = []
    for site in work_sites(program):
        parts += [part for _, operand in tile_operands(site) for part in operand.parts]
        for argument in site.arguments:
            if isinstance(argument, TensorArgument) and argument.view.buffer.role != "in":
                parts += [*argument.position, *argument.parts]
    return _variables(parts)


def _rebound_variables(program: Program, site: Issue) -> list[int]:
    """The addresses and valid shapes that it may set."""
    if not any(operand.sets.address or operand.sets.valid for operand in site.form.operands):
        return []
    tiles = [tile for tile in program.tiles if tile.name in site.location.text] or program.tiles
    if any(operand.sets.address for operand in site.form.operands):
        return [tile.address_variable.index for tile in tiles]
    return [variable.index for tile in tiles for pair in tile.valid_variables for variable in pair]


def _loaded_variables(program: Program) -> set[int]:
    """The registers that instructions fill with data."""
    registers = [
        argument.evaluate(program.variables)
        for site in program.sites
        if isinstance(site, Issue)
        for operand, argument in zip(site.form.operands, site.arguments, strict=False)
        if operand.kind is Kind.REGISTER and not argument.parts
    ]
    return {each.variable.index for each in registers if isinstance(each, Register)}


def _footprints(site: Issue, exercise: Exercise, chosen: set[int], loaded: set[int]) -> Iterator[_Footprint]:
    """`chosen` are the variables that follow parameters or data, and `loaded` those that follow data."""
    works = works_of(site)
    written = {region.owner for work in works for region in (*work.outputs, *work.scratch)}
    is_plain = not is_indexed(site) and not exercise.is_rare(site)
    for position, (operand, argument) in enumerate(zip(site.form.operands, site.arguments, strict=False)):
        writes = position == 0 if operand.takes.written is None else operand.takes.written
        if isinstance(argument, TensorArgument):
            buffer, parts = argument.view.buffer, (*argument.position, *argument.parts)
            is_regular = is_plain and loaded.isdisjoint(_variables(parts))
            formula = tuple(map(_formula, parts)) if is_regular else None
            is_known = is_plain and not _variables(parts)
            yield _Footprint(buffer, _ANYWHERE, writes or buffer in written, is_known, formula)
        elif isinstance(argument, TileArgument | AddressArgument):
            place = argument if isinstance(argument, TileArgument) else argument.place
            tile, address, start = place.tile, place.parts[0], _variables(place.parts[:4])
            # A whole tile's first element is touched whatever its valid shape, but not an alias's.
            is_part = place.is_window or tile.follows is not None
            is_known = (
                is_plain
                and chosen.isdisjoint(_variables(place.parts) if is_part else start)
                and (not start or exercise.has_lapped(site, position))
            )
            first = int(address.value) if isinstance(address, Const) else None
            span = _ANYWHERE if first is None else (first, first + tile.size)
            may_write = writes or tile in written or not works
            yield _Footprint(tile.space.name, span, may_write, is_known, None)


def _variables(expressions: Sequence[Expr]) -> set[int]:
    return {variable for expression in expressions for variable in expression.variables()}


def _formula(expression: Expr) -> Hashable:
    if isinstance(expression, Const):
        return expression.value
    if isinstance(expression, Variable):
        return "slot", expression.index
    return isinstance(expression, Apply) and expression.function, *map(_formula, expression.operands)
