"""Adds the flags and barriers that a program lacks, and checks the result."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from asmvm.api.kernel import Kernel
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.source import Source
from asmvm.machine.execute.work import varying_parts
from asmvm.model.dtypes import Number
from asmvm.model.symbols import Parameter
from asmvm.program.sites import Issue
from asmvm.tools.sync import balancing, planning, rewriting, sizing, trimming
from asmvm.tools.sync.exercise import Gap
from asmvm.tools.sync.outline import Outline
from asmvm.tools.sync.recording import Recorder
from asmvm.tools.sync.trials import SET, WAIT, Bench, Trial

_ROUNDS = 6
"""Ordering one race can uncover another that the checker had no room to remember."""


class Mended(NamedTuple):
    text: str
    trials: list[Trial]
    """The sizes on which `text` was checked."""
    remaining: list[Diagnostic]
    """What could not be mended, at the lines of `text`."""
    gaps: list[Gap]
    """What no size exercised, and so may still race."""
    unproven: list[int]
    """The lines that trimming kept although no size needs them."""
    data_codes: list[str]
    """The faults of the kernel as written that have nothing to do with its order."""


def mend(
    kernel: Kernel, numbers: Mapping[str, Number], blocks: int | None = None, *, trim: bool = False
) -> Mended:
    """`numbers` are values for the kernel's parameters."""
    bench = _without_automatic_order(Bench(kernel, numbers, blocks))
    trials, tosses = sizing.choose(bench)
    for _ in range(_ROUNDS):
        balanced = balancing.restore_partner(bench, trials)
        if balanced is None:
            break
        was_stuck = _deadlocks(bench, trials)
        if not was_stuck and _deadlocks(balanced, trials):
            break
        bench = balanced
        if was_stuck:  # The deadlock may have hidden the rest of the program.
            trials, tosses = sizing.choose(bench)
    for _ in range(_ROUNDS):
        text = _with_flags(bench, [*trials, *tosses])
        if text == bench.program.source.text:
            text = _with_fences(bench, trials)
        if text == bench.program.source.text:
            break
        bench = bench.with_text(text)
        if not any(bench.faults(trial) for trial in trials) and not tosses:
            break
    unproven: list[int] = []
    # Where a fault remains, nobody can tell what a flag was meant to order.
    if trim and not any(bench.faults(trial) for trial in trials):
        bench, unproven = trimming.trim(bench, trials, tosses, sizing.exercised(bench, trials))
    faults = {
        (fault.code, fault.file, fault.line): fault
        for trial in reversed(trials)
        for fault in bench.faults(trial)
    }
    # A run that a fault stopped says nothing of what the sizes reach.
    gaps = [] if faults else sizing.exercised(bench, trials).gaps(bench.program)
    is_made_up = any(
        isinstance(each, Parameter) and each.default is None and each.name not in numbers
        for each in bench.program.parameters
    )
    data_codes = bench.data_codes(Trial()) if Trial() in trials and not (faults or is_made_up) else []
    return Mended(bench.program.source.text, trials, list(faults.values()), gaps, unproven, data_codes)


def _deadlocks(bench: Bench, trials: Sequence[Trial]) -> bool:
    return any(fault.code == "deadlock" for trial in trials for fault in bench.faults(trial))


def _without_automatic_order(bench: Bench) -> Bench:
    """For a kernel that was translated, this also makes the assembly's lines its own."""
    source = Source(bench.kernel._source.name, bench.kernel._source.text)
    lines = list(source.lines)
    for node in Outline(source).at_line.values():
        if node.word == ".sync":
            lines[node.line - 1] = re.sub(r"(?i)\bauto\b", "manual", lines[node.line - 1], count=1)
    bench = bench.with_text("\n".join(lines))
    if bench.program.sync == "auto":
        hint = "write `.sync manual` in the kernel's own file, and choose `auto` nowhere else"
        raise Fault("input", "under automatic ordering nothing needs a flag", help=hint)
    return bench


def _with_flags(bench: Bench, trials: Sequence[Trial]) -> str:
    outline, arch = Outline(bench.program.source), bench.program.arch
    runs = [Recorder(bench, outline, trial) for trial in trials]
    # A forced branch may part the author's own sets from their waits.
    has_flags = any(run.flags for run in runs)
    runs = [run for run in runs if run.trial.coin is None or not (has_flags and run.is_unbalanced)]
    traces = sorted(
        (trace for run in runs for trace in run.traces.values()), key=lambda each: len(each.events)
    )
    links = planning.plan(outline, arch, [trace for trace in traces if any(e.needs for e in trace.events)])
    relays = frozenset(arch.pipes).intersection(*(trace.core.own_pipes for trace in traces))
    used = {flag for run in runs for flag in run.flags} | _written_flags(bench)
    return rewriting.write(outline.source, arch, links, used, relays)


def _written_flags(bench: Bench) -> set[tuple[Any, ...]]:
    """Those with a constant id, whether or not a trial reaches them."""
    issues = [
        site for site in bench.program.sites if isinstance(site, Issue) and site.mnemonic in (SET, WAIT)
    ]
    constant = [site.arguments for site in issues if not varying_parts(site)]
    return {tuple(argument.evaluate([]) for argument in arguments) for arguments in constant}


def _with_fences(bench: Bench, trials: Sequence[Trial]) -> str:
    """A race within a vector function says in its help which `mem_bar` it needs."""
    source = bench.program.source
    outline, edits = Outline(source), rewriting.Edits(source)
    has_functions = any(site.surroundings.in_vector_function for site in bench.program.sites)
    for fault in [fault for trial in trials for fault in bench.faults(trial)] if has_functions else ():
        fence = fault.help.rpartition("\n")[2]
        # The calls that led to the later access are the last notes, innermost first.
        calls = [*takewhile(lambda note: note.source_line, reversed(fault.notes))][::-1]
        line = next((each.line for each in (fault.place, *calls) if each.file == source.name), None)
        if fence.startswith("mem_bar") and line:
            added = edits.above[outline.at_line[line]]
            added += [fence] if fence not in added else []
    return edits.text()
