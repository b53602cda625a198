"""Gives the links their event ids, and writes them into the author's text."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count

from asmvm.diagnostics.source import Source
from asmvm.model.architecture import Architecture
from asmvm.syntax.lines import COMMENT_OR_STRING
from asmvm.tools.sync.outline import Node
from asmvm.tools.sync.planning import Link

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

    def line_after_dropping(self, node: Node) -> int:
        above = [each for each in self.dropped if each.last_line < node.line]
        gone = {
            line
            for each in above
            for line in range(each.line + bool(each.statement.label), each.last_line + 1)
        }
        return node.line - len(gone)

    def _unclosed(self) -> set[int]:
        """The lines that end inside a comment, after which nothing can be added."""
        text, found = self.source.text, set[int]()
        for match in COMMENT_OR_STRING.finditer(text):
            if "\n" in match[0]:
                first = text.count("\n", 0, match.start()) + 1
                found.update(range(first, first + match[0].count("\n")))
        return found

    def _indent(self, node: Node) -> str:
        line = self.source.lines[node.line - 1]
        return line[: len(line) - len(line.lstrip())] or ("    " if node.statement.label else "")


class _Ids:
    """Two links may share an id if neither is in flight while the other is."""

    def __init__(self, arch: Architecture, used: UsedFlags) -> None:
        self.arch, self.used = arch, used
        self.taken: dict[tuple[str, str, int], list[tuple[Node | None, int, int]]] = defaultdict(list)

    def free(self, source: str, destination: str) -> list[int]:
        if (source, destination) in self.arch.barred_flags:
            return []
        return [
            event for event in range(self.arch.event_ids) if (source, destination, event) not in self.used
        ]

    def take(self, link: Link) -> int | None:
        """The first of the ids that a link needs. The last free id is kept for adjacent pairs."""
        assert link.after
        loop, pair = link.nest, (link.source, link.destination)
        first, last = (loop.line, loop.last_line) if loop else (link.after.last_line, link.before.line)
        span = link.before.macro, first, last
        usable = [
            event
            for event in self.free(*pair)[:-1]
            if all(
                m is span[0] and (end <= first or last <= start) for m, start, end in self.taken[*pair, event]
            )
        ]
        for event in usable:
            wanted = range(event, event + max(link.distance, 1))
            if set(wanted) <= set(usable):
                for each in wanted:
                    self.taken[*pair, each].append(span)
                return event
        return None


def write(
    source: Source, arch: Architecture, links: Sequence[Link], used: UsedFlags, pipes: Collection[str]
) -> str:
    """`used` are the author's own flags, and `pipes` those that can relay a flag."""
    ids, edits = _Ids(arch, used), Edits(source)
    turns = _Turns(source)
    # Those in the innermost loops matter most, so they choose first.
    by_depth = sorted(links, key=lambda link: (not link.distance, -link.before.line))
    events = {link: ids.take(link) for link in by_depth if link.after}
    for link in links:
        event = events.get(link)
        if link.is_barrier:
            edits.above[link.before].append(f"pipe_barrier {link.source}")
        elif link.after is None or event is None:
            edits.above[link.before] += _adjacent(link, ids, pipes)
        else:
            name = turns.name(link) if link.distance > 1 else ""
            operand = f"{event} + {name}" if event and name else name or str(event)
            if link.waits_early:
                edits.below[link.after].append(_wait(link, operand))
            else:
                edits.above[link.before].append(_wait(link, operand))
            edits.below[link.after].append(_set(link, operand))
    for link in links:
        loop, event = link.nest, events.get(link)
        if loop and event is not None:
            edits.above[loop] += [_set(link, each) for each in range(event, event + link.distance)]
            edits.below[loop][:0] = [_wait(link, each) for each in range(event, event + link.distance)]
    turns.declare(edits)
    return edits.text()


class _Turns:
    """A register for each loop whose trips take turns on several ids."""

    def __init__(self, source: Source) -> None:
        words = set(re.findall(r"\w+", source.text))
        self.unused = (name for n in count(1) if (name := f"turn{n if n > 1 else ''}") not in words)
        self.names: dict[tuple[Node, int], str] = {}

    def name(self, link: Link) -> str:
        assert link.before.parent
        key = link.before.parent, link.distance
        if key not in self.names:
            self.names[key] = next(self.unused)
        return self.names[key]

    def declare(self, edits: Edits) -> None:
        for (loop, period), name in self.names.items():
            edits.above[loop].append(f".reg {name}")
            edits.below[loop.arms[0][-1]].append(f"{name} = ({name} + 1) % {period}")


def _adjacent(link: Link, ids: _Ids, pipes: Collection[str]) -> list[str]:
    """A set and its wait, through a third pipe if the two have no flag. Nothing if no id is free."""
    source, destination = link.source, link.destination
    relays = [
        [(source, via), (via, destination)] for via in sorted(pipes) if via not in (source, destination)
    ]
    for route in ([(source, destination)], *relays):
        if all(ids.free(*hop) for hop in route):
            hops = [(Link(*hop, link.before), ids.free(*hop)[-1]) for hop in route]
            return [line for hop, event in hops for line in (_set(hop, event), _wait(hop, event))]
    return []


def _set(link: Link, event: object) -> str:
    return f"set_flag  {link.source}, {link.destination}, {event}"


def _wait(link: Link, event: object) -> str:
    return f"wait_flag {link.source}, {link.destination}, {event}"
