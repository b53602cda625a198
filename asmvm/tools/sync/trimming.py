"""Drops the author's flags and barriers that the rest of the order implies."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

from asmvm.hardware.cores import Core
from asmvm.machine.events import Listener
from asmvm.model.plans import Barrier
from asmvm.model.work import Action
from asmvm.program.results import KernelError
from asmvm.program.sites import Site
from asmvm.tools.sync.exercise import Exercise
from asmvm.tools.sync.implication import Baseline
from asmvm.tools.sync.ordering import flag_use, ordering_plan
from asmvm.tools.sync.outline import Node, Outline
from asmvm.tools.sync.rewriting import Edits
from asmvm.tools.sync.trials import Draft, Trial


class _Pairing(Listener):
    """Groups the statements that must go together: each set with the waits that take it."""

    def __init__(self, draft: Draft) -> None:
        self.outline = outline = draft.outline
        self.groups: dict[Node, set[Node]] = {}
        self.pinned: set[Node] = set()
        """Those whose partner stands in another file."""
        self.ends: dict[Hashable, tuple[list[Node | None], list[Node | None]]] = defaultdict(lambda: ([], []))
        sites = draft.program.sites
        self.busy = {node for site in sites if not ordering_plan(site) for node in outline.path(site)}

    def statement_of(self, site: Site) -> Node | None:
        """The outermost statement that does nothing else: the line itself, or the call of a macro."""
        path = self.outline.path(site)
        return next((each for each in path if each not in self.busy and not each.arms), None)

    def action(self, core: Core, site: Site, action: Action) -> Action:
        if not ordering_plan(site):
            return action
        node = self.statement_of(site)

        def note() -> int | None:
            if node:
                self.groups.setdefault(node, {node})
            if use := flag_use(site, core.variables):
                flag, waits = use
                self.ends[core.name, flag][waits].append(node)
            return action()

        return note

    def join(self) -> None:
        for sets, waits in self.ends.values():
            for one, other in set(zip(sets, waits, strict=False)):
                if one and other:
                    merged = self.groups[one] | self.groups[other]
                    self.groups.update(dict.fromkeys(merged, merged))
                else:
                    self.pinned.update(filter(None, (one, other)))
        self.ends.clear()


def trim(
    draft: Draft, trials: Sequence[Trial], tosses: Sequence[Trial], exercise: Exercise
) -> tuple[Draft, list[int]]:
    """The leaner program, and its lines that no trial needs but that were not shown to be implied."""
    outline, pairing = draft.outline, _Pairing(draft)
    for trial in trials:
        machine = draft.start(trial)
        machine.listen(pairing)
        machine.run()
        machine.discard()
        pairing.join()
    groups = {id(group): group for group in pairing.groups.values() if not group & pairing.pinned}
    sites: dict[Node | None, list[Site]] = defaultdict(list)
    for site in draft.program.sites:
        if ordering_plan(site):
            sites[pairing.statement_of(site)].append(site)
    unproven = {node for node in sites if node and node not in pairing.groups}
    baseline, edits = Baseline(draft, trials, tosses, exercise), Edits(outline.source)
    barriers = {n for n in sites if all(isinstance(ordering_plan(site), Barrier) for site in sites[n])}
    # Of two that imply each other, a barrier goes first: it costs more overlap.
    for group in sorted(groups.values(), key=lambda ns: (barriers.isdisjoint(ns), -min(n.line for n in ns))):
        edits.dropped |= group
        leaner = _if_clean(draft, edits.text(), trials)
        members = [site for node in group for site in sites[node]]
        if not (leaner and _is_exercised(exercise, members) and baseline.is_implied_by(leaner)):
            edits.dropped -= group
            unproven |= group if leaner else set()
    # Innermost first, since a block may hold nothing but another.
    for node in sorted(set(outline.at_line.values()), key=lambda node: -node.depth):
        body = {each for arm in node.arms for each in arm}
        if node.word in ("for", "if") and body and body <= edits.dropped and _is_idle(outline, node):
            edits.dropped.add(node)
    return draft.with_text(edits.text()), sorted(map(edits.line_after_dropping, unproven))


def _is_exercised(exercise: Exercise, sites: Sequence[Site]) -> bool:
    """Whether a group has had the trips on which it could order one against the next."""
    return not exercise.short_loops(sites) and not all(map(exercise.is_rare, sites))


def _if_clean(draft: Draft, text: str, trials: Sequence[Trial]) -> Draft | None:
    try:
        leaner = draft.with_text(text)
        return None if any(leaner.faults(trial) for trial in trials) else leaner
    except KernelError:
        return None


def _is_idle(outline: Outline, block: Node) -> bool:
    """Whether nothing else needs a block that has been emptied: a label in it, or its counter."""
    if any(n.statement.label for line, n in outline.at_line.items() if block.line < line <= block.last_line):
        return False
    counter = block.counter

    def has_its_own(node: Node | None) -> bool:
        return node is not None and (node.counter == counter or has_its_own(node.parent))

    return counter is None or all(
        has_its_own(node) or node.word == ".reg"
        for node in outline.at_line.values()
        if counter in re.findall(r"\w+", node.statement.rest)
    )
