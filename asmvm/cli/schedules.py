"""Whether a kernel's outputs depend on the order in which its pipes and cores move."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from asmvm.cli import progress
from asmvm.compare import format_element
from asmvm.diagnostics import wording
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import Array


class Difference(NamedTuple):
    schedule: int
    """The first that shows it."""
    message: str
    output: str | None = None
    """`None` if the run stopped."""
    element: tuple[int, ...] | None = None


class Comparison(NamedTuple):
    tried: int
    differences: list[Difference]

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
    found: dict[str | None, Difference] = {}
    for schedule in range(1, count + 1):
        machine = start(schedule)
        progress.finish(machine)
        for difference in _differences(machine, schedule, expected):
            found.setdefault(difference.output, difference)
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
            differences.append(Difference(schedule, message, name, first))
    return differences
