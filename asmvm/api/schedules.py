"""Whether a kernel's outputs depend on the order in which its pipes and cores move."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from asmvm import limits
from asmvm.api.compare import Tolerance, format_element, mismatches
from asmvm.api.inputs import Inputs
from asmvm.api.kernel import Kernel, start
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic, Fault
from asmvm.diagnostics.source import Location
from asmvm.machine.machine import Machine
from asmvm.model.dtypes import Array
from asmvm.model.symbols import Buffer
from asmvm.program.results import BadCall, KernelError
from asmvm.support.collector import collecting_seldom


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
    diagnostics: list[Diagnostic]
    """Those of the usual order. A race is among them even if no schedule shows it."""

    @property
    def has_failed(self) -> bool:
        return not all(each.is_rounding for each in self.differences)


def compare_schedules(kernel: Kernel, inputs: Inputs = None, *, count: int = 8, **options: Any) -> Comparison:
    """Run in the usual order and in schedules 1 to `count`, and say which outputs differ.

    The other options are those of `Kernel.run`. Only a fault that stops the usual run raises `KernelError`.
    """
    if not isinstance(count, int | np.integer) or not 1 <= count <= limits.SCHEDULES:
        fault = Fault("input", f"`count` cannot be {count!r}", help=f"give 1 to {limits.SCHEDULES:,}")
        raise BadCall([fault.located(Location(kernel._program.source))])

    def finished(schedule: int | None) -> Machine:
        machine = start(kernel, inputs, schedule=schedule, **options)
        machine.run()
        return machine

    with kernel._running, collecting_seldom():
        usual = finished(None)
        try:
            if _was_stopped(usual):
                raise KernelError(usual.result().diagnostics, usual.result())
            return compare(usual, count, finished)
        finally:
            usual.discard()


def compare(usual: Machine, count: int, finished: Callable[[int], Machine]) -> Comparison:
    """Hold the outputs of schedules 1 to `count`, which `finished` runs, against those of the usual run."""
    expected = usual.result()
    tried = 0 if _was_stopped(usual) else count
    found: dict[tuple[str | None, bool], Difference] = {}
    for schedule in range(1, tried + 1):
        machine = finished(schedule)
        for difference in _differences(machine, schedule, expected.outputs):
            found.setdefault((difference.output, difference.is_rounding), difference)
        machine.discard()
    return Comparison(tried, list(found.values()), expected.diagnostics)


def _was_stopped(machine: Machine) -> bool:
    return bool(machine.scheduler.blocks)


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
