"""A core's vector and mask registers."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from asmvm.hardware.cores import UNDEFINED_BYTE, Core
from asmvm.hardware.moments import Moment
from asmvm.model.dtypes import Array
from asmvm.model.register_work import Lanes
from asmvm.model.symbols import DeclaredTile, MaskRegister, VectorRegister
from asmvm.support.state import State

_SOME_OFF = 1 << 30


class RegisterState(State):
    """One register. A mask holds a 0 or a 1 for each byte of a vector."""

    def __init__(self, size: int, is_mask: bool) -> None:
        self.is_mask = is_mask
        self.bytes = np.empty(size, np.uint8)
        self.restart()

    def restart(self) -> None:
        self.bytes.fill(0 if self.is_mask else UNDEFINED_BYTE)
        self.full_from = _SOME_OFF
        """Of a mask: the least element size for which every lane is on."""

    def view(self, lanes: Lanes, data: Array | None = None) -> Array:
        data = self.bytes if data is None else data
        return data.view(bool)[:: lanes.dtype.size] if self.is_mask else data.view(lanes.dtype.numpy)

    def note_mask(self) -> None:
        self.full_from = _full_from(self.bytes.tobytes())


@lru_cache(maxsize=256)
def _full_from(bits: bytes) -> int:
    return next((size for size in (1, 2, 4, 8) if 0 not in bits[::size]), _SOME_OFF)


def contents_of(core: Core, register: VectorRegister | MaskRegister) -> RegisterState:
    size, register = core.block.program.arch.vector_bytes, register.same_as or register
    return core.part(
        (RegisterState, register), lambda: RegisterState(size, isinstance(register, MaskRegister))
    )


class Held(NamedTuple):
    """The end of an unaligned store, which has not reached memory."""

    moment: Moment
    tile: DeclaredTile
    base: int
    start: int
    data: Array


class Streams(State):
    def __init__(self) -> None:
        self.held: dict[int, Held] = {}

    def restart(self) -> None:
        self.held.clear()
