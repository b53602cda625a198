"""Elements of 4 bits, which lie two to a byte with the first one lowest."""

import numpy as np

from asmvm.plugin import Array

PER_BYTE = 2


def unpacked(packed: Array) -> Array:
    """The last axis doubles. Those of `i8` keep their sign."""
    return np.stack([packed << 4 >> 4, packed >> 4], -1).reshape(*packed.shape[:-1], -1)


def paired(nibbles: Array) -> Array:
    """The reverse of `unpacked`."""
    pairs: Array = nibbles[..., ::2] & 0xF | nibbles[..., 1::2] << 4
    return pairs
