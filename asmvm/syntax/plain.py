"""Reads operands that hold no arithmetic, which most lines have, several times faster than the grammar.

It gives the grammar's trees or nothing, so every syntax error comes from the grammar.
"""

import functools
import re

from asmvm.syntax import nodes
from asmvm.syntax.nodes import Item, Node

_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
# Short enough that none overflows.
_ATOM = rf"(?:{_NAME}|0x[0-9a-f]{{1,15}}+|(?:0|[1-9][0-9]{{0,17}}+)(?:\.[0-9]{{1,17}}+)?)"
_TERM = rf"(?:{_NAME}\[{_ATOM}(?:, *{_ATOM})*+\]|{_ATOM})"
_ITEM = re.compile(
    rf" *((?:{_NAME} +(?=[A-Za-z_]))*+)({_TERM})(?: *@ *({_TERM}))?(?: *= *({_TERM}))? *(,|\Z)"
)


def read_plain(text: str) -> tuple[Item, ...] | None:
    items, position = [], 0
    while found := _ITEM.match(text, position):
        words, value, at, assigned, comma = found.groups()
        place, default = _term(at) if at else None, _term(assigned) if assigned else None
        items.append(Item(tuple(words.split()), _term(value), place, default))
        if not comma:
            return tuple(items)
        position = found.end()
    return None


@functools.lru_cache(maxsize=4096)
def _term(text: str) -> Node:
    name, bracket, indices = text.partition("[")
    if bracket:
        return nodes.Subscript(_term(name), tuple(_term(each.strip()) for each in indices[:-1].split(",")))
    if not text[0].isdigit():
        return nodes.Name(text)
    return nodes.Literal(float(text) if "." in text else int(text, 0))
