"""Assertions for the tests of kernels. They need no particular test runner."""

import functools
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from asmvm import limits, registry
from asmvm.api import compare, patterns
from asmvm.api.inputs import as_numpy
from asmvm.api.kernel import Kernel, load
from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Diagnostic
from asmvm.diagnostics.warning import KernelWarning
from asmvm.model.dtypes import Array, DType
from asmvm.program.results import KernelError
from asmvm.registry import catalog
from asmvm.syntax.marks import Expectations, Mark, expectations

__all__ = ["assert_close", "assert_verdict"]

_ELEMENTS_SHOWN = 6


class WrongVerdict(AssertionError):
    def __init__(self, message: str, unexpected: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(unexpected)
        """Those whose code has no mark."""


def marks_in(path: Path) -> Expectations:
    return expectations(path, is_translated=path.suffix.lower() in registry.installed().front_ends)


def assert_close(got: Any, expected: Any, *, rtol: float | None = None, atol: float | None = None) -> None:
    """Require one shape, and values within the usual tolerance of `got`'s type, as `--expect` does.

    Integers must be equal. NaN matches NaN. Either side may be a tensor or another array-like.
    """
    __tracebackhide__ = True
    got, expected = _numbers(got), _numbers(expected)
    within = compare.tolerance(DType(got.dtype.name, got.dtype), expected, rtol, atol)
    if difference := compare.difference(got, expected, within):
        places = _places(got, expected, within) if got.shape == expected.shape and got.ndim else []
        raise AssertionError("\n".join([f"the output does not match: {difference}", *places]))


def assert_verdict(
    path: str | os.PathLike[str],
    *,
    arch: str | None = None,
    defines: Mapping[str, object] | None = None,
    max_steps: int = limits.DEFAULT_STEPS,
    library: str | os.PathLike[str] | None = None,
) -> None:
    """Run a file on random inputs, and hold it to the `;! code` marks in it.

    A diagnostic of that code, or one of its notes, must point at each marked line, and no other code
    may appear. A file that declares `FIXED` must also be clean when that is 1.
    """
    __tracebackhide__ = True
    name = os.fspath(path)
    marks, _, has_fix = marks_in(Path(path))
    loading = functools.partial(load, name, arch=arch, library=library)
    found = _diagnose(loading, defines or {}, max_steps)
    places = [(place, each.code) for each in found for place in (each.place, *each.notes)]
    pointed_at = {Mark(place.line, code) for place, code in places if place.file == name}
    expected_codes = {mark.code for mark in marks}
    complaints = [_unmet(name, mark) for mark in marks if mark not in pointed_at]
    unexpected = [each for each in found if each.code not in expected_codes]
    complaints += [
        f"{each.file}:{each.line}: `{each.code}` is reported, but no line is marked `;! {each.code}`"
        for each in unexpected
    ]
    if not complaints and has_fix:
        found = _diagnose(loading, {**(defines or {}), "FIXED": 1}, max_steps)
        complaints = [f"{name}: with FIXED=1 it should be clean"] if found else []
    if complaints:
        raise WrongVerdict("\n\n".join(["\n".join(complaints), *map(str, found)]), unexpected)


def _numbers(value: Any) -> Array:
    array = as_numpy(value)
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise TypeError(f"only arrays of real numbers can be compared, not {value!r:.60}")
    return array.astype(np.uint8) if array.dtype == bool else array


def _places(got: Array, expected: Array, within: compare.Tolerance) -> list[str]:
    """The pattern of the wrong elements, which often gives the cause away, and the first few."""
    flags = compare.mismatches(got, expected, within)
    wrong, lines = np.argwhere(flags), [f"{patterns.describe(flags)}:"]
    for index in map(tuple, wrong[:_ELEMENTS_SHOWN]):
        found, wanted = compare.format_element(got[index]), compare.format_element(expected[index])
        lines.append(f"  {wording.shape(index)} is {found} instead of {wanted}")
    more = len(wrong) - _ELEMENTS_SHOWN
    return [*lines, f"  and {more:,} more"] if more > 0 else lines


def _diagnose(
    loading: Callable[..., Kernel], defines: Mapping[str, object], max_steps: int
) -> list[Diagnostic]:
    try:
        # The marks judge the warnings, so Python need not show them too.
        with warnings.catch_warnings(action="ignore", category=KernelWarning):
            return loading(defines=defines).run(seed=0, max_steps=max_steps).diagnostics
    except KernelError as error:
        return error.diagnostics


def _unmet(name: str, mark: Mark) -> str:
    if mark.code in catalog.entries():
        return f"{name}:{mark.line}: no `{mark.code}` points at this line"
    hint = wording.suggestion(mark.code, catalog.entries()) or "`asmvm explain` lists them"
    return f"{name}:{mark.line}: there is no code `{mark.code}`; {hint}"
