"""Gives the links their event ids, and writes them into the author's text."""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple

from asmvm.diagnostics.source import Source
from asmvm.model.architecture import Architecture
from asmvm.model.fixes import Turn
from asmvm.model.plans import Barrier, SetFlag, WaitFlag
from asmvm.syntax.lines import COMMENT_OR_STRING
from asmvm.tools.sync.ordering import ComputedId, Writer
from asmvm.tools.sync.outline import Node
from asmvm.tools.sync.planning import Link
from asmvm.tools.sync.trials import Draft

UsedFlags = Collection[tuple[str, str, int]]


class Edits:
    """Lines to add to a text, and lines to drop."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.above: dict[Node, list[str]] = defaultdict(list)
        self.below: dict[Node, list[str]] = defaultdict(list)
        self.dropped: set[Node] = set()

    def text(self) -> str:
        lines = [[line] for line in self.source.lines]
        unclosed = self._unclosed()
        for node in self.dropped:
            label = [f"{self._indent(node)}{node.statement.label}:"] if node.statement.label else []
            lines[node.line - 1 : node.last_line] = [label, *([] for _ in range(node.line, node.last_line))]
        for node, added in self.above.items():
            line, indent = self.source.lines[node.line - 1], self._indent(node)
            head = []
            if node.statement.label and node.statement.word:
                # A jump to the label must not pass over what is added.
                name, _, rest = line.partition(":")
                head, line = [f"{name}:"], indent + rest.lstrip()
            lines[node.line - 1] = [*head, line]
            first = node.line
            while first - 1 in unclosed:
                first -= 1
            lines[first - 1][-1:-1] = [indent + each for each in added]
        for node, added in self.below.items():
            last = next(line for line in count(node.last_line) if line not in unclosed)
            lines[last - 1] += [self._indent(node) + each for each in added]
        return "\n".join(line for group in lines for line in group)

    def lines_after_dropping(self, nodes: Collection[Node]) -> list[int]:
        spans = (range(each.line + bool(each.statement.label), each.last_line + 1) for each in self.dropped)
        gone = sorted({line for span in spans for line in span})
        return sorted(node.line - bisect_left(gone, node.line) for node in nodes)

    def _unclosed(self) -> set[int]:
        """The lines that end inside a comment, after which nothing can be added."""
        text, found = self.source.text, set[int]()
        line, offset = 1, 0
        for match in COMMENT_OR_STRING.finditer(text):
            if "\n" in match[0]:
                line, offset = line + text.count("\n", offset, match.start()), match.start()
                found.update(range(line, line + match[0].count("\n")))
        return found

    def _indent(self, node: Node) -> str:
        line = self.source.lines[node.line - 1]
        return line[: len(line) - len(line.lstrip())] or ("    " if node.statement.label else "")


class _Span(NamedTuple):
    """The lines between which a flag is in flight."""

    first: int
    last: int
    macro: Node | None


class _Ids:
    """Two links may share an id if neither is in flight while the other is."""

    def __init__(self, arch: Architecture, used: UsedFlags) -> None:
        self.arch, self.used = arch, used
        self.taken: dict[tuple[str, str, int], list[_Span]] = defaultdict(list)
        """From top to bottom."""

    def free(self, source: str, destination: str) -> list[int]:
        if (source, destination) in self.arch.barred_flags:
            return []
        return [
            event for event in range(self.arch.event_ids) if (source, destination, event) not in self.used
        ]

    def take(self, link: Link) -> int | None:
        """The first of the ids that a link needs. The last free id is kept for adjacent pairs."""
        assert link.after
        loop, pair = link.nest, link.pipes
        first, last = (loop.line, loop.last_line) if loop else (link.after.last_line, link.before.line)
        span = _Span(first, last, link.before.macro)
        usable = [event for event in self.free(*pair)[:-1] if _fits(span, self.taken[*pair, event])]
        for event in usable:
            wanted = range(event, event + max(link.distance, 1))
            if set(wanted) <= set(usable):
                for each in wanted:
                    insort(self.taken[*pair, each], span, key=lambda each: each.first)
                return event
        return None


def _fits(span: _Span, taken: Sequence[_Span]) -> bool:
    index = bisect_left(taken, span.first, key=lambda each: each.first)
    return all(
        other.macro is span.macro and (other.last <= span.first or span.last <= other.first)
        for other in taken[max(0, index - 1) : index + 1]
    )


def write(draft: Draft, links: Sequence[Link], used: UsedFlags, pipes: Collection[str]) -> str:
    """`used` are the author's own flags, and `pipes` those that can relay a flag."""
    source, flag = draft.program.source, draft.writer.flag
    ids, edits, turns = _Ids(draft.program.arch, used), Edits(source), _Turns(source, draft.writer)
    # Those in the innermost loops matter most, so they choose first.
    by_depth = sorted(links, key=lambda link: (not link.distance, -link.before.line))
    events = {link: ids.take(link) for link in by_depth if link.after}
    for link in links:
        event = events.get(link)
        if link.is_barrier:
            edits.above[link.before].append(draft.writer.line(Barrier(link.source)))
        elif link.after is None or event is None:
            for hop in _route(link, ids, pipes):
                edits.above[link.before] += [
                    flag(kind, hop, ids.free(*hop)[-1]) for kind in (SetFlag, WaitFlag)
                ]
        else:
            operand = turns.rotating(link, event) if link.distance > 1 else event
            waits = edits.below[link.after] if link.waits_early else edits.above[link.before]
            waits.append(flag(WaitFlag, link.pipes, operand))
            edits.below[link.after].append(flag(SetFlag, link.pipes, operand))
    for link in links:
        loop, event = link.nest, events.get(link)
        if loop and event is not None:
            primed = range(event, event + link.distance)
            edits.above[loop] += [flag(SetFlag, link.pipes, each) for each in primed]
            edits.below[loop][:0] = [flag(WaitFlag, link.pipes, each) for each in primed]
    turns.declare(edits)
    return edits.text()


class _Turns:
    """A register for each loop whose trips take turns on several ids."""

    def __init__(self, source: Source, writer: Writer) -> None:
        self.writer = writer
        words = {*re.findall(r"\w+", source.text), *writer.reserved}
        self.unused = (name for n in count(1) if (name := f"turn{n if n > 1 else ''}") not in words)
        self.names: dict[tuple[Node, int], str] = {}

    def rotating(self, link: Link, first: int) -> ComputedId:
        assert link.before.parent
        key = link.before.parent, link.distance
        if key not in self.names:
            self.names[key] = next(self.unused)
        expression = f"{first} + {self.names[key]}" if first else self.names[key]
        return ComputedId(expression, range(first, first + link.distance))

    def declare(self, edits: Edits) -> None:
        for (loop, period), name in self.names.items():
            edits.above[loop].append(self.writer.turn(Turn(name, period, advances=False)))
            edits.below[loop.arms[0][-1]].append(self.writer.turn(Turn(name, period, advances=True)))


def _route(link: Link, ids: _Ids, pipes: Collection[str]) -> list[tuple[str, str]]:
    """For a set that stands beside its wait: through a third pipe if need be. Empty if no id is free."""
    source, destination = link.pipes
    relays = [[(source, via), (via, destination)] for via in sorted(pipes) if via not in link.pipes]
    return next((route for route in ([link.pipes], *relays) if all(ids.free(*hop) for hop in route)), [])
