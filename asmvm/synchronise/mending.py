"""Adds the flags and barriers that a program lacks, and checks the result."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from asmvm.diagnostics.model import Diagnostic
from asmvm.kernel import Kernel
from asmvm.model.dtypes import Number
from asmvm.model.program import Jump
from asmvm.results import KernelError
from asmvm.source import Source
from asmvm.synchronise import planning, rewriting, trimming
from asmvm.synchronise.outline import Outline
from asmvm.synchronise.recording import Recorder
from asmvm.synchronise.trials import Bench, Trial

_ROUNDS = 6
"""Ordering one race can uncover another that the checker had no room to remember."""
_COINS = 4
_MOST_CANDIDATES = 150
_MOST_IDLE_CANDIDATES = 40


class Mended(NamedTuple):
    text: str
    trials: list[Trial]
    """The sizes on which `text` was checked."""
    remaining: list[Diagnostic]
    """What could not be mended, at the lines of `text`."""
    dropped: int


def mend(
    kernel: Kernel, numbers: Mapping[str, Number], blocks: int | None = None, *, trim: bool = False
) -> Mended:
    """`numbers` are values for the kernel's parameters."""
    bench = _without_automatic_order(Bench(kernel, numbers, blocks))
    trials, tosses = _trials(bench)
    for _ in range(_ROUNDS):
        text = _with_flags(bench, [*trials, *tosses])
        if text == bench.program.source.text:
            text = _with_fences(bench, trials)
        if text == bench.program.source.text:
            break
        bench = bench.with_text(text)
    dropped = 0
    if trim:
        bench, dropped = trimming.trim(bench, trials)
        # What only an untried branch needs goes back in.
        bench = bench.with_text(_with_flags(bench, [*trials, *tosses])) if tosses else bench
    faults = {(fault.code, fault.line): fault for trial in reversed(trials) for fault in bench.faults(trial)}
    return Mended(bench.program.source.text, trials, list(faults.values()), dropped)


def _without_automatic_order(bench: Bench) -> Bench:
    """For a kernel that was translated, this also makes the assembly's lines its own."""
    source = Source(bench.kernel._source.name, bench.kernel._source.text)
    lines = list(source.lines)
    for node in Outline(source).at_line.values():
        if node.word == ".sync":
            lines[node.line - 1] = re.sub(r"(?i)\bauto\b", "manual", lines[node.line - 1], count=1)
    return bench.with_text("\n".join(lines))


def _trials(bench: Bench) -> tuple[list[Trial], list[Trial]]:
    """Sizes that each reach something new, and then forced branches if some went only one way."""
    outline = Outline(bench.program.source)
    trials: list[Trial] = []
    covered: set[tuple[Any, ...]] = set()
    idle = 0
    for trial in list(dict.fromkeys([Trial(), *bench.candidates()]))[:_MOST_CANDIDATES]:
        try:
            run = Recorder(bench, outline, trial)
        except KernelError:
            continue
        is_new = not run.errors and (not trials or not run.coverage <= covered)
        idle = 0 if is_new else idle + 1
        if is_new:
            trials.append(trial)
            covered |= run.coverage
        elif trials and idle > _MOST_IDLE_CANDIDATES:
            break
    tests = [
        s.location.line for s in bench.program.sites if isinstance(s, Jump) and s.mnemonic in ("IF", "ELIF")
    ]
    is_one_sided = any((line, taken) not in covered for line in tests for taken in (False, True))
    tosses = range(_COINS if is_one_sided or (tests and bench.program.can_poll) else 0)
    trials = trials or [Trial()]
    return trials, [trials[0]._replace(coin=coin) for coin in tosses]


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
    return rewriting.write(outline.source, arch, links, {flag for run in runs for flag in run.flags}, relays)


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
