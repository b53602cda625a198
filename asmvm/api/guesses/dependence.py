"""Which parameters each variable of a program is computed from."""

from collections.abc import Iterable

from asmvm.model.expressions import Expr
from asmvm.model.symbols import Parameter
from asmvm.program.sites import Assign, EnterLoop, Program


class Dependence:
    def __init__(self, program: Program) -> None:
        self._parameters = [each for each in program.parameters if isinstance(each, Parameter)]
        self._sources = {each.variable.index: {each} for each in self._parameters}
        flows: list[tuple[int, set[int]]] = []
        for site in program.sites:
            if isinstance(site, Assign):
                flows += zip(site.variables, (set(value.variables()) for value in site.values), strict=True)
            elif isinstance(site, EnterLoop):
                flows.append((site.counter.variable.index, {*site.start.variables(), *site.stop.variables()}))
        has_grown = True
        while has_grown:
            has_grown = False
            for target, read in flows:
                known = self._sources.setdefault(target, set())
                if new := {each for variable in read for each in self._sources.get(variable, ())} - known:
                    known |= new
                    has_grown = True

    def of(self, expressions: Iterable[Expr]) -> list[Parameter]:
        """The parameters that reach any of these, in the order of their declarations."""
        found = {
            p
            for each in expressions
            for variable in each.variables()
            for p in self._sources.get(variable, ())
        }
        return [each for each in self._parameters if each in found]
