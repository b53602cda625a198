"""Drops the author's flags and barriers that order nothing."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from asmvm.hardware.cores import Core
from asmvm.model.program import Issue, Site
from asmvm.model.work import Action
from asmvm.results import KernelError
from asmvm.synchronise.outline import Node, Outline
from asmvm.synchronise.rewriting import Edits
from asmvm.synchronise.trials import Bench, Quiet, Trial

SET, WAIT, BARRIER = "set_flag", "wait_flag", "pipe_barrier"


class _Pairing(Quiet):
    """Groups the statements that must go together: each set with the waits that take it."""

    def __init__(self, bench: Bench, outline: Outline) -> None:
        super().__init__(bench.program)
        self.outline = outline
        self.groups: dict[Node, set[Node]] = {}
        self.pinned: set[Node] = set()
        """Those whose partner stands in another file."""
        self.ends: dict[Hashable, tuple[list[Node | None], list[Node | None]]] = defaultdict(lambda: ([], []))
        sites = bench.program.sites
        self.busy = {
            node for site in sites if site.mnemonic not in (SET, WAIT, BARRIER) for node in outline.path(site)
        }

    def action(self, core: Core, site: Site, action: Action) -> Action:
        if not isinstance(site, Issue) or site.mnemonic not in (SET, WAIT, BARRIER):
            return action
        # The outermost statement that does nothing else: the line itself, or a call such as `handoff`.
        node = next(
            (each for each in self.outline.path(site) if each not in self.busy and not each.arms), None
        )

        def note() -> int | None:
            if node:
                self.groups.setdefault(node, {node})
            if site.mnemonic != BARRIER:
                flag = core.name, *(argument.evaluate(core.slots) for argument in site.arguments)
                self.ends[flag][site.mnemonic == WAIT].append(node)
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


def trim(bench: Bench, trials: Sequence[Trial]) -> tuple[Bench, int]:
    """The leaner program, and how many statements went. What no trial runs is kept."""
    outline = Outline(bench.program.source)
    pairing = _Pairing(bench, outline)
    for trial in trials:
        machine = bench.start(trial)
        machine.observer = pairing
        machine.run()
        pairing.join()
    faults = [len(bench.faults(trial)) for trial in trials]
    groups = {id(group): group for group in pairing.groups.values() if not group & pairing.pinned}
    edits, best = Edits(outline.source), bench
    # Of two that imply each other, a barrier goes first: it costs more overlap.
    for group in sorted(
        groups.values(),
        key=lambda nodes: (min(n.word != BARRIER for n in nodes), -min(n.line for n in nodes)),
    ):
        edits.dropped |= group
        try:
            leaner = bench.with_text(edits.text())
        except KernelError:
            leaner = None
        if leaner and all(len(leaner.faults(t)) <= known for t, known in zip(trials, faults, strict=True)):
            best = leaner
        else:
            edits.dropped -= group
    return best, len(edits.dropped)
