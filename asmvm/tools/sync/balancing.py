"""Gives a set of the author's the wait that it lacks, or a wait its set."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from asmvm.model.plans import FlagPlan, SetFlag, WaitFlag
from asmvm.model.work import FlagName
from asmvm.program.results import KernelError
from asmvm.tools.sync.ordering import ComputedId, ordering_plan
from asmvm.tools.sync.outline import Node, Outline
from asmvm.tools.sync.recording import Recorder, Trace, recorded
from asmvm.tools.sync.rewriting import Edits
from asmvm.tools.sync.trials import Draft, Trial

_MOST_ATTEMPTS = 120
_ATTEMPTS_AFTER_SUCCESS = 30
"""Where other flags are missing too, no attempt is perfect."""
_MOST_EVENTS = 3000
"""An attempt is judged on the trials that issue this much together, and on one at least."""

_Score = tuple[int, int, int]
"""Sets and waits with no partner, trials that still misuse a flag, and races."""


def restore_partner(draft: Draft, trials: Sequence[Trial]) -> Draft | None:
    """The program with the one line added that helps most; None if none is needed, or none helps."""
    if not any(isinstance(ordering_plan(site), FlagPlan) for site in draft.program.sites):
        return None
    draft.progress.begin("pairing sets and waits")
    runs = sorted((recorded(draft, trial) for trial in trials), key=lambda run: run.length)
    # The cheapest trial that shows the fault turns most attempts down.
    runs.sort(key=lambda run: not run.is_unbalanced)
    totals = accumulate(run.length for run in runs)
    runs = runs[: max(1, sum(total <= _MOST_EVENTS for total in totals))]
    traces = [trace for run in runs if run.is_unbalanced for trace in run.traces.values()]
    flags = [(flag, excess) for trace in traces for flag, excess in trace.balance.items() if excess]
    if not flags:
        return None
    flag, excess = flags[0]
    judges = [run.trial for run in runs]
    best, lowest = None, (sum(map(_unmatched, traces)), 0, 0)
    # Once an attempt pairs every flag, a better one must improve on the run in which that races most.
    worst: Recorder | None = None
    attempts_left, worst_misfit = _MOST_ATTEMPTS, math.inf
    for misfit, text in _attempts(draft, traces, flag, excess):
        if misfit > worst_misfit or attempts_left <= 0:
            break
        attempts_left -= 1
        try:
            attempt = draft.with_text(text)
            if worst and recorded(attempt, worst.trial).races >= worst.races:
                continue
            score = _score(attempt, judges, lowest)
        except KernelError:
            continue
        if score < lowest:
            best, lowest, attempts_left = attempt, score, min(attempts_left, _ATTEMPTS_AFTER_SUCCESS)
            if not any(score[:2]):
                judged = [recorded(attempt, trial) for trial in judges]
                if not any(_has_race_for(flag, run) for run in judged):
                    break
                # A place that control passes more or less often will not pair every flag too.
                worst_misfit, worst = misfit, max(judged, key=lambda run: run.races)
    return best


def _has_race_for(flag: FlagName, run: Recorder) -> bool:
    """Whether a race is left that starts or ends where the flag does. Others get lines of their own."""
    return any(
        need.earlier_pipe != need.pipe and (need.earlier_pipe == flag[0] or need.pipe == flag[1])
        for trace in run.traces.values()
        for event in trace.events
        for need in event.needs
    )


def _unmatched(trace: Trace) -> int:
    return sum(map(abs, trace.balance.values()))


def _score(draft: Draft, trials: Sequence[Trial], to_beat: _Score) -> _Score:
    unmatched = misuses = races = 0
    for trial in trials:
        run = recorded(draft, trial)
        if run.errors:
            return to_beat
        unmatched += sum(map(_unmatched, run.traces.values())) * run.is_unbalanced
        misuses += run.is_unbalanced
        races += run.races
        if (unmatched, misuses, races) >= to_beat:
            break
    return unmatched, misuses, races


def _attempts(
    draft: Draft, traces: Sequence[Trace], unmatched: FlagName, excess: int
) -> Iterator[tuple[int, str]]:
    """Texts with one more line for a flag, by misfit, and then by the overlap kept."""
    source, destination, event = unmatched
    sign = 1 if excess > 0 else -1
    lacking = [
        sum(max(0, sign * n) for flag, n in trace.balance.items() if flag[:2] == (source, destination))
        for trace in traces
    ]
    passes = [Counter(node for each in trace.events for node in each.entered) for trace in traces]

    def misfit(node: Node) -> int:
        """How far the times that control passes a statement are from the times that the line is missed."""
        if node.arms and not all(node.arms):
            return 0
        return sum(abs(wanted - counts[node]) for wanted, counts in zip(lacking, passes, strict=True))

    yield from ((0, text) for text in _within_macros(draft, (source, destination), sign))
    # A wait is best late, and a set early.
    nodes = sorted({node for counts in passes for node in counts}, key=lambda n: (misfit(n), -sign * n.line))
    written = _written_ids(draft, (source, destination))
    for node in nodes:
        counter = [ComputedId(node.counter)] if node.counter else []
        ids: list[int | ComputedId] = [*written, event, *counter]
        for each in ids:
            line = draft.writer.flag(WaitFlag if sign > 0 else SetFlag, (source, destination), each)
            yield from ((misfit(node), text) for text in _placed(draft.outline, node, line, is_late=sign > 0))


def _within_macros(draft: Draft, pipes: tuple[str, str], sign: int) -> Iterator[str]:
    """Where a macro's arguments name the pipes, only a line with the same operands mends every call."""
    present, absent = (SetFlag, WaitFlag) if sign > 0 else (WaitFlag, SetFlag)
    flags = [
        (path[-1], plan)
        for site in draft.program.sites
        if isinstance(plan := ordering_plan(site), FlagPlan)
        and (plan.source, plan.destination) == pipes
        and site.location.source.name == draft.program.source.name
        and (path := draft.outline.path(site))
    ]
    paired = {node.macro for node, plan in flags if isinstance(plan, absent)}
    for node in dict.fromkeys(node for node, plan in flags if isinstance(plan, present)):
        operands = _operands(node)
        if node.macro and node.macro not in paired and len(operands) == 3 and tuple(operands[:2]) != pipes:
            edits = Edits(draft.outline.source)
            line = draft.writer.flag(absent, (operands[0], operands[1]), ComputedId(operands[2]))
            (edits.below if sign > 0 else edits.above)[node].append(line)
            yield edits.text()


