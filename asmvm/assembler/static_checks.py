"""Reports at assembly the faults that a run would be sure to meet."""

import math
from collections.abc import Hashable, Sequence

from asmvm.assembler.builder import Builder, Reach
from asmvm.diagnostics.model import Fault
from asmvm.model.expressions import Apply, Choice, Const, Expr, Variables, constants
from asmvm.model.references import Tensor
from asmvm.model.symbols import Buffer, DeclaredTile
from asmvm.model.work import Rebind, Work
from asmvm.program.arguments import Argument, TensorArgument, TileArgument
from asmvm.program.binding import plan_for
from asmvm.program.sites import Assert, Assign, EnterLoop, Issue, Jump, Site, WithArguments
from asmvm.support.state import Cache


def check_sites(builder: Builder) -> None:
    """Fold every site, and check as much of it as needs no value from a run."""
    program = builder.program
    fixed = {index: value for index, value in enumerate(program.variables) if index not in builder.changing}
    if builder.settings.is_editable:
        return
    checker = _StaticChecker(builder)
    for site, reach in zip(program.sites, builder.reaches, strict=True):
        with builder.reporting(site.location, site.surroundings):
            if isinstance(site, Issue) and checker.reuse(site, reach):
                continue
            site.fold(fixed)
            if reach is Reach.ALWAYS:
                for expression in _expressions(site):
                    if expression.operands:
                        _check_operators(expression)
            if isinstance(site, Issue):
                checker.check_instruction(site, reach)
            elif isinstance(site, EnterLoop) and reach <= Reach.MAYBE:
                _check_step(site)


class _StaticChecker:
    def __init__(self, builder: Builder) -> None:
        self.program = builder.program
        self.sample: Variables = list(self.program.variables)
        """Stand-ins for the values that are not known."""
        for tile in self.program.tiles:
            if self.sample[tile.address_variable.index] < 0 and not tile.follows:
                self.sample[tile.address_variable.index] = 0
        self.misplaced = {
            (found.file, found.line)
            for found in builder.report.found.values()
            if found.code in ("misaligned", "out-of-bounds")
        }
        inputs = [each for each in self.program.parameters if isinstance(each, Buffer)]
        self.open_sizes = {name for each in inputs for name in each.size_names if name}
        """The constants that an array may yet set."""
        self.open_sizes -= builder.settings.defines.keys()
        self._passed: Cache[Hashable, Issue] = Cache()
        """The sites with constant operands in which nothing was found."""
        self._tiles: Cache[Argument, object] = Cache()
        """The value of each constant argument that names a tile."""

    def reuse(self, site: Issue, reach: Reach) -> bool:
        """Give a repeated line the plan of its first copy, if that leaves nothing to check."""
        first = self._passed.get(_identity(site, reach))
        if first:
            site.plans = first.plans
        return first is not None

    def check_instruction(self, site: Issue, reach: Reach) -> None:
        values: list[object] = []
        known = [constants(each.parts) for each in site.arguments]
        is_constant = None not in known
        try:
            for position, (argument, parts) in enumerate(zip(site.arguments, known, strict=True)):
                if parts is None:
                    values.append(self._sampled(argument))
                # Two operands of one instruction are told apart by identity.
                elif type(argument) is TileArgument and site.arguments.index(argument) == position:
                    tiles = self._tiles
                    values.append(tiles.get(argument) or tiles.keep(argument, argument.build(*parts)))
                else:
                    values.append(argument.build(*parts))
            plan = plan_for(site, values, self.program)
        except Fault as fault:
            # A guard that keeps an access in bounds is common; one that avoids a wrong shape is not.
            is_sure = reach is Reach.ALWAYS or (reach is Reach.MAYBE and fault.code == "operand")
            is_sure = is_sure and not (fault.code == "out-of-bounds" and self._uses_open_buffer(site))
            if fault.certain or (is_constant and is_sure and not self._uses_misplaced_tile(site)):
                raise
            return
        if is_constant:
            site.plans[None] = plan, values
        if isinstance(plan, Rebind) and plan.address is not None:
            self.sample[plan.tile.address_variable.index] = plan.address
        elif isinstance(plan, Work) and reach is Reach.ALWAYS and not plan.is_empty:
            self._check_global_bounds(site, plan, values, is_constant)
        if is_constant and not isinstance(plan, Rebind):
            self._passed.keep(_identity(site, reach), site)

    def _sampled(self, argument: Argument) -> object:
        """Unlike `Argument.evaluate`, this keeps no compiled expressions, which most sites never need."""
        parts = [p.value if isinstance(p, Const) else p.compile()(self.sample) for p in argument.parts]
        return argument.build(*parts)

    def _check_global_bounds(self, site: Issue, work: Work, values: list[object], is_constant: bool) -> None:
        owners = [value.owner for value in values if isinstance(value, Tensor)]
        if not owners:
            return
        # Which tile address or slot it uses has no bearing on how much of a buffer it covers.
        extents = (
            each.parts[2:] if isinstance(each, TileArgument) else each.parts for each in site.arguments
        )
        if not (is_constant or all(map(_are_constant, extents))):
            return
        for argument, tensor in zip(site.arguments, values, strict=True):
            if not (isinstance(argument, TensorArgument) and isinstance(tensor, Tensor)):
                continue
            buffer = tensor.owner
            shape = constants(buffer.shape) if self.open_sizes.isdisjoint(buffer.size_names) else None
            if shape is not None and _are_constant(argument.position) and owners.count(buffer) == 1:
                size = int(math.prod(shape)) * buffer.dtype.size
                for region in work.regions:
                    if region.owner is buffer:
                        argument.locator(tensor, region, size)([])

    def _uses_open_buffer(self, site: Issue) -> bool:
        """Whether it names a buffer whose size an array may yet set."""
        tensors = (each for each in site.arguments if isinstance(each, TensorArgument))
        return any(not self.open_sizes.isdisjoint(each.view.buffer.size_names) for each in tensors)

    def _uses_misplaced_tile(self, site: Issue) -> bool:
        """Whether it names a tile whose address has been reported already."""
        for argument in site.arguments:
            tile: DeclaredTile | None = argument.tile if isinstance(argument, TileArgument) else None
            while tile:
                if (tile.location.source.name, tile.location.line) in self.misplaced:
                    return True
                tile = tile.follows
        return False


def _identity(site: Issue, reach: Reach) -> Hashable:
    """Equal only for the copies of one line, which share their list of arguments."""
    return id(site.arguments), site.shown, reach


def _are_constant(expressions: Sequence[Expr]) -> bool:
    return constants(expressions) is not None


def _expressions(site: Site) -> Sequence[Expr]:
    if isinstance(site, WithArguments):
        found: list[Expr] = []
        for argument in site.arguments:
            found += argument.parts
            if isinstance(argument, TensorArgument):
                found += argument.position
        return found
    if isinstance(site, Assign):
        return site.values
    if isinstance(site, EnterLoop):
        return site.start, site.stop, site.step
    return [site.condition] if isinstance(site, Jump | Assert) and site.condition else []


def _check_operators(expression: Expr) -> None:
    """Only its right operand can make an operator fail: a zero divisor, or a negative shift."""
    for operand in expression.operands[: 1 if isinstance(expression, Choice) else None]:
        _check_operators(operand)
    match expression:
        case Apply(operands=(_, Const(value=right))):
            expression.function(1, right)


def _check_step(loop: EnterLoop) -> None:
    if isinstance(loop.step, Const) and loop.step.value == 0:
        raise Fault("operand", "the step of this loop is 0", help="use a positive or a negative step")
