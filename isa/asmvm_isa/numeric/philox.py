"""Philox 4x32, the counter-based generator of Salmon, Moraes, Dror and Shaw (SC 2011)."""

from collections.abc import Sequence

import numpy as np

from asmvm.plugin import Array

_WORD = 0xFFFFFFFF
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)


def philox(key: Sequence[int], counter: Sequence[int], offsets: Array, rounds: int) -> Array:
    """Four words, on a new last axis, for each offset from a counter whose lowest word comes first."""
    words = []
    carry: Array = offsets.astype(np.uint64)
    for word in counter:
        carry = carry + (word & _WORD)
        words.append(carry & _WORD)
        carry = carry >> 32
    a, b, c, d = words
    for number in range(rounds):
        first, second = ((word + number * step) & _WORD for word, step in zip(key, _KEY_STEPS, strict=True))
        low, high = a * _MULTIPLIERS[0], c * _MULTIPLIERS[1]
        a, b, c, d = high >> 32 ^ b ^ first, high & _WORD, low >> 32 ^ d ^ second, low & _WORD
    return np.stack([a, b, c, d], axis=-1).astype(np.uint32)
