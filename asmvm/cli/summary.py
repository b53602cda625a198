"""What is said about a run once it is over."""

import math
import os
from collections import Counter
from typing import Any

from asmvm.cli.outcome import Outcome, Status
from asmvm.compare import format_element
from asmvm.diagnostics import wording
from asmvm.diagnostics.render import Span
from asmvm.model.dtypes import Array, DType
from asmvm.model.program import Program
from asmvm.model.symbols import Buffer
from asmvm.results import Result

_GLIMPSED = 6


def output_buffers(program: Program) -> list[Buffer]:
    return [buffer for buffer in program.buffers if buffer.role in ("out", "inout")]


def summarise(outcome: Outcome, program: Program, result: Result, *, checked: bool) -> None:
    """Put the verdict, the outputs and all that they rest on ahead of what `outcome` already says."""
    title = os.path.basename(program.source.name)
    heading = f"{title} on {program.arch.name}: {wording.count(result.steps, 'instruction')}, "
    outputs = [(buffer, result.outputs[buffer.name]) for buffer in output_buffers(program)]
    remarks = [f"assumed: {assumption}" for assumption in result.assumptions]
    if result.waived:
        remarks.append(f"waived: {wording.listing(f'{n} {code}' for code, n in result.waived.items())}")
    lines = [
        f"{buffer.name} {buffer.dtype}{wording.shape(array.shape)} = {_glimpse(array)}"
        for buffer, array in outputs
    ]
    outcome.summary[:0] = [
        [(heading, ""), _verdict(outcome, checked=checked)],
        *([(f"  {line}", "")] for line in (*lines, *remarks)),
    ]
    outcome.fields |= {
        "file": program.source.name,
        "arch": program.arch.name,
        "steps": result.steps,
        "checked": checked,
        "outputs": {buffer.name: _output_as_json(array, buffer.dtype) for buffer, array in outputs},
        "assumptions": result.assumptions,
        "waived": dict(result.waived),
    }


def _verdict(outcome: Outcome, *, checked: bool) -> Span:
    counts = Counter(diagnostic.severity for diagnostic in outcome.diagnostics)
    found = wording.listing(wording.count(counts[severity], severity) for severity in sorted(counts))
    if outcome.status is not Status.CLEAN:
        return f"failed with {found}{'' if counts['error'] else ' (--strict)'}", "error"
    if not checked:
        return f"{found if counts else 'finished'}, not checked (--no-check)", "warning"
    return (found, "warning") if counts else ("clean", "success")


def _glimpse(array: Array) -> str:
    first = [format_element(element) for element in array.flat[:_GLIMPSED]]
    return wording.shape(first + ["..."] * (array.size > _GLIMPSED))


def _output_as_json(array: Array, dtype: DType) -> dict[str, Any]:
    # JSON has no NaN and no infinity, so those are strings.
    first = [value if math.isfinite(value) else str(value) for value in array.flat[:_GLIMPSED].tolist()]
    return {"dtype": dtype.name, "shape": list(array.shape), "first": first}
