"""Adds the flags and barriers that a program lacks, and checks the result."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from asmvm.api.inputs import Inputs, by_name, scalar_value
from asmvm.api.kernel import Kernel
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.source import Location, Source
from asmvm.machine.options import RunOptions
from asmvm.model.dtypes import Number
from asmvm.model.expressions import Const
from asmvm.model.fixes import Fix
from asmvm.model.front_ends import Translated
from asmvm.model.plans import FlagPlan
from asmvm.model.register_work import Fence
from asmvm.model.symbols import Parameter
from asmvm.model.work import FlagName
from asmvm.program.results import BadCall, KernelError
from asmvm.program.sites import Issue
from asmvm.support.collector import collecting_seldom
from asmvm.tools.sync import amending, balancing, planning, rewriting, sizing, trimming
from asmvm.tools.sync.exercise import Gap
from asmvm.tools.sync.ordering import ordering_plan
from asmvm.tools.sync.outline import Outline
from asmvm.tools.sync.recording import recorded
from asmvm.tools.sync.result import SyncResult, additions
from asmvm.tools.sync.trials import Draft, Progress, Trial

_MOST_STEPS = 5_000_000
_ROUNDS = 6
"""Ordering one race can uncover another that the checker had no room to remember."""


def sync(
    kernel: Kernel, inputs: Inputs = None, *, blocks: int | None = None, trim: bool = False
) -> SyncResult:
    """Add the flags and barriers that a kernel lacks, and with `trim` drop those that the others imply.

    `inputs` gives typical values of its parameters. A fault that remains is in the result.
    """
    try:
        with collecting_seldom():
            return mend(kernel, by_name(kernel._program, inputs), blocks, trim)
    except Fault as fault:
        raise BadCall([fault.located(Location(kernel._program.source))]) from None


def mend(
    kernel: Kernel,
    numbers: Mapping[str, Number],
    blocks: int | None,
    trim: bool,
    show: Callable[[str], None] = lambda line: None,
) -> SyncResult:
    """A wrong call raises a `Fault`, which the caller places. `show` is often told how far it has come."""
    for each in (each for each in kernel.parameters if each.name in numbers):
        if not isinstance(each, Parameter):
            message = f"`{each.name}` is a buffer, and sync takes only the values of parameters"
            raise Fault("input", message, help="leave it out; to choose a size, load with `defines`")
        scalar_value(each, numbers[each.name])  # A trial would pass over a bad one in silence.
    first = Draft(kernel, numbers, RunOptions(blocks=blocks, max_steps=_MOST_STEPS), Progress(show))
    original = amending.original_of(kernel)
    if original and trim:
        hint = "leave it out, or trim the assembly that `asmvm import` writes"
        raise Fault("input", f"sync can add lines to `{original.name}`, but not trim it", help=hint)
    draft, trials, tosses = _balanced(_without_automatic_order(first))
    if original:
        draft.writer.reserved.update(re.findall(r"\w+", original.text))
        return _mend_original(kernel, draft, trials, tosses)
    draft = _ordered(draft, trials, tosses, overlaps=True)
    unproven: list[int] = []
    # Where a fault remains, nobody can tell what a flag was meant to order.
    if trim and not any(draft.faults(trial) for trial in trials):
        draft, unproven = trimming.trim(draft, trials, tosses, sizing.exercised(draft, trials))
    fixes = list(additions(kernel._source, draft.program.source, draft.writer.plans))
    return _result(draft, fixes, trials, unproven)


def _mend_original(kernel: Kernel, balanced: Draft, trials: list[Trial], tosses: list[Trial]) -> SyncResult:
    """The assembly is mended, but only the original, amended and translated afresh, is judged.

    A line that is right in the assembly may be wrong in a function that is called from elsewhere too.
    """
    best, fixes = balanced.with_kernel(amending.amended(kernel, [])), list[Fix]()
    for overlaps in (True, False):
        mended = _ordered(balanced, trials, tosses, overlaps=overlaps)
        carried = amending.carried(kernel, mended, is_innermost=not overlaps)
        try:
            attempt = mended.with_kernel(amending.amended(kernel, carried))
        except KernelError:
            continue
        is_clean = not _faults(attempt, trials)
        if is_clean or _severity(attempt, trials) < _severity(best, trials):
            best, fixes = attempt, carried
        if is_clean:
            break
    return _result(best, fixes, trials, [])


def _balanced(draft: Draft) -> tuple[Draft, list[Trial], list[Trial]]:
    """With a partner for each set and each wait, and the sizes and forced branches to try it on."""
    trials, tosses = sizing.choose(draft)
    for _ in range(_ROUNDS):
        balanced = balancing.restore_partner(draft, trials)
        if balanced is None:
            break
        was_stuck = _deadlocks(draft, trials)
        if not was_stuck and _deadlocks(balanced, trials):
            break
        draft = balanced
        if was_stuck:  # The deadlock may have hidden the rest of the program.
            trials, tosses = sizing.choose(draft)
    return draft, trials, tosses


def _ordered(draft: Draft, trials: list[Trial], tosses: list[Trial], *, overlaps: bool) -> Draft:
    draft.progress.begin("placing flags")
    for _ in range(_ROUNDS):
        text = _with_flags(draft, [*trials, *tosses], overlaps)
        if text == draft.program.source.text:
            text = _with_fences(draft, trials)
        if text == draft.program.source.text:
            break
        draft = draft.with_text(text)
        if not any(draft.faults(trial) for trial in trials) and not tosses:
            break
    return draft


def _faults(draft: Draft, trials: Sequence[Trial]) -> list[Diagnostic]:
    found = (fault for trial in reversed(trials) for fault in draft.faults(trial))
    return list({(fault.code, fault.file, fault.line): fault for fault in found}.values())


def _severity(draft: Draft, trials: Sequence[Trial]) -> tuple[int, int]:
    """A deadlock hides the races behind it, so it counts first, as does any other misuse of a flag."""
    codes = [fault.code for fault in _faults(draft, trials)]
    return len(codes) - codes.count("race"), len(codes)


def _result(draft: Draft, fixes: list[Fix], trials: list[Trial], unproven: list[int]) -> SyncResult:
    draft.progress.begin("checking the result")
    faults = _faults(draft, trials)
    # A run that a fault stopped says nothing of what the sizes reach.
    gaps = [] if faults else _gaps(draft, trials)
    is_made_up = any(
        isinstance(each, Parameter) and each.default is None and each.name not in draft.numbers
        for each in draft.program.parameters
    )
    data_codes = draft.data_codes(Trial()) if Trial() in trials and not (faults or is_made_up) else []
    text = draft.program.source.text
    return SyncResult(draft.kernel, text, fixes, trials, faults, gaps, unproven, data_codes)


def _gaps(draft: Draft, trials: Sequence[Trial]) -> list[Gap]:
    source = draft.kernel._source
    if not isinstance(source, Translated):
        return sizing.exercised(draft, trials).gaps(draft.program)
    found = _gaps(draft.with_text(source.text), trials)
    places = {source.origins[gap.line - 1].origin: gap.reason for gap in found}
    return [
        Gap(at.source.name, at.line, at.source.lines[at.line - 1].strip(), reason)
        for at, reason in places.items()
    ]


def _deadlocks(draft: Draft, trials: Sequence[Trial]) -> bool:
    return any(fault.code == "deadlock" for trial in trials for fault in draft.faults(trial))


def _without_automatic_order(draft: Draft) -> Draft:
    """For a kernel that was translated, this also makes the assembly's lines its own."""
    source = Source(draft.kernel._source.name, draft.kernel._source.text)
    lines = list(source.lines)
    for node in Outline(source).at_line.values():
        if node.word == ".sync":
            lines[node.line - 1] = re.sub(r"(?i)\bauto\b", "manual", lines[node.line - 1], count=1)
    draft = draft.with_text("\n".join(lines))
    if draft.program.sync == "auto":
        hint = "write `.sync manual` in the kernel's own file, and choose `auto` nowhere else"
        raise Fault("input", "under automatic ordering nothing needs a flag", help=hint)
    return draft


