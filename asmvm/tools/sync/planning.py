"""Chooses the flags and barriers that meet every need, and then drops those that others imply."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from asmvm.model.architecture import Architecture
from asmvm.tools.sync.happens_before import ENTERING, LEAVING, HappensBefore, Position, Step, drop_if_spare
from asmvm.tools.sync.outline import Node, Outline
from asmvm.tools.sync.recording import Event, Need, Trace, shared_depth

_MOST_DISTANCE = 3


@dataclass(frozen=True)
class Link:
    """Orders one pipe's work before another's. Within one pipe it is a barrier."""

    source: str
    destination: str
    before: Node
    """The statement that the wait precedes."""
    after: Node | None = None
    """The statement that the set follows. With none, the set stands just before the wait."""
    distance: int = 0
    """How many trips of the loop around both lie between a set and its wait."""
    nest: Node | None = None
    """With a distance: the outermost loop that it runs through, primed before and drained after."""

    @property
    def pipes(self) -> tuple[str, str]:
        return self.source, self.destination

    @property
    def is_barrier(self) -> bool:
        return self.source == self.destination

    @property
    def waits_early(self) -> bool:
        """A flag is one bit, so a wait for an earlier trip must come before this trip's set."""
        return bool(self.distance and self.after and self.after.line < self.before.line)


def plan(outline: Outline, arch: Architecture, traces: Sequence[Trace], *, overlaps: bool) -> list[Link]:
    """`traces` come shortest first, so that most of the search runs on short ones.

    Without `overlaps`, every set stands beside its wait.
    """
    links: dict[Link, None] = {}
    orders = [_LinkedTrace(trace) for trace in traces]
    for order in orders:
        for index, event in enumerate(order.events):
            while event.needs and (unmet := order.unmet_at(index)):
                # Of an event's needs, the latest implies most.
                need = max(unmet, key=lambda each: (each.pipe != each.earlier_pipe, each.earlier.issued))
                offered = list(_links_for(outline, arch, event, need))
                choices = [each for each in (offered if overlaps else offered[-1:]) if each not in links]
                if not choices:
                    order.waive(index, need)
                    continue
                links[choices[0]] = None
                for each in orders:
                    each.add_link(choices[0], len(links))
    # Barriers are most often implied, by the flags that leave a pipe and come back to it.
    for link in sorted(links, key=lambda each: (not each.is_barrier, each.before.depth, -each.distance)):
        if drop_if_spare(orders, link):
            del links[link]
    return list(links)


def _links_for(outline: Outline, arch: Architecture, event: Event, need: Need) -> Iterable[Link]:
    """From the one that keeps most overlap to the one that always works."""
    source, destination, path, earlier = need.earlier_pipe, need.pipe, event.path, need.earlier
    shared = shared_depth(earlier.path, path)
    carrier = next((depth for depth in range(shared) if earlier.trips[depth] != event.trips[depth]), None)
    depth = shared if carrier is None else carrier + 1
    if depth < min(len(path), len(earlier.path)) and (source, destination) not in arch.barred_flags:
        after, before = earlier.path[depth], path[depth]
        body = before.siblings
        if after.siblings is body and (carrier is not None or after.line < before.line):
            first, last = (after, before) if carrier is None else (body[0], body[-1])
            is_straight = outline.is_straight(first, last)
            distance = 0 if carrier is None else event.trips[carrier] - earlier.trips[carrier]
            if is_straight and source == destination:
                yield Link(source, destination, before)
            elif is_straight and distance >= 0 and (not distance or before.parent is path[depth - 1]):
                nest = _nest(outline, path[depth - 1]) if distance else None
                yield Link(source, destination, before, after, min(distance, _MOST_DISTANCE), nest)
    if path:
        yield Link(source, destination, path[-1])


def _nest(outline: Outline, loop: Node) -> Node:
    nest, node = loop, loop.parent
    while node and node.word != ".macro" and outline.is_straight(node, node):
        nest, node = node if node.is_loop else nest, node.parent
    return nest


class _LinkedTrace(HappensBefore):
    """Puts a link's sets and waits wherever a trace passes their statements."""

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.events, self._token = trace.events, trace.token
        self._exits: dict[Node | None, list[Position]] = defaultdict(list)
        self._entries: dict[Node | None, list[Position]] = defaultdict(list)
        for index, event in enumerate(trace.events):
            for rank, node in enumerate(event.left):
                self._exits[node].append((index, LEAVING, rank))
            for rank, node in enumerate(event.entered):
                self._entries[node].append((index, ENTERING, rank))

    def add_link(self, link: Link, serial: int) -> None:
        """In the order in which `rewriting` writes the lines."""
        exits, entries = self._exits[link.after], self._entries[link.before]
        lines = [("set", exits if link.after else entries), ("wait", entries)]
        if link.waits_early:
            lines = [("wait", exits), ("set", exits)]
        lines.append(("prime", self._entries[link.nest]))
        issues = [((*at, serial, rank), kind) for rank, (kind, places) in enumerate(lines) for at in places]
        sent: deque[Step | None] = deque()
        for position, kind in sorted(issues):
            if kind == "prime":
                sent = deque([None] * link.distance)
            elif kind == "set":
                sent.append(self.add_set(link.source, position, self._token(position[0], link.source)))
            elif sent and (taken := sent.popleft()):
                self.add_wait(link, link.destination, position, [taken])
