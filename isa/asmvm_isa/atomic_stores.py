"""Atomic stores to global memory, and the mode that a core keeps for them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np

from asmvm.plugin import Array, ControlRegister, DType, Fault, Region, Target, Work, flows
from asmvm_isa.numeric import arithmetic

Atomic = Literal["none", "add", "max", "min"]
ATOMICS = {"add": arithmetic.ADD, "max": arithmetic.MAX, "min": arithmetic.MIN}


class AtomicMode(NamedTuple):
    operation: Atomic = "none"
    dtype: DType | None = None
    """`None` is the type of each store."""

    def unless(self, own: Atomic) -> "AtomicMode":
        """The mode of a store, whose own `atomic` comes first."""
        return self if own == "none" else AtomicMode(own)


def _left_atomic(mode: AtomicMode) -> Fault | None:
    if mode.operation == "none":
        return None
    return Fault(
        "leftover-mode",
        f"the atomic mode is still `{mode.operation}` when the kernel ends",
        help="add `SET_ATOMIC none`; on the chip the next kernel's stores would be atomic too",
    )


KeptAtomic = Annotated[AtomicMode, ControlRegister("the atomic mode", AtomicMode(), _left_atomic)]


def atomically(target: Target, store: Work, mode: AtomicMode) -> Work:
    """The store, with each element combined with the one already in global memory.

    The old values become its first input.
    """
    if mode.operation == "none" or store.is_empty:
        return store
    [window], convert = store.outputs, store.kernel
    dtype = _combined_type(window, mode)
    combine = ATOMICS[mode.operation].kernel(dtype, target.saturate)
    if convert is None and dtype is window.dtype:
        return replace(
            store, kernel=combine, inputs=[window, *store.inputs], flow=flows.by_element, atomic=True
        )

    def convert_and_combine(old: Array, *arrays: Array) -> None:
        *sources, out = arrays
        new = sources[0]
        if convert:
            new = np.empty(out.shape, out.dtype)
            convert(*sources, new)
        combine(old.view(dtype.numpy), new.view(dtype.numpy), out.view(dtype.numpy))

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return flows.by_element([undefined[0], np.asarray(store.flow(undefined[1:], values[1:]))], values)

    return replace(store, kernel=convert_and_combine, inputs=[window, *store.inputs], flow=flow, atomic=True)


def _combined_type(window: Region, mode: AtomicMode) -> DType:
    dtype = mode.dtype or window.dtype
    if dtype.size != window.dtype.size:
        raise Fault(
            "operand",
            f"the atomic mode combines {dtype}, but this stores {window.dtype}",
            help="set the mode for this type first, or turn it off with `SET_ATOMIC none`",
            at=window.name,
        )
    return dtype
