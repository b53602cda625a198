"""Scalar expressions over a core's variables, and their compilation to closures.

A variable is one entry in the list that holds all of a core's scalar state: registers, parameters,
loop bounds, the addresses and valid shapes of tiles, and the geometry of views.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from asmvm.diagnostics.model import Fault
from asmvm.model.arithmetic import BINARY
from asmvm.model.dtypes import Number

Variables = list[Any]
Evaluator = Callable[[Variables], Any]


class Expr:
    __slots__ = ("is_float", "operands")

    def __init__(self, is_float: bool, operands: tuple["Expr", ...] = ()) -> None:
        self.is_float = is_float
        self.operands = operands

    def fold(self, fixed: Mapping[int, Number]) -> "Expr":
        """The same expression, given the values of some variables."""
        raise NotImplementedError

    def compile(self) -> Evaluator:
        raise NotImplementedError

    def variables(self) -> Iterator[int]:
        for operand in self.operands:
            yield from operand.variables()


class Const(Expr):
    __slots__ = ("value",)

    def __init__(self, value: Number) -> None:
        self.is_float, self.operands, self.value = isinstance(value, float), (), value

    def fold(self, fixed: Mapping[int, Number]) -> Expr:
        return self

    def compile(self) -> Evaluator:
        value = self.value
        return lambda variables: value


class Variable(Expr):
    __slots__ = ("index",)

    def __init__(self, index: int, is_float: bool = False) -> None:
        self.is_float, self.operands, self.index = is_float, (), index

    def fold(self, fixed: Mapping[int, Number]) -> Expr:
        return constant(fixed[self.index]) if self.index in fixed else self

    def compile(self) -> Evaluator:
        return itemgetter(self.index)

    def variables(self) -> Iterator[int]:
        yield self.index


class Apply(Expr):
    __slots__ = ("function",)

    def __init__(self, function: Callable[..., Any], is_float: bool, operands: tuple[Expr, ...]) -> None:
        super().__init__(is_float, operands)
        self.function = function

    def fold(self, fixed: Mapping[int, Number]) -> Expr:
        return apply(self.function, *fold_all(self.operands, fixed), is_float=self.is_float)

    def compile(self) -> Evaluator:
        function = self.function
        match self.operands:
            case [Variable(index=index)]:
                return lambda variables: function(variables[index])
            case Variable(index=index), Const(value=value):
                return lambda variables: function(variables[index], value)
            case Const(value=value), Variable(index=index):
                return lambda variables: function(value, variables[index])
            case Const(value=value), right:
                second = right.compile()
                return lambda variables: function(value, second(variables))
            case left, Const(value=value):
                first = left.compile()
                return lambda variables: function(first(variables), value)
            case left, right:
                first, second = left.compile(), right.compile()
                return lambda variables: function(first(variables), second(variables))
        parts = [operand.compile() for operand in self.operands]
        return lambda variables: function(*[part(variables) for part in parts])


class Choice(Expr):
    """`condition ? a : b`, which evaluates only the side that it takes."""

    __slots__ = ()

    def fold(self, fixed: Mapping[int, Number]) -> Expr:
        return choose(*fold_all(self.operands, fixed))

    def compile(self) -> Evaluator:
        condition, then, otherwise = (operand.compile() for operand in self.operands)
        return lambda variables: then(variables) if condition(variables) else otherwise(variables)


ZERO, ONE = Const(0), Const(1)
_integer = functools.lru_cache(maxsize=1024)(Const)


def constant(value: Number) -> Const:
    """A long program has the same few integers many times, so those are shared."""
    return _integer(value) if type(value) is int else Const(value)


def constants(expressions: Sequence[Expr]) -> list[Number] | None:
    """Their values, if all are constant."""
    values = [each.value for each in expressions if type(each) is Const]
    return values if len(values) == len(expressions) else None


def fold_all(expressions: Sequence[Expr], fixed: Mapping[int, Number]) -> tuple[Expr, ...]:
    return tuple([each if type(each) is Const else each.fold(fixed) for each in expressions])


def apply(function: Callable[..., Any], *operands: Expr, is_float: bool = False) -> Expr:
    if (values := constants(operands)) is not None:
        try:
            return Const(function(*values))
        except Fault:
            pass  # A division by zero is a fault only if it is ever evaluated.
    return Apply(function, is_float, operands)


def choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    if then.is_float != otherwise.is_float:
        then, otherwise = (apply(float, side, is_float=True) for side in (then, otherwise))
    if isinstance(condition, Const):
        return then if condition.value else otherwise
    if isinstance(then, Const) and isinstance(otherwise, Const) and repr(then.value) == repr(otherwise.value):
        return then
    return Choice(then.is_float, (condition, then, otherwise))


def among(choices: Sequence[Expr], index: Expr, first: int = 0) -> Expr:
    """`choices[index]` as a balanced choice, which folds away when they are all one constant."""
    if len(choices) == 1:
        return choices[0]
    middle = len(choices) // 2
    low, high = among(choices[:middle], index, first), among(choices[middle:], index, first + middle)
    return choose(binary("<", index, Const(first + middle)), low, high)


def binary(symbol: str, left: Expr, right: Expr) -> Expr:
    """An operator on integers, for the expressions that the assembler itself writes."""
    identity = {"+": 0, "-": 0, "*": 1}.get(symbol)
    if isinstance(right, Const) and right.value == identity:
        return left
    if isinstance(left, Const) and left.value == identity and symbol != "-":
        return right
    return apply(BINARY[symbol].on_integers, left, right)


def compile_all(expressions: Sequence[Expr]) -> Evaluator:
    """An evaluator of a key that is equal for two states exactly if every value is."""
    if any(expression.is_float for expression in expressions):
        # As keys, 0.0 and -0.0 would be one and a NaN would never be found again.
        expressions = [apply(repr, part) if part.is_float else part for part in expressions]
    indices = [expression.index for expression in expressions if isinstance(expression, Variable)]
    if indices and len(indices) == len(expressions):
        return itemgetter(*indices)
    parts = [expression.compile() for expression in expressions]
    if len(parts) == 1:
        return parts[0]
    if len(parts) == 2:
        first, second = parts
        return lambda variables: (first(variables), second(variables))
    return lambda variables: tuple([part(variables) for part in parts])
