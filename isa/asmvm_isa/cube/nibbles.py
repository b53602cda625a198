"""Elements of 4 bits, which lie two to a byte with the first one lowest."""

import numpy as np

from asmvm.plugin import Array, OneOf, Region, Work, measures

PER_BYTE = 2
HAS_NIBBLES = OneOf(measures.value("nibbles"), (1,))


def unpacked(packed: Array) -> Array:
    """The last axis doubles. Those of `i8` keep their sign."""
    return np.stack([packed << 4 >> 4, packed >> 4], -1).reshape(*packed.shape[:-1], -1)


def move_transposed(dst: Region, src: Region) -> Work:
    """Transpose the last two axes."""

    def transposed(packed: Array) -> Array:
        nibbles = unpacked(packed.view(np.uint8)).swapaxes(-1, -2)
        pairs: Array = nibbles[..., ::2] | nibbles[..., 1::2] << 4
        return pairs.view(packed.dtype)

    def kernel(packed: Array, out: Array) -> None:
        out[...] = transposed(packed)

    return Work(kernel, [src], [dst], lambda undefined, _: transposed(undefined[0]))
