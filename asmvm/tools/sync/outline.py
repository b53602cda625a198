"""The nesting of a program's own text, and where each site stands in it."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

from asmvm.diagnostics.source import Source
from asmvm.program.sites import Site
from asmvm.syntax import lines
from asmvm.syntax.lines import Statement
from asmvm.syntax.statements import STATEMENTS

_CLOSERS = {
    "for": "endfor",
    "while": "endwhile",
    "if": "endif",
    ".if": ".endif",
    "vf": "endvf",
    ".macro": ".endm",
    ".routine": ".endroutine",
}
_NEXT_ARM = ("elif", "else", ".elif", ".else")
_LOOP_EXITS = ("break", "continue")
_JUMPS = {
    ".core",
    "ret",
    "halt",
    *(word.lower() for word, each in STATEMENTS.items() if "label" in each.usage),
}


@dataclass(eq=False)
class Node:
    """A statement, or a block from its opening line to its closing one."""

    statement: Statement
    siblings: list["Node"] = field(repr=False)
    parent: "Node | None" = field(repr=False)
    last_line: int
    arms: list[list["Node"]] = field(default_factory=list, repr=False)

    @cached_property
    def word(self) -> str:
        return "" if self.statement.operator else self.statement.word.lower()

    @property
    def line(self) -> int:
        return self.statement.location.line

    @cached_property
    def is_loop(self) -> bool:
        return self.word in ("for", "while")

    @property
    def counter(self) -> str | None:
        return re.findall(r"\w+", self.statement.rest)[0] if self.word == "for" else None

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @property
    def macro(self) -> "Node | None":
        """The definition that it stands in."""
        return self.parent and (self.parent if self.parent.word == ".macro" else self.parent.macro)


Path = tuple[Node, ...]
"""From a top-level statement down to a site, through blocks and macro calls."""


class Outline:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.at_line: dict[int, Node] = {}
        self.macros: dict[str, Node] = {}
        self._paths: dict[Hashable, Path] = {}
        self._exits: dict[Node, tuple[int, int]] = {}
        """How many statements of its arm may be left: before it, and up to its end."""
        body: list[Node] = []
        block: Node | None = None
        for statement in lines.statements(source):
            line = statement.location.line
            node = Node(statement, body, block, line + statement.rest.count("\n"))
            if block and node.word == _CLOSERS[block.word]:
                self.at_line[line], block.last_line = block, line
                body, block = block.siblings, block.parent
            elif block and node.word in _NEXT_ARM:
                self.at_line[line], body = block, []
                block.arms.append(body)
            else:
                self.at_line[line] = node
                body.append(node)
                if node.word in _CLOSERS:
                    block, body = node, []
                    block.arms.append(body)
                if node.word == ".macro":
                    self.macros[statement.rest.replace("(", " ").split()[0]] = node

    def path(self, site: Site) -> Path:
        """It ends at a VF or a routine, and passes over other files, since no flag can go into those."""
        places = (*(call for _, call in site.surroundings.calls), site.location)
        own_lines = tuple([place.line for place in places if place.source.name == self.source.name])
        if own_lines not in self._paths:
            self._paths[own_lines] = self._path_through(own_lines)
        return self._paths[own_lines]

    def _path_through(self, own_lines: tuple[int, ...]) -> Path:
        path: list[Node] = []
        for node in map(self.at_line.get, own_lines):
            chain = []
            while node and node.word != ".macro":
                chain.append(node)
                node = node.parent
            path += reversed(chain)
        ends = (depth + 1 for depth, node in enumerate(path) if node.word in ("vf", ".routine"))
        return tuple(path[: next(ends, len(path))])

    def is_straight(self, first: Node, last: Node) -> bool:
        """Whether control enters and leaves a stretch of one arm only at its ends."""
        if first not in self._exits:
            totals = accumulate((int(self._may_be_left([node])) for node in first.siblings), initial=0)
            self._exits.update(zip(first.siblings, pairwise(totals), strict=True))
        return self._exits[first][0] == self._exits[last][1]

    def _may_be_left(self, nodes: list[Node], *, within_loop: bool = False, depth: int = 0) -> bool:
        for node in nodes:
            if node.statement.label or node.word in _JUMPS or (node.word in _LOOP_EXITS and not within_loop):
                return True
            called = self.macros.get(node.statement.word) if depth < len(self.macros) else None
            arms = () if node.word == ".macro" else (called or node).arms
            inner = within_loop or node.is_loop
            if any(self._may_be_left(arm, within_loop=inner, depth=depth + bool(called)) for arm in arms):
                return True
        return False
