"""The debug information of a module. A node is parsed only when it is asked for."""

import functools
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from asmvm_cpp.ir.parser import unescaped

_NODE = re.compile(r"^(!\d+) = (?:distinct )?(.*)", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,()]*(?:\([^)]*\))?)')
_QUALIFIERS = {
    f"DW_TAG_{tag}" for tag in ("typedef", "const_type", "volatile_type", "restrict_type", "member")
}


class Node:
    """Such as `!DILocalVariable(name: "i", ...)`, or a list. There is one object for each."""

    def __init__(self, info: "DebugInfo", text: str) -> None:
        self._info, self._text = info, text
        self._items: list[Node | None] | None = None
        self.kind = text[1:].partition("(")[0]
        self._fields: dict[str, str] = dict(_FIELD.findall(text))

    def text(self, field: str) -> str:
        """A string or a keyword; empty if it is left out."""
        value = self._fields.get(field, "")
        return os.fsdecode(unescaped(value[1:-1])) if value.startswith('"') else value

    def number(self, field: str) -> int:
        value = self._fields.get(field, "")
        return int(value) if value.lstrip("-").isdigit() else 0

    def child(self, field: str) -> "Node | None":
        return self._info.node(self._fields.get(field))

    def children(self, field: str) -> list["Node | None"]:
        """The items of a list, such as `elements` or `types`."""
        items = self.child(field)
        return items.items() if items else []

    def items(self) -> list["Node | None"]:
        if self._items is None:
            self._items = [self._info.node(item) for item in re.findall(r"!\d+|null", self._text)]
        return self._items

    def unqualified(self) -> "Node | None":
        """The type under any typedefs and qualifiers; nothing for `void`."""
        node: Node | None = self
        while node and node.text("tag") in _QUALIFIERS:
            node = node.child("baseType")
        return node

    def scopes(self) -> Iterator["Node"]:
        """The blocks around a place or a variable, innermost first, and last their function."""
        scope = self.child("scope")
        while scope:
            yield scope
            scope = None if scope.kind == "DISubprogram" else scope.child("scope")

    @functools.cached_property
    def path(self) -> str:
        """Of its file, as the compiler was given it or below the compiler's working folder."""
        file = self.child("file")
        return os.path.join(file.text("directory"), file.text("filename")) if file else ""


class Frame(NamedTuple):
    """A place in a function."""

    function: Node
    path: str
    line: int
    column: int
    place: Node
    """The `DILocation`, whose `inlinedAt` tells this copy of the function from the others."""


class DebugInfo:
    def __init__(self, text: str) -> None:
        self._texts: dict[str, str] = dict(_NODE.findall(text))
        self._nodes: dict[str, Node] = {}
        self._frames: dict[Node, tuple[Frame, ...]] = {}

    def node(self, reference: str | None) -> Node | None:
        if reference is None or reference not in self._texts:
            return None
        if reference not in self._nodes:
            self._nodes[reference] = Node(self, self._texts[reference])
        return self._nodes[reference]

    def paths(self) -> list[str]:
        """Of all the files that it mentions."""
        files = (Node(self, text) for text in self._texts.values() if text.startswith("!DIFile("))
        return [os.path.join(file.text("directory"), file.text("filename")) for file in files]

    def frames(self, place: Node | None) -> tuple[Frame, ...]:
        """The inlined calls that lead to a `DILocation`, outermost first, and last the place itself."""
        if place is None or place.kind != "DILocation":
            return ()
        if place not in self._frames:
            scopes = list(place.scopes())
            frame = Frame(scopes[-1], scopes[0].path, place.number("line"), place.number("column"), place)
            self._frames[place] = (*self.frames(place.child("inlinedAt")), frame)
        return self._frames[place]

    def parameters(self, function: str | None) -> dict[int, Node]:
        """The `DILocalVariable` of each parameter of a `DISubprogram`, by its position from 0."""
        node = self.node(function)
        retained = filter(None, node.children("retainedNodes") if node else [])
        return {each.number("arg") - 1: each for each in retained if each.number("arg")}
