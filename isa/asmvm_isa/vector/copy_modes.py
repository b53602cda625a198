"""What a core keeps for its copies: the atomic mode, the value to pad with, and the loops around a copy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np

from asmvm.plugin import (
    Array,
    ControlRegister,
    DType,
    Fault,
    InstructionSet,
    Region,
    SetControl,
    Target,
    Work,
    flows,
)
from asmvm_isa import dtypes
from asmvm_isa.numeric import arithmetic

instructions = InstructionSet("The kept modes of copies")

Atomic = Literal["none", "add", "max", "min"]
AtomicType = Literal["f16", "bf16", "f32", "i8", "i16", "i32"]
ATOMICS = {"add": arithmetic.ADD, "max": arithmetic.MAX, "min": arithmetic.MIN}
_TYPES = {dtype.name: dtype for dtype in dtypes.ALL}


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
KeptPad = Annotated[int | None, ControlRegister("the pad value", None)]


@instructions.define("SET_ATOMIC")
def set_atomic(target: Target, operation: Atomic, *, kept: KeptAtomic) -> SetControl:
    """Make every later copy to global memory atomic, as if it had `atomic=operation`.

    A core starts with `none`, and must end with it.
    """
    return SetControl(kept._replace(operation=operation))


@instructions.define("SET_ATOMIC_TYPE")
def set_atomic_type(target: Target, dtype: AtomicType, *, kept: KeptAtomic) -> SetControl:
    """Choose the type in which the kept atomic mode combines bits. Until then it is that of each store."""
    return SetControl(kept._replace(dtype=_TYPES[dtype]))


@instructions.define("SET_PAD")
def set_pad(target: Target, bits: int, *, kept: KeptPad) -> SetControl:
    """Set the bits with which a COPY_PAD that has no `pad` fills an element. They start undefined."""
    return SetControl(bits % 2**64)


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
