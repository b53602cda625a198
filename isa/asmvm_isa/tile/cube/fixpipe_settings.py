"""The registers that FIX obeys, which flat copies, copies of tiles and pushes share."""

from typing import Annotated, NamedTuple

import numpy as np

from asmvm.plugin import Array, ControlRegister, Fault


class Settings(NamedTuple):
    word: int | None = None
    table_offset: int = 0
    matrices: int = 1
    src_matrix_stride: int = 0
    dst_matrix_stride: int = 0


Kept = Annotated[Settings, ControlRegister("the settings of FIXPIPE", Settings())]


def kept_word(word: int | None) -> Array:
    if word is None:
        message = "nothing has set the quantisation word, so a chip would use an earlier kernel's"
        raise Fault("operand", message, help="put `SET_FIX_QUANT word` before this", at="quant")
    return np.array([word], np.uint64)
