"""Assignments to scalar registers, `ASSERT` and `PRINT`."""

from asmvm.assembler import storage
from asmvm.assembler.builder import Builder
from asmvm.assembler.operands import names_storage, register
from asmvm.assembler.scope import Term
from asmvm.assembler.values import Resolver, converted, operate
from asmvm.diagnostics.model import Fault
from asmvm.model import arithmetic
from asmvm.model.dtypes import DType
from asmvm.model.expressions import Const, Expr
from asmvm.model.symbols import MaskRegister, Register, VectorRegister
from asmvm.program.arguments import Argument, SomeLanes
from asmvm.program.sites import Assert, Assign, Print
from asmvm.program.templates import Template
from asmvm.syntax import nodes

_OPERATORS = arithmetic.BINARY | arithmetic.FUNCTIONS


def combined(builder: Builder, operator: str, *terms: Term) -> Expr:
    return operate(operator, _OPERATORS[operator], [Resolver(builder).number(term) for term in terms])


def assign(builder: Builder, target: Term, *terms: Term, operator: str = "") -> None:
    """`target = term`, or with an operator, `target = left operator right`."""
    assigned = register(target)
    value = combined(builder, operator, *terms) if operator else Resolver(builder).number(terms[0])
    builder.emit(Assign([assigned.variable.index], [converted(value, assigned.dtype)]))


def require(builder: Builder, condition: Term, reason: Term | None = None, *, stops: bool = True) -> None:
    if reason and not isinstance(reason.node, nodes.String):
        raise Fault("operand", "the reason must be a string", help='write `ASSERT e, "why"`')
    resolver = Resolver(builder)
    test = resolver.number(condition)
    text = reason.node.text if reason and isinstance(reason.node, nodes.String) else ""
    builder.emit(Assert(test, text, list(dict.fromkeys(resolver.mentioned)), stops=stops))


def show(builder: Builder, *terms: Term) -> None:
    builder.emit(Print([printable(Resolver(builder), term) for term in terms]))


def show_formatted(builder: Builder, text: Term, *terms: Term) -> None:
    if not isinstance(text.node, nodes.String):
        raise Fault("operand", "the format must be a string", help='write `PRINTF "i is %d", i`')
    builder.emit(
        Print([printable(Resolver(builder), term) for term in terms], Template(text.node.text, len(terms)))
    )


def _lanes(resolver: Resolver, held: VectorRegister | MaskRegister, brackets: list[list[Term]]) -> Argument:
    match brackets:
        case []:
            return Argument.fixed(SomeLanes(held, slice(None)))
        case [[index]] if isinstance(bounds := index.node, nodes.Slice) and bounds.stop:
            start = resolver.number(index.within(bounds.start)) if bounds.start else Const(0)
            ends = [start, resolver.number(index.within(bounds.stop))]
            return Argument(lambda first, stop: SomeLanes(held, slice(int(first), int(stop))), ends)
    raise Fault("operand", "a register takes one range of lanes", help=f"write `{held.name}[0:8]`")


def printable(resolver: Resolver, term: Term) -> Argument:
    """An operand that may be anything with a value: a string, a reference, a number or a type."""
    if isinstance(term.node, nodes.String):
        return Argument.fixed(term.node.text)
    if isinstance(root := storage.root_symbol(term), VectorRegister | MaskRegister):
        return _lanes(resolver, root, storage.unpack(term)[1])
    if names_storage(term):
        return storage.storage(resolver, term)
    value, symbol = resolver.value(term), term.symbol()
    if isinstance(value, DType):
        return Argument.fixed(value.name)
    return Argument(symbol.dtype.scalar if isinstance(symbol, Register) else lambda number: number, [value])
