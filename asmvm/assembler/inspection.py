"""Resolves what is typed to look at a run. Unlike a program's expressions, these may read elements."""

from collections.abc import Callable
from itertools import count, takewhile
from typing import Any

from asmvm.assembler.builder import Builder
from asmvm.assembler.operands import names_storage
from asmvm.assembler.scope import Term
from asmvm.assembler.storage import storage, unpack
from asmvm.assembler.values import Resolver, Value
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import Number
from asmvm.model.expressions import ZERO, Const, Evaluator, Expr, Variables, binary, choose
from asmvm.model.symbols import MaskRegister, VectorRegister
from asmvm.program.arguments import Argument, SomeLanes, StorageArgument
from asmvm.syntax import nodes

ElementReader = Callable[[Argument, Variables], Number]
"""Gives the element or the lane that an argument names, on the core that has these variables."""


class Loaded(Expr):
    """The value of one element or lane."""

    __slots__ = ("argument", "read")

    def __init__(self, argument: Argument, read: ElementReader, is_float: bool) -> None:
        super().__init__(is_float)
        self.argument, self.read = argument, read

    def compile(self) -> Evaluator:
        return lambda variables: self.read(self.argument, variables)


def reads_elements(expression: Expr) -> bool:
    return isinstance(expression, Loaded) or any(map(reads_elements, expression.operands))


class Inspector(Resolver):
    def __init__(self, builder: Builder, read: ElementReader) -> None:
        super().__init__(builder)
        self._read = read

    def value(self, term: Term, depth: int = 0) -> Value:
        if isinstance(term.node, nodes.Subscript):
            if names_storage(term):
                element = self.reference(term, element=True)
                return Loaded(element, self._read, element.dtype.is_float)
            root, brackets = unpack(term)
            if isinstance(register := root.symbol(), VectorRegister | MaskRegister):
                return self._lane(register, brackets, depth)
        return super().value(term, depth)

    def reference(self, term: Term, *, element: bool = False) -> StorageArgument:
        match term.node:
            case nodes.Subscript(nodes.Subscript(nodes.Name() as name, (index,)), window):
                unindexed = term.within(nodes.Subscript(name, window))
            case nodes.Subscript(nodes.Name() as name, (index,)):
                unindexed = term.within(name)
            case _:
                return storage(self, term, element=element)
        if f"{name.text}[0]" not in term.scope.arguments:
            return storage(self, term, element=element)
        return self._tile_of_array(
            name.text, term.within(index), storage(self, unindexed, element=element), term
        )

    def _tile_of_array(self, name: str, index: Term, tile: StorageArgument, term: Term) -> StorageArgument:
        """A front end's array is one tile that is moved from address to address."""
        arguments = term.scope.arguments
        keys = list(takewhile(arguments.__contains__, (f"{name}[{n}]" for n in count())))
        chosen, build = self.integer(index), tile.build
        address: Expr = ZERO
        for position, key in enumerate(keys):
            address = choose(binary("==", chosen, Const(position)), self.number(arguments[key]), address)

        def checked(*parts: int) -> Any:
            if parts[-1] not in range(len(keys)):
                raise Fault("out-of-bounds", f"`{name}` has no tile {parts[-1]}", help=f"it has {len(keys)}")
            return build(*parts[:-1])

        tile.build, tile.parts = checked, (address, *tile.parts[1:], chosen)
        return tile

    def _lane(self, register: VectorRegister | MaskRegister, brackets: list[list[Term]], depth: int) -> Expr:
        name, lanes = register.name, self.builder.arch.vector_bytes // register.dtype.size
        if [*map(len, brackets)] != [1] or isinstance(brackets[0][0].node, nodes.Slice):
            raise Fault(
                "operand", "a register is read whole, or one lane", help=f"write `{name}` or `{name}[0]`"
            )

        def lane(number: int) -> SomeLanes:
            if number not in range(lanes):
                raise Fault("out-of-bounds", f"`{name}` has no lane {number}", help=f"it has {lanes}")
            return SomeLanes(register, slice(number, number + 1))

        is_float = isinstance(register, VectorRegister) and register.dtype.is_float
        return Loaded(Argument(lane, [self.integer(brackets[0][0], depth + 1)]), self._read, is_float)
