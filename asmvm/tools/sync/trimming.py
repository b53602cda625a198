"""Drops the author's flags and barriers that the rest of the order implies."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

from asmvm.hardware.cores import Core
from asmvm.model.work import Action
from asmvm.program.results import KernelError
from asmvm.program.sites import Issue, Site
from asmvm.tools.sync.exercise import Exercise
from asmvm.tools.sync.implication import Baseline
from asmvm.tools.sync.outline import Node, Outline
from asmvm.tools.sync.recording import flag_of
from asmvm.tools.sync.rewriting import Edits
from asmvm.tools.sync.trials import BARRIER, ORDERING_MNEMONICS, WAIT, Bench, Quiet, Trial


class _Pairing(Quiet):
    """Groups the statements that must go together: each set with the waits that take it."""

    def __init__(self, bench: Bench, outline: Outline) -> None:
        super().__init__(bench)
        self.outline = outline
        self.groups: dict[Node, set[Node]] = {}
        self.pinned: set[Node] = set()
        """Those whose partner stands in another file."""
        self.ends: dict[Hashable, tuple[list[Node | None], list[Node | None]]] = defaultdict(lambda: ([], []))
        sites = bench.program.sites
        self.busy = {
            node for site in sites if site.mnemonic not in ORDERING_MNEMONICS for node in outline.path(site)
        }

    def statement_of(self, site: Site) -> Node | None:
        """The outermost statement that does nothing else: the line itself, or a call such as `handoff`."""
        return next(
            (each for each in self.outline.path(site) if each not in self.busy and not each.arms), None
        )

    def action(self, core: Core, site: Site, action: Action) -> Action:
        if not isinstance(site, Issue) or site.mnemonic not in ORDERING_MNEMONICS:
            return action
        node = self.statement_of(site)

        def note() -> int | None:
            if node:
                self.groups.setdefault(node, {node})
            if site.mnemonic != BARRIER:
                self.ends[core.name, flag_of(core, site)][site.mnemonic == WAIT].append(node)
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
    bench: Bench, trials: Sequence[Trial], tosses: Sequence[Trial], exercise: Exercise
) -> tuple[Bench, list[int]]:
    """The leaner program, and its lines that no trial needs but that were not shown to be implied."""
    outline = exercise.outline
    pairing = _Pairing(bench, outline)
    for trial in trials:
        machine = bench.start(trial)
        machine.observer = pairing
        machine.run()
        machine.discard()
        pairing.join()
    groups = {id(group): group for group in pairing.groups.values() if not group & pairing.pinned}
    sites: dict[Node | None, list[Site]] = defaultdict(list)
    for site in bench.program.sites:
        if site.mnemonic in ORDERING_MNEMONICS:
            sites[pairing.statement_of(site)].append(site)
    unproven = {node for node in sites if node and node not in pairing.groups}
    baseline, edits = Baseline(bench, trials, tosses, exercise), Edits(outline.source)
    # Of two that imply each other, a barrier goes first: it costs more overlap.
    for group in sorted(
        groups.values(),
        key=lambda nodes: (min(n.word != BARRIER for n in nodes), -min(n.line for n in nodes)),
    ):
        edits.dropped |= group
        leaner = _if_clean(bench, edits.text(), trials)
        members = [site for node in group for site in sites[node]]
        if not (leaner and _is_exercised(exercise, members) and baseline.is_implied_by(leaner)):
            edits.dropped -= group
            unproven |= group if leaner else set()
    # Innermost first, since a block may hold nothing but another.
    for node in sorted(set(outline.at_line.values()), key=lambda node: -node.depth):
        body = {each for arm in node.arms for each in arm}
        if node.word in ("for", "if") and body and body <= edits.dropped and _is_idle(outline, node):
            edits.dropped.add(node)
    return bench.with_text(edits.text()), sorted(map(edits.line_after_dropping, unproven))


def _is_exercised(exercise: Exercise, sites: Sequence[Site]) -> bool:
    """Whether a group has had the trips on which it could order one against the next."""
    return not exercise.short_loops(sites) and not all(map(exercise.is_rare, sites))


def _if_clean(bench: Bench, text: str, trials: Sequence[Trial]) -> Bench | None:
    try:
        leaner = bench.with_text(text)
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
