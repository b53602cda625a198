"""Reads the parts that all declarations share."""

from collections.abc import Callable, Collection, Sequence

from asmvm import limits
from asmvm.assembler import storage
from asmvm.assembler.builder import Builder
from asmvm.assembler.scope import AlreadyReported, Broken, Scope, Term
from asmvm.assembler.values import Resolver, known
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import DType, Number
from asmvm.model.expressions import Const, Expr, Variable, constants
from asmvm.model.overflow import overflows, range_hint
from asmvm.model.symbols import Symbol
from asmvm.program.sites import Assign
from asmvm.syntax import nodes
from asmvm.syntax.nodes import Item


class Declaration:
    """One declaring statement: `.word NAME ... [@ at] [= value], options`."""

    def __init__(self, builder: Builder, scope: Scope, items: Sequence[Item], usage: str) -> None:
        self.builder = builder
        self.scope = scope
        self.items = items
        self.usage = usage
        self.resolver = Resolver(builder)
        if not items:
            raise self.malformed()
        self.head = items[0]
        self.terms = [
            *(scope.term(nodes.Name(word)) for word in self.head.words),
            scope.term(self.head.value),
        ]

    def malformed(self) -> Fault:
        return Fault("syntax", "this declaration cannot be read", help=f"write `{self.usage}`")

    def expect(self, terms: int, *, at: bool = False, value: bool = False) -> list[Term]:
        unwanted = (self.head.at is not None and not at) or (self.head.assigned is not None and not value)
        if len(self.terms) != terms or unwanted:
            raise self.malformed()
        return self.terms

    def options(self, valued: Collection[str] = (), flags: Collection[str] = ()) -> dict[str, Term]:
        found = {}
        for item in self.items[1:]:
            name = item.option or (
                item.value.text if item.is_bare and isinstance(item.value, nodes.Name) else ""
            )
            if name.lower() not in (valued if item.option else flags) or name.lower() in found:
                problem = "is given twice" if name.lower() in found else "is not an option here"
                message = f"`{name}` {problem}" if name else "expected an option"
                raise Fault("operand", message, help=f"write `{self.usage}`", at=name)
            found[name.lower()] = self.scope.term(item.value if item.assigned is None else item.assigned)
        return found

    def content(self, term: Term, dtype: DType) -> Number:
        """A value to start with. An integer may be given by its bits, signed or not."""
        value = self.resolver.constant(term)
        if overflows(dtype, value) or (not dtype.is_float and value % 1 != 0):
            raise Fault("operand", f"{dtype} cannot hold {value}", help=range_hint(dtype))
        return value

    def default(self, dtype: DType) -> Number | None:
        return (
            None if self.head.assigned is None else self.content(self.scope.term(self.head.assigned), dtype)
        )

    def dtype(self, term: Term) -> DType:
        types = self.builder.registry.types
        is_unknown = (term.word or "").lower() not in types and not term.symbol()
        if is_unknown and any((each.word or "").lower() in types for each in self.terms):
            raise Fault(
                "syntax", "the type and the name are in the wrong order", help=f"write `{self.usage}`"
            )
        return self.resolver.dtype(term)

    def typed_shape(self, term: Term) -> tuple[DType, list[Term]]:
        root, brackets = storage.unpack(term)
        if len(brackets) != 1:
            raise self.malformed()
        if len(brackets[0]) > limits.RANK:
            raise Fault("limit", f"there may be {limits.RANK} dimensions at most", help="merge some of them")
        return self.dtype(root), brackets[0]

    def integers(self, term: Term, count: int) -> list[Expr]:
        items = term.node.items if isinstance(term.node, nodes.Bracketed) else ()
        if len(items) != count:
            message = f"expected a list of {wording.count(count, 'integer')}"
            raise Fault("operand", message, help=f"write `{self.usage}`")
        return [self.resolver.integer(term.within(item)) for item in items]

    def addresses(self) -> list[Expr]:
        """What follows the `@`: one address, or a list of them."""
        if self.head.at is None:
            return []
        term = self.scope.term(self.head.at)
        if isinstance(term.node, nodes.Bracketed):
            return self.integers(term, max(1, len(term.node.items)))
        return [self.resolver.integer(term)]

    def declare(self, term: Term, make: Callable[[str], Symbol]) -> None:
        """If `make` fails, the name is still taken, so that its uses add no errors of their own."""
        if term.word is None:
            raise self.malformed()
        try:
            symbol = make(term.word)
        except (Fault, AlreadyReported):
            reserve(self.builder, term)
            raise
        term.scope.declare(term.word, symbol)

    def held(self, values: Sequence[Expr], check: Callable[..., object]) -> list[Variable]:
        """Slots that take these values when control passes here, or from the start if they are constant."""
        if (numbers := constants(values)) is not None:
            check(*numbers)
            return [self.builder.variable(number) for number in numbers]
        variables = [
            self.builder.variable(known(value) if isinstance(value, Const) else 0) for value in values
        ]
        self.builder.changing.update(
            s.index for s, v in zip(variables, values, strict=True) if not isinstance(v, Const)
        )
        self.builder.emit(Assign([variable.index for variable in variables], values, check))
        return variables


def reserve(builder: Builder, term: Term) -> bool:
    """Take the name of a declaration that failed, unless it is a type's, written in the wrong place."""
    if term.word is None or term.word.lower() in builder.registry.types:
        return False
    if term.word not in term.scope.symbols:
        term.scope.declare(term.word, Broken(term.word, builder.location))
    return True
