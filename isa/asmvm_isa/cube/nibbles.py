"""What the cube's instructions share for elements of 4 bits."""

import numpy as np

from asmvm.plugin import Array, OneOf, Region, Work, measures
from asmvm_isa.numeric.nibbles import paired, unpacked

HAS_NIBBLES = OneOf(measures.value("nibbles"), (1,))


def move_transposed(dst: Region, src: Region) -> Work:
    """Transpose the last two axes."""

    def transposed(packed: Array) -> Array:
        return paired(unpacked(packed.view(np.uint8)).swapaxes(-1, -2)).view(packed.dtype)

    def kernel(packed: Array, out: Array) -> None:
        out[...] = transposed(packed)

    return Work(kernel, [src], [dst], lambda undefined, _: transposed(undefined[0]))
