"""Scalar expressions over a core's slots, and their compilation to closures.

A slot is one entry in the list that holds all of a core's scalar state: registers, parameters,
loop bounds, the addresses and valid shapes of tiles, and the geometry of views.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

from asmvm.diagnostics.model import Fault
from asmvm.model.arithmetic import BINARY
from asmvm.model.dtypes import Number

Slots = list[Any]
Evaluator = Callable[[Slots], Any]


class Expr:
    __slots__ = ("is_float", "operands")

    def __init__(self, is_float: bool, operands: tuple["Expr", ...] = ()) -> None:
        self.is_float = is_float
        self.operands = operands

    def fold(self, fixed: Mapping[int, Number]) -> "Expr":
        """The same expression, given the values of some slots."""
        raise NotImplementedError

    def compile(self) -> Evaluator:
        raise NotImplementedError

    def slots(self) -> Iterator[int]:
        for operand in self.operands:
            yield from operand.slots()


class Const(Expr):
    __slots__ = ("value",)

    def __init__(self, value: Number) -> None:
        self.is_float, self.operands, self.value = isinstance(value, float), (), value

    def fold(self, fixed: Mapping[int, Number]) -> Expr:
        return self

    def compile(self) -> Evaluator:
        value = self.value
        return lambda slots: value


class Slot(Expr):
    __slots__ = ("index",)

    def __init__(self, index: int, is_float: bool = False) -> None:
        super().__init__(is_float)
        self.index = index

    def fold(self, fixed: Mapping[int, Number]) -> Expr:
        return Const(fixed[self.index]) if self.index in fixed else self

    def compile(self) -> Evaluator:
        return itemgetter(self.index)

    def slots(self) -> Iterator[int]:
        yield self.index


class Apply(Expr):
    __slots__ = ("function",)

    def __init__(self, function: Callable[..., Any], is_float: bool, operands: tuple[Expr, ...]) -> None:
        super().__init__(is_float, operands)
        self.function = function

    def fold(self, fixed: Mapping[int, Number]) -> Expr:
        return apply(self.function, *(part.fold(fixed) for part in self.operands), is_float=self.is_float)

    def compile(self) -> Evaluator:
        function = self.function
        match self.operands:
            case Slot(index=index), Const(value=value):
                return lambda slots: function(slots[index], value)
            case Const(value=value), Slot(index=index):
                return lambda slots: function(value, slots[index])
            case Const(value=value), right:
                second = right.compile()
                return lambda slots: function(value, second(slots))
            case left, Const(value=value):
                first = left.compile()
                return lambda slots: function(first(slots), value)
            case left, right:
                first, second = left.compile(), right.compile()
                return lambda slots: function(first(slots), second(slots))
        parts = [operand.compile() for operand in self.operands]
        return lambda slots: function(*[part(slots) for part in parts])


class Choice(Expr):
    """`condition ? a : b`, which evaluates only the side that it takes."""

    __slots__ = ()

    def fold(self, fixed: Mapping[int, Number]) -> Expr:
        return choose(*(operand.fold(fixed) for operand in self.operands))

    def compile(self) -> Evaluator:
        condition, then, otherwise = (operand.compile() for operand in self.operands)
        return lambda slots: then(slots) if condition(slots) else otherwise(slots)


ZERO, ONE = Const(0), Const(1)


def apply(function: Callable[..., Any], *operands: Expr, is_float: bool = False) -> Expr:
    values = [operand.value for operand in operands if isinstance(operand, Const)]
    if len(values) == len(operands):
        # A division by zero is a fault only if it is ever evaluated.
        with suppress(Fault):
            return Const(function(*values))
    return Apply(function, is_float, operands)


def choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    if then.is_float != otherwise.is_float:
        then, otherwise = (apply(float, side, is_float=True) for side in (then, otherwise))
    if isinstance(condition, Const):
        return then if condition.value else otherwise
    if isinstance(then, Const) and isinstance(otherwise, Const) and repr(then.value) == repr(otherwise.value):
        return then
    return Choice(then.is_float, (condition, then, otherwise))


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
    indices = [expression.index for expression in expressions if isinstance(expression, Slot)]
    if indices and len(indices) == len(expressions):
        return itemgetter(*indices)
    parts = [expression.compile() for expression in expressions]
    if len(parts) == 1:
        return parts[0]
    if len(parts) == 2:
        first, second = parts
        return lambda slots: (first(slots), second(slots))
    return lambda slots: tuple([part(slots) for part in parts])
