"""What the codes of the narrow floats stand for."""

import math

import ml_dtypes
import numpy as np

from asmvm.plugin import Array

_HIF8_PREFIXES = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}
"""After the sign comes a prefix that says how many bits the exponent has. The fraction gets the rest."""
_HIF8_INFINITY = 0x6F


def _hif8_magnitude(code: int) -> float:
    bits = f"{code:07b}"
    for prefix, width in _HIF8_PREFIXES.items():
        if bits.startswith(prefix):
            field, fraction = bits[len(prefix) :][:width], bits[len(prefix) + width :]
            # The exponent is a sign and a magnitude, whose leading 1 is not stored.
            exponent = int("1" + field[1:], 2) * (-1) ** int(field[0]) if field else 0
            significand = 1 + int(fraction, 2) / (1 << len(fraction))
            return math.inf if code == _HIF8_INFINITY else math.ldexp(significand, exponent)
    return math.ldexp(1, code - 23) if code else 0.0


def _signed(magnitudes: Array) -> Array:
    return np.concatenate([magnitudes, -magnitudes]).astype(np.float32)


def _in_pairs(nibbles: Array) -> Array:
    return np.stack([np.tile(nibbles, 16), nibbles.repeat(16)], -1)


HIF8 = _signed(np.array([_hif8_magnitude(code) for code in range(128)]))
HIF8[0x80] = np.nan  # In place of -0.
E8M0 = np.arange(256, dtype=np.uint8).view(ml_dtypes.float8_e8m0fnu).astype(np.float32)
E2M1_PAIRS = _in_pairs(np.arange(16, dtype=np.uint8).view(ml_dtypes.float4_e2m1fn).astype(np.float32))
E1M2_PAIRS = _in_pairs(_signed(np.arange(8) / 4))
