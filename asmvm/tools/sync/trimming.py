"""Drops the author's flags and barriers that the rest of the order implies."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product

from asmvm.hardware.cores import Core
from asmvm.machine.events import Listener
from asmvm.model.architecture import SCALAR_PIPE
from asmvm.model.plans import ALL_PIPES, Barrier, FlagPlan, Plan, SetFlag
from asmvm.model.work import Action, FlagName
from asmvm.program.results import KernelError
from asmvm.program.sites import Issue, Site
from asmvm.tools.sync.exercise import Exercise
from asmvm.tools.sync.happens_before import ENTERING, LEAVING, HappensBefore, Step, drop_if_spare
from asmvm.tools.sync.implication import Baseline
from asmvm.tools.sync.ordering import flag_use, ordering_plan, plan_at
from asmvm.tools.sync.outline import Node, Outline
from asmvm.tools.sync.recording import Recorder, Trace
from asmvm.tools.sync.rewriting import Edits
from asmvm.tools.sync.trials import Draft, Trial

_Group = frozenset[Node]
"""Statements that go or stay together."""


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
                if one and other and self.groups[one] is not self.groups[other]:
                    merged = self.groups[one] | self.groups[other]
                    self.groups.update(dict.fromkeys(merged, merged))
                elif not (one and other):
                    self.pinned.update(filter(None, (one, other)))
        self.ends.clear()


class _Unordered(Recorder):
    """Runs a trial with its flags and barriers idle, so that each order which they give shows as a need."""

    def __init__(self, draft: Draft, trial: Trial, owner_of: Callable[[Site], Hashable]) -> None:
        self._owner_of = owner_of
        self._idled: dict[Trace, list[tuple[int, Hashable, Plan]]] = defaultdict(list)
        super().__init__(draft, trial)

    def action(self, core: Core, site: Site, action: Action) -> Action:
        if not (isinstance(site, Issue) and ordering_plan(site)):
            return super().action(core, site, action)
        owner = self._owner_of(site)

        def note() -> None:
            if trace := self.traces.get((core.block.index, core.position)):
                self._idled[trace].append((len(trace.events) - 1, owner, plan_at(site, core.variables)))

        return super().action(core, site, note)

    def orders(self) -> Iterator[HappensBefore]:
        for trace, idled in self._idled.items():
            order = HappensBefore(trace)
            sent: dict[FlagName, deque[Step]] = defaultdict(deque)
            for index, owner, plan in idled:
                start, end = (index, LEAVING), (index, ENTERING)
                if isinstance(plan, Barrier):
                    pipes = list(trace.core.pipes) if plan.pipe == ALL_PIPES else [plan.pipe]
                    sets = [order.add_set(pipe, start, trace.token(index, pipe)) for pipe in pipes]
                    order.add_wait(owner, SCALAR_PIPE if plan.pipe == ALL_PIPES else plan.pipe, end, sets)
                elif isinstance(plan, FlagPlan):
                    queue = sent[plan.source, plan.destination, plan.event]
                    if isinstance(plan, SetFlag):
                        queue.append(order.add_set(plan.source, start, trace.token(index, plan.source)))
                    elif queue:
                        order.add_wait(owner, plan.destination, end, [queue.popleft()])
            # What is still unmet is ordered by other means, such as another core. Only a run can judge it.
            order.waive_unmet()
            yield order


def trim(
    draft: Draft, trials: Sequence[Trial], tosses: Sequence[Trial], exercise: Exercise
) -> tuple[Draft, list[int]]:
    """The leaner program, and its lines that no trial needs but that were not shown to be implied."""
    outline, pairing = draft.outline, _Pairing(draft)
    for trial in trials:
        machine = draft.start(trial)
        machine.listen(pairing)
        draft.finish(machine)
        pairing.join()
    groups = {id(group): group for group in pairing.groups.values() if not group & pairing.pinned}
    sites: dict[Node | None, list[Site]] = defaultdict(list)
    for site in draft.program.sites:
        if ordering_plan(site):
            sites[pairing.statement_of(site)].append(site)
    unproven = {node for node in sites if node and node not in pairing.groups}
    barriers = {n for n in sites if all(isinstance(ordering_plan(site), Barrier) for site in sites[n])}
    # Of two that imply each other, a barrier goes first: it costs more overlap.
    ranked = sorted(groups.values(), key=lambda ns: (barriers.isdisjoint(ns), -min(n.line for n in ns)))
    owners: dict[Node | None, _Group] = {node: group for group in map(frozenset, ranked) for node in group}
    runs = (_Unordered(draft, trial, lambda site: owners.get(pairing.statement_of(site))) for trial in trials)
    search = _Search(draft, trials, [order for run in runs for order in run.orders()])
    search.drop(
        list(map(frozenset, ranked)),
        lambda group: _is_exercised(exercise, [site for node in group for site in sites[node]]),
        Baseline(draft, trials, tosses, exercise),
    )
    edits = search.edits
    _drop_emptied_blocks(outline, edits.dropped)
    return draft.with_text(edits.text()), edits.lines_after_dropping(unproven | search.unproven)


class _Search:
    """The recorded orders say which groups may go, and runs of the leaner text confirm many at a time."""

    def __init__(self, draft: Draft, trials: Sequence[Trial], orders: Sequence[HappensBefore]) -> None:
        self._draft, self._trials, self._orders = draft, trials, orders
        self.edits = Edits(draft.outline.source)
        self.unproven: set[Node] = set()

    def drop(self, groups: list[_Group], is_exercised: Callable[[_Group], bool], baseline: Baseline) -> None:
        start, size = 0, len(groups)
        while start < len(groups):
            self._draft.progress.begin(f"trimming, {start:,} of {len(groups):,} done")
            end, batch, unexercised = self._propose(groups, start, size, is_exercised)
            nodes = {node for group in batch for node in group}
            self.edits.dropped |= nodes
            leaner = _if_clean(self._draft, self.edits.text(), self._trials) if batch else None
            if not batch or (leaner and baseline.is_implied_by(leaner)):
                size *= 2
            else:
                self.edits.dropped -= nodes
                self._restore(batch)
                size = max(1, len(batch) // 2)
                if len(batch) > 1 or groups[end - 1] is not batch[0]:
                    continue
                self.unproven |= nodes if leaner else set()
            start = end
            self.unproven |= unexercised

    def _propose(
        self, groups: list[_Group], start: int, size: int, is_exercised: Callable[[_Group], bool]
    ) -> tuple[int, list[_Group], set[Node]]:
        """Where it stopped, up to `size` groups to drop, and the spare lines that have to stay."""
        end, batch, unexercised = start, list[_Group](), set[Node]()
        while end < len(groups) and len(batch) < size:
            group, end = groups[end], end + 1
            if not drop_if_spare(self._orders, group):
                continue
            if is_exercised(group):
                batch.append(group)
            else:
                self._restore([group])
                unexercised |= group
        return end, batch, unexercised

    def _restore(self, groups: Sequence[_Group]) -> None:
        for order, group in product(self._orders, groups):
            order.enable(group, True)


def _is_exercised(exercise: Exercise, sites: Sequence[Site]) -> bool:
    """Whether a group has had the trips on which it could order one against the next."""
    return not exercise.short_loops(sites) and not all(map(exercise.is_rare, sites))


def _if_clean(draft: Draft, text: str, trials: Sequence[Trial]) -> Draft | None:
    try:
        leaner = draft.with_text(text)
        return None if any(leaner.faults(trial) for trial in trials) else leaner
    except KernelError:
        return None


def _drop_emptied_blocks(outline: Outline, dropped: set[Node]) -> None:
    """Unless something else needs one: a label in it, or its counter."""
    labels = [line for line, node in outline.at_line.items() if node.statement.label]
    nodes = set(outline.at_line.values())
    read_outside = {
        word
        for node in nodes
        for word in re.findall(r"\w+", node.statement.rest)
        if node.word != ".reg" and not _is_counted_by(node, word)
    }
    # Innermost first, since a block may hold nothing but another.
    for node in sorted(nodes, key=lambda node: -node.depth):
        body = {each for arm in node.arms for each in arm}
        if node.word in ("for", "if") and body and body <= dropped and node.counter not in read_outside:
            has_label = bisect_right(labels, node.line) < bisect_right(labels, node.last_line)
            dropped.update([] if has_label else [node])


def _is_counted_by(node: Node | None, counter: str) -> bool:
    return node is not None and (node.counter == counter or _is_counted_by(node.parent, counter))
