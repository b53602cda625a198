"""The scalar unit's indivisible updates of global memory."""

from collections.abc import Callable

import numpy as np

from asmvm.plugin import SCALAR_PIPE, Array, InstructionSet, Register, Target, plans
from asmvm_isa.scalar import Global

instructions = InstructionSet("Scalar atomics")

Update = Callable[[Array, Array], Array]


@instructions.family(
    {"ATOMIC_ADD": np.add, "ATOMIC_MAX": np.maximum, "ATOMIC_MIN": np.minimum, "ATOMIC_EXCH": lambda _, e: e},
    pipe=SCALAR_PIPE,
)
def update(combine: Update, target: Target, r: Register, place: Global, e: float) -> plans.ScalarUpdate:
    """Load an element of global memory, and in the same step replace it.

    ATOMIC_ADD stores its sum with `e`, ATOMIC_MAX the greater, ATOMIC_MIN the lesser and ATOMIC_EXCH `e`.
    They pass by the data cache, and do not race with one another. Under `.sync ascendc`, the compiler
    adds no flag between them and a copy.
    """
    value = place.dtype.scalar(e)
    return plans.ScalarUpdate(r, place, lambda old: combine(old, value))


@instructions.define("ST_ATOMIC", pipe=SCALAR_PIPE)
def add_in_memory(target: Target, place: Global, e: float) -> plans.ScalarUpdate:
    """As ATOMIC_ADD, but it does not give the old value."""
    value = place.dtype.scalar(e)
    return plans.ScalarUpdate(None, place, lambda old: old + value)


@instructions.define("ATOMIC_CAS", pipe=SCALAR_PIPE)
def compare_and_swap(target: Target, r: Register, place: Global, expected: int, e: int) -> plans.ScalarUpdate:
    """The same as ATOMIC_EXCH, but it stores only if the element is `expected`."""
    wanted, value = place.dtype.scalar(expected), place.dtype.scalar(e)
    return plans.ScalarUpdate(r, place, lambda old: np.where(old == wanted, value, old))