def _with_flags(draft: Draft, trials: Sequence[Trial], overlaps: bool) -> str:
    outline, arch = draft.outline, draft.program.arch
    runs = [recorded(draft, trial) for trial in trials]
    # A forced branch may part the author's own sets from their waits.
    has_flags = any(run.flags for run in runs)
    runs = [run for run in runs if run.trial.coin is None or not (has_flags and run.is_unbalanced)]
    traces = [trace for run in runs for trace in run.traces.values()]
    traces.sort(key=lambda trace: len(trace.events))
    racy = [trace for trace in traces if any(event.needs for event in trace.events)]
    links = planning.plan(outline, arch, racy, overlaps=overlaps)
    relays = frozenset(arch.pipes).intersection(*(trace.core.own_pipes for trace in traces))
    used = {flag for run in runs for flag in run.flags} | _written_flags(draft)
    return rewriting.write(draft, links, used, relays)


def _written_flags(draft: Draft) -> set[FlagName]:
    """Those with a constant id, whether or not a trial reaches them."""
    plans = [
        ordering_plan(site)
        for site in draft.program.sites
        if isinstance(site, Issue)
        and all(isinstance(p, Const) for each in site.arguments for p in each.parts)
    ]
    return {(plan.source, plan.destination, plan.event) for plan in plans if isinstance(plan, FlagPlan)}


def _with_fences(draft: Draft, trials: Sequence[Trial]) -> str:
    """A race within a vector function names in its fix the fence that it needs."""
    source = draft.program.source
    edits = rewriting.Edits(source)
    has_functions = any(site.surroundings.in_vector_function for site in draft.program.sites)
    for fault in [fault for trial in trials for fault in draft.faults(trial)] if has_functions else ():
        fences = [draft.writer.line(p) for fix in fault.fixes for p in fix.plans if isinstance(p, Fence)]
        # The calls that led to the later access are the last notes, innermost first.
        calls = [*takewhile(lambda note: note.source_line, reversed(fault.notes))][::-1]
        line = next((each.line for each in (fault.place, *calls) if each.file == source.name), None)
        if fences and line:
            added = edits.above[draft.outline.at_line[line]]
            added += [fence for fence in fences if fence not in added]
    return edits.text()