def _operands(flag: Node) -> list[str]:
    """Its two pipes and its id, as they are written."""
    rest = flag.statement.rest.strip()
    rest = rest[1:-1] if rest.startswith("(") and rest.endswith(")") else rest
    return [each.strip() for each in rest.split(",", 2)]


def _written_ids(draft: Draft, pipes: tuple[str, str]) -> list[ComputedId]:
    """The ids that the author computes, such as `i % 2`, which is taken to be a flag's last operand."""
    ids = [
        _operands(draft.outline.at_line[site.location.line])[-1]
        for site in draft.program.sites
        if isinstance(plan := ordering_plan(site), FlagPlan)
        and (plan.source, plan.destination) == pipes
        and site.location.source.name == draft.program.source.name
    ]
    computed = (each for each in dict.fromkeys(ids) if each and not each.removeprefix("EVENT_ID").isdecimal())
    return list(map(ComputedId, computed))


def _placed(outline: Outline, node: Node, line: str, *, is_late: bool) -> Iterator[str]:
    """The line within an empty arm of `node`, and on either side of it, each gap being tried once."""
    if node.arms and not all(node.arms):
        for opening in [n for n, each in outline.at_line.items() if each is node and n < node.last_line]:
            lines = list(outline.source.lines)
            indent = lines[opening - 1].removesuffix(lines[opening - 1].lstrip())
            lines.insert(opening, f"{indent}    {line}")
            yield "\n".join(lines)
    above, below = Edits(outline.source), Edits(outline.source)
    above.above[node].append(line)
    below.below[node].append(line)
    sides = [above, below] if node is node.siblings[-1] else [above]
    yield from (edits.text() for edits in (reversed(sides) if is_late else sides))
