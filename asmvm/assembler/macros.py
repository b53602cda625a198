"""Macro definitions, and the size of their expansions."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from asmvm import limits
from asmvm.assembler.scope import Macro
from asmvm.diagnostics.model import Fault, Unclosed
from asmvm.syntax import nodes
from asmvm.syntax.lines import Statement

_NESTING = {".if": 1, ".macro": 1, ".endif": -1, ".endm": -1}


def take_body(rest: Iterator[Statement]) -> list[Statement]:
    """The statements up to the matching `.endm`."""
    body: list[Statement] = []
    depth = 1
    for statement in rest:
        depth += {".macro": 1, ".endm": -1}.get(statement.word.lower(), 0)
        if depth == 0:
            return [*body, statement._replace(word="", rest="")] if statement.label else body
        body.append(statement)
    raise Unclosed("macro", help="end it with `.endm`")


def read_header(statement: Statement) -> tuple[str, list[str]]:
    items = statement.operands()
    if len(items) == 1 and items[0].is_bare and isinstance(items[0].value, nodes.Call):
        items = (nodes.Item((), nodes.Name(items[0].value.function)), *items[0].value.arguments)
    names = [name for item in items for name in (*item.words, getattr(item.value, "text", ""))]
    plain = all(
        isinstance(item.value, nodes.Name) and item.at is None and item.assigned is None for item in items
    )
    if not items or not plain or len(names) > len(items) + 1:
        raise Fault("syntax", "this macro's header cannot be read", help="write `.macro name a, b`")
    if len(set(names[1:])) < len(names) - 1:
        raise Fault("name", "two parameters have one name", help="rename one of them")
    return names[0], names[1:]


def unconditional(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Those outside any `.if` or `.macro`."""
    depth = 0
    for statement in statements:
        depth += _NESTING.get(statement.word.lower(), 0)
        if depth == 0:
            yield statement


class Sizes(dict[Macro, int]):
    """How many statements a call gives, if it makes the calls that `taken` picks from each body."""

    def __init__(
        self, macros: Mapping[str, Macro], taken: Callable[[list[Statement]], Iterable[Statement]]
    ) -> None:
        self._macros = macros
        self._taken = taken

    def of(self, macro: Macro, depth: int = 0) -> int:
        if macro not in self:
            self[macro] = 0  # Recursive calls are counted as they happen.
            called = (self._macros.get(each.word) for each in self._taken(macro.body) if not each.operator)
            inner = [self.of(each, depth + 1) for each in called if each and depth < limits.MACRO_DEPTH]
            self[macro] = len(macro.body) + sum(inner)
        return self[macro]
