"""Truths packed eight to a byte, lowest bit first, as compares write them and selects read them."""

from collections.abc import Callable, Sequence

import numpy as np

from asmvm.plugin import Array, flows
from asmvm_isa.numeric.arithmetic import Kernel

Packer = Callable[[Array], Array]
"""From truths to bytes, or back."""


def pack(truths: Array) -> Array:
    return np.packbits(truths, axis=-1, bitorder="little")


def unpack(bits: Array, count: int | None = None) -> Array:
    return np.unpackbits(bits, axis=-1, count=count, bitorder="little").view(bool)


def comparing(test: Callable[[Array, Array], Array], packed: Packer = pack) -> tuple[Kernel, flows.Flow]:
    """A kernel `(a, b, bits)`, and its flow: an undefined element spoils its own bit."""

    def kernel(a: Array, b: Array, out: Array) -> None:
        out[...] = packed(test(a, b))

    return kernel, lambda undefined, values: packed(flows.by_element(undefined, values))


def selecting(unpacked: Packer, *, swapped: bool = False) -> tuple[Kernel, flows.Flow]:
    """A kernel `(bits, a, b, out)`, and its flow, which follows the chosen lane.

    A set bit chooses `a`, unless they are `swapped`.
    """
    takes_a = (lambda bits: ~unpacked(bits)) if swapped else unpacked

    def kernel(bits: Array, a: Array, b: Array, out: Array) -> None:
        out[...] = np.where(takes_a(bits), a, b)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        unsure, first, *second = undefined
        chosen = np.where(takes_a(values[0]), first != 0, second[0] != 0 if second else False)
        return np.asarray(chosen | unpacked(unsure))

    return kernel, flow
