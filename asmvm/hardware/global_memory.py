"""The buffers of every device, and the arguments of one run."""

import numpy as np
from numpy.typing import DTypeLike

from asmvm.model.dtypes import Array
from asmvm.model.expressions import Variables
from asmvm.model.symbols import Buffer
from asmvm.support.state import State


class GlobalMemory(State):
    def __init__(
        self, arrays: dict[Buffer, Array], variables: list[Variables], assumptions: list[str]
    ) -> None:
        self.arrays = arrays
        """Each buffer in its own type and shape, in row-major order."""
        self.variables = variables
        """For each device, what its cores start with, parameters and sizes included."""
        self.assumptions = assumptions
        self.forms: dict[str, tuple[DTypeLike, tuple[int, ...]]] = {}
        """By name, the type and the shape of each array that was given in another form than its buffer's."""
        self.written: dict[Buffer, Array] = {}
        """For each `.inout` buffer that the host has written only in part, a flag for each byte."""
        self.undefined_stores: dict[tuple[Buffer, str, int], Array] | None = None
        """If a caller asks: by buffer, file and line, a flag for each byte that was stored undefined."""
        self.version = 0
        """Grows with whatever could end another core's polling."""

    def overwrite(self, place: Array, data: Array) -> None:
        self.version += place.tobytes() != data.tobytes()
        place[...] = data

    def outputs(self) -> dict[str, Array]:
        """Each in the form in which it was given. Several devices add a first axis."""
        return {
            each.name: np.stack([*map(self.output, each.copies)]) if each.copies[1:] else self.output(each)
            for each in self.arrays
            if each.role in ("out", "inout") and not each.device
        }

    def output(self, buffer: Buffer) -> Array:
        if buffer.name not in self.forms:
            return self.arrays[buffer]
        dtype, shape = self.forms[buffer.name]
        return self.arrays[buffer].view(dtype).reshape(shape)

    def starts_defined(self, buffer: Buffer) -> bool:
        return buffer.role in ("in", "inout") and buffer not in self.written

    def bytes_of(self, buffer: Buffer) -> Array:
        return self.arrays[buffer].reshape(-1).view("u1")
