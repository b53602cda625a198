"""Whether a kernel's outputs depend on the order in which its pipes and cores move."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from asmvm.api.compare import Tolerance, format_element, mismatches
from asmvm.cli import progress
from asmvm.diagnostics import wording
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import Array
from asmvm.model.symbols import Buffer


class Difference(NamedTuple):
    schedule: int
    """The first that shows it."""
    message: str
    output: str | None = None
    """`None` if the run stopped."""
    element: tuple[int, ...] | None = None
    is_rounding: bool = False
    """Whether the order of atomic sums of floats explains it. That varies on the chip too."""


class Comparison(NamedTuple):
    tried: int
    differences: list[Difference]

    @property
    def has_failed(self) -> bool:
        return not all(each.is_rounding for each in self.differences)

    def lines(self) -> list[str]:
        if not self.tried:
            return ["no schedule was tried, because the run stopped"]
        found = [f"with --schedule {each.schedule}, {each.message}" for each in self.differences]
        return found or [f"the outputs are the same under {wording.count(self.tried, 'schedule')}"]

    def as_json(self) -> dict[str, Any]:
        return {"tried": self.tried, "differences": [each._asdict() for each in self.differences]}


def compare(usual: Machine, count: int, start: Callable[[int], Machine]) -> Comparison:
    """Run schedules 1 to `count`, and hold their outputs against those of a finished, usual run."""
    if _was_stopped(usual):
        return Comparison(0, [])
    expected = usual.result().outputs
    found: dict[tuple[str | None, bool], Difference] = {}
    for schedule in range(1, count + 1):
        machine = start(schedule)
        progress.finish(machine)
        for difference in _differences(machine, schedule, expected):
            found.setdefault((difference.output, difference.is_rounding), difference)
        machine.discard()
    return Comparison(count, list(found.values()))


def _was_stopped(machine: Machine) -> bool:
    return bool(machine.agenda.blocks)


def _differences(machine: Machine, schedule: int, expected: dict[str, Array]) -> list[Difference]:
    result = machine.result()
    if _was_stopped(machine):
        last = result.diagnostics[-1]
        return [Difference(schedule, f"the run stops with {last.code} at line {last.line}: {last.message}")]
    differences = []
    for name, got in result.outputs.items():
        bits = f"u{got.itemsize}"
        unequal = got.view(bits) != expected[name].view(bits)
        if count := np.count_nonzero(unequal):
            first = tuple(map(int, np.unravel_index(np.argmax(unequal), got.shape)))
            message = (
                f"`{name}` differs in {count:,} of {wording.count(got.size, 'element')}: "
                f"`{name}{wording.shape(first)}` is {format_element(got[first])} "
                f"instead of {format_element(expected[name][first])}"
            )
            is_rounding = _is_rounding(machine, name, got, expected[name])
            message += ", as atomic sums of floats may" * is_rounding
            differences.append(Difference(schedule, message, name, first, is_rounding))
    return differences


def _is_rounding(machine: Machine, name: str, got: Array, usual: Array) -> bool:
    summed = _atomically_updated_floats(machine)
    if not summed or usual.dtype.kind in "iu":
        return False
    result = machine.result()
    has_raced = "race" in result.waived or any(each.code == "race" for each in result.diagnostics)
    if not has_raced and any(buffer.name == name for buffer in summed):
        # Terms that cancel leave no bound on how far two orders of a sum are apart.
        return True
    # What is computed from such a sum, or beside a race, must keep half the digits of the largest element.
    types = [usual.dtype, *(buffer.dtype.numpy for buffer in summed)]
    epsilon = max(float(ml_dtypes.finfo(each).eps) for each in types)  # type: ignore[no-untyped-call]
    largest = float(np.max(np.abs(usual[np.isfinite(usual)]), initial=0))
    return not mismatches(got, usual, Tolerance(0, math.sqrt(epsilon) * largest)).any()


def _atomically_updated_floats(machine: Machine) -> list[Buffer]:
    histories = machine.checker.histories.items() if machine.checker else ()
    return [buffer for buffer, history in histories if buffer.dtype.is_float and history.atomics.end]
