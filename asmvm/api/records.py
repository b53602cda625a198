"""A struct among the inputs, given as a dict or a structured array, becomes its bytes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from asmvm.diagnostics import wording
from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import Array


def is_record(value: Any) -> bool:
    return isinstance(value, Mapping) or (isinstance(value, np.ndarray | np.void) and bool(value.dtype.names))


def bytes_of(name: str, value: Any, layout: np.dtype[Any] | None) -> Array:
    """With a layout, members go by their names. Without one, a structured array is taken as it lies."""
    if layout is None and isinstance(value, Mapping):
        hint = "give a structured array, whose dtype has `align=True`"
        raise Fault("input", f"`{name}` is not declared as a struct, so its members are unknown", help=hint)
    if layout is None:
        return np.frombuffer(value.tobytes(), "u1")
    count = 1 if isinstance(value, Mapping) else value.size
    packed = np.zeros(count, layout)
    _fill(packed, value if isinstance(value, Mapping) else np.ravel(value), name)
    return packed.view("u1")


def _fill(target: Array, value: Any, name: str) -> None:
    if target.dtype.names is None:
        _fill_numbers(target, value, name)
        return
    members = target.dtype.names
    takes = f"it has {wording.listing(f'`{each}`' for each in members)}"
    if not is_record(value):
        raise Fault("input", f"`{name}` is a struct; give a dict or a structured array", help=takes)
    given = [*value] if isinstance(value, Mapping) else value.dtype.names
    if unknown := [each for each in given if each not in members]:
        hint = wording.suggestion(str(unknown[0]), members) or takes
        raise Fault("input", f"`{name}` has no member `{unknown[0]}`", help=hint)
    for member in members:
        if member not in given:
            raise Fault("input", f"no value is given for `{name}.{member}`", help=takes)
        _fill(target[member], value[member], f"{name}.{member}")


def _fill_numbers(target: Array, value: Any, name: str) -> None:
    try:
        with np.errstate(all="ignore"):
            target[...] = value
        fits = target.dtype.kind not in "iu" or bool(np.all(target == np.asarray(value)))
    except (TypeError, ValueError, OverflowError):
        fits = False
    if not fits:
        shape = f"[{', '.join(map(str, target.shape[1:]))}]" * (target.ndim > 1)
        raise Fault("input", f"`{name}` is {target.dtype.name}{shape}, and cannot hold what is given for it")
