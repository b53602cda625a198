"""Chooses the flags and barriers that meet every need, and then drops those that others imply."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from asmvm.model.architecture import SCALAR_PIPE, Architecture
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
    links: list[Link] = []
    for trace in traces:
        hopeless: set[tuple[Event, Need]] = set()
        while unmet := _first_unmet(trace, links, hopeless):
            event, need = unmet
            offered = list(_links_for(outline, arch, event, need))
            choices = [each for each in (offered if overlaps else offered[-1:]) if each not in links]
            if choices:
                links.append(choices[0])
            else:
                hopeless.add(unmet)
        for event, need in hopeless:
            event.needs = [each for each in event.needs if each != need]
    # Barriers are most often implied, by the flags that leave a pipe and come back to it.
    for link in sorted(links, key=lambda each: (not each.is_barrier, each.before.depth, -each.distance)):
        others = [each for each in links if each is not link]
        if not any(_first_unmet(trace, others) for trace in traces):
            links = others
    return links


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
            span = body if carrier is not None else body[body.index(after) + 1 : body.index(before)]
            is_straight = not outline.may_be_left([after, *span, before])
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
    while node and node.word != ".macro" and not outline.may_be_left([node]):
        nest, node = node if node.is_loop else nest, node.parent
    return nest


def _first_unmet(
    trace: Trace, links: Sequence[Link], ignored: Iterable[tuple[Event, Need]] = ()
) -> tuple[Event, Need] | None:
    """Replay a trace with the links in place. Of an event's unmet needs, the latest implies most."""
    replay = _Replay(trace, links)
    for event in trace.events:
        if not (replay.nodes.isdisjoint(event.left) and replay.nodes.isdisjoint(event.entered)):
            replay.cross(event)
        unmet = [
            need
            for need in event.needs
            if replay.learned[need.pipe] & need.mask < need.stamp and (event, need) not in ignored
        ]
        if unmet:
            return event, max(unmet, key=lambda need: (need.pipe != need.earlier_pipe, need.earlier.issued))
    return None


class _Replay:
    """What the links add to each pipe's knowledge."""

    def __init__(self, trace: Trace, links: Sequence[Link]) -> None:
        self.join = trace.core.block.clocks.join
        self.learned = dict.fromkeys(trace.core.pipes, 0)
        self.sent: dict[Link, deque[int]] = {link: deque() for link in links}
        self.after: dict[Node | None, list[Link]] = {}
        self.before: dict[Node | None, list[Link]] = {}
        self.primed: dict[Node | None, list[Link]] = {}
        for link in links:
            self.after.setdefault(link.after, []).append(link)
            if not link.waits_early:
                self.before.setdefault(link.before, []).append(link)
            if link.distance:
                self.primed.setdefault(link.nest, []).append(link)
        self.nodes = {*self.after, *self.before, *self.primed}

    def cross(self, event: Event) -> None:
        """In the order in which `rewriting` writes the lines."""
        for node in event.left:
            for link in self.after.get(node, ()):
                if link.waits_early:
                    self._wait(link)
                self._set(link, event)
        for node in event.entered:
            for link in self.before.get(node, ()):
                if link.after is None:
                    self._set(link, event)
                self._wait(link)
            for link in self.primed.get(node, ()):
                self.sent[link] = deque([0] * link.distance)

    def _set(self, link: Link, event: Event) -> None:
        self.sent[link].append(self.join(self.learned[link.source], event.tokens[link.source]))

    def _wait(self, link: Link) -> None:
        if self.sent[link]:
            token = self.sent[link].popleft()
            for pipe in self.learned if link.destination == SCALAR_PIPE else (link.destination,):
                self.learned[pipe] = self.join(self.learned[pipe], token)
