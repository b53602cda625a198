"""Gives a set of the author's the wait that it lacks, or a wait its set."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from asmvm.model.plans import FlagPlan, SetFlag, WaitFlag
from asmvm.program.results import KernelError
from asmvm.tools.sync.ordering import ComputedId, ordering_plan
from asmvm.tools.sync.outline import Node, Outline
from asmvm.tools.sync.recording import Recorder, Trace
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
    runs = sorted((Recorder(draft, trial) for trial in trials), key=lambda run: run.length)
    # The cheapest trial that shows the fault turns most attempts down.
    runs.sort(key=lambda run: not run.is_unbalanced)
    totals = accumulate(run.length for run in runs)
    runs = runs[: max(1, sum(total <= _MOST_EVENTS for total in totals))]
    traces = [trace for run in runs if run.is_unbalanced for trace in run.traces.values()]
    best, lowest = None, (sum(map(_unmatched, traces)), 0, 0)
    attempts_left = _MOST_ATTEMPTS
    for text in _attempts(draft, traces):
        attempts_left -= 1
        try:
            attempt = draft.with_text(text)
            score = _score(attempt, [run.trial for run in runs], lowest)
        except KernelError:
            continue
        if score < lowest:
            best, lowest, attempts_left = attempt, score, min(attempts_left, _ATTEMPTS_AFTER_SUCCESS)
        if not any(lowest) or attempts_left <= 0:
            break
    return best


def _unmatched(trace: Trace) -> int:
    return sum(map(abs, trace.balance.values()))


def _score(draft: Draft, trials: Sequence[Trial], to_beat: _Score) -> _Score:
    unmatched = misuses = races = 0
    for trial in trials:
        run = Recorder(draft, trial)
        if run.errors:
            return to_beat
        unmatched += sum(map(_unmatched, run.traces.values())) * run.is_unbalanced
        misuses += run.is_unbalanced
        races += run.races
        if (unmatched, misuses, races) >= to_beat:
            break
    return unmatched, misuses, races


def _attempts(draft: Draft, traces: Sequence[Trace]) -> Iterator[str]:
    """Texts with one more line for the first unmatched flag, those that keep most overlap first."""
    flags = [(flag, excess) for trace in traces for flag, excess in trace.balance.items() if excess]
    if not flags:
        return
    (source, destination, event), excess = flags[0]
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

    # A wait is best late, and a set early.
    nodes = sorted({node for counts in passes for node in counts}, key=lambda n: (misfit(n), -sign * n.line))
    written = _written_ids(draft, (source, destination))
    for node in nodes:
        counter = [ComputedId(node.counter)] if node.counter else []
        ids: list[int | ComputedId] = [*written, event, *counter]
        for each in ids:
            line = draft.writer.flag(WaitFlag if sign > 0 else SetFlag, (source, destination), each)
            yield from _placed(draft.outline, node, line, is_late=sign > 0)


def _written_ids(draft: Draft, pipes: tuple[str, str]) -> list[ComputedId]:
    """The ids that the author computes, such as `i % 2`, which is taken to be a flag's last operand."""
    rests = [
        draft.outline.at_line[site.location.line].statement.rest.strip()
        for site in draft.program.sites
        if isinstance(plan := ordering_plan(site), FlagPlan)
        and (plan.source, plan.destination) == pipes
        and site.location.source.name == draft.program.source.name
    ]
    operands = [rest[1:-1] if rest.startswith("(") and rest.endswith(")") else rest for rest in rests]
    ids = dict.fromkeys(each.split(",", 2)[-1].strip() for each in operands)
    return [ComputedId(each) for each in ids if each and not each.removeprefix("EVENT_ID").isdecimal()]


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
