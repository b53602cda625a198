"""Undefined data in scalar registers. Nothing here runs until a load has brought some.

A register is tainted whole, by any operand that is: a mask that would clear the undefined bits is not seen.
"""

from collections.abc import Iterable

from asmvm.checks.definedness.memory import Contents
from asmvm.checks.definedness.provenance import Trail
from asmvm.model.expressions import Choice, Expr, Variable
from asmvm.model.instructions import Kind
from asmvm.program.arguments import AddressArgument, Argument, TensorArgument
from asmvm.program.sites import Assert, Assign, EnterLoop, Issue, Jump, Site
from asmvm.support.state import State


class ScalarTaints(State):
    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.trails: dict[int, Trail] = {}
        """For each variable that holds undefined data."""

    def restart(self) -> None:
        self.trails.clear()

    def _of(self, expression: Expr) -> Trail | None:
        if isinstance(expression, Variable):
            return self.trails.get(expression.index)
        if isinstance(expression, Choice):
            condition, then, otherwise = expression.operands
            variables = self.contents.core.variables
            return self._of(condition) or self._of(then if condition.compile()(variables) else otherwise)
        return self._of_any(expression.operands)

    def _of_any(self, expressions: Iterable[Expr]) -> Trail | None:
        return next(filter(None, map(self._of, expressions)), None)

    def before(self, site: Site) -> None:
        """Follow an instruction that is about to issue."""
        match site:
            case Assign(check=None):
                moment = self.contents.core.moment(site)
                for variable, trail in list(zip(site.variables, map(self._of, site.values), strict=True)):
                    self.set(variable, trail and trail.through(moment))
            case Assign():
                self._refuse(site, site.values, "an address")
            case Jump(condition=Expr() as condition) | Assert(condition=condition):
                self._refuse(site, [condition], "a branch")
            case EnterLoop():
                self._refuse(site, [site.start, site.stop, site.step], "a loop's bounds")
                self.set(site.counter.variable.index, None)
            case Issue():
                self._issue(site)

    def set(self, variable: int, trail: Trail | None) -> None:
        if trail:
            self.trails[variable] = trail
        else:
            self.trails.pop(variable, None)

    def _issue(self, site: Issue) -> None:
        for operand, argument in zip(site.form.operands, site.arguments, strict=True):
            if operand.kind is not Kind.NUMBER:
                self._refuse(site, _expressions(argument), "an address or a size")
            elif trail := self._of_any(argument.parts):
                self.contents.scalars[site, self.contents.core.moment(site).trips] = trail
                self.contents.shadow.contents_version = object()

    def _refuse(self, site: Site, expressions: Iterable[Expr], what: str) -> None:
        if trail := self._of_any(expressions):
            moment = self.contents.core.moment(site)
            self.contents.findings.at(moment, "uninit", lambda: trail.fault(f"undefined data decides {what}"))


def _expressions(argument: Argument) -> tuple[Expr, ...]:
    if isinstance(argument, AddressArgument):
        return argument.base, argument.offset
    return (*argument.parts, *argument.position) if isinstance(argument, TensorArgument) else argument.parts
