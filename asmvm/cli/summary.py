"""What is said about a run once it is over."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

from asmvm.api.compare import format_element
from asmvm.cli.outcome import Outcome, Status
from asmvm.diagnostics import wording
from asmvm.diagnostics.render import Span
from asmvm.model.dtypes import Array, DType
from asmvm.model.symbols import Buffer
from asmvm.program.results import Result
from asmvm.program.sites import Program

_GLIMPSED = 6
_STRETCHES_SHOWN = 12


def output_buffers(program: Program) -> list[Buffer]:
    return [buffer for buffer in program.buffers if buffer.role in ("out", "inout")]


def summarise(outcome: Outcome, program: Program, result: Result, *, checked: bool) -> None:
    """Put the verdict, the outputs and all that they rest on ahead of what `outcome` already says."""
    title = os.path.basename(program.source.name)
    heading = f"{title} on {program.arch.name}: {wording.count(result.steps, 'instruction')}, "
    outputs = [(buffer, result.outputs[buffer.name]) for buffer in output_buffers(program)]
    lines = [
        f"{buffer.name} {buffer.dtype}{wording.shape(array.shape)} = {_glimpse(array)}"
        for buffer, array in outputs
    ]
    outcome.summary[:0] = [
        [(heading, ""), _verdict(outcome, result, checked=checked)],
        *([(f"  {line}", "")] for line in (*lines, *caveats(result))),
    ]
    outcome.fields |= {
        "file": program.source.name,
        "arch": program.arch.name,
        "steps": result.steps,
        "checked": checked,
        "outputs": {buffer.name: _output_as_json(array, buffer.dtype) for buffer, array in outputs},
        **caveats_as_json(result),
    }


def caveats(result: Result) -> list[str]:
    """What a verdict rests on, and what it does not cover."""
    lines = [f"assumed: {assumption}" for assumption in result.assumptions]
    if result.waived:
        lines.append(f"waived: {wording.listing(f'{n} {code}' for code, n in result.waived.items())}")
    # An error may have cut the run short, and then nearly every line would be named.
    if any(diagnostic.severity == "error" for diagnostic in result.diagnostics):
        return lines
    if result.lines_not_run:
        lines.append(f"never ran: {_lines(result.lines_not_run)}")
    if loops := result.loops_not_repeated:
        places = _lines([(line, line) for line in loops])
        lines.append(f"never came round: the loop{'s' * (len(loops) > 1)} on {places}")
    return lines


def caveats_as_json(result: Result) -> dict[str, Any]:
    return {
        "assumptions": result.assumptions,
        "waived": dict(result.waived),
        "ordering_checked": result.ordering_checked,
        "lines_not_run": result.lines_not_run,
        "loops_not_repeated": result.loops_not_repeated,
        "flushed_at_end": result.flushed_at_end,
        "library": result.library,
    }


def _lines(stretches: Sequence[tuple[int, int]]) -> str:
    shown = [
        str(first) if first == last else f"{first}-{last}" for first, last in stretches[:_STRETCHES_SHOWN]
    ]
    if more := len(stretches[_STRETCHES_SHOWN:]):
        shown.append(f"{more:,} more that --json lists")
    is_one = stretches[0][0] == stretches[-1][1]
    return f"line{'s' * (not is_one)} {wording.listing(shown)}"


def _verdict(outcome: Outcome, result: Result, *, checked: bool) -> Span:
    counts = Counter(diagnostic.severity for diagnostic in outcome.diagnostics)
    found = wording.listing(wording.count(counts[severity], severity) for severity in sorted(counts))
    if outcome.status is not Status.CLEAN:
        return f"failed with {found}{'' if counts['error'] else ' (--strict)'}", "error"
    if not checked:
        return f"{found if counts else 'finished'}, not checked (--no-check)", "warning"
    if not result.ordering_checked:
        return f"{found if counts else 'finished'}, ordering not checked", "warning"
    return (found, "warning") if counts else ("clean", "success")


def _glimpse(array: Array) -> str:
    first = [format_element(element) for element in array.flat[:_GLIMPSED]]
    return wording.shape(first + ["..."] * (array.size > _GLIMPSED))


def _output_as_json(array: Array, dtype: DType) -> dict[str, Any]:
    # JSON has no NaN and no infinity, so those are strings.
    first = [value if math.isfinite(value) else str(value) for value in array.flat[:_GLIMPSED].tolist()]
    return {"dtype": dtype.name, "shape": list(array.shape), "first": first}
