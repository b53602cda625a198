"""How FIX scales a sum on its way out of L0C, as a word of 64 bits directs.

| Bits | Meaning |
|---|---|
| 13 to 31 | The scale: the top of an f32 |
| 32 to 35 | A shift to the right, less one |
| 36 | Whether an integer sum is first shifted, and clamped to i16 |
| 37 to 45 | A signed offset, for a result of 8 bits |
| 46 | Whether that result is signed |
"""

from collections.abc import Callable

import numpy as np

from asmvm.plugin import Array, DType
from asmvm_isa.dtypes import F32, HIF8, I16
from asmvm_isa.numeric import casts
from asmvm_isa.traits import Rounding

TABLE_ALIGNMENT = 128
SIGNED = 1 << 46
_SCALE_BITS = 0xFFFFE000


def quantizer(source: DType, result: DType, *, shifts: bool) -> Callable[[Array, Array, Array], None]:
    """A kernel `(sums, words, out)`. The words, of u64, broadcast against the sums."""
    is_narrow_float = result.is_encoded or (result.is_float and result is not F32)
    mode: Rounding = "round" if result is HIF8 else "rint"
    narrow = casts.converter(F32, result, mode, saturate=True) if is_narrow_float else None

    def quantize(sums: Array, words: Array, out: Array) -> None:
        def field(first: int, bits: int) -> Array:
            return (words.view(np.int64) >> first & (1 << bits) - 1).astype(np.int32)

        if shifts and not source.is_float:
            shifted = np.clip(sums >> field(32, 4) + 1, -(2**15), 2**15 - 1)
            if result is I16:
                out[...] = shifted
                return
            sums = np.where(field(36, 1), shifted, sums)
        scaled = sums.astype(np.float32) * (words & _SCALE_BITS).astype(np.uint32).view(np.float32)
        if narrow:
            narrow(scaled, out)
        elif result.is_float:
            out[...] = scaled
        else:
            offset, least = field(37, 8) - 256 * field(45, 1), -128 * field(46, 1)
            whole = np.rint(np.clip(np.nan_to_num(scaled), -256, 255)).astype(np.int32)
            out[...] = np.clip(whole + offset, least, least + 255).astype(out.dtype)

    return quantize
